#include "tests/support/random_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/blas/library_defects.h"
#include "engine/model/blas/semantics.h"
#include "tests/support/random_algorithm_input.h"
#include "tests/support/random_arguments.h"

namespace blascope {
namespace {

constexpr Index arrayMarginBytes =
    64;  // Uninitialized bytes on each side of an array, to detect out-of-bounds accesses.

class RandomCallBuilder {
 public:
  RandomCallBuilder(const Routine& routine, int iteration)
      : rng_(computeStableHash(routine.name) + iteration),
        call_(makeRandomArguments(routine, rng_)),
        semantics_(getRoutineSemantics(call_)) {}

  RandomCall build() {
    const bool leavesUnreadUninitialized = rng_.drawOneIn(2);
    const Index nonFiniteArrayIndex = rng_.drawOneIn(10) && !isSolve() && !usesAlgorithm(call_.getFamily())
                                          ? rng_.drawInteger(0, std::ssize(semantics_.arrays) - 1)
                                          : -1;
    const bool omitsOptionalArray = call_.getFamily().hasOptionalArrays && rng_.drawOneIn(4);
    // The matrix precedes its pivots, and depends on whether there are any.
    if (call_.getFamily().hasParam(Param::P) && !omitsOptionalArray) call_[Param::P].pointer.buffer = 0;
    for (const ArrayParameter& array : semantics_.arrays) {
      if (omitsOptionalArray && (array.pointer == Param::P || array.pointer == Param::devInfo)) continue;
      if (array.form == ArrayParameter::Form::scalar)
        addScalar(array);
      else
        addArray(array, leavesUnreadUninitialized && isUnread(array),
                 &array - semantics_.arrays.data() == nonFiniteArrayIndex);
    }
    if (rng_.drawOneIn(5)) aliasOutputWithInput();
    // In an in-place call, a different ldb would cause a data race.
    const bool isCorrupted =
        rng_.drawOneIn(6) && !(call_.getFamily().name == "trmm" && call_[Param::B] == call_[Param::C]);
    const Index lda = call_.getInteger(Param::lda);
    if (isCorrupted) corruptArgument(call_, rng_);
    result_.hasArbitraryValues = usesAlgorithm(call_.getFamily()) && call_.getInteger(Param::lda) != lda;
    const bool mayMultiplyByZeroAlpha =
        std::ranges::contains(zeroScalars_, Param::alpha) && call_.getFamily().hasParam(Param::alpha) &&
        !skipsZeroAlpha(call_, call_.getFamily().hasParam(Param::beta) ? call_[Param::beta].literal : std::nullopt);
    const bool hasZeros = call_.getFamily().hasParam(Param::diag) || call_.getFamily().hasParam(Param::kl);
    result_.mayMultiplyNanByZero |= mayMultiplyByZeroAlpha || (hasZeros && (isCorrupted || nonFiniteArrayIndex >= 0));
    result_.request.steps = {{call_}};
    return std::move(result_);
  }

 private:
  bool isSolve() const { return call_.getFamily().name.ends_with("sv") || call_.getFamily().name.starts_with("trsm"); }

  /// Follows the BLAS convention and not the model, so that a record stays valid when the model changes.
  bool isUnread(const ArrayParameter& array) const {
    const auto isZero = [&](Param scalar) { return std::ranges::contains(zeroScalars_, scalar); };
    const std::string_view family = call_.getFamily().name;
    if (usesAlgorithm(call_.getFamily()))
      return !anyNode(semantics_.formula,
                      [&](const Formula& node) { return node.symbol == &array - semantics_.arrays.data(); });
    if (family == "geam") return array.written || isZero(array.pointer == Param::A ? Param::alpha : Param::beta);
    if (!array.written) return isZero(Param::alpha);
    if (isAnyOf(family, {"copy", "copyEx", "dgmm", "trmm", "tpttr", "trttp"})) return true;
    return isZero(isSolve() || call_.getFamily().level == 1 ? Param::alpha : Param::beta);
  }

