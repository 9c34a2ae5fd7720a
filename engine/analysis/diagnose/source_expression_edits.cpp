#include <algorithm>
#include <ranges>

#include "engine/analysis/diagnose/index_terms.h"
#include "engine/analysis/diagnose/source_edits.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

/// Changes the terms and operators of one clause.
class ClauseEditor {
 public:
  ClauseEditor(const KernelOutline& outline, const KernelEvidence& evidence, const IndexClause& clause,
               std::vector<SourceEdit>& edits)
      : outline_(outline),
        evidence_(evidence),
        clause_(clause),
        available_(listAvailableTerms(outline, evidence, clause.tokens.begin)),
        line_(outline[clause.tokens.begin].line),
        baseCost_(estimateClauseCost()),
        edits_(edits) {}

  void proposeEdits() {
    if (clause_.kind == IndexClause::Kind::arraySize) return proposeLargerArray();
    for (const IndexTerm& term : clause_.terms) {
      proposeSubstitutions(term);
      proposeMissingFactors(term);
      if (term.kind == IndexTerm::Kind::literal) proposeOtherLiterals(term);
    }
    proposeExchanges();
    proposeMissingTerms();
    for (int token = clause_.tokens.begin; token < clause_.tokens.end; ++token) {
      if (outline_[token].text == "[") token = outline_.getPartner(token);
      proposeOtherOperators(token);
    }
    if (clause_.kind == IndexClause::Kind::subscript) proposeOtherOrder();
  }

 private:
  using TokenRange = KernelOutline::TokenRange;
  using enum IndexTerm::Kind;

  double estimateClauseCost() const {
    const KernelEvidence::Symptoms& symptoms = evidence_.getSymptoms();
    const bool hasWrongRange = symptoms.hasMissingInputs || symptoms.hasUnwrittenElements ||
                               symptoms.hasGlobalOverrun || symptoms.hasSharedOverrun;
    switch (clause_.kind) {
      case IndexClause::Kind::loopHeader: return symptoms.hasMissingInputs ? -0.4 : (hasWrongRange ? 0 : 0.5);
      case IndexClause::Kind::condition: return hasWrongRange || symptoms.hasGlobalRace ? 0.1 : 0.8;
      case IndexClause::Kind::arraySize: return symptoms.hasSharedOverrun ? -evidence_.getLineCost(line_) : 3;
      default:
        return (symptoms.hasMissingInputs ? 0.5 : 0) + (clause_.array ? evidence_.getArrayCost(*clause_.array) : 0);
    }
  }

  SourceEdit& addEdit(double cost, TokenRange range, const std::string& text) {
    const bool isIndex = clause_.kind != IndexClause::Kind::condition && clause_.kind != IndexClause::Kind::arraySize;
    edits_.push_back(makeReplacementEdit(outline_, evidence_,
                                         isIndex ? SourceEdit::Kind::index : SourceEdit::Kind::guard, baseCost_ + cost,
                                         range, text));
    edits_.back().context = clause_.context;
    return edits_.back();
  }

  /// Replaces every term that is a key of `names`.
  void addRenaming(double cost, const std::map<std::string, std::string>& names, const std::string& description) {
    SourceEdit& edit = addEdit(cost, clause_.tokens, "");
    edit.replacements.clear();
    for (const IndexTerm& term : clause_.terms)
      if (names.contains(term.text)) edit.replacements.emplace_back(outline_.getSpan(term.tokens), names.at(term.text));
    edit.description = fmt::format("{} in `{}` on line {}", description, outline_.getText(clause_.context), line_);
  }

  bool isFirstOccurrence(const IndexTerm& term) const {
    return &*std::ranges::find(clause_.terms, term.text, &IndexTerm::text) == &term;
  }

