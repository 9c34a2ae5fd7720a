#include "engine/analysis/diagnose/fix_summary.h"

#include <algorithm>
#include <set>

#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

using Clauses = std::vector<std::string>;

/// The type that cuBLAS reads, if `change` replaces an operand of another type with a literal.
std::optional<ElementType> findNewScalarType(const ResolvedCase& resolved, const ArgumentChange& change) {
  const Step* step = resolved.program.findFirstStep(change.site);
  if (step == nullptr || getParamKind(change.param) != ParamKind::scalar || !parseNumber(change.to))
    return std::nullopt;
  const RoutineSemantics& semantics = getRoutineSemantics(step->getCall());
  const int buffer = step->getCall()[change.param].pointer.buffer;
  const ElementType expectedType = semantics.arrays[semantics.findArrayIndex(change.param)].type;
  return buffer >= 0 && resolved.operands[buffer].view.type != expectedType ? std::optional(expectedType)
                                                                            : std::nullopt;
}

Clauses describeArgumentChanges(const ResolvedCase& resolved, std::vector<ArgumentChange> changes, bool hasSameTypes) {
  Clauses exchanges;
  std::vector<Phrase> settings;
  Clauses replacements;
  while (!changes.empty()) {
    const ArgumentChange change = changes.front();
    changes.erase(changes.begin());
    const bool isPointerChange = isPointer(getParamKind(change.param)) && !parseNumber(change.to) &&
                                 change.from != "NULL" && change.to != "NULL";
    const auto counterpart = std::ranges::find_if(
        changes, [&](const ArgumentChange& other) { return areExchanged(resolved, change, other); });
    if (counterpart != changes.end()) {
      // Exchanging the factors also exchanges their sizes, so it is listed first.
      exchanges.insert(isPointerChange ? exchanges.begin() : exchanges.end(),
                       isPointerChange ? fmt::format("{} with {}", change.from, counterpart->from)
                                       : fmt::format("{} with {}", getName(change.param), getName(counterpart->param)));
      changes.erase(counterpart);
    } else if (change.param == Param::none) {
      return {"write the loop as " + change.to};
    } else if (const auto type = hasSameTypes ? findNewScalarType(resolved, change) : std::nullopt) {
      replacements.push_back(fmt::format("the {} {} as {}", getTraits(*type).cName, change.to, getName(change.param)));
    } else if (isPointerChange || (change.to == getName(change.param) && change.from != "NULL")) {
      replacements.push_back(fmt::format("{} in place of {}", change.to, change.from));
    } else if (isAmbiguous(resolved, change.param) && resolved.sizes.contains(change.to)) {
      replacements.push_back(fmt::format("{} as {}", change.to, getName(change.param)));
    } else {
      settings.push_back({"", {std::string(getName(change.param))}, " to " + change.to});
    }
  }
  Clauses clauses;
  if (!exchanges.empty())
    clauses.push_back("exchange " +
                      (exchanges.size() == 2 ? exchanges[0] + ", and " + exchanges[1] : formatList(exchanges)));
  if (!replacements.empty()) clauses.push_back("pass " + formatList(replacements));
  if (!settings.empty()) clauses.push_back("set " + formatPhraseList(settings));
  return clauses;
}

/// "cublasSgemm", or "cublasScopy and then cublasSgemm"
std::string formatRoutineNames(const std::string& code) {
  Clauses names;
  for (TokenStream tokens(code, "code"); !tokens.isAtEnd();)
    if (const std::string_view token = tokens.consumeToken().text;
        findRoutineByName(token) && (names.empty() || names.back() != token))
      names.emplace_back(token);
  return formatList(names, "and then");
}

Clauses describeRewrite(const CodeEdit& edit) {
  const Clauses helpers = transformToVector(edit.helpers, &Operand::name);
  return {fmt::format("call {} as shown{}{}", formatRoutineNames(edit.code), helpers.empty() ? "" : ", using ",
                      formatList(helpers))};
}

