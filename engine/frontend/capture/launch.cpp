#include "engine/frontend/capture/launch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <set>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/subprocess.h"
#include "engine/core/base/text.h"
#include "engine/frontend/capture/extent_table.h"
#include "engine/frontend/capture/source_locations.h"
#include "engine/model/blas/routine.h"

namespace blascope::capture {
namespace {

namespace fs = std::filesystem;

std::string formatSystemError(int error = errno) { return std::generic_category().message(error); }

/// The path by which the program's processes can open `file`, even if it is unlinked.
std::string getDescriptorPath(int file) { return fmt::format("/proc/{}/fd/{}", getpid(), file); }

fs::path findRecorderLibrary() {
  fs::path library = getProgramDirectory().parent_path() / "lib/libblascope-capture.so";
  if (!fs::exists(library)) throw InputError("the recorder is missing: there is no {}", library.string());
  return library;
}

/// A new file that only the user can read. It replaces `output` once the program has started.
class TemporaryCaptureFile {
 public:
  explicit TemporaryCaptureFile(const fs::path& output) {
    if (!output.empty()) target_ = fs::weakly_canonical(fs::absolute(output));
    if (fs::exists(target_) && !(fs::is_regular_file(target_) && (fs::is_empty(target_) || isCaptureFile(target_))))
      throw InputError("{} exists and is not a capture, so it is not overwritten", output.string());
    path_ = (output.empty() ? fs::temp_directory_path() / "blascope-capture" : target_).string() + ".XXXXXX";
    descriptor_ = mkostemp(path_.data(), O_CLOEXEC);
    if (descriptor_ < 0)
      throw InputError("cannot write {}: {}", output.empty() ? path_ : output.string(), formatSystemError());
  }
  TemporaryCaptureFile(const TemporaryCaptureFile&) = delete;
  TemporaryCaptureFile& operator=(const TemporaryCaptureFile&) = delete;
  ~TemporaryCaptureFile() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  FileDescriptor getDescriptor() const { return FileDescriptor(descriptor_); }
  void commit() {
    if (target_.empty() ? unlink(path_.c_str()) : rename(path_.c_str(), target_.c_str()))
      fmt::print(stderr, "blascope: the capture is in {}: {}\n", path_, formatSystemError());
    path_.clear();
  }

 private:
  fs::path target_;
  std::string path_;
  int descriptor_;
};

struct ControlBlockDeleter {
  void operator()(ControlBlock* control) const { munmap(control, sizeof(ControlBlock)); }
};

std::unique_ptr<ControlBlock, ControlBlockDeleter> makeControlBlock(int memory, int file,
                                                                    const LaunchOptions& options) {
  void* mapped = ftruncate(memory, sizeof(ControlBlock)) == 0
                     ? mmap(nullptr, sizeof(ControlBlock), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED) throw InputError("cannot share memory with the program: {}", formatSystemError());
  std::unique_ptr<ControlBlock, ControlBlockDeleter> control(static_cast<ControlBlock*>(mapped));
  control->structSize = sizeof(ControlBlock);
  control->limits = options.limits;
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0)  // Writing past this limit would kill the program.
    control->limits.maxDiskBytes = std::min<rlim_t>(control->limits.maxDiskBytes, limit.rlim_cur);
  fillExtentTable(*control, options.only);
  getDescriptorPath(file).copy(control->filePath.data(), control->filePath.size() - 1);
  struct stat status{};
  fstat(file, &status);
  control->fileDevice = static_cast<Index>(status.st_dev);
  control->fileInode = static_cast<Index>(status.st_ino);
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&control->appendMutex, &attributes);

  const std::string header = std::string(magic) + encodeRecord(formatVersion);
  control->fileEnd = firstRecordOffset;
  if (write(file, header.data(), header.size()) != firstRecordOffset ||
      control->appendRecord(file, Kind::start, encodeRecord(Start{std::string(getVersion()), options.command})) == 0)
    throw InputError("cannot write the capture: {}", formatSystemError());
  return control;
}

class Environment {
 public:
  Environment() {
    for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  }

  std::string getVariable(const std::string& name) {
    const auto found = find(name);
    return found == entries.end() ? "" : found->substr(name.size() + 1);
  }
  void setVariable(const std::string& name, const std::string& value) {
    const auto found = find(name);
    (found == entries.end() ? entries.emplace_back() : *found) = name + "=" + value;
  }
  void prependToVariable(const std::string& name, const std::string& value) {
    const std::string oldValue = getVariable(name);
    setVariable(name, oldValue.empty() ? value : value + ":" + oldValue);
  }

  std::vector<std::string> entries;

 private:
  std::vector<std::string>::iterator find(const std::string& name) {
    return std::ranges::find_if(entries, [&](const std::string& entry) { return entry.starts_with(name + "="); });
  }
};

Subprocess startProgram(const std::vector<std::string>& command, const Environment& environment) try {
  return Subprocess(command, {.environment = environment.entries});
} catch (const std::system_error& error) {
  throw InputError("{}", error.what());
}

/// While this object exists, signals are forwarded to the program, so that the calls are still reported.
class SignalRelay {
 public:
  SignalRelay() {
    struct sigaction relay{};
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    relay.sa_sigaction = [](int signal, siginfo_t* info, void*) {
      // The terminal has already sent its signal to the program.
      if (programPid > 0 && info->si_code != SI_KERNEL && info->si_pid != programPid) kill(programPid, signal);
    };
    for (std::size_t i = 0; i < signals.size(); ++i)
      if (sigaction(signals[i], nullptr, &previousActions_[i]) == 0 && previousActions_[i].sa_handler != SIG_IGN)
        sigaction(signals[i], &relay, nullptr);
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    programPid = 0;
    for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previousActions_[i], nullptr);
  }

  static inline std::atomic<pid_t> programPid = 0;

 private:
  static constexpr std::array signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  std::array<struct sigaction, signals.size()> previousActions_{};
};

