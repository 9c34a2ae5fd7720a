// Builds the case of a kernel launch. The formula is proposed from the kernel's additions and multiplications, never
// from its indices, which may be incorrect.
#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/builder/choose_layout.h"

namespace blascope::frontend {
namespace {

class LaunchCaseBuilder {
 public:
  explicit LaunchCaseBuilder(CaseBuilder& builder)
      : builder_(builder), sizes_(builder.program.sizes), site_(builder.site) {}

  void run() {
    for (const ArgumentValue& argument : site_.arguments) {
      if (argument.address && argument.address->buffer >= 0)
        builder_.getOrAddOperand(argument.address->buffer, ElementType::f32);
      if (!argument.address && sizes_.evaluateAsInteger(argument.number) > 0 && integerArguments_.size() < 5)
        integerArguments_.push_back(sizes_.resolveAlias(argument.number));
    }
    const std::vector<FormulaCandidate> candidates = proposeFormulas();
    for (OperandBuilder& entry : builder_.operands) addShapeOptions(entry);
    builder_.chooseFormula(candidates,
                           candidates.empty()
                               ? "the kernel's arithmetic does not determine the formula; write it, as in C = A*B"
                               : "proposed from the kernel's arithmetic");
    for (OperandBuilder& entry : builder_.operands)
      if (entry.chosenShape.extents.size() >= 2) {
        builder_.chooseOrder(entry, Order::row);
        chooseKernelLd(builder_, entry);
      }
    if (site_.isSynthesized) fitGridToOutputs();
    std::vector<std::string> shape, arguments;
    for (const Expr& dimension : site_.launchShape)
      shape.push_back(builder_.formatExpression(site_.substituteFirstIteration(dimension)));
    for (const ArgumentValue& argument : site_.arguments)
      arguments.push_back(argument.address
                              ? builder_.formatAddress(Address{
                                    argument.address->buffer, site_.substituteFirstIteration(argument.address->offset)})
                              : builder_.formatExpression(site_.substituteFirstIteration(argument.number)));
    for (const Loop& loop : site_.loops) {
      if (!site_.dependsOn(loop)) continue;
      builder_.addNote(ImportNote::Kind::unanalyzed, loop.line, "Only the first iteration of this loop is checked.");
      builder_.sharesOutput = true;
    }
    builder_.imported.importedCase.code =
        fmt::format("{}<<<{}>>>({});\n", site_.name, joinStrings(shape, ", "), joinStrings(arguments, ", "));
  }

 private:
  /// Sizes a synthesized launch to one thread per output element.
  void fitGridToOutputs() {
    Expr maxExtent = makeLiteral(1);
    for (const OperandBuilder& entry : builder_.operands) {
      const std::vector<Expr>& extents = entry.chosenShape.extents;
      for (const Expr& extent : isCall(site_.launchShape[0], "dim3") ? extents : std::vector{makeProduct(extents)})
        if (sizes_.evaluateAsInteger(extent) > sizes_.evaluateAsInteger(maxExtent) &&
            (site_.stores.contains(entry.buffer) || extents.size() < 2))
          maxExtent = extent;
    }
    const Expr threads = makeName("threads");
    builder_.program.sizes.suggestValue(
        makeName("blocks"),
        makeBinary("/", makeBinary("-", makeBinary("+", maxExtent, threads), makeLiteral(1)), threads));
  }

