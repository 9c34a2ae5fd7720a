#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace blascope {

/// The result of `projection`, a function or a member pointer, for each item, in order.
template <class Items, class Projection>
auto transformToVector(const Items& items, const Projection& projection) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(projection, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(projection, item));
  return results;
}

}  // namespace blascope
