#include <algorithm>

#include "engine/analysis/diagnose/source_edits.h"

namespace blascope {
namespace {

class SynchronizationEditor {
 public:
  SynchronizationEditor(const KernelOutline& outline, const KernelEvidence& evidence)
      : outline_(outline), evidence_(evidence), symptoms_(evidence.getSymptoms()) {}

  std::vector<SourceEdit> proposeEdits() {
    for (const Statement& statement : outline_.getStatements()) {
      if (symptoms_.hasSharedRace || symptoms_.hasGlobalRace) proposeBarrierAfter(statement);
      if (statement.kind != Statement::Kind::simple) continue;
      if (symptoms_.hasDivergentBarrier && isBarrier(statement.tokens.begin)) proposeBarrierMove(statement);
      if (symptoms_.hasWrongMask) proposeFullMasks(statement);
      if (symptoms_.hasSharedRace || symptoms_.hasGlobalRace) proposeAtomic(statement);
    }
    if (symptoms_.hasUninitializedVariable) proposeInitialValues();
    return std::move(edits_);
  }

 private:
  using Statement = KernelOutline::Statement;
  using TokenRange = KernelOutline::TokenRange;
  static constexpr std::string_view barrier = "__syncthreads();";

  bool isBarrier(int token) const { return outline_[token].text == "__syncthreads"; }
  bool isInBlock(const Statement& statement) const {
    return statement.parent >= 0 && outline_.getStatements()[statement.parent].kind == Statement::Kind::block;
  }
  void addReplacement(double cost, TokenRange range, const std::string& text) {
    edits_.push_back(makeReplacementEdit(outline_, evidence_, SourceEdit::Kind::independent, cost, range, text));
  }

  void proposeBarrierAfter(const Statement& statement) {
    const auto [begin, end] = statement.tokens;
    if (!isInBlock(statement) || isBarrier(begin) || isBarrier(end)) return;
    double cost = evidence_.getLineCost(outline_[end].line) + 0.3;
    for (int line = outline_[begin].line; line <= outline_[end - 1].line; ++line)
      cost = std::min(cost, evidence_.getLineCost(line));
    cost += outline_.findAncestor(statement, Statement::Kind::branch) != nullptr ? 1 : 0;
    edits_.push_back({SourceEdit::Kind::independent,
                      cost + (symptoms_.hasSharedRace ? -0.7 : 1.5),
                      {makeInsertionAfter(outline_, statement, barrier)},
                      fmt::format("add `__syncthreads()` after line {}", outline_[end - 1].line)});
  }

  /// Moves the barrier to just after each branch or loop around it.
  void proposeBarrierMove(const Statement& statement) {
    const auto statements = outline_.getStatements();
    if (!isInBlock(statement)) return addReplacement(-1, statements[statement.parent].tokens, std::string(barrier));
    Span removed = outline_.getSpan(statement.tokens);
    removed.begin = outline_.getSource().find_last_not_of(" \t\n", removed.begin - 1) + 1;
    if (outline_[statement.tokens.begin - 1].span.end != removed.begin)  // A comment precedes it.
      removed = outline_.getSpan(statement.tokens);
    const int line = outline_[statement.tokens.begin].line;
    double cost = evidence_.getLineCost(line) - 1;
    for (int index = statement.parent; index >= 0; index = statements[index].parent)
      if (const Statement& outer = statements[index]; outer.kind != Statement::Kind::block && isInBlock(outer))
        edits_.push_back({SourceEdit::Kind::independent,
                          cost += 0.1,
                          {{removed, ""}, makeInsertionAfter(outline_, outer, barrier)},
                          fmt::format("move the `__syncthreads()` on line {} out of the `{}` on line {}", line,
                                      outline_[outer.tokens.begin].text, outline_[outer.tokens.begin].line)});
  }

  void proposeFullMasks(const Statement& statement) {
    for (int token = statement.tokens.begin; token < statement.tokens.end; ++token)
      if (const std::string_view name = outline_[token].text; name.starts_with("__") &&
                                                              (name.ends_with("_sync") || name == "__syncwarp") &&
                                                              outline_[token + 1].text == "(")
        if (const TokenRange mask = outline_.split({token + 2, outline_.getPartner(token + 1)}, ",")[0]; !mask.empty())
          addReplacement(-1, mask, "0xffffffff");
  }

  /// Last among the likely edits: an atomic can also hide a wrong index.
  void proposeAtomic(const Statement& statement) {
    const std::vector<TokenRange> sides = outline_.split({statement.tokens.begin, statement.tokens.end - 1}, "+=");
    if (sides.size() != 2 || sides[0].empty() || sides[1].empty()) return;
    const bool isDereference = outline_[sides[0].begin].text == "*";
    if (!isDereference && outline_[sides[0].end - 1].text != "]") return;
    const std::string address =
        isDereference ? outline_.getText({sides[0].begin + 1, sides[0].end}) : "&" + outline_.getText(sides[0]);
    addReplacement(isDereference ? 0 : 1, {sides[0].begin, sides[1].end},
                   fmt::format("atomicAdd({}, {})", address, outline_.getText(sides[1])));
  }

  void proposeInitialValues() {
    for (const KernelOutline::Variable& variable : outline_.getVariables())
      if (const int name = variable.scope.begin; variable.role == KernelOutline::Variable::Role::local &&
                                                 !variable.isShared && isAnyOf(outline_[name + 1].text, {";", ","})) {
        addReplacement(-1, {name, name + 1}, fmt::format("{} = 0", variable.name));
        edits_.back().description = fmt::format("initialize `{}` to 0 on line {}", variable.name, outline_[name].line);
      }
  }

  const KernelOutline& outline_;
  const KernelEvidence& evidence_;
  const KernelEvidence::Symptoms& symptoms_;
  std::vector<SourceEdit> edits_;
};

}  // namespace

std::vector<SourceEdit> proposeSynchronizationEdits(const KernelOutline& outline, const KernelEvidence& evidence) {
  return SynchronizationEditor(outline, evidence).proposeEdits();
}

}  // namespace blascope
