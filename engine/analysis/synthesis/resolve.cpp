#include "engine/analysis/synthesis/resolve.h"

#include <algorithm>

#include "engine/analysis/synthesis/derive.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/c_syntax.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

std::string describeMissingDerivation(const ResolvedCase& resolved) {
  const ResolvedOperand& output = resolved.operands[resolved.specification[0].target];
  const auto needsPointerArrays = [](const Formula& node) {
    return isAlgorithm(node) || node.isSolve() || node.isInverse();
  };
  if (output.view.shape.batch > maxDerivedPointerCount && anyNode(resolved.specification, needsPointerArrays))
    return fmt::format("this formula needs arrays of pointers, which are derived for a batch of at most {}, not {}",
                       formatInteger(maxDerivedPointerCount), formatInteger(output.view.shape.batch));
  // Calls exist for many of these formulas, but need pointer offsets, a vector of ones or a factorization.
  if (anyNode(resolved.specification, [](const Formula& node) {
        return node.op == Formula::Op::block || node.op == Formula::Op::rowSum || node.isInverse();
      }))
    return "no cuBLAS call is derived for this formula's blocks, sums or inverse";
  if (std::ranges::any_of(resolved.source.operands, isFloat8, &Operand::type))
    return "no cuBLAS call computes this formula on this storage, where an FP8 product needs both factors contiguous "
           "along the summed axis, and sizes and lds that are multiples of 16";
  std::vector<std::string> hints;
  for (const ResolvedOperand& operand : resolved.operands) {
    if (!operand.isReadBySpecification && !operand.isAssigned) continue;
    if (operand.view.type != output.view.type && output.rank > 0)
      hints.push_back(fmt::format("{} is {} and {} is {}", operand.name, getName(operand.view.type), output.name,
                                  getName(output.view.type)));
    else if (operand.rank > 0 && operand.memory == MemorySpace::host)
      hints.push_back(fmt::format("{} is in host memory", operand.name));
    else if (operand.view.type == ElementType::i8)
      hints.push_back(fmt::format("{} is int8, which needs an ld that is a multiple of 4", operand.name));
  }
  return fmt::format("no cuBLAS call computes this formula on this storage{}{}", hints.empty() ? "" : ", where ",
                     formatList(hints));
}

void deriveProgram(ResolvedCase& resolved) {
  const std::optional<Operation> operation = resolved.source.operation;
  const auto derived = deriveCode(resolved, operation ? findFamilyByName(operation->routine) : nullptr);
  if (!derived) {
    resolved.isDerived = true;
    resolved.referenceOnlyReason = describeMissingDerivation(resolved);
    return;
  }
  if (!derived->auxiliaryOperands.empty()) {
    Case extended = resolved.source;
    extended.operands.append_range(derived->auxiliaryOperands);
    resolved = resolveData(extended);
  }
  resolved.isDerived = true;
  const std::string code =
      (operation && operation->tf32 ? "cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH);\n" : "") + derived->code;
  resolved.program = bindCode(code, resolved.sizes, resolved.operands);
  if (resolved.source.arguments.empty()) return;

  const CallSite& lastSite = resolved.program.sites.back();
  for (const auto& [param, text] : resolved.source.arguments) {
    if (!lastSite.getFamily().hasParam(param))
      throw InputError("arguments: {} has no {}", lastSite.variant.routine->name, getName(param));
    parseExpression(text, fmt::format("argument {}", getName(param)));
  }
  resolved.program =
      bindCode(replaceArguments(resolved.program, std::ssize(resolved.program.sites) - 1, resolved.source.arguments),
               resolved.sizes, resolved.operands);
}

}  // namespace

ResolvedCasePtr resolveCase(const Case& source) {
  ResolvedCasePtr resolved = resolveCaseOrReference(source);
  if (!resolved->referenceOnlyReason.empty())
    throw InputError("mean: {}; change the storage, or write the code", resolved->referenceOnlyReason);
  return resolved;
}

ResolvedCasePtr resolveCaseOrReference(const Case& source) {
  auto resolved = std::make_shared<ResolvedCase>(resolveData(source));
  if (trimWhitespace(source.code).empty()) {
    deriveProgram(*resolved);
    if (!resolved->referenceOnlyReason.empty() && !source.arguments.empty())
      throw InputError("[arguments] overrides derived code, but {}", resolved->referenceOnlyReason);
    return resolved;
  }
  if (!source.arguments.empty())
    throw InputError("[arguments] overrides derived code; with code, change the call itself");
  const auto line = source.lines.find("code");
  resolved->program =
      bindCode(source.code, resolved->sizes, resolved->operands, line == source.lines.end() ? 0 : line->second);
  return resolved;
}

}  // namespace blascope
