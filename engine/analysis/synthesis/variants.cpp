#include "engine/analysis/synthesis/variants.h"

#include <algorithm>
#include <set>

#include "engine/analysis/synthesis/derive.h"
#include "engine/math/expression/c_syntax.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_families.h"
#include "engine/model/case/encoded_data.h"
#include "engine/model/case/operand_keys.h"

namespace blascope {
namespace {

void collectSizes(const Case& source, const std::string& text, std::set<std::string>& sizeNames) {
  if (text.empty() || parseIntegerLiteral(text)) return;
  for (const std::string& name : collectNames(parseExpression(text, "size")))
    for (const auto& size : source.sizes)
      if (size.first == name && sizeNames.insert(name).second) collectSizes(source, size.second, sizeNames);
}

std::set<std::string> collectShapeSizes(const Case& source) {
  std::set<std::string> sizeNames;
  for (const Operand& operand : source.operands)
    for (const auto* expressions : {&operand.shape, &operand.band})
      for (const std::string& text : *expressions) collectSizes(source, text, sizeNames);
  return sizeNames;
}

std::set<std::string> collectStrideSizes(const Case& source) {
  std::set<std::string> sizeNames;
  for (const Operand& operand : source.operands) {
    for (const std::string& text : {operand.ld, operand.batchStride}) collectSizes(source, text, sizeNames);
    for (const std::string& text : operand.strides) collectSizes(source, text, sizeNames);
  }
  return sizeNames;
}

Index getBatchCount(const ResolvedCase& resolved) {
  return resolved.operands[resolved.specification[0].target].view.shape.batch;
}

bool listsBatchInOrder(const ResolvedCase& resolved, const std::vector<Pointer>& pointers) {
  if (pointers.empty() || pointers[0].buffer < 0 || std::ssize(pointers) != getBatchCount(resolved)) return false;
  const View& view = resolved.operands[pointers[0].buffer].view;
  for (Index batchIndex = 0; batchIndex < std::ssize(pointers); ++batchIndex)
    if (pointers[batchIndex] !=
        Pointer{pointers[0].buffer, view.getAddress({view.shape.batch > 1 ? batchIndex : 0, 0, 0})})
      return false;
  return true;
}

/// Returns `variant`, regenerating each pointer array that lists an operand's batch entries in `resolved`.
ResolvedCase rebuildPointerArrays(const ResolvedCase& resolved, ResolvedCase variant) {
  bool changed = false;
  for (std::size_t i = 0; i < resolved.operands.size(); ++i)
    if (const std::vector<Pointer>& pointers = resolved.operands[i].pointers; listsBatchInOrder(resolved, pointers)) {
      variant.source.operands[i].pointers = makeBatchPointers(variant, pointers[0].buffer, getBatchCount(variant));
      changed = true;
    }
  return changed ? resolveData(variant.source) : variant;
}

}  // namespace

std::vector<std::string> getShapeSizeNames(const Case& source) {
  const std::set<std::string> usedSizes = collectShapeSizes(source);
  std::vector<std::string> names;
  for (const auto& [name, text] : source.sizes)
    if (usedSizes.contains(name) && parseIntegerLiteral(text)) names.push_back(name);
  return names;
}

bool isSizeUsedByLayout(const Case& source, const std::string& size) {
  std::set<std::string> sizeNames = collectShapeSizes(source);
  sizeNames.merge(collectStrideSizes(source));
  for (const Operand& operand : source.operands)
    for (const auto& key : integerKeys) collectSizes(source, operand.*key.second, sizeNames);
  return sizeNames.contains(size);
}

bool passesFixedPointers(const ResolvedCase& resolved) {
  for (int site = 0; site < std::ssize(resolved.program.sites); ++site)
    if (const Step* step = resolved.program.findFirstStep(site))
      for (const Argument& argument : step->getCall().arguments)
        if (const int buffer = argument.pointer.buffer;
            buffer >= 0 && !resolved.operands[buffer].pointers.empty() &&
            !listsBatchInOrder(resolved, resolved.operands[buffer].pointers))
          return true;
  return false;
}

Case applyGenericData(const ResolvedCase& resolved) {
  const bool hasSolve = anyNode(resolved.specification, &Formula::isSolve);
  Case genericCase = resolved.source;
  genericCase.lines.clear();
  for (std::size_t i = 0; i < genericCase.operands.size(); ++i) {
    Operand& operand = genericCase.operands[i];
    const ResolvedOperand& resolvedOperand = resolved.operands[i];
    operand.observed.reset();
    const bool isZeroScalar = resolvedOperand.getScalarValue() == 0.0 &&
                              !resolvedOperand.isAssigned;  // For example, beta = 0 with an uninitialized C.
    // A kernel may add into an output that the host clears.
    if (resolved.program.hasLaunches() && !resolvedOperand.isReadBySpecification && operand.fill == "0") continue;
    if (!resolvedOperand.isInitialized || !(resolvedOperand.isReadBySpecification || resolvedOperand.isAssigned) ||
        !resolvedOperand.view.hasDisjointStrides() || isZeroScalar)
      continue;
    operand.values.reset();
    operand.elementEdits.clear();
    operand.fill = hasSolve && !isInteger(operand.type) ? "well-conditioned" : "random";
    if (isEncodedSymbol(resolved.specification, static_cast<int>(i))) operand.fill = makeEncodedFill(operand);
  }
  return genericCase;
}

std::optional<ResolvedCase> resizeCase(const ResolvedCase& resolved, const std::vector<Index>& values) {
  Case source = applyGenericData(resolved);
  const std::vector<std::string> names = getShapeSizeNames(source);
  for (std::size_t i = 0; i < names.size(); ++i) source.setSize(names[i], std::to_string(values.at(i)));
  for (Operand& operand : source.operands)  // A literal byte count is valid only for the old sizes.
    for (std::string* bytes : {&operand.allocBytes, &operand.uploadBytes, &operand.downloadBytes})
      if (parseIntegerLiteral(*bytes)) bytes->clear();
  for (const bool isPadded : {false, true}) {
    try {
      ResolvedCase variant = rebuildPointerArrays(resolved, resolveData(source));
      variant.program = bindCode(resolved.program.code, variant.sizes, variant.operands);
      return variant;
    } catch (const InputError&) {
      if (isPadded) break;
    }
    // A named leading dimension may have become too small.
    const Index padding = std::max<Index>(4, getSizeMultiple(resolved));
    Index paddedSize = roundUp(*std::ranges::max_element(values) + 1, padding);
    for (const std::string& name : collectStrideSizes(source))
      for (auto& size : source.sizes)
        if (size.first == name && parseIntegerLiteral(size.second) && !std::ranges::contains(names, name))
          size.second = std::to_string(paddedSize += padding);
  }
  return std::nullopt;
}

Index getSizeMultiple(const ResolvedCase& resolved) {
  const auto hasOperand = [&](auto predicate) {
    return std::ranges::any_of(resolved.operands, predicate,
                               [](const ResolvedOperand& operand) { return operand.view.type; });
  };
  const bool hasInt8 = hasOperand([](ElementType type) { return type == ElementType::i8; });
  const auto needsAlignment = [&](const Step& step) {
    return step.isCall() && step.getCall().getFamily().usesDescriptors &&
           (hasInt8 || Epilogue(step.getCall()).hasAny(cublas::auxBit) || Epilogue(step.getCall()).writesBias());
  };
  if (!resolved.program.hasLaunches() &&
      (hasOperand(isFloat8) || std::ranges::any_of(resolved.program.steps, needsAlignment)))
    return 16;
  return hasInt8 ? 4 : 1;
}

std::optional<ResolvedCase> resizeToPrimes(const ResolvedCase& resolved) {
  std::vector<Index> primes{7, 11, 5, 3, 2, 13, 17, 19, 23, 29, 31, 37};
  if (getSizeMultiple(resolved) == 16)
    for (Index& prime : primes) prime *= 16;
  const std::size_t count = getShapeSizeNames(resolved.source).size();
  if (count == 0 || count > primes.size()) return std::nullopt;
  return resizeCase(resolved, {primes.begin(), primes.begin() + static_cast<Index>(count)});
}

std::optional<ResolvedCase> flattenCase(const ResolvedCase& resolved) {
  const std::vector<Shape> shapes = resolved.getShapes();
  const auto dependsOnShape = [&](const Formula& node) {
    const auto isScalar = [&](const Formula& arg) { return computeShape(arg, shapes, {}) == Shape{}; };
    return node.dependsOnIndices() || (node.op == Formula::Op::product && std::ranges::none_of(node.args, isScalar));
  };
  if (anyNode(resolved.specification, dependsOnShape)) return std::nullopt;
  const auto isMatrix = [](const ResolvedOperand& operand) {
    return operand.rank >= 2 && (operand.isReadBySpecification || operand.isAssigned);
  };
  const auto firstMatrix = std::ranges::find_if(resolved.operands, isMatrix);
  if (firstMatrix == resolved.operands.end()) return std::nullopt;
  const Order order = firstMatrix->view.isRowMajorLike() ? Order::row : Order::col;

  if ((firstMatrix->view.shape.batch != 1 && anyNode(resolved.specification, &Formula::isReduction)) ||
      (order != Order::row && anyNode(resolved.specification, &Formula::isIndexReduction)))
    return std::nullopt;

  ResolvedCase flattenedCase = resolved;
  for (std::size_t i = 0; i < flattenedCase.operands.size(); ++i) {
    ResolvedOperand& resolvedOperand = flattenedCase.operands[i];
    if (resolvedOperand.view.shape == Shape{} || !(resolvedOperand.isReadBySpecification || resolvedOperand.isAssigned))
      continue;
    View contiguousView = View::makeContiguous(resolvedOperand.view.type, firstMatrix->view.shape, order);
    contiguousView.origin = resolvedOperand.view.origin;
    if (contiguousView.shape.batch == 1) contiguousView.batchStride = resolvedOperand.view.batchStride;
    if (resolvedOperand.view != contiguousView) return std::nullopt;
    Operand& operand = flattenedCase.source.operands[i];
    const LayoutExpressions text = makeLayoutExpressions(operand, resolvedOperand);
    operand = {.name = operand.name,
               .type = operand.type,
               .shape = {formatProduct(text.batch, formatProduct(text.rows, text.cols))},
               .fill = resolvedOperand.isInitialized ? "random" : "",
               .offset = operand.offset,
               .memory = operand.memory};
    resolvedOperand.rank = 1;
    resolvedOperand.structure = Structure::general;
    resolvedOperand.nonzero = {};
    resolvedOperand.view = {.type = contiguousView.type,
                            .shape = {1, contiguousView.shape.getElementCount(), 1},
                            .origin = contiguousView.origin};
  }
  return flattenedCase;
}

}  // namespace blascope