  /// `value` in formula syntax, or empty if it has none. A sum of products is `*`, with `suffixes` on its factors.
  std::optional<std::string> formatKernelFormula(const Expr& value, const std::array<std::string_view, 2>& suffixes,
                                                 bool needsParentheses = false) {
    if (const auto constant = sizes_.evaluateValue(value)) {
      const std::string text = formatCValue(*constant);
      return text[0] == '-' ? "(" + text + ")" : text;
    }
    if (value.kind == Expr::Kind::element)
      return site_.initialContents.contains(value.buffer)
                 ? std::optional(builder_.getOrAddOperand(value.buffer, ElementType::f32).operand.name)
                 : std::nullopt;
    if (value.args.size() == 1 && (value.kind == Expr::Kind::cast || value.text.starts_with("__float2")))
      return formatKernelFormula(value.args[0], suffixes, needsParentheses);

    const bool isProduct = value.kind == Expr::Kind::reduction && value.args[0].text == "*" &&
                           readsMemory(value.args[0].args[0]) && readsMemory(value.args[0].args[1]);
    std::vector<std::string> parts;
    for (const Expr& arg : isProduct ? value.args[0].args : value.args) {
      const auto operandText = formatKernelFormula(arg, suffixes, isProduct || isAnyOf(value.text, {"*", "/", "-"}));
      if (!operandText) return std::nullopt;
      parts.push_back(*operandText);
    }
    if (isProduct) return hasProduct_ = true, fmt::format("{}{}*{}{}", parts[0], suffixes[0], parts[1], suffixes[1]);
    if (value.kind == Expr::Kind::reduction && isLineSum_) {
      if (onesVector_ == nullptr) addOnesVector();
      return hasProduct_ = true, fmt::format(fmt::runtime(value.args[0].args.empty() ? "{}{}*{}" : "({}){}*{}"),
                                             parts[0], suffixes[0], onesVector_->operand.name);
    }
    if (parts.size() == 1 && isAnyOf(value.text, {"sum", "abs", "fabs", "fabsf"}))
      return fmt::format("{}({})", value.text == "sum" ? "sum" : "abs", parts[0]);
    if (parts.size() == 1 && value.text == "-") return "(-" + parts[0] + ")";
    if (value.kind != Expr::Kind::binary || !isAnyOf(value.text, {"+", "-", "*", "/"}) ||
        (value.text == "/" && readsMemory(value.args[1])))
      return std::nullopt;
    if (value.text == "*" || value.text == "/")
      return parts[0] + (readsMemory(value.args[0]) && readsMemory(value.args[1]) ? " .* " : value.text) + parts[1];
    return fmt::format(fmt::runtime(needsParentheses ? "({} {} {})" : "{} {} {}"), parts[0], value.text, parts[1]);
  }

  /// A formula sums rows or columns by multiplying with a vector of ones.
  void addOnesVector() {
    builder_.program.buffers.push_back({.name = "ones", .memory = MemorySpace::device});
    onesVector_ = &builder_.getOrAddOperand(
        static_cast<int>(builder_.program.buffers.size()) - 1,
        builder_.getOrAddOperand(site_.pitches.begin()->first, ElementType::f32).operand.type);
    onesVector_->operand.fill = "1";
    builder_.addNote(
        ImportNote::Kind::assumption, 0,
        fmt::format("The vector {} is added, so that the formula can sum rows or columns.", onesVector_->operand.name));
  }

  std::vector<FormulaCandidate> proposeFormulas() {
    std::vector<FormulaCandidate> candidates;
    isLineSum_ = !site_.pitches.empty() && site_.initialContents.contains(site_.pitches.begin()->first) &&
                 std::ranges::none_of(site_.stores, [&](const auto& store) {
                   const std::vector<Expr> factors = builder_.getElementCountFactors(store.first);
                   return !factors.empty() && sizes_.evaluateAsInteger(makeProduct(factors)) == 1;
                 });
    const bool isTransposeKernel = toLowercase(site_.name).contains("transp");
    for (const int variant : {0, 1, 2, 3}) {
      std::vector<std::string> statements;
      for (const auto& [buffer, value] : site_.stores)
        if (const auto text = readsMemory(value) && site_.initialContents.contains(buffer)
                                  ? formatKernelFormula(value, {variant == 1 ? "^T" : "", variant == 2 ? "^T" : ""})
                                  : std::nullopt) {
          if (variant == 3 && value.kind != Expr::Kind::element) continue;
          statements.push_back(fmt::format("{} = {}{}", builder_.getOrAddOperand(buffer, ElementType::f32).operand.name,
                                           *text, variant == 3 ? "^T" : ""));
        }
      if (!statements.empty())
        candidates.push_back(
            {joinStrings(statements, "; "), isTransposeKernel && variant == 3 ? -3 : std::min(variant, 1) * 6});
    }
    return candidates;
  }

