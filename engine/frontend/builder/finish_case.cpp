// The last step of a case, for calls and launches alike: its operands' bytes and values, its sizes and its assumptions.
#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/builder/copy_checks.h"
#include "engine/frontend/builder/lifetimes.h"
#include "engine/frontend/builder/operand_values.h"
#include "engine/math/expression/lexer.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::frontend {
namespace {

/// The identifiers of a formula.
struct FormulaNames {
  std::set<std::string> read;  ///< Those whose initial values it uses.
  std::set<std::string> assigned;
};

FormulaNames collectFormulaNames(const std::string& formula) {
  FormulaNames names;
  std::string target;  // Reads see its initial values until its assignment ends.
  for (TokenStream tokens(formula, "mean"); !tokens.isAtEnd();) {
    const std::string tokenText(tokens.consumeToken().text);
    if (tokens.isNext("="))
      names.assigned.insert(target = tokenText);
    else if (tokenText == target || !names.assigned.contains(tokenText))
      names.read.insert(tokenText);
  }
  return names;
}

/// Returns true if the formula reads the operand, and gets random values in place of the program's.
bool finishValues(CaseBuilder& builder, OperandBuilder& entry, const FormulaNames& names) {
  Operand& operand = entry.operand;
  const Allocation& allocation = builder.program.buffers[entry.buffer];
  const bool isUninitialized = builder.site.getContents(entry.buffer).kind == BufferContents::Kind::uninitialized;
  // An all-zero input would hide any fault, and is usually filled by code that was not pasted.
  if (operand.fill == "0" && !operand.shape.empty() && !names.assigned.contains(operand.name)) operand.fill.clear();
  // Keep the user's values unless they violate the structure or the type.
  if (operand.isInitialized() && operand.pointers.empty()) try {
      resolveData({.mean = operand.name + " = " + operand.name,
                   .sizes = builder.imported.importedCase.sizes,
                   .operands = {operand}});
    } catch (const InputError&) {
      operand.fill.clear(), operand.values.reset();
    }
  if (allocation.recorded) {
    applyRecording(builder, entry, *allocation.recorded);
    return false;
  }
  if (operand.isInitialized() || (isUninitialized && !names.read.contains(operand.name))) return false;
  operand.fill = getRandomFill(entry);
  if (isUninitialized && builder.program.hasUploads && allocation.memory == MemorySpace::device && allocation.bytes &&
      !allocation.isManaged) {
    operand.uploadBytes = "0";
    builder.addNote(ImportNote::Kind::warning, allocation.line,
                    fmt::format("Nothing is copied to {} before it is read.", operand.name));
    return false;
  }
  return names.read.contains(operand.name);
}

void checkInitialization(CaseBuilder& builder, const OperandBuilder& entry) {
  if (!entry.operand.pointers.empty()) return;
  const BufferContents& contents = builder.site.getContents(entry.buffer);
  if (contents.faultIfRead) builder.addFault(*contents.faultIfRead);
  if (!contents.isOnlyStore) return;
  Expr storeCount = makeLiteral(1);
  for (const Loop& loop : contents.loops) storeCount = makeBinary("*", storeCount, loop.count.value_or(makeUnknown()));
  const Index elementCount = builder.resolveEntryStorage(entry).view.countStoredElements();
  if (const auto count = builder.program.sizes.evaluateAsInteger(storeCount);
      count && *count < elementCount && !builder.program.sizes.dependsOnGuess(storeCount))
    builder.addNote(
        ImportNote::Kind::unanalyzed, contents.line,
        fmt::format("This initializes {} of the {} of {}; the rest are assumed to be initialized elsewhere.",
                    formatInteger(*count), formatCount(elementCount, "element"), entry.operand.name));
}

void recordAssumptions(CaseBuilder& builder, const std::set<std::string>& formulaNames) {
  Case& importedCase = builder.imported.importedCase;
  if (builder.isGuessed(Question::Kind::mean, "")) importedCase.assumed.emplace_back(assumedFormula);
  for (const OperandBuilder& entry : builder.operands) {
    const Operand& operand = entry.operand;
    for (const Allocation* related : builder.getCopyPeers(entry.buffer))
      builder.imported.notes.append_range(related->notes);
    if (!formulaNames.contains(operand.name) && !operand.allocBytes.empty()) continue;
    const bool isShapeGuessed = builder.isGuessed(Question::Kind::shape, operand.name);
    const Shape shape = operand.pointers.empty() ? builder.resolveEntryStorage(entry).view.shape : Shape();
    const bool hasOneLine = (shape.rows == 1 || shape.cols == 1) && operand.ld.empty() && !isShapeGuessed;
    if (operand.order && !hasOneLine && builder.isGuessed(Question::Kind::order, operand.name))
      importedCase.assumed.push_back(formatAssumption(operand.name, LayoutKey::order));
    if (isShapeGuessed) importedCase.assumed.push_back(formatAssumption(operand.name, LayoutKey::shape));
    for (const Question& question : builder.imported.questions)
      if (question.kind == Question::Kind::layout && question.isGuessed &&
          question.subject.starts_with(operand.name + "."))
        importedCase.assumed.push_back(question.subject);
  }
  if (builder.sharesOutput) importedCase.assumed.emplace_back(assumedOtherCalls);
  if (std::ranges::contains(builder.imported.notes, ImportNote::Kind::unanalyzed, &ImportNote::kind))
    importedCase.assumed.emplace_back(assumedHostCode);
}

}  // namespace

void CaseBuilder::finishCase() {
  Case& importedCase = imported.importedCase;
  for (OperandBuilder& entry : operands) {
    const Allocation& allocation = program.buffers[entry.buffer];
    if (!entry.operand.pointers.empty()) continue;
    if (!allocation.isScalar) entry.operand.allocBytes = formatByteCount(allocation.bytes);
    applyCopiedRegions(*this, entry);
    assignContents(*this, entry);
  }
  checkCopies(*this);
  sizesUsed_.append_range(constantSizes);
  addSizes();
  for (const SizeTable::Entry& size : program.sizes.collectDependencies(sizesUsed_))
    if (size.isUnknown || size.isAnswered)
      askQuestion({Question::Kind::value,
                   size.name,
                   formatExpr(size.value),
                   {},
                   fmt::format("line {} uses it, but the code gives no value", size.line),
                   true});

  FormulaNames names = collectFormulaNames(importedCase.mean);
  std::ranges::sort(operands, {},
                    [](const auto& entry) { return std::pair(entry.operand.shape.empty(), entry.buffer); });
  std::vector<std::string> randomOperands;
  for (OperandBuilder& entry : operands) {
    const Operand& operand = entry.operand;
    if (finishValues(*this, entry, names)) randomOperands.push_back(operand.name);
    if (names.assigned.contains(operand.name)) reportMissingDownload(*this, entry);
    if (names.read.contains(operand.name)) checkInitialization(*this, entry);
    reportEarlyFree(*this, entry);
    importedCase.operands.push_back(operand);
  }
  if (!randomOperands.empty())
    addNote(ImportNote::Kind::unchecked, 0,
            fmt::format("Random values are used for {}, which the code does not show or leaves at zero.",
                        formatList(randomOperands)));
  names.read.merge(names.assigned);
  recordAssumptions(*this, names.read);
}

}  // namespace blascope::frontend
