#include "engine/core/matrix_io/tensor_file.h"

#include "engine/core/matrix_io/matrix_file.h"
#include "engine/core/matrix_io/torch_file.h"
#include "tests/engine/core/matrix_io/io_support.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::HasSubstr;

/// tests/fixtures/tensors/generate.py writes these files with PyTorch and safetensors.
std::filesystem::path getTensorFixture(const std::string& name) { return "tests/fixtures/tensors/" + name; }

std::string formatTensorValues(const Tensor& tensor) {
  std::string text;
  for (Index i = 0; i < tensor.getElementCount(); ++i) text += fmt::format(" {}", tensor.getValue(i));
  return formatExtents(tensor.getShape()) + ":" + text;
}

std::map<std::string, std::string> readAllTensors(const std::filesystem::path& path) {
  std::map<std::string, std::string> tensors;
  for (const TensorEntry& entry : findFileTensors(path)) tensors[entry.name] = formatTensorValues(entry.read().tensor);
  return tensors;
}

TEST(TensorFile, ReadsEveryTypeThatPyTorchAndSafetensorsWrite) {
  for (const char* file : {"types.pt", "types.safetensors"}) {
    const std::vector<TensorEntry> entries = findFileTensors(getTensorFixture(file));
    EXPECT_GE(entries.size(), 17);
    for (const TensorEntry& entry : entries) {
      const Tensor tensor = entry.read().tensor;
      EXPECT_EQ(tensor.getType(), findTensorTypeByDtype(entry.name)) << file;
      EXPECT_EQ(formatTensorValues(tensor), entry.name == "bool" ? "2×1×1×2: 1 1 1 1" : "2×1×1×2: 1 2 8 64")
          << entry.name;
    }
  }
}

TEST(TensorFile, ReadsViewsAndNestedObjectsOfPyTorch) {
  const std::map<std::string, std::string> expected{{"transposed", "3×2: 0 3 1 4 2 5"}, {"offset", "2: 4 5"},
                                                    {"expanded", "2×2: 1 1 4 4"},       {"list.0", "scalar: 7"},
                                                    {"list.1.parameter", "1: 8"},       {"module.0.weight", "1×1: 3"},
                                                    {"state.0.weight", "1×1: 3"}};
  EXPECT_EQ(readAllTensors(getTensorFixture("nested.pt")), expected);
  EXPECT_EQ(readAllTensors(getTensorFixture("nested-protocol-5.pt")), expected);
  EXPECT_EQ(formatArrayValues(readMatrixFile(getTensorFixture("nested.pt"), "transposed")), "[[0, 3], [1, 4], [2, 5]]");
}

TEST_F(MatrixFiles, NamesWhatItCannotReadInAPyTorchFile) {
  const auto getError = [](const std::string& file, const std::string& name) {
    return getErrorMessage([&] { readMatrixFile(getTensorFixture(file), name); });
  };
  EXPECT_THAT(getError("unsupported.pt", "sparse"), HasSubstr("not a dense tensor"));
  EXPECT_THAT(getError("unsupported.pt", "conjugate"), HasSubstr("resolve_conj"));
  EXPECT_THAT(getError("unsupported.pt", "numpy"), HasSubstr("NumPy"));
  EXPECT_THAT(getError("legacy.pt", ""), HasSubstr("PyTorch before 1.6"));
  const std::string bytes = readFile(getTensorFixture("nested.pt"), 1 << 20);
  EXPECT_THAT(getErrorMessage([&] { findFileTensors(saveFile("cut.pt", bytes.substr(0, 900))); }),
              HasSubstr("truncated"));
}

TEST_F(MatrixFiles, ExecutesNothingInAPickle) {
  const auto getError = [](const std::string& pickle) {
    return getErrorMessage(
        [&] { findTorchTensors([&](const std::string&, const auto& read) { read(ByteSource::fromBytes(pickle)); }); });
  };
  const std::string marker = getPath("created").string();
  EXPECT_THAT(getError(fmt::format("cos\nmkdir\nU{}{}\x85R.", static_cast<char>(marker.size()), marker)),
              HasSubstr("no tensors"));
  EXPECT_FALSE(std::filesystem::exists(marker));
  EXPECT_THAT(getError("]q\1h\1a."), HasSubstr("no tensors"));  // A list that holds itself.
  EXPECT_THAT(getError("N" + std::string(200, '\x85') + "."), HasSubstr("nested deeper"));
  EXPECT_THAT(getError("X\xff\xff\xff\x7f"), HasSubstr("truncated"));
}

TEST_F(MatrixFiles, RejectsMalformedSafetensorsWithCause) {
  const auto getError = [&](const std::string& header, std::uint64_t claimedSize = 0) {
    const std::uint64_t size = claimedSize == 0 ? header.size() : claimedSize;
    return getErrorMessage([&] {
      readAllTensors(saveFile("a.safetensors", std::string(reinterpret_cast<const char*>(&size), 8) + header + "1234"));
    });
  };
  EXPECT_EQ(getError(R"({"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})"), "no error");
  EXPECT_THAT(getError(R"({"x":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})"), HasSubstr("truncated"));
  EXPECT_THAT(getError(R"({"x":{"dtype":"F32","shape":[2],"data_offsets":[0,4]}})"), HasSubstr("does not span"));
  EXPECT_THAT(getError(R"({"x":{"dtype":"F32","shape":[4000000000,4000000000],"data_offsets":[0,4]}})"),
              HasSubstr("too large"));
  EXPECT_THAT(getError(R"({"x":{"dtype":"F4","shape":[8],"data_offsets":[0,4]}})"), HasSubstr("'F4' is not supported"));
  EXPECT_THAT(getError(R"({"x":{"dtype":"F32","shape":[-1],"data_offsets":[0,4]}})"), HasSubstr("'shape'"));
  EXPECT_THAT(getError("{}", 1000), HasSubstr("truncated"));
  EXPECT_THAT(getError("{}", 1ULL << 40), HasSubstr("the limit is"));
}

}  // namespace
}  // namespace blascope
