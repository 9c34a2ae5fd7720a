#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <optional>

#include "engine/core/base/host_buffer.h"
#include "engine/frontend/capture/run_format.h"

namespace blascope::capture {

/// Owns a file descriptor, and closes it on destruction.
class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(other.descriptor_) { other.descriptor_ = -1; }
  FileDescriptor& operator=(FileDescriptor&&) = delete;
  ~FileDescriptor();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

struct CapturedCall {
  Id id = 0;
  CallStart start;
  std::optional<CallEnd> end;  ///< Empty if the call never returned.
  Index repeatCount = 0;
};

/// The records of a capture. Array data stays in the file until it is loaded.
class Capture {
 public:
  /// Reads all complete records. Throws InputError.
  static Capture open(const std::filesystem::path& path);
  /// Wraps a `file` that is still being written, without reading any records.
  explicit Capture(FileDescriptor file) : file_(std::move(file)) {}

  /// Reads the records up to `fileSize`. Throws InputError if one is malformed.
  void readUpTo(Index fileSize);
  /// Adds a record that is not in the file.
  void addEndRecord(const End& endRecord);

  /// Null unless the snapshot holds exactly `size` bytes. Thread-safe.
  ConstHostBufferPtr loadSnapshot(const Snapshot& snapshot, Index size) const;
  /// Null if no call has `id`.
  const CapturedCall* findCall(Id id) const;
  int getDescriptor() const { return file_.get(); }

  Start start;
  std::map<Id, Process> processes;
  std::map<Id, Site> sites;
  std::map<Id, SourceLocation> locations;  ///< Keyed by site.
  std::deque<CapturedCall> calls;
  std::optional<End> end;  ///< Absent if the capture is truncated.
  std::optional<Run> run;  ///< Set if `blascope check` ran the program. Then `steps` replaces `calls`.
  std::deque<RunStep> steps;

 private:
  void addRecord(Kind kind, Id id, std::string_view fields);

  FileDescriptor file_;
  Index readOffset_ = firstRecordOffset;
  std::map<Id, Index> dataSizes_;
};

/// Tests the file's magic bytes.
bool isCaptureFile(const std::filesystem::path& path);

}  // namespace blascope::capture
