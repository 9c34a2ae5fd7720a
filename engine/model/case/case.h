#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/core/matrix/fill.h"
#include "engine/model/blas/call.h"

namespace blascope {

enum class Triangle { all, lower, upper };

/// Numeric data of a case. Copies share the buffer, and two are equal when they share it.
struct Values {
  Matrix matrix;
  std::string file, array;    ///< The source file and array name, unless the values are inline in the case file.
  double printTolerance = 0;  ///< For observed values: the maximum rounding error of printing. 0 infers it.
  bool isExact = false;       ///< For observed values: they were not rounded by printing.

  bool operator==(const Values& other) const { return matrix.bytes == other.matrix.bytes && file == other.file; }
};

/// Compared bitwise, so that a case that contains NaN equals itself.
struct ElementEdits : std::map<ElementIndex, Complex> {
  using map::map;
  bool operator==(const ElementEdits& other) const;
};

/// An operand as the user specifies it. Each integer string is an expression of the sizes; empty selects the default.
struct Operand {
  std::string name;
  ElementType type = ElementType::f32;
  std::vector<std::string> shape;

  std::string
      fill;  ///< One of getFillKinds(), a number, or a formula in i, j and b. Empty, with no values, is uninitialized.
  std::optional<Values> values;
  ElementEdits elementEdits;  ///< Manual edits, which override `fill` or `values`.
  std::optional<Values> observed;
  Structure structure = Structure::general;

  std::optional<Order> order;
  std::string ld, inc, batchStride, offset;
  std::vector<std::string> strides, band;
  Triangle stored = Triangle::all;
  bool packed = false;
  MemorySpace memory = MemorySpace::device;
  std::string allocBytes, uploadBytes, downloadBytes;

  std::vector<std::string> pointers;  ///< If set, the operand is a pointer array; only `memory` also applies.

  void resetByteCounts() { allocBytes = uploadBytes = downloadBytes = ""; }
  bool isInitialized() const { return !fill.empty() || values || !elementEdits.empty() || !pointers.empty(); }
  bool operator==(const Operand&) const = default;
};

/// The state of the operation picker. It generates the formula and the shapes, and guides the derived code.
struct Operation {
  std::string routine = "gemm";  ///< A family's name.
  ElementType type = ElementType::f32;
  std::string alpha = "1", beta = "0";  ///< Numbers. For rot they are c and s.
  std::map<Param, int> flags;  ///< The formula's flags, not the call's. Absent flags are 0: N, lower, left, non-unit.
  bool tf32 = false;

  bool operator==(const Operation&) const = default;
};

/// An error in the host code that `import` found, and that the operands and `code` cannot express.
struct HostFault {
  enum class Kind { failedCopy, copy, lifetime, interface, deviceCall, indexing };
  Kind kind = Kind::copy;
  int line = 0;  ///< The line in the imported source.
  std::string message;

  auto operator<=>(const HostFault&) const = default;
};

using Sizes = std::vector<std::pair<std::string, std::string>>;

/// A value type: the expected formula, the operands' storage, and the calls.
struct Case {
  std::string title, lesson;
  std::string mean;
  Sizes sizes;  ///< Each an integer, or an expression of the others.
  std::vector<Operand> operands;
  std::uint64_t seed = 0;
  /// Values that the user did not specify and the host code does not determine: "mean", "A.order", "host_code".
  std::vector<std::string> assumed;
  std::vector<HostFault> hostFaults;

  std::string code;                        ///< If empty, correct code is derived.
  std::map<Param, std::string> arguments;  ///< Argument overrides for the last call of derived code.
  std::string kernel;
  std::optional<Operation> operation;
  std::string recording;  ///< Timings: the JSON of `blascope bench`, or the name of a bundled recording.

  /// Line numbers in the case file, keyed by "mean", "code", "kernel", "sizes" or "operand A", for error messages.
  struct Lines : std::map<std::string, int> {
    /// "line 7: ", for `lineOffset` lines after the line of `key`; empty if that is unknown.
    std::string formatPrefix(const std::string& key, int lineOffset = 0) const;
    bool operator==(const Lines&) const { return true; }
  } lines;

  /// The operand called `name`, or null if there is none.
  const Operand* findOperand(std::string_view name) const;
  Operand* findOperand(std::string_view name);
  void setSize(const std::string& name, std::string value);

  bool operator==(const Case&) const = default;
};

/// The keywords of a case file, in the order of each enumeration.
inline constexpr std::array<std::string_view, 2> orderNames{"col", "row"};
inline constexpr std::array<std::string_view, 2> memoryNames{"device", "host"};
inline constexpr std::array<std::string_view, 3> triangleNames{"all", "lower", "upper"};
inline constexpr std::array<std::string_view, 6> hostFaultNames{"failed-copy", "copy",        "lifetime",
                                                                "interface",   "device-call", "indexing"};
inline constexpr std::array<std::string_view, 7> structureNames{"general", "symmetric",  "hermitian", "lower",
                                                                "upper",   "unit-lower", "unit-upper"};

}  // namespace blascope
