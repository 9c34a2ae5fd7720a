#pragma once

#include <span>

#include "engine/device/simulator/semantics/modifiers.h"

namespace blascope::simulator {

/// Part of one lane's register, among the inputs or the outputs of an instruction.
struct RegisterField {
  int lane = 0, operandIndex = 0, byteOffset = 0, byteCount = 0;
};

/// mma.sync: D (m×8) = A (m×k) · B (k×8) + C. Its inputs are the registers of A, B and C in that order.
class MatrixProduct {
 public:
  static constexpr int columnCount = 8;

  /// Throws DecodeError.
  explicit MatrixProduct(Modifiers& modifiers);

  int getRowCount() const { return rowCount_; }
  int getDepth() const { return depth_; }
  /// Of A, B, and C or D.
  std::array<int, 3> getRegisterCounts() const;
  const ScalarType& getInputType() const { return aType_; }
  const ScalarType& getSumType() const { return sumType_; }

  RegisterField locateA(int row, int index) const;
  RegisterField locateB(int index, int column) const;
  RegisterField locateC(int row, int column) const;
  RegisterField locateD(int row, int column) const;

  /// `outputs` must be zero. Each sum is rounded once; a tensor core truncates its terms.
  void multiply(std::span<const LaneValues* const> inputs, std::span<LaneValues> outputs) const;

 private:
  int getElementsPerRegister() const;

  int rowCount_ = 0, depth_ = 0;
  ScalarType sumType_, aType_, bType_;
};

}  // namespace blascope::simulator
