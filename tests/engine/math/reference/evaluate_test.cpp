#include <algorithm>

#include "engine/core/matrix/fill.h"
#include "engine/core/matrix/number.h"
#include "engine/math/reference/magnitude.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_view.h"

namespace blascope {
namespace {

/// Operands in random layouts and types, with sizes m, n and k.
class RandomOperands {
 public:
  RandomOperands(int seed, Index m, Index n, Index k) : rng_(seed) {
    const Index batch = rng_.pickOne({1, 1, 2});
    addOperand("A", {batch, m, k});
    addOperand("B", {rng_.pickOne<Index>({1, batch}), k, n});
    addOperand("C", {batch, m, n});
    addOperand("S", {1, m, m});
    addOperand("x", {1, k, 1});
    addOperand("y", {1, m, 1});
    addWellConditioned(m);
  }

  Formula parseFormula(const std::string& text) const { return parseAssignments("C = " + text, names_).at(0).value; }

  std::vector<Matrix> symbols;

 private:
  void addOperand(const std::string& name, const Shape& shape) {
    using enum ElementType;
    names_.push_back(name);
    const RandomView layout = makeRandomView(rng_, rng_.pickOne({f16, f32, f64, cf32, cf64, i8}), shape);
    symbols.push_back(fillRandomMatrix(rng_, layout));
  }

  void addWellConditioned(Index n) {
    const RandomView layout = makeRandomView(rng_, rng_.pickOne({ElementType::f32, ElementType::cf64}), {1, n, n});
    const auto buffer = HostBuffer::allocate(layout.bytes);
    applyFill({"well-conditioned"}, layout.view, buffer->getBytes(), {});
    names_.emplace_back("T");
    symbols.push_back({buffer, layout.view});
  }

  RandomGenerator rng_;
  std::vector<std::string> names_;
};

void expectNaiveValues(const RandomOperands& operands, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    const Formula formula = operands.parseFormula(text);
    EXPECT_TRUE(
        matchesExpected(evaluateFormula(formula, operands.symbols), evaluateNaively(formula, operands.symbols), 1e-11))
        << text;
  }
}

TEST(Evaluate, MatchesNaiveLoopsInAnyLayout) {
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGenerator rng(seed + 1000);
    const Index m = rng.drawInteger(1, 9);
    const Index n = rng.drawOneIn(2) ? m : rng.drawInteger(1, 9);
    expectNaiveValues({seed, m, n, rng.drawOneIn(2) ? m : rng.drawInteger(1, 9)},
                      {"A*B",           "2*A*B - 0.5i*C",  "(B^H*A^T)^T",
                       "S*A*B + S^H*C", "A*x + y",         "y^H*A*x",
                       "y*x^T + A",     "C .* conj(C)",    "real(A*B) - imag(C)",
                       "abs(S)*abs(y)", "sum(A*B)",        "norm(C)*y",
                       "diag(y)*A",     "A*diag(x)",       "diag(S)",
                       "diag(y)",       "argmax(real(x))", "argmin(imag(A) + real(A))",
                       "T \\ C",        "T^H \\ (2*y)",    "C^T / T",
                       "(T \\ A)*B",    "(T^T \\ C)^H",    "C / 4"});
  }
}

TEST(Evaluate, NonlinearAndBroadcastOperatorsMatchNaiveLoops) {
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGenerator rng(seed + 2000);
    const Index m = seed == 0 ? 131 : rng.drawInteger(2, 11);
    expectNaiveValues({seed, m, rng.drawInteger(2, 9), seed == 0 ? 140 : rng.drawInteger(1, 9)},
                      {"A*B + y",
                       "(A - x^T)^T",
                       "y .* A ./ (1 + abs(x^T))",
                       "y + x^T",
                       "relu(real(A*B + y))^T",
                       "exp(real(S)) .* log(1 + abs(S))",
                       "gelu(imag(C))*C^T",
                       "softmax(real(A*B))",
                       "softmax(real(S))^T*C",
                       "rowsum(A*B)",
                       "colmean(S)",
                       "rowmax(real(A))^T",
                       "batchmax(real(A))^T",
                       "batchmax(max(abs(A)))",
                       "colmax(imag(C))",
                       "max(abs(A*B))",
                       "inv(T)",
                       "inv(T)^H*C",
                       "S[1:, :1]",
                       "(A*B)[1, 1:2]^T",
                       "C[:2]^T",
                       "relumask(real(C))^T",
                       "applymask(C, relumask(real(A*B)))^T",
                       "blockscale(C, real(y))^T"});
  }
}

