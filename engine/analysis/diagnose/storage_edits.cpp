#include "engine/analysis/diagnose/storage_edits.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/check/tolerance.h"
#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/analysis/diagnose/lt_findings.h"
#include "engine/analysis/synthesis/derive.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

using Edits = std::vector<StorageEdit>;

constexpr std::string_view inaccessibleReason = "where the GPU cannot access it";
constexpr std::string_view mixedMemoryReason = "but all of a call's scalars must be in one kind of memory";

/// How many bytes the operand needs, in the user's size names.
std::string formatRequiredBytes(const ResolvedCase& resolved, int index) {
  const ResolvedOperand& storage = resolved.operands[index];
  const LayoutExpressions text = makeLayoutExpressions(resolved.source.operands[index], storage);
  const Index elementCount = storage.requiredBytes / getElementSize(storage.view.type);
  const bool isRowMajor = getStorageOrder(resolved, index) == Order::row;
  std::string count = formatProduct(text.batch, formatProduct(text.rows, text.cols));
  if (elementCount != storage.view.shape.getElementCount()) {
    if (storage.rank == 3)
      count = formatProduct(text.batch, text.batchStride);
    else if (resolved.source.operands[index].packed)
      count = formatQuotient(formatProduct(text.rows, formatSum(text.rows, "1")), 2);
    else if (storage.rank == 2 && !text.ld.empty())
      count = formatProduct(text.ld, isRowMajor ? text.rows : text.cols);
    else
      count = formatProduct(text.rows, formatProduct(storage.view.rowStride < 0 ? "-1" : "1", text.rowStride));
    count = formatSum(text.pointer, count);
  }
  if (evaluateInteger(count, resolved.sizes, "") < elementCount) count = std::to_string(elementCount);
  return formatProduct(count, fmt::format("sizeof({})", getTraits(storage.view.type).cName));
}

/// The parameters through which the code passes operand `index`, or a pointer array into it.
std::vector<const ArrayParameter*> findArrayParameters(const ResolvedCase& resolved, int index) {
  std::vector<const ArrayParameter*> uses;
  for (int site = 0; site < std::ssize(resolved.program.sites); ++site)
    if (const Step* step = resolved.program.findFirstStep(site))
      for (const ArrayParameter& use : getRoutineSemantics(step->getCall()).arrays)
        if (const int buffer = step->getCall()[use.pointer].pointer.buffer;
            buffer == index ||
            (buffer >= 0 && std::ranges::contains(resolved.operands[buffer].pointers, index, &Pointer::buffer)))
          uses.push_back(&use);
  return uses;
}

/// True for the `param` of rotm and rotmg. It has no increment, and the pointer mode selects its memory.
bool isRotationEncoding(const ResolvedCase& resolved, int index) {
  return anyNode(resolved.specification, [&](const Formula& node) {
    return isAlgorithm(node) && (node.function->name.starts_with("rotm_") || node.function->name == "rotmg_param") &&
           node.args.back().symbol == index;
  });
}

/// A vector in host memory is valid if the code fills it one scalar result at a time.
bool isInaccessibleToDevice(const ResolvedCase& resolved, int index) {
  const ResolvedOperand& storage = resolved.operands[index];
  if (storage.memory != MemorySpace::host || isRotationEncoding(resolved, index)) return false;
  const std::vector<const ArrayParameter*> uses = findArrayParameters(resolved, index);
  if (uses.empty()) return storage.rank > 1 || storage.view.shape != Shape{} || !storage.pointers.empty();
  return std::ranges::any_of(uses, [&](const ArrayParameter* use) {
    return use->memory == MemorySpace::device &&
           (storage.rank > 0 || getFindingKind(use->pointer) == FindingKind::scale);
  });
}

