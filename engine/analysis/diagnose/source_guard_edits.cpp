#include <algorithm>
#include <ranges>

#include "engine/analysis/diagnose/source_edits.h"

namespace blascope {
namespace {

/// Adds the bounds checks that the shapes of the operands imply.
class GuardEditor {
 public:
  GuardEditor(const KernelOutline& outline, const KernelEvidence& evidence) : outline_(outline), evidence_(evidence) {}

  std::vector<SourceEdit> proposeEdits() {
    const KernelEvidence::Symptoms& symptoms = evidence_.getSymptoms();
    const bool isLikely = symptoms.hasGlobalOverrun || symptoms.hasGlobalRace || symptoms.hasSharedOverrun;
    for (const Statement& statement : outline_.getStatements())
      for (const Access& access : outline_.getAccesses()) {
        if (statement.kind != Statement::Kind::simple || !statement.tokens.contains(access.tokens.begin)) continue;
        for (Guard& guard : listGuards(access)) {
          guard.cost += (isLikely ? 0.3 : 1.5) + evidence_.getArrayCost(*access.array) +
                        evidence_.getLineCost(outline_[access.tokens.begin].line);
          proposeExtensions(statement, guard);
          proposeNewGuards(statement, access, guard);
        }
      }
    return std::move(edits_);
  }

 private:
  using Access = KernelOutline::Access;
  using Statement = KernelOutline::Statement;
  using TokenRange = KernelOutline::TokenRange;
  using Variable = KernelOutline::Variable;

  /// A condition, its negation, and the tokens of the indices in it.
  struct Guard {
    std::string condition, negation;
    std::vector<TokenRange> indices;
    double cost = 0;
  };

  Guard makeBound(TokenRange index, std::string_view limit, double cost) const {
    if (outline_[index.begin].text == "(" && outline_.getPartner(index.begin) == index.end - 1)
      index = {index.begin + 1, index.end - 1};
    const std::string text = outline_.getText(index);
    return {fmt::format("{} < {}", text, limit), fmt::format("{} >= {}", text, limit), {index}, cost};
  }

  /// `index` < each name whose value is `extent`. `expression` is that extent in the case.
  std::vector<Guard> listBounds(TokenRange index, Index extent, std::string_view expression,
                                const Variable* likeliest = nullptr) const {
    std::vector<Guard> bounds;
    for (const Variable& size : outline_.getVariables()) {
      const auto* argument = evidence_.findArgument(size);
      if (!size.isInteger || !size.scope.contains(index.begin) ||
          (argument != nullptr ? argument->value.integer : size.literalValue) != extent)
        continue;
      const double cost = argument != nullptr && argument->text == expression ? 0 : 0.3;
      bounds.push_back(makeBound(index, size.name, cost - (&size == likeliest ? 0.1 : size.useCount == 0 ? 0.05 : 0)));
    }
    return bounds;
  }

  /// For a subscript `major * stride + minor`.
  std::vector<Guard> listMatrixGuards(TokenRange subscript, int operand) const {
    const ResolvedOperand& storage = evidence_.getCase().operands[operand];
    const LayoutExpressions layout = makeLayoutExpressions(evidence_.getCase().source.operands[operand], storage);
    const std::vector<TokenRange> terms = outline_.split(subscript, "+");
    const bool isMajorFirst = outline_.containsText(terms[0], "*");
    std::vector<TokenRange> factors = outline_.split(isMajorFirst ? terms.front() : terms.back(), "*");
    if (terms.size() < 2 || factors.size() != 2) return {};
    if (const Variable* first = outline_.findVariable(factors[0].begin);
        first != nullptr && first->role != Variable::Role::local)
      std::swap(factors[0], factors[1]);
    const TokenRange minor =
        isMajorFirst ? TokenRange{terms[1].begin, subscript.end} : TokenRange{subscript.begin, terms.back().begin - 1};
    std::array extents{std::pair(storage.view.shape.rows, layout.rows),
                       std::pair(storage.view.shape.cols, layout.cols)};
    if (!storage.view.isRowMajorLike()) std::swap(extents[0], extents[1]);
    const std::vector<Guard> majorBounds = listBounds(factors[0], extents[0].first, extents[0].second);
    const std::vector<Guard> minorBounds =
        listBounds(minor, extents[1].first, extents[1].second, outline_.findVariable(factors[1].begin));
    std::vector<Guard> guards;
    for (const auto& [first, second] : std::views::cartesian_product(majorBounds, minorBounds))
      guards.push_back({first.condition + " && " + second.condition, first.negation + " || " + second.negation,
                        std::vector{first.indices[0], second.indices[0]}, first.cost + second.cost});
    guards.append_range(majorBounds);
    guards.append_range(minorBounds);
    return guards;
  }

