#pragma once

#include "engine/model/access/access.h"
#include "engine/model/kernel/launch.h"

namespace blascope {

/// A cause of undefined behaviour in one step. Only the first of each kind is recorded: by site and argument for calls,
/// and by operand for launches.
struct Hazard {
  enum class Kind {
    fault,          ///< See `fault`.
    outOfBounds,    ///< An access outside the allocation.
    notCopied,      ///< A read of elements beyond the uploaded bytes.
    padding,        ///< A read of bytes between the operand's elements.
    uninitialized,  ///< A read of an operand that has no initial values.
    alias,          ///< A write that races with a read: through `aliasedParam`, or by another thread.
    selfOverlap,    ///< Writes that race: of several elements, or by several threads, to one address.
  };
  /// The earliest such access of a launch, and the number of them.
  struct Threads {
    ThreadAccess first, other;  ///< `other` is the second access of a race.
    Index accessCount = 0;      ///< Saturates near `recorder::maxCount`.
    Index maxOverrunBytes = 0;  ///< For an out-of-bounds access: bytes beyond the allocation.
  };

  Kind kind;
  int step;
  Access access;           ///< A launch sets only `buffer`, and `writes` if the access is out of bounds.
  Index elementCount = 0;  ///< The number of affected elements of a call.
  Range bytes;             ///< From the first to the last of them; for a launch, the element at `threads->first`.
  Param aliasedParam = Param::none;
  std::optional<Fault> fault;
  std::optional<Threads> threads;  ///< Set if the step is a launch.

  bool readsUninitialized() const {
    return kind == Kind::notCopied || kind == Kind::padding || kind == Kind::uninitialized;
  }
};

}  // namespace blascope
