#pragma once

#include <optional>

#include "app/preload/lt_reader.h"

namespace blascope::capture {

/// The state shared by all calls of one hook from one return address.
class CallSite {
 public:
  /// Acquires the dynamic loader's lock.
  CallSite(const Hook& hook, const void* caller);

  void* getRealFunction() const { return realFunction_; }
  int forwardCall(const RawArguments& arguments) const;
  /// Stores the routine, `arguments`, and the handle's stream and modes in `call`.
  void describeCall(const RawArguments& arguments, CallStart& call) const;
  /// The arrays of `call`, which `describeCall` has filled.
  std::vector<ArraySpan> listArrays(const ControlBlock& control, const CallStart& call) const;
  /// A key that identifies the sizes, strides and flags.
  std::string makeSizesKey(const CallStart& call) const;

  Site location;
  bool isInNvidiaLibrary;
  Id id = 0;

 private:
  const Hook& hook_;
  void* realFunction_;
  void *getStream_ = nullptr, *getPointerMode_ = nullptr, *getMathMode_ = nullptr, *getAtomicsMode_ = nullptr;
  std::optional<LtReader> ltReader_;
  std::uint64_t narrowArguments_ = 0, pointerArguments_ = 0;
};

}  // namespace blascope::capture
