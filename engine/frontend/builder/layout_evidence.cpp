// What the allocations, copies and indexing of the host code show about an operand's shape and order.
#include <algorithm>

#include "engine/frontend/builder/case_builder.h"
#include "engine/frontend/builder/copy_checks.h"

namespace blascope::frontend {

ShapeOption::Evidence CaseBuilder::getAllocationEvidence(const std::vector<Expr>& factors) const {
  const auto isPassed = [&](const std::string& name) { return passedSizes_.contains(name); };
  return std::ranges::all_of(collectNames(makeProduct(factors)), isPassed) ? ShapeOption::Evidence::allocation
                                                                           : ShapeOption::Evidence::none;
}

bool CaseBuilder::spansAllocation(const OperandBuilder& entry, const LayoutHint& hint) const {
  const Index elementCount = program.sizes.evaluateAsInteger(makeProduct({hint.count, hint.pitch})).value_or(0);
  const auto& bytes = program.buffers[entry.buffer].bytes;
  return elementCount >= program.sizes.evaluateAsInteger(makeProduct(getElementCountFactors(entry.buffer))) ||
         (bytes &&
          elementCount >= program.sizes.evaluateAsInteger(*bytes).value_or(0) / getElementSize(entry.operand.type));
}

std::vector<const Allocation*> CaseBuilder::getCopyPeers(int buffer) const {
  std::vector<const Allocation*> copyPeers{&program.buffers[buffer]};
  for (const int peer : copyPeers[0]->copyPeers)
    if (std::ranges::count(copyPeers, &program.buffers[peer]) == 0) copyPeers.push_back(&program.buffers[peer]);
  return copyPeers;
}

std::vector<Expr> CaseBuilder::getElementCountFactors(int buffer) const {
  if (const auto& recorded = program.buffers[buffer].recorded) return recorded->countFactors;
  std::vector<Expr> best;
  Index maxElementCount = 0;
  const std::vector<const Allocation*> copyPeers = getCopyPeers(buffer);
  const auto copied = getPrefixLength(site.getContents(buffer).regions);
  for (const Allocation* peer : copyPeers) {
    const auto bytes = peer->bytes ? peer->bytes : (peer == copyPeers[0] ? copied : std::nullopt);
    if (!bytes || !isReliable(*bytes) || (peer != copyPeers[0] && peer->memory != MemorySpace::host)) continue;
    std::vector<Expr> factors = program.sizes.getFactors(*bytes);
    const auto type = findCTypeByName(peer->type);
    const bool hasSizeof = program.sizes.hasSizeofFactor(*bytes);
    const auto elementSizeFactor = std::ranges::find_if(
        factors, [&](const Expr& factor) { return isLiteral(factor, type ? getElementSize(type->element) : 4); });
    // A single factor may be a byte count, or an erroneous element count.
    if (!hasSizeof && factors.size() == 1) continue;
    if (!hasSizeof && elementSizeFactor != factors.end()) factors.erase(elementSizeFactor);  // As in 4 * n.
    if (factors.empty()) factors.push_back(makeLiteral(1));
    const Index count = program.sizes.evaluateAsInteger(makeProduct(factors)).value_or(0);
    // A host array may be larger because only a part of it is copied.
    const bool isPartialCopy =
        maxElementCount > 0 && copied && copyPeers[0]->bytes &&
        program.sizes.evaluateAsInteger(*copied) == program.sizes.evaluateAsInteger(*copyPeers[0]->bytes);
    if ((count > maxElementCount && !isPartialCopy) || (count == maxElementCount && factors.size() > best.size()))
      best = std::move(factors), maxElementCount = count;
  }
  return maxElementCount > 0 ? best : std::vector<Expr>();
}

std::optional<LayoutHint> CaseBuilder::findLayoutHint(int buffer) const {
  std::optional<LayoutHint> best;
  for (const Allocation* candidate : getCopyPeers(buffer)) {
    const std::optional<LayoutHint>& hint = candidate->layoutHint;
    if (!hint ||
        (best && (best->evidence != LayoutHint::Evidence::none || hint->evidence == LayoutHint::Evidence::none)))
      continue;
    if (const Expr product = makeProduct({hint->count, hint->length, hint->pitch});
        isReliable(product) && program.sizes.evaluateAsInteger(product))
      best = hint;
  }
  return best;
}

void CaseBuilder::chooseOrder(OperandBuilder& entry, Order fallback) {
  const auto findHint = [&](int buffer) {
    std::optional<LayoutHint> best;
    for (const Allocation* candidate : getCopyPeers(buffer)) {
      if (candidate->layoutHint && (!best || candidate->layoutHint->evidence > best->evidence))
        best = candidate->layoutHint;
      if (!best && candidate->type == "Tensor")
        best = LayoutHint{.description = "PyTorch stores a tensor row-major", .evidence = LayoutHint::Evidence::order};
    }
    return best;
  };
  auto hint = findHint(entry.buffer);
  const bool isDetermined = hint && hint->evidence == LayoutHint::Evidence::order;
  std::string reason = hint ? hint->description : "the code does not specify it";
  for (auto other = operands.begin(); !hint && other != operands.end(); ++other)
    if ((hint = findHint(other->buffer))) reason = "assumed to match " + other->operand.name;
  hasOrderEvidence = hasOrderEvidence || hint || findAnswer(Question::Kind::order, entry.operand.name) != nullptr;
  const std::string proposed(orderNames.at(static_cast<int>(hint ? hint->order : fallback)));
  entry.operand.order =
      askQuestion({Question::Kind::order, entry.operand.name, proposed, {"row", "col"}, reason, !isDetermined}) == "row"
          ? Order::row
          : Order::col;
}

}  // namespace blascope::frontend
