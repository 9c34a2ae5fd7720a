#pragma once

#include <map>
#include <vector>

#include "engine/frontend/capture/run_format.h"
#include "engine/model/blas/lt_attributes.h"

// The descriptors of a program's cublasLt calls.
namespace blascope::program {

class RunContext;

/// The first three are those of LtDescriptor. An algorithm's configuration and capabilities are attributes too.
enum class DescriptorKind { matmul, transform, layout, preference, emulation, algorithm, capabilities };

struct DescriptorTraits {
  std::string_view noun;
  std::string_view prefix;  ///< Of its functions' names.
  std::string_view attributeType;
  std::vector<LtAttribute> attributes;
};
const DescriptorTraits& getDescriptorTraits(DescriptorKind kind);

/// The contents of a descriptor at one time.
struct DescriptorState {
  struct Setting {
    Index value = 0;
    Index site = -1, argument = -1;  ///< The call and the argument that gave the value.

    auto operator<=>(const Setting&) const = default;
  };
  DescriptorKind kind{};
  Index creationSite = -1, lastSite = -1;
  std::map<int, Setting> settings;  ///< By attribute code. The other attributes have their defaults.

  /// An attribute that was never set has the site of the descriptor's last change, and no argument.
  Setting getSetting(const LtAttribute& attribute) const;
  auto operator<=>(const DescriptorState&) const = default;
};

/// Interns states. A descriptor holds only a state's index, so a program can copy an opaque one by value.
class DescriptorTable {
 public:
  Index addState(DescriptorState state);
  /// Null if `index` is invalid.
  const DescriptorState* findState(Index index) const;

 private:
  std::map<DescriptorState, Index> indices_;
  std::vector<const DescriptorState*> states_;
};

/// The first bytes of an opaque descriptor or an algorithm in the program's memory.
struct OpaqueDescriptor {
  static constexpr std::uint64_t initializedTag = 0x626c6173636f7065;
  std::uint64_t tag = initializedTag;
  Index state = 0;
};

/// The descriptor that is the current request's argument `index`. Throws CallFailure.
const DescriptorState& getDescriptor(RunContext& context, DescriptorKind kind, int index);

}  // namespace blascope::program
