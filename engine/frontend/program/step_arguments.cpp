#include "engine/frontend/program/step_arguments.h"

#include "engine/core/matrix/number.h"
#include "engine/frontend/program/source_text.h"
#include "engine/model/blas/routine.h"

namespace blascope::program {

std::optional<Complex> loadNumber(ElementType type, const std::string& bytes) {
  if (std::ssize(bytes) != getElementSize(type)) return std::nullopt;
  return loadElement(type, reinterpret_cast<const std::byte*>(bytes.data()));
}

bool isIntegerArgument(const capture::RunStep& step, std::size_t index) {
  if (step.action == capture::RunStep::Action::call) {
    const auto variant = findRoutineByName(step.name);
    if (!variant || index >= variant->routine->family->params.size()) return false;
    const ParamKind kind = getParamKind(variant->routine->family->params[index]);
    return !isPointer(kind) && !isEnumeration(kind);
  }
  // The parameters of an extern "C" kernel have no types. Small integers are not plausible floats.
  if (index >= step.parameterTypes.size())
    return step.arguments[index].buffer < 0 && step.arguments[index].value >= 0 &&
           step.arguments[index].value < 1 << 23;
  const std::string& type = step.parameterTypes[index];
  return type.ends_with("int") || type.ends_with("long") || type.ends_with("short") || type == "bool";
}

std::optional<Complex> findNumber(const capture::RunStep& launch, std::size_t index) {
  const capture::StepArgument& argument = launch.arguments[index];
  if (isIntegerArgument(launch, index))
    return static_cast<double>(argument.bytes.size() == 4 ? static_cast<int>(argument.value) : argument.value);
  const auto type = index < launch.parameterTypes.size() ? findElementTypeByCName(launch.parameterTypes[index])
                    : argument.bytes.size() == 4         ? std::optional(ElementType::f32)
                                                         : std::nullopt;
  return type ? loadNumber(*type, argument.bytes) : std::nullopt;
}

}  // namespace blascope::program
