#include "engine/analysis/check/checker_cache.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/model/case/buffer_init.h"

namespace blascope {
namespace {

std::string formatStatementKey(const ResolvedCase& resolved, const FormulaStatement& statement,
                               const std::vector<std::string>& valuesKeys) {
  const View& view = resolved.operands[statement.target].view;
  std::string key = fmt::format("{} as {} in {},{}", formatFormula(statement.value, resolved.names),
                                formatShape(view.shape), view.stored.below, view.stored.above);
  forEachNode(statement.value, [&](const Formula& node) {
    if (node.symbol >= 0) key.append("; ").append(valuesKeys[node.symbol]);
  });
  for (const auto& [symbol, definition] : statement.definitions) key += fmt::format("; {} from {}", symbol, definition);
  return key;
}

}  // namespace

void Checker::Cache::selectCase(const ResolvedCase& resolved, const std::vector<FormulaStatement>& statements,
                                UninitializedFill uninitializedFill) {
  bufferKeys_ = valuesKeys_ = referenceKeys_ = {};
  for (int i = 0; i < std::ssize(resolved.operands); ++i) {
    bufferKeys_.push_back(makeBufferKey(resolved, i, uninitializedFill));
    valuesKeys_.push_back(makeValuesKey(resolved, i));
  }
  // In a sequence of statements, each value depends on the preceding statements.
  const bool isChained = isChain(statements);
  std::string earlierKeys;
  for (const FormulaStatement& statement : statements) {
    referenceKeys_.push_back(formatStatementKey(resolved, statement, valuesKeys_) + earlierKeys);
    if (isChained) earlierKeys = " after " + referenceKeys_.back();
  }
  if (isChained) referenceKeys_[0] += " whole";

  std::erase_if(entries_, [&](const auto& entry) {
    return std::ranges::none_of(std::array{&bufferKeys_, &valuesKeys_, &referenceKeys_},
                                [&](const auto* keys) { return std::ranges::contains(*keys, entry.first); });
  });
}

bool Checker::Cache::hasInitialBuffers() const {
  return std::ranges::all_of(bufferKeys_, [&](const std::string& key) { return entries_.contains(key); });
}

ConstHostBufferPtr Checker::Cache::getInitialBuffer(int operand, const std::function<ConstHostBufferPtr()>& compute) {
  return getOrCompute(bufferKeys_[operand], [&] { return Entry{{compute()}}; }).matrix.bytes;
}

Matrix Checker::Cache::getValues(int operand, const std::function<Matrix()>& compute) {
  return getOrCompute(valuesKeys_[operand], [&] { return Entry{compute()}; }).matrix;
}

const Checker::Cache::Entry& Checker::Cache::getReference(std::size_t statementIndex,
                                                          const std::function<Entry()>& compute) {
  return getOrCompute(referenceKeys_[statementIndex], compute);
}

const Checker::Cache::Entry& Checker::Cache::getOrCompute(const std::string& key,
                                                          const std::function<Entry()>& compute) {
  const auto position = entries_.find(key);
  return position != entries_.end() ? position->second : entries_.emplace(key, compute()).first->second;
}

}  // namespace blascope
