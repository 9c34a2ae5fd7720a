#include "engine/model/blas/routine.h"

#include <algorithm>

#include "engine/model/blas/call.h"
#include "engine/model/blas/grouped_batch.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/signatures.h"

namespace blascope {

int Family::getParamIndex(Param param) const {
  const auto found = std::ranges::find(params, param);
  return found == params.end() ? -1 : static_cast<int>(found - params.begin());
}

const Family* findFamilyByName(std::string_view name) {
  for (const Family& family : getFamilies())
    if (family.name == name) return &family;
  return nullptr;
}

std::span<const Routine> getRoutines() {
  static const std::vector<Routine> table = [] {
#define ROUTINE(name, family, type) Routine{"cublas" #name, findFamilyByName(#family), ElementType::type, 0},
    std::vector<Routine> list{BLASCOPE_ROUTINES(ROUTINE) ROUTINE(LtMatmul, ltMatmul, f32)
                                  ROUTINE(LtMatrixTransform, ltMatrixTransform, f32)};
#undef ROUTINE
    for (std::size_t i = 0; i < list.size(); ++i) list[i].id = static_cast<int>(i);
    return list;
  }();
  return table;
}

std::span<const Routine> getClassicRoutines() { return getRoutines().first(getLtMatmul().id); }

std::optional<RoutineVariant> findRoutineByName(std::string_view name) {
  const bool uses64BitIndices = name.ends_with("_64");
  if (uses64BitIndices) name.remove_suffix(3);
  if (name.ends_with("_v2")) name.remove_suffix(3);
  // A recorded call of a grouped routine is one of its groups.
#define RESOLVE_GROUP(grouped, batched, family) \
  if (name == "cublas" #grouped) name = "cublas" #batched;
  BLASCOPE_GROUPED_ROUTINES(RESOLVE_GROUP)
#undef RESOLVE_GROUP
  for (const Routine& routine : getRoutines())
    if (routine.name == name && (routine.family->has64BitVariant || !uses64BitIndices))
      return RoutineVariant{&routine, uses64BitIndices};
  return std::nullopt;
}

std::string_view getName(Status status) {
  switch (static_cast<int>(status)) {
    case -2: return "timeout";
    case -1: return "crash";
    case 0: return "CUBLAS_STATUS_SUCCESS";
    case 1: return "CUBLAS_STATUS_NOT_INITIALIZED";
    case 3: return "CUBLAS_STATUS_ALLOC_FAILED";
    case 7: return "CUBLAS_STATUS_INVALID_VALUE";
    case 8: return "CUBLAS_STATUS_ARCH_MISMATCH";
    case 11: return "CUBLAS_STATUS_MAPPING_ERROR";
    case 13: return "CUBLAS_STATUS_EXECUTION_FAILED";
    case 15: return "CUBLAS_STATUS_NOT_SUPPORTED";
    default: return "CUBLAS_STATUS_INTERNAL_ERROR";
  }
}

}  // namespace blascope
