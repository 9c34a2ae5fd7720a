#include "app/preload/call_site.h"

#include <algorithm>
#include <tuple>

#include "app/preload/modules.h"
#include "engine/model/blas/parameter.h"

namespace blascope::capture {
namespace {

template <class Value>
Index queryHandle(void* getter, Index handle) {
  Value value = 0;
  if (getter != nullptr) reinterpret_cast<int (*)(Index, Value*)>(getter)(handle, &value);
  return value;
}

/// These libraries use cuBLAS in undocumented ways that the program's author cannot change.
bool isNvidiaLibrary(std::string_view path) {
  return std::ranges::any_of(std::array{"libcusolver", "libcudnn", "libcusparse", "libcutensor", "libcublas"},
                             [&](const char* prefix) { return getFileName(path).starts_with(prefix); });
}

}  // namespace

CallSite::CallSite(const Hook& hook, const void* caller)
    : location(findSite(caller)),
      isInNvidiaLibrary(isNvidiaLibrary(location.module)),
      hook_(hook),
      realFunction_(findRealFunction(hook.symbol, caller)) {
  if (hook.usesDescriptors())
    for (std::uint64_t bit = 1; const LtSource& source : ltReader_.emplace(hook, caller).sources)
      pointerArguments_ |= isPointer(getParamKind(source.param)) ? bit : 0, bit <<= 1;
  if (hook.signature.empty()) return;
  getStream_ = findRealFunction("cublasGetStream_v2", caller);
  getPointerMode_ = findRealFunction("cublasGetPointerMode_v2", caller);
  getMathMode_ = findRealFunction("cublasGetMathMode", caller);
  getAtomicsMode_ = findRealFunction("cublasGetAtomicsMode", caller);
  std::string_view remaining = hook.signature;
  for (int i = 0; i < hook.argumentCount; ++i) {
    const std::string_view parameterName = remaining.substr(0, remaining.find(' '));
    remaining.remove_prefix(std::min(remaining.size(), parameterName.size() + 1));
    const ParamKind kind = getParamKind(findParamByName(parameterName));
    if (isPointer(kind))
      pointerArguments_ |= 1U << i;
    else if (isEnumeration(kind) || (!hook.uses64BitIndices && kind != ParamKind::batchStride))
      narrowArguments_ |= 1U << i;
  }
}

int CallSite::forwardCall(const RawArguments& arguments) const {
  constexpr int notInitialized = 1;
  if (realFunction_ == nullptr) return notInitialized;
  return std::apply(
      [&](auto... argument) { return reinterpret_cast<int (*)(decltype(argument)...)>(realFunction_)(argument...); },
      arguments);
}

void CallSite::describeCall(const RawArguments& arguments, CallStart& call) const {
  call.site = id;
  call.routine.assign(hook_.name).append(hook_.uses64BitIndices ? "_64" : "");
  if (ltReader_) return ltReader_->describeCall(arguments, call);
  call.stream = queryHandle<Index>(getStream_, arguments[0]);
  call.pointerMode = queryHandle<int>(getPointerMode_, arguments[0]);
  call.mathMode = queryHandle<int>(getMathMode_, arguments[0]);
  call.atomicsMode = queryHandle<int>(getAtomicsMode_, arguments[0]);
  call.arguments.resize(hook_.argumentCount);
  for (int i = 0; i < hook_.argumentCount; ++i)
    call.arguments[i].value = (narrowArguments_ >> i & 1) != 0 ? static_cast<int>(arguments[i + 1]) : arguments[i + 1];
}

std::vector<ArraySpan> CallSite::listArrays(const ControlBlock& control, const CallStart& call) const {
  return ltReader_ ? ltReader_->listArrays(control, call)
                   : listRoutineArrays(control, control.routines[static_cast<int>(hook_.routine)],
                                       hook_.uses64BitIndices, call);
}

std::string CallSite::makeSizesKey(const CallStart& call) const {
  std::string sizes = encodeRecord(id);
  for (std::size_t i = 0; i < call.arguments.size(); ++i)
    if ((pointerArguments_ >> i & 1) == 0) encodeValue(call.arguments[i].value, sizes);
  return sizes;
}

}  // namespace blascope::capture
