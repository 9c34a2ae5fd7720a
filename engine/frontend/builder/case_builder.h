#pragma once

#include "engine/frontend/builder/observation.h"
#include "engine/model/case/assumptions.h"

namespace blascope::frontend {

/// A candidate shape of an operand. A lower `cost` means stronger evidence in the code.
struct ShapeOption {
  std::vector<Expr> extents;
  int cost = 0;
  std::string reason;
  std::optional<Expr> ld;
  /// An allocation of m·n elements does not distinguish m×n from n×m; indexing does.
  enum class Evidence { none, allocation, indexing } evidence = Evidence::none;
};

struct FormulaCandidate {
  std::string text;
  int cost = 0;
  std::set<int> transposedBuffers;  ///< Buffers that the formula transposes relative to the call's flags.
};

/// An operand under construction, and its buffer.
struct OperandBuilder {
  int buffer = -1;
  Operand operand;
  std::vector<ShapeOption> shapeOptions;
  ShapeOption chosenShape;
  bool isSolveMatrix = false;  ///< It is the matrix of a solve.
  bool isEncoded = false;
  bool isScale = false;  ///< It holds FP8 scale factors.
};

/// Builds the case for one call site, with its questions and notes.
class CaseBuilder {
 public:
  CaseBuilder(ProgramInfo& program, const Site& site, const Answers& answers, Import& imported);

  /// Throws InputError. The other public members serve the steps of this one.
  void buildCase();

  /// Returns the user's answer, or else the proposed one.
  std::string askQuestion(Question question);
  void addNote(ImportNote::Kind kind, int line, std::string text) {
    imported.notes.push_back({kind, line, std::move(text)});
  }

  void addFault(HostFault fault) { imported.importedCase.hostFaults.push_back(std::move(fault)); }
  /// Null if the user gave none.
  const std::string* findAnswer(Question::Kind kind, const std::string& subject) const;
  bool isGuessed(Question::Kind kind, const std::string& subject) const;
  /// Returns the user's value for `key`, if any. Otherwise `proposal` is an assumption unless `isDetermined`.
  std::optional<std::string> askLayoutKey(const OperandBuilder& entry, LayoutKey key, const std::string& proposal,
                                          bool isDetermined);

  /// Creates the operand on first use. `fallback` is the element type if the code declares none.
  OperandBuilder& getOrAddOperand(int buffer, ElementType fallback, bool isHostByDefault = false);
  /// Formats in case-file syntax, and adds the referenced sizes to the case.
  std::string formatExpression(const Expr& expr);
  std::string formatAddress(const Address& address);
  /// Nests `statement` in `loops`, one loop header per line.
  std::string wrapInLoops(const std::string& statement, const std::vector<Loop>& loops);

  bool isRecorded(const OperandBuilder& entry) const { return program.buffers[entry.buffer].recorded.has_value(); }
  /// Returns `buffer` and the buffers that it was copied from or to.
  std::vector<const Allocation*> getCopyPeers(int buffer) const;
  /// The factors of the buffer's element count. Host allocations take precedence over device ones.
  std::vector<Expr> getElementCountFactors(int buffer) const;
  std::optional<LayoutHint> findLayoutHint(int buffer) const;
  /// False if `hint` covers only a submatrix of the buffer.
  bool spansAllocation(const OperandBuilder& entry, const LayoutHint& hint) const;
  /// `allocation` if the call's arguments use every size in `factors`, so that they are not just upper bounds.
  ShapeOption::Evidence getAllocationEvidence(const std::vector<Expr>& factors) const;
  /// Empty if `bytes` is not reliable; a question is then added for each missing size.
  std::string formatByteCount(const std::optional<Expr>& bytes);
  /// These use the sizes that the case has so far.
  ResolvedOperand resolveEntryStorage(const OperandBuilder& entry);
  Index evaluateSize(const std::string& expression);
  LayoutExpressions getLayoutExpressions(const OperandBuilder& entry) {
    return makeLayoutExpressions(entry.operand, resolveEntryStorage(entry));
  }
  /// Asks for the order of a matrix.
  void chooseOrder(OperandBuilder& entry, Order fallback);
  /// Selects the lowest-cost compatible formula and shapes, and adds questions for both.
  FormulaCandidate chooseFormula(std::vector<FormulaCandidate> candidates, const std::string& reason);

  ProgramInfo& program;
  const Site& site;
  Import& imported;
  std::deque<OperandBuilder> operands;
  std::set<std::string> constantSizes;  ///< Sizes written as literals, because the kernel source fixes them.
  bool hasOrderEvidence = false;        ///< The user or the code suggests the order of some matrix.
  bool sharesOutput = false;            ///< Calls or loop iterations omitted from the case also write the output.
  bool hasCompatibleShapes = false;     ///< The chosen shapes fit the chosen formula.

 private:
  /// False if `expr` depends on a guessed size that the call does not use, and so is no evidence of a fault.
  bool isReliable(const Expr& expr) const;
  /// Sets each operand's allocation, copies and values, and the case's sizes.
  void finishCase();
  void chooseMemory(OperandBuilder& entry, bool isHostByDefault);
  void addSizes();
  /// The name in the case of a size or a loop counter.
  std::string makeSizeName(const Expr& variable) const;

  const Answers& answers_;
  std::vector<std::string> sizesUsed_;
  std::set<std::string> passedSizes_, missingSizes_;
};

/// The formulas that a call may be meant to compute: the routine's own, its row-major reading, and then the others.
std::vector<std::string> listCallFormulas(CaseBuilder& builder);
void buildCallCase(CaseBuilder& builder);
void buildLaunchCase(CaseBuilder& builder);

}  // namespace blascope::frontend
