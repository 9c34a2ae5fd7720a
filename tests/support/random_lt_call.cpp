#include "tests/support/random_lt_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_families.h"
#include "engine/model/blas/semantics.h"
#include "tests/support/random_lt_arguments.h"

namespace blascope {
namespace {

class RandomLtCallBuilder {
 public:
  explicit RandomLtCallBuilder(int iteration)
      : rng_(computeStableHash("cublasLt") + iteration), call_(makeRandomLtArguments(rng_)), epilogue_(call_) {}

  RandomCall build() {
    const bool isInPlace = call_.getFamily().hasParam(Param::D) && call_[Param::C].pointer.buffer == 1;
    for (const ArrayParameter& array : getRoutineSemantics(call_).arrays) {
      const Argument& argument = call_[array.pointer];
      if (argument.literal ? array.memory == MemorySpace::device : argument.pointer.buffer >= 0)
        addArray(array, !array.written || (array.pointer == Param::D && isInPlace));
    }
    if (isInPlace) call_[Param::C] = call_[Param::D];
    result_.request.steps = {{call_}};
    return std::move(result_);
  }

 private:
  /// Small enough that every sum is exact, and that GELU's argument is in its curved range.
  Complex drawValue(const ArrayParameter& array) {
    const auto drawInteger = [&](Index limit) { return static_cast<double>(rng_.drawInteger(-limit, limit)); };
    if (array.pointer >= Param::scaleA && array.pointer <= Param::scaleAux) return rng_.pickOne({0.25, 0.5, 1.0, 2.0});
    if (array.pointer == Param::aux) return epilogue_.usesMask() ? drawInteger(127) : drawInteger(12) / 4;
    if (getParamKind(array.pointer) == ParamKind::scalar)
      return array.form == ArrayParameter::Form::scalar ? call_[array.pointer].literal.value_or(0)
                                                        : rng_.pickOne({1, 2, -1});
    const double real = drawInteger(2);
    const bool isScaled = array.pointer == Param::A && epilogue_.hasAny(cublas::geluBit) && !isInteger(array.type);
    return {isScaled ? real / 4 : real, isComplex(array.type) ? drawInteger(2) : 0};
  }

  int addBuffer(Param param, ElementType type, Buffer buffer) {
    result_.request.buffers.push_back(std::move(buffer));
    result_.params.push_back(param);
    result_.types.push_back(type);
    return static_cast<int>(result_.types.size()) - 1;
  }

  void addArray(const ArrayParameter& array, bool isFilled) {
    constexpr Index marginBytes = 64;
    const Index offset = call_[array.pointer].pointer.offset;
    View view = makeView(array, call_, offset);
    if (array.isPointerArray) view.batchStride = roundUp(view.getExtent().end + 1, 256) / getElementSize(array.type);
    const auto bytes = HostBuffer::allocate(roundUp(std::max(offset, view.getExtent().end), 16) + marginBytes);
    std::ranges::fill(bytes->getBytes(), result_.request.uninitializedByte);
    if (isFilled)
      forEachElement(view.shape, [&](const ElementIndex& element) {
        storeElement(array.type, drawValue(array), bytes->data() + view.getAddress(element));
      });
    const int buffer = addBuffer(array.pointer, array.type, {.size = bytes->size(), .bytes = bytes, .readBack = true});
    call_[array.pointer] = {.pointer = {buffer, offset}};
    if (!array.isPointerArray) return;
    std::vector<Pointer> pointers;
    for (Index index = view.shape.batch; index-- > 0;) pointers.push_back({buffer, view.getAddress({index, 0, 0})});
    call_[array.pointer].pointer = {
        addBuffer(array.pointer, ElementType::i64, {.size = 8 * std::ssize(pointers), .pointers = pointers})};
  }

