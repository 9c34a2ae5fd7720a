#pragma once

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// A call as text, in the user's names.
struct CallText {
  RoutineVariant variant{};
  std::vector<std::string> arguments;
  std::optional<MemorySpace> scalarMemory;  ///< The required pointer mode, if the call has scalars or a result.
  double cost = 0;                          ///< Ranks correct calls: the lowest cost is the most idiomatic.

  const Family& getFamily() const { return *variant.routine->family; }
  /// Formats the call, after its descriptors if it has any, without the last semicolon.
  std::string toString(std::string_view handle) const;
};

std::string formatPointerModeStatement(std::string_view handle, MemorySpace scalarMemory);

/// Finds every call of a family that makes the program compute the formula when it replaces the call at `site`, or that
/// computes it alone if `site` is -1. Flags and operands are enumerated; sizes and strides come from the layouts.
class CallSearch {
 public:
  CallSearch(const ResolvedCase& resolved, int site);
  ~CallSearch();

  /// Returns the calls in order of increasing `cost`. All are valid at the case's sizes.
  std::vector<CallText> findCorrectCalls(const Family& family) const;

 private:
  class Enumeration;
  const ResolvedCase& resolved_;
  std::vector<std::unique_ptr<Enumeration>> enumerations_;  ///< One at prime sizes, then one at the actual sizes.
};

}  // namespace blascope
