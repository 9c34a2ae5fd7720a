#pragma once

#include <matio.h>

#include <mutex>

namespace blascope {

/// Exclusive access to matio, which is not thread-safe. It is loaded on first use: with HDF5 it loads about 35
/// libraries, which would add 7 ms to every startup.
class Matio {
 public:
  /// Throws InputError if matio is not installed.
  Matio();

  /// Throws InputError if matio has logged an error. It often returns partial data despite one.
  void requireNoError() const;

  decltype(&Mat_Open) open;
  decltype(&Mat_Close) close;
  decltype(&Mat_VarReadNextInfo) readNextInfo;
  decltype(&Mat_VarRead) read;
  decltype(&Mat_VarFree) release;

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace blascope