  void proposeSubstitutions(const IndexTerm& term) {
    const bool isRepeated = std::ranges::count(clause_.terms, term.text, &IndexTerm::text) > 1;
    for (const IndexTerm& intended : available_) {
      const auto cost = estimateConfusionCost(outline_, evidence_, clause_, term, intended);
      if (!cost) continue;
      // A term that occurs twice in one index is suspect in itself.
      addEdit(*cost - (isRepeated ? 0.3 : 0), term.tokens, intended.text);
      if (isRepeated && isFirstOccurrence(term))
        addRenaming(*cost, {{term.text, intended.text}},
                    fmt::format("replace `{}` with `{}`", term.text, intended.text));
    }
  }

  void proposeExchanges() {
    for (const auto& [first, second] : std::views::cartesian_product(clause_.terms, clause_.terms))
      if (&first < &second && isFirstOccurrence(first) && isFirstOccurrence(second) && second.kind != literal &&
          first.kind != literal)
        if (const auto cost = estimateConfusionCost(outline_, evidence_, clause_, first, second))
          addRenaming(std::min(*cost, 2.0), {{first.text, second.text}, {second.text, first.text}},
                      fmt::format("exchange `{}` with `{}`", first.text, second.text));
  }

  bool isFactor(const IndexTerm& term) const {
    return isAnyOf(outline_[term.tokens.begin - 1].text, {"*", "/", "%"}) ||
           isAnyOf(outline_[term.tokens.end].text, {"*", "/", "%"});
  }

