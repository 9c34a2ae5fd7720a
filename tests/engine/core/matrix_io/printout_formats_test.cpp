#include "engine/core/matrix_io/matrix_file.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "tests/engine/core/matrix_io/io_support.h"

namespace blascope {
namespace {

/// `cases` pairs each text with its values as JSON.
void expectTextValues(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [text, values] : cases)
    EXPECT_EQ(formatReadResult([&] { return readMatrixText(text); }), "accepted: " + values) << text;
}

/// `cases` pairs each text with a substring of its error message.
void expectTextErrors(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [text, message] : cases)
    EXPECT_THAT(formatReadResult([&] { return readMatrixText(text); }), testing::HasSubstr(message)) << text;
}

TEST(RPrintouts, AreRead) {
  expectTextValues({
      {"> A\n     [,1] [,2]\n[1,]  1.5    2\n[2,]  4.0    5\n     [,3]\n[1,]    3\n[2,]    6\n",
       "[[1.5, 2, 3], [4, 5, 6]]"},
      {"[,1] [,2]\n[1,] NA NaN\n[2,] Inf -Inf\n", R"([[null, null], ["inf", "-inf"]])"},
      {"      [,1] [,2]\nrow 1    1    2\nrow 2    3    4\n", "[[1, 2], [3, 4]]"},
      {"     Std. Error b\n[1,]        1.5 2\n", "[[1.5, 2]]"},
      {"   a b\n3  1 2\n17 3 4\n", "[[1, 2], [3, 4]]"},
      {"    1   2\n1 1.5 3.5\n2 2.5 4.5\n", "[[1.5, 3.5], [2.5, 4.5]]"},
      {" [1] 1 2 3\n [4] 4 5\n", "[1, 2, 3, 4, 5]"},
      {"[1]   1+ 2.0i -30-40.5i\n", "[[1, 2], [-30, -40.5]]"},
      {", , 1\n\n     [,1] [,2]\n[1,]    1    2\n\n, , 2\n\n     [,1] [,2]\n[1,]    3    4\n\n",
       "[[[1, 2]], [[3, 4]]]"},
      {"2 x 2 sparse Matrix of class \"dgCMatrix\"\n        \n[1,] 1 .\n[2,] . 2\n", "[[1, 0], [0, 2]]"},
      {"\"V1\" \"V2\"\n\"3\" 1.5 2\n\"7\" 3 4\n", "[[1.5, 2], [3, 4]]"},
      {"V1 V2\n1 1.5 2\n2 3 4\n", "[[1.5, 2], [3, 4]]"},
      {"Matrix A\n1 2 3\n2 4 6\n", "[[1, 2, 3], [2, 4, 6]]"},
      {fmt::format(" {:>39}{:>39}\nx{:>39}{:>39}\n {:>9}\nx{:>9}\n", "a", "b", 1, 2, "c", 3), "[[1, 2, 3]]"},
  });
  EXPECT_EQ(findTextArrays("     [,1]\n[1,]    1\n     [,1]\n[1,]    2\n[1] 3\n[1] 4\n  a\nx 5\n  b\nx 6\n").size(), 6);
  EXPECT_EQ(readMatrixText("            [,1]     [,2]\n[1,] 1234.568000 1.234568\n[2,]    0.012346 2.000000\n")
                .printedPrecision.digitCount,
            7);
}

