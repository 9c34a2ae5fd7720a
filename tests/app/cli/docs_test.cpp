// Runs the commands and opens the cases in the docs. Commands that need another machine, or root, are in `text` blocks.
#include <algorithm>
#include <regex>
#include <sstream>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/text.h"
#include "engine/model/case/case_file.h"
#include "tests/support/program_test.h"

namespace blascope {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> listDocPages() {
  std::vector<fs::path> paths{"README.md"};
  for (const auto& entry : fs::directory_iterator("docs"))
    if (entry.path().extension() == ".md") paths.push_back(entry);
  return paths;
}

class Docs : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    fs::create_directory_symlink(fs::absolute("resources"), getPath("resources"));
    saveFile("program", fmt::format("exec '{}/../mock/mock-program' right\n", getProgramDirectory().string()));
    saveFile("call.cu", "cublasSgemv(h, CUBLAS_OP_N, m, n, &alpha, A, m, x, 1, &beta, y, 1);\n");
    saveFile("matrix.csv", "1,2\n3,4\n");
    runShell("sed -i '1i #!/bin/sh' program; chmod +x program");
  }

  void runLine(std::string line) {
    line = std::regex_replace(line.substr(0, line.find(" #")), std::regex("^scripts/run"), "blascope");
    if (!line.starts_with("blascope")) return;
    if (!std::regex_search(line, std::regex("^blascope [a-z]+( |$)"))) {
      if (!fs::exists(getProgramDirectory() / "blascope-gui")) return;
      line += " --screenshot window.png";
    }
    const int status = runShell(line);
    const bool lacksGpu = status == 3 && (out + err).contains("GPU");
    EXPECT_TRUE(status <= 1 || status == 4 || lacksGpu) << line << "\nexits with " << status << ": " << err;
    ++commandCount;
  }

  int commandCount = 0;
};

TEST_F(Docs, EveryCommandRunsAndEveryCaseOpens) {
  for (const fs::path& page : listDocPages()) {
    SCOPED_TRACE(page);
    std::istringstream lines(readFile(page, 1 << 20));
    std::string language, block, caseName = "case.toml";  // A case is saved under the last name mentioned.
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("```")) {
        if (language == "toml") {
          EXPECT_NO_THROW(resolveCase(readCase(saveFile(caseName, block)))) << block;
        }
        language = line.substr(3);
        block.clear();
      } else if (std::smatch nameMatch; std::regex_search(line, nameMatch, std::regex(R"(`([\w-]+\.toml)`)"))) {
        caseName = nameMatch[1];
      } else {
        block += line + "\n";
        if (language == "sh") runLine(line);
      }
    }
  }
  EXPECT_GE(commandCount, 20);
}

/// The anchors that GitHub gives the headings of `page`.
std::vector<std::string> listAnchors(const fs::path& page) {
  std::vector<std::string> anchors;
  std::istringstream lines(readFile(page, 1 << 20));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor = toLowercase(std::regex_replace(line, std::regex(R"(^#+ |[^\w -])"), ""));
    std::ranges::replace(anchor, ' ', '-');
    anchors.push_back(anchor);
  }
  return anchors;
}

TEST_F(Docs, EveryLinkTargetExists) {
  const std::regex link(R"(\]\(([\w./-]*)(?:#([\w-]+))?\))");
  for (const fs::path& page : listDocPages()) {
    const std::string text = readFile(page, 1 << 20);
    for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match) {
      const fs::path target = match->length(1) == 0 ? page : page.parent_path() / match->str(1);
      EXPECT_TRUE(fs::exists(target) &&
                  (match->length(2) == 0 || std::ranges::contains(listAnchors(target), match->str(2))))
          << page << " links to " << match->str();
    }
  }
}

TEST_F(Docs, DoctorReportsNextStepOrGpu) {
  EXPECT_EQ(runBlascope("doctor --worker-command fake-worker"), 0) << out;
  EXPECT_THAT(out, testing::HasSubstr("a small sgemm ran and matched"));
  EXPECT_EQ(runBlascope("doctor --worker-command 'sh -c \"echo driver version is insufficient >&2\"'"), 3);
  EXPECT_THAT(out, testing::HasSubstr("Next: update the driver"));
}

}  // namespace
}  // namespace blascope