  void proposeMissingFactors(const IndexTerm& term) {
    const std::string axis = term.text.substr(term.text.size() - 1);
    if (term.kind == threadIndex && !isFactor(term) && clause_.terms.size() == 1)
      addEdit(1.2, term.tokens, fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", axis));
    if (isFactor(term)) return;
    if (term.kind == blockSize || term.kind == gridSize)
      addEdit(evidence_.getSymptoms().hasGlobalRace ? -0.5 : 1.5, term.tokens,
              fmt::format("blockDim.{0} * gridDim.{0}", axis))
          .kind = SourceEdit::Kind::guard;
    if (term.kind != local && term.kind != blockIndex) return;
    const double strideWeight = outline_.containsText(clause_.tokens, "*") ? 0.3 : 2;
    for (const IndexTerm& factor : available_)
      if (factor.kind == size || factor.kind == constant || (factor.kind == blockSize && factor.text.ends_with(axis)))
        addEdit((term.kind == blockIndex ? 0.4 : 2.4) - strideWeight * estimateStrideBonus(evidence_, clause_, factor),
                term.tokens, fmt::format("{} * {}", term.text, factor.text));
  }

  void proposeMissingTerms() {
    if (clause_.kind == IndexClause::Kind::condition || outline_.containsText(clause_.tokens, ",") ||
        outline_.containsText(clause_.tokens, "++"))
      return;
    const std::string text = outline_.getText(clause_.tokens);
    addEdit(2.4, clause_.tokens, text + " + 1");
    addEdit(2.4, clause_.tokens, text + " - 1");
    if (clause_.kind == IndexClause::Kind::loopHeader) return;
    for (const IndexTerm& term : available_)
      if ((term.kind == local || term.kind == threadIndex) &&
          !std::ranges::contains(clause_.terms, term.text, &IndexTerm::text))
        addEdit(term.variable != nullptr && term.variable->useCount == 0 ? 1 : 2.3, clause_.tokens,
                fmt::format("{} + {}", text, term.text));
  }

  void proposeOtherLiterals(const IndexTerm& term) {
    const Index value = *parseIntegerLiteral(term.text);
    const int sign = term.tokens.begin - 1;
    if (isAnyOf(outline_[sign].text, {"+", "-"}) && !isFactor(term) && sign > clause_.tokens.begin) {
      SourceEdit& edit = addEdit(value == 1 ? 0.2 : 1.5, {sign, term.tokens.end}, "");
      edit.replacements[0].first.begin = outline_[sign - 1].span.end;
      edit.description = fmt::format("remove `{}` on line {}", outline_.getText({sign, term.tokens.end}), line_);
    }
    if (value <= 1) addEdit(value == 1 ? 0.7 : 1.5, term.tokens, std::to_string(1 - value));
    if (value <= 1 || value > 1 << 20) return;
    for (const Index other : {value * 2, value / 2, value + 1, value - 1})
      addEdit(2, term.tokens, std::to_string(other));
  }

  /// The term or the parenthesized expression that ends or starts at `token`.
  std::optional<TokenRange> findOperand(int token) const {
    if (const int partner = outline_.getPartner(token); isAnyOf(outline_[token].text, {"(", ")"}))
      return TokenRange{std::min(token, partner), std::max(token, partner) + 1};
    const auto term =
        std::ranges::find_if(clause_.terms, [&](const IndexTerm& other) { return other.tokens.contains(token); });
    return term == clause_.terms.end() ? std::nullopt : std::optional(term->tokens);
  }

  void proposeOtherOperators(int token) {
    struct Confusion {
      std::string_view written, intended;
      double cost;
    };
    static constexpr auto confusions = std::to_array<Confusion>({{"<=", "<", -0.4},
                                                                 {">", ">=", 0.4},
                                                                 {"<", "<=", 1},
                                                                 {">=", ">", 1},
                                                                 {"<", ">=", 2.2},
                                                                 {">=", "<", 2.2},
                                                                 {">", "<", 2},
                                                                 {"<", ">", 2.4},
                                                                 {"||", "&&", 0.6},
                                                                 {"&&", "||", 1.2},
                                                                 {"==", "!=", 2.2},
                                                                 {"!=", "==", 2},
                                                                 {"-", "+", 1.2},
                                                                 {"+", "-", 2.4},
                                                                 {"/", "%", 1.4},
                                                                 {"%", "/", 1.4},
                                                                 {"+", "*", 2.4},
                                                                 {"*", "+", 2.6}});
    const auto left = findOperand(token - 1), right = findOperand(token + 1);
    // Only the condition of an early exit may need `||`; elsewhere it would disable a guard.
    if (!left || !right || (outline_[token].text == "&&" && outline_.containsText(clause_.tokens, "<"))) return;
    for (const auto& [written, intended, cost] : confusions)
      if (outline_[token].text == written) addEdit(cost, {token, token + 1}, std::string(intended));
    if (outline_[token].text != "/" || outline_[left->begin - 1].kind == Token::Kind::name) return;
    const std::string dividend = outline_.getText(*left), divisor = outline_.getText(*right);
    // `n / 32 * 32` omits the last elements.
    if (const auto factor = outline_[right->end].text == "*" ? findOperand(right->end + 1) : std::nullopt;
        factor && outline_.getText(*factor) == divisor)
      addEdit(-0.3, {left->begin, factor->end}, dividend);
    const auto literalDivisor = parseIntegerLiteral(divisor);
    addEdit(0.1, {left->begin, right->end},
            literalDivisor ? fmt::format("({} + {}) / {}", dividend, *literalDivisor - 1, divisor)
                           : fmt::format("({0} + {1} - 1) / {1}", dividend, divisor));
  }

  /// `i * n + j` to `j * m + i`.
  void proposeOtherOrder() {
    const std::vector<TokenRange> terms = outline_.split(clause_.tokens, "+");
    const auto product =
        std::ranges::find_if(terms, [&](TokenRange term) { return outline_.split(term, "*").size() == 2; });
    if (terms.size() != 2 || product == terms.end()) return;
    const std::vector<TokenRange> factors = outline_.split(*product, "*");
    const auto* first = outline_.findVariable(factors[0].begin);
    const TokenRange major = factors[first != nullptr && first->role != KernelOutline::Variable::Role::local ? 1 : 0];
    const TokenRange minor = terms[product == terms.begin() ? 1 : 0];
    for (const IndexTerm& stride : available_)
      if (stride.kind == size || stride.kind == constant)
        addEdit(1.9 - estimateStrideBonus(evidence_, clause_, stride), clause_.tokens,
                fmt::format("{} * {} + {}", outline_.getText(minor), stride.text, outline_.getText(major)));
  }

  void proposeLargerArray() {
    const std::string text = outline_.getText(clause_.tokens);
    for (const IndexTerm& term : clause_.terms | std::views::reverse) addEdit(1, term.tokens, "2 * " + term.text);
    addEdit(0.9, clause_.tokens, text + " + 1");
    for (const IndexTerm& term : available_) {
      if (term.kind != constant) continue;
      addEdit(1.2, clause_.tokens, term.text);
      addEdit(1.3, clause_.tokens, fmt::format("{} + 2 * {}", text, term.text));
    }
  }

  const KernelOutline& outline_;
  const KernelEvidence& evidence_;
  const IndexClause& clause_;
  const std::vector<IndexTerm> available_;
  const int line_;
  const double baseCost_;
  std::vector<SourceEdit>& edits_;
};

void proposeAccessEdits(const KernelOutline& outline, const KernelEvidence& evidence,
                        const KernelOutline::Access& access, std::vector<SourceEdit>& edits) {
  const auto addEdit = [&](double cost, const std::string& text) {
    edits.push_back(makeReplacementEdit(outline, evidence, SourceEdit::Kind::index,
                                        cost + evidence.getArrayCost(*access.array), access.tokens, text));
  };
  if (access.subscripts.size() == 2)
    addEdit(-0.2, fmt::format("{}[{}][{}]", access.array->name, outline.getText(access.subscripts[1]),
                              outline.getText(access.subscripts[0])));
  for (const KernelOutline::Variable& array : outline.getVariables())
    if (&array != access.array && array.isArray && array.scope.contains(access.tokens.begin) &&
        array.role == access.array->role && outline.getText(array.type) == outline.getText(access.array->type))
      addEdit(array.useCount < (array.isShared ? 2 : 1) ? 0 : 2,
              fmt::format("{}{}", array.name, outline.getText({access.tokens.begin + 1, access.tokens.end})));
}

/// Exchanges x with y in the built-ins of two neighbouring definitions, such as those of a row and a column.
void proposeAxisExchanges(const KernelOutline& outline, const KernelEvidence& evidence, const IndexClause& first,
                          const IndexClause& second, std::vector<SourceEdit>& edits) {
  const int line = outline[first.tokens.begin].line, otherLine = outline[second.tokens.begin].line;
  if (first.kind != IndexClause::Kind::value || second.kind != first.kind || otherLine - line > 1) return;
  for (const std::string_view name : {"blockIdx", "threadIdx", ""}) {
    SourceEdit::Replacements replacements;
    for (const IndexClause* clause : {&first, &second})
      for (const IndexTerm& term : clause->terms)
        if (term.isBuiltIn() && term.text.starts_with(name) && !term.text.ends_with('z'))
          replacements.emplace_back(outline[term.tokens.end - 1].span, term.text.ends_with('x') ? "y" : "x");
    if (replacements.size() < 2) continue;
    edits.push_back({SourceEdit::Kind::index, 0.4 + evidence.getLineCost(line), std::move(replacements),
                     fmt::format("exchange `{0}.x` with `{0}.y` on {1}", name,
                                 line == otherLine ? fmt::format("line {}", line)
                                                   : fmt::format("lines {} and {}", line, otherLine)),
                     KernelOutline::TokenRange{first.context.begin, second.context.end}});
  }
}

}  // namespace

std::vector<SourceEdit> proposeExpressionEdits(const KernelOutline& outline, const KernelEvidence& evidence) {
  constexpr std::size_t maxClauseCount = 256;
  std::vector<SourceEdit> edits;
  std::vector<IndexClause> clauses = listIndexClauses(outline);
  for (const auto& [first, second] : clauses | std::views::pairwise)
    proposeAxisExchanges(outline, evidence, first, second, edits);
  std::ranges::stable_sort(
      clauses, {}, [&](const IndexClause& clause) { return evidence.getLineCost(outline[clause.tokens.begin].line); });
  for (const IndexClause& clause : clauses | std::views::take(maxClauseCount))
    ClauseEditor(outline, evidence, clause, edits).proposeEdits();
  for (const KernelOutline::Access& access : outline.getAccesses())
    proposeAccessEdits(outline, evidence, access, edits);
  return edits;
}

}  // namespace blascope
