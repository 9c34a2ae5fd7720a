#include "engine/device/simulator/compiler.h"

#include <ranges>

#include "engine/device/simulator/compiler/build_directory.h"
#include "engine/device/simulator/compiler/clang_process.h"
#include "engine/device/simulator/compiler/diagnostics.h"
#include "engine/device/simulator/compiler/ir_rewriter.h"
#include "engine/model/kernel/source.h"

namespace blascope::simulator {
namespace {

std::string makeTranslationUnit(const CompileRequest& request) {
  std::string text = "#include <cuda_runtime.h>\n";
  if (!request.allowsHostFiles) text += formatImplicitIncludes(request.source);
  text += fmt::format("#line 1 {}\n{}\n\n#line 1 \"{}\"\n", quoteString(request.fileName), request.source,
                      kernelListFileName);
  for (const auto& [index, kernel] : std::views::enumerate(request.kernels))
    text += fmt::format(
        "__device__ const void* blascopeKernel{0}[] = {{(const void*)+{1}, "
        "&blascopeSignature<decltype(+{1})>}};\n",
        index, kernel);
  return text;
}

std::vector<std::string> makeFrontEndCommand(const std::string& clang, const CompileRequest& request,
                                             const BuildDirectory& directory) {
  // -O0, since optimisation removes the accesses and variables whose faults are being looked for.
  std::vector<std::string> command{clang, "-x", "cuda", "-std=c++20", "-O0", "-S", "-emit-llvm"};
  command.insert(command.end(), {"--cuda-device-only", "--cuda-gpu-arch=sm_80", "--cuda-feature=+ptx80", "-nocudainc",
                                 "-nocudalib", "--cuda-path=/nonexistent"});
  command.insert(command.end(), {"-gline-directives-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names",
                                 "-ftrivial-auto-var-init=zero", "-ffp-contract=on", "-D__BLASCOPE_SIMULATOR__"});
  command.insert(command.end(), {"-Wno-everything", "-fno-caret-diagnostics", "-fno-show-column",
                                 "-fno-crash-diagnostics", "-Xclang", "-disable-pragma-debug-crash"});
  command.append_range(directory.writeHeaders(request.allowsHostFiles, request.generatedHeaders));
  if (!request.allowsHostFiles)
    command.insert(command.end(), {"--no-default-config", "-nostdinc", "-D__BLASCOPE_FREESTANDING__", "-isystem",
                                   fmt::format("{}/standard", cudaHeaderDirectory)});
  command.append_range(request.clangArguments);
  command.insert(command.end(), {"-o", directory.getPath("kernel.ll"), "-"});
  return command;
}

/// Reads `@blascopeKernel0 = … [ptr @kernel, ptr addrspacecast (ptr addrspace(1) @signature to ptr)]`.
std::optional<CompiledKernel> findCompiledKernel(std::string_view ir, std::size_t index) {
  ir.remove_prefix(std::min(ir.find(fmt::format("\n@blascopeKernel{} = ", index)), ir.size() - 1) + 1);
  std::vector<std::string> symbols;
  for (const auto part : std::views::split(ir.substr(0, ir.find('\n')), '@')) {
    const std::string_view text(part);
    symbols.emplace_back(text.substr(0, text.find_first_of(" ,")));
  }
  return symbols.size() == 4 ? std::optional(CompiledKernel{symbols[2], symbols[3]}) : std::nullopt;
}

}  // namespace

Compilation compileSource(const CompileRequest& request, const TaskContext& task) {
  const auto clang = findClang();
  if (!clang) throw DeviceError("the kernel simulator needs clang++-22 or later on PATH");
  const BuildDirectory directory;
  const std::string logFile = directory.getPath("log");
  if (!runClang(makeFrontEndCommand(*clang, request, directory),
                directory.writeText("kernel.cu", makeTranslationUnit(request)), logFile, task))
    return {.errors = parseDiagnostics(directory.readText("log"), request.allowsHostFiles)};

  const std::string ir = directory.readText("kernel.ll");
  Compilation compilation;
  for (std::size_t index = 0; index < request.kernels.size(); ++index) {
    const auto kernel = findCompiledKernel(ir, index);
    if (!kernel)
      return {.errors = {{.message = fmt::format("'{}' is not a __global__ function", request.kernels[index]),
                          .kernelIndex = static_cast<int>(index)}}};
    compilation.kernels.push_back(*kernel);
  }
  if (!runClang({*clang, "-cc1", "-triple", "nvptx64-nvidia-cuda", "-target-cpu", "sm_80", "-target-feature", "+ptx80",
                 "-O0", "-S", "-fno-verbose-asm", "-o", directory.getPath("kernel.ptx"), "-x", "ir", "-"},
                directory.writeText("rewritten.ll", rewriteIr(ir)), logFile, task)) {
    const std::string log = directory.readText("log");
    throw UnsupportedError(fmt::format("code that clang cannot translate to PTX ({})", log.substr(0, log.find('\n'))),
                           {});
  }
  compilation.ptx = directory.readText("kernel.ptx");
  return compilation;
}

}  // namespace blascope::simulator