  RandomGenerator rng_;
  Call call_;
  const Epilogue epilogue_;
  RandomCall result_;
};

/// Infinities and NaN become distinct small numbers, so that they can be summed.
std::vector<double> readValues(const RandomCall& randomCall, const RunResult& result, std::size_t buffer) {
  const ElementType type = getTraits(randomCall.types[buffer]).component;
  const ConstHostBufferPtr& bytes = result.outputBuffers[buffer];
  std::vector<double> values(bytes ? bytes->size() / getElementSize(type) : 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = loadElement(type, bytes->data() + i * getElementSize(type)).real();
    values[i] = std::isfinite(value) ? value : (std::isnan(value) ? 0.34375 : 0.65625);
  }
  // The library leaves the bits after the last row of ReLU's mask undefined.
  const Call& call = randomCall.getCall();
  if (randomCall.params[buffer] != Param::aux || !Epilogue(call).usesMask()) return values;
  const Index rowCount = call[Param::rowsD].integer, columnBytes = std::max<Index>(1, call[Param::ldaux].integer / 8);
  for (Index i = rowCount / 8; rowCount % 8 != 0 && i < std::ssize(values); i += columnBytes)
    values[i] = static_cast<int>(values[i]) & ((1 << rowCount % 8) - 1);
  return values;
}

/// The error allowed in an element of `buffer` whose value is `value`.
double getElementTolerance(const RandomCall& randomCall, std::size_t buffer, double value) {
  const Call& call = randomCall.getCall();
  const Epilogue epilogue(call);
  const Param param = randomCall.params[buffer];
  // With block scales, the library may round partial sums to the type of D.
  const bool hasBlockScales = call.getInteger(Param::scaleModeA, 0) >= cublas::vector128Scale;
  const bool isApproximate =
      (epilogue.hasAny(cublas::geluBit | cublas::geluGradientBit) || hasBlockScales) &&
      (param == Param::D || param == Param::amaxD || (param == Param::bias && epilogue.writesBias()));
  if (!isApproximate) return 0;
  const double relative = 2 * getTraits(randomCall.types[buffer]).roundoff + 0.002;
  // A bias gradient sums rounded elements, which are large with block scales.
  if (param == Param::bias) return relative * std::abs(value) + (hasBlockScales ? 2 : 0.25);
  return relative * std::abs(value) + (isInteger(randomCall.types[buffer]) ? 1 : 0.02);
}

}  // namespace

RandomCall makeRandomLtCall(int iteration) { return RandomLtCallBuilder(iteration).build(); }

LtChecksum computeChecksum(const RandomCall& randomCall, const RunResult& result) {
  LtChecksum checksum{result.status};
  double variance = 0;
  for (std::size_t buffer = 0; buffer < result.outputBuffers.size() && result.status == Status::success; ++buffer) {
    const std::vector<double> values = readValues(randomCall, result, buffer);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto weight = static_cast<double>(1 + i % 7);
      checksum.sum += weight * values[i];
      variance += std::pow(weight * getElementTolerance(randomCall, buffer, values[i]), 2);
    }
  }
  checksum.tolerance = 2 * std::sqrt(variance);
  return checksum;
}

std::string formatChecksum(const LtChecksum& checksum) {
  return checksum.status == Status::success ? fmt::format("{:.10g}", checksum.sum)
                                            : fmt::format("!{}", static_cast<int>(checksum.status));
}

bool matchesRecord(const LtChecksum& checksum, const std::string& record) {
  return formatChecksum(checksum) == record || (checksum.status == Status::success && !record.starts_with('!') &&
                                                std::abs(std::stod(record) - checksum.sum) <= checksum.tolerance);
}

std::string formatLtDifferences(const RandomCall& randomCall, const RunResult& model, const RunResult& library) {
  if (model.status != library.status)
    return fmt::format("model {}, library {} {}", getName(model.status), getName(library.status), library.fault);
  std::string text;
  int differenceCount = 0;
  for (std::size_t buffer = 0; buffer < model.outputBuffers.size() && model.status == Status::success; ++buffer) {
    const std::vector<double> expected = readValues(randomCall, model, buffer);
    const std::vector<double> actual = readValues(randomCall, library, buffer);
    for (std::size_t i = 0; i < std::min(expected.size(), actual.size()); ++i)
      if (std::abs(expected[i] - actual[i]) > getElementTolerance(randomCall, buffer, expected[i]) &&
          ++differenceCount <= 8)
        text +=
            fmt::format("; {}[{}] model {}, library {}", getName(randomCall.params[buffer]), i, expected[i], actual[i]);
  }
  return differenceCount == 0 ? "" : fmt::format("{} differ{}", differenceCount, text);
}

std::string formatLtCall(const Call& call) {
  const Call defaults = makeDefaultLtCall(*call.routine);
  std::string text(call.routine->name);
  for (const Param param : call.getFamily().params) {
    const auto& [integer, pointer, literal] = call[param];
    if (call[param] == defaults[param]) continue;
    text += fmt::format(" {}={}", getName(param),
                        literal              ? formatNumber(*literal)
                        : pointer.buffer < 0 ? std::to_string(integer)
                                             : fmt::format("{}@{}", pointer.buffer, pointer.offset));
  }
  return text;
}

}  // namespace blascope