/// A thread may have terminated inside an unrecorded call: a duplicate, or one with an invalid handle.
void recordUnfinishedCalls(ControlBlock& control, Capture& capture) {
  std::set<Index> recorded;
  for (const CapturedCall& call : capture.calls) recorded.insert(call.start.number);
  for (const ActiveCall& activeCall : control.activeCalls) {
    const Index number = activeCall.number;
    if (number == 0 || recorded.contains(number) || activeCall.routine >= RoutineId::count) continue;
    CallStart call{.site = activeCall.site,
                   .routine = std::string(getRoutines()[static_cast<int>(activeCall.routine)].name),
                   .dataStatus = DataStatus::notRequested};
    if (const CapturedCall* original = capture.findCall(activeCall.duplicateOf)) call = original->start;
    call.number = number;
    control.appendRecord(capture.getDescriptor(), Kind::call, encodeRecord(call), true);
  }
}

End makeEndRecord(const ControlBlock& control, Subprocess::Termination termination, std::string copyTrackingError) {
  End end{.exitStatus = termination.exitStatus,
          .signal = termination.signal,
          .filteredCount = control.filteredCount,
          .droppedCount = control.droppedCount,
          .libraryCallCount = control.libraryCallCount,
          .processCount = control.processCount,
          .cudaInitCount = control.cudaInitCount,
          .cublasLoadCount = control.cublasLoadCount,
          .copyTrackingError = std::move(copyTrackingError),
          .writeError = control.writeError != 0 ? formatSystemError(control.writeError) : ""};
  for (Index i = 0; i < std::min<Index>(control.recordedCallCount, ControlBlock::maxRecordedCalls); ++i)
    if (const ControlBlock::RepeatCounter& counter = control.repeatCounters[i]; counter.count > 0)
      end.repeats.push_back({counter.call, counter.count});
  for (std::size_t i = 0; i < unanalysedNames.size(); ++i)
    if (control.unanalysedCounts[i] > 0)
      end.unanalysed.push_back({std::string(unanalysedNames[i]), control.unanalysedCounts[i]});
  for (std::size_t i = 0; i < control.legacyCounts.size(); ++i)
    if (control.legacyCounts[i] > 0)
      end.unanalysed.push_back({fmt::format("legacy {}", getRoutines()[i].name), control.legacyCounts[i]});
  if (control.copyTrackingError == ControlBlock::CopyTrackingError::noCupti)
    end.copyTrackingError = "the toolkit's libcupti.so was not found; add its directory to LD_LIBRARY_PATH";
  if (control.copyTrackingError == ControlBlock::CopyTrackingError::cuptiInUse)
    end.copyTrackingError = "another tool is using CUPTI";
  return end;
}

}  // namespace

Capture recordProgram(const LaunchOptions& options, const std::function<bool(const Capture&)>& onPoll) {
  const fs::path library = findRecorderLibrary();
  TemporaryCaptureFile temporaryFile(options.output);
  Capture capture(temporaryFile.getDescriptor());
  const int file = capture.getDescriptor();
  const FileDescriptor memory(memfd_create("blascope-capture", MFD_CLOEXEC));
  const auto control = makeControlBlock(memory.get(), file, options);

  // The loader splits LD_PRELOAD at spaces and colons, and supports no quoting.
  const FileDescriptor libraryFile(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string preload = library.string().find_first_of(" :") == std::string::npos
                                  ? library.string()
                                  : getDescriptorPath(libraryFile.get());
  Environment environment;
  environment.setVariable(controlVariable, getDescriptorPath(memory.get()));
  environment.prependToVariable("LD_PRELOAD", preload);
  // Otherwise ASan aborts when a library is preloaded.
  environment.prependToVariable("ASAN_OPTIONS", "verify_asan_link_order=0");
  std::string copyTrackingError = options.trackCopies ? "" : "--no-copies was given";
  if (!environment.getVariable("CUDA_INJECTION64_PATH").empty())
    copyTrackingError = "CUDA_INJECTION64_PATH names another tool";
  if (copyTrackingError.empty()) environment.setVariable("CUDA_INJECTION64_PATH", preload);

  std::optional<Subprocess::Termination> termination;
  {
    const SignalRelay relay;
    Subprocess program = startProgram(options.command, environment);
    SignalRelay::programPid = program.getPid();
    std::signal(SIGCHLD, SIG_DFL);  // Ignoring SIGCHLD would discard the exit status.
    temporaryFile.commit();
    while (!(termination = program.pollTermination())) {
      capture.readUpTo(control->fileEnd);
      if (!onPoll(capture)) usleep(2000);
    }
  }
  control->isClosed = true;
  // The append is rejected, but waits for any record that is being written.
  control->appendRecord(file, Kind::end, "");
  capture.readUpTo(control->fileEnd);
  recordUnfinishedCalls(*control, capture);
  for (const SourceLocation& location : findSourceLocations(capture.sites))
    control->appendRecord(file, Kind::location, encodeRecord(location), true);
  control->appendRecord(file, Kind::end, encodeRecord(makeEndRecord(*control, *termination, copyTrackingError)), true);
  std::ignore = ftruncate(file, control->fileEnd);
  capture.readUpTo(control->fileEnd);
  if (!capture.end)
    capture.addEndRecord(makeEndRecord(*control, *termination, copyTrackingError));  // The disk is full.
  return capture;
}

}  // namespace blascope::capture
