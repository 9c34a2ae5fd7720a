#pragma once

#include "engine/model/blas/call.h"

// The type arguments of the routines that list their legal combinations in FamilyTraits::types.
namespace blascope {

std::vector<TypeCombination> parseTypeCombinations(const Family& family);

void setTypeArguments(Call& call, const TypeCombination& combination);

/// If no combination has the types of `call`: an argument that differs from the nearest one, and the value it needs.
std::optional<std::pair<Param, ElementType>> findUnsupportedType(const Call& call);

}  // namespace blascope
