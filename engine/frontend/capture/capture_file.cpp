#include "engine/frontend/capture/capture_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"

namespace blascope::capture {
namespace {

struct MalformedRecordError {};

template <class Value>
void decodeValue(Value& value, std::string_view& bytes) {
  if constexpr (std::is_scalar_v<Value>) {
    Index number = 0;
    if (bytes.size() < sizeof number) throw MalformedRecordError();
    std::memcpy(&number, bytes.data(), sizeof number);
    bytes.remove_prefix(sizeof number);
    value = static_cast<Value>(number);
  } else if constexpr (requires { value.begin(); }) {
    std::size_t count = 0;
    decodeValue(count, bytes);
    if (count > bytes.size()) throw MalformedRecordError();
    if constexpr (std::is_same_v<Value, std::string>) {
      value = bytes.substr(0, count);
      bytes.remove_prefix(count);
    } else {
      while (value.size() < count) decodeValue(value.emplace_back(), bytes);
    }
  } else {
    value.visitFields([&](auto&... field) { (decodeValue(field, bytes), ...); });
  }
}

template <class Record>
Record decodeRecord(std::string_view bytes) {
  Record record;
  record.visitFields([&](auto&... field) { ((bytes.empty() ? void() : decodeValue(field, bytes)), ...); });
  return record;
}

/// Guarantees that indices are valid, and that sums and products of the sizes fit in 64 bits.
void validateRecord(const CallStart& call) {
  constexpr Index maxValue = Index{1} << 57;
  const auto requireCondition = [](bool condition) {
    if (!condition) throw MalformedRecordError();
  };
  const auto requireInRegion = [&](Index value, Index region) {
    requireCondition(region >= -1 && region < std::ssize(call.regions));
    if (region < 0) return;
    const auto offset = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(call.regions[region].address);
    requireCondition(offset <= static_cast<std::uint64_t>(call.regions[region].size));
  };
  const auto isSize = [](Index value) { return value >= 0 && value <= maxValue; };
  for (const Region& region : call.regions) {
    requireCondition(isSize(region.size) && isSize(region.base) && isSize(region.allocatedBytes));
    requireCondition(region.space == Region::Space::none ||
                     (region.address >= -maxValue && region.address <= maxValue));
    for (const Copy& copy : region.copies)
      requireCondition(isSize(copy.address) && isSize(copy.width) && isSize(copy.pitch) && copy.height >= 0 &&
                       copy.height <= maxValue / std::max<Index>({copy.pitch, copy.width, 1}));
  }
  for (const ArgumentValue& argument : call.arguments) {
    requireInRegion(argument.value, argument.region);
    for (const Address& entry : argument.batchAddresses) requireInRegion(entry.value, entry.region);
  }
}

bool readAt(int file, void* target, Index size, Index offset) { return pread(file, target, size, offset) == size; }

/// -1 if `file` is not a capture.
Index readFormatVersion(int file) {
  std::string start(magic.size(), ' ');
  Index version = 0;
  const bool isRead =
      readAt(file, start.data(), magic.size(), 0) && readAt(file, &version, sizeof version, magic.size());
  return isRead && start == magic ? version : -1;
}

FileDescriptor openToRead(const std::filesystem::path& path) {
  return FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool isCaptureFile(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && readFormatVersion(openToRead(path).get()) >= 0;
}

Capture Capture::open(const std::filesystem::path& path) {
  registerFile(path);
  Capture capture(openToRead(path));
  const int file = capture.getDescriptor();
  if (file < 0) throw InputError("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  const Index version = readFormatVersion(file);
  if (version < 1) throw InputError("{} is not a capture", path.string());
  if (version > formatVersion)
    throw InputError("{} has capture format {}, from a newer Blascope; this one reads up to {}", path.string(), version,
                     formatVersion);
  try {
    capture.readUpTo(lseek(file, 0, SEEK_END));
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return capture;
}

void Capture::readUpTo(Index fileSize) {
  constexpr Index maxRecordBytes = Index{256} << 20;
  std::string fields;
  for (RecordHeader frame{}; readOffset_ + Index{sizeof frame} <= fileSize;
       readOffset_ += Index{sizeof frame} + frame.size) {
    const Index bodyOffset = readOffset_ + Index{sizeof frame};
    try {
      if (!readAt(getDescriptor(), &frame, sizeof frame, readOffset_) || frame.size < 0 ||
          frame.size > maxRecordBytes || frame.kind < Kind::start)
        throw MalformedRecordError();
      if (frame.size > fileSize - bodyOffset) return;
      if (frame.kind == Kind::data) dataSizes_[readOffset_] = frame.size;
      if (frame.kind == Kind::data || frame.kind > Kind::runStep) continue;
      fields.resize(frame.size);
      if (!readAt(getDescriptor(), fields.data(), frame.size, bodyOffset)) throw MalformedRecordError();
      addRecord(frame.kind, readOffset_, fields);
    } catch (const MalformedRecordError&) {
      throw InputError("the capture is damaged at byte {}", readOffset_);
    }
  }
}

const CapturedCall* Capture::findCall(Id id) const {
  const auto found = std::ranges::lower_bound(calls, id, {}, &CapturedCall::id);
  return found != calls.end() && found->id == id ? &*found : nullptr;
}

void Capture::addRecord(Kind kind, Id id, std::string_view fields) {
  switch (kind) {
    case Kind::start: start = decodeRecord<Start>(fields); break;
    case Kind::process: processes[id] = decodeRecord<Process>(fields); break;
    case Kind::site: sites[id] = decodeRecord<Site>(fields); break;
    case Kind::location: {
      const auto location = decodeRecord<SourceLocation>(fields);
      locations[location.site] = location;
      break;
    }
    case Kind::call: validateRecord(calls.emplace_back(CapturedCall{id, decodeRecord<CallStart>(fields)}).start); break;
    case Kind::callEnd: {
      const auto callEnd = decodeRecord<CallEnd>(fields);
      const CapturedCall* call = findCall(callEnd.call);
      if (call == nullptr) throw MalformedRecordError();
      const_cast<CapturedCall*>(call)->end = callEnd;
      break;
    }
    case Kind::runStep:
      if (run) throw MalformedRecordError();
      steps.push_back(decodeRecord<RunStep>(fields));
      break;
    case Kind::run:
      if (!isValidRun(run.emplace(decodeRecord<Run>(fields)), steps)) throw MalformedRecordError();
      break;
    default: addEndRecord(decodeRecord<End>(fields));
  }
}

void Capture::addEndRecord(const End& endRecord) {
  constexpr Index maxRepeatCount = Index{1} << 42;
  end = endRecord;
  for (const RepeatCount& repeats : endRecord.repeats)
    if (const CapturedCall* call = findCall(repeats.call))
      const_cast<CapturedCall*>(call)->repeatCount = std::clamp<Index>(repeats.count, 0, maxRepeatCount);
}

ConstHostBufferPtr Capture::loadSnapshot(const Snapshot& snapshot, Index size) const {
  Index totalBytes = 0;
  for (const Id id : snapshot) {
    const auto found = dataSizes_.find(id);
    if (found == dataSizes_.end()) return nullptr;
    totalBytes += found->second;
  }
  if (totalBytes != size) return nullptr;
  const auto buffer = HostBuffer::allocate(size);
  std::byte* target = buffer->data();
  for (const Id id : snapshot) {
    const Index chunkSize = dataSizes_.at(id);
    if (!readAt(getDescriptor(), target, chunkSize, id + Index{sizeof(RecordHeader)})) return nullptr;
    target += chunkSize;
  }
  return buffer;
}

}  // namespace blascope::capture
