#include "engine/device/cpu/simulator_modules.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/device/simulator/compiler.h"

namespace blascope {
namespace {

/// True if the source has no error of its own, but a requested name is not a kernel.
bool hasOnlyNameErrors(const simulator::Compilation& compilation) {
  return !compilation.errors.empty() &&
         std::ranges::all_of(compilation.errors, [](const auto& error) { return error.kernelIndex >= 0; });
}

void addTraits(KernelTraits& traits, const simulator::KernelTraits& kernel) {
  traits.usesSharedMemory |= kernel.usesSharedMemory;
  traits.usesDynamicSharedMemory |= kernel.usesDynamicSharedMemory;
  traits.usesAtomics |= kernel.usesAtomics;
  traits.usesTensorCores |= kernel.usesTensorCores;
  traits.usesApproximations |= kernel.usesApproximations;
  traits.hasHalfPrecisionSums |= kernel.addsIn16Bits;
  if (traits.reducedPrecision.empty() || kernel.reducedPrecision == "bf16")
    traits.reducedPrecision = kernel.reducedPrecision;
}

/// The check, its diagnosis and the inspector each have a device, and all compile the same source.
simulator::Compilation compileOnce(const std::string& source, const std::vector<std::string>& kernels,
                                   const TaskContext& task) {
  constexpr std::size_t maxCompilationCount = 8;
  using Key = std::pair<std::string, std::vector<std::string>>;
  using Entry = std::pair<Key, simulator::Compilation>;
  static std::mutex mutex;
  static std::list<Entry> compilations;
  Key key(source, kernels);
  std::unique_lock lock(mutex);
  if (const auto match = std::ranges::find(compilations, key, &Entry::first); match != compilations.end())
    return match->second;
  lock.unlock();
  simulator::Compilation compilation = simulator::compileSource({.source = source, .kernels = kernels}, task);
  lock.lock();
  compilations.emplace_front(std::move(key), compilation);
  if (compilations.size() > maxCompilationCount) compilations.pop_back();
  return compilation;
}

/// An #error or a static_assert that depends on the architecture is no error in the source.
void requireSimulatedArchitecture(const std::string& source, const simulator::CompileDiagnostic& error) {
  const std::string_view line = getSourceLine(source, error.location.line);
  if (source.contains("__CUDA_ARCH") && line.starts_with('#') ? line.contains("error")
                                                              : line.contains("static_assert(__CUDA_ARCH"))
    throw simulator::UnsupportedError(fmt::format("code for an architecture other than sm_80 ({})", error.message),
                                      error.location);
}

/// `kernels` are in the order of `instantiations`.
SimulatorModule describeModule(std::shared_ptr<simulator::Module> module, const Instantiations& instantiations,
                               std::span<const simulator::CompiledKernel> kernels) {
  SimulatorModule result{.module = std::move(module), .instantiations = instantiations};
  for (const auto& [name, kernel] : std::views::zip(std::views::keys(instantiations), kernels)) {
    const simulator::KernelTraits& traits = result.module->getKernelInfo(kernel.symbol).traits;
    result.symbols[name] = kernel.symbol;
    result.report.signatures.emplace_back(name, parseSignature(kernel.signatureSymbol));
    result.report.staticSharedBytes[name] = traits.staticSharedBytes;
    addTraits(result.report.traits, traits);
  }
  return result;
}

SimulatorModule compileModule(const std::string& source, const LaunchList& launches, const TaskContext& task) {
  Instantiations instantiations;
  for (const Launch& launch : launches) instantiations[launch.name] = launch.name;
  simulator::Compilation compilation = compileOnce(source, {std::from_range, std::views::values(instantiations)}, task);
  if (hasOnlyNameErrors(compilation)) {
    const auto deduced = deduceInstantiations(launches, [&](const std::string& instantiation) {
      const simulator::Compilation attempt = compileOnce(source, {instantiation}, task);
      return hasOnlyNameErrors(attempt) ? std::optional(attempt.errors[0].message) : std::nullopt;
    });
    if (!deduced) return {{.errors = {deduced.error()}}};
    instantiations = *deduced;
    compilation = compileOnce(source, {std::from_range, std::views::values(instantiations)}, task);
  }
  if (compilation.errors.empty())
    return describeModule(std::make_shared<simulator::Module>(compilation.ptx), instantiations, compilation.kernels);
  requireSimulatedArchitecture(source, compilation.errors[0]);
  SimulatorModule result;
  for (const simulator::CompileDiagnostic& error : compilation.errors)
    if (error.kernelIndex < 0 || hasOnlyNameErrors(compilation))
      result.report.errors.push_back({error.location.line, error.message});
  return result;
}

std::string formatVariantName(std::size_t index) { return fmt::format("blascopeVariant{}", index); }

/// Each variant gets a namespace, and a file of the same name for its errors. The headers are included first, so that
/// their guards keep them out of the namespaces.
simulator::CompileRequest makeVariantRequest(std::span<const std::string> variants,
                                             const Instantiations& instantiations) {
  simulator::CompileRequest request;
  for (const auto line : std::views::split(variants[0], '\n'))
    if (const std::string_view text = trimWhitespace(std::string_view(line)); text.starts_with("#include"))
      request.source.append(text).append("\n");
  for (std::size_t index = 0; index < variants.size(); ++index) {
    const std::string name = formatVariantName(index);
    const auto withoutLinkage = variants[index] | std::views::split(std::string_view("extern \"C\"")) |
                                std::views::join_with(std::string_view("extern \"C++\""));
    request.source += fmt::format("namespace {0} {{\n#line 1 \"{0}\"\n{1}\n}}\n", name,
                                  std::string(std::from_range, auto(withoutLinkage)));
    for (const std::string& kernel : std::views::values(instantiations))
      request.kernels.push_back(fmt::format("{}::{}", name, kernel));
  }
  return request;
}

}  // namespace

SimulatorModule& SimulatorModuleCache::getModule(const std::string& source, const LaunchList& launches,
                                                 const TaskContext& task) {
  constexpr std::size_t maxModuleCount = 16;
  const std::string key = makeModuleKey(source, launches);
  if (const auto variant = variants_.find(key); variant != variants_.end()) return variant->second;
  const auto match = std::ranges::find_if(modules_, [&](const auto& entry) { return entry.first == key; });
  if (match != modules_.end()) {
    modules_.splice(modules_.begin(), modules_, match);
  } else {
    ++missCount_;
    modules_.emplace_front(key, compileModule(source, launches, task));
  }
  if (modules_.size() > maxModuleCount) modules_.pop_back();
  return modules_.front().second;
}

void SimulatorModuleCache::compileVariants(const std::string& source, std::span<const std::string> variants,
                                           const LaunchList& launches, const TaskContext& task) try {
  constexpr int maxAttemptCount = 4;
  variants_.clear();
  const Instantiations instantiations = getModule(source, launches, task).instantiations;
  std::vector<std::string> remaining(std::from_range, variants);
  for (int attempt = 0; attempt < maxAttemptCount && !remaining.empty(); ++attempt) {
    const simulator::Compilation compilation =
        simulator::compileSource(makeVariantRequest(remaining, instantiations), task);
    if (compilation.errors.empty()) {
      const auto module = std::make_shared<simulator::Module>(compilation.ptx);
      for (const auto& [variant, kernels] :
           std::views::zip(remaining, std::views::chunk(compilation.kernels, std::ssize(instantiations))))
        variants_[makeModuleKey(variant, launches)] = describeModule(module, instantiations, kernels);
      return;
    }
    std::vector<std::string> valid;
    for (std::size_t index = 0; index < remaining.size(); ++index) {
      const auto error = std::ranges::find(compilation.errors, formatVariantName(index),
                                           [](const auto& diagnostic) { return diagnostic.location.file; });
      if (error == compilation.errors.end())
        valid.push_back(remaining[index]);
      else
        variants_[makeModuleKey(remaining[index], launches)].report.errors = {{error->location.line, error->message}};
    }
    if (valid.size() == remaining.size()) return;
    remaining = std::move(valid);
  }
} catch (const simulator::UnsupportedError&) {
  return;  // getModule() reports it for the variant that has it.
}

}  // namespace blascope
