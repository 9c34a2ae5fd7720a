#include "engine/frontend/program/runtime/api_functions.h"

namespace blascope::program {
namespace {

Resource& getEventArgument(RunContext& context, int index) {
  return context.getResource(Resource::Kind::event, context.getArgument(index), index);
}

void createStream(RunContext& context) {
  const bool isNonBlocking = (context.getArgument(1) & 1) != 0;
  context.storeOutput(0, context.addResource({.stream = context.streams.addStream(!isNonBlocking)}));
}

void createEvent(RunContext& context) {
  const bool disablesTiming = (context.getArgument(1) & 2) != 0;
  context.storeOutput(0, context.addResource({.kind = Resource::Kind::event, .hasTiming = !disablesTiming}));
}

template <Resource::Kind Kind>
void destroyResource(RunContext& context) {
  context.getResource(Kind, context.getArgument(0), 0).destructionSite = context.step.site;
}

/// A query always finds the work complete, so it orders it as a wait does.
void synchronizeStream(RunContext& context) {
  context.streams.waitOnHost(context.enterStream(context.getArgument(0), 0));
  context.flushKernelOutput();
}

void synchronizeDevice(RunContext& context) {
  context.streams.synchronizeDevice();
  context.flushKernelOutput();
}

void synchronizeEvent(RunContext& context) {
  if (const auto& clock = getEventArgument(context, 0).recordedClock) context.streams.waitOnHost(*clock);
  context.flushKernelOutput();
}

void recordEvent(RunContext& context) {
  Resource& event = getEventArgument(context, 0);
  event.recordedClock = context.enterStream(context.getArgument(1), 1);
  event.recordedMilliseconds = context.stopwatch.getElapsedMilliseconds();
}

void waitForEvent(RunContext& context) {
  const Resource& event = getEventArgument(context, 1);
  context.enterStream(context.getArgument(0), 0);
  if (event.recordedClock) context.streams.waitInStream(context.step.stream, *event.recordedClock);
}

void getElapsedTime(RunContext& context) {
  for (const int index : {1, 2})
    if (const Resource& event = getEventArgument(context, index); !event.recordedClock || !event.hasTiming)
      rejectCall(cuda::invalidHandle, FindingKind::synchronization,
                 context.getArgumentName(index, "an event") +
                     (event.hasTiming ? " was never recorded." : " was created with cudaEventDisableTiming."),
                 {event.creationSite});
  context.readsEventTimes = true;
  context.storeOutput(0, static_cast<float>(getEventArgument(context, 2).recordedMilliseconds -
                                            getEventArgument(context, 1).recordedMilliseconds));
}

}  // namespace

std::vector<ApiFunction> listStreamFunctions() {
  using enum capture::RunStep::Action;
  return {
      {"cudaStreamCreate(cudaStream_t* stream)", createStream},
      {"cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags)", createStream},
      {"cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority)", createStream},
      {"cudaStreamDestroy(cudaStream_t stream)", destroyResource<Resource::Kind::stream>},
      {"cudaStreamSynchronize(cudaStream_t stream)", synchronizeStream, synchronization},
      {"cudaStreamQuery(cudaStream_t stream)", synchronizeStream, synchronization},
      {"cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0)", waitForEvent,
       synchronization},
      {"cudaDeviceSynchronize()", synchronizeDevice, synchronization},
      {"cudaThreadSynchronize()", synchronizeDevice, synchronization},
      {"cudaEventCreate(cudaEvent_t* event)", createEvent},
      {"cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags)", createEvent},
      {"cudaEventDestroy(cudaEvent_t event)", destroyResource<Resource::Kind::event>},
      {"cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0)", recordEvent, synchronization},
      {"cudaEventSynchronize(cudaEvent_t event)", synchronizeEvent, synchronization},
      {"cudaEventQuery(cudaEvent_t event)", synchronizeEvent, synchronization},
      {"cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end)", getElapsedTime},
  };
}

}  // namespace blascope::program
