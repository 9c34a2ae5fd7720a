#pragma once

#include <pthread.h>
#include <sys/uio.h>

#include <array>
#include <atomic>
#include <cerrno>

#include "engine/frontend/capture/format.h"
#include "engine/model/blas/signatures.h"

// The memory that `blascope capture` shares with the recorder in each of the program's processes. It is not part of the
// file format, and both sides come from the same build.
namespace blascope::capture {

inline constexpr const char* controlVariable = "BLASCOPE_CAPTURE";

// clang-format off
#define BLASCOPE_ROUTINE_ID(name, family, type) cublas##name,
enum class RoutineId { BLASCOPE_ROUTINES(BLASCOPE_ROUTINE_ID) cublasLtMatmul, cublasLtMatrixTransform, count };  // NOLINT(readability-identifier-naming)
#undef BLASCOPE_ROUTINE_ID

// Routines that compute, but have no descriptor. Their calls are counted.
#define BLASCOPE_COMPLEX_XT(X, f) X(XtC##f) X(XtZ##f)
#define BLASCOPE_XT(X, f) X(XtS##f) X(XtD##f) BLASCOPE_COMPLEX_XT(X, f)
#define BLASCOPE_UNANALYSED(X) \
  X(Uint8gemmBias) \
  BLASCOPE_XT(X, gemm) BLASCOPE_XT(X, symm) BLASCOPE_XT(X, spmm) BLASCOPE_XT(X, trmm) BLASCOPE_XT(X, trsm) \
  BLASCOPE_XT(X, syrk) BLASCOPE_XT(X, syr2k) BLASCOPE_XT(X, syrkx) \
  BLASCOPE_COMPLEX_XT(X, hemm) BLASCOPE_COMPLEX_XT(X, herk) BLASCOPE_COMPLEX_XT(X, her2k) BLASCOPE_COMPLEX_XT(X, herkx)
#define BLASCOPE_UNANALYSED_NAME(name) "cublas" #name,
inline constexpr auto unanalysedNames = std::to_array<std::string_view>({BLASCOPE_UNANALYSED(BLASCOPE_UNANALYSED_NAME)});
#undef BLASCOPE_UNANALYSED_NAME
// clang-format on

/// The fields of an `ArrayParameter` that bound its bytes. Each small integer is an argument position, or -1.
struct ArrayExtent {
  enum class Form : std::int8_t { none, scalar, vector, matrix, band, packed };
  Form form;
  std::int8_t pointer, rows, cols, stride, batchStride, below, above;
  std::int8_t dataType;  ///< If not -1, this argument determines the element size.
  std::int8_t elementSize;
  bool isWritten, isPointerArray, isContiguousBatch;
  std::array<bool, 2> isOnHost;  ///< By pointer mode.
  std::int8_t fixedLength, lengthLimit;
};

/// What the recorder needs of a routine's descriptor, so that it need not link the engine.
struct RoutineExtents {
  bool isEnabled;
  std::int8_t batchCount, computeType, outputType;
  std::array<std::int8_t, 2> flags;  ///< The flag arguments that affect array shapes.
  /// Index bits 0 and 1 are set if the corresponding `flags` argument is nonzero, and bit 2 for a `_64` call.
  std::array<std::array<ArrayExtent, 5>, 8> arrays;
};

struct Limits {
  bool argumentsOnly = false;
  Index skipCount = 0;          ///< The number of initial calls that record no data.
  Index maxCallsPerSite = 100;  ///< Calls that record data, for each call site and set of sizes.
  Index maxCallBytes = Index{512} << 20;
  Index maxDiskBytes = Index{4} << 30;
};

/// The call that a thread is executing.
struct alignas(64) ActiveCall {
  std::atomic<Index> number;  ///< 0 if no call is active.
  Id site, duplicateOf;       ///< `duplicateOf` is the recorded call that this one repeats.
  RoutineId routine;
};

/// Zero-initialized.
struct ControlBlock {
  using Count = std::atomic<Index>;
  using PathBuffer = std::array<char, 256>;
  static constexpr Index maxRecordedCalls = 250'000;
  static constexpr int dataTypeCount = 32, computeTypeCount = 96;

  Index structSize;
  PathBuffer filePath;
  Index fileDevice, fileInode;
  Limits limits;
  std::array<RoutineExtents, static_cast<int>(RoutineId::count)> routines;
  std::array<std::int8_t, dataTypeCount> typeSizes;
  std::array<std::array<std::int8_t, dataTypeCount>, computeTypeCount> scalarSizes;

  pthread_mutex_t appendMutex;
  Count fileEnd;  ///< The end offset of the last complete record.
  std::atomic<bool> isClosed;
  std::atomic<int> writeError;

  Count callCount, recordedCallCount, filteredCount, droppedCount, libraryCallCount;
  Count processCount, threadCount, cudaInitCount, cublasLoadCount;
  std::array<Count, unanalysedNames.size()> unanalysedCounts;
  std::array<Count, static_cast<int>(RoutineId::count)> legacyCounts;  ///< Calls without a handle.
  enum class CopyTrackingError { none, noCupti, cuptiInUse };
  std::atomic<CopyTrackingError> copyTrackingError;
  std::array<ActiveCall, 1024> activeCalls;
  struct RepeatCounter {
    std::atomic<Id> call;
    Count count;
  };
  std::array<RepeatCounter, maxRecordedCalls> repeatCounters;

  /// Data recording stops first and call recording next, which reserves space for the closing records.
  Index getDataCapacity() const { return limits.maxDiskBytes - limits.maxDiskBytes / 8 - fileEnd; }
  Index getCallCapacity() const { return limits.maxDiskBytes - limits.maxDiskBytes / 16 - fileEnd; }

  /// Returns 0 if the record does not fit or cannot be written. After `isClosed`, requires `isClosing`.
  Id appendRecord(int file, Kind kind, std::string_view fields, bool isClosing = false) {
    // A partial record from a terminated process lies past `fileEnd`, and is overwritten.
    if (pthread_mutex_lock(&appendMutex) == EOWNERDEAD) pthread_mutex_consistent(&appendMutex);
    RecordHeader frame{kind, static_cast<Index>(fields.size())};
    const Index size = sizeof frame + fields.size();
    const std::array<iovec, 2> parts{{{&frame, sizeof frame}, {const_cast<char*>(fields.data()), fields.size()}}};
    Id id = 0;
    if (isClosing || (!isClosed && size <= limits.maxDiskBytes - limits.maxDiskBytes / 32 - fileEnd)) {
      const ssize_t writtenBytes = pwritev(file, parts.data(), parts.size(), fileEnd);
      if (writtenBytes == size)
        id = fileEnd.fetch_add(size);
      else
        writeError = writtenBytes < 0 ? errno : ENOSPC;
    }
    pthread_mutex_unlock(&appendMutex);
    return id;
  }
};

}  // namespace blascope::capture