void addAccessibilityEdits(const CheckResult& outcome, int index, bool isRead, Edits& edits) {
  const ResolvedCase& resolved = *outcome.resolved;
  const ResolvedOperand& storage = resolved.operands[index];
  const Operand& operand = resolved.source.operands[index];
  const auto isShort = [&](const std::string& bytes) {
    return !bytes.empty() && evaluateInteger(bytes, resolved.sizes, "") < storage.requiredBytes;
  };
  const std::string requiredBytes = storage.pointers.empty() ? formatRequiredBytes(resolved, index) : "";
  const auto addByteCountEdit = [&](std::string Operand::* byteCount, std::string_view verb, Phrase description,
                                    Finding cause) {
    edits.push_back(
        {index, [byteCount](Operand& editedOperand) { (editedOperand.*byteCount).clear(); }, std::move(description),
         std::move(cause), byteCount, requiredBytes,
         fmt::format("{} is {} with {} bytes and needs {}", storage.name, verb, operand.*byteCount, requiredBytes)});
  };
  if (isShort(operand.allocBytes))
    addByteCountEdit(&Operand::allocBytes, "allocated", {"allocate " + requiredBytes + " bytes for ", {storage.name}},
                     makeShortAllocationFinding(outcome, index));
  // A short allocation grows to requiredBytes, after which a copy of that length succeeds.
  const Index allocatedBytes = std::max(storage.allocBytes, storage.requiredBytes);
  if ((isRead && storage.isInitialized && isShort(operand.uploadBytes)) || storage.failedUploadBytes > allocatedBytes)
    addByteCountEdit(&Operand::uploadBytes, "copied",
                     {"copy " + requiredBytes + " bytes of ", {storage.name}, " to the GPU"},
                     makeShortCopyFinding(resolved, index, true));
  if ((storage.isAssigned && isShort(operand.downloadBytes)) || storage.failedDownloadBytes > allocatedBytes)
    addByteCountEdit(&Operand::downloadBytes, "copied back",
                     {"copy " + requiredBytes + " bytes of ", {storage.name}, " back"},
                     makeShortCopyFinding(resolved, index, false));
  if (isInaccessibleToDevice(resolved, index))
    edits.push_back(makeMemoryEdit(resolved, index, MemorySpace::device, inaccessibleReason));
}

void makeContiguous(Operand& operand, Order order) {
  for (std::string* key : {&operand.ld, &operand.inc, &operand.batchStride, &operand.offset}) key->clear();
  operand.resetByteCounts();
  operand.strides.clear();
  if (operand.shape.size() >= 2) operand.order = order;
}

StorageEdit makeRetypeEdit(const ResolvedCase& resolved, int index, ElementType type) {
  const ResolvedOperand& storage = resolved.operands[index];
  const auto apply = [type](Operand& editedOperand) {
    editedOperand.type = type;
    editedOperand.resetByteCounts();
  };
  const std::string cause = fmt::format("{} holds {}, and no call takes that with the other operands' types.",
                                        storage.name, getTraits(storage.view.type).cName);
  return {index,
          apply,
          {"store ", {storage.name}, fmt::format(" as {}", getTraits(type).cName)},
          makeFinding(FindingKind::type, index, cause)};
}

Edits listStaticEdits(ResolvedCase resolved) {
  return listRequiredEdits({.resolved = std::make_shared<const ResolvedCase>(std::move(resolved)),
                            .trace = std::make_shared<const AccessAnalysis>()});
}

/// Each of `edits` as a set of its own, and then all of them as one set.
std::vector<Edits> listSinglesAndUnion(const Edits& edits) {
  std::vector<Edits> sets;
  for (const StorageEdit& edit : edits) sets.push_back({edit});
  if (edits.size() > 1) sets.push_back(edits);
  return sets;
}

class EditProposer {
 public:
  explicit EditProposer(const CheckResult& outcome) : outcome_(outcome), resolved_(*outcome.resolved) {}

  Edits proposePointerArrayEdits() const { return collectEdits(&EditProposer::proposePointerArray); }

  std::vector<Edits> proposeEditSets() const {
    std::vector<Edits> editsByKind = collectNonOrderKinds();
    if (Edits edits = collectEdits(&EditProposer::proposeSupportedOrder); !edits.empty())
      editsByKind.push_back(std::move(edits));
    std::vector<Edits> sets = usesLt(resolved_.program) ? proposeLtLayouts() : std::vector<Edits>();
    for (const Edits& kind : editsByKind) sets.append_range(listSinglesAndUnion(kind));
    for (std::size_t first = 0; first < editsByKind.size(); ++first)
      for (std::size_t second = first + 1; second < editsByKind.size(); ++second) {
        sets.push_back(editsByKind[first]);
        sets.back().append_range(editsByKind[second]);
      }
    return sets;
  }

  Edits proposeSingleEdits() const {
    Edits edits(std::from_range, collectNonOrderKinds() | std::views::join);
    edits.append_range(collectEdits(&EditProposer::proposeOppositeOrder));
    return edits;
  }

