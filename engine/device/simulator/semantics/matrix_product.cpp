#include "engine/device/simulator/semantics/matrix_product.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace blascope::simulator {
namespace {

constexpr int maxProductDepth = 32;

double readField(std::span<const LaneValues* const> inputs, const RegisterField& field, const ScalarType& type) {
  const Word bits = (*inputs[field.operandIndex])[field.lane] >> 8 * field.byteOffset;
  return type.format ? type.format->decode(bits)
                     : static_cast<double>(static_cast<std::int64_t>(IntegerExtension(type)(bits)));
}

}  // namespace

MatrixProduct::MatrixProduct(Modifiers& modifiers) {
  const std::string_view shape =
      modifiers.takeOneOf({"m8n8k4", "m8n8k16", "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32"});
  requireSupported(!shape.empty() && modifiers.takeOneOf({"row", "col"}) == "row" && modifiers.take("col"));
  rowCount_ = shape.starts_with("m16") ? 16 : 8;
  depth_ = std::atoi(std::string(shape.substr(shape.find('k') + 1)).c_str());
  sumType_ = modifiers.takeType();
  aType_ = modifiers.takeType();
  bType_ = modifiers.takeType();
  const ScalarType addendType = modifiers.takeType();
  requireSupported(addendType.format == sumType_.format && aType_.format == bType_.format &&
                   aType_.bitCount == bType_.bitCount && aType_.bitCount >= 8 && sumType_.bitCount >= 16);
  const int tileCount = depth_ / (4 * getElementsPerRegister());
  requireSupported(tileCount == 1 || (tileCount == 2 && aType_.bitCount < 64));
}

int MatrixProduct::getElementsPerRegister() const { return std::max(32 / aType_.bitCount, 1); }

std::array<int, 3> MatrixProduct::getRegisterCounts() const {
  const int tileCount = depth_ / (4 * getElementsPerRegister());
  return {rowCount_ / 8 * tileCount, tileCount, rowCount_ / (sumType_.bitCount == 16 ? 8 : 4)};
}

RegisterField MatrixProduct::locateA(int row, int index) const {
  const int run = getElementsPerRegister(), bytes = aType_.getByteCount();
  return {row % 8 * 4 + index / run % 4, index / (4 * run) * (rowCount_ / 8) + row / 8, index % run * bytes, bytes};
}

RegisterField MatrixProduct::locateB(int index, int column) const {
  const int run = getElementsPerRegister(), bytes = bType_.getByteCount();
  return {column * 4 + index / run % 4, getRegisterCounts()[0] + index / (4 * run), index % run * bytes, bytes};
}

RegisterField MatrixProduct::locateD(int row, int column) const {
  const int lane = row % 8 * 4 + column / 2;
  if (sumType_.bitCount == 16) return {lane, row / 8, column % 2 * 2, 2};
  return {lane, row / 8 * 2 + column % 2, 0, sumType_.getByteCount()};
}

RegisterField MatrixProduct::locateC(int row, int column) const {
  RegisterField field = locateD(row, column);
  field.operandIndex += getRegisterCounts()[0] + getRegisterCounts()[1];
  return field;
}

void MatrixProduct::multiply(std::span<const LaneValues* const> inputs, std::span<LaneValues> outputs) const {
  std::array<std::array<double, maxProductDepth>, columnCount> b{};
  for (int column = 0; column < columnCount; ++column)
    for (int index = 0; index < depth_; ++index) b[column][index] = readField(inputs, locateB(index, column), bType_);
  for (int row = 0; row < rowCount_; ++row) {
    std::array<double, maxProductDepth> a{};
    for (int index = 0; index < depth_; ++index) a[index] = readField(inputs, locateA(row, index), aType_);
    for (int column = 0; column < columnCount; ++column) {
      double sum = readField(inputs, locateC(row, column), sumType_);
      for (int index = 0; index < depth_; ++index) sum = std::fma(a[index], b[column][index], sum);
      const RegisterField field = locateD(row, column);
      const Word bits = sumType_.format ? sumType_.format->encode(sum) : static_cast<Word>(std::llround(sum));
      outputs[field.operandIndex][field.lane] |= bits << 8 * field.byteOffset;
    }
  }
}

}  // namespace blascope::simulator
