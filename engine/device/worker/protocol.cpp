#include "engine/device/worker/protocol.h"

#include <nlohmann/json.hpp>

#include "engine/core/base/error.h"

// nlohmann::json finds these by name, in the namespace of their types.
// NOLINTBEGIN(readability-identifier-naming, misc-use-anonymous-namespace)
namespace blascope {

static void to_json(nlohmann::json& json, const Pointer& pointer) { json = {pointer.buffer, pointer.offset}; }
static void from_json(const nlohmann::json& json, Pointer& pointer) { pointer = {json.at(0), json.at(1)}; }

static void to_json(nlohmann::json& json, const Argument& argument) {
  if (argument.literal)
    json = {{"real", argument.literal->real()}, {"imag", argument.literal->imag()}};
  else if (argument.pointer != Pointer{})
    json = argument.pointer;
  else
    json = argument.integer;
}

static void from_json(const nlohmann::json& json, Argument& argument) {
  if (json.is_object())
    argument.literal = Complex(json.at("real").get<double>(), json.at("imag").get<double>());
  else if (json.is_array())
    argument.pointer = json;
  else
    argument.integer = json;
}

static void to_json(nlohmann::json& json, const Call& call) {
  json = {call.routine->name, call.uses64BitIndices, call.arguments, call.scalarMemory, call.mathMode};
}

static void from_json(const nlohmann::json& json, Call& call) {
  const auto variant = findRoutineByName(json.at(0).get<std::string>());
  if (!variant || json.at(2).size() != variant->routine->family->params.size())
    throw DeviceError("the worker was sent an unknown routine");
  call = {variant->routine, json.at(1), json.at(2), json.at(3), json.at(4)};
}

static void to_json(nlohmann::json& json, const CValue& value) {
  json = {value.kind, value.type, value.integer, value.number.real(), value.number.imag(), value.buffer};
}

static void from_json(const nlohmann::json& json, CValue& value) {
  value = {.kind = json.at(0),
           .type = json.at(1),
           .integer = json.at(2),
           .number = {json.at(3).get<double>(), json.at(4).get<double>()},
           .buffer = json.at(5)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, batch, rows, cols)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Band, below, above)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(View, type, shape, origin, rowStride, colStride, batchStride, packing, stored,
                                   mirror, unitDiagonal, conjugated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FillSpec, fill, seed, structure, nonzero, view, size, filledBytes, uninitializedByte)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rect, batchIndex, row, col, rows, cols)

/// Only for elementwise formulas, whose nodes have no other fields.
static void to_json(nlohmann::json& json, const Formula& formula) {
  json = {formula.op, formula.symbol, formula.value.real(), formula.value.imag(), formula.args};
}

static void from_json(const nlohmann::json& json, Formula& formula) {
  formula = {.op = json.at(0),
             .symbol = json.at(1),
             .value = {json.at(2).get<double>(), json.at(3).get<double>()},
             .args = json.at(4).get<std::vector<Formula>>()};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BufferView, buffer, view)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampledFormula, function, terms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SampleRequest, expected, actual, region, checksummed, isComplex)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PreviewRequest, samples, fills)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, name, grid, block, sharedBytes, arguments)

static void to_json(nlohmann::json& json, const Step& step) {
  std::visit([&](const auto& action) { json = action; }, step.action);
}

/// A call is an array, and a launch is an object.
static void from_json(const nlohmann::json& json, Step& step) {
  step = json.is_array() ? Step{json.get<Call>()} : Step{json.get<Launch>()};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShadowConfig, shift, initializedBytes, initializedBits, bits, shadowCells, writers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelRequest, source, compileOnly, timeoutSeconds, log, shadowConfigs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelTraits, minStoreBytes, usesSharedMemory, usesDynamicSharedMemory, usesAtomics,
                                   warpOrdersReads, warpOrdersWrites, hasCustomBarriers, hasFences, untracedReads,
                                   untracedWrites, reducedPrecision, usesTensorCores, hasHalfPrecisionSums,
                                   usesApproximations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileError, line, text, launch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelReport, errors, signatures, traits, staticSharedBytes,
                                                failedLaunch, launchError, recordingError)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceCapabilities, measuresTime, isAsynchronous)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, isGpu, name, detail, memoryBytes, capabilities, overrides, gpuNames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Buffer, size, memory, pointers, outOfBoundsBytes, readBack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SamplingOptions, maxMilliseconds, restoredBuffers, uploadSizes, downloadSizes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRequest, buffers, steps, uninitializedByte, sampling, kernel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceTimes, upload, compute, download, isFirstCall)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingStatistics, median, p10, p90, relativeStdDev, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CopyTimes, upload, download)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartupTimes, context, handle, firstCall)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Samples, cold, backToBack, streamBlocked, throttledCount, clockMhz, pinned, pageable,
                                   startup)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, status, failedStep, fault, times, outOfBoundsWrites, samples, kernel)

namespace protocol {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Handshake, info, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BufferLocation, kind, id, capacity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, run, sources, targets, sharedInUse, cachedInUse, fillSpecs, previewTarget,
                                   preview)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, result, error, isExiting)
// NOLINTEND(readability-identifier-naming, misc-use-anonymous-namespace)

template <class Message>
void sendMessage(const Channel& channel, const Message& message) {
  std::vector<std::uint8_t> frame(sizeof(std::uint32_t));
  nlohmann::json::to_msgpack(message, frame);
  const auto length = static_cast<std::uint32_t>(frame.size() - sizeof(std::uint32_t));
  std::memcpy(frame.data(), &length, sizeof length);
  channel.sendBytes(std::as_bytes(std::span(frame)));
}

template <class Message>
Message receiveMessage(const Channel& channel) {
  // A worker may be on another machine, so the client limits the message size that it allocates.
  constexpr std::uint32_t maxLength = std::is_same_v<Message, Request> ? 1U << 30 : 1U << 14;
  std::uint32_t length = 0;
  channel.receiveBytes(std::as_writable_bytes(std::span(&length, 1)));
  if (length > maxLength) throw DeviceError("a worker protocol message exceeds the size limit");
  std::vector<std::uint8_t> frame(length);
  channel.receiveBytes(std::as_writable_bytes(std::span(frame)));
  try {
    return nlohmann::json::from_msgpack(frame).get<Message>();
  } catch (const nlohmann::json::exception& error) {
    throw DeviceError("malformed worker protocol message: {}", error.what());
  }
}

template void sendMessage(const Channel&, const Handshake&);
template void sendMessage(const Channel&, const Request&);
template void sendMessage(const Channel&, const Reply&);
template Handshake receiveMessage(const Channel&);
template Request receiveMessage(const Channel&);
template Reply receiveMessage(const Channel&);

}  // namespace protocol
}  // namespace blascope