  std::vector<Edits> proposeFallbackSets() const {
    std::vector<Edits> sets = proposeUniformPrecisions();
    std::vector<Edits> prefixes(1);
    prefixes.append_range(collectNonOrderKinds());
    prefixes.append_range(sets);
    const std::vector<Edits> orderSets = listSinglesAndUnion(collectEdits(&EditProposer::proposeOppositeOrder));
    for (const auto& [prefix, orderEdits] : std::views::cartesian_product(prefixes, orderSets))
      sets.emplace_back(prefix).append_range(orderEdits);
    return sets;
  }

 private:
  std::vector<Edits> collectNonOrderKinds() const {
    std::vector<Edits> editsByKind;
    for (const auto proposal :
         {&EditProposer::proposeHelperAccessibility, &EditProposer::proposePointerArray, &EditProposer::proposeCallType,
          &EditProposer::proposeOutputType, &EditProposer::proposeHostScalar, &EditProposer::proposeDeviceScalar,
          &EditProposer::proposeDeviceArray, &EditProposer::proposeContiguousStorage, &EditProposer::proposePadding,
          &EditProposer::proposeFullStorage})
      if (Edits edits = collectEdits(proposal); !edits.empty()) editsByKind.push_back(std::move(edits));
    return editsByKind;
  }

  /// For each precision among the floating-point operands, the edits that give it to all of them.
  std::vector<Edits> proposeUniformPrecisions() const {
    using enum ElementType;
    std::vector<Edits> sets;
    for (const auto& [realType, complexType] : {std::pair{f32, cf32}, {f64, cf64}, {f16, cf32}, {bf16, cf32}}) {
      Edits edits;
      bool isInUse = false;
      for (int index = 0; index < std::ssize(resolved_.operands); ++index)
        if (const ElementType type = resolved_.operands[index].view.type; isData(index) && !isInteger(type)) {
          isInUse = isInUse || getTraits(type).component == realType;
          proposeType(index, isComplex(type) ? complexType : realType, edits);
        }
      if (isInUse && !edits.empty()) sets.push_back(std::move(edits));
    }
    return sets;
  }

  Edits collectEdits(void (EditProposer::*proposal)(int, Edits&) const) const {
    Edits edits;
    for (int index = 0; index < std::ssize(resolved_.operands); ++index) (this->*proposal)(index, edits);
    return edits;
  }

  /// cublasLt restricts the orders of several matrices together, so each subset of them is transposed in turn, the
  /// smallest first. The others get the strides that they need.
  std::vector<Edits> proposeLtLayouts() const {
    constexpr std::size_t maxMatrixCount = 5;
    std::vector<Edits> subsets(1);
    for (const StorageEdit& edit : collectEdits(&EditProposer::proposeOppositeOrder) | std::views::take(maxMatrixCount))
      for (Edits subset : auto(subsets)) subset.push_back(edit), subsets.push_back(std::move(subset));
    std::ranges::stable_sort(subsets, {}, &Edits::size);
    for (const auto proposal : {&EditProposer::proposeContiguousStorage, &EditProposer::proposePadding})
      for (const StorageEdit& edit : collectEdits(proposal))
        for (Edits& subset : subsets)
          if (!std::ranges::contains(subset, edit.operand, &StorageEdit::operand)) subset.push_back(edit);
    std::erase_if(subsets, std::mem_fn(&Edits::empty));
    return subsets;
  }

  bool isData(int index) const {
    return resolved_.operands[index].pointers.empty() &&
           (resolved_.operands[index].isReadBySpecification || resolved_.operands[index].isAssigned);
  }

  void proposeHelperAccessibility(int index, Edits& edits) const {
    if (!isData(index) && !findArrayParameters(resolved_, index).empty())
      addAccessibilityEdits(outcome_, index, true, edits);
  }

