#pragma once

#include <deque>

#include "engine/frontend/capture/format.h"

// The records of a program that `blascope check` ran: its data, then a RunStep for each step, then one Run. The rules
// of format.h apply, so fields are appended only to those two. An index of -1 denotes nothing.
namespace blascope::capture {

struct SourceFile {
  std::string path, text;

  void visitFields(auto&& visit) { visit(path, text); }
};

/// A range of bytes in a SourceFile.
struct TextRange {
  Index begin = 0, end = 0;

  void visitFields(auto&& visit) { visit(begin, end); }
};

/// A call in the source, or an access by host code.
struct RunSite {
  Index file = -1, line = 0;
  TextRange call;                    ///< From its name to its closing parenthesis. Empty if it was not found.
  std::vector<TextRange> arguments;  ///< For a launch, those of the kernel.
  std::vector<TextRange> launchConfiguration;

  void visitFields(auto&& visit) { visit(file, line, call, arguments, launchConfiguration); }
};

/// An allocation, or a `__device__` or `__constant__` variable.
struct RunBuffer {
  enum class Space { device, managed, pinned, symbol };
  std::string name;  ///< An identifier. Several buffers may have the same.
  Space space = Space::device;
  Index address = 0, size = 0;
  Index site = -1;
  std::string type;          ///< An ElementType's name; empty if it is unknown.
  Index rows = 0, cols = 0;  ///< The first column-major matrix that a call or a 2D copy took it for, or 0.

  void visitFields(auto&& visit) { visit(name, space, address, size, site, type, rows, cols); }
};

struct BufferAccess {
  Index buffer = 0;
  bool isRead = false, isWritten = false;
  bool isOverwritten = false;  ///< Every byte is written.
  Index previousWriter = -1;   ///< The last step that wrote the buffer.
  /// The whole buffer. Empty if nothing has written it, or past the limit on the file's size. Uninitialized words hold
  /// program::poisonWord.
  Snapshot before, after;

  void visitFields(auto&& visit) { visit(buffer, isRead, isWritten, isOverwritten, previousWriter, before, after); }
};

struct StepArgument {
  Index value = 0;
  Index buffer = -1;  ///< Set if `value` is an address in or near a buffer.
  std::string bytes;  ///< A kernel's argument, or the value of a scalar that cuBLAS takes by address.

  void visitFields(auto&& visit) { visit(value, buffer, bytes); }
};

/// Where the program gives the value of one of a cublasLt call's parameters.
struct ArgumentOrigin {
  Index site = -1;            ///< For an attribute that was never set, the last call that changed its descriptor.
  Index argument = -1;        ///< Among the site's arguments; -1 for an attribute that was never set.
  Index descriptorSite = -1;  ///< Where an attribute's descriptor was created.

  void visitFields(auto&& visit) { visit(site, argument, descriptorSite); }
};

/// A variable such as alpha whose value a call does not get, since it takes the bytes as another type.
struct MistypedScalar {
  Index argument = 0;  ///< Among RunStep::arguments.
  std::string type;    ///< The name of the variable's ElementType.
  std::string bytes;

  void visitFields(auto&& visit) { visit(argument, type, bytes); }
};

struct RunStep {
  static constexpr Kind kind = Kind::runStep;
  /// `host` is an access by host code, which is a step only if it has a fault.
  enum class Action { other, allocation, release, upload, download, copy, fill, call, launch, synchronization, host };
  Action action = Action::other;
  std::string name;  ///< "cudaMemcpy", "cublasSgemm_64", or a kernel with its template arguments.
  Index site = -1;
  Index stream = 0;  ///< 0 is the default stream.
  std::string verdict;
  std::string description;              ///< "row-major: C = B*A; column-major: C = A*B", "80 bytes from A to dA"
  std::vector<StepArgument> arguments;  ///< Of a launch, or of a call without its handle.
  std::vector<BufferAccess> accesses;
  Index pointerMode = 0, mathMode = 0;
  std::vector<std::string> parameterTypes;  ///< Of a kernel. Empty if it is `extern "C"`.
  std::vector<Index> launchConfiguration;   ///< The grid's x, y and z, the block's, and the dynamic shared bytes.
  std::string narrowestType;                ///< "TF32", "f16" or "bf16", if the step rounds to it.
  std::vector<ArgumentOrigin> origins;      ///< Of a cublasLt call: one for each of `arguments`.
  std::vector<MistypedScalar> mistypedScalars;

  bool isComputation() const { return action == Action::call || action == Action::launch; }
  void visitFields(auto&& visit) {
    visit(action, name, site, stream, verdict, description, arguments, accesses, pointerMode, mathMode, parameterTypes,
          launchConfiguration, narrowestType, origins, mistypedScalars);
  }
};

struct RunFinding {
  std::string kind, verdict;  ///< `verdict` is empty for a note.
  std::string message;
  Index step = -1;
  Index file = -1;
  std::vector<Index> lines;  ///< Up to four: where it takes effect, and then where it comes from.
  Index repeatCount = 0;     ///< Later occurrences at the same site.
  std::vector<std::string> consequences;

  void visitFields(auto&& visit) { visit(kind, verdict, message, step, file, lines, repeatCount, consequences); }
};

/// A result that the program downloads, and what it was compared with.
struct RunOutput {
  Index buffer = -1, step = -1;  ///< `buffer` is -1 for a result that a call returns to the host.
  std::string verdict;
  std::string formula;  ///< Empty if there is no specification, or only the values of a CPU reference.
  std::string summary;

  void visitFields(auto&& visit) { visit(buffer, step, verdict, formula, summary); }
};

/// A change to the source whose calls or launches have been run, and have matched.
struct RunFix {
  std::string summary;
  std::string patch;  ///< A unified diff. Empty if the change is not one of arguments or of a kernel's lines.
  std::string code;   ///< The corrected calls, in the syntax of a case.
  std::string proof;

  void visitFields(auto&& visit) { visit(summary, patch, code, proof); }
};

struct Run {
  static constexpr Kind kind = Kind::run;
  std::vector<SourceFile> files;  ///< Those that were compiled, and then those of the program's headers that it used.
  std::vector<std::string> sources, compilerOptions, arguments;
  std::vector<RunSite> sites;
  std::vector<RunBuffer> buffers;
  bool isGpu = false;
  std::string deviceName, deviceDetail;
  Index exitStatus = 0, signal = 0;
  std::string standardOutput, standardError;
  Index stepCount = 0;  ///< It exceeds the number of RunStep records past the limit on them.
  /// The name of a Verdict, or "unchecked" if the run was stopped before it found a fault.
  std::string verdict;
  std::string summary;
  std::string stopReason;            ///< Why the program did not run to its end: a limit, or what is not simulated.
  std::vector<RunFinding> findings;  ///< The earliest root cause first.
  std::vector<RunOutput> outputs;
  RunFix fix;
  std::vector<std::string> notes;

  /// Empty if `range` is, or if `site` has no file.
  std::string_view getText(const RunSite& site, TextRange range) const {
    return site.file < 0 ? "" : std::string_view(files[site.file].text).substr(range.begin, range.end - range.begin);
  }
  void visitFields(auto&& visit) {
    visit(files, sources, compilerOptions, arguments, sites, buffers, isGpu, deviceName, deviceDetail, exitStatus,
          signal, standardOutput, standardError, stepCount, verdict, summary, stopReason, findings, outputs, fix,
          notes);
  }
};

/// True if every index and range is valid.
bool isValidRun(const Run& run, const std::deque<RunStep>& steps);

}  // namespace blascope::capture