Clauses describeSiteEdit(const ResolvedCase& resolved, const CodeEdit& edit, int site) {
  const CallSite& callSite = resolved.program.sites[site];
  const std::string routine =
      edit.routine ? fmt::format("{}{}", edit.routine->routine->name, edit.routine->uses64BitIndices ? "_64" : "") : "";
  const bool hasSameParams = !edit.routine || edit.routine->routine->family->params == callSite.getFamily().params;
  Clauses clauses;
  if (edit.kind == CodeEdit::Kind::removeLoop)
    clauses.push_back(fmt::format("make one call{}{} in place of the loop", edit.routine ? " to " : "", routine));
  else if (edit.routine)
    clauses.push_back(fmt::format("call {}{}", routine, hasSameParams ? "" : " as shown"));
  if (edit.scalarMemory)
    clauses.push_back(
        fmt::format("set the pointer mode to {} first", memoryNames.at(static_cast<int>(*edit.scalarMemory))));
  std::vector<Phrase> declarations;
  for (const auto& [variable, type] : edit.redeclared)
    declarations.push_back({"declare ", {variable}, fmt::format(" as {}", getTraits(type).cName)});
  clauses.append_range(transformToVector(mergePhrases(declarations), formatPhrase));
  std::vector<ArgumentChange> changes = edit.changes;
  std::erase_if(changes, [&](const ArgumentChange& change) { return change.site != site || !hasSameParams; });
  const bool hasSameTypes =
      !edit.routine && !std::ranges::contains(changes, Param::computeType, &ArgumentChange::param);
  clauses.append_range(describeArgumentChanges(resolved, changes, hasSameTypes));
  if (clauses.empty()) clauses.emplace_back("write the arguments as shown");
  if (resolved.program.sites.size() > 1) clauses[0] = fmt::format("on line {}, {}", callSite.line, clauses[0]);
  return clauses;
}

/// Describes `edit`, with one sentence per call.
std::vector<Clauses> describeCodeEdit(const ResolvedCase& resolved, const CodeEdit& edit) {
  if (edit.kind == CodeEdit::Kind::none) return {{}};
  if (edit.kind == CodeEdit::Kind::removeCall) return {{"remove " + formatCallName(resolved, edit.site)}};
  if (edit.kind == CodeEdit::Kind::rewrite) return {describeRewrite(edit)};
  std::set<int> sites{edit.site};
  for (const ArgumentChange& change : edit.changes) sites.insert(change.site);
  return transformToVector(sites, [&](int site) { return describeSiteEdit(resolved, edit, site); });
}

}  // namespace

Fix makeFix(const ResolvedCase& resolved, const Repair& repair) {
  Fix fix{.repaired = repair.repaired,
          .before = resolved.program.code,
          .after = repair.repaired.code,
          .proof = repair.proof};
  const std::vector<Phrase> storage = mergePhrases(transformToVector(repair.storage, &StorageEdit::description));
  for (const Phrase& phrase : storage) fix.storageChanges.push_back(capitalize(formatPhrase(phrase)) + ".");
  for (const Operand& helper : repair.code.helpers)
    fix.storageChanges.push_back(fmt::format("Allocate {} as {}.", helper.name,
                                             helper.pointers.empty() ? "scratch space" : "an array of pointers"));
  const bool areAllCopies = storage.size() > 1 && std::ranges::all_of(repair.storage, [](const StorageEdit& edit) {
                              return edit.cause.kind == FindingKind::shortCopy;
                            });
  std::vector<Clauses> sentences = describeCodeEdit(resolved, repair.code);
  if (!storage.empty())
    sentences[0].insert(sentences[0].begin(),
                        areAllCopies ? "give each copy its full size, in bytes" : formatPhraseList(storage));
  for (const Clauses& sentence : sentences)
    fix.summary += fmt::format("{}{}.", fix.summary.empty() ? "" : " ", capitalize(joinStrings(sentence, "; ")));
  fix.hasOneChangePerCall = std::ranges::all_of(sentences, [](const Clauses& clauses) { return clauses.size() == 1; });
  fix.isOneStorageChange = storage.size() == 1 && repair.code.kind == CodeEdit::Kind::none;
  return fix;
}

}  // namespace blascope
