#include "engine/frontend/builder/call_formulas.h"

#include "engine/analysis/synthesis/call_formula.h"
#include "engine/core/base/text.h"

namespace blascope::frontend {
namespace {

using Op = Formula::Op;

bool isMatrix(const ArrayParameter& parameter) {
  return parameter.form != ArrayParameter::Form::scalar && parameter.form != ArrayParameter::Form::vector;
}

struct Variant {
  std::string text;
  int transposeCount = 0;
  std::vector<const OperandBuilder*> matrices;  ///< The inputs, in formula order.
};

Variant makeVariant(const RoutineSemantics& semantics, const std::vector<ArrayBinding>& arrayBindings,
                    const std::set<int>& transposed) {
  std::vector<ArgumentBinding> bindings;
  for (const ArrayBinding& arrayBinding : arrayBindings)
    bindings.push_back({arrayBinding.builder != nullptr ? arrayBinding.builder->operand.name : "0", arrayBinding.value,
                        transposed.contains(static_cast<int>(bindings.size()))});
  Variant variant{formatCallFormula(semantics, bindings)};
  for (const Assignment& assignment : bindCallFormula(semantics, bindings))
    forEachNode(assignment.value, [&](const Formula& node) {
      variant.transposeCount += node.op == Op::transpose ? 1 : 0;
      if (node.op == Op::symbol && node.symbol != assignment.target && isMatrix(semantics.arrays[node.symbol]) &&
          arrayBindings[node.symbol].builder != nullptr)
        variant.matrices.push_back(arrayBindings[node.symbol].builder);
    });
  return variant;
}

}  // namespace

std::vector<FormulaCandidate> listFormulaCandidates(const RoutineSemantics& semantics,
                                                    const std::vector<ArrayBinding>& arrayBindings,
                                                    bool orderIsGuessed) {
  std::vector<int> matrices;
  std::set<int> otherOrder, flagged;
  bool flagsFollowOrder = true;
  unsigned firstBits = 0;  // The first candidate is the call's formula on matrices in its output's order.
  for (int i = 0; i < std::ssize(semantics.arrays); ++i) {
    if (!isMatrix(semantics.arrays[i]) || arrayBindings[i].builder == nullptr) continue;
    matrices.push_back(i);
    if (arrayBindings[i].builder->operand.order.value_or(semantics.arrays[i].order) != semantics.arrays[i].order)
      otherOrder.insert(i);
    if (semantics.arrays[i].order != semantics.getOutput().order) firstBits |= 1U << (matrices.size() - 1);
    if (semantics.arrays[i].transposed) flagged.insert(i);
    if (semantics.arrays[i].operation != Param::none && !(otherOrder.contains(i) && flagged.contains(i)))
      flagsFollowOrder = false;
  }
  const Variant flaggedVariant = makeVariant(semantics, arrayBindings, {});
  std::vector<FormulaCandidate> candidates;
  for (unsigned bits = 0; bits < 1U << matrices.size(); ++bits) {
    std::set<int> transposed;
    FormulaCandidate candidate;
    for (std::size_t i = 0; i < matrices.size(); ++i)
      if (((bits ^ firstBits) >> i & 1U) != 0)
        transposed.insert(matrices[i]), candidate.transposedBuffers.insert(arrayBindings[matrices[i]].builder->buffer);
    const Variant variant = makeVariant(semantics, arrayBindings, transposed);
    candidate.text = variant.text;
    candidate.cost = 6 + variant.transposeCount;
    // Prefer the formula that the call computes, unless it is unconventional, such as B*A.
    const bool hasTwoMatrices = variant.matrices.size() >= 2 && variant.matrices[0] != variant.matrices[1];
    const bool isConventional =
        hasTwoMatrices
            ? (variant.matrices[0]->buffer < variant.matrices[1]->buffer && variant.transposeCount < 2 &&
               toLowercase(variant.matrices[0]->operand.name) != "b") ||
                  (variant.matrices[0]->operand.name < variant.matrices[1]->operand.name && variant.transposeCount < 2)
            : variant.transposeCount <= flaggedVariant.transposeCount;
    if (transposed == otherOrder) candidate.cost = isConventional || otherOrder.empty() || orderIsGuessed ? 0 : 4;
    if (transposed == flagged && flagsFollowOrder) candidate.cost = std::min(candidate.cost, 1);
    if (transposed.empty()) candidate.cost = std::min(candidate.cost, 2);
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

}  // namespace blascope::frontend
