#include <algorithm>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics.h"

namespace blascope::program {
namespace {

/// Its name starts with two underscores, since a program may define macros such as M, A and k before it includes a
/// header.
struct Parameter {
  std::string declaration, name;
};

std::string formatDefinition(std::string_view resultType, std::string_view name,
                             const std::vector<Parameter>& parameters, std::size_t number) {
  const auto arguments =
      transformToVector(parameters, [](const Parameter& parameter) { return "(size_t)" + parameter.name; });
  return fmt::format("__BLASCOPE_API {0} {1}({2}) __BLASCOPE_FORWARD({0}, {3}, {4})\n", resultType, name,
                     joinStrings(transformToVector(parameters, &Parameter::declaration), ", "),
                     number + std::to_underlying(Function::firstApiFunction),
                     arguments.empty() ? "0" : joinStrings(arguments, ", "));
}

std::vector<Parameter> parseParameters(std::string_view prototype) {
  prototype = prototype.substr(prototype.find('(') + 1);
  prototype.remove_suffix(1);
  std::vector<Parameter> parameters;
  for (const auto part : std::views::split(prototype, ',')) {
    const std::string_view text(part), declaration = trimWhitespace(text.substr(0, text.find('=')));
    const std::size_t nameStart = declaration.rfind(' ') + 1;
    const std::string name = fmt::format("__arg_{}", declaration.substr(nameStart));
    parameters.push_back({fmt::format("{}{}", declaration.substr(0, nameStart), name), name});
    if (text.contains('='))
      parameters.back().declaration += fmt::format(" __BLASCOPE_DEFAULT({})", text.substr(text.find('=') + 1));
  }
  return parameters;
}

enum class Library { runtime, blas, lt };

std::string formatFunctions(Library library) {
  std::string text;
  for (const auto& [number, function] : std::views::enumerate(getApiFunctions()))
    if (library == (function.isLt() ? Library::lt : function.isBlas() ? Library::blas : Library::runtime))
      text += formatDefinition(function.isBlas() ? "cublasStatus_t" : "cudaError_t", function.getName(),
                               parseParameters(function.prototype), number);
  return text;
}

/// An enumeration, and a macro that applies __BLASCOPE_ERROR to each name and description.
std::string formatErrorCodes(std::span<const ErrorCode> codes, std::string_view tag, std::string_view macro) {
  std::string enumerators, entries;
  for (const ErrorCode& code : codes) {
    enumerators += fmt::format("{} = {}, ", code.name, code.value);
    entries += fmt::format(" __BLASCOPE_ERROR({}, \"{}\")", code.name, code.description);
  }
  return fmt::format("typedef enum {0} {{ {1} }} {0}_t;\n#define {2}{3}\n", tag, enumerators, macro, entries);
}

struct BlasEnumeration {
  std::string_view type;
  ParamKind kind;
  std::string_view prefix;  ///< Of its enumerators. A math mode's name contains "_MATH" instead.
};
constexpr auto blasEnumerations = std::to_array<BlasEnumeration>({
    {"cublasOperation_t", ParamKind::operation, "CUBLAS_OP_"},
    {"cublasFillMode_t", ParamKind::triangle, "CUBLAS_FILL_"},
    {"cublasSideMode_t", ParamKind::side, "CUBLAS_SIDE_"},
    {"cublasDiagType_t", ParamKind::diagonal, "CUBLAS_DIAG_"},
    {"cublasComputeType_t", ParamKind::computeType, "CUBLAS_COMPUTE_"},
    {"cublasGemmAlgo_t", ParamKind::algorithm, "CUBLAS_GEMM_"},
    {"cublasPointerMode_t", ParamKind::none, "CUBLAS_POINTER_"},
    {"cublasMath_t", ParamKind::none, "_MATH"},
});

constexpr auto ltEnumerations = std::to_array<BlasEnumeration>({
    {"cublasLtEpilogue_t", ParamKind::epilogue},
    {"cublasLtOrder_t", ParamKind::order},
    {"cublasLtBatchMode_t", ParamKind::batchMode},
    {"cublasLtPointerMode_t", ParamKind::pointerMode},
    {"cublasLtMatmulMatrixScale_t", ParamKind::scaleMode},
});

/// They include the values that a call is refused for, so that a program that only names them compiles.
std::string formatLtEnumerations() {
  std::string text;
  for (const BlasEnumeration& enumeration : ltEnumerations) {
    text += "typedef enum { ";
    const auto addEnumerators = [&](const auto& enumerators) {
      for (const auto& entry : enumerators)
        if (entry.kind == enumeration.kind) text += fmt::format("{} = {}, ", entry.name, entry.value);
    };
    addEnumerators(getEnumerators());
    addEnumerators(getUnsupportedEnumerators());
    text += fmt::format("}} {};\n", enumeration.type);
  }
  for (int kind = 0; kind <= std::to_underlying(DescriptorKind::capabilities); ++kind) {
    const DescriptorTraits& traits = getDescriptorTraits(static_cast<DescriptorKind>(kind));
    text += "typedef enum { ";
    for (const LtAttribute& attribute : traits.attributes)
      text += fmt::format("{} = {}, ", attribute.name, attribute.code);
    text += fmt::format("}} {};\n", traits.attributeType);
  }
  return text;
}

std::string formatBlasEnumerations() {
  std::vector<std::string> names =
      transformToVector(getEnumerators(), [](auto entry) { return std::string(entry.name); });
  for (int algorithm = 0; algorithm < 24; ++algorithm)
    for (const char* suffix : {"", "_TENSOR_OP"})
      names.push_back(fmt::format("CUBLAS_GEMM_ALGO{}{}", algorithm, suffix));
  std::string text;
  for (const BlasEnumeration& enumeration : blasEnumerations) {
    text += "typedef enum { ";
    for (const std::string& name : names)
      if (const auto value = findEnumeratorValue(name); value && name.contains(enumeration.prefix))
        text += fmt::format("{} = {}, ", name, *value);
    text += fmt::format("}} {};\n", enumeration.type);
  }
  return text;
}

std::string formatPointerType(const Call& call, Param param) {
  const Family& family = call.getFamily();
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  const ArrayParameter& array = semantics.arrays[semantics.findArrayIndex(param)];
  return fmt::format("{}{}*{}", array.written ? "" : "const ",
                     isUntypedPointer(family, param) ? "void" : getTraits(array.type).cName,
                     array.isPointerArray ? " const*" : "");
}

std::vector<Parameter> listRoutineParameters(RoutineVariant variant) {
  const std::vector<Param>& params = variant.routine->family->params;
  const Call call{variant.routine, variant.uses64BitIndices, std::vector<Argument>(params.size())};
  std::vector<Parameter> parameters{{"cublasHandle_t __handle", "__handle"}};
  for (const Param param : params) {
    const ParamKind kind = getParamKind(param);
    const auto* const enumeration = std::ranges::find(blasEnumerations, kind, &BlasEnumeration::kind);
    const std::string type = isPointer(kind)                         ? formatPointerType(call, param)
                             : enumeration != blasEnumerations.end() ? std::string(enumeration->type)
                             : kind == ParamKind::dataType           ? "cudaDataType"
                             : kind == ParamKind::batchStride        ? "long long"
                             : variant.uses64BitIndices              ? "int64_t"
                                                                     : "int";
    parameters.push_back({fmt::format("{} __{}", type, getName(param)), fmt::format("__{}", getName(param))});
  }
  return parameters;
}

/// The overload of a routine whose compute type is a cudaDataType.
std::string formatComputeTypeOverload(std::string_view name, std::vector<Parameter> parameters) {
  std::vector<std::string> arguments = transformToVector(parameters, &Parameter::name);
  arguments.end()[-2] = "blascopeToComputeType(__computeType)";
  parameters.end()[-2].declaration = "cudaDataType __computeType";
  return fmt::format(" inline cublasStatus_t {0}({1}) {{ return {0}({2}); }}", name,
                     joinStrings(transformToVector(parameters, &Parameter::declaration), ", "),
                     joinStrings(arguments, ", "));
}

std::string formatRoutines() {
  std::string text, overloads;
  std::size_t number = getApiFunctions().size();
  for (const char* suffix : {"", "_64"})
    for (const Routine& routine : getClassicRoutines()) {
      const std::size_t routineNumber = number++;
      if (*suffix != '\0' && !routine.family->has64BitVariant) continue;
      const std::vector<Parameter> parameters = listRoutineParameters({&routine, *suffix != '\0'});
      text += formatDefinition("cublasStatus_t", fmt::format("{}{}", routine.name, suffix), parameters, routineNumber);
      text += fmt::format("#define {0}_v2{1} {0}{1}\n", routine.name, suffix);
      if (routine.family->hasParam(Param::computeType) && *suffix == '\0')
        overloads += formatComputeTypeOverload(routine.name, parameters);
    }
  for (const ApiFunction& function : getApiFunctions())
    if (function.isBlas() && !function.isLt()) text += fmt::format("#define {0}_v2 {0}\n", function.getName());
  return fmt::format("{}#define __BLASCOPE_COMPUTE_TYPE_OVERLOADS{}\n", text, overloads);
}

}  // namespace

std::span<const simulator::CudaHeader> getGeneratedHeaders() {
  static const std::string types =
                               formatErrorCodes(cudaErrorCodes, "cudaError", "__BLASCOPE_ERRORS") + formatDeviceTypes(),
                           runtime = formatFunctions(Library::runtime),
                           blas = formatErrorCodes(blasErrorCodes, "cublasStatus", "__BLASCOPE_STATUSES") +
                                  formatBlasEnumerations() + formatFunctions(Library::blas) + formatRoutines(),
                           lt = formatLtEnumerations() + formatFunctions(Library::lt);
  static const std::array<simulator::CudaHeader, 4> headers{{{"host/blascope/generated_types.h", types},
                                                             {"host/blascope/generated_runtime.h", runtime},
                                                             {"host/blascope/generated_cublas.h", blas},
                                                             {"host/blascope/generated_cublas_lt.h", lt}}};
  return headers;
}

}  // namespace blascope::program
