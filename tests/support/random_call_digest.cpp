#include "tests/support/random_call_digest.h"

#include <fmt/core.h>

#include "engine/core/matrix/number.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

constexpr double nanSentinel = 1e300;

Index countElements(const RandomCall& randomCall, std::size_t buffer, const ConstHostBufferPtr& bytes) {
  return bytes ? bytes->size() / getElementSize(randomCall.types[buffer]) : 0;
}

Complex getComparableValue(const RandomCall& randomCall, std::size_t buffer, const ConstHostBufferPtr& bytes,
                           Index index) {
  const ElementType type = randomCall.types[buffer];
  const Complex value = loadElement(type, bytes->data() + index * getElementSize(type));
  if (isNan(value)) return nanSentinel;
  // A norm is the one result that is not exact, but its square is an integer.
  if (randomCall.getCall().getFamily().name.starts_with("nrm2") && randomCall.params[buffer] == Param::result)
    return std::round(std::norm(value));
  // Some solves use a rounded inverse.
  return Complex(std::round(value.real() * 1024), std::round(value.imag() * 1024)) + Complex(0, 0);
}

}  // namespace

std::string computeDigest(const RandomCall& randomCall, const RunResult& result) {
  if (result.status != Status::success) return fmt::format("!{}", static_cast<int>(result.status));
  if (randomCall.hasArbitraryValues) return "ok";
  std::uint64_t hash = computeStableHash("");
  for (std::size_t i = 0; i < result.outputBuffers.size(); ++i)
    for (Index index = 0; index < countElements(randomCall, i, result.outputBuffers[i]); ++index) {
      const Complex value = getComparableValue(randomCall, i, result.outputBuffers[i], index);
      hash = computeStableHash({reinterpret_cast<const char*>(&value), sizeof value}, hash);
    }
  return fmt::format("{:05x}", (hash ^ hash >> 32) & 0xfffff);
}

bool differOnlyInNan(const RandomCall& randomCall, const RunResult& model, const RunResult& library) {
  if (model.status != Status::success || library.status != Status::success) return false;
  for (std::size_t i = 0; i < model.outputBuffers.size(); ++i)
    for (Index index = 0; index < countElements(randomCall, i, model.outputBuffers[i]); ++index) {
      const Complex modelValue = getComparableValue(randomCall, i, model.outputBuffers[i], index);
      const Complex libraryValue = getComparableValue(randomCall, i, library.outputBuffers[i], index);
      if (modelValue != libraryValue && modelValue != nanSentinel && libraryValue != nanSentinel) return false;
    }
  return true;
}

bool differOnlyInRounding(const RandomCall& randomCall, const RunResult& model, const RunResult& library) {
  if (model.status != Status::success || library.status != Status::success) return false;
  for (std::size_t i = 0; i < model.outputBuffers.size(); ++i)
    for (Index index = 0; index < countElements(randomCall, i, model.outputBuffers[i]); ++index) {
      const Complex modelValue = getComparableValue(randomCall, i, model.outputBuffers[i], index);
      const Complex libraryValue = getComparableValue(randomCall, i, library.outputBuffers[i], index);
      const double limit = 1.5 + 4 * getTraits(randomCall.types[i]).roundoff * std::abs(modelValue);
      if (modelValue != libraryValue && !(std::abs(modelValue - libraryValue) <= limit)) return false;
    }
  return true;
}

std::string formatRandomCall(const RandomCall& randomCall) {
  const Call& call = randomCall.getCall();
  std::string text = fmt::format("{}{}", call.routine->name, call.uses64BitIndices ? "_64" : "");
  for (const Param param : call.getFamily().params) {
    const auto& [integer, pointer, literal] = call[param];
    text += fmt::format(" {}=", getName(param));
    if (!isPointer(getParamKind(param)))
      text += std::to_string(integer);
    else if (literal)
      text += formatNumber(*literal);
    else if (getParamKind(param) == ParamKind::scalar)
      text += formatNumber(
          loadElement(randomCall.types[pointer.buffer], randomCall.request.buffers[pointer.buffer].bytes->data()));
    else
      text += fmt::format("@{}", pointer.offset);
  }
  return fmt::format("{} mode={} math={}{}", text, call.scalarMemory == MemorySpace::host ? "host" : "device",
                     call.mathMode, randomCall.notes);
}

std::string formatDifferences(const RandomCall& randomCall, const RunResult& model, const RunResult& library) {
  if (model.status != library.status)
    return fmt::format("model {}, library {} {}", getName(model.status), getName(library.status), library.fault);
  std::string text;
  int differenceCount = 0;
  for (std::size_t i = 0; i < std::min(model.outputBuffers.size(), library.outputBuffers.size()); ++i)
    for (Index index = 0; index < countElements(randomCall, i, model.outputBuffers[i]); ++index) {
      if (getComparableValue(randomCall, i, model.outputBuffers[i], index) ==
              getComparableValue(randomCall, i, library.outputBuffers[i], index) ||
          ++differenceCount > 5)
        continue;
      const Index offset = index * getElementSize(randomCall.types[i]);
      const auto formatValue = [&](const ConstHostBufferPtr& bytes) {
        return formatNumber(loadElement(randomCall.types[i], bytes->data() + offset));
      };
      text += fmt::format("; {}@{} was {}, model {}, library {}", getName(randomCall.params[i]), offset,
                          formatValue(randomCall.request.buffers[i].bytes), formatValue(model.outputBuffers[i]),
                          formatValue(library.outputBuffers[i]));
    }
  return fmt::format("{} differ{}", differenceCount, text);
}

}  // namespace blascope
