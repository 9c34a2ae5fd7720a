#include "app/worker/compiler.h"

#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/model/kernel/instrument.h"
#include "engine/model/kernel/ptx.h"
#include "engine/model/kernel/source.h"
#include "engine/model/kernel/uninitialized_variables.h"

namespace blascope {
namespace {

constexpr const char* recorderSource =
#include "recorder_text.inc"
    ;
constexpr const char* arrayKernelsSource =
#include "array_kernels_text.inc"
    ;

/// The headers must be those of the NVRTC that was loaded, wherever the worker was built.
std::vector<std::string> getIncludeOptions() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&nvrtcCompileProgram), &library);
  const auto siblingDirectory =
      std::filesystem::weakly_canonical(library.dli_fname).parent_path().parent_path() / "include";
  const std::string directory =
      std::filesystem::exists(siblingDirectory / "cuda_fp16.h") ? siblingDirectory.string() : BLASCOPE_CUDA_HEADERS;
  return {fmt::format("-I{}", directory), fmt::format("-I{}/cccl", directory)};
}

class NvrtcProgram {
 public:
  NvrtcProgram(const std::string& source, const std::string& prelude, const std::vector<std::string>& expressions,
               std::vector<std::string> options) {
    static const auto hostHeaders = makeHostHeaders();
    std::vector names{"blascope-prelude.h"};
    std::vector headers{prelude.c_str()};
    for (const auto& [name, text] : hostHeaders) names.push_back(name.c_str()), headers.push_back(text.c_str());
    nvrtcProgram program = nullptr;
    if (const nvrtcResult error = nvrtcCreateProgram(&program, source.c_str(), kernelFileName.data(),
                                                     static_cast<int>(names.size()), headers.data(), names.data()))
      throw DeviceError("cannot start NVRTC: {}", nvrtcGetErrorString(error));
    program_.reset(program);
    for (const std::string& expression : expressions) nvrtcAddNameExpression(program, expression.c_str());
    options.insert(options.end(), {"-std=c++20", "-default-device", "-w", "--pre-include=blascope-prelude.h"});
    for (std::string& option : getIncludeOptions()) options.push_back(std::move(option));
    const auto argv = transformToVector(options, [](const std::string& option) { return option.c_str(); });
    const nvrtcResult result = nvrtcCompileProgram(program, static_cast<int>(argv.size()), argv.data());
    if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_COMPILATION && result != NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID)
      throw DeviceError("NVRTC cannot compile for this GPU: {}", parseCompileErrors(getLog())[0].text);
    compiled_ = result == NVRTC_SUCCESS;
  }

  bool isCompiled() const { return compiled_; }
  std::string getLog() const { return readOutput(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str(); }  // NOLINT
  std::string getPtx() const { return readOutput(nvrtcGetPTXSize, nvrtcGetPTX).c_str(); }                // NOLINT
  std::string getImage(CompileTarget target) const {
    return target.isPtx ? getPtx() : readOutput(nvrtcGetCUBINSize, nvrtcGetCUBIN);
  }
  std::string getLoweredName(const std::string& expression) const {
    const char* name = "";
    nvrtcGetLoweredName(program_.get(), expression.c_str(), &name);
    return name;
  }

 private:
  std::string readOutput(auto getSize, auto getData) const {
    std::size_t size = 0;
    getSize(program_.get(), &size);
    std::string bytes(size, '\0');
    getData(program_.get(), bytes.data());
    return bytes;
  }

  struct ProgramDeleter {
    void operator()(nvrtcProgram program) const { nvrtcDestroyProgram(&program); }
  };
  std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, ProgramDeleter> program_;
  bool compiled_ = false;
};

/// From Hopper on, the "a" suffix enables architecture-specific instructions.
std::string formatArchitectureOption(CompileTarget target) {
  return target.isPtx ? fmt::format("-arch=compute_{}", target.capability)
                      : fmt::format("-arch=sm_{}{}", target.capability, target.capability >= 90 ? "a" : "");
}

}  // namespace

std::vector<int> getSupportedCapabilities() {
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> capabilities(count);
  nvrtcGetSupportedArchs(capabilities.data());
  return capabilities;
}

CompileTarget selectTarget(int capability, std::span<const int> supported) {
  const auto newer = std::ranges::upper_bound(supported, capability);
  if (newer == supported.begin())
    throw DeviceError("compute capability {}.{} is too old for this CUDA Toolkit", capability / 10, capability % 10);
  return {newer[-1], newer[-1] != capability};
}

