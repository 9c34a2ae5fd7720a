#pragma once

#include <future>

#include "engine/device/simulator/compiler/build_directory.h"
#include "engine/frontend/program/compiler/host_instrumenter.h"

namespace blascope::program {

struct BuildOptions {
  std::vector<std::string> sources;
  std::vector<std::string> includeDirectories, definitions, libraries;

  /// The -I and -D options.
  std::vector<std::string> getCompilerOptions() const;
};

/// The options that select a version of the language.
using Dialect = std::vector<std::string>;

/// An executable of a program's host code, and the PTX of its kernels. Building it runs none of its code.
class CompiledProgram {
 public:
  /// Throws InputError for a compile or link error, DeviceError and Cancelled. `task` must outlive the object.
  CompiledProgram(BuildOptions options, std::span<const simulator::CudaHeader> generatedHeaders,
                  const TaskContext& task);

  std::string getPath(std::string_view name) const { return directory_.getPath(name); }
  std::string getExecutable() const { return getPath("program"); }
  int getUnitCount() const { return static_cast<int>(units_.size()); }
  /// The sources, and then the program's own headers. Some may be listed twice.
  std::vector<std::string> getFiles() const;
  /// Null if `site` is invalid or unknown.
  const SitePosition* findSite(std::uint32_t site) const;
  /// Waits for the unit's device code, or compiles it. Throws as the constructor does.
  const std::string& getPtx(int unit) const { return units_.at(unit).ptx.get(); }

 private:
  struct Unit {
    std::vector<SitePosition> sites;
    std::vector<std::string> files;  ///< The source, and its headers that are not the system's.
    std::shared_future<std::string> ptx;
  };

  std::vector<std::string> getUnitArguments(int unit, const Dialect& dialect) const;
  std::string compileDeviceCode(int unit) const;
  void emitHostIr(int unit, const std::string& irPath, const std::vector<std::string>& headerArguments) const;
  void compileHostCode(int unit, const std::vector<std::string>& headerArguments);
  void linkProgram() const;

  BuildOptions options_;
  std::span<const simulator::CudaHeader> generatedHeaders_;
  const TaskContext& task_;
  std::string clang_;
  simulator::BuildDirectory directory_;
  std::vector<std::string> remapArguments_;  ///< They replace sources with rewritten copies.
  std::vector<Unit> units_;
};

}  // namespace blascope::program
