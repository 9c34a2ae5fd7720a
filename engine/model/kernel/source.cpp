#include "engine/model/kernel/source.h"

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

#include "engine/core/base/text.h"
#include "engine/model/kernel/ptx.h"

namespace blascope {
namespace {

constexpr std::string_view prelude = R"(
template <class> __device__ char blascopeSignature;
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long long uint64_t; typedef uint64_t uintptr_t; typedef int64_t intptr_t;
typedef unsigned uint; typedef unsigned short ushort; typedef unsigned long ulong;
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
)";

/// The global names that <cstddef>, <cstdint>, <cstdio>, <cstring>, <cmath> and <algorithm> also declare in
/// std.
constexpr std::string_view standardNames =
    "size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t "
    "printf memcpy memset min max abs labs llabs isfinite isinf isnan signbit";
/// Each also has a float form with the suffix f.
constexpr std::string_view mathFunctions =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim "
    "floor "
    "fma fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround "
    "modf nearbyint nextafter pow remainder remquo rint round scalbn sin sinh sqrt tan tanh tgamma trunc";

/// The macros of <cmath>, <cfloat>, <climits> and <cstdint>, with the values that the host's headers give
/// them.
std::string defineConstants() {
  std::string text;
  const auto define = [&]<class T>(std::string_view name, T value) {
    if constexpr (std::is_floating_point_v<T>)
      text += fmt::format("#define {} {:a}{}\n", name, value, sizeof(T) == sizeof(float) ? "f" : "");
    else if (std::cmp_less(value, 0))  // A type's minimum is not a literal of that type.
      text += fmt::format("#define {} ({}{} - 1)\n", name, value + 1, sizeof(T) == 8 ? "LL" : "");
    else
      text +=
          fmt::format("#define {} {}{}{}\n", name, value, std::is_unsigned_v<T> ? "U" : "", sizeof(T) == 8 ? "LL" : "");
  };
  // clang-format off
#define BLASCOPE_DEFINE(name) define(#name, name);
  BLASCOPE_DEFINE(M_E) BLASCOPE_DEFINE(M_LOG2E) BLASCOPE_DEFINE(M_LOG10E) BLASCOPE_DEFINE(M_LN2)
  BLASCOPE_DEFINE(M_LN10) BLASCOPE_DEFINE(M_PI) BLASCOPE_DEFINE(M_PI_2) BLASCOPE_DEFINE(M_PI_4)
  BLASCOPE_DEFINE(M_1_PI) BLASCOPE_DEFINE(M_2_PI) BLASCOPE_DEFINE(M_2_SQRTPI) BLASCOPE_DEFINE(M_SQRT2)
  BLASCOPE_DEFINE(M_SQRT1_2) BLASCOPE_DEFINE(FLT_MIN) BLASCOPE_DEFINE(FLT_MAX) BLASCOPE_DEFINE(FLT_EPSILON)
  BLASCOPE_DEFINE(DBL_MIN) BLASCOPE_DEFINE(DBL_MAX) BLASCOPE_DEFINE(DBL_EPSILON) BLASCOPE_DEFINE(CHAR_BIT)
  BLASCOPE_DEFINE(SCHAR_MIN) BLASCOPE_DEFINE(SCHAR_MAX) BLASCOPE_DEFINE(UCHAR_MAX) BLASCOPE_DEFINE(SHRT_MIN)
  BLASCOPE_DEFINE(SHRT_MAX) BLASCOPE_DEFINE(USHRT_MAX) BLASCOPE_DEFINE(INT_MIN) BLASCOPE_DEFINE(INT_MAX)
  BLASCOPE_DEFINE(UINT_MAX) BLASCOPE_DEFINE(LONG_MIN) BLASCOPE_DEFINE(LONG_MAX) BLASCOPE_DEFINE(ULONG_MAX)
  BLASCOPE_DEFINE(LLONG_MIN) BLASCOPE_DEFINE(LLONG_MAX) BLASCOPE_DEFINE(ULLONG_MAX) BLASCOPE_DEFINE(SIZE_MAX)
  BLASCOPE_DEFINE(INT8_MIN) BLASCOPE_DEFINE(INT8_MAX) BLASCOPE_DEFINE(UINT8_MAX) BLASCOPE_DEFINE(INT16_MIN)
  BLASCOPE_DEFINE(INT16_MAX) BLASCOPE_DEFINE(UINT16_MAX) BLASCOPE_DEFINE(INT32_MIN) BLASCOPE_DEFINE(INT32_MAX)
  BLASCOPE_DEFINE(UINT32_MAX) BLASCOPE_DEFINE(INT64_MIN) BLASCOPE_DEFINE(INT64_MAX) BLASCOPE_DEFINE(UINT64_MAX)
#undef BLASCOPE_DEFINE
      // clang-format on
      return text;
}

std::string declareStandardNames() {
  std::string text = "namespace std {\n";
  for (const auto name : std::views::split(standardNames, ' '))
    text += fmt::format("using ::{};\n", std::string_view(name));
  for (const auto name : std::views::split(mathFunctions, ' '))
    text += fmt::format("using ::{0}; using ::{0}f;\n", std::string_view(name));
  return text + "}\n";
}

bool isIdentifierCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Consumes a list in angle brackets, from after its '<'. Returns the number of entries without a default.
std::size_t countRequiredEntries(std::string_view& text) {
  std::size_t count = trimWhitespace(text).starts_with('>') ? 0 : 1;
  for (int depth = 1; depth > 0 && !text.empty(); text.remove_prefix(1)) {
    depth += (text[0] == '<' || text[0] == '(' ? 1 : 0) - (text[0] == '>' || text[0] == ')' ? 1 : 0);
    if (depth == 1 && text[0] == ',') ++count;
    if (depth == 1 && text[0] == '=' && count > 0) --count;
  }
  return count;
}

}  // namespace

