#include <sys/resource.h>

#include <csignal>
#include <set>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/matrix_io/matrix_writers.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/core/matrix_io/io_support.h"
#include "tests/support/error_message.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

class Saving : public MatrixFiles {
 protected:
  static Case makeCaseWithValues(int seed, Shape shape = {1, 40, 50}) {
    RandomGenerator rng(seed);
    std::vector<Complex> values(shape.getElementCount());
    for (Complex& value : values) value = {1.0 / static_cast<double>(rng.drawInteger(1, 999)), 0.1 * (seed % 2)};
    Case source = makeDefaultCase();
    source.operands[0].values = Values{Matrix::fromValues(shape, values)};
    return source;
  }
  static std::string formatValues(const Case& source) {
    return formatValuesAsJson(source.operands[0].values->matrix, 3);
  }

  std::set<std::filesystem::path> listFiles() const { return {std::filesystem::directory_iterator(getPath("")), {}}; }
};

/// During its lifetime, a write past `bytes` fails as it does on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &oldLimit_);
    const rlimit limit{bytes, oldLimit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &oldLimit_), std::signal(SIGXFSZ, handler_); }

 private:
  rlimit oldLimit_{};
  void (*handler_)(int);
};

TEST_F(Saving, LargeValuesRoundTripThroughSidecarFiles) {
  for (int seed = 0; seed < 12; ++seed) {
    RandomGenerator rng(seed);
    const Shape shape{rng.drawInteger(1, 2), rng.drawInteger(1, 60), rng.drawInteger(20, 60)};
    const Case source = makeCaseWithValues(seed, shape);
    writeCase(source, getPath("case.toml"));
    EXPECT_EQ(formatValues(readCase(getPath("case.toml"))), formatValues(source));
    EXPECT_EQ(listFiles().size(), shape.getElementCount() > maxInlineElements ? 2 : 1);  // The old file was removed.
  }
}

TEST_F(Saving, SymlinkResolvesToTheTargetDirectory) {
  std::filesystem::create_directory(getPath("links"));
  writeCase(makeCaseWithValues(1), getPath("case.toml"));
  std::filesystem::create_symlink("../case.toml", getPath("links/link.toml"));
  EXPECT_EQ(formatValues(readCase(getPath("links/link.toml"))), formatValues(makeCaseWithValues(1)));
  writeCase(makeCaseWithValues(2), getPath("links/link.toml"));
  EXPECT_EQ(formatValues(readCase(getPath("case.toml"))), formatValues(makeCaseWithValues(2)));

  // The path that earlier versions used.
  const std::filesystem::path matrixFile = readCase(getPath("case.toml")).operands[0].values->file;
  std::filesystem::rename(matrixFile, getPath("links") / matrixFile.filename());
  EXPECT_EQ(formatValues(readCase(getPath("links/link.toml"))), formatValues(makeCaseWithValues(2)));
}

TEST_F(Saving, ACopyOfTheCaseKeepsItsValues) {
  writeCase(makeCaseWithValues(1), getPath("case.toml"));
  std::filesystem::copy(getPath("case.toml"), getPath("copy.toml"));
  writeCase(makeCaseWithValues(2), getPath("case.toml"));
  EXPECT_EQ(formatValues(readCase(getPath("copy.toml"))), formatValues(makeCaseWithValues(1)));
}

TEST_F(Saving, UserFileIsReferencedOnlyWhileUnchanged) {
  Case source = makeCaseWithValues(1);
  Values& values = *source.operands[0].values;
  saveFile("mine.npy", serializeNpy(values.matrix, 2));
  saveFile("case.toml", "[operands]\nA = { type = 'cf64', shape = [40, 50], file = 'mine.npy' }");
  source = readCase(getPath("case.toml"));
  writeCase(source, getPath("case.toml"));
  EXPECT_EQ(listFiles().size(), 2);
  saveFile("mine.npy", "changed");
  writeCase(source, getPath("case.toml"));
  EXPECT_EQ(formatValues(readCase(getPath("case.toml"))), formatValues(makeCaseWithValues(1)));
  EXPECT_EQ(readFile(getPath("mine.npy"), 100), "changed");
}

TEST_F(Saving, FullDiskLeavesTheOldCaseIntact) {
  writeCase(makeCaseWithValues(1), getPath("case.toml"));
  const auto originalFiles = listFiles();
  Case modified = makeCaseWithValues(2);
  modified.title = std::string(100'000, 'x');
  for (const rlim_t byteLimit : {1000, 50'000}) {  // Fails on the values file, then on the case text.
    std::string error;
    {
      const FileSizeLimit sizeLimit(byteLimit);
      error = getErrorMessage([&] { writeCase(modified, getPath("case.toml")); });
    }
    EXPECT_THAT(error, testing::HasSubstr(byteLimit == 1000 ? ".npy: File too large" : "case.toml: File too large"));
    EXPECT_EQ(listFiles(), originalFiles);
    EXPECT_EQ(formatValues(readCase(getPath("case.toml"))), formatValues(makeCaseWithValues(1)));
  }
}

TEST_F(Saving, WindowsEncodingsParseIdentically) {
  Case source = makeDefaultCase();
  source.code = "// one\n// two\n";
  std::string utf8WithBom = "\ufeff", utf16 = "\xff\xfe";
  for (const char c : formatCase(source)) utf8WithBom += c == '\n' ? "\r\n" : std::string(1, c), utf16 += {c, '\0'};
  EXPECT_EQ(readCase(saveFile("marked.toml", utf8WithBom)), source);
  EXPECT_EQ(readCase(saveFile("wide.toml", utf16)), source);
}

TEST(CaseFile, RejectsInputThatExceedsALimit) {
  const auto getParseError = [](const std::string& text) { return getErrorMessage([&] { parseCase(text); }); };
  std::string deepKey = "a";
  for (int part = 0; part < 100'000; ++part) deepKey += ".a";
  EXPECT_THAT(getParseError(deepKey + " = 1"), testing::HasSubstr("line 1: a key has more than"));
  EXPECT_THAT(getParseError("\n[" + deepKey + "]"), testing::HasSubstr("line 2: a key has more than"));
  EXPECT_THAT(getParseError("a = " + std::string(100'000, '[')), testing::HasSubstr("nested"));
  EXPECT_THAT(getParseError("code = '" + std::string(2 << 20, ';') + "'"), testing::HasSubstr("limit of 1.0 MiB"));
  EXPECT_THAT(getParseError("novelty = 1\nformat = 2"), testing::HasSubstr("needs a newer Blascope"));
}

}  // namespace
}  // namespace blascope
