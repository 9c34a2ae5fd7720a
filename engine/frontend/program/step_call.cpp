#include "engine/frontend/program/step_call.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/program/buffer_contents.h"
#include "engine/frontend/program/runtime/run_writer.h"
#include "engine/frontend/program/source_text.h"

namespace blascope::program {
namespace {

class StepCallBuilder {
 public:
  StepCallBuilder(const RecordedRun& recorded, Index stepIndex, Call call, bool includesArrays)
      : recorded_(recorded), stepIndex_(stepIndex), call_(std::move(call)), includesArrays_(includesArrays) {}

  StepCall build() && {
    start_ = {.routine = step_.name, .pointerMode = step_.pointerMode, .mathMode = step_.mathMode};
    for (const capture::StepArgument& argument : step_.arguments) start_.arguments.push_back({argument.value});
    for (const ArrayParameter& array : getRoutineSemantics(call_).arrays) addArray(array);
    StepCall result{writer_.openCapture(), std::move(names_)};
    result.capture.calls.push_back({.start = std::move(start_)});
    return result;
  }

 private:
  using Region = capture::Region;

  void addArray(const ArrayParameter& array) {
    const int index = call_.getFamily().getParamIndex(array.pointer);
    const capture::StepArgument& source = step_.arguments[index];
    capture::ArgumentValue& argument = start_.arguments[index];
    const bool isScalar = array.form == ArrayParameter::Form::scalar;
    const bool isOnHost = array.memory ? array.memory == MemorySpace::host : step_.pointerMode == 0;
    Index namedBuffer = source.buffer;
    if (source.value == 0 || !array.isUsed) return addName(array, -1);
    if (source.buffer < 0 || (isOnHost && !source.bytes.empty())) {
      argument.region = addHostRegion(source, array);
    } else {
      argument.region = addBufferRegion(source.buffer, source.value, isScalar || includesArrays_);
      if (array.isPointerArray) namedBuffer = addBatch(source, argument);
    }
    addName(array, namedBuffer);
  }

  /// A name that is a parameter's, such as a size or another array, is left to that parameter.
  /// The output of an in-place cublasLt call has the name of that input.
  void addName(const ArrayParameter& array, Index buffer) {
    for (const auto& [input, inputName] : std::views::zip(getRoutineSemantics(call_).arrays, names_))
      if (call_.getFamily().usesDescriptors && array.written && input.inPlaceAllowed && input.isUsed && buffer >= 0 &&
          call_[input.pointer].pointer == call_[array.pointer].pointer)
        return names_.push_back(std::string(inputName));
    std::string name(buffer < 0 ? getName(array.pointer) : recorded_.run.buffers[buffer].name);
    if (name.empty() || findVariableName(name) != name) name = getName(array.pointer);
    const auto isReserved = [&](Param param) {
      return name == getName(param) && param != array.pointer && getParamKind(param) != ParamKind::array;
    };
    while (std::ranges::contains(names_, name) || isAnyOf(name, {"h", "batch"}) ||
           std::ranges::any_of(call_.getFamily().params, isReserved))
      name += '2';
    names_.push_back(std::move(name));
  }

  Index addHostRegion(const capture::StepArgument& argument, const ArrayParameter& array) {
    const Index size = std::max(makeView(array, call_, 0).getExtent().end, getElementSize(array.type));
    Region& region = start_.regions.emplace_back(argument.value, size, Region::Space::host);
    if (std::ssize(argument.bytes) >= size)
      region.inputSnapshot = writer_.storeSnapshot(std::as_bytes(std::span(argument.bytes).first(size)), true);
    return std::ssize(start_.regions) - 1;
  }

  capture::Snapshot findInput(Index buffer) const {
    const auto access = std::ranges::find(step_.accesses, buffer, &capture::BufferAccess::buffer);
    return access != step_.accesses.end() ? access->before : recorded_.findContents(buffer, stepIndex_);
  }

