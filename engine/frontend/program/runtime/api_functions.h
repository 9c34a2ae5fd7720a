#pragma once

#include "engine/device/simulator/compiler.h"
#include "engine/frontend/program/runtime/run_context.h"

// The functions of CUDA and cuBLAS that programs can call. Their declarations are generated from these tables.
namespace blascope::program {

struct ApiFunction {
  /// As C declares it, without its result type: "cudaMalloc(void** pointer, size_t size)". Every parameter is an
  /// integer or a pointer, and may have a default value.
  std::string_view prototype;
  void (*handler)(RunContext&) = nullptr;  ///< Throws CallFailure. If null, the function only succeeds.
  capture::RunStep::Action action = capture::RunStep::Action::other;

  std::string_view getName() const { return prototype.substr(0, prototype.find('(')); }
  bool isBlas() const { return prototype.starts_with("cublas"); }
  bool isLt() const { return prototype.starts_with("cublasLt"); }
};

std::vector<ApiFunction> listMemoryFunctions();
std::vector<ApiFunction> listCopyFunctions();
std::vector<ApiFunction> listStreamFunctions();
std::vector<ApiFunction> listDeviceFunctions();
std::vector<ApiFunction> listGroupedFunctions();
std::vector<ApiFunction> listKernelFunctions();
std::vector<ApiFunction> listBlasHandleFunctions();
std::vector<ApiFunction> listLtDescriptorFunctions();
std::vector<ApiFunction> listLtFunctions();
/// All of these. Their numbers start at Function::firstApiFunction. Then follow the routines, and their `_64` forms.
std::span<const ApiFunction> getApiFunctions();

/// Runs the cuBLAS routine of the current request. Throws CallFailure.
void runBlasCall(RunContext& context, RoutineVariant variant);
/// Serves a request whose function precedes Function::firstApiFunction.
void handleHostEvent(RunContext& context);
/// Sets the control block's watches for the pending accesses to managed and pinned memory.
void publishWatches(RunContext& context);
/// Reports the faults that only the whole run shows.
void reportMissingDownloads(RunContext& context);

/// Serves `context.request`, which is not trusted, and sets the reply and the output. Throws DeviceError if the run
/// cannot go on, and Cancelled.
void serveRequest(RunContext& context);

/// The headers that declare all of these functions.
std::span<const simulator::CudaHeader> getGeneratedHeaders();
/// The declarations of cudaDeviceProp and cudaDeviceAttr.
std::string formatDeviceTypes();

}  // namespace blascope::program
