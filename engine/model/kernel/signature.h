#pragma once

#include <span>

#include "engine/model/kernel/launch.h"

namespace blascope {

/// The types of a kernel's parameters, as C++ writes them: "float const*", "int".
using Signature = std::vector<std::string>;

/// Empty if `mangled` is not a C++ symbol.
std::string demangleSymbol(const std::string& mangled);
/// Reads the types of a demangled parameter list, from after its opening parenthesis.
Signature parseParameterTypes(std::string_view text);
/// Reads the mangled name of `blascopeSignature<void (*)(…)>`.
Signature parseSignature(const std::string& mangled);

/// The pointee type of `parameter`, if it is an ElementType that identifies the data's type.
std::optional<ElementType> findPointeeType(std::string_view parameter);

using ArgumentBytes = std::array<std::byte, 16>;
/// The bytes of each argument. `bases` holds the address of each buffer, or is empty to validate only. Throws
/// InputError if the arguments do not match `signature`.
std::vector<ArgumentBytes> packArguments(const Launch& launch, const Signature& signature,
                                         std::span<std::byte* const> bases = {});

}  // namespace blascope