  int addBuffer(Param param, ElementType type, Buffer buffer) {
    result_.request.buffers.push_back(std::move(buffer));
    result_.params.push_back(param);
    result_.types.push_back(type);
    return static_cast<int>(result_.types.size()) - 1;
  }

  std::byte* addUninitializedBuffer(const ArrayParameter& array, Index size, MemorySpace memory, Index offset) {
    const auto hostBuffer = HostBuffer::allocate(size);
    std::ranges::fill(hostBuffer->getBytes(), result_.request.uninitializedByte);
    const Buffer buffer{.size = size, .memory = memory, .bytes = hostBuffer, .readBack = true};
    call_[array.pointer] = {.pointer = {addBuffer(array.pointer, array.type, buffer), offset}};
    return hostBuffer->data();
  }

  void addScalar(const ArrayParameter& array) {
    std::optional<Complex> value = call_[array.pointer].literal;
    if (value == 0.0) zeroScalars_.push_back(array.pointer);
    if (value && call_.scalarMemory == MemorySpace::host) return;
    if (!value && usesAlgorithm(call_.getFamily()) && !isUnread(array)) value = makeRandomValue(array, {}, {});
    std::byte* bytes = addUninitializedBuffer(array, 32, getExpectedMemory(call_, array), 0);
    if (value) storeElement(array.type, *value, bytes);
  }

  Complex makeRandomValue(const ArrayParameter& array, const View& view, const ElementIndex& element) {
    const bool isComplexType = isComplex(array.type);
    Index maxMagnitude = 3;
    // Few, small entries keep a solve exact, even using an inverse.
    if (isSolve() && array.pointer == Param::A) {
      const double diagonalValue = view.shape.rows < 5 ? rng_.pickOne({1, -1, 2}) : rng_.pickOne({1, -1});
      if (element.row == element.col)
        return isComplexType && rng_.drawOneIn(2) ? Complex(0, diagonalValue) : diagonalValue;
      maxMagnitude = rng_.drawOneIn(1 + view.shape.rows / 3) ? 1 : 0;
    }
    const auto real = static_cast<double>(rng_.drawInteger(-maxMagnitude, maxMagnitude));
    return {real, isComplexType ? static_cast<double>(rng_.drawInteger(-maxMagnitude, maxMagnitude)) : 0};
  }

  /// Returns the addresses of the elements that it wrote.
  std::vector<std::byte*> fillArray(const ArrayParameter& array, const View& view, std::byte* bytes) {
    const double imaginaryDiagonal = rng_.pickOne<double>({0, 0, 2, NAN});
    if (array.mirror == Mirror::hermitian) result_.notes += fmt::format(" diagonal+{}i", imaginaryDiagonal);
    result_.mayMultiplyNanByZero |=
        isAnyOf(call_.getFamily().name, {"her2k", "herk3mEx"}) && array.written && std::isnan(imaginaryDiagonal);
    std::vector<std::byte*> addresses;
    for (ElementIndex element; element.batchIndex < view.shape.batch; ++element.batchIndex) {
      const auto values = makeAlgorithmInput(call_, array, rng_);
      for (element.col = 0; element.col < view.shape.cols; ++element.col)
        for (element.row = 0; element.row < view.shape.rows; ++element.row) {
          if (!view.isStored(element.row, element.col)) continue;
          Complex value =
              values ? (*values)[element.col * view.shape.rows + element.row] : makeRandomValue(array, view, element);
          if (array.mirror == Mirror::hermitian && element.row == element.col) value.imag(imaginaryDiagonal);
          storeElement(array.type, value, addresses.emplace_back(bytes + view.getAddress(element)));
        }
    }
    return addresses;
  }