  std::vector<Guard> listGuards(const Access& access) const {
    const TokenRange subscript = access.subscripts[0];
    const std::string text = outline_.getText(subscript);
    std::vector<Guard> guards;
    if (const auto* argument = evidence_.findArgument(*access.array); argument && argument->value.buffer >= 0) {
      const int operand = argument->value.buffer;
      const std::vector<std::string>& shape = evidence_.getCase().source.operands[operand].shape;
      if (shape.size() == 2) guards = listMatrixGuards(subscript, operand);
      guards.append_range(listBounds(subscript, evidence_.getCase().operands[operand].view.shape.getElementCount(),
                                     shape.size() == 1 ? shape[0] : ""));
    } else if (const auto terms = outline_.split(subscript, "+"); terms.size() == 2 && access.array->isShared) {
      guards.push_back(makeBound(terms[0], outline_.getText(terms[1]), 0.5));  // As in a tree reduction.
    }
    if (outline_.split(subscript, "-").size() > 1) guards.push_back({text + " >= 0", text + " < 0", {subscript}, 0.5});
    if (access.isStore && evidence_.getSymptoms().hasGlobalRace)
      guards.push_back({"threadIdx.x == 0", "threadIdx.x != 0", {}, 1});
    return guards;
  }

  bool isInScope(const Guard& guard, int token) const {
    for (const TokenRange index : guard.indices)
      for (int name = index.begin; name < index.end; ++name)
        if (const Variable* variable = outline_.findVariable(name); variable && !variable->scope.contains(token))
          return false;
    return true;
  }

  void addEdit(double cost, SourceEdit::Replacements replacements, std::string description) {
    edits_.push_back({SourceEdit::Kind::guard, cost, std::move(replacements), std::move(description)});
  }

  void extendCondition(TokenRange condition, const Guard& guard, bool isExit) {
    const std::string& addition = isExit ? guard.negation : guard.condition;
    if (condition.empty() || !isInScope(guard, condition.begin) ||
        (!isExit && outline_.split(condition, "||").size() > 1) ||
        std::ranges::any_of(guard.indices,
                            [&](TokenRange index) {
                              return outline_.getText(condition).contains(outline_.getText(index) +
                                                                          (isExit ? " >= " : " < ")) &&
                                     guard.indices.size() > 1;
                            }) ||
        outline_.getText(condition).contains(addition))
      return;
    const std::size_t end = outline_.getSpan(condition).end;
    addEdit(guard.cost - 0.1, {{{end, end}, (isExit ? " || " : " && ") + addition}},
            fmt::format("add `{}` to the condition on line {}", addition, outline_[condition.begin].line));
  }

  void proposeExtensions(const Statement& statement, const Guard& guard) {
    if (const TokenRange condition = outline_.findTernaryCondition(statement.tokens); !condition.empty())
      extendCondition(condition, guard, false);
    for (const Statement& branch : outline_.getStatements()) {
      if (branch.kind != Statement::Kind::branch || branch.function != statement.function ||
          branch.tokens.begin > statement.tokens.begin)
        continue;
      const int body = branch.header.end + (outline_[branch.header.end].text == "{" ? 1 : 0);
      if (const bool isExit = isAnyOf(outline_[body].text, {"return", "continue", "break"});
          isExit || branch.tokens.contains(statement.tokens.begin))
        extendCondition(branch.condition, guard, isExit);
    }
  }

  bool isDeclaration(const Statement& statement) const {
    return std::ranges::contains(outline_.getVariables(), statement.tokens.begin,
                                 [](const Variable& variable) { return variable.type.begin; });
  }

  void proposeNewGuards(const Statement& statement, const Access& access, const Guard& guard) {
    const int line = outline_[statement.tokens.begin].line;
    const std::size_t begin = outline_.getSpan(statement.tokens).begin;
    if (!isDeclaration(statement))
      addEdit(guard.cost + (access.isStore ? 0 : 0.3), {{{begin, begin}, fmt::format("if ({}) ", guard.condition)}},
              fmt::format("guard line {} with `if ({})`", line, guard.condition));
    if (access.isStore) return proposeEarlyReturn(statement, guard);
    const bool isWholeValue = outline_[access.tokens.begin - 1].text == "=" && outline_[access.tokens.end].text == ";";
    const std::string load = fmt::format("{} ? {} : 0", guard.condition, outline_.getText(access.tokens));
    if (outline_[access.tokens.begin - 1].text != "&" && outline_[access.tokens.end].text != ".")
      addEdit(guard.cost + (isWholeValue ? 0 : 0.8),
              {{outline_.getSpan(access.tokens), isWholeValue ? load : "(" + load + ")"}},
              fmt::format("load `{}` on line {} only if `{}`", outline_.getText(access.tokens), line, guard.condition));
  }

  /// After the first of the function's outermost statements that has the indices in scope.
  void proposeEarlyReturn(const Statement& store, const Guard& guard) {
    const auto statements = outline_.getStatements();
    const auto position = std::ranges::find_if(statements, [&](const Statement& statement) {
      return statement.function == store.function && statement.parent >= 0 && statements[statement.parent].parent < 0 &&
             statement.tokens.end <= store.tokens.begin && isInScope(guard, statement.tokens.end);
    });
    if (position == statements.end() || outline_.containsText(statements[position->parent].tokens, "__syncthreads"))
      return;
    const std::string code = fmt::format("if ({}) return;", guard.negation);
    addEdit(guard.cost + 0.1, {makeInsertionAfter(outline_, *position, code)},
            fmt::format("add `{}` after line {}", code, outline_[position->tokens.end - 1].line));
  }

  const KernelOutline& outline_;
  const KernelEvidence& evidence_;
  std::vector<SourceEdit> edits_;
};

}  // namespace

std::vector<SourceEdit> proposeGuardEdits(const KernelOutline& outline, const KernelEvidence& evidence) {
  return GuardEditor(outline, evidence).proposeEdits();
}

}  // namespace blascope
