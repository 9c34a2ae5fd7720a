#include <algorithm>

#include "engine/device/simulator/semantics/operation.h"

namespace blascope::simulator {
namespace {

__extension__ using Int128 = __int128;
__extension__ using UnsignedInt128 = unsigned __int128;

/// The exact value of an integer of `type`.
auto makeWidening(const ScalarType& type) {
  return [extend = IntegerExtension(type), isSigned = type.isSigned](Word value) {
    return isSigned ? Int128{static_cast<std::int64_t>(extend(value))} : Int128{extend(value)};
  };
}

/// mul, mad and their 24-bit forms. Without an addend, `c` is zero.
Operation makeMultiplication(Modifiers& modifiers, ScalarType type) {
  const std::string_view mnemonic = modifiers.getMnemonic(), part = modifiers.takeOneOf({"lo", "hi", "wide"});
  const bool is24Bit = mnemonic.ends_with("24");
  requireSupported(is24Bit ? part == "lo" : !part.empty());
  if (is24Bit) type.bitCount = 24;
  const IntegerExtension extend(type);
  Operation operation;
  if (part == "hi")
    operation = makeOperation([widen = makeWidening(type), shift = type.bitCount](Word a, Word b, Word c) {
      return static_cast<Word>(static_cast<UnsignedInt128>(widen(a)) * widen(b) >> shift) + c;
    });
  else if (part == "wide" || is24Bit)
    operation = makeVectorOperation([=](Word a, Word b, Word c) { return extend(a) * extend(b) + c; });
  else
    operation = makeVectorOperation([](Word a, Word b, Word c) { return a * b + c; });
  operation.inputCount = mnemonic.starts_with("mad") ? 3 : 2;
  return operation;
}

/// The decoder marks the result as undefined where the divisor is zero.
Operation makeDivision(const ScalarType& type, bool isRemainder) {
  return makeOperation([=, extend = IntegerExtension(type), isSigned = type.isSigned](Word a, Word b) -> Word {
    a = extend(a), b = extend(b);
    if (b == 0) return 0;
    if (!isSigned) return isRemainder ? a % b : a / b;
    if (b == ~Word{0}) return isRemainder ? 0 : 0 - a;
    const auto x = static_cast<std::int64_t>(a), y = static_cast<std::int64_t>(b);
    return isRemainder ? x % y : x / y;
  });
}

Word permuteBytes(Word a, Word b, Word selectors) {
  const Word bytes = b << 32 | (a & 0xffffffff);
  Word result = 0;
  for (int index = 0; index < 4; ++index) {
    const Word selector = selectors >> 4 * index, byte = bytes >> 8 * (selector & 7) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * index;
  }
  return result;
}

Operation makeFunnelShift(Modifiers& modifiers) {
  const std::string_view direction = modifiers.takeOneOf({"l", "r"}), mode = modifiers.takeOneOf({"wrap", "clamp"});
  requireSupported(!direction.empty() && !mode.empty());
  return makeOperation([isLeft = direction == "l", wraps = mode == "wrap"](Word low, Word high, Word count) {
    const Word shift = wraps ? count & 31 : std::min<Word>(count & 0xffffffff, 32);
    return (high << 32 | (low & 0xffffffff)) >> (isLeft ? 32 - shift : shift);
  });
}

Operation makeByteDotProduct(ScalarType first, ScalarType second) {
  first.bitCount = second.bitCount = 8;
  return makeOperation(
      [extendA = IntegerExtension(first), extendB = IntegerExtension(second)](Word a, Word b, Word sum) {
        for (int shift = 0; shift < 32; shift += 8) sum += extendA(a >> shift) * extendB(b >> shift);
        return sum;
      });
}

Operation makeBitOperation(Modifiers& modifiers, const ScalarType& type) {
  const std::string_view mnemonic = modifiers.getMnemonic();
  const int bitCount = type.bitCount;
  const Word mask = getLowBits(bitCount);
  if (mnemonic == "popc") return makeOperation([=](Word a) { return std::popcount(a & mask); });
  if (mnemonic == "clz") return makeOperation([=](Word a) { return bitCount - std::bit_width(a & mask); });
  if (mnemonic == "prmt") return makeOperation(permuteBytes);
  if (mnemonic == "shf") return makeFunnelShift(modifiers);
  if (mnemonic == "dp4a") return makeByteDotProduct(type, modifiers.takeType());
  if (mnemonic == "brev")
    return makeOperation([=](Word a) {
      Word reversed = 0;
      for (int bit = 0; bit < bitCount; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    });
  requireSupported(mnemonic == "bfe");
  return makeOperation([=, widen = makeWidening(type)](Word a, Word start, Word length) -> Word {
    if ((length & 0xff) == 0) return 0;
    const IntegerExtension extend({std::min<int>(length & 0xff, 64), type.isSigned});
    return extend(static_cast<Word>(widen(a) >> std::min<Word>(start & 0xff, 64)));
  });
}

Operation makeShiftRight(const ScalarType& type) {
  return makeVectorOperation([extend = IntegerExtension(type), isSigned = Word{type.isSigned}](Word a, Word b) {
    const Word value = extend(a), fill = 0 - (value >> 63 & isSigned);
    return ((b & 0xffffffc0) == 0 ? (value ^ fill) >> (b & 63) : 0) ^ fill;
  });
}

}  // namespace

Operation makeIntegerOperation(Modifiers& modifiers, const ScalarType& type) {
  const std::string_view mnemonic = modifiers.getMnemonic();
  const IntegerExtension extend(type);
  if (mnemonic == "add") return makeVectorOperation([](Word a, Word b) { return a + b; });
  if (mnemonic == "sub") return makeVectorOperation([](Word a, Word b) { return a - b; });
  if (mnemonic == "and") return makeVectorOperation([](Word a, Word b) { return a & b; });
  if (mnemonic == "or") return makeVectorOperation([](Word a, Word b) { return a | b; });
  if (mnemonic == "xor") return makeVectorOperation([](Word a, Word b) { return a ^ b; });
  if (mnemonic == "not") return makeVectorOperation([](Word a) { return ~a; });
  if (mnemonic == "neg") return makeVectorOperation([](Word a) { return 0 - a; });
  if (mnemonic == "abs") return makeOperation([=](Word a) { return (a & extend.signBit) != 0 ? 0 - a : a; });
  if (mnemonic == "shr") return makeShiftRight(type);
  if (mnemonic == "shl")
    return makeVectorOperation([](Word a, Word b) { return (b & 0xffffffc0) == 0 ? a << (b & 63) : 0; });
  if (mnemonic == "div" || mnemonic == "rem") return makeDivision(type, mnemonic == "rem");
  if (mnemonic == "mul" || mnemonic == "mad" || mnemonic == "mul24" || mnemonic == "mad24")
    return makeMultiplication(modifiers, type);
  if (mnemonic == "min" || mnemonic == "max")
    return makeOperation([=, isMaximum = mnemonic == "max"](Word a, Word b) {
      return (extend.getOrderKey(a) > extend.getOrderKey(b)) == isMaximum ? a : b;
    });
  if (mnemonic == "sad")
    return makeOperation(
        [=](Word a, Word b, Word c) { return c + (extend.getOrderKey(a) < extend.getOrderKey(b) ? b - a : a - b); });
  return makeBitOperation(modifiers, type);
}

Operation makeExtraction(const ScalarType& type, int shift) {
  return makeVectorOperation([extend = IntegerExtension(type), shift](Word a) { return extend(a >> shift); });
}

}  // namespace blascope::simulator
