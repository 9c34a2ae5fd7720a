#include "engine/analysis/diagnose/variables.h"

#include <algorithm>

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/math/expression/c_syntax.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

/// Null unless `argument` names a variable that the code declares with a single initializer.
const Statement* findDeclaration(const std::string& argument, const std::vector<Statement>& statements) {
  const std::vector<std::string> names = collectNames(parseExpression(argument, "argument"));
  const auto found = std::ranges::find_if(statements, [&](const Statement& statement) {
    return statement.kind == Statement::Kind::assignment && names == std::vector{statement.name} &&
           !statement.type.empty() && statement.args.size() == 1 &&
           statement.args[0].span.end > statement.args[0].span.begin;
  });
  return found == statements.end() ? nullptr : &*found;
}

}  // namespace

std::optional<CodeEdit> moveEditToDeclarations(const ResolvedCase& resolved, CodeEdit edit) {
  const CallSite& originalSite = resolved.program.sites[edit.site];
  const auto isVariable = [&](const ArgumentChange& change) {
    return originalSite.variableTypes.contains(change.param);
  };
  const auto edited = std::ranges::any_of(edit.changes, isVariable)
                          ? CandidateEvaluator::tryBindCode(resolved, edit.code)
                          : std::nullopt;
  if (!edited) return std::nullopt;
  const CallSite& site = edited->program.sites[edit.site];
  const Call& expectedCall = edited->program.findFirstStep(edit.site)->getCall();
  const std::vector<Statement> statements = parseCode(edit.code);

  std::vector<std::pair<Span, std::string>> splices;
  std::map<std::size_t, std::pair<Span, std::string>> types;  // One per declaration statement.
  std::map<Param, std::pair<Span, std::string>> values;
  for (const ArgumentChange& change : edit.changes) {
    if (!isVariable(change) || !expectedCall[change.param].literal) continue;
    const Statement* declaration = findDeclaration(change.from, statements);
    const RoutineSemantics& semantics = getRoutineSemantics(expectedCall);
    const ElementType type = semantics.arrays[semantics.findArrayIndex(change.param)].type;
    if (declaration == nullptr || isComplex(type)) continue;
    splices.emplace_back(site.argumentSpans[site.getFamily().getParamIndex(change.param)], "&" + declaration->name);
    values[change.param] = {declaration->args[0].span, change.to};
    const std::size_t typePosition = edit.code.find(declaration->type, declaration->span.begin);
    if (type == originalSite.variableTypes.at(change.param) || typePosition >= declaration->span.end) continue;
    types[typePosition] = {{typePosition, typePosition + declaration->type.size()}, std::string(getTraits(type).cName)};
    edit.redeclared[declaration->name] = type;
  }
  if (splices.empty()) return std::nullopt;
  for (const auto& type : types) splices.push_back(type.second);

  const auto retyped = CandidateEvaluator::tryBindCode(resolved, replaceSpans(edit.code, splices));
  if (!retyped) return std::nullopt;
  for (const auto& [param, value] : values) {
    if (retyped->program.findFirstStep(edit.site)->getCall()[param] == expectedCall[param])
      edit.changes.erase(std::ranges::find(edit.changes, param, &ArgumentChange::param));
    else if (std::ranges::none_of(
                 splices, [begin = value.first.begin](const auto& splice) { return splice.first.begin == begin; }))
      splices.push_back(value);
  }
  edit.code = replaceSpans(edit.code, splices);
  return edit;
}

}  // namespace blascope
