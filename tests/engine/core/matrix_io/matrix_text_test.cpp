#include "engine/core/matrix_io/matrix_text.h"

#include "tests/engine/core/matrix_io/io_support.h"

namespace blascope {
namespace {

using testing::HasSubstr;

void expectParsedValues(std::string_view values, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts)
    EXPECT_EQ(formatReadResult([&] { return readMatrixText(std::string(text)); }), "accepted: " + std::string(values))
        << text;
}

void expectParseErrors(std::initializer_list<std::pair<std::string_view, const char*>> cases) {
  for (const auto& testCase : cases)
    EXPECT_THAT(formatReadResult([&] { return readMatrixText(std::string(testCase.first)); }),
                HasSubstr(testCase.second))
        << testCase.first;
}

constexpr std::string_view expectedValues = "[[1.5, -2, 3], [4, 5, 6.25]]";

TEST(MatrixText, ReadsDelimitedTextVariants) {
  expectParsedValues(expectedValues,
                     {
                         "1.5,-2,3\n4,5,6.25",
                         "\ufeff1.5,-2,3\r\n4,5,6.25\r\n\r\n",
                         "1.5,\u22122,3\r4,5,6.25\r",
                         "1.5\t-2\t3\n4\t5\t6.25\n",
                         "1.5\t\t-2\t\t3\t\t\n4\t\t5\t\t6.25\t\t\n",
                         "sep=;\n1,5;-2;3\n4;5;6,25\n",
                         "1,5\t-2\t3\n4\t5\t6,25\n",
                         "\"1,5\",\"-2\",\"3\"\n\"4\",\"5\",\"6,25\"\n",
                         "Weights,,\n,,\na,b,c\n1.5, -2, 3,\n,,\n4, 5, 6.25,\n,,\n",
                         ",,,\n,1.5,-2,3\n,4,5,6.25\n",
                         ",0,1,2\n0,1.5,-2,3\n1,4,5,6.25\n",
                         ",a,b,c\n3,1.5,-2,3\n7,4,5,6.25\n",
                         "id;a;b;c\n1;1.5;-2;3\n2;4;5;6.25\n",
                         "\"a\",\"b\",\"c\"\n\"1\",1.5,-2,3\n\"2\",4,5,6.25\n",
                         "name,a,b,c,remark\n\"x, y\",1.5,-2,3,ok\nz,4,5,6.25,ok\n",
                         ",2020,2021,2022\na,1.5,-2,3\nb,4,5,6.25\n",
                         "C[0][0] = 1.5\nC[0][1] = -2\nC[0][2] = 3\n\nC[1][0] = 4\nC[1][1] = 5\nC[1][2] = 6.25\n",
                         "C(1,1): 1.5\nC(2,1): 4\nC(1,2): -2\nC(2,2): 5\nC(1,3): 3\nC(2,3): 6.25\n",
                         "a,b,c\n,m,kg\n1.5,-2,3\n4,5,6.25\n",
                         "```csv\n# made today\n1.5,-2,3\n4,5,6.25\n```\n",
                         "| a | b | c |\n|---|---|---|\n| 1.5 | -2 | 3 |\n| 4 | 5 | 6.25 |\n",
                     });
  expectParsedValues("[[1234.5, 2000000]]", {"\"1,234.5\",\"2,000,000\"", "1.234,5;2.000.000"});
  expectParsedValues("[[0, 1, 2], [3, 4, 5]]", {"0,1,2\n3,4,5\n", "Matrix A\n0 1 2\n3 4 5\n"});
  expectParsedValues("[[1, 2, 3], [4, 5, 6]]", {"# my matrix\n1 2 3\n4 5 6\n", "Row major matrix\n1 2 3\n4 5 6\n",
                                                "id a b c\n17 1 2 3\n9 4 5 6\n"});
  expectParsedValues("[[1, 7, 3], [2, 5, 6]]", {"# my matrix\n1 7 3\n2 5 6\n"});
  EXPECT_EQ(readMatrixText("# name: A\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n").name, "A");
  EXPECT_EQ(readMatrixText("\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",3,4\n").name, "");
}

TEST(MatrixText, ReadsUtf16InBothByteOrders) {
  std::string littleEndian = "\xff\xfe", bigEndian = "\xfe\xff";
  for (const char character : std::string_view("1.5\t-2\t3\r\n4\t5\t6.25\r\n")) {
    littleEndian += {character, '\0'};
    bigEndian += {'\0', character};
  }
  expectParsedValues(expectedValues, {littleEndian, bigEndian});
  expectParseErrors(
      {{std::string_view(bigEndian).substr(0, bigEndian.size() - 1), "line 2: the UTF-16 text is truncated"},
       {std::string_view(bigEndian).substr(2), "byte-order mark"}});
}

TEST(MatrixText, ReadsProgramOutput) {
  expectParsedValues(
      expectedValues,
      {
          "Matrix C (2 x 3):\n   1.500  -2.000   3.000 \n   4.000   5.000   6.250 \nDone...\n",
          "C [2x3] =\n1.5 -2 3\n\n4 5 6.25\n\n",
          "Common scale factor is 10\n\n 0.15 -0.2 0.3\n 0.4 0.5 0.625\n",
          "row 0: 1.5 -2 3\nrow 1: 4 5 6.25\n",
          "C = 1.5 -2 3\n    4 5 6.25\n",
          "1.5,\t-2,\t3,\t\n4,\t5,\t6.25,\t\n",
          "[ 1.5, -2, 3 ]\n[ 4, 5, 6.25 ]\n",
          " 0.15D+01 -2 3\n 4 5 6.25\n",
          "     0    1     2\n0  1.5 -2.0  3.00\n1  4.0  5.0  6.25\n",
          "[[ 1.5  -2.    3.  ]\n [ 4.    5.    6.25]]\n",
          ">>> A\narray([[ 1.5 , -2.  ,  3.  ],\n       [ 4.  ,  5.  ,  6.25]], dtype=float32)\n",
          "tensor([[ 1.5000, -2.0000,  3.0000],\n  [4.0, 5.0, 6.2500]], device='cuda:0',\n grad_fn=<Mm>)",
          "float A[2][3] = {\n  {1.5f, -2.f, 3}, // one [row]\n  {0x1p2, /* 7, */ 5, 6.25f},\n};\n",
          "const __half A[2][3] = {__float2half(1.5f), -2, 3,\n 4, 5, 6.25};",
          "A = [1.5 -2 3; 4 5 6.25];",
          "A = [1.5, -2, 3\n     4, 5, 6.25]",
          "Float32[1.5f0 -2 3; 4 5 625f-2]",
          ">> A\n\nA =\n\n  2×3 single matrix\n\n    1.5000   -2.0000    3.0000\n    4 5 6.2500\n\n",
          "julia> A\n2×3 Matrix{Float64}:\n 1.5  -2.0  3.0\n 4.0   5.0  6.25\n",
      });
  expectParsedValues("[[7], [8]]", {"\tx\n0\t7\n1\t8\n", "   x\n0  7\n1  8\n"});
  expectParsedValues("[1, 0]", {"2-element Vector{Int64}:\n 1\n ⋅\n", "int x[N] = {1,\n 0};", "[1 0]"});
  expectParsedValues("[[1], [2]]", {"x[0] = 1\nx[1] = 2\n", "[0] = 1\n[1] = 2\n", "[1; 2]"});
  expectParsedValues("[[null, \"inf\", \"-inf\", null]]",
                     {"-nan inf -Inf -nan(ind)", "{{NAN, INFINITY, -INFINITY, NAN}}"});
  expectParsedValues("[0.11111111, 0.22222222, 0.33333333, 0.44444444, 0.55555555, 0.66666666, 0.7]",
                     {"x = [0.11111111 0.22222222 0.33333333 0.44444444 0.55555555 0.66666666\n 0.7       ]"});
}

TEST(MatrixText, ReadsComplexNumbers) {
  expectParsedValues("[[[1, 2], [3, -4.5]]]", {
                                                  "[[1.+2.j  3. -4.5j]]",
                                                  "1.0000 + 2.0000i   3.0000 - 4.5000i",
                                                  "1×2 Matrix{ComplexF64}:\n 1.0+2.0im  3.0-4.5im",
                                                  "(1,2) (3,-4.5)",
                                                  " (1+2j), (3-4.5j)",
                                                  "cuComplex A[1][2] = {{{1, 2}, {3, -4.5f}}};",
                                                  "{{make_cuComplex(1, 2), make_cuComplex(3.f, -4.5f)}}",
                                              });
}

TEST(MatrixText, JoinsMatlabBlocksAndAppliesTheirScale) {
  const NamedMatrix array = readMatrixText(
      "C =\n\n   1.0e+03 *\n\n  Columns 1 through 2\n\n    1.2345    0.0020\n    0.0040         0\n\n"
      "  Column 3\n\n    0.0030\n   -0.0061\n");
  EXPECT_EQ(array.name, "C");
  EXPECT_EQ(formatArrayValues(array), "[[1234.5, 2, 3], [4, 0, -6.1]]");
  EXPECT_DOUBLE_EQ(array.printedPrecision.absolute, 0.05);
  expectParsedValues("[[[1, 2]], [[3, 4]]]",
                     {"A(:,:,1) =\n\n 1 2\n\n\nA(:,:,2) =\n\n 1.0e+02 *\n\n 0.03 0.04\n",
                      "1×2×2 Array{Int64, 3}:\n[:, :, 1] =\n 1 2\n\n[:, :, 2] =\n 3 4\n", "[[[1 2]]\n\n [[3 4]]]"});
}

TEST(MatrixText, ListsEachArrayAndRejectsThemIndependently) {
  const auto arrays = findTextArrays("A:\n1 2\n3 4\n\n5 6\n7 8\nB:\n1 2\n3\nA = [9]; y = [1, 2]\n");
  std::vector<std::string> outcomes;
  outcomes.reserve(arrays.size());
  for (const ArrayEntry& array : arrays) outcomes.push_back(array.name + " " + formatReadResult(array.read));
  EXPECT_THAT(outcomes,
              testing::ElementsAre("A accepted: [[1, 2], [3, 4]]", "2 accepted: [[5, 6], [7, 8]]",
                                   HasSubstr("B line 9 has 1 value"), "A (2) accepted: [9]", "y accepted: [1, 2]"));
  EXPECT_EQ(formatArrayValues(readMatrixText("n = 2\n1 2\n3 4", "2")), "[[1, 2], [3, 4]]");
  expectParseErrors({{"A:\n1 2\nB:\n3 4", "several arrays, 'A' and 'B'"}});
}

TEST(MatrixText, ReportsSkippedContent) {
  EXPECT_EQ(readMatrixText("Weights\n;a;b\n0;1,5;2\n1;3;4\n").summary,
            "Read a 2×2 f64 matrix from semicolon-separated rows with decimal commas; skipped the index in column "
            "1; skipped line 2, ';a;b'.");
}

TEST(MatrixText, ReportsPrintedPrecision) {
  const auto expectPrecision = [](const char* text, double absolute, int digits) {
    const PrintedPrecision precision = readMatrixText(text).printedPrecision;
    EXPECT_DOUBLE_EQ(precision.absolute, absolute) << text;
    EXPECT_EQ(precision.digitCount, digits) << text;
  };
  expectPrecision("1234.50 0.01", 0.005, 6);
  expectPrecision("1.234e+05 5.000e-03", 5e-7, 4);
  expectPrecision("123457 0.333333 2", 5e-7, 6);
  expectPrecision("38 44", 0.5, 2);
  expectPrecision("[38. 44.]", 5e-9, 0);
}

TEST(MatrixText, ErrorNamesLineAndCause) {
  expectParseErrors({
      {"", "empty"},
      {"a,b,c\n", "no rows of numbers"},
      {"1,2,3\n4,5\n6,7,8", "line 2 has 2 values, but line 1 has 3: the rows are ragged"},
      {"1 2 3\n4 5", "ragged or truncated"},
      {"1,,3\n4,5,6", "line 1, column 2: the field is empty"},
      {"a,b,c\n1,2,\n4,5,", "line 2, column 3: the field is empty"},
      {"about 1,2\n3,4", "line 1, column 1: 'about 1' is not a number"},
      {"#DIV/0!,2\n3,4", "'#DIV/0!' is not a number"},
      {"1\n2\nn/a", "line 3, column 1: 'n/a' is not a number"},
      {"5%,6%\n1,2", "'5%' is not a number"},
      {"1,(2)\n3,4", "'(2)' is not a number"},
      {"1.000-2.000 3.000", "'1.000-2.000' is not a number"},
      {"\x1b[32m1 2\n3 4", "line 1 holds a terminal's colour codes"},
      {"  (1,1)  5\n  (2,2)  6", "by their coordinates"},
      {"10³ ×\n1.5 2.5", "'10³' is not a number"},
      {"n = 2\n1\n2", "several arrays"},
      {"Size: 2 2\n1 2\n3 4", "several arrays"},
      {"1,2\n3,4\xb0\xb0\xb0\xb0\xb0", "'4\\xb0"},
      {"1 1e999", "out of the range"},
      {"1,234;2,500", "line 1, column 1: '1,234' is ambiguous"},
      {"0\n1.5\n-2.0\n", "line 1: the 0 is ambiguous"},
      {"C[0][0] = 1\nC[0][1] = 2\nC[1][0] = 3\n", "lines 1 to 3 do not list each element of 'C' once"},
      {"1,5;2.5", "'2.5' is ambiguous"},
      {"3,05\n4,10", "'05' is ambiguous"},
      {"0,1,2\n1.5,2.5,3.5", "the first row is ambiguous"},
      {"0,1.5\n1,2.5\n2,3.5", "the first column is ambiguous"},
      {"[1 -2i]", "one value or two"},
      {"[[1 2 ... 8 9]\n [1 2 ... 8 9]]", "line 1: the printout is elided"},
      {"tensor([[1, 2],\n ...,\n [3, 4]])", "line 2: the printout is elided"},
      {"9×2 Matrix{Int64}:\n 1 2\n ⋮\n 3 4", "line 3: the printout is elided"},
      {"1 2 ...\n3 4 ...", "line 1: the printout is elided"},
      {"3×2 Matrix{Int64}:\n 1 2\n 3 4", "line 1 declares 3×2 values, but 2×2 follow"},
      {"Columns 3 through 4\n 1 2", "the block that starts at column 1 is missing"},
      {"Columns 1 through 2\n 1 2\n 3 4\nColumn 3\n 5", "line 4: the 1×1 block that follows is ragged"},
      {"[[1, 2],\n [3]]", "line 2: the rows are ragged"},
      {"[[1, 2],\n [3, 4", "never closed"},
      {"[3, 4]]", "never opened"},
      {"[[[[1]]]]", "deeper than the limit"},
      {"float A[4] = {0};", "do not fill the declared sizes"},
      {"float A[] = {1, 2*3};", "'2*3' is not a number"},
      {"A = [1 2; 3 4]'", "part of an expression"},
      {"A = 2 * [1 2]", "part of an expression"},
      {"np.array([1, 2, 3, 4]).reshape(2, 2)", "part of an expression"},
  });
  expectParseErrors({{std::string(1'000'000, '['), "deeper than the limit"}});
}

TEST(MatrixText, ReportsFirstErrorOfLongTable) {
  std::string text;
  for (int line = 1; line <= 50'000; ++line) text += line % 15'000 == 0 ? "1,x\n" : "1,2\n";
  expectParseErrors({{text, "line 15000, column 2"}});
}

TEST(MatrixMarket, FillsImplicitElements) {
  expectParsedValues("[[1, 3], [2, 4]]", {"%%MatrixMarket matrix array real general\n% note\n2 2\n1\n2\n3\n4\n",
                                          "%%MatrixMarket matrix coordinate integer general\n2 2 5\n"
                                          "2 2 1\n1 1 1\n2 1 2\n1 2 3\n2 2 3\n"});
  expectParsedValues("[[0, -2], [2, 0]]", {"%%MatrixMarket matrix array real skew-symmetric\n2 2\n2\n"});
  expectParsedValues("[[0, 1], [1, 0]]", {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"});
  expectParsedValues("[[[1, 0], [2, -3]], [[2, 3], [4, 0]]]",
                     {"%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"});
}

TEST(MatrixMarket, ErrorNamesLineAndCause) {
  expectParseErrors({
      {"%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n", "it ends after 3 of its 4 entries"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n2\n", "line 4: too many entries"},
      {"%%MatrixMarket matrix coordinate real general\n2 2 1\n0 1 5\n", "line 3: the row index '0' is out of range"},
      {"%%MatrixMarket matrix coordinate real lopsided\n", "its symmetry is 'lopsided'"},
      {"%%MatrixMarket matrix array real symmetric\n2 3\n", "must be square"},
      {"%%MatrixMarket matrix coordinate real general\n900000000 900000000 0\n", "too large"},
  });
}

}  // namespace
}  // namespace blascope
