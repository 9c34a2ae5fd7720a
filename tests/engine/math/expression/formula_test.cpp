#include "engine/math/expression/formula.h"

#include <gmock/gmock.h>

#include "engine/math/expression/formula_sequence.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/resolved_operand.h"
#include "tests/support/error_message.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

using testing::HasSubstr;

Formula parseFormula(const std::string& text) { return parseAssignments("A = " + text, {"A", "B"}).at(0).value; }

NaiveMatrix evaluateText(const std::string& text) {
  return evaluateNaively(parseFormula(text), std::array{Matrix::fromValues({1, 2, 2}, {4, {1, 1}, -1, 3}),
                                                        Matrix::fromValues({1, 2, 2}, {2, 1, {0, 1}, 5})});
}

std::string makeRandomFormula(RandomGenerator& rng, int depth) {
  if (depth == 0) return rng.pickOne({"A", "B", "(2*A)", "(B*1.5i)", "((1-2i)*B)"});
  const std::string left = "(" + makeRandomFormula(rng, depth - 1) + ")";
  if (rng.drawOneIn(4)) return rng.drawOneIn(2) ? left + rng.pickOne({"^T", "^H"}) : rng.pickOne({"-", "conj"}) + left;
  if (rng.drawOneIn(6)) return rng.drawOneIn(2) ? left + " / (A*B)" : "(2*A) \\ " + left;
  const std::string operatorText = rng.pickOne({" + ", " - ", "*", " .* "});
  return left + operatorText + "(" + makeRandomFormula(rng, depth - 1) + ")";
}

TEST(Formula, FormattedTextRoundTrips) {
  const std::vector<std::string> names{"A", "B"};
  for (int seed = 0; seed < 500; ++seed) {
    RandomGenerator rng(seed);
    const std::string text = makeRandomFormula(rng, 3);
    const std::string formatted = formatFormula(parseFormula(text), names);
    EXPECT_TRUE(
        matchesExpected(Matrix::fromValues({1, 2, 2}, evaluateText(formatted).values), evaluateText(text), 1e-12))
        << text << " became " << formatted;
  }
}

TEST(Formula, EveryOperatorIsParsedAndFormattedAsItsTableEntrySays) {
  const std::vector<std::string> names{"A", "B"};
  for (const FormulaOperator& entry : formulaOperators) {
    if (entry.spelling.empty()) continue;
    const Formula node = entry.arity == 1 ? Formula::makeNode(entry.op, Formula::fromSymbol(0))
                                          : Formula::makeNode(entry.op, Formula::fromSymbol(0), Formula::fromSymbol(1));
    const std::string text = formatFormula(node, names);
    EXPECT_THAT(text, HasSubstr(std::string(entry.spelling)));
    EXPECT_EQ(parseFormula(text).op, entry.op) << text;
    const Shape second = entry.op == Formula::Op::applyMask ? Shape{1, 1, 3} : Shape{1, 3, 3};
    EXPECT_EQ(computeShape(node, std::array{Shape{1, 3, 3}, second}, names).isScalar(), node.isReduction()) << text;
  }
}

TEST(Formula, AliasesAndBlocksKeepTheirSpelling) {
  for (const char* text : {"inv(A + B)*B", "colsum(A)", "colmax(A*B)", "rowmean(A)^T", "A[0:2, :]", "(A*B)[3:, 1:2]^T",
                           "1 ./ A", "A ./ (A*B)"})
    EXPECT_EQ(formatFormula(parseFormula(text), std::array<std::string, 2>{"A", "B"}), text);
  EXPECT_EQ(parseFormula("1./A").op, Formula::Op::divide);
}

TEST(Formula, ContextSuppliesSizesAndTheFormOfGelu) {
  const std::vector<std::string> names{"A"};
  const auto parseWithContext = [&](const char* text, const FormulaContext& context) {
    return formatFormula(parseStatements(text, names, context)[0].value, names);
  };
  EXPECT_EQ(parseWithContext("A = A[:d/2, d - 1]/sqrt(d)", {.sizes = {{"d", 16}}}), "0.25*A[0:8, 15:16]");
  EXPECT_EQ(parseWithContext("A = gelu(A)", {}), "gelu_tanh(A)");
  EXPECT_EQ(parseWithContext("A = dgelu(A)", {.usesErfGelu = true}), "dgelu_erf(A)");
}

TEST(Formula, GeluAndItsDerivativesHaveTheirDefinedValues) {
  using Op = Formula::Op;
  EXPECT_NEAR(getRealFunction(Op::geluErf)(1), 0.8413447460685429, 1e-15);
  EXPECT_NEAR(getRealFunction(Op::geluTanh)(1), 0.5 * (1 + std::tanh(std::sqrt(2 / M_PI) * 1.044715)), 1e-15);
  for (const auto& [op, derivative] : {std::pair(Op::geluErf, Op::geluErfDerivative),
                                       {Op::geluTanh, Op::geluTanhDerivative},
                                       {Op::relu, Op::reluDerivative}})
    for (const double x : {-30.0, -2.5, -0.3, 0.7, 3.0})
      EXPECT_NEAR(getRealFunction(derivative)(x),
                  (getRealFunction(op)(x + 1e-6) - getRealFunction(op)(x - 1e-6)) / 2e-6, 1e-8);
}

