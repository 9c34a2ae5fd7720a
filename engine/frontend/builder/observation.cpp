#include "engine/frontend/builder/observation.h"

#include <algorithm>
#include <ranges>

namespace blascope::frontend {

const BufferContents& Site::getContents(int buffer) const {
  static const BufferContents uninitialized;
  return initialContents.contains(buffer) ? initialContents.at(buffer) : uninitialized;
}

Expr Site::substituteFirstIteration(Expr expr) const {
  for (const Loop& loop : std::views::reverse(loops)) expr = loop.substituteFirst(expr);
  return expr;
}

bool Site::dependsOn(const Loop& loop) const {
  return std::ranges::any_of(arguments, [&](const ArgumentValue& argument) {
    return usesVariable(argument.address ? argument.address->offset : argument.number, loop.counter);
  });
}

}  // namespace blascope::frontend