  void addShapeOptions(OperandBuilder& entry) {
    const std::vector<Expr> factors = builder_.getElementCountFactors(entry.buffer);
    const Index allocatedCount = factors.empty() ? 0 : sizes_.evaluateAsInteger(makeProduct(factors)).value_or(0);
    const auto pitch = site_.pitches.find(entry.buffer);
    const bool hasPitch = pitch != site_.pitches.end();
    const auto addOption = [&](const Expr& rows, const Expr& cols, int cost, const std::string& reason) {
      const bool matchesPitch =
          hasPitch && sizes_.evaluateAsInteger(pitch->second, true) == sizes_.evaluateAsInteger(cols, true);
      entry.shapeOptions.push_back(
          {{sizes_.resolveAlias(rows), sizes_.resolveAlias(cols)}, cost + (matchesPitch || !hasPitch ? 0 : 1), reason});
    };
    if (const auto hint = builder_.findLayoutHint(entry.buffer)) {
      const bool isRowMajor = hint->order == Order::row;
      addOption(isRowMajor ? hint->count : hint->length, isRowMajor ? hint->length : hint->count, -4,
                hint->description);
      if (hint->evidence != LayoutHint::Evidence::none &&
          (allocatedCount == 0 || builder_.spansAllocation(entry, *hint)))
        entry.shapeOptions.back().evidence = ShapeOption::Evidence::indexing;
      if (sizes_.evaluateAsInteger(hint->pitch) > sizes_.evaluateAsInteger(hint->length))
        entry.shapeOptions.back().ld = hint->pitch;
    }
    const auto allocationEvidence = builder_.getAllocationEvidence(factors);
    for (int first = 0; first < 2 && factors.size() == 2; ++first) {
      addOption(factors[first], factors[1 - first], 2 * first, "as allocated");
      entry.shapeOptions.back().evidence = allocationEvidence;
    }
    for (const Expr& rows : integerArguments_)
      for (const Expr& cols : integerArguments_)
        if ((hasPitch || hasProduct_) &&
            (allocatedCount == 0 || sizes_.evaluateAsInteger(makeBinary("*", rows, cols)) == allocatedCount))
          addOption(rows, cols, 4, "from the launch's arguments");
    if (const Index length = hasPitch ? sizes_.evaluateAsInteger(pitch->second).value_or(0) : 0;
        allocatedCount > 0 && length > 0 && allocatedCount % length == 0)
      addOption(makeBinary("/", makeProduct(factors), pitch->second), pitch->second, 5, "as the kernel indexes it");
    if (allocatedCount == 1) entry.shapeOptions.push_back({{}, 0});
    if (allocatedCount > 0)
      entry.shapeOptions.push_back({{makeProduct(factors)},
                                    hasPitch ? 7 : 3,
                                    "as allocated",
                                    {},
                                    factors.size() == 1 ? allocationEvidence : ShapeOption::Evidence::none});
    for (const Expr& length : integerArguments_)
      entry.shapeOptions.push_back(
          {{length}, allocatedCount > 0 ? 12 : (hasPitch ? 7 : 3), "from the launch's arguments"});
    if (&entry == onesVector_)
      for (const Expr& length : builder_.getElementCountFactors(site_.pitches.begin()->first))
        entry.shapeOptions.push_back({{length}, 3});
    if (allocatedCount == 0) entry.shapeOptions.push_back({{site_.threadCount}, 8, "one element for each thread"});
    if (allocatedCount != 1) entry.shapeOptions.push_back({{}, allocatedCount > 0 ? 30 : 9});
  }

  CaseBuilder& builder_;
  const SizeTable& sizes_;
  const Site& site_;
  std::vector<Expr> integerArguments_;
  OperandBuilder* onesVector_ = nullptr;
  bool hasProduct_ = false, isLineSum_ = false;
};

}  // namespace

void buildLaunchCase(CaseBuilder& builder) { LaunchCaseBuilder(builder).run(); }

}  // namespace blascope::frontend
