#pragma once

#include <exception>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/device/simulator/semantics/float_format.h"

namespace blascope::simulator {

/// An instruction's modifiers or operands have a form that is not simulated. The caller knows which
/// instruction, and throws UnsupportedError.
struct DecodeError : std::exception {};

inline void requireSupported(bool isSupported) {
  if (!isSupported) throw DecodeError();
}

struct ScalarType {
  int bitCount = 32;  ///< Of each half, if `isPair`.
  bool isSigned = false;
  std::optional<FloatFormat> format;
  bool isPair = false;  ///< f16x2 or bf16x2

  int getByteCount() const { return bitCount / 8 * (isPair ? 2 : 1); }
};

/// Widens an integer of some type to 64 bits, without a branch or an arithmetic shift.
struct IntegerExtension {
  Word mask, signBit;

  explicit IntegerExtension(const ScalarType& type)
      : mask(getLowBits(type.bitCount)), signBit(Word{type.isSigned} << (type.bitCount - 1)) {}
  Word operator()(Word value) const { return ((value & mask) ^ signBit) - signBit; }
  /// Keys are ordered as the values are.
  std::int64_t getOrderKey(Word value) const {
    return static_cast<std::int64_t>((value & mask) ^ signBit ^ 1ULL << 63);
  }
};

/// The dot-separated parts of an opcode. A decoder takes those that it implements, and any that are left
/// make the instruction unsupported, so none is ever ignored by accident.
class Modifiers {
 public:
  explicit Modifiers(std::string_view opcode);

  std::string_view getMnemonic() const { return mnemonic_; }
  bool take(std::string_view name);
  /// The first part that is one of `names`, or empty.
  std::string_view takeOneOf(std::initializer_list<std::string_view> names);
  void takeAllWithPrefix(std::string_view prefix);
  /// The first part that is a type. Throws DecodeError if there is none.
  ScalarType takeType();
  /// .rn and its like, or with `suffix` "i", .rni and its like.
  std::optional<Rounding> takeRounding(std::string_view suffix = "");
  void requireEmpty() const { requireSupported(parts_.empty()); }

 private:
  std::string_view mnemonic_;
  std::vector<std::string_view> parts_;
};

}  // namespace blascope::simulator
