#include "engine/core/matrix_io/matrix_file.h"

#include <matio.h>
#include <zip.h>

#include <array>

#include "tests/engine/core/matrix_io/io_support.h"

namespace blascope {
namespace {

using testing::HasSubstr;

template <class T>
std::string toBytes(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

std::string makeNpy(std::string_view dtype, std::string_view shape, const std::string& data,
                    bool isFortranOrder = false) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", dtype,
                                         isFortranOrder ? "True" : "False", shape);
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string tryReadFile(const std::filesystem::path& path, const std::string& name = "") {
  return formatReadResult([&] { return readMatrixFile(path, name); });
}

TEST_F(MatrixFiles, NpyKeepsItsTypeAndOrder) {
  const NamedMatrix array =
      readMatrixFile(saveFile("a.npy", makeNpy("'<f4'", "(2, 3)", toBytes<float>({1, 2, 3, 4, 5, 6}), true)));
  EXPECT_EQ(array.matrix.view, View::makeContiguous(ElementType::f32, {1, 2, 3}, Order::col));
  EXPECT_EQ(formatArrayValues(array), "[[1, 3, 5], [2, 4, 6]]");
}

TEST_F(MatrixFiles, ReadsNpyOfOtherTypesRanksAndByteOrders) {
  const auto tryReadBytes = [&](const std::string& bytes) { return tryReadFile(saveFile("unnamed", bytes)); };
  EXPECT_EQ(tryReadBytes(makeNpy("'|u1'", "(2, 2, 2)", "\1\2\3\4\5\6\7\xff", true)),
            "accepted: [[[1, 5], [3, 7]], [[2, 6], [4, 255]]]");
  EXPECT_EQ(tryReadBytes(makeNpy("'>i2'", "(2L,)", "\1\2\xff\xfe")), "accepted: [258, -2]");
  EXPECT_EQ(tryReadBytes(makeNpy("'>c8'", "()", {"\x3f\x80\0\0\xc0\0\0\0", 8})), "accepted: [1, -2]");
  EXPECT_EQ(tryReadBytes(makeNpy("'<V2'", "(1,)", "\xc0\x3f")), "accepted: [1.5]");
  EXPECT_EQ(tryReadBytes(makeNpy("'<f8'", "(2, 0)", "")), "accepted: [[], []]");
}

TEST_F(MatrixFiles, RejectsMalformedNpyWithCause) {
  const auto tryReadBytes = [&](const std::string& bytes) { return tryReadFile(saveFile("a.npy", bytes)); };
  EXPECT_THAT(tryReadBytes(makeNpy("'<f4'", "(2,)", "1234")), HasSubstr("a.npy: it is truncated"));
  EXPECT_THAT(tryReadBytes(makeNpy("'<f4'", "(2,)", "").substr(0, 30)), HasSubstr("truncated: the .npy header"));
  EXPECT_THAT(tryReadBytes(makeNpy("'<f4'", "(4000000000, 4000000000)", "")), HasSubstr("too large"));
  EXPECT_THAT(tryReadBytes(makeNpy("'<f4'", "(1, 1, 1, 1)", "1234")), HasSubstr("4 dimensions"));
  EXPECT_THAT(tryReadBytes(makeNpy("'<f4'", "(-1,)", "")), HasSubstr("negative"));
  EXPECT_THAT(tryReadBytes(makeNpy("'|O'", "(1,)", "")), HasSubstr("pickled"));
  EXPECT_THAT(tryReadBytes(makeNpy("[('a', '<f4')]", "(1,)", "1234")), HasSubstr("structured"));
  EXPECT_THAT(tryReadBytes("1,2,3\n4,5,6\n"), HasSubstr("magic"));
  EXPECT_THAT(tryReadFile(getPath("absent.npy")), HasSubstr("No such file"));
}

TEST_F(MatrixFiles, SelectsNpzArraysByNameAndValidatesThem) {
  const std::array entries{makeNpy("'|i1'", "(4,)", "wxyz"), makeNpy("'<f8'", "()", toBytes({2.5}))};
  zip_t* archive = zip_open(getPath("a.npz").c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "x.npy", zip_source_buffer(archive, entries[0].data(), entries[0].size(), 0), 0);
  zip_file_add(archive, "y.npy", zip_source_buffer(archive, entries[1].data(), entries[1].size(), 0), 0);
  zip_set_file_compression(archive, 0, ZIP_CM_STORE, 0);
  zip_set_file_compression(archive, 1, ZIP_CM_DEFLATE, 0);
  ASSERT_EQ(zip_close(archive), 0);

  EXPECT_EQ(tryReadFile(getPath("a.npz"), "x"), "accepted: [119, 120, 121, 122]");
  EXPECT_EQ(formatArrayValues(findFileArrays(getPath("a.npz")).at(1).read()), "2.5");
  EXPECT_THAT(tryReadFile(getPath("a.npz")), HasSubstr("several arrays, 'x' and 'y'"));
  EXPECT_THAT(tryReadFile(getPath("a.npz"), "z"), HasSubstr("no array is named 'z'"));
  std::string bytes = readFile(getPath("a.npz"), 1 << 20);
  EXPECT_THAT(tryReadFile(saveFile("cut.npz", bytes.substr(0, 150)), "x"), HasSubstr("truncated"));
  bytes[bytes.find("wxyz")] = 'v';
  EXPECT_THAT(tryReadFile(saveFile("changed.npz", bytes), "x"), HasSubstr("corrupt"));
}

void writeMatFile(const std::filesystem::path& path, mat_ft version, matio_compression compression) {
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, version);
  const auto addVariable = [&](const char* name, matio_classes kind, matio_types type, std::vector<std::size_t> extents,
                               void* data, int flags = 0) {
    matvar_t* variable = Mat_VarCreate(name, kind, type, static_cast<int>(extents.size()), extents.data(), data, flags);
    Mat_VarWrite(file, variable, compression);
    Mat_VarFree(variable);
  };
  std::array<double, 6> values{1, 2, 3, 4, 5, 6};
  mat_complex_split_t parts{values.data(), values.data() + 2};
  std::array<mat_uint32_t, 2> rows{1, 0};
  std::array<mat_uint32_t, 4> columnStarts{0, 1, 1, 2};
  mat_sparse_t sparse{2, rows.data(), 2, columnStarts.data(), 4, 2, values.data()};
  std::string text = "hi";
  addVariable("word", MAT_C_CHAR, MAT_T_UINT8, {1, 2}, text.data());
  addVariable("Z", MAT_C_DOUBLE, MAT_T_DOUBLE, {1, 2}, &parts, MAT_F_COMPLEX);
  addVariable("S", MAT_C_SPARSE, MAT_T_DOUBLE, {2, 3}, &sparse);
  if (version != MAT_FT_MAT4) addVariable("P", MAT_C_DOUBLE, MAT_T_DOUBLE, {1, 2, 3}, values.data());
  addVariable("A", MAT_C_DOUBLE, MAT_T_DOUBLE, {2, 3}, values.data());
  Mat_Close(file);
}

TEST_F(MatrixFiles, ReadsMatFilesOfEveryVersion) {
  for (const mat_ft version : {MAT_FT_MAT4, MAT_FT_MAT5, MAT_FT_MAT73})
    for (const matio_compression compression : {MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB}) {
      const auto path = getPath(fmt::format("{}-{}.mat", static_cast<int>(version), static_cast<int>(compression)));
      SCOPED_TRACE(path);
      writeMatFile(path, version, compression);
      EXPECT_EQ(tryReadFile(path, "A"), "accepted: [[1, 3, 5], [2, 4, 6]]");
      EXPECT_EQ(tryReadFile(path, "Z"), "accepted: [[[1, 3], [2, 4]]]");
      EXPECT_EQ(tryReadFile(path, "S"), "accepted: [[0, 0, 2], [1, 0, 0]]");
      EXPECT_THAT(tryReadFile(path, "word"), HasSubstr("'word' is text"));
      if (version != MAT_FT_MAT4) {
        EXPECT_EQ(tryReadFile(path, "P"), "accepted: [[[1, 2]], [[3, 4]], [[5, 6]]]");
      }
      std::filesystem::resize_file(path, std::filesystem::file_size(path) - 12);
      EXPECT_THAT(tryReadFile(path, "A"), HasSubstr("truncated"));
    }
}

TEST_F(MatrixFiles, RawDumpSizeMustMatchShape) {
  const auto path = saveFile("dump.bin", toBytes<float>({9, 1, 2, 3, 4}));
  const auto tryReadRaw = [&](const RawLayout& layout) {
    return formatReadResult([&] { return readRawFile(path, layout); });
  };
  EXPECT_EQ(tryReadRaw({ElementType::f32, {2, 2}, Order::col, 4}), "accepted: [[1, 3], [2, 4]]");
  EXPECT_EQ(tryReadRaw({ElementType::f32, {2, 2}, Order::row, 4}), "accepted: [[1, 2], [3, 4]]");
  EXPECT_THAT(tryReadRaw({ElementType::f32, {2, 2}}), HasSubstr("it holds 20 bytes, but 2×2 f32 values take 16"));
  EXPECT_THAT(tryReadRaw({ElementType::f64, {2, 2}}), HasSubstr("truncated"));
  EXPECT_THAT(tryReadFile(path), HasSubstr("a raw dump needs its type and shape"));
}

TEST_F(MatrixFiles, CoordinatesWithoutTheirBannerAreNotATable) {
  EXPECT_THAT(tryReadFile(saveFile("a.MTX", "2 2 1\n1 1 5\n")), HasSubstr("banner is missing"));
}

}  // namespace
}  // namespace blascope
