#include <algorithm>

#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/copy.h"
#include "engine/frontend/program/runtime/device_units.h"

namespace blascope::program {
namespace {

CopyEnd makeEnd(const RunContext& context, int index, Index pitch) {
  return {index, context.getArgument(index), pitch};
}
CopyKind getKind(const RunContext& context, int index) { return static_cast<CopyKind>(context.getInteger(index)); }
/// An asynchronous form has one more parameter, the stream, at `index`.
int findStreamIndex(const RunContext& context, int index) { return context.step.name.ends_with("Async") ? index : -1; }

void copyRange(RunContext& context) {
  const Index size = context.getInteger(2);
  copyMemory(context, {makeEnd(context, 0, size), makeEnd(context, 1, size), size, 1, getKind(context, 3),
                       findStreamIndex(context, 4), 2});
}

void copyRows(RunContext& context) {
  copyMemory(context,
             {makeEnd(context, 0, context.getInteger(1)), makeEnd(context, 2, context.getInteger(3)),
              context.getInteger(4), context.getInteger(5), getKind(context, 6), findStreamIndex(context, 7), 4});
}

Allocation& getSymbolArgument(RunContext& context, int index) {
  Allocation* variable = findSymbolVariable(context, context.getArgument(index));
  if (variable == nullptr)
    rejectCall(cuda::invalidSymbol, FindingKind::memorySpace,
               context.getArgumentName(index, "its symbol") +
                   " is not a __device__ or __constant__ variable. Pass the variable itself, without & or quotes.");
  return *variable;
}

template <int SymbolIndex>
void copySymbol(RunContext& context) {
  const Index size = context.getInteger(2);
  CopyRequest request{makeEnd(context, 0, size), makeEnd(context, 1, size),   size, 1,
                      getKind(context, 4),       findStreamIndex(context, 5), 2};
  (SymbolIndex == 0 ? request.target : request.source) =
      CopyEnd{SymbolIndex, context.getArgument(3), size, &getSymbolArgument(context, SymbolIndex)};
  copyMemory(context, request);
}

void fillBytes(RunContext& context) {
  const Index size = context.getInteger(2);
  fillMemory(context, {.target = makeEnd(context, 0, size), .width = size, .streamIndex = findStreamIndex(context, 3)},
             static_cast<std::byte>(context.getArgument(1)));
}

void fillRows(RunContext& context) {
  fillMemory(context,
             {.target = makeEnd(context, 0, context.getInteger(1)),
              .width = context.getInteger(3),
              .height = context.getInteger(4),
              .streamIndex = findStreamIndex(context, 5)},
             static_cast<std::byte>(context.getArgument(2)));
}

/// cuBLAS's helpers take the element size, then the source and its stride, then the target and its stride, from
/// `sizeIndex`. The host's end may be on the device too.
void copyStrided(RunContext& context, int sizeIndex, Index rows, Index cols) {
  const auto getInt = [&](int index) { return Index{static_cast<int>(context.getInteger(sizeIndex + index))}; };
  const Index size = getInt(0), sourceStride = getInt(2), targetStride = getInt(4);
  if (rows < 0 || (cols < 0 && sizeIndex > 1) || size <= 0 || size > 1024 || sourceStride <= 0 || targetStride <= 0)
    rejectCall(blas::invalidValue, FindingKind::copy,
               "its element size and its strides must be positive, and its counts not negative.");
  const int deviceIndex = sizeIndex + (context.step.action == capture::RunStep::Action::upload ? 3 : 1);
  if (rows > 0 && cols > 0 && context.memory.findNearest(context.getArgument(deviceIndex)) == nullptr)
    rejectCall(blas::mappingError, FindingKind::copy,
               context.getArgumentName(deviceIndex, "its device pointer") +
                   " is not in device memory. The source comes first.");
  copyMemory(context, {makeEnd(context, sizeIndex + 3, targetStride * size),
                       makeEnd(context, sizeIndex + 1, sourceStride * size), rows * size, cols, CopyKind::inferred,
                       findStreamIndex(context, sizeIndex + 5)});
}

void copyVector(RunContext& context) { copyStrided(context, 1, 1, static_cast<int>(context.getInteger(0))); }
void copyMatrix(RunContext& context) {
  copyStrided(context, 2, static_cast<int>(context.getInteger(0)), static_cast<int>(context.getInteger(1)));
}

/// A generation call of cuRAND, whose header has drawn the numbers on the host. As in the program's call,
/// argument 1 is the output.
void storeRandomNumbers(RunContext& context) {
  constexpr std::string_view note = "The random numbers have cuRAND's distributions, but not its values.";
  if (!std::ranges::contains(context.run.notes, note)) context.run.notes.emplace_back(note);
  const std::string name = context.readString(context.getArgument(0));
  context.step.name = name;
  context.step.site = context.sites.getCallSite(context.request.site, name, 5);
  const Index size = context.getInteger(2);
  const CopyKind kind = context.getInteger(3) != 0 ? CopyKind::hostToHost : CopyKind::hostToDevice;
  copyMemory(context, {makeEnd(context, 1, size), makeEnd(context, 5, size), size, 1, kind, 4});
}

}  // namespace

std::vector<ApiFunction> listCopyFunctions() {
  using enum capture::RunStep::Action;
// A function, and its asynchronous form.
#define WITH_ASYNC(name, parameters, handler, action) \
  {name "(" parameters ")", handler, action}, {name "Async(" parameters ", cudaStream_t stream = 0)", handler, action}
#define VECTOR "int count, int size, const void* source, int sourceStride, void* target, int targetStride"
#define MATRIX "int rows, int cols, int size, const void* source, int sourceStride, void* target, int targetStride"
  return {
      WITH_ASYNC("cudaMemcpy", "void* target, const void* source, size_t size, cudaMemcpyKind kind", copyRange, copy),
      WITH_ASYNC(
          "cudaMemcpy2D",
          "void* target, size_t targetPitch, const void* source, size_t sourcePitch, size_t width, size_t height, "
          "cudaMemcpyKind kind",
          copyRows, copy),
      WITH_ASYNC("cudaMemcpyToSymbol",
                 "const void* symbol, const void* source, size_t size, size_t offset = 0, "
                 "cudaMemcpyKind kind = cudaMemcpyHostToDevice",
                 copySymbol<0>, upload),
      WITH_ASYNC("cudaMemcpyFromSymbol",
                 "void* target, const void* symbol, size_t size, size_t offset = 0, "
                 "cudaMemcpyKind kind = cudaMemcpyDeviceToHost",
                 copySymbol<1>, download),
      WITH_ASYNC("cudaMemset", "void* target, int value, size_t size", fillBytes, fill),
      WITH_ASYNC("cudaMemset2D", "void* target, size_t pitch, int value, size_t width, size_t height", fillRows, fill),
      WITH_ASYNC("cublasSetVector", VECTOR, copyVector, upload),
      WITH_ASYNC("cublasGetVector", VECTOR, copyVector, download),
      WITH_ASYNC("cublasSetMatrix", MATRIX, copyMatrix, upload),
      WITH_ASYNC("cublasGetMatrix", MATRIX, copyMatrix, download),
      {"blascopeStoreRandomNumbers(const char* function, void* target, size_t size, int isOnHost, cudaStream_t stream, "
       "const void* source)",
       storeRandomNumbers, upload},
      {"cudaGetSymbolSize(size_t* size, const void* symbol)",
       [](RunContext& context) { context.storeOutput(0, getSymbolArgument(context, 1).size); }},
      {"cudaGetSymbolAddress(void** pointer, const void* symbol)",
       [](RunContext& context) { context.storeOutput(0, getSymbolArgument(context, 1).address); }},
  };
#undef WITH_ASYNC
#undef VECTOR
#undef MATRIX
}

}  // namespace blascope::program
