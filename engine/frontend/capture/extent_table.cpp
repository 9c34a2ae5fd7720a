#include "engine/frontend/capture/extent_table.h"

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/model/blas/semantics_builder.h"

namespace blascope::capture {
namespace {

/// "gemm" matches gemmEx, the batched forms and cublasLtMatmul; "sgemm" and "cublasSgemm" are one routine.
bool matchesRoutineName(const Routine& routine, const std::string& query) {
  const std::string lowerQuery = toLowercase(query), lowerName = toLowercase(routine.name);
  const auto routineVariant = findRoutineByName(query);
  return (routineVariant && routineVariant->routine == &routine) || lowerName == "cublas" + lowerQuery ||
         (query == "gemm" && routine.family->name == "ltMatmul") ||
         (findFamilyByName(query) != nullptr && routine.family->name.starts_with(query));
}

ArrayExtent makeArrayExtent(const Family& family, const ArrayParameter& parameter) {
  const auto getPosition = [&](Param param) { return static_cast<std::int8_t>(family.getParamIndex(param)); };
  return {static_cast<ArrayExtent::Form>(static_cast<int>(parameter.form) + 1),
          getPosition(parameter.pointer),
          getPosition(parameter.rows),
          getPosition(parameter.cols),
          getPosition(parameter.stride),
          getPosition(parameter.batchStride),
          getPosition(parameter.below),
          getPosition(parameter.above),
          getPosition(findTypeParam(family, parameter.pointer)),
          static_cast<std::int8_t>(getElementSize(parameter.type)),
          parameter.written,
          parameter.isPointerArray,
          parameter.isContiguousBatch,
          {parameter.memory != MemorySpace::device, parameter.memory == MemorySpace::host},
          static_cast<std::int8_t>(parameter.fixedLength),
          getPosition(parameter.lengthLimit)};
}

void describeRoutine(const Routine& routine, RoutineExtents& entry) {
  const Family& family = *routine.family;
  entry.batchCount = static_cast<std::int8_t>(family.getParamIndex(Param::batchCount));
  entry.computeType = static_cast<std::int8_t>(family.getParamIndex(Param::computeType));
  entry.outputType = static_cast<std::int8_t>(family.getParamIndex(Param::Ctype));
  entry.flags = {-1, -1};
  for (std::size_t i = 0, flagCount = 0; i < family.params.size(); ++i)
    if (const ParamKind kind = getParamKind(family.params[i]); kind == ParamKind::operation || kind == ParamKind::side)
      entry.flags.at(flagCount++) = static_cast<std::int8_t>(i);
  for (int variant = 0; variant < std::ssize(entry.arrays); ++variant) {
    Call call{&routine, variant >= 4 && family.hasParam(Param::result), std::vector<Argument>(family.params.size())};
    for (const int bit : {0, 1})
      if (entry.flags[bit] >= 0) call.arguments[entry.flags[bit]].integer = variant >> bit & 1;
    const RoutineSemantics& semantics = getRoutineSemantics(call);
    for (std::size_t i = 0; i < semantics.arrays.size(); ++i)
      entry.arrays[variant].at(i) = makeArrayExtent(family, semantics.arrays[i]);
  }
}

}  // namespace

void fillExtentTable(ControlBlock& control, const std::vector<std::string>& only) {
  for (const std::string& name : only)
    if (std::ranges::none_of(getRoutines(),
                             [&](const Routine& routine) { return matchesRoutineName(routine, name); })) {
      std::vector<std::string> familyNames;
      for (const Family& family : getFamilies()) familyNames.emplace_back(family.name);
      throw InputError("{} is not a routine that Blascope knows; the nearest is {}", name,
                       findClosestMatch(name, familyNames));
    }
  for (const Routine& routine : getRoutines()) {
    RoutineExtents& entry = control.routines.at(routine.id);
    entry.isEnabled = only.empty() || std::ranges::any_of(only, [&](const std::string& name) {
                        return matchesRoutineName(routine, name);
                      });
    if (!routine.family->usesDescriptors) describeRoutine(routine, entry);
  }
  const Routine& gemmEx = getRoutines()[static_cast<int>(RoutineId::cublasGemmEx)];
  Call call{&gemmEx, false, std::vector<Argument>(gemmEx.family->params.size())};
  for (int type = 0; type < ControlBlock::dataTypeCount; ++type) {
    control.typeSizes[type] = static_cast<std::int8_t>(getElementSize(toElementType(type).value_or(ElementType::i8)));
    call[Param::Ctype].integer = type;
    for (int compute = 0; compute < ControlBlock::computeTypeCount; ++compute) {
      call[Param::computeType].integer = compute;
      control.scalarSizes[compute][type] = static_cast<std::int8_t>(getElementSize(getScalarType(call)));
    }
  }
}

}  // namespace blascope::capture
