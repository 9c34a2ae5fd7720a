#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"

namespace blascope {

/// The mathematical structure of a matrix, independent of which elements are stored.
enum class Structure { general, symmetric, hermitian, lower, upper, unitLower, unitUpper };

constexpr bool isLower(Structure s) { return s == Structure::lower || s == Structure::unitLower; }
constexpr bool isUpper(Structure s) { return s == Structure::upper || s == Structure::unitUpper; }
constexpr bool isUnit(Structure s) { return s == Structure::unitLower || s == Structure::unitUpper; }
constexpr bool isMirrored(Structure s) { return s == Structure::symmetric || s == Structure::hermitian; }

struct FillKind {
  std::string_view name;
  std::string_view description;
};
std::span<const FillKind> getFillKinds();
bool isNamedFill(std::string_view fill);

/// Defines the value of every element. A value depends on the element's index, never on the layout.
struct Fill {
  std::string_view kind;  ///< One of getFillKinds(), unless `custom` or `values` is set.
  std::uint64_t seed = 0;
  std::function<Complex(const ElementIndex&)> custom;
  const Matrix* values = nullptr;
  Structure structure = Structure::general;
  Band nonzero;
};

/// Writes the elements that `view` stores.
void applyFill(const Fill& fill, const View& view, std::span<std::byte> memory, const TaskContext& task);
/// The value that applyFill gives `element` in a matrix of `type` and `shape`, before rounding.
Complex computeFillValue(const Fill& fill, ElementType type, const Shape& shape, const ElementIndex& element);

/// A seed that differs for each operand and is the same in every process and release.
std::uint64_t computeOperandSeed(std::string_view operand, std::uint64_t caseSeed);

}  // namespace blascope