  void addArray(const ArrayParameter& array, bool skipFill, bool hasNonFinite) {
    const bool usesPointerArray = array.isPointerArray;
    const Index size = getElementSize(array.type);
    // The library cannot inspect an array of pointers, and assumes that its entries are aligned.
    const Index offset =
        arrayMarginBytes + (!usesPointerArray && rng_.drawOneIn(6) ? size * rng_.drawInteger(1, 3) : 0);
    View view = makeView(array, call_, offset);
    const auto getEndOffset = [&] { return std::max(offset, view.getExtent().end); };
    if (usesPointerArray) view.batchStride = roundUp(getEndOffset() - offset + 1, 16) / size;
    std::byte* bytes = addUninitializedBuffer(array, roundUp(getEndOffset(), 16) + arrayMarginBytes,
                                              getExpectedMemory(call_, array), offset);
    if (usesPointerArray) addPointerArray(array, view);
    if (skipFill) {
      result_.notes += fmt::format(" {}:unset", getName(array.pointer));
      return;
    }
    const std::vector<std::byte*> addresses = fillArray(array, view, bytes);
    if (!hasNonFinite || addresses.empty() || isInteger(array.type)) return;
    // If all elements are NaN or zero, iamax returns 1.
    if (call_.getFamily().name.starts_with("iamax")) storeElement(array.type, 1, addresses.back());
    const double value = isComplex(array.type) || rng_.drawOneIn(2) ? NAN : INFINITY;
    storeElement(array.type, {value, value}, addresses[rng_.drawInteger(0, std::ssize(addresses) - 1)]);
    result_.notes += fmt::format(" {}:{}", getName(array.pointer), value);
  }

  void addPointerArray(const ArrayParameter& array, const View& view) {
    Pointer& argument = call_[array.pointer].pointer;
    std::vector<Pointer> pointers;
    for (Index batchIndex = 0; batchIndex < std::max<Index>(1, view.shape.batch); ++batchIndex)
      pointers.push_back(
          {argument.buffer, argument.offset + batchIndex * view.batchStride * getElementSize(array.type)});
    if (rng_.drawOneIn(2)) std::swap(pointers.front(), pointers[rng_.drawInteger(0, std::ssize(pointers) - 1)]);
    argument = {addBuffer(array.pointer, ElementType::i64, {.size = 8 * std::ssize(pointers), .pointers = pointers})};
  }

  /// For the three routines whose manual allows the output to alias an input.
  void aliasOutputWithInput() {
    const std::string_view family = call_.getFamily().name;
    if (family != "geam" && family != "dgmm" && family != "trmm") return;
    const bool aliasesB = family == "trmm" || (family == "geam" && rng_.drawOneIn(2));
    const ArrayParameter& input = semantics_.arrays[semantics_.findArrayIndex(aliasesB ? Param::B : Param::A)];
    // Calls that geam must reject also stay inside the input's memory, in case it accepts them.
    if (input.transposed && call_.getInteger(Param::m) != call_.getInteger(Param::n)) return;
    call_[Param::C] = call_[input.pointer];
    call_[Param::ldc] = call_[input.stride];
    if (family == "geam" && rng_.drawOneIn(4))
      call_[Param::ldc].integer = std::max<Index>(1, call_.getInteger(Param::m));
    result_.notes += fmt::format(" C={}", getName(input.pointer));
  }

  RandomGenerator rng_;
  Call call_;
  const RoutineSemantics& semantics_;
  std::vector<Param> zeroScalars_;
  RandomCall result_;
};

}  // namespace

bool hasLibraryDefect(const RandomCall& randomCall) {
  Call call = randomCall.getCall();
  for (const Param scalar : {Param::alpha, Param::beta})
    if (const int buffer = call.getFamily().hasParam(scalar) ? call[scalar].pointer.buffer : -1; buffer >= 0)
      call[scalar].literal = loadElement(randomCall.types[buffer], randomCall.request.buffers[buffer].bytes->data());
  return findLibraryDefect(call).has_value();
}

RandomCall makeRandomCall(const Routine& routine, int iteration) {
  return RandomCallBuilder(routine, iteration).build();
}

}  // namespace blascope
