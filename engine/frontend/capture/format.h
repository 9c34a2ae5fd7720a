#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/core/base/index.h"

// The capture file: `magic`, the version, and then records, each a `RecordHeader` and its fields. Every number is a
// little-endian 64-bit integer; a string or list is its length and then its items. Files of every release must open in
// all later ones, so only append kinds, enumerators and fields, and change nothing else. Missing trailing fields read
// as their defaults; unknown fields and kinds are skipped.
namespace blascope::capture {

inline constexpr std::string_view magic = "Blascope capture";
inline constexpr Index formatVersion = 1;
inline constexpr Index firstRecordOffset = magic.size() + sizeof formatVersion;

enum class Kind : Index { start = 1, process, site, location, data, call, callEnd, end, run, runStep };
struct RecordHeader {
  Kind kind;
  Index size;
};

/// A record's offset in the file. 0 denotes no record.
using Id = Index;

struct Start {
  static constexpr Kind kind = Kind::start;
  std::string version;
  std::vector<std::string> command;

  void visitFields(auto&& visit) { visit(version, command); }
};

struct Process {
  static constexpr Kind kind = Kind::process;
  Index pid = 0;
  std::string gpu;
  std::vector<std::string> overrides;  ///< Environment settings that change cuBLAS's precision.

  void visitFields(auto&& visit) { visit(pid, gpu, overrides); }
};

struct Site {
  static constexpr Kind kind = Kind::site;
  std::string module;
  Index address = 0;  ///< The calling instruction's offset from the module's load address.

  void visitFields(auto&& visit) { visit(module, address); }
};

/// The location of a site, from the symbols and debug information.
struct SourceLocation {
  static constexpr Kind kind = Kind::location;
  Id site = 0;
  std::string function, file;
  Index line = 0;

  void visitFields(auto&& visit) { visit(site, function, file, line); }
};

/// `height` initialized runs of `width` bytes, `pitch` apart.
struct Copy {
  enum class Origin { copy, memset, cublas };
  Origin origin = Origin::copy;
  Index address = 0, width = 0, pitch = 0, height = 1;

  bool operator==(const Copy&) const = default;
  void visitFields(auto&& visit) { visit(origin, address, width, pitch, height); }
};

/// The consecutive data records that hold a region's bytes. Empty if they were not recorded.
using Snapshot = std::vector<Id>;

/// The part of one allocation that a call's arguments can access.
struct Region {
  enum class Space { device, host, both, none };
  enum class WriteTracking {
    none,        ///< The writes to the allocation are unknown.
    complete,    ///< `copies` lists every write to the allocation.
    incomplete,  ///< The allocation may have other writes too.
  };
  Index address = 0, size = 0;
  Space space = Space::none;
  Index base = 0, allocatedBytes = 0;  ///< The enclosing allocation, if CUDA reports one.
  WriteTracking writeTracking = WriteTracking::none;
  std::vector<Copy> copies;
  Snapshot inputSnapshot;

  void visitFields(auto&& visit) {
    visit(address, size, space, base, allocatedBytes, writeTracking, copies, inputSnapshot);
  }
};

struct Address {
  Index value = 0;
  Index region = -1;

  void visitFields(auto&& visit) { visit(value, region); }
};

struct ArgumentValue {
  Index value = 0;
  Index region = -1;                    ///< Set for a non-null pointer.
  std::vector<Address> batchAddresses;  ///< Set for a pointer array that was read.

  void visitFields(auto&& visit) { visit(value, region, batchAddresses); }
};

/// Whether a call's arrays were recorded, or else why not.
enum class DataStatus {
  recorded,
  notRequested,
  skipped,
  siteLimit,
  graph,
  tooLarge,
  diskLimit,
  streamBlocked,
  gpuFaulted
};

/// Written before the call executes. For cublasLt, the arguments are those of ltMatmulSources or ltTransformSources.
struct CallStart {
  static constexpr Kind kind = Kind::call;
  Index number = 0;  ///< 1-based, across all processes.
  Id process = 0, site = 0;
  Index thread = 0, stream = 0;
  std::string routine;  ///< "cublasSgemm", or "cublasSgemm_64".
  Index pointerMode = 0, mathMode = 0, atomicsMode = 0;
  DataStatus dataStatus = DataStatus::recorded;
  std::vector<ArgumentValue> arguments;  ///< Excludes the handle. Empty if the handle could not be read.
  std::vector<Region> regions;
  std::string unsupportedAttribute;  ///< One that a cublasLt call's descriptors set, and `arguments` cannot hold.

  void visitFields(auto&& visit) {
    visit(number, process, site, thread, stream, routine, pointerMode, mathMode, atomicsMode, dataStatus, arguments,
          regions, unsupportedAttribute);
  }
};

struct CallEnd {
  static constexpr Kind kind = Kind::callEnd;
  Id call = 0;
  Index status = 0;
  std::string fault;                      ///< The CUDA error from synchronizing with the call's stream.
  std::vector<Snapshot> outputSnapshots;  ///< Indexed by region; set for written regions.

  void visitFields(auto&& visit) { visit(call, status, fault, outputSnapshots); }
};

struct RepeatCount {
  Id call = 0;
  Index count = 0;  ///< Later calls that were identical in all recorded fields.

  void visitFields(auto&& visit) { visit(call, count); }
};

struct NamedCount {
  std::string name;
  Index count = 0;

  void visitFields(auto&& visit) { visit(name, count); }
};

struct End {
  static constexpr Kind kind = Kind::end;
  Index exitStatus = 0, signal = 0;
  std::vector<RepeatCount> repeats;
  std::vector<NamedCount> unanalysed;  ///< Call counts per routine.
  Index filteredCount = 0, droppedCount = 0, libraryCallCount = 0;
  Index processCount = 0, cudaInitCount = 0, cublasLoadCount = 0;
  std::string copyTrackingError;  ///< Why copies were not tracked.
  std::string writeError;

  void visitFields(auto&& visit) {
    visit(exitStatus, signal, repeats, unanalysed, filteredCount, droppedCount, libraryCallCount, processCount,
          cudaInitCount, cublasLoadCount, copyTrackingError, writeError);
  }
};

template <class Value>
void encodeValue(const Value& value, std::string& bytes) {
  if constexpr (std::is_scalar_v<Value>) {
    const auto number = static_cast<Index>(value);
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    encodeValue(value.size(), bytes);
    bytes += value;
  } else if constexpr (requires { value.begin(); }) {
    encodeValue(value.size(), bytes);
    for (const auto& item : value) encodeValue(item, bytes);
  } else {
    const_cast<Value&>(value).visitFields([&](const auto&... field) { (encodeValue(field, bytes), ...); });
  }
}

template <class Record>
std::string encodeRecord(const Record& record) {
  std::string bytes;
  encodeValue(record, bytes);
  return bytes;
}

}  // namespace blascope::capture