TEST(Evaluate, BlockScalesCover128Elements) {
  const std::array symbols{Matrix::fromValues({1, 2, 130}, std::vector<Complex>(260, 1)),
                           Matrix::fromValues({1, 2, 2}, {2, 3, 5, 7})};
  const Matrix scaled = evaluateFormula(parseAssignments("X = blockscale(X, S)^T", {"X", "S"})[0].value, symbols);
  EXPECT_EQ(scaled.at({0, 127, 0}), 2.0);
  EXPECT_EQ(scaled.at({0, 128, 0}), 3.0);
  EXPECT_EQ(scaled.at({0, 129, 1}), 7.0);
}

TEST(Evaluate, MatchesNaiveLoopsAcrossTilesAndPanels) {
  for (int seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    expectNaiveValues({seed, 197, 35, 197}, {"A*B + C", "T \\ C", "C^T / T", "S*y", "sum(A)", "argmax(real(A))"});
    expectNaiveValues({seed, 3, 2, 20'011}, {"A*B", "A*x", "x^H*x", "norm(x)"});
  }
}

TEST(Evaluate, ImplicitZerosAreNotMultipliedByInfinity) {
  Matrix upper = Matrix::fromValues({1, 2, 2}, {1, 2, NAN, 3});
  upper.view.stored = Band::makeUpper();
  const std::array symbols{upper, Matrix::fromValues({1, 2, 1}, {INFINITY, 5})};
  const Matrix y = evaluateFormula(parseAssignments("x = A*x", {"A", "x"})[0].value, symbols);
  EXPECT_EQ(y.at({0, 0, 0}).real(), INFINITY);
  EXPECT_EQ(y.at({0, 1, 0}), 15.0);
}

TEST(Evaluate, NormNeitherOverflowsNorUnderflows) {
  for (const double scale : {1e300, 1e-300}) {
    const std::array x{Matrix::fromValues({1, 2, 1}, {3 * scale, 4 * scale})};
    EXPECT_DOUBLE_EQ(evaluateFormula(parseAssignments("x = norm(x)", {"x"})[0].value, x).at({}).real(), 5 * scale);
  }
}

TEST(Evaluate, StopsWhenCancelled) {
  const RandomOperands operands(0, 100, 100, 100);
  TaskContext task;
  task.supersede();
  EXPECT_THROW(evaluateFormula(operands.parseFormula("A*B"), operands.symbols, task), Cancelled);
}

TEST(Magnitude, ClearsExactlyTheErrorsWithinTolerance) {
  for (int seed = 0; seed < 40; ++seed) {
    const RandomOperands operands(seed, 5, 4, 700);
    const Formula formula = operands.parseFormula("2*A*B - C");
    const Magnitude magnitude(formula, operands.symbols, evaluateFormula(formula, operands.symbols));
    const NaiveMatrix magnitudes = evaluateNaively(operands.parseFormula("2*abs(A)*abs(B) + abs(C)"), operands.symbols);
    std::array<double, 20> excess{};
    for (Index i = 0; i < 20; ++i)
      excess.at(i) = i == 7 ? 1 + 0.1 * magnitudes(0, 2, 1).real() : 0.0999 * magnitudes(0, i % 5, i / 5).real();
    EXPECT_TRUE(magnitude.clearWithinTolerance({0, 0, 0, 5, 4}, 0.1, excess.data(), {}));
    EXPECT_GT(excess[7], 0);
    EXPECT_EQ(std::ranges::count(excess, 0.0), 19) << seed;
  }
}

}  // namespace
}  // namespace blascope
