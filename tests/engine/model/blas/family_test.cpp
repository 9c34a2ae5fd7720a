#include <gtest/gtest.h>

#include <algorithm>

#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

TEST(FamilyTraits, AgreeWithTheFormulaOfEveryRoutine) {
  for (const Routine& routine : getClassicRoutines()) {
    const Family& family = *routine.family;
    const Call call{&routine, false, std::vector<Argument>(family.params.size())};
    const RoutineSemantics& semantics = getRoutineSemantics(call);
    const bool keepsB = family.name == "rotg" && isComplex(routine.type);
    EXPECT_EQ(family.outputCount - (keepsB ? 1 : 0), std::ranges::count_if(semantics.arrays, &ArrayParameter::written))
        << routine.name;
    const std::string formula = formatAssignments(semantics.formula, semantics.names);
    EXPECT_EQ(family.isScaling, formula == "x = alpha*x" || formula == "C = diag(x)*A") << formula;
    EXPECT_EQ(family.isMatrixSum, formula == "C = alpha*A + beta*B") << formula;
  }
}

}  // namespace
}  // namespace blascope