std::string formatImplicitIncludes(std::string_view source) {
  std::string text;
  for (const auto& [typeName, header] : {std::pair{"__half", "cuda_fp16.h"},
                                         {"half*", "cuda_fp16.h"},
                                         {"half *", "cuda_fp16.h"},
                                         {"nv_bfloat16", "cuda_bf16.h"},
                                         {"__nv_fp8", "cuda_fp8.h"},
                                         {"cuComplex", "cuComplex.h"},
                                         {"cuFloatComplex", "cuComplex.h"},
                                         {"cuDoubleComplex", "cuComplex.h"},
                                         {"numeric_limits", "limits"},
                                         {"std::is_", "type_traits"},
                                         {"std::enable_if", "type_traits"},
                                         {"std::conditional", "type_traits"}})
    if (source.contains(typeName)) text += fmt::format("#include <{}>\n", header);
  return text;
}

std::string makePrelude(std::string_view source) {
  return std::string(prelude) + defineConstants() + declareStandardNames() + formatImplicitIncludes(source);
}

std::map<std::string, std::string> makeHostHeaders() {
  constexpr std::string_view emptyHeaders =
      "algorithm assert.h cassert cfloat chrono climits cmath cstddef cstdint cstdio cstdlib cstring ctime "
      "cublas_v2.h cuda.h cuda_runtime.h cuda_runtime_api.h device_functions.h device_launch_parameters.h "
      "float.h fstream iomanip iostream limits.h math.h random stddef.h stdint.h stdio.h stdlib.h string "
      "string.h sys/time.h time.h unistd.h vector";
  std::map<std::string, std::string> headers;
  for (const auto name : std::views::split(emptyHeaders, ' ')) headers.emplace(std::string_view(name), "");
  for (const char* name : {"array", "limits", "type_traits", "utility"})  // libcu++ provides these headers.
    headers[name] = fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", name);
  return headers;
}

std::string makeSignatureExpression(const std::string& kernel) {
  return fmt::format("&blascopeSignature<decltype(+{})>", kernel);
}

std::vector<std::string> listInstantiations(const Launch& launch) {
  std::vector<std::string> instantiations{launch.name};
  std::vector<std::string_view> types;
  std::string prefix =
      launch.name.ends_with('>') ? launch.name.substr(0, launch.name.size() - 1) + "," : launch.name + "<";
  for (const CValue& argument : launch.arguments) {
    const std::string_view type = getTraits(argument.type).cName;
    if (argument.buffer < 0 || std::ranges::contains(types, type)) continue;
    types.push_back(type);
    instantiations.push_back(prefix.append(type) + ">");
    prefix += ",";
  }
  return instantiations;
}

