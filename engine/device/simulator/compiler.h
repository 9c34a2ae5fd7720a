#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/base/task_context.h"
#include "engine/device/simulator/types.h"

namespace blascope::simulator {

struct CudaHeader {
  std::string_view name, text;
};
/// resources/cuda-headers. Those under "standard/" replace the standard library where host files are hidden, and those
/// under "host/" are for whole programs.
std::span<const CudaHeader> getCudaHeaders();

struct CompileRequest {
  std::string source;
  /// C++ expressions that name kernels, such as "gemm<float>". Templates among them are instantiated.
  std::vector<std::string> kernels;
  std::string fileName = "kernel.cu";
  /// For whole programs. If false, clang can open no file but the embedded headers.
  bool allowsHostFiles = false;
  std::vector<std::string> clangArguments;  ///< Such as -I and -D.
  std::span<const CudaHeader> generatedHeaders;
};

struct CompileDiagnostic {
  SourceLocation location;
  std::string message;
  int kernelIndex = -1;  ///< Set if the error is in that entry of CompileRequest::kernels.
};

struct CompiledKernel {
  std::string symbol;
  /// The mangled name of `blascopeSignature<void (*)(parameters)>`, which `extern "C"` kernels have too.
  std::string signatureSymbol;
};

struct Compilation {
  std::vector<CompileDiagnostic> errors;  ///< If there are any, the rest is empty.
  /// For Module alone: it has pseudo-instructions that a GPU's assembler rejects.
  std::string ptx;
  std::vector<CompiledKernel> kernels;  ///< In the request's order.
};

/// Throws DeviceError if clang is missing or fails to run, UnsupportedError and Cancelled.
Compilation compileSource(const CompileRequest& request, const TaskContext& task = {});

/// The newest clang++ on PATH.
std::optional<std::filesystem::path> findClang();

}  // namespace blascope::simulator