  void proposePointerArray(int index, Edits& edits) const {
    const ResolvedOperand& pointerArray = resolved_.operands[index];
    if (pointerArray.pointers.empty() || pointerArray.pointers[0].buffer < 0 ||
        findArrayParameters(resolved_, index).empty())
      return;
    const int target = pointerArray.pointers[0].buffer;
    const Index count = resolved_.operands[resolved_.specification[0].target].view.shape.batch;
    if (count > Program::maxStepCount || !resolved_.operands[target].pointers.empty()) return;
    const std::vector<std::string> expectedPointers = makeBatchPointers(resolved_, target, count);
    std::size_t matchCount = 0;
    while (matchCount < std::min(expectedPointers.size(), pointerArray.pointers.size()) &&
           evaluatePointer(expectedPointers[matchCount], resolved_.sizes, resolved_.operands) ==
               pointerArray.pointers[matchCount])
      ++matchCount;
    if (matchCount == expectedPointers.size()) return;
    const std::string cause =
        matchCount == pointerArray.pointers.size()
            ? fmt::format("{} holds {}, but the batch needs {}.", pointerArray.name,
                          formatCount(std::ssize(pointerArray.pointers), "pointer"), formatInteger(count))
            : fmt::format("{}[{}] is {}, but matrix {} of {} starts at {}.", pointerArray.name, matchCount,
                          resolved_.source.operands[index].pointers[matchCount], matchCount, resolved_.names[target],
                          expectedPointers[matchCount]);
    edits.push_back(
        {index,
         [expectedPointers](Operand& editedOperand) { editedOperand.pointers = expectedPointers; },
         {"point ", {pointerArray.name}, " at each matrix of " + resolved_.names[target]},
         makeFinding(matchCount == pointerArray.pointers.size() ? FindingKind::overrun : FindingKind::offset, index,
                     cause)});
  }

  void proposeType(int index, ElementType type, Edits& edits) const {
    const ResolvedOperand& storage = resolved_.operands[index];
    if (storage.pointers.empty() && storage.view.type != type) edits.push_back(makeRetypeEdit(resolved_, index, type));
  }
  void proposeCallType(int index, Edits& edits) const {
    if (const auto uses = findArrayParameters(resolved_, index); !uses.empty())
      proposeType(index, uses[0]->type, edits);
  }
  void proposeOutputType(int index, Edits& edits) const {
    const ResolvedOperand& output = resolved_.operands[resolved_.specification[0].target];
    if (isData(index) && output.rank > 0 && resolved_.operands[index].view.type != ElementType::i8)
      proposeType(index, output.view.type, edits);
  }

  bool followsPointerMode(int index) const {
    return resolved_.operands[index].rank == 0 || isRotationEncoding(resolved_, index);
  }

  void proposeHostScalar(int index, Edits& edits) const {
    if (followsPointerMode(index) && resolved_.operands[index].memory != MemorySpace::host)
      edits.push_back(makeMemoryEdit(resolved_, index, MemorySpace::host, mixedMemoryReason));
  }

  void proposeDeviceScalar(int index, Edits& edits) const {
    if (followsPointerMode(index) && resolved_.operands[index].memory == MemorySpace::host)
      edits.push_back(
          makeMemoryEdit(resolved_, index, MemorySpace::device,
                         usesLt(resolved_.program) ? "but cublasLt's scales must be on the GPU" : mixedMemoryReason));
  }

  /// For an array that the code does not pass to a device parameter, although a correct call must.
  void proposeDeviceArray(int index, Edits& edits) const {
    const bool isListed =
        (isData(index) || !findArrayParameters(resolved_, index).empty()) && isInaccessibleToDevice(resolved_, index);
    if (!isListed && !followsPointerMode(index) && resolved_.operands[index].memory == MemorySpace::host)
      edits.push_back(makeMemoryEdit(resolved_, index, MemorySpace::device, inaccessibleReason));
  }

  void proposeContiguousStorage(int index, Edits& edits) const {
    const ResolvedOperand& storage = resolved_.operands[index];
    const View& view = storage.view;
    const bool needsUnitStride = usesLt(resolved_.program) || isRotationEncoding(resolved_, index);
    const bool hasUnsupportedStrides =
        storage.rank == 1 ? view.rowStride < 1 || (view.rowStride > 1 && needsUnitStride)
                          : !resolved_.source.operands[index].strides.empty() || !view.hasDisjointStrides();
    if (!isData(index) || !hasUnsupportedStrides) return;
    const std::string cause =
        storage.rank == 1 ? fmt::format("{} is stored with an increment of {}, which this routine cannot take.",
                                        storage.name, view.rowStride)
                          : fmt::format(
                                "{}'s rows lie {} apart and its columns {}. No leading dimension describes "
                                "that: cuBLAS needs one stride to be 1, and the other to span a full row or column.",
                                storage.name, formatCount(view.rowStride, "element"), formatInteger(view.colStride));
    edits.push_back(
        {index,
         [order = getStorageOrder(resolved_, index)](Operand& editedOperand) { makeContiguous(editedOperand, order); },
         {"copy ", {storage.name}, " into contiguous storage"},
         makeFinding(FindingKind::stride, index, cause)});
  }

