#include "engine/frontend/program/runtime/api_functions.h"

namespace blascope::program {
namespace {

Resource& getBlasHandle(RunContext& context) {
  return context.getResource(Resource::Kind::blasHandle, context.getArgument(0), 0);
}

template <auto Member>
void getSetting(RunContext& context) {
  context.storeOutput(1, getBlasHandle(context).*Member);
}

/// The bits of `Flags` are allowed beside a value up to `MaxValue`.
template <auto Member, int MaxValue, int Flags = 0>
void setMode(RunContext& context) {
  Resource& handle = getBlasHandle(context);
  if ((context.getArgument(1) & ~std::uint64_t{Flags}) > MaxValue)
    rejectCall(blas::invalidValue, FindingKind::routine, fmt::format("{} is not a mode.", context.getInteger(1)));
  handle.*Member = static_cast<int>(context.getInteger(1));
}

template <int SettingIndex>
void setEmulationSetting(RunContext& context) {
  getBlasHandle(context).emulationSettings[SettingIndex] = static_cast<int>(context.getInteger(1));
}

template <int SettingIndex>
void getEmulationSetting(RunContext& context) {
  context.storeOutput(1, getBlasHandle(context).emulationSettings[SettingIndex]);
}

}  // namespace

std::vector<ApiFunction> listBlasHandleFunctions() {
#define EMULATION_SETTING(name, Type, index)                                                    \
  {"cublasSet" #name "(cublasHandle_t handle, " #Type " value)", setEmulationSetting<index>}, { \
    "cublasGet" #name "(cublasHandle_t handle, " #Type "* value)", getEmulationSetting<index>   \
  }
  return {
      {"cublasCreate(cublasHandle_t* handle)",
       [](RunContext& context) { context.storeOutput(0, context.addResource({Resource::Kind::blasHandle})); }},
      {"cublasDestroy(cublasHandle_t handle)",
       [](RunContext& context) {
         getBlasHandle(context).destructionSite = context.step.site;
         context.streams.synchronizeDevice();
       }},
      {"cublasSetStream(cublasHandle_t handle, cudaStream_t stream)",
       [](RunContext& context) { getBlasHandle(context).blasStream = context.getArgument(1); }},
      {"cublasGetStream(cublasHandle_t handle, cudaStream_t* stream)", getSetting<&Resource::blasStream>},
      {"cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode)", setMode<&Resource::pointerMode, 1>},
      {"cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode)", getSetting<&Resource::pointerMode>},
      {"cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)",
       setMode<&Resource::mathMode, cublas::tf32Math, cublas::mathModeFlags>},
      {"cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode)", getSetting<&Resource::mathMode>},
      {"cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode)", setMode<&Resource::atomicsMode, 1>},
      {"cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode)", getSetting<&Resource::atomicsMode>},
      EMULATION_SETTING(EmulationStrategy, cublasEmulationStrategy_t, 0),
      EMULATION_SETTING(EmulationSpecialValuesSupport, cudaEmulationSpecialValuesSupport, 1),
      EMULATION_SETTING(FixedPointEmulationMantissaControl, cudaEmulationMantissaControl, 2),
      EMULATION_SETTING(FixedPointEmulationMaxMantissaBitCount, int, 3),
      EMULATION_SETTING(FixedPointEmulationMantissaBitOffset, int, 4),
      {"cublasGetVersion(cublasHandle_t handle, int* version)",
       [](RunContext& context) { context.storeOutput(1, 130'100); }},
      {"cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t size)",
       [](RunContext& context) { getBlasHandle(context); }},
  };
#undef EMULATION_SETTING
}

}  // namespace blascope::program
