#include "engine/frontend/program/compiler/program_compiler.h"

#include <algorithm>
#include <ranges>

#include "engine/core/base/files.h"
#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/device/simulator/compiler/clang_process.h"
#include "engine/device/simulator/compiler/diagnostics.h"
#include "engine/frontend/program/protocol.h"
#include "engine/frontend/program/source_text.h"

namespace blascope::program {
namespace {

constexpr std::size_t maxUnitCount = 256;

[[noreturn]] void throwCompileErrors(const std::vector<simulator::CompileDiagnostic>& errors) {
  throw InputError("the program does not compile\n{}",
                   joinStrings(transformToVector(errors,
                                                 [](const simulator::CompileDiagnostic& error) {
                                                   if (error.location.line == 0) return error.message;
                                                   return fmt::format("{}:{}: error: {}",
                                                                      normalizePath(error.location.file),
                                                                      error.location.line, error.message);
                                                 }),
                               "\n"));
}

bool isCSource(const std::string& source) { return source.ends_with(".c"); }

/// Calls `compile`, which returns the errors, until a dialect has none. Throws InputError with the last one's errors,
/// and DeviceError.
void compileInFirstDialect(const std::string& source, const auto& compile) try {
  static const std::vector<Dialect> cDialects{{"-std=gnu17", "-Werror=implicit-function-declaration"}};
  // C++17 is nvcc's default. The macro omits the special functions from <cmath>, which are most of its compile time.
  static const std::vector<Dialect> cppDialects{{"-std=gnu++17", "-D_GLIBCXX_BITS_SPECFUN_H"}, {"-std=gnu++20"}};
  std::vector<simulator::CompileDiagnostic> errors;
  for (const Dialect& dialect : isCSource(source) ? cDialects : cppDialects)
    if ((errors = compile(dialect)).empty()) return;
  throwCompileErrors(errors);
} catch (const simulator::UnsupportedError& error) {
  throw DeviceError("{}",
                    formatUnsupportedFeature(error.feature, normalizePath(error.location.file), error.location.line));
}

/// Rewrites `<< <…>> >`, which nvcc accepts as a launch, without moving any other token.
std::string joinLaunchBrackets(std::string text) {
  for (std::size_t open = 0; (open = text.find("<< <", open)) != std::string::npos; ++open)
    if (const std::size_t close = text.find(">> >", open);
        close < text.find(';', open) && !trimWhitespace(std::string_view(text).substr(0, open)).ends_with("operator"))
      text.replace(open, 4, "<<< ").replace(close, 4, ">>> ");
  return text;
}

/// True also if `text` includes another source file, which may define it.
bool mayDefineMain(const std::string& text) {
  return containsIdentifier(text, "main") || text.contains(".cu\"") || text.contains(".cpp\"");
}

/// The prerequisites of a make rule.
std::vector<std::string> parseDependencies(std::string_view rule) {
  std::vector<std::string> files;
  std::string file;
  for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (isAnyOf(pair, {"\\ ", "\\#", "$$"})) {
      file += rule[++i];
    } else if (rule[i] != ' ' && rule[i] != '\n' && pair != "\\\n") {
      file += rule[i];
    } else if (const std::string path = std::exchange(file, "");
               !path.empty() && !path.starts_with(simulator::cudaHeaderDirectory)) {
      files.push_back(normalizePath(path));
    }
  }
  return files;
}

}  // namespace

std::vector<std::string> BuildOptions::getCompilerOptions() const {
  std::vector<std::string> options;
  for (const std::string& directory : includeDirectories) options.push_back("-I" + directory);
  for (const std::string& definition : definitions) options.push_back("-D" + definition);
  return options;
}

