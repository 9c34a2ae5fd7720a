#include "engine/core/matrix_io/matrix_writers.h"

#include <random>

#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "engine/core/matrix_io/npy.h"
#include "tests/engine/core/matrix_io/io_support.h"

namespace blascope {
namespace {

/// Returns random bits, which cover subnormals, infinities and NaN, in a padded view of either order.
Matrix makeRandomBitMatrix(ElementType type, int rank, std::mt19937_64& rng) {
  std::vector<Index> extents(rank);
  for (Index& extent : extents) extent = 1 + static_cast<Index>(rng() % 5);
  const Shape shape = makeShape(extents);
  const auto padding = static_cast<Index>(rng() % 2);
  View view = View::makeContiguous(type, {shape.batch, shape.rows + padding, shape.cols + padding},
                                   rng() % 2 == 0 ? Order::row : Order::col);
  const auto buffer = HostBuffer::allocate(view.shape.getElementCount() * getElementSize(type));
  for (std::byte& byte : buffer->getBytes()) byte = static_cast<std::byte>(rng() % 4 == 0 ? 0xff : rng());
  for (Index offset = 0; offset < buffer->size(); offset += getElementSize(type))
    if (rng() % 4 == 0 || type == ElementType::i64)
      storeElement(type, static_cast<double>(rng() % 3), buffer->data() + offset);
  view.shape = shape;
  return {buffer, view};
}

void expectSameElements(const Matrix& original, const Matrix& parsed, const std::string& text) {
  const Shape& shape = original.getShape();
  ASSERT_EQ(parsed.getShape().getElementCount(), shape.getElementCount()) << text;
  for (Index i = 0; i < shape.getElementCount(); ++i) {
    const auto toElementIndex = [i](const Shape& matrixShape) {
      return ElementIndex{i / matrixShape.cols / matrixShape.rows, i / matrixShape.cols % matrixShape.rows,
                          i % matrixShape.cols};
    };
    const Complex expected = original.at(toElementIndex(shape));
    const Complex actual = roundToType(original.view.type, parsed.at(toElementIndex(parsed.getShape())));
    ASSERT_TRUE(isNan(expected) ? isNan(actual) : actual == expected) << actual << " is not " << expected << "\n"
                                                                      << text;
  }
}

TEST(MatrixWriters, RejectTextWithTooManyElements) {
  Matrix matrix = Matrix::fromNumber(1);
  matrix.view = {.type = matrix.view.type, .shape = {1, 8192, 8193}, .rowStride = 0, .colStride = 0};
  EXPECT_THAT([&] { formatCsv(matrix, ','); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("save it as .npy")));
  EXPECT_THROW(formatCInitializer(matrix, 2, "A"), InputError);
  EXPECT_THROW(formatNumpyArray(matrix, 2, "A"), InputError);
}

TEST(MatrixWriters, RoundTripExactly) {
  std::mt19937_64 rng(7);
  for (int iteration = 0; iteration < 1800 && !HasFailure(); ++iteration) {
    const auto type = static_cast<ElementType>(iteration % elementTraits.size());
    const int rank = iteration % 4;
    const Matrix matrix = makeRandomBitMatrix(type, rank, rng);
    const NamedMatrix npy = readNpy(ByteSource::fromBytes(serializeNpy(matrix, rank)));
    EXPECT_EQ(npy.matrix.view.type, type == ElementType::bf16 || isFloat8(type) ? ElementType::f32 : type);
    EXPECT_EQ(formatArrayValues(npy), formatValuesAsJson(matrix, rank));
    for (const std::string& text : {formatCsv(matrix), formatCsv(matrix, '\t')})
      expectSameElements(matrix, readMatrixText(text).matrix, text);
    for (const std::string& text : {formatCInitializer(matrix, rank, "A"), formatNumpyArray(matrix, rank, "A")}) {
      const NamedMatrix parsed = readMatrixText(text);
      EXPECT_EQ(parsed.matrix.getShape(), matrix.getShape()) << text;
      expectSameElements(matrix, parsed.matrix, text);
    }
  }
}

TEST(MatrixWriters, WriteEachLanguagesSyntax) {
  const Matrix matrix = Matrix::fromValues({1, 2, 2}, {1, 0.1, -INFINITY, 1e30});
  EXPECT_EQ(formatCsv(matrix), "1.0,0.1\n-inf,1e+30\n");
  EXPECT_EQ(formatCInitializer(matrix, 2, "2 */"),
            "const double m2___[2][2] = {{1.0, 0.1},\n"
            "                            {-INFINITY, 1e+30}};\n");
  EXPECT_EQ(formatNumpyArray(matrix, 2, "A"),
            "A = np.array([[1.0, 0.1],\n"
            "              [-np.inf, 1e+30]], dtype=np.float64)\n");
}

TEST(JsonValues, NestsByRankAndEncodesNonFiniteValues) {
  const Matrix matrix = Matrix::fromValues({1, 4, 1}, {{1, -2}, NAN, {INFINITY, 0}, 5});
  EXPECT_EQ(formatValuesAsJson(matrix, 1, [](const ElementIndex& element) { return element.row == 3; }),
            R"([[1, -2], null, ["inf", 0], null])");
  EXPECT_EQ(formatValuesAsJson(Matrix::fromNumber(0.5), 0), "0.5");
  EXPECT_EQ(formatValuesAsJson(Matrix::fromNumber(0.5), 3), "[[[0.5]]]");
}

}  // namespace
}  // namespace blascope