  Index addBufferRegion(Index index, Index address, bool includesData) {
    const capture::RunBuffer& buffer = recorded_.run.buffers[index];
    if (address < buffer.address || address - buffer.address > buffer.size)
      throw InputError("an argument points outside {}", buffer.name);
    const auto [entry, isNew] = regionIndices_.try_emplace(index, std::ssize(start_.regions));
    if (!isNew) return entry->second;
    const bool isMapped =
        buffer.space == capture::RunBuffer::Space::managed || buffer.space == capture::RunBuffer::Space::pinned;
    Region& region =
        start_.regions.emplace_back(buffer.address, buffer.size, isMapped ? Region::Space::both : Region::Space::device,
                                    buffer.address, buffer.size);
    const capture::Snapshot input = findInput(index);
    const auto access = std::ranges::find(step_.accesses, index, &capture::BufferAccess::buffer);
    if (input.empty() && access != step_.accesses.end() && access->previousWriter < 0)
      region.writeTracking = Region::WriteTracking::complete;
    if (const ConstHostBufferPtr bytes = includesData ? recorded_.loadBytes(input, buffer.size) : nullptr)
      storeContents(*bytes, region);
    return entry->second;
  }

  /// Uninitialized words become NaN. If they are a suffix, the region records a short copy.
  void storeContents(const HostBuffer& bytes, Region& region) {
    std::vector<std::byte> marked(std::from_range, bytes.getBytes());
    Index poisonedBytes = 0, firstOffset = bytes.size();
    for (Index offset = 0; offset < bytes.size(); offset += 4) {
      if (!isPoisoned(bytes, offset)) continue;
      std::ranges::fill(std::span(marked).subspan(offset, 4), std::byte{0xff});
      poisonedBytes += 4;
      firstOffset = std::min(firstOffset, offset);
    }
    region.inputSnapshot = writer_.storeSnapshot(marked, true);
    if (poisonedBytes == 0 || firstOffset + poisonedBytes != bytes.size()) return;
    region.writeTracking = Region::WriteTracking::complete;
    if (firstOffset > 0) region.copies = {{.address = region.address, .width = firstOffset, .pitch = firstOffset}};
  }

  /// Returns the buffer of the first batch entry, or -1.
  Index addBatch(const capture::StepArgument& source, capture::ArgumentValue& argument) {
    const std::vector<capture::RunBuffer>& buffers = recorded_.run.buffers;
    const capture::RunBuffer& array = buffers[source.buffer];
    const ConstHostBufferPtr bytes = recorded_.loadBytes(findInput(source.buffer), array.size);
    const Index first = (source.value - array.address) / 8, count = call_.getInteger(Param::batchCount);
    if (!bytes || count < 0 || count > array.size / 8 - first) return -1;
    std::map<Index, Index> accessedBuffers;  // By address.
    for (const capture::BufferAccess& access : step_.accesses)
      accessedBuffers[buffers[access.buffer].address] = access.buffer;
    Index firstBuffer = -1;
    for (const Index address : std::span(bytes->as<Index>() + first, count)) {
      const auto next = accessedBuffers.upper_bound(address);
      const Index buffer = next == accessedBuffers.begin() ? -1 : std::prev(next)->second;
      if (buffer < 0 || address - buffers[buffer].address >= buffers[buffer].size) {
        argument.batchAddresses.clear();
        return -1;
      }
      argument.batchAddresses.push_back({address, addBufferRegion(buffer, address, includesArrays_)});
      if (firstBuffer < 0) firstBuffer = buffer;
    }
    return firstBuffer;
  }

  const RecordedRun& recorded_;
  Index stepIndex_;
  const capture::RunStep& step_ = recorded_.steps[stepIndex_];
  Call call_;
  bool includesArrays_;
  RunWriter writer_{std::numeric_limits<Index>::max()};
  capture::CallStart start_;
  std::map<Index, Index> regionIndices_;  ///< By buffer.
  std::vector<std::string> names_;
};

}  // namespace

StepCall makeStepCall(const RecordedRun& recorded, Index step, bool includesArrays) {
  std::optional<Call> call = recorded.makeCall(recorded.steps[step]);
  if (!call) throw InputError("the arguments of {} were not recorded", recorded.steps[step].name);
  return StepCallBuilder(recorded, step, *std::move(call), includesArrays).build();
}

}  // namespace blascope::program
