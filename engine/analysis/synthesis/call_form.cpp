#include "engine/analysis/synthesis/call_form.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/synthesis/nearest_call.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/tooltip.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/model/blas/lt_families.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

constexpr std::size_t maxSearchedSiteCount = 4;

std::vector<std::string> getSuggestedValues(const ResolvedCase& resolved, Param param) {
  std::vector<std::string> values;
  const ParamKind kind = getParamKind(param);
  if (kind == ParamKind::toggle) return {"0", "1"};
  if (kind == ParamKind::array && param >= Param::bias) {  // The optional pointers of cublasLt.
    for (const ResolvedOperand& operand : resolved.operands)
      if (operand.memory == MemorySpace::device) values.push_back(operand.name);
    values.emplace_back("NULL");
  } else if (isEnumeration(kind)) {
    for (const Enumerator& enumerator : getEnumerators())
      if (enumerator.kind == kind) values.emplace_back(enumerator.name);
  } else if (isPointer(kind)) {
    for (const ResolvedOperand& operand : resolved.operands)
      if ((operand.rank == 0) == (kind != ParamKind::array))
        values.push_back(operand.rank == 0 ? "&" + operand.name : operand.name);
  } else {
    for (const auto& size : resolved.source.sizes) values.push_back(size.first);
  }
  return values;
}

/// Selects, among the attributes that a cublasLt call leaves unset, the few that its form shows.
bool isWorthSetting(const Call& call, Param param) {
  switch (getParamKind(param)) {
    case ParamKind::operation:
    case ParamKind::order:
    case ParamKind::epilogue: return true;
    case ParamKind::batchStride: return call.getInteger(Param::batchCount) > 1 && param <= Param::strideD;
    default: break;
  }
  const Epilogue epilogue(call);
  if (param == Param::bias || param == Param::biasType) return epilogue.usesBias();
  if (param == Param::aux || param == Param::ldaux) return epilogue.hasAny(cublas::auxBit);
  const Param type = param == Param::scaleD ? Param::Dtype : Param::Atype;
  return std::ranges::contains(std::array{Param::scaleA, Param::scaleB, Param::scaleD, Param::fastAccum}, param) &&
         isFloat8(toElementType(call[type].integer).value_or(ElementType::f32));
}

/// Returns the arguments of the correct call that differ from those at `site`.
std::map<Param, std::string> findExpectedArguments(const ResolvedCase& resolved, int site) {
  std::map<Param, std::string> expectedArguments;
  const CallSite& callSite = resolved.program.sites[site];
  if (resolved.isDerived) {
    if (resolved.source.arguments.empty() || &callSite != &resolved.program.sites.back()) return expectedArguments;
    Case defaultCase = resolved.source;
    defaultCase.arguments.clear();
    const ResolvedCasePtr derived = resolveCase(defaultCase);
    for (const auto& overrideEntry : resolved.source.arguments)
      if (derived->program.sites.back().getFamily().hasParam(overrideEntry.first))
        expectedArguments[overrideEntry.first] = derived->program.sites.back()[overrideEntry.first];
  } else if (!callSite.inLoop && resolved.program.sites.size() <= maxSearchedSiteCount) {
    const std::vector<CallCandidate> calls =
        findNearestCalls(resolved, site, CallSearch(resolved, site), callSite.getFamily());
    for (const Param param : calls.empty() ? std::vector<Param>() : calls[0].changedParams)
      expectedArguments[param] = calls[0].call.arguments[callSite.getFamily().getParamIndex(param)];
  }
  return expectedArguments;
}

}  // namespace

std::vector<CallForm> makeCallForms(const ResolvedCase& resolved) {
  constexpr Index maxFormCount = 64;
  std::vector<CallForm> forms;
  const Program& program = resolved.program;
  for (int index = 0; index < std::min(std::ssize(program.sites), maxFormCount); ++index) {
    const CallSite& site = program.sites[index];
    const Step* step = program.findFirstStep(index);
    const std::map<Param, std::string> expectedArguments = findExpectedArguments(resolved, index);
    CallForm form{index, std::string(site.variant.routine->name),
                  {},    resolved.toExplicitCase(),
                  {},    resolved.isDerived && &site == &program.sites.back()};
    if (site.getFamily().usesDescriptors) form.program = std::make_shared<const Program>(program);
    for (const auto& [param, span] : std::views::zip(site.getFamily().params, site.argumentSpans)) {
      form.spans.push_back(span);
      ArgumentField& field = form.fields.emplace_back(ArgumentField{param, site[param]});
      field.choices = getSuggestedValues(resolved, param);
      field.isOptional = span.begin == span.end && !expectedArguments.contains(param) &&
                         (step == nullptr || !isWorthSetting(step->getCall(), param));
      if (const auto found = expectedArguments.find(param); found != expectedArguments.end()) {
        field.isEdited = true;
        if (found->second != field.text) field.expectedText = found->second;
      }
      if (step == nullptr) continue;
      const Argument& argument = step->getCall()[param];
      if (argument.literal)
        field.value = formatRounded(*argument.literal, 7);
      else if (!isPointer(getParamKind(param)) && !isEnumeration(getParamKind(param)))
        field.value = std::to_string(argument.integer);
      if (field.value == field.text) field.value.clear();
      field.tooltip = formatArgumentTooltip(resolved, step->getCall(), param);
    }
    forms.push_back(std::move(form));
  }
  return forms;
}

Case applyArgument(Case source, const CallForm& form, Param param, const std::string& text) {
  const auto field = std::ranges::find(form.fields, param, &ArgumentField::param);
  if (field == form.fields.end()) return source;
  if (form.acceptsOverrides && trimWhitespace(source.code).empty()) {
    source.arguments[param] = text;
    return source;
  }
  for (const Operand& helper : form.explicitCase.operands)
    if (source.findOperand(helper.name) == nullptr) source.operands.push_back(helper);
  source.arguments.clear();
  std::map<Param, std::string> arguments = form.pendingArguments;
  arguments[param] = text;
  source.code = form.program ? replaceArguments(*form.program, form.site, arguments)
                             : replaceSpans(form.explicitCase.code, {{form.spans[field - form.fields.begin()], text}});
  return source;
}

Case resetArgument(Case source, const CallForm& form, Param param) {
  if (source.arguments.erase(param) != 0) return source;
  for (const ArgumentField& field : form.fields)
    if (field.param == param && !field.expectedText.empty())
      return applyArgument(std::move(source), form, param, field.expectedText);
  return source;
}

Case resetCode(Case source) {
  source.code.clear();
  source.arguments.clear();
  return source;
}

}  // namespace blascope
