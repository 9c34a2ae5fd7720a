#pragma once

#include <optional>
#include <vector>

#include "engine/model/blas/routine.h"

namespace blascope {

enum class MemorySpace { device, host };

struct Pointer {
  int buffer = -1;   ///< The operand's index; -1 is a null pointer.
  Index offset = 0;  ///< In bytes.

  bool operator==(const Pointer&) const = default;
};

struct Argument {
  Index integer = 0;               ///< A size, stride or enumeration.
  Pointer pointer;                 ///< An array, result or scalar.
  std::optional<Complex> literal;  ///< A host scalar of the correct type, instead of `pointer`.

  bool operator==(const Argument&) const = default;
};

/// One cuBLAS call, with the modes of its handle.
struct Call {
  const Routine* routine = nullptr;
  bool uses64BitIndices = false;
  std::vector<Argument> arguments;               ///< One for each of the family's params.
  MemorySpace scalarMemory = MemorySpace::host;  ///< The pointer mode.
  int mathMode = cublas::defaultMath;

  const Family& getFamily() const { return *routine->family; }
  const Argument& operator[](Param param) const { return arguments.at(getFamily().getParamIndex(param)); }
  Argument& operator[](Param param) { return arguments.at(getFamily().getParamIndex(param)); }
  /// The value of `param`, or `fallback` if the routine has no such parameter.
  Index getInteger(Param param, Index fallback = 1) const {
    const int position = getFamily().getParamIndex(param);
    return position < 0 ? fallback : arguments[position].integer;
  }

  bool operator==(const Call&) const = default;
};

/// cuBLAS's status codes, plus a timeout and a crash, which it cannot report.
enum class Status { timeout = -2, crash = -1, success = 0, invalidValue = 7, notSupported = 15 };

/// For example "CUBLAS_STATUS_SUCCESS" or "crash".
std::string_view getName(Status status);
constexpr bool isRejection(Status status) { return status > Status::success; }

}  // namespace blascope
