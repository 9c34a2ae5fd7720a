#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <vector>

#include "engine/model/blas/parameter.h"
#include "engine/model/blas/signatures.h"

// A grouped batch is checked as one batch for each of its groups. The recorder uses this without linking the engine.
namespace blascope {

// X(name after "cublas", the routine that computes one group, its family)
// clang-format off
#define BLASCOPE_GROUPED_ROUTINES(X) \
  X(SgemmGroupedBatched, SgemmBatched, gemmBatched) X(DgemmGroupedBatched, DgemmBatched, gemmBatched) \
  X(GemmGroupedBatchedEx, GemmBatchedEx, gemmBatchedEx)
// clang-format on

constexpr bool isGroupedRoutine(std::string_view name) {
  return name.starts_with("cublas") && name.contains("Grouped");
}

/// Returns false if the program's memory at `address` cannot be read.
using HostReader = std::function<bool(Index address, Index size, void* destination)>;
/// A call's arguments as integers, starting with the handle.
using GroupArguments = std::vector<Index>;

/// Splits the `arguments` of the grouped routine `name` into those of each group's call. Empty if an array cannot be
/// read, or group_count is negative.
inline std::optional<std::vector<GroupArguments>> splitIntoGroups(std::string_view name,
                                                                  std::span<const Index> arguments,
                                                                  const HostReader& readHost) {
  const bool hasTypes = name.contains("Ex"), uses64BitIndices = name.ends_with("_64");
  std::vector<Param> params{Param::none};
  for (const auto word : std::views::split(hasTypes ? signature::gemmBatchedEx : signature::gemmBatched, ' '))
    params.push_back(findParamByName(std::string_view(word)));
  // group_count takes the position of batchCount. group_size and any compute type follow it.
  const auto countIndex = std::ranges::find(params, Param::batchCount) - params.begin();
  const Index groupCount = uses64BitIndices ? arguments[countIndex] : static_cast<int>(arguments[countIndex]);
  const int computeType = hasTypes ? static_cast<int>(arguments[countIndex + 2])
                                   : (name.contains("Dgemm") ? cublas::compute64F : cublas::compute32F);
  const Index scalarSize = computeType == cublas::compute64F || computeType == cublas::compute64FPedantic ? 8 : 4;

  bool isValid = groupCount >= 0;
  std::vector<GroupArguments> groups;
  for (Index group = 0, firstEntry = 0; isValid && group < groupCount; ++group) {
    const auto readInteger = [&]<class Integer>(Index array, Integer value) -> Index {
      isValid = isValid && readHost(array + group * Index{sizeof value}, sizeof value, &value);
      return value;
    };
    const auto readSize = [&](Index array) {
      return uses64BitIndices ? readInteger(array, Index{}) : readInteger(array, 0);
    };
    GroupArguments& call = groups.emplace_back(arguments.begin(), arguments.begin() + countIndex);
    for (const auto& [argument, param] : std::views::zip(call, params)) {
      const ParamKind kind = getParamKind(param);
      if (kind == ParamKind::operation) argument = readInteger(argument, 0);
      if (kind == ParamKind::size || kind == ParamKind::leadingDimension) argument = readSize(argument);
      if (kind == ParamKind::scalar && argument != 0) argument += group * scalarSize;
      if (kind == ParamKind::array && argument != 0) argument += firstEntry * Index{sizeof(void*)};
    }
    call.push_back(readSize(arguments[countIndex + 1]));
    firstEntry += std::clamp<Index>(call.back(), 0, Index{1} << 32);
    if (hasTypes) call.insert(call.end(), {computeType, cublas::defaultAlgorithm});
  }
  return isValid ? std::optional(std::move(groups)) : std::nullopt;
}

}  // namespace blascope
