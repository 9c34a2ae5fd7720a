#pragma once

#include <functional>
#include <optional>

#include "engine/core/matrix/element_type.h"
#include "engine/math/expression/c_syntax.h"

namespace blascope {

/// A value with C's types, so that `m * n` overflows exactly where the user's program does.
struct CValue {
  enum class Kind { integer, number, pointer };
  Kind kind = Kind::integer;
  ElementType type = ElementType::i32;  ///< The value's type, or a pointer's pointee type.
  bool isUnsigned = false;
  Index integer = 0;  ///< The value, or a pointer's offset in bytes.
  Complex number;
  int buffer = -1;              ///< The index of the buffer that a pointer points into.
  bool isAddressTaken = false;  ///< A variable's address was taken: the callee reads its bytes, not its value.
  std::optional<double>
      valueBeforeOverflow;  ///< The exact result of an operation that overflowed while computing this value.

  /// The result is an int if `value` fits in one, otherwise a long long.
  static CValue fromInteger(Index value);
  static CValue fromNumber(Complex value, ElementType type = ElementType::f64);
  static CValue fromPointer(int buffer, ElementType pointee);

  Complex toNumber() const { return kind == Kind::integer ? Complex(static_cast<double>(integer)) : number; }
};

/// The shortest literal of the value. An integer is formatted as a double.
std::string formatCValue(const CValue& value);

struct CType {
  ElementType element;
  bool isUnsigned = false;
  int pointerDepth = 0;
};
/// Accepts the type names that parseType returns.
std::optional<CType> findCTypeByName(std::string_view name);
CValue convertToCType(const CType& type, const CValue& value);

/// Returns a name's value, or throws InputError.
using NameLookup = std::function<CValue(const std::string&)>;

/// Throws InputError, with no location in the message: the caller adds it.
CValue evaluateC(const Expr& expr, const NameLookup& lookup);

}  // namespace blascope
