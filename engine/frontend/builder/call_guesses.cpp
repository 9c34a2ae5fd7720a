#include "engine/frontend/builder/call_guesses.h"

#include <algorithm>
#include <utility>

namespace blascope::frontend {
namespace {

/// cublasLt takes FP8 and int8 only with a transposed A, and in aligned sizes.
bool hasByteInputs(CallBuilder& call) {
  const auto type = toElementType(call.evaluateExpr(call.getSize(Param::Atype)));
  return type && getElementSize(*type) == 1 && !call.family.isMatrixSum;
}

/// A data type or compute type that the code does not specify is taken from the array's declaration.
std::optional<std::string> proposeEnumerator(CallBuilder& call, Param param) {
  const ParamKind kind = getParamKind(param);
  if (param == Param::transa && call.family.usesDescriptors && hasByteInputs(call)) return "CUBLAS_OP_T";
  if (kind != ParamKind::dataType && kind != ParamKind::computeType) return std::nullopt;
  const auto isTypedByParam = [&](Param pointer) {
    return isPointer(getParamKind(pointer)) && findTypeParam(call.family, pointer) == param;
  };
  const auto typed = std::ranges::find_if(call.family.params, isTypedByParam);
  if (typed == call.family.params.end() && kind == ParamKind::dataType) return std::nullopt;
  const auto data = call.getArgument(typed == call.family.params.end() ? Param::C : *typed).address;
  if (!data || data->buffer < 0) return std::nullopt;
  const std::string& typeName = call.builder.program.buffers[data->buffer].type;
  const auto type = findCTypeByName(typeName.substr(0, typeName.find('*')));
  if (!type) return std::nullopt;
  if (kind == ParamKind::dataType) return std::string(getEnumeratorName(kind, toCudaDataType(type->element)));
  if (isInteger(type->element)) return "CUBLAS_COMPUTE_32I";
  return getTraits(type->element).component == ElementType::f64 ? "CUBLAS_COMPUTE_64F" : "CUBLAS_COMPUTE_32F";
}

/// Replaces `transa == CUBLAS_OP_N ? m : k` with the size that the flag selects.
Expr foldFlagConditions(CallBuilder& call, Expr expr) {
  const auto isEnumerator = [](const std::string& name) { return findEnumeratorValue(name).has_value(); };
  if (expr.kind == Expr::Kind::conditional && std::ranges::any_of(collectNames(expr.args[0]), isEnumerator))
    if (const auto condition = call.sizes.evaluateAsInteger(expr.args[0]))
      return foldFlagConditions(call, expr.args[*condition != 0 ? 1 : 2]);
  return expr;
}

/// A guess must not make cublasLt reject the call, nor a scale make its result underflow.
void guessLtValues(CallBuilder& call) {
  const bool hasBlocks = std::ranges::any_of(call.semantics->arrays, [](const ArrayParameter& array) {
    return array.isUsed && array.rowBlock * array.colBlock > 1;
  });
  std::vector<Expr> guessedSizes;
  for (const Param param : {Param::rowsD, Param::colsD, Param::rowsA, Param::colsA})
    if ((hasBlocks || hasByteInputs(call)) && !std::ranges::contains(guessedSizes, call.getSize(param)))
      guessedSizes.push_back(call.getSize(param));
  for (Index value = 0; const Expr& size : guessedSizes)
    call.sizes.suggestValue(size, makeLiteral(value += hasBlocks ? 128 : 16));
  for (const ArrayParameter& array : call.semantics->arrays)
    if (OperandBuilder* entry = call.findOperand(array))
      entry->isScale = !array.written && getName(array.pointer).starts_with("scale");
}

}  // namespace

void readFlags(CallBuilder& call) {
  Call flags{call.site.variant->routine, call.site.variant->uses64BitIndices,
             std::vector<Argument>(call.arguments.size())};
  for (const Param param : call.family.params) {
    if (const ArgumentValue& argument = call.getArgument(param);
        argument.address && argument.address->buffer >= 0 && argument.codeOverride != "NULL")
      flags[param].pointer.buffer = argument.address->buffer;
    if (!isEnumeration(getParamKind(param))) continue;
    Expr& flag = call.getArgument(param).number;
    if (call.isUnknown(flag)) {
      if (const std::string name = call.sizes.resolveAlias(flag).text;
          name.starts_with("CUBLAS") || name.starts_with("CUDA_"))
        throw InputError("{} is not a value of {} that Blascope supports", name, getName(param));
      Question question{Question::Kind::value, flag.text, "", {}, "the code gives no value", true};
      for (const Enumerator& enumerator : getEnumerators())
        if (enumerator.kind == getParamKind(param)) question.choices.emplace_back(enumerator.name);
      question.answer = proposeEnumerator(call, param).value_or(question.choices.empty() ? "0" : question.choices[0]);
      const Expr answer = parseExpression(call.builder.askQuestion(question), flag.text);
      call.sizes.suggestValue(std::exchange(flag, answer), answer);
    }
    flags[param].integer = call.evaluateExpr(flag);
  }
  call.semantics = &getRoutineSemantics(flags);
  for (ArgumentValue& argument : call.arguments) argument.number = foldFlagConditions(call, argument.number);
}

void guessUnknowns(CallBuilder& call) {
  if (call.family.usesDescriptors) guessLtValues(call);
  for (const ArrayParameter& parameter : call.semantics->arrays) {
    const auto isSize = [&](Param param) {
      return std::ranges::any_of(call.family.params, [&](Param other) {
        return getParamKind(other) == ParamKind::size && call.getSize(other) == call.getSize(param);
      });
    };
    const Expr minStride =
        parameter.form == ArrayParameter::Form::vector
            ? makeLiteral(1)
            : (parameter.form == ArrayParameter::Form::band
                   ? makeBinary("+",
                                makeBinary("+", call.getSize(parameter.below, 0), call.getSize(parameter.above, 0)),
                                makeLiteral(1))
                   : call.getLines(parameter).first);
    if (parameter.stride != Param::none && !isSize(parameter.stride))
      call.sizes.suggestValue(call.getSize(parameter.stride), minStride);
    if (parameter.batchStride != Param::none)
      call.sizes.suggestValue(call.getSize(parameter.batchStride), call.getEntrySize(parameter));
  }
}

}  // namespace blascope::frontend