CompiledProgram::CompiledProgram(BuildOptions options, std::span<const simulator::CudaHeader> generatedHeaders,
                                 const TaskContext& task)
    : options_(std::move(options)), generatedHeaders_(generatedHeaders), task_(task) {
  if (options_.sources.size() > maxUnitCount) throw InputError("a program may have {} source files", maxUnitCount);
  const std::vector<std::string> texts = transformToVector(options_.sources, readSourceFile);
  if (std::ranges::none_of(texts, mayDefineMain))
    throw InputError("{0} has no main function. For a fragment, use `blascope import {0} -o case.toml`",
                     options_.sources.at(0));
  const auto clang = simulator::findClang();
  if (!clang) throw DeviceError("checking a program needs clang++-22 or later on PATH");
  clang_ = *clang;
  task.beginStage("Compiling");
  for (const auto& [unit, text] : std::views::enumerate(texts))
    if (const std::string joined = joinLaunchBrackets(text); joined != text)
      remapArguments_.insert(remapArguments_.end(), {"-Xclang", "-remap-file", "-Xclang",
                                                     options_.sources[unit] + ";" +
                                                         directory_.writeText(fmt::format("unit{}.cu", unit), joined)});
  for (const auto& [unit, text] : std::views::enumerate(texts)) {
    // A kernel in the file itself is certain to be needed, unlike one in a header.
    const bool startsNow = text.contains("<<<") && texts.size() <= 4;
    units_.push_back({.ptx = std::async(startsNow ? std::launch::async : std::launch::deferred,
                                        [this, unit] { return compileDeviceCode(static_cast<int>(unit)); })});
  }
  const std::vector<std::string> headerArguments = directory_.writeHeaders(true, generatedHeaders_);
  parallelFor(getUnitCount(), [&](Index unit) { compileHostCode(static_cast<int>(unit), headerArguments); });
  linkProgram();
}

std::vector<std::string> CompiledProgram::getUnitArguments(int unit, const Dialect& dialect) const {
  // An installed toolkit's headers would take the place of Blascope's.
  BuildOptions options = options_;
  std::erase_if(options.includeDirectories, [](const std::filesystem::path& directory) {
    std::error_code error;
    return std::filesystem::exists(directory / "cuda_runtime.h", error);
  });
  std::vector<std::string> arguments = options.getCompilerOptions();
  arguments.append_range(dialect);
  arguments.append_range(remapArguments_);
  arguments.insert(arguments.end(), {"-Xclang", "-target-sdk-version=12.0", fmt::format("-cuid=unit{}", unit),
                                     fmt::format("-D__BLASCOPE_CONTROL_ADDRESS={}UL", controlAddress),
                                     fmt::format("-D__BLASCOPE_DEVICE_BASE={}UL", deviceBase),
                                     fmt::format("-D__BLASCOPE_DEVICE_SIZE={}UL", mappedBase - deviceBase),
                                     fmt::format("-D__BLASCOPE_POISON={}U", poisonWord), "-include",
                                     isCSource(options_.sources[unit]) ? "blascope/host_hooks.h" : "cuda_runtime.h",
                                     "-include", options_.sources[unit]});
  return arguments;
}

std::string CompiledProgram::compileDeviceCode(int unit) const {
  simulator::Compilation compilation;
  compileInFirstDialect(options_.sources[unit], [&](const Dialect& dialect) {
    compilation = simulator::compileSource({.allowsHostFiles = true,
                                            .clangArguments = getUnitArguments(unit, dialect),
                                            .generatedHeaders = generatedHeaders_},
                                           task_);
    return compilation.errors;
  });
  return std::move(compilation.ptx);
}

void CompiledProgram::emitHostIr(int unit, const std::string& irPath,
                                 const std::vector<std::string>& headerArguments) const {
  const std::string logName = fmt::format("unit{}.log", unit);
  std::vector<std::string> options{clang_, "-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"};
  if (isCSource(options_.sources[unit]))
    options.insert(options.end(), {"-x", "c"});
  else
    options.insert(options.end(),
                   {"-x", "cuda", "--cuda-host-only", "--cuda-gpu-arch=sm_80", "-nocudainc", "-nocudalib",
                    "--cuda-path=/nonexistent", "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
                    directory_.writeText(fmt::format("unit{}.bin", unit), std::to_string(unit))});
  // People debug with nvcc's unoptimised host code, which tolerates these kinds of undefined behaviour.
  options.insert(options.end(), {"-fno-strict-aliasing", "-fwrapv", "-fno-strict-return", "-fno-finite-loops",
                                 "-fno-delete-null-pointer-checks", "-ffp-contract=off"});
  // -Wno-everything also accepts what clang rejects by default and nvcc does not, such as narrowing.
  options.insert(options.end(),
                 {"-ftrivial-auto-var-init=pattern", "-ftrivial-auto-var-init-max-size=8", "-gline-tables-only",
                  "-fdebug-compilation-dir=.", "-D__BLASCOPE_SIMULATOR__", "-Wno-everything", "-fno-caret-diagnostics",
                  "-fno-show-column", "-fno-crash-diagnostics"});
  options.append_range(headerArguments);
  compileInFirstDialect(options_.sources[unit], [&](const Dialect& dialect) {
    std::vector<std::string> command = options;
    command.append_range(getUnitArguments(unit, dialect));
    command.insert(command.end(), {"-MMD", "-MT", "unit", "-MF", irPath + ".d", "-o", irPath, "-"});
    return simulator::runClang(command, "/dev/null", getPath(logName), task_)
               ? std::vector<simulator::CompileDiagnostic>()
               : simulator::parseDiagnostics(directory_.readText(logName), true);
  });
}

