#include "engine/analysis/diagnose/code_edits.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/diagnose/variables.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"

namespace blascope {
namespace {

/// Likely replacements for an integer argument.
std::set<std::string> listCandidateIntegers(const ResolvedCase& resolved) {
  std::set<std::string> texts{"0", "1"};
  for (const auto& size : resolved.source.sizes) texts.insert(size.first);
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    if (!resolved.operands[i].pointers.empty()) continue;
    const LayoutExpressions layout = makeLayoutExpressions(resolved.source.operands[i], resolved.operands[i]);
    texts.insert({layout.batch, layout.rows, layout.cols, layout.rowStride, layout.colStride, layout.batchStride,
                  layout.ld, formatProduct(layout.rows, layout.cols)});
  }
  texts.erase("");
  return texts;
}

std::set<std::string> listCandidateScalars(const ResolvedCase& resolved) {
  std::set<std::string> texts{"0", "1", "-1"};
  for (const Assignment& assignment : resolved.statements)
    forEachNode(assignment.value, [&](const Formula& node) {
      if (node.isNumber()) texts.insert(formatNumber(node.value));
    });
  for (const ResolvedOperand& operand : resolved.operands)
    if (operand.rank == 0) texts.insert("&" + operand.name);
  return texts;
}

/// "for (int i = 0; i < n; ++i)"
Span getLoopHeaderSpan(const Program& program, const CallSite& site) {
  return {site.outerSpan.begin, program.code.rfind(')', site.statementSpan.begin) + 1};
}

/// Where cublasLtMatmul's C is its D, a change of both layouts is one mistake.
void removeRepeatedLayoutChanges(const CallSite& site, std::vector<ArgumentChange>& changes) {
  if (&site.getFamily() != getLtMatmul().family || site[Param::C] != site[Param::D]) return;
  for (const auto field : {&LtLayout::type, &LtLayout::order, &LtLayout::rows, &LtLayout::cols, &LtLayout::ld,
                           &LtLayout::batch, &LtLayout::stride, &LtLayout::batchMode}) {
    const auto input = std::ranges::find(changes, ltLayoutC.*field, &ArgumentChange::param);
    const auto output = std::ranges::find(changes, ltLayoutD.*field, &ArgumentChange::param);
    if (input != changes.end() && output != changes.end() && input->from == output->from && input->to == output->to)
      changes.erase(input);
  }
}

class SmallEditGenerator {
 public:
  SmallEditGenerator(const ResolvedCase& resolved, const EditVisitor& visit)
      : resolved_(resolved), visit_(visit), integers_(listCandidateIntegers(resolved)) {}

  bool visitSite(int index) const {
    const CallSite& site = resolved_.program.sites[index];
    const std::vector<Param>& params = site.getFamily().params;
    const auto isWritten = [&](std::size_t i) { return site.argumentSpans[i].end > site.argumentSpans[i].begin; };
    for (std::size_t i = 0; i < params.size(); ++i)
      for (const std::string& text : isWritten(i) || isFlag(getParamKind(params[i]))
                                         ? listReplacements(params[i], site.arguments[i])
                                         : std::set<std::string>())
        if (visitChanges({{index, params[i], site.arguments[i], text}})) return true;
    for (std::size_t i = 0; i < params.size(); ++i)
      for (std::size_t j = i + 1; j < params.size(); ++j) {
        const std::string& a = site.arguments[i];
        const std::string& b = site.arguments[j];
        if (getParamKind(params[i]) != getParamKind(params[j]) || a == b || !isWritten(i) || !isWritten(j)) continue;
        if (visitChanges({{index, params[i], a, b}, {index, params[j], b, a}})) return true;
      }
    if (!site.inLoop) return false;
    const std::string header(getLoopHeaderSpan(resolved_.program, site).getText(resolved_.program.code));
    return std::ranges::any_of(mutateOneToken(header), [&](const std::string& text) {
      return visitChanges({{index, Param::none, header, text}});
    });
  }

 private:
  bool visitChanges(const std::vector<ArgumentChange>& changes) const {
    return visit_(makeArgumentEdit(resolved_.program, changes));
  }

  /// `text` with each of its numbers, sizes or operands replaced in turn.
  std::set<std::string> mutateOneToken(const std::string& text) const {
    std::set<std::string> texts;
    for (TokenStream tokens(text, ""); !tokens.isAtEnd();) {
      const Token& token = tokens.consumeToken();
      const auto addVariant = [&](const std::string& replacement) {
        texts.insert(replaceSpans(text, {{token.span, replacement}}));
      };
      if (resolved_.findOperandIndex(token.text) >= 0) {
        for (const std::string& operand : resolved_.names) addVariant(operand);
      } else if (token.kind == Token::Kind::number || resolved_.sizes.contains(token.text)) {
        for (const std::string& integer : integers_)
          addVariant(integer.find_first_of("+-/") == std::string::npos || token.text == text ? integer
                                                                                             : "(" + integer + ")");
      } else if (token.text == "<=") {
        addVariant("<");
      }
    }
    texts.erase(text);
    return texts;
  }

  std::set<std::string> listReplacements(Param param, const std::string& original) const {
    const ParamKind kind = getParamKind(param);
    std::set<std::string> texts;
    if (kind == ParamKind::scalar) {
      texts = listCandidateScalars(resolved_);
    } else if (isEnumeration(kind)) {
      for (const Enumerator& enumerator : getEnumerators())
        if (enumerator.kind == kind) texts.emplace(enumerator.name);
    } else {
      texts = mutateOneToken(original);
      if (!isPointer(kind)) texts.insert(integers_.begin(), integers_.end());
      if (const std::size_t plusPosition = original.rfind('+'); isPointer(kind) && plusPosition != std::string::npos) {
        texts.emplace(trimWhitespace(original.substr(0, plusPosition)));
        for (const std::string& integer : integers_)
          texts.insert(original.substr(0, plusPosition + 1) + " " +
                       formatProduct(std::string(trimWhitespace(original.substr(plusPosition + 1))), integer));
      }
    }
    texts.erase(original);
    return texts;
  }