std::expected<Instantiations, CompileError> deduceInstantiations(
    const LaunchList& launches, const std::function<std::optional<std::string>(const std::string&)>& findNameError) {
  Instantiations instantiations;
  for (int i = 0; i < std::ssize(launches); ++i) {
    const Launch& launch = launches[i];
    std::string firstError;
    for (const std::string& instantiation : listInstantiations(launch)) {
      if (instantiations.contains(launch.name)) break;
      const std::optional<std::string> error = findNameError(instantiation);
      if (!error) instantiations[launch.name] = instantiation;
      if (error && firstError.empty()) firstError = *error;
    }
    if (!instantiations.contains(launch.name)) return std::unexpected(CompileError{0, firstError, i});
  }
  return instantiations;
}

std::string makeModuleKey(const std::string& source, const LaunchList& launches) {
  std::set<std::string> names;
  for (const Launch& launch : launches) names.insert(listInstantiations(launch).back());
  return fmt::format("{}\n{}", joinStrings({names.begin(), names.end()}, ";"), source);
}

std::size_t countDeducedTemplateArguments(std::string_view source, const Launch& launch) {
  std::string_view arguments = launch.name;
  const std::string name(arguments.substr(0, arguments.find('<')));
  const std::size_t explicitCount =
      arguments == name ? 0 : countRequiredEntries(arguments = arguments.substr(name.size() + 1));
  constexpr std::string_view keyword = "template";
  for (std::size_t start = 0; (start = source.find(keyword)) != std::string_view::npos;) {
    source = trimWhitespace(source.substr(start + keyword.size()));
    if (!source.starts_with('<')) continue;
    const std::size_t requiredCount = countRequiredEntries(source = source.substr(1));
    if (std::ranges::contains(findKernelNames(source.substr(0, source.find_first_of("{;"))), name))
      return requiredCount - std::min(requiredCount, explicitCount);
  }
  return 0;
}

std::string formatSharedMemoryOptIn(std::string_view source, const Launch& launch, std::string_view bytes) {
  const std::vector<std::string> instantiations = listInstantiations(launch);
  return fmt::format("cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
                     instantiations[std::min(countDeducedTemplateArguments(source, launch), instantiations.size() - 1)],
                     bytes);
}

std::vector<CompileError> parseCompileErrors(std::string_view log) {
  constexpr std::size_t maxErrorCount = 8;
  constexpr std::size_t maxMessageLength = 300;
  std::vector<CompileError> errors;
  std::istringstream lines{std::string(log)};
  for (std::string line; std::getline(lines, line) && errors.size() < maxErrorCount;) {
    const std::size_t markerIndex =
        std::min({line.find("error:"), line.find("error   :"), line.find("error #"), line.find("fatal   :")});
    if (markerIndex == std::string::npos || line.starts_with(' ')) continue;
    CompileError error{.text =
                           std::string(trimWhitespace(line.substr(line.find(':', markerIndex) + 1, maxMessageLength)))};
    if (line.starts_with(kernelFileName)) error.line = std::atoi(line.c_str() + kernelFileName.size() + 1);
    if (line.starts_with("__nv_name_map")) error.launch = 0;
    errors.push_back(std::move(error));
  }
  if (errors.empty()) errors.push_back({.text = std::string(trimWhitespace(log.substr(0, maxMessageLength)))});
  return errors;
}

std::string_view getSourceLine(std::string_view source, int line) {
  if (line < 1) return {};
  auto lines = source | std::views::split('\n') | std::views::drop(line - 1);
  return lines.empty() ? std::string_view() : trimWhitespace(std::string_view(lines.front()));
}

std::vector<std::string> findKernelNames(std::string_view source) {
  std::vector<std::string> names;
  for (std::size_t position = 0; (position = source.find("__global__", position)) != std::string_view::npos;) {
    std::string_view name = "__";
    while (name.starts_with("__") && (position = source.find('(', position + 1)) != std::string_view::npos) {
      name = trimWhitespace(source.substr(0, position));
      name.remove_prefix(std::find_if_not(name.rbegin(), name.rend(), isIdentifierCharacter).base() - name.begin());
    }
    if (!name.starts_with("__") && !name.empty()) names.emplace_back(name);
  }
  return names;
}

}  // namespace blascope