void CompiledProgram::compileHostCode(int unit, const std::vector<std::string>& headerArguments) {
  const std::string irName = fmt::format("unit{}.ll", unit), logName = fmt::format("unit{}.log", unit);
  emitHostIr(unit, getPath(irName), headerArguments);
  units_[unit].files = parseDependencies(directory_.readText(irName + ".d"));
  InstrumentedUnit instrumented = instrumentHostCode(directory_.readText(irName), unit, units_[unit].files);
  directory_.writeText(irName, instrumented.ir);
  units_[unit].sites = std::move(instrumented.sites);
  if (!simulator::runClang({clang_, "-O1", "-c", "-w", getPath(irName), "-o", getPath(fmt::format("unit{}.o", unit))},
                           "/dev/null", getPath(logName), task_))
    throw DeviceError("clang cannot compile the host code of {}: {}", options_.sources[unit],
                      directory_.readText(logName).substr(0, 600));
}

void CompiledProgram::linkProgram() const {
  const std::filesystem::path libraryDirectory = getProgramDirectory().parent_path() / "lib";
  const std::filesystem::path runtime = libraryDirectory / "libblascope-runtime.so";
  if (!std::filesystem::exists(runtime)) throw DeviceError("{} is missing", runtime.string());
  // lib/blascope holds a C++ runtime if the system's is too old for Blascope's compiler.
  std::vector<std::string> command{clang_, "-o", getExecutable(), "-pthread"};
  for (const std::filesystem::path& directory : {libraryDirectory, libraryDirectory / "blascope"})
    command.insert(command.end(), {"-Xlinker", "-rpath", "-Xlinker", directory});
  for (int unit = 0; unit < getUnitCount(); ++unit) command.push_back(getPath(fmt::format("unit{}.o", unit)));
  command.push_back(runtime);
  for (const std::string& library : options_.libraries)
    if (!library.starts_with("cu") && library != "nvToolsExt") command.push_back("-l" + library);
  if (simulator::runClang(command, "/dev/null", getPath("link.log"), task_)) return;
  std::vector<std::string> errors;
  const std::string log = directory_.readText("link.log");
  for (const auto part : std::views::split(log, '\n'))
    for (const std::string_view key : {"undefined reference", "multiple definition", "cannot find"})
      if (const std::string_view line(part); line.contains(key) && errors.size() < 8)
        if (const std::string error(line.substr(line.find(key), 200)); !std::ranges::contains(errors, error))
          errors.push_back(error);
  throw InputError("the program does not link; give all its source files, and its libraries with -l\n{}",
                   errors.empty() ? log.substr(0, 600) : joinStrings(errors, "\n"));
}

std::vector<std::string> CompiledProgram::getFiles() const {
  std::vector<std::string> files = transformToVector(options_.sources, normalizePath);
  for (const Unit& unit : units_) files.append_range(unit.files);
  return files;
}

const SitePosition* CompiledProgram::findSite(std::uint32_t site) const {
  const std::size_t unit = site >> siteIndexBits, index = site % (1U << siteIndexBits);
  return unit < units_.size() && index >= 1 && index <= units_[unit].sites.size() ? &units_[unit].sites[index - 1]
                                                                                  : nullptr;
}

}  // namespace blascope::program