CompiledKernels compileKernels(const std::string& source, const LaunchList& launches, CompileTarget target) {
  const auto compileProgram = [&](const Instantiations& instantiations) {
    std::vector<std::string> expressions;
    std::string text = source;
    for (const auto& [name, instantiation] : instantiations) {
      expressions.insert(expressions.end(), {instantiation, makeSignatureExpression(instantiation)});
      text += instantiation + "*";
    }
    return NvrtcProgram(source, makePrelude(text), expressions, {"-lineinfo", formatArchitectureOption(target)});
  };
  const auto getSourceErrors = [](const NvrtcProgram& program) {
    std::vector<CompileError> errors =
        program.isCompiled() ? std::vector<CompileError>{} : parseCompileErrors(program.getLog());
    std::erase_if(errors, [](const CompileError& error) { return error.launch >= 0; });
    return errors;
  };
  Instantiations instantiations;
  for (const Launch& launch : launches) instantiations[launch.name] = launch.name;
  NvrtcProgram program = compileProgram(instantiations);

  if (!program.isCompiled() && getSourceErrors(program).empty()) {  // Invalid name, or no template arguments.
    const auto deduced =
        deduceInstantiations(launches, [&](const std::string& instantiation) -> std::optional<std::string> {
          const NvrtcProgram attempt = compileProgram({{instantiation, instantiation}});
          if (attempt.isCompiled() || !getSourceErrors(attempt).empty()) return std::nullopt;
          return parseCompileErrors(attempt.getLog())[0].text;
        });
    if (!deduced) return {{.errors = {deduced.error()}}};
    instantiations = *deduced;
    program = compileProgram(instantiations);
  }
  if (!program.isCompiled()) {
    const std::vector<CompileError> errors = getSourceErrors(program);
    return {{.errors = errors.empty() ? parseCompileErrors(program.getLog()) : errors}};
  }
  CompiledKernels kernels{.ptx = program.getPtx(), .image = program.getImage(target)};
  for (const auto& [name, instantiation] : instantiations) {
    kernels.symbols[name] = kernels.entries.emplace_back(program.getLoweredName(instantiation));
    kernels.report.signatures.emplace_back(
        name, parseSignature(program.getLoweredName(makeSignatureExpression(instantiation))));
  }
  kernels.report.traits = detectKernelTraits(kernels.ptx, kernels.entries);
  if (const auto line = findUninitializedUseLine(parsePtx(kernels.ptx, kernels.entries)))
    kernels.report.errors.push_back({*line, "a variable is used uninitialized"});
  return kernels;
}

std::string compileRecorder(CompileTarget target) {
  // Launch bounds can limit a kernel and its callees to 32 registers.
  const NvrtcProgram program(recorderSource, "", {},
                             {"-rdc=true", "-maxrregcount=32", formatArchitectureOption(target)});
  if (!program.isCompiled())
    throw DeviceError("cannot compile the recorder: {}", parseCompileErrors(program.getLog())[0].text);
  return program.getImage(target);
}

std::string compileArrayKernels(CompileTarget target) {
  const NvrtcProgram program(arrayKernelsSource, "", {}, {formatArchitectureOption(target)});
  if (!program.isCompiled())
    throw DeviceError("cannot compile the preview's kernels: {}", parseCompileErrors(program.getLog())[0].text);
  return program.getImage(target);
}

std::expected<std::string, std::string> linkWithToolkit(const std::string& instrumentedPtx,
                                                        const std::string& recorderImage, CompileTarget target,
                                                        Index maxRegisters) {
  const std::string architecture = formatArchitectureOption(target);
  const std::string registers = fmt::format("-maxrregcount={}", maxRegisters);
  std::array options{architecture.c_str(), registers.c_str()};
  nvJitLinkHandle link = nullptr;
  nvJitLinkResult result = nvJitLinkCreate(&link, options.size(), options.data());
  if (result != NVJITLINK_SUCCESS)
    return std::unexpected(fmt::format("nvJitLink rejects {} with error {}", architecture, static_cast<int>(result)));
  result = nvJitLinkAddData(link, NVJITLINK_INPUT_PTX, instrumentedPtx.c_str(), instrumentedPtx.size() + 1, "kernel");
  if (result == NVJITLINK_SUCCESS)
    result = nvJitLinkAddData(link, NVJITLINK_INPUT_CUBIN, recorderImage.data(), recorderImage.size(), "recorder");
  if (result == NVJITLINK_SUCCESS) result = nvJitLinkComplete(link);
  const bool linked = result == NVJITLINK_SUCCESS;
  std::size_t size = 0;
  (linked ? nvJitLinkGetLinkedCubinSize : nvJitLinkGetErrorLogSize)(link, &size);
  std::string output(size, '\0');
  linked ? nvJitLinkGetLinkedCubin(link, output.data()) : nvJitLinkGetErrorLog(link, output.data());
  nvJitLinkDestroy(&link);
  if (linked) return output;
  return std::unexpected(fmt::format("nvJitLink rejects the instrumented kernel: {}",
                                     parseCompileErrors(output.c_str())[0].text));  // NOLINT
}

}  // namespace blascope
