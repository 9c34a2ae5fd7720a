#include "engine/device/simulator/compiler/diagnostics.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

namespace blascope::simulator {
namespace {

constexpr std::size_t maxDiagnosticCount = 8, maxMessageLength = 300;

/// "file:12"
SourceLocation parseLocation(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  SourceLocation location;
  if (colon != std::string_view::npos) std::from_chars(&text[colon] + 1, text.data() + text.size(), location.line);
  if (location.line > 0) location.file = text.substr(0, colon);
  return location;
}

std::string_view getQuotedName(std::string_view message) {
  message.remove_prefix(message.find('\'') + 1);
  return message.substr(0, message.find('\''));
}

bool isLibraryName(std::string_view name) {
  static constexpr std::array prefixes{
      "__",        "tex1D",   "tex2D", "tex3D",   "surf1D",  "surf2D",          "surf3D",     "cuda",        "curand",
      "cublas",    "atomic",  "make_", "erfinv",  "erfcinv", "erfcx",           "normcdfinv", "cyl_bessel_", "CUBLAS_",
      "CUBLASLT_", "CURAND_", "CU_",   "CUDA_R_", "CUDA_C_", "CUDA_EMULATION_", "nvtx",       "NVTX_",       "omp_"};
  // The driver API: cuInit, CUdevice.
  const bool isDriverName =
      name.size() > 4 &&
      (name.starts_with("cu") ? std::isupper(name[2]) != 0 : name.starts_with("CU") && std::islower(name[2]) != 0);
  return isDriverName || name == "cub" || name == "thrust" ||
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool isToolkitHeader(std::string_view name) {
  static constexpr std::array prefixes{"cub/",     "cublas", "cuda/",  "cuda_fp",  "cuda_gl",  "cuda_pipeline",
                                       "cudnn",    "cufft",  "curand", "cusolver", "cusparse", "cutensor",
                                       "cutlass/", "nccl",   "npp",    "nv",       "thrust/",  "cooperative_groups/",
                                       "texture_", "sm_"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Empty if the error is the user's.
std::string findMissingFeature(std::string_view message, bool isProgram) {
  const std::string_view name = getQuotedName(message);
  if (constexpr std::string_view directory = "unsupported/";
      message.contains("file not found") && name.starts_with(directory))
    return fmt::format("the header '{}'", name.substr(directory.size()));
  if (message.contains("file not found"))
    return isProgram && !isToolkitHeader(name) ? "" : fmt::format("the header or file '{}'", name);
  if (message.contains(" is unavailable")) return std::string(name);
  if (message.starts_with("reference to __global__ function")) return "a launch from a kernel";
  const bool isUndeclared = message.starts_with("use of undeclared identifier") ||
                            message.starts_with("unknown type name") || message.starts_with("no template named") ||
                            message.starts_with("call to undeclared function");
  if (isUndeclared && isLibraryName(name)) return std::string(name);
  if (message.starts_with("no member named") && message.contains("cudaDeviceProp'"))
    return fmt::format("cudaDeviceProp::{}", name);
  for (const std::string_view scope : {isProgram ? "thrust" : "std", "cooperative_groups", "nvcuda"})
    if (message.contains(fmt::format("in namespace '{}", scope)) || message.contains(fmt::format("in '{}::", scope)))
      return fmt::format("{}::{}", scope, name);
  return "";
}

bool isUserLocation(const SourceLocation& location) {
  return location.line > 0 && !location.file.starts_with(cudaHeaderDirectory);
}

}  // namespace

std::vector<CompileDiagnostic> parseDiagnostics(std::string_view log, bool isProgram) {
  std::vector<CompileDiagnostic> errors;
  SourceLocation includeLocation;
  for (const auto part : std::views::split(log, '\n')) {
    const std::string_view line(part);
    const std::size_t error = std::min(line.find(": error: "), line.find(": fatal error: "));
    if (constexpr std::string_view prefix = "In file included from "; line.starts_with(prefix)) {
      if (const SourceLocation location = parseLocation(line.substr(prefix.size(), line.size() - prefix.size() - 1));
          isUserLocation(location) && !location.file.starts_with('<'))
        includeLocation = location;
    } else if (const std::size_t note = line.find(": note: "); note < error) {
      // An error inside a header takes the location of the first note in the user's code.
      if (!errors.empty() && !isUserLocation(errors.back().location))
        errors.back().location = parseLocation(line.substr(0, note));
    } else if (error != std::string_view::npos) {
      if (errors.size() == maxDiagnosticCount) break;
      errors.push_back({parseLocation(line.substr(0, error)),
                        std::string(line.substr(line.find("error: ", error) + 7, maxMessageLength))});
    }
  }
  if (errors.empty()) return {{.message = std::string(log.substr(0, maxMessageLength))}};
  if (errors[0].message.contains("file not found") && !isUserLocation(errors[0].location))
    errors[0].location = includeLocation;
  // Blascope has only part of Thrust's overloads, so the program may be valid.
  if (const std::string_view firstError = log.substr(0, log.find('\n', log.find("error: ")));
      firstError.contains("/blascope/thrust/") && !errors[0].message.contains("file not found"))
    throw UnsupportedError(fmt::format("this use of Thrust ({})", errors[0].message), errors[0].location);
  for (CompileDiagnostic& error : errors)
    if (error.location.file == kernelListFileName) error.kernelIndex = std::exchange(error.location, {}).line - 1;
  if (std::string feature = findMissingFeature(errors[0].message, isProgram);
      !feature.empty() && errors[0].kernelIndex < 0)
    throw UnsupportedError(std::move(feature), errors[0].location);
  return errors;
}

}  // namespace blascope::simulator