  const ResolvedCase& resolved_;
  const EditVisitor& visit_;
  std::set<std::string> integers_;
};

}  // namespace

CodeEdit makeCodeEdit(const ResolvedCase& resolved, int site, const CallCandidate& nearCall) {
  const CallSite& callSite = resolved.program.sites[site];
  const CallText& call = nearCall.call;
  CodeEdit edit{callSite.inLoop ? CodeEdit::Kind::removeLoop : CodeEdit::Kind::arguments,
                replaceCall(resolved, site, call), site};
  for (const Param param : call.getFamily().params) {
    const bool isCoincidental = std::ranges::contains(nearCall.coincidentalParams, param);
    if (isCoincidental || std::ranges::contains(nearCall.changedParams, param))
      edit.changes.push_back(
          {site, param, callSite[param], call.arguments[call.getFamily().getParamIndex(param)], isCoincidental});
  }
  removeRepeatedLayoutChanges(callSite, edit.changes);
  if (call.variant.routine != callSite.variant.routine ||
      call.variant.uses64BitIndices != callSite.variant.uses64BitIndices)
    edit.routine = call.variant;
  if (call.scalarMemory != resolved.program.findFirstStep(site)->getCall().scalarMemory)
    edit.scalarMemory = call.scalarMemory;
  return edit;
}

CodeEdit makeArgumentEdit(const Program& program, const std::vector<ArgumentChange>& changes) {
  std::vector<std::pair<Span, std::string>> splices;
  std::map<int, std::map<Param, std::string>> argumentsBySite;
  for (const ArgumentChange& change : changes)
    if (change.param == Param::none)
      splices.emplace_back(getLoopHeaderSpan(program, program.sites[change.site]), change.to);
    else
      argumentsBySite[change.site][change.param] = change.to;
  for (const auto& [site, arguments] : argumentsBySite)
    splices.append_range(listArgumentEdits(program, site, arguments));
  return {CodeEdit::Kind::arguments, replaceSpans(program.code, splices), changes[0].site, changes};
}

bool areExchanged(const ResolvedCase& resolved, const ArgumentChange& a, const ArgumentChange& b) {
  const auto evaluateText = [&](const std::string& text) {
    try {
      return std::to_string(evaluateInteger(text, resolved.sizes, ""));
    } catch (const InputError&) {
      return text;
    }
  };
  if (a.site != b.site || getParamKind(a.param) != getParamKind(b.param) || a.from == b.from) return false;
  return (a.to == b.from && b.to == a.from) ||
         (evaluateText(a.from) != evaluateText(b.from) && evaluateText(a.to) == evaluateText(b.from) &&
          evaluateText(b.to) == evaluateText(a.from));
}

bool visitProvedEdits(const ResolvedCase& resolved, std::span<const int> sites,
                      const std::vector<const Family*>& families, bool inLoops, const EditVisitor& visit) {
  std::multimap<double, CodeEdit> edits;
  for (const int site : sites) {
    if (resolved.program.sites[site].inLoop != inLoops) continue;
    const CallSearch search(resolved, site);
    const Family& siteFamily = resolved.program.sites[site].getFamily();
    // cublasLt and classic calls take different handles, so one never replaces the other.
    const auto isEligible = [&](const Family* family) {
      return family == &siteFamily || !(family->usesDescriptors || siteFamily.usesDescriptors);
    };
    for (const Family* family : families | std::views::filter(isEligible))
      for (const CallCandidate& nearCall : findNearestCalls(resolved, site, search, *family))
        if (nearCall.call.cost < 1 || family == &siteFamily)
          edits.emplace(nearCall.distance, makeCodeEdit(resolved, site, nearCall));
  }
  return std::ranges::any_of(edits, [&](const auto& edit) {
    const std::optional<CodeEdit> declarationEdit = moveEditToDeclarations(resolved, edit.second);
    return (declarationEdit && visit(*declarationEdit)) || visit(edit.second);
  });
}

bool visitDeletions(const ResolvedCase& resolved, std::span<const int> sites, const EditVisitor& visit) {
  const Program& program = resolved.program;
  for (const int site : sites | std::views::reverse) {
    if (program.sites.size() == 1) break;
    Span span = program.sites[site].statementSpan;
    const bool inLoop = program.sites[site].inLoop;
    if (!inLoop && span.end < program.code.size() && program.code[span.end] == '\n') ++span.end;
    if (visit({CodeEdit::Kind::removeCall, replaceSpans(program.code, {{span, inLoop ? ";" : ""}}), site})) return true;
  }
  if (program.sites.size() != 1 || !program.sites[0].inLoop) return false;
  const CallSite& onlySite = program.sites[0];
  return visit(
      {CodeEdit::Kind::removeLoop,
       replaceSpans(program.code, {{onlySite.outerSpan, std::string(onlySite.statementSpan.getText(program.code))}})});
}

bool visitSmallEdits(const ResolvedCase& resolved, std::span<const int> sites, const EditVisitor& visit) {
  const SmallEditGenerator generator(resolved, visit);
  return std::ranges::any_of(sites, [&](int site) { return generator.visitSite(site); });
}

}  // namespace blascope
