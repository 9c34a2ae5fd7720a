#include "engine/frontend/program/runtime/run_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "engine/core/base/temporary_directory.h"
#include "engine/core/base/text.h"

namespace blascope::program {
namespace {

using capture::Snapshot;

/// A step that changes a small part of a large buffer stores only that part.
Index getChunkSize(Index bufferSize) { return std::clamp<Index>(roundUp(bufferSize / 128, 4096), 4096, 1 << 20); }

template <class Byte>
std::span<Byte> getChunk(std::span<Byte> bytes, Index index) {
  const Index chunkSize = getChunkSize(std::ssize(bytes));
  return bytes.subspan(index * chunkSize, std::min(chunkSize, std::ssize(bytes) - index * chunkSize));
}

int openUnnamedFile() {
  const TemporaryDirectory directory;
  return open(directory.getPath("run").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

[[noreturn]] void throwFileError() {
  throw DeviceError("cannot store the run in {}: {}", std::filesystem::temp_directory_path().string(),
                    std::generic_category().message(errno));
}

}  // namespace

RunWriter::RunWriter(Index maxDataBytes)
    : file_(openUnnamedFile()), pendingBytes_(capture::magic), maxDataBytes_(maxDataBytes) {
  if (file_.get() < 0) throwFileError();
  capture::encodeValue(capture::formatVersion, pendingBytes_);
  appendRecord(capture::Kind::start, capture::encodeRecord(capture::Start{std::string(getVersion())}));
}

capture::Id RunWriter::appendRecord(capture::Kind kind, std::string_view fields) {
  const capture::Id id = flushedSize_ + std::ssize(pendingBytes_);
  capture::encodeValue(kind, pendingBytes_);
  capture::encodeValue(fields.size(), pendingBytes_);
  pendingBytes_ += fields;
  if (pendingBytes_.size() > 256 << 10) flush();
  return id;
}

void RunWriter::flush() {
  for (std::string_view remaining = pendingBytes_; !remaining.empty();) {
    const ssize_t count = pwrite(file_.get(), remaining.data(), remaining.size(), flushedSize_);
    if (count <= 0) throwFileError();
    flushedSize_ += count;
    remaining.remove_prefix(count);
  }
  pendingBytes_.clear();
}

Snapshot RunWriter::storeSnapshot(std::span<const std::byte> bytes, bool isEssential, Snapshot previous,
                                  Range changed) {
  const Index chunkSize = getChunkSize(std::ssize(bytes)), chunkCount = ceilDiv(std::ssize(bytes), chunkSize);
  changed = previous.empty() ? Range{0, std::ssize(bytes)} : changed.intersect({0, std::ssize(bytes)});
  if (flushedSize_ + changed.size() > (isEssential ? maxDataBytes_ : maxDataBytes_ / 2)) {
    hasReachedLimit_ = true;
    return {};
  }
  previous.resize(chunkCount);
  for (Index index = changed.begin / chunkSize; index < ceilDiv(changed.end, chunkSize); ++index) {
    const std::span chunk = getChunk(bytes, index);
    const std::string_view text(reinterpret_cast<const char*>(chunk.data()), chunk.size());
    capture::Id& id = chunks_[std::hash<std::string_view>()(text)];
    if (id == 0) id = appendRecord(capture::Kind::data, text);
    previous[index] = id;
  }
  return previous;
}

void RunWriter::restoreSnapshot(const Snapshot& target, const Snapshot& current, std::span<std::byte> bytes) {
  for (std::size_t index = 0; index < target.size(); ++index) {
    if (index < current.size() && current[index] == target[index]) continue;
    if (target[index] >= flushedSize_) flush();
    const std::span chunk = getChunk(bytes, static_cast<Index>(index));
    if (pread(file_.get(), chunk.data(), chunk.size(), target[index] + Index{sizeof(capture::RecordHeader)}) !=
        std::ssize(chunk))
      throwFileError();
  }
}

capture::Capture RunWriter::openCapture() {
  flush();
  capture::Capture capture(capture::FileDescriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)));
  capture.readUpTo(flushedSize_);
  return capture;
}

void RunWriter::finish(const capture::Capture& capture) {
  for (const capture::RunStep& step : capture.steps) appendRecord(capture::RunStep::kind, capture::encodeRecord(step));
  appendRecord(capture::Run::kind, capture::encodeRecord(*capture.run));
  flush();
}

}  // namespace blascope::program