  /// int8 inputs need 4 bytes, and all matrices of an FP8 product need 16.
  void proposePadding(int index, Edits& edits) const {
    const ResolvedOperand& storage = resolved_.operands[index];
    const View& view = storage.view;
    const bool hasFloat8 = std::ranges::any_of(
        resolved_.operands, [](const ResolvedOperand& operand) { return isFloat8(operand.view.type); });
    if (!isData(index) || (view.type != ElementType::i8 && !hasFloat8) || storage.rank < 2) return;
    const Index byteCount = hasFloat8 ? 16 : 4, multiple = byteCount / getElementSize(view.type);
    const bool isRowMajor = getStorageOrder(resolved_, index) == Order::row;
    if ((isRowMajor ? view.rowStride : view.colStride) % multiple == 0 && view.origin % byteCount == 0 &&
        (storage.rank < 3 || view.batchStride % multiple == 0))
      return;
    const LayoutExpressions text = makeLayoutExpressions(resolved_.source.operands[index], storage);
    const std::string ld = formatProduct(
        formatQuotient(formatSum(isRowMajor ? text.cols : text.rows, std::to_string(multiple - 1)), multiple),
        std::to_string(multiple));
    const auto apply = [isRowMajor, ld](Operand& editedOperand) {
      makeContiguous(editedOperand, isRowMajor ? Order::row : Order::col);
      editedOperand.ld = ld;
    };
    const std::string_view line = isRowMajor ? "row" : "column";
    const auto cause =
        FindingText::fromClause("each {} of {} must start on a multiple of {} bytes.", line, storage.name, byteCount);
    edits.push_back(
        {index,
         apply,
         {fmt::format("pad {}'s {}s to {} {}", storage.name, line, ld, multiple == byteCount ? "bytes" : "elements")},
         makeFinding(FindingKind::alignment, index, cause)});
  }

  void proposeFullStorage(int index, Edits& edits) const {
    const ResolvedOperand& storage = resolved_.operands[index];
    if (!isData(index) || storage.isAssigned || storage.view.isFullyStored() ||
        !resolved_.source.operands[index].band.empty())
      return;
    const auto apply = [order = getStorageOrder(resolved_, index)](Operand& editedOperand) {
      makeContiguous(editedOperand, order);
      editedOperand.packed = false;
      editedOperand.stored = Triangle::all;
    };
    const auto cause = FindingText::fromClause(
        "only one triangle of {} is in memory, and no call accepts that storage.", storage.name);
    edits.push_back(
        {index, apply, {"store all of ", {storage.name}}, makeFinding(FindingKind::triangle, index, cause)});
  }

  /// Among the classic routines, row-major storage is seldom required except for conjugation.
  void proposeSupportedOrder(int index, Edits& edits) const {
    const Operand& operand = resolved_.source.operands[index];
    if (operand.order == Order::row || isComplex(operand.type) || usesLt(resolved_.program))
      proposeOppositeOrder(index, edits);
  }

  void proposeOppositeOrder(int index, Edits& edits) const {
    const Operand& operand = resolved_.source.operands[index];
    const bool isLt = usesLt(resolved_.program);
    if (!isData(index) || !operand.order) return;
    const bool isRowMajor = operand.order == Order::row;
    const std::string cause = fmt::format(
        "{} is stored {}, but {}.", operand.name, formatOrder(isRowMajor),
        isLt ? "cublasLt has no kernel for that order in this operation" : "this routine has no flag for that order");
    // The offset is independent of the order, but cublasLt's kernels may need an aligned pointer.
    const auto apply = [isRowMajor, offset = isLt ? "" : operand.offset](Operand& editedOperand) {
      makeContiguous(editedOperand, isRowMajor ? Order::col : Order::row);
      editedOperand.offset = offset;
    };
    edits.push_back({index,
                     apply,
                     {"store ", {operand.name}, fmt::format(" {}", formatOrder(!isRowMajor))},
                     makeFinding(FindingKind::order, index, cause)});
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
};

bool resetsSameByteCount(const StorageEdit& a, const StorageEdit& b) {
  return a.operand == b.operand && a.byteCount == b.byteCount;
}

}  // namespace

StorageEdit makeMemoryEdit(const ResolvedCase& resolved, int operand, MemorySpace memory, std::string_view reason) {
  const std::string& name = resolved.names[operand];
  const std::string cause =
      fmt::format("{} is in {} memory, {}.", name, memory == MemorySpace::host ? "device" : "host", reason);
  return {operand,
          [memory](Operand& editedOperand) { editedOperand.memory = memory; },
          {"keep ", {name}, fmt::format(" in {} memory", memoryNames.at(static_cast<int>(memory)))},
          makeFinding(FindingKind::memorySpace, operand, cause)};
}