TEST(RPrintouts, AreRejectedIfIncompleteOrAmbiguous) {
  expectTextErrors({
      {"     [,3]\n[1,]    3\n", "line 1 starts at column 3"},
      {"     [,1]\n[1,]    3\n[3,]    4\n", "line 3 starts at row 3"},
      {"     [,1] [,2]\n[1,]    3\n", "ragged or truncated"},
      {"  [,1] [,2]\na    1    2\nb    3    4\nc 5 6\n", "line 4 does not have one value"},
      {"     [,1]\n[1,]    1\n[2,]    2\n     [,2]\n[1,]    3\n", "truncated"},
      {"[0] 1.5\n[1] 2.5\n[2] 3.5\n", "line 1 starts at element 0"},
      {"[1] 1 2\n[2] 3 4\n", "line 2 starts at element 2"},
      {"[1] 1 2\n [ reached getOption(\"max.print\") -- omitted 8 entries ]\n", "elided"},
      {", , 1, 1\n\n     [,1]\n[1,]    1\n", "more dimensions"},
      {"     [,1]\n[1,] TRUE\n", "'TRUE' is not a number"},
      {"x y\n1 1.5 2\n2 3 4\n", "the first column is ambiguous"},
  });
}

TEST(ArmadilloTexts, AreRead) {
  expectTextValues({
      {"ARMA_MAT_TXT_FN008\n2 2\n   1.5e+00   2.0e+00\n   3.0e+00   4.0e+00\n", "[[1.5, 2], [3, 4]]"},
      {"ARMA_MAT_TXT_FC016\n1 1\n (+1.0e+00,-2.0e+00)\n", "[[[1, -2]]]"},
      {"ARMA_CUB_TXT_IS004\n1 2 2\n 1 2\n 3 4\n", "[[[1, 2]], [[3, 4]]]"},
      {"Q:\n[cube slice: 0]\n   1.0000   2.0000\n\n[cube slice: 1]\n   3.0000        0\n", "[[[1, 2]], [[3, 0]]]"},
      {"        0\n   1.5000\n", "[[0], [1.5]]"},
  });
  expectTextErrors({
      {"ARMA_MAT_TXT_FN008\n2 2\n 1 2\n", "line 2 declares 2×2 values, but 2 follow"},
      {"ARMA_CUB_TXT_FN008\n2 2\n 1 2\n", "rows, columns and slices"},
      {" 1.5 2.5\n   :   :\n 3.5 4.5\n", "line 2, column 1"},
      {"[matrix size: 9x2]\n 1.5 2.5\n", "declares 9×2"},
      {"[matrix size: 3x3; n_nonzero: 1; density: 11.11%]\n\n     (0, 1)      1.5000\n", "coordinates"},
  });
}

TEST(LibtorchPrintouts, AreRead) {
  expectTextValues({
      {"0.01 *\n 1.5000  2.0000\n  3.0000  4.0000\n[ CUDAFloatType{2,2} ]\n", "[[0.015, 0.02], [0.03, 0.04]]"},
      {"probs: 0.0001 *\n 1.5000\n 2.0000\n[ CPUFloatType{2} ]", "[0.00015, 0.0002]"},
      {"A:  1  2\n 3  4\n[ Variable[CPUDoubleType]{2,2} ]\n", "[[1, 2], [3, 4]]"},
      {"x:  1\n 2\n 3\n[ CPULongType{3} ]\n", "[1, 2, 3]"},
      {"2.5\n[ CPUFloatType{} ]\n", "2.5"},
      {"Columns 1 to 2-1.5000  2.0000\n\nColumns 3 to 3 3.0000\n[ CPUFloatType{1,3} ]\n", "[[-1.5, 2, 3]]"},
      {"C: Columns 1 to 20.01 *\n 1.5000  2.0000\n\nColumns 3 to 30.01 *\n 3.0000\n[ CPUFloatType{1,3} ]\n",
       "[[0.015, 0.02, 0.03]]"},
      {"t: (1,.,.) = \n 100000 *\n  1.5000  2.0000\n\n(2,.,.) = \n  3  4\n[ CPUFloatType{2,1,2} ]\n",
       "[[[150000, 200000]], [[3, 4]]]"},
  });
  EXPECT_EQ(formatArrayValues(readMatrixText(" 1\n[ CPUFloatType{1} ] 2\n 3\n[ CPUFloatType{2} ]", "2")), "[2, 3]");
  expectTextErrors({
      {" 1  2\n[ CPUFloatType{2,2} ]\n", "line 2 declares 2×2 values, but 1×2 follow"},
      {" 1\n[ CPUComplexFloatType{1} ]\n", "only the real parts"},
      {"(1,1,.,.) = \n 1\n[ CPUFloatType{1,1,1,1} ]\n", "more dimensions"},
  });
}

