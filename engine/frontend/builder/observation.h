#pragma once

#include <deque>
#include <memory>

#include "engine/frontend/builder/questions.h"
#include "engine/frontend/builder/size_table.h"
#include "engine/model/blas/call.h"
#include "engine/model/case/resolved_operand.h"

// The input of CaseBuilder: calls and launches, with what source code or a recorded run shows of their buffers.
namespace blascope::frontend {

struct Function;
struct Variable;

struct Address {
  int buffer = -1;                     ///< -1 is null.
  Expr offset = makeLiteral(0);        ///< In elements.
  std::shared_ptr<Variable> variable;  ///< Set if this is the address of a variable.
};

struct Loop {
  Expr counter, first, condition, next;
  std::optional<Expr> count;  ///< The iteration count, if the counter increments by 1.
  int line = 0;

  Expr substituteFirst(const Expr& expr) const {
    return substituteVariable(expr, counter, isKnown(first) ? first : makeLiteral(0));
  }
};

/// The loop counter that represents the threads of a kernel that calls cuBLAS.
inline const Expr threadCounter = makeCounter("thread");

/// `height` lines of `width` bytes, `pitch` bytes apart, from byte `offset`.
struct ByteRegion {
  Expr offset = makeLiteral(0), width = makeLiteral(0), height = makeLiteral(1), pitch = makeLiteral(0);
  int line = 0;
  bool fillsTarget = false;  ///< The region is copied to a host buffer of exactly its size.
};

struct CopiedRegion {
  int buffer = -1;
  ByteRegion region;
};

/// What a buffer holds.
struct BufferContents {
  enum class Kind { uninitialized, unknown, formula, list };
  Kind kind = Kind::uninitialized;
  std::vector<Expr> values;  ///< A list of values, or one formula in the counters of `loops`.
  Expr index;                ///< The index of the element that the formula assigns.
  std::vector<Loop> loops;
  std::vector<ByteRegion> regions;  ///< The initialized bytes; empty means all.
  std::optional<Address> entries;   ///< For an array of pointers: the counterpart of `values`.
  int line = 0;
  bool isCopied = false;
  bool isOnlyStore = false;  ///< The buffer's only write is one assignment in `loops`.
  std::optional<HostFault> faultIfRead;
};

/// Evidence that a buffer is a matrix: `count` rows or columns of `length` elements, `pitch` apart.
struct LayoutHint {
  Expr count, length, pitch;
  Order order = Order::row;
  std::string description;  ///< "line 12 indexes it row-major"
  /// What the hint proves: nothing, the lines and their pitch, or also the storage order.
  enum class Evidence { none, pitch, order } evidence = Evidence::none;
};

/// What a run shows of the memory behind one pointer argument. Byte counts are from that pointer.
struct RecordedMemory {
  std::vector<Expr> countFactors;       ///< Empty unless the argument's elements are exactly one allocation.
  std::optional<Index> availableBytes;  ///< To the end of the allocation.
  std::optional<Index> copiedBytes;     ///< Set if one copy is all that has written the allocation.
  Index accessedBytes = 0;
  Index pointerCount = 0;  ///< The entries of the array of pointers, if one is passed.
};

struct Allocation {
  std::string name, type;
  std::optional<MemorySpace> memory;
  std::optional<Expr> bytes;
  int line = 0;
  bool isScalar = false, isManaged = false;
  bool isLocal = false;  ///< An array inside a kernel.
  int pointee = -1;      ///< For a pointer array whose targets the code does not show: their placeholder buffer.
  BufferContents contents;
  std::optional<LayoutHint> layoutHint;
  std::vector<int> copyPeers;     ///< What it was copied from or to.
  int deviceCopy = -1;            ///< Made by OpenACC.
  bool isCopiedOut = false;       ///< OpenACC overwrites the host's copy with this one.
  std::size_t lastUse = 0;        ///< The number of sites before the last use, other than a free or an overwrite.
  int freeLine = 0;               ///< The line that frees the buffer before any site uses it.
  std::vector<ImportNote> notes;  ///< Reported if the buffer is an operand, or a copy peer of one.
  std::optional<RecordedMemory> recorded;  ///< Replaces `bytes` and the values of `contents`.
};

struct ArgumentValue {
  Expr number = makeUnknown();
  std::optional<Address> address;
  std::string codeOverride;  ///< What the code passes if that describes no operand: NULL, an alias or a negative size.
};

/// One cuBLAS call or kernel launch.
struct Site {
  std::string name, handle;
  int line = 0;
  std::optional<RoutineVariant> variant;
  std::vector<ArgumentValue> arguments;  ///< For cuBLAS, one for each of the family's params.
  std::vector<Loop> loops;
  std::map<std::string, Expr> modes;                 ///< By the function that set them.
  std::map<int, BufferContents> initialContents;     ///< By buffer.
  std::map<int, std::vector<ByteRegion>> downloads;  ///< Keyed by buffer; an empty list is the entire buffer.
  std::set<int> outputs;
  std::vector<HostFault> faults;
  bool isLegacy = false, isInKernel = false;
  std::vector<ImportNote> notes;

  const Function* kernel = nullptr;
  std::vector<Expr> launchShape;
  Expr threadCount;
  bool isSynthesized = false;           ///< Nothing launches the kernel.
  std::map<std::string, Expr> globals;  ///< The global values that the kernel reads.
  std::map<int, Expr> stores;           ///< What the kernel writes, by buffer.
  std::map<int, Expr> pitches;          ///< The multiplier of the row index, by buffer.

  /// Uninitialized if the site does not use `buffer`.
  const BufferContents& getContents(int buffer) const;
  /// `expr` with the counter of each loop at its first value.
  Expr substituteFirstIteration(Expr expr) const;
  /// True if an argument uses the loop's counter.
  bool dependsOn(const Loop& loop) const;
};

struct ProgramInfo {
  SizeTable sizes;
  std::deque<Allocation> buffers;
  std::vector<Site> sites;
  std::vector<ImportNote> notes;
  std::vector<HostFault> faults;
  std::vector<std::pair<CopiedRegion, CopiedRegion>> copies;  ///< Target and source.
  bool hasUploads = false;  ///< The source has host-to-device copies, so a missing one is significant.
  /// Reads a recorded buffer in the layout of `operand`. If it is null or returns nothing, the values are random.
  std::function<std::optional<Values>(int buffer, const Operand& operand, const SizeValues& sizes)> loadValues;
};

}  // namespace blascope::frontend
