#include "engine/core/tensor/tensor_decoding.h"

#include <cstring>

#include "engine/core/matrix/codec.h"

namespace blascope {
namespace {

/// For the 8-bit formats that are not an ElementType.
float decodeFloat8(TensorType type, int bits) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  if (type == TensorType::f8e8m0) return bits == 0xff ? nan : std::ldexp(1.0F, bits - 127);
  if (bits == 0x80) return nan;
  const double magnitude = codec::decodeFloat8Magnitude(bits, getTraits(type).roundoff, getTraits(type).minNormal);
  return static_cast<float>(bits > 0x80 ? -magnitude : magnitude);
}

template <TensorType Type>
struct Float8 {
  using Bits = std::uint8_t;
  static double decode(Bits bits) {
    static const std::array<float, 256> table = [] {
      std::array<float, 256> values{};
      for (int code = 0; code < std::ssize(values); ++code) values[code] = decodeFloat8(Type, code);
      return values;
    }();
    return table[bits];
  }
};

struct Boolean {
  using Bits = std::uint8_t;
  static double decode(Bits bits) { return bits != 0 ? 1 : 0; }
};

template <class Visitor>
auto visitCodec(TensorType type, Visitor visitor) {
  using enum TensorType;
  switch (getTraits(type).component) {
    case boolean: return visitor(Boolean{});
    case i8: return visitor(codec::Integer<std::int8_t>{});
    case u8: return visitor(codec::Integer<std::uint8_t>{});
    case i16: return visitor(codec::Integer<std::int16_t>{});
    case u16: return visitor(codec::Integer<std::uint16_t>{});
    case i32: return visitor(codec::Integer<std::int32_t>{});
    case u32: return visitor(codec::Integer<std::uint32_t>{});
    case i64: return visitor(codec::Integer<std::int64_t>{});
    case u64: return visitor(codec::Integer<std::uint64_t>{});
    case f8e4m3: return visitor(codec::Float8<ElementType::f8e4m3>{});
    case f8e5m2: return visitor(codec::Float8<ElementType::f8e5m2>{});
    case f8e4m3fnuz: return visitor(Float8<f8e4m3fnuz>{});
    case f8e5m2fnuz: return visitor(Float8<f8e5m2fnuz>{});
    case f8e8m0: return visitor(Float8<f8e8m0>{});
    case f16: return visitor(codec::Half{});
    case bf16: return visitor(codec::Bfloat{});
    case f32: return visitor(codec::FloatingPoint<float>{});
    default: return visitor(codec::FloatingPoint<double>{});
  }
}

template <class Codec>
double loadValue(const std::byte* address) {
  typename Codec::Bits bits;
  std::memcpy(&bits, address, sizeof bits);
  return Codec::decode(bits);
}

}  // namespace

ValueLoader getValueLoader(TensorType type) {
  return visitCodec(type, []<class Codec>(Codec) -> ValueLoader { return loadValue<Codec>; });
}

template <class Real>
void decodeValues(TensorType type, const std::byte* source, Index stride, std::span<Real> values) {
  const Index byteStride = stride * getElementSize(type);
  visitCodec(type, [=]<class Codec>(Codec) {
    constexpr Index size = sizeof(typename Codec::Bits);
    if (byteStride == size)  // A constant stride lets the compiler vectorize.
      for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<Real>(loadValue<Codec>(source + i * size));
    else
      for (Index i = 0; i < std::ssize(values); ++i)
        values[i] = static_cast<Real>(loadValue<Codec>(source + i * byteStride));
  });
}

template void decodeValues(TensorType, const std::byte*, Index, std::span<float>);
template void decodeValues(TensorType, const std::byte*, Index, std::span<double>);

}  // namespace blascope
