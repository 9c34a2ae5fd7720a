#include "engine/device/simulator/compiler/clang_process.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <system_error>
#include <thread>

#include "engine/core/base/subprocess.h"
#include "engine/device/simulator/compiler.h"

namespace blascope::simulator {
namespace {

constexpr int newestVersion = 30, oldestVersion = 22;

/// For a clang++ with no version in its name. Its resource directory is named after its major version.
bool isRecentClang(const std::filesystem::path& program) {
  std::error_code error;
  const std::filesystem::path prefix = std::filesystem::canonical(program, error).parent_path().parent_path();
  for (int version = oldestVersion; version <= newestVersion; ++version)
    for (const char* library : {"lib", "lib64"})
      if (std::filesystem::exists(prefix / library / "clang" / std::to_string(version), error)) return true;
  return false;
}

}  // namespace

bool runClang(const std::vector<std::string>& command, const std::filesystem::path& inputFile,
              const std::filesystem::path& logFile, const TaskContext& task) try {
  Subprocess clang(
      command,
      {.inputFile = inputFile,
       .outputFile = logFile,
       .resourceLimits = {{RLIMIT_AS, 4ULL << 30}, {RLIMIT_FSIZE, 256 << 20}, {RLIMIT_CPU, 60}, {RLIMIT_CORE, 0}}});
  std::optional<Subprocess::Termination> termination;
  // The interval grows with the time taken, since each wakeup costs CPU time.
  for (int microseconds = 500; !(termination = clang.pollTermination());
       microseconds = std::min(microseconds + microseconds / 50, 20'000)) {
    task.throwIfStopped();
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  }
  task.throwIfStopped();
  if (termination->signal != 0)
    throw DeviceError("clang was ended by signal {}; its limits are 60 s and 4 GiB", termination->signal);
  return termination->exitStatus == 0;
} catch (const std::system_error& error) {
  throw DeviceError("{}", error.what());
}

std::optional<std::filesystem::path> findClang() {
  const char* const searchPath = std::getenv("PATH");
  for (int version = newestVersion; version >= oldestVersion - 1 && searchPath != nullptr; --version) {
    const std::string name = version >= oldestVersion ? fmt::format("clang++-{}", version) : "clang++";
    for (const auto directory : std::views::split(std::string_view(searchPath), ':')) {
      std::filesystem::path path = std::filesystem::path(std::string_view(directory)) / name;
      if (path.is_absolute() && access(path.c_str(), X_OK) == 0 && (version >= oldestVersion || isRecentClang(path)))
        return path;
    }
  }
  return std::nullopt;
}

}  // namespace blascope::simulator
