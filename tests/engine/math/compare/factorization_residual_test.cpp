#include <gtest/gtest.h>

#include "engine/math/compare/policy.h"
#include "engine/math/reference/cpu_blas.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

/// Single-precision LAPACK stands in for a GPU: it has its own order of operations, and so its own pivots on ties.
template <class T>
class FactorizationResidual : public testing::Test {
 protected:
  static constexpr bool isComplexType = !std::is_same_v<T, float>;
  enum class Data { random, signs, hilbert, repeatedColumn };
  struct Array {
    Shape shape;
    std::vector<T> elements;
  };

  template <class... Args>
  static void callLapack(const std::string& name, Args... args) {
    reinterpret_cast<void (*)(Args...)>(findCpuBlasSymbol((isComplexType ? "c" : "s") + name + "_"))(args...);
  }

  Array makeArray(int rows, int cols, Data data) {
    const auto draw = [&] {
      return data == Data::signs ? rng_.pickOne({-1.0F, 1.0F})
                                 : static_cast<float>(rng_.drawInteger(-9999, 9999)) / 7001;
    };
    Array array{{1, rows, cols}};
    for (int j = 0; j < cols; ++j)
      for (int i = 0; i < rows; ++i) {
        T value = draw();
        if constexpr (isComplexType) value.imag(draw());
        if (data == Data::hilbert) value = 1 / static_cast<float>(1 + i + j);
        array.elements.push_back(data == Data::repeatedColumn && j == 2 ? array.elements[i] : value);
      }
    return array;
  }

  template <class Element>
  static Matrix toMatrix(Shape shape, const std::vector<Element>& elements) {
    const auto bytes = HostBuffer::allocate(std::ssize(elements) * sizeof(Element));
    std::ranges::copy(elements, bytes->template as<Element>());
    const ElementType type = isComplexType ? ElementType::cf32 : ElementType::f32;
    return {bytes, View::makeContiguous(std::is_integral_v<Element> ? ElementType::i32 : type, shape)};
  }

  template <class Element>
  static bool isMatch(const std::string& formula, const std::vector<Array>& inputs, Shape shape,
                      const std::vector<Element>& result) {
    std::vector<Matrix> symbols;
    for (const Array& input : inputs) symbols.push_back(toMatrix(input.shape, input.elements));
    const Tolerance tolerance{.factor = std::is_integral_v<Element> ? 0 : 1e-6};
    return compareWithFormula(parseAssignments("A = " + formula, {"A", "B"})[0].value, symbols, toMatrix(shape, result),
                              tolerance, {})
        .isMatch;
  }

  static void forEachInput(const std::function<void(int, Data)>& test) {
    for (const int n : {1, 3, 8, 40})
      for (const Data data : {Data::random, Data::signs, Data::hilbert, Data::repeatedColumn}) {
        SCOPED_TRACE(testing::Message() << "n = " << n << ", data " << static_cast<int>(data));
        test(n, data);
      }
  }

 private:
  RandomGenerator rng_{1};
};

using FactorizedTypes = testing::Types<float, std::complex<float>>;
TYPED_TEST_SUITE(FactorizationResidual, FactorizedTypes);

TYPED_TEST(FactorizationResidual, AcceptsLapackLuAndRejectsAChangedElementOrPivot) {
  this->forEachInput([&](int n, auto data) {
    const auto matrix = this->makeArray(n, n, data);
    auto factors = matrix.elements;
    std::vector<int> pivots(n), info(1);
    this->callLapack("getrf", &n, &n, factors.data(), &n, pivots.data(), info.data());
    EXPECT_TRUE(this->isMatch("lu(A)", {matrix}, matrix.shape, factors));
    EXPECT_TRUE(this->isMatch("lu_pivots(A)", {matrix}, {1, n, 1}, pivots));
    EXPECT_TRUE(this->isMatch("zero_diagonal(lu(A))", {matrix}, {}, info));
    if (data != decltype(data)::random || n == 1) return;
    factors[n] *= 1.001F;
    pivots[0] = pivots[0] % n + 1;
    EXPECT_FALSE(this->isMatch("lu(A)", {matrix}, matrix.shape, factors));
    EXPECT_FALSE(this->isMatch("lu_pivots(A)", {matrix}, {1, n, 1}, pivots));
    EXPECT_FALSE(this->isMatch("zero_diagonal(lu(A))", {matrix}, {}, std::vector{1}));
  });
}

TYPED_TEST(FactorizationResidual, AcceptsLapackQrAndRejectsAChangedElement) {
  this->forEachInput([&](int n, auto data) {
    int m = n + 2, info = 0, workSize = 4096;
    const auto matrix = this->makeArray(m, n, data);
    auto factors = matrix.elements;
    std::vector<TypeParam> tau(n), work(workSize);
    this->callLapack("geqrf", &m, &n, factors.data(), &m, tau.data(), work.data(), &workSize, &info);
    EXPECT_TRUE(this->isMatch("qr(A)", {matrix}, matrix.shape, factors));
    EXPECT_TRUE(this->isMatch("qr_tau(A)", {matrix}, {1, n, 1}, tau));
    if (data != decltype(data)::random) return;
    factors[1] += 0.01F;
    tau[0] -= 0.01F;
    EXPECT_FALSE(this->isMatch("qr(A)", {matrix}, matrix.shape, factors));
    EXPECT_FALSE(this->isMatch("qr_tau(A)", {matrix}, {1, n, 1}, tau));
  });
}

TYPED_TEST(FactorizationResidual, AcceptsLapackLeastSquaresAndRejectsAChangedSolution) {
  this->forEachInput([&](int n, auto data) {
    if (data == decltype(data)::repeatedColumn) return;
    int m = n + 4, columnCount = 2, info = 0, workSize = 4096;
    const auto matrix = this->makeArray(m, n, data), rightHandSide = this->makeArray(m, 2, decltype(data)::random);
    auto factors = matrix.elements, solution = rightHandSide.elements;
    std::vector<TypeParam> work(workSize);
    this->callLapack("gels", "N", &m, &n, &columnCount, factors.data(), &m, solution.data(), &m, work.data(), &workSize,
                     &info, 1UZ);
    EXPECT_TRUE(this->isMatch("qr_solve(A, B)", {matrix, rightHandSide}, rightHandSide.shape, solution));
    if (data != decltype(data)::random) return;
    solution[0] += 0.05F;
    EXPECT_FALSE(this->isMatch("qr_solve(A, B)", {matrix, rightHandSide}, rightHandSide.shape, solution));
  });
}

}  // namespace
}  // namespace blascope