TEST(Formula, ZeroTermsAreRemovedInsideFunctionsUnlessTheyGiveTheShape) {
  const std::vector<std::string> names{"A", "B"};
  const auto simplify = [&](const char* text, Shape second) {
    return formatFormula(
        removeZeroTerms(parseFormula(text), [](int) { return false; }, std::array{Shape{1, 3, 3}, second}), names);
  };
  EXPECT_EQ(simplify("relu(B + 0*A)", {1, 3, 3}), "relu(B)");
  EXPECT_EQ(simplify("rowsum(B + 0*A)", {1, 3, 1}), "rowsum(B + 0*A)");
}

TEST(Formula, PrecedenceMatchesMatlab) {
  for (const auto& [unparenthesized, parenthesized] : {std::pair{"A + B*A^T", "A + (B*(A^T))"},
                                                       {"A - B - A", "(A - B) - A"},
                                                       {"A*B .* A", "(A*B) .* A"},
                                                       {"A \\ B*A", "(A \\ B)*A"},
                                                       {"-A^H*B", "(-(A^H))*B"}})
    EXPECT_EQ(evaluateText(unparenthesized).values, evaluateText(parenthesized).values) << unparenthesized;
}

TEST(Formula, ErrorsNameTheCause) {
  EXPECT_THAT(getErrorMessage([] { parseFormula("A*Q"); }), HasSubstr("Q"));
  EXPECT_THAT(getErrorMessage([] { parseFormula("(A*B"); }), HasSubstr(")"));
  EXPECT_NE(getErrorMessage([] { parseFormula(std::string(100'000, '(')); }), "no error");
  const std::vector<std::string> names{"A", "B"};
  EXPECT_THAT(
      getErrorMessage([&] { computeShape(parseFormula("A*B"), std::array{Shape{1, 2, 3}, Shape{1, 4, 5}}, names); }),
      testing::AllOf(HasSubstr("2×3"), HasSubstr("4×5")));
  const auto getShapeError = [&](const char* text) {
    return getErrorMessage(
        [&] { computeShape(parseFormula(text), std::array{Shape{1, 2, 3}, Shape{1, 3, 1}}, names); });
  };
  EXPECT_THAT(getShapeError("A + B"), HasSubstr("b^T has one for each column"));
  EXPECT_THAT(getShapeError("inv(A)"), HasSubstr("in inv(A), A is 2×3: it must be square"));
  EXPECT_THAT(getShapeError("A[1:3, :]"), HasSubstr("inside the matrix"));
  EXPECT_THAT(getShapeError("A[0.5:, :]"), HasSubstr("nonnegative integer"));
}

TEST(SizeExpression, FoldingPreservesTheValue) {
  const SizeValues sizes{{"m", 7}, {"n", 11}};
  const auto evaluateSize = [&](const std::string& text) { return evaluateInteger(text, sizes, text); };
  const auto expressions = {"0",     "1",     "-1",    "3",     "m",     "-m",     "m + 1",
                            "n - m", "n - 1", "n / 2", "n % 4", "m * n", "1 << m", "(m + 1) * (n - 2)"};
  for (const std::string a : expressions) {
    EXPECT_EQ(evaluateSize(formatQuotient(a, 2)), evaluateSize(a) / 2) << a;
    for (const std::string b : expressions) {
      EXPECT_EQ(evaluateSize(formatSum(a, b)), evaluateSize(a) + evaluateSize(b)) << a << " plus " << b;
      EXPECT_EQ(evaluateSize(formatProduct(a, b)), evaluateSize(a) * evaluateSize(b)) << a << " times " << b;
    }
  }
}

TEST(SizeExpression, FoldsLiteralsAndKeepsTheOtherText) {
  EXPECT_EQ(formatSum("m*k", "-1"), "m*k - 1");
  EXPECT_EQ(formatSum("A", "n - 1"), "A + n - 1");
  EXPECT_EQ(formatProduct("m * k", "2"), "2 * m * k");
  EXPECT_EQ(formatProduct("m / 2", "n"), "(m / 2) * n");
  EXPECT_EQ(formatProduct("-1", "n - 1"), "-(n - 1)");
  EXPECT_EQ(formatQuotient(formatProduct("3", "4"), 2), "6");
  EXPECT_THAT(formatProduct("4294967296", "4294967296"), HasSubstr(" * ")) << "an overflow is left unfolded";
}

}  // namespace
}  // namespace blascope