TEST(OctaveTexts, ReadEveryNumericType) {
  const auto makeVariableText = [](const char* rest) { return std::string("# name: A\n# type: ") + rest; };
  expectTextValues({
      {makeVariableText("global float matrix\n# rows: 1\n# columns: 2\n 0.5 NA\n"), "[[0.5, null]]"},
      {makeVariableText("complex scalar\n(1,2)\n"), "[1, 2]"},
      {makeVariableText("matrix\n# ndims: 3\n 2 2 2\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n 8\n"),
       "[[[1, 3], [2, 4]], [[5, 7], [6, 8]]]"},
      {makeVariableText("int8 matrix\n# ndims: 2\n 2 2\n  1\n  3\n  2\n  4\n"), "[[1, 2], [3, 4]]"},
      {makeVariableText("diagonal matrix\n# rows: 2\n# columns: 3\n1\n2\n"), "[[1, 0, 0], [0, 2, 0]]"},
      {makeVariableText("sparse matrix\n# nnz: 1\n# rows: 2\n# columns: 2\n1 2 5\n"), "[[0, 5], [0, 0]]"},
      {makeVariableText("permutation matrix\n# size: 3\n# orient: c\n2\n3\n1\n"), "[[0, 0, 1], [1, 0, 0], [0, 1, 0]]"},
      {makeVariableText("double_range\n# base, limit, increment\n0.1 0.3 0.1\n"), "[[0.1, 0.2, 0.3]]"},
  });
  expectTextErrors({
      {makeVariableText("matrix\n# rows: 2\n# columns: 2\n 1 2\n"), "truncated"},
      {makeVariableText("matrix\n# rows: 1\n# columns: 1\n 1 2\n"), "more values"},
      {makeVariableText("sparse matrix\n# nnz: 1\n# rows: 2\n# columns: 2\n3 2 5\n"), "not between 1 and 2"},
      {makeVariableText("matrix\n# rows: 900000000\n# columns: 900000000\n"), "too large"},
  });
}

TEST_F(MatrixFiles, AnOctaveTextFileListsOnlyItsTopLevelVariables) {
  const auto path = saveFile("saved.mat",
                             "# Created by Octave 10.3.0\n"
                             "# name: s\n# type: scalar struct\n# ndims: 2\n 1 1\n# length: 1\n"
                             "# name: A\n# type: cell\n# rows: 1\n# columns: 1\n"
                             "# name: <cell-element>\n# type: scalar\n1\n\n\n"
                             "# name: A\n# type: matrix\n# rows: 1\n# columns: 2\n 3 4\n\n\n");
  EXPECT_EQ(findFileArrays(path).size(), 2);
  EXPECT_EQ(formatArrayValues(readMatrixFile(path, "A")), "[[3, 4]]");
  EXPECT_EQ(readMatrixFile(path, "A").printedPrecision.absolute, 0);
  EXPECT_THAT(formatReadResult([&] { return readMatrixFile(path, "s"); }), testing::HasSubstr("scalar struct"));
}

TEST(MatrixText, NamesAnEmptyLastColumnInItsSummary) {
  EXPECT_THAT(readMatrixText("a,b,\n1,2,\n3,4,\n").summary, testing::HasSubstr("skipped the empty last column"));
  expectTextErrors({{"1,2,\n3,4,5\n", "ragged"},
                    {"a,b\n1.5,\n3,\n", "line 2, column 2: the field is empty"},
                    {"a\tb\n1.5\t\n3\t\n", "line 2, column 2: the field is empty"}});
}

}  // namespace
}  // namespace blascope
