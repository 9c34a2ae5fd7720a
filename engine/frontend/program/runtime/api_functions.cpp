#include "engine/frontend/program/runtime/api_functions.h"

#include <algorithm>

namespace blascope::program {
namespace {

using Action = capture::RunStep::Action;

std::string_view getErrorName(std::span<const ErrorCode> codes, int code) {
  const auto entry = std::ranges::find(codes, code, &ErrorCode::value);
  return entry == codes.end() ? "an error" : entry->name;
}

void reportFailure(RunContext& context, CallFailure failure, bool isBlas) {
  // cuBLAS's copies and streams fail with the runtime's codes.
  if (isBlas && (failure.code == cuda::invalidHandle || context.stickyError != 0)) failure.code = blas::executionFailed;
  if (isBlas && context.step.action != Action::call && context.step.action != Action::other &&
      failure.code != blas::invalidValue && failure.code != blas::executionFailed)
    failure.code = blas::mappingError;
  context.reply.result = failure.code;
  if (!isBlas) context.lastError = failure.code;
  if (failure.fault.verdict == Verdict::rejected)
    failure.fault.message =
        fmt::format("{} fails with {}: {}", context.step.name,
                    isBlas ? getErrorName(blasErrorCodes, failure.code) : getErrorName(cudaErrorCodes, failure.code),
                    failure.fault.message);
  context.reportFault(std::move(failure.fault));
}

void runFunction(RunContext& context, Action action, bool isBlas, const std::function<void()>& handler) {
  context.step.action = action;
  try {
    if (context.stickyError != 0 && action != Action::other)
      throw CallFailure{context.stickyError,
                        {.verdict = Verdict::rejected,
                         .message = "after a fault on the device, every call fails.",
                         .followsFromAnyFault = true}};
    handler();
  } catch (CallFailure& failure) {
    reportFailure(context, std::move(failure), isBlas);
  }
  context.endStep();
}

}  // namespace

std::span<const ApiFunction> getApiFunctions() {
  static const std::vector<ApiFunction> functions = [] {
    std::vector<ApiFunction> all;
    for (const auto listFunctions :
         {listMemoryFunctions, listCopyFunctions, listStreamFunctions, listDeviceFunctions, listKernelFunctions,
          listBlasHandleFunctions, listLtDescriptorFunctions, listLtFunctions})
      all.append_range(listFunctions());
    all.append_range(listGroupedFunctions());
    return all;
  }();
  return functions;
}

void serveRequest(RunContext& context) {
  constexpr Address maxArraySize = Address{1} << 40;
  context.reply = {};
  context.output.clear();
  for (HostArray& array : context.request.arrays)
    if (array.size > maxArraySize || array.address > ~maxArraySize) array = {};
  const Index number = static_cast<Index>(context.request.function) - static_cast<Index>(Function::firstApiFunction);
  const Index routineNumber = number - std::ssize(getApiFunctions()), routineCount = std::ssize(getClassicRoutines());
  if (number < 0) {
    handleHostEvent(context);
  } else if (routineNumber < 0) {
    const ApiFunction& function = getApiFunctions()[number];
    const std::string_view name = function.getName();
    const std::size_t argumentCount = std::ranges::count(function.prototype, ',') + 1;
    context.beginStep(std::string(name), function.action == Action::launch
                                             ? context.sites.getCallSite(context.request.site, "", 4096)
                                             : context.sites.getCallSite(context.request.site, name, argumentCount));
    runFunction(context, function.action, function.isBlas(), [&] {
      if (function.handler != nullptr) function.handler(context);
    });
  } else if (routineNumber < 2 * routineCount) {
    const Routine& routine = getRoutines()[routineNumber % routineCount];
    const RoutineVariant variant{&routine, routineNumber >= routineCount && routine.family->has64BitVariant};
    const std::string name(variant.routine->name);
    context.beginStep(
        variant.uses64BitIndices ? name + "_64" : name,
        context.sites.getCallSite(context.request.site, name, variant.routine->family->params.size() + 1));
    runFunction(context, Action::call, true, [&] { runBlasCall(context, variant); });
  } else {
    throw DeviceError("the program sent an invalid request, so it has overwritten memory that is not its own");
  }
  publishWatches(context);
}

}  // namespace blascope::program
