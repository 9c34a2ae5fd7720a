#pragma once

#include <expected>

#include "engine/model/kernel/kernel_request.h"

// Builds a compiler's input, and parses NVRTC's log.
namespace blascope {

/// The #include lines for the types that `source` uses, so that a kernel can be pasted without its own.
std::string formatImplicitIncludes(std::string_view source);
/// The declarations that nvcc provides implicitly, and the implicit includes of `source`.
std::string makePrelude(std::string_view source);
/// Replacements, by name, for the host headers that NVRTC lacks. Most are empty: the prelude has their
/// contents.
std::map<std::string, std::string> makeHostHeaders();

/// An expression whose lowered name parseSignature() reads.
std::string makeSignatureExpression(const std::string& kernel);
/// The launch's name, then its names with the template arguments that its operands suggest.
std::vector<std::string> listInstantiations(const Launch& launch);

/// The expression that names each kernel, keyed by the kernel name in the launch.
using Instantiations = std::map<std::string, std::string>;
/// Takes the first of each launch's instantiations that names a kernel. `findNameError` compiles one, and returns why
/// it names none.
std::expected<Instantiations, CompileError> deduceInstantiations(
    const LaunchList& launches, const std::function<std::optional<std::string>(const std::string&)>& findNameError);
/// Equal for requests that compile to the same module.
std::string makeModuleKey(const std::string& source, const LaunchList& launches);

/// How many required template arguments of its kernel the launch leaves to deduction.
std::size_t countDeducedTemplateArguments(std::string_view source, const Launch& launch);
/// The cudaFuncSetAttribute call that allows the launch `bytes` of dynamic shared memory.
std::string formatSharedMemoryOptIn(std::string_view source, const Launch& launch, std::string_view bytes);

/// The errors in NVRTC's log. Those about a requested name expression have `launch` 0.
std::vector<CompileError> parseCompileErrors(std::string_view log);

/// Line `line` of `source`, counted from 1 and without its indentation. Empty if there is no such line.
std::string_view getSourceLine(std::string_view source, int line);

/// The names of the `__global__` functions in `source`.
std::vector<std::string> findKernelNames(std::string_view source);

}  // namespace blascope