std::vector<StorageEdit> listRequiredEdits(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  const std::vector<Assignment> specification = getSpecificationToCompute(resolved);
  Edits edits;
  for (int index = 0; index < std::ssize(resolved.operands); ++index) {
    const bool isRead = resolved.operands[index].isReadBySpecification &&
                        std::ranges::any_of(specification, [&](const Assignment& assignment) {
                          return containsSymbol(assignment.value, index);
                        });
    if (isRead || resolved.operands[index].isAssigned) addAccessibilityEdits(outcome, index, isRead, edits);
  }
  for (const Comparison& output : outcome.outputs)
    if (outcome.verdict == Verdict::inaccurate && !outcome.kernel && output.result.view.type == ElementType::f16 &&
        output.range.getMaxAbs() > getTraits(ElementType::f16).maxValue)
      edits.push_back(makeRetypeEdit(resolved, output.operand, ElementType::f32));
  // An undersized allocation is the cause of any copy that exceeds it.
  std::ranges::stable_partition(edits, [](const StorageEdit& edit) { return edit.cause.kind == FindingKind::overrun; });
  return edits;
}

std::vector<StorageEdit> addEditsForOtherSizes(const ResolvedCase& resolved, std::vector<StorageEdit> edits) {
  const auto hasByteCounts = [](const Operand& operand) {
    return !(operand.allocBytes + operand.uploadBytes + operand.downloadBytes).empty();
  };
  if (std::ranges::none_of(resolved.source.operands, hasByteCounts)) return edits;
  for (ResolvedCase& variant : CandidateEvaluator::makeSizeVariants(resolved))
    for (StorageEdit& edit : listStaticEdits(std::move(variant))) {
      // A size of 1 can hide a stride, so the required bytes may have another expression here.
      const auto isSame = [&](const StorageEdit& other) {
        return resetsSameByteCount(edit, other) && edit.requiredBytes == other.requiredBytes;
      };
      if (edit.byteCount == nullptr || std::ranges::any_of(edits, isSame)) continue;
      edit.cause = makeWeakTestFinding(makeFinding(edit.cause.kind, edit.operand, edit.symbolicCause + "."),
                                       "At other sizes this fails too");
      edits.push_back(std::move(edit));
    }
  return edits;
}

std::vector<StorageEdit> mergeEdits(const ResolvedCase& resolved, const std::vector<StorageEdit>& requiredEdits,
                                    const std::vector<StorageEdit>& optionalEdits) {
  Case retyped = resolved.toExplicitCase();
  std::set<int> retypedOperands;
  for (const StorageEdit& edit : optionalEdits) {
    Operand edited = retyped.operands[edit.operand];
    edit.apply(edited);
    if (std::exchange(retyped.operands[edit.operand].type, edited.type) != edited.type)
      retypedOperands.insert(edit.operand);
  }
  const auto isRetyped = [&](const StorageEdit& edit) {
    return retypedOperands.contains(edit.operand) && edit.byteCount != nullptr;
  };
  auto retypedCase =
      std::ranges::any_of(requiredEdits, isRetyped) ? CandidateEvaluator::tryResolve(retyped) : std::nullopt;
  const Edits remaining = retypedCase ? listStaticEdits(std::move(*retypedCase)) : requiredEdits;
  Edits edits;
  for (const StorageEdit& edit : requiredEdits)
    if (!isRetyped(edit))
      edits.push_back(edit);
    else if (const auto matchingEdit = std::ranges::find_if(remaining, std::bind_front(resetsSameByteCount, edit));
             matchingEdit != remaining.end())
      edits.push_back(*matchingEdit);
  edits.append_range(optionalEdits);
  return edits;
}

std::vector<StorageEdit> listPointerArrayEdits(const CheckResult& outcome) {
  return EditProposer(outcome).proposePointerArrayEdits();
}

std::vector<StorageEdit> listSingleEdits(const CheckResult& outcome) {
  return EditProposer(outcome).proposeSingleEdits();
}

std::vector<std::vector<StorageEdit>> listFallbackEdits(const CheckResult& outcome) {
  return EditProposer(outcome).proposeFallbackSets();
}

std::vector<std::vector<StorageEdit>> listOptionalEdits(const CheckResult& outcome) {
  return EditProposer(outcome).proposeEditSets();
}

}  // namespace blascope
