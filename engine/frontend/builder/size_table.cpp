#include "engine/frontend/builder/size_table.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/model/blas/parameter.h"

namespace blascope::frontend {
namespace {

constexpr std::size_t maxSizeCount = 2000;
constexpr std::array<Index, 16> primes{5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61};

Index guessValue(const std::string& name) {
  const std::string lower = toLowercase(name);
  const auto hasSubstring = [&](std::string_view substring) { return lower.contains(substring); };
  if (hasSubstring("tile") || hasSubstring("block") || hasSubstring("thread")) return 16;
  if (lower == "alpha" || lower == "beta") return lower == "alpha" ? 2 : 1;
  if (hasSubstring("batch") || lower == "k") return 3;
  std::size_t characterSum = 0;
  for (const char letter : lower) characterSum += static_cast<unsigned char>(letter);
  return primes[(characterSum + 3) % 8];  // m is 5 and n is 7.
}

}  // namespace

Expr SizeTable::addEntry(Entry entry) {
  const std::string baseName = entry.name;
  for (int version = 2; const Entry* existing = find(entry.name); ++version) {
    if (existing->isUnknown == entry.isUnknown && (entry.isUnknown || existing->value == entry.value))
      return makeName(entry.name);
    if (!entry.isUnknown && !collectNames(entry.value).empty()) return entry.value;  // It needs no name of its own.
    entry.name = fmt::format("{}_{}", baseName, version);
  }
  if (entries_.size() >= maxSizeCount) return entry.isUnknown ? makeUnknown() : entry.value;
  if (const auto answer = answers.find(entry.name); answer != answers.end())
    entry.value = answer->second, entry.isAnswered = true;
  indices_[entry.name] = entries_.size();
  entries_.push_back(std::move(entry));
  valueCache_.clear();
  return makeName(entries_.back().name);
}

Expr SizeTable::defineSize(const std::string& name, const Expr& value, int line) {
  return value == makeName(name) ? value : addEntry({name, value, line});
}

Expr SizeTable::defineUnknown(const std::string& name, int line) {
  return addEntry({name, makeLiteral(guessValue(name)), line, true});
}

void SizeTable::suggestValue(const Expr& size, const Expr& value) {
  const Expr root = resolveAlias(size);
  const Entry* entry = find(root);
  if (entry == nullptr || !entry->isUnknown || entry->isAnswered || usesVariable(value, root)) return;
  entries_[indices_.at(root.text)].value = value;
  valueCache_.clear();
}

const SizeTable::Entry* SizeTable::find(const std::string& name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? nullptr : &entries_[found->second];
}

std::optional<CValue> SizeTable::evaluateValue(const Expr& expr, bool useGenericSizes) const {
  try {
    return evaluateC(expr, [&](const std::string& name) {
      if (const auto enumerator = findEnumeratorValue(name)) return CValue::fromInteger(*enumerator);
      const Entry* entry = find(name);
      if (entry == nullptr) throw InputError("unknown");
      // The cache entry is empty during evaluation, which terminates cyclic answers.
      const auto [cached, isInserted] = valueCache_.try_emplace({name, useGenericSizes});
      const bool usesPrime = useGenericSizes && entry->value.kind == Expr::Kind::number && !isLiteral(entry->value, 1);
      if (isInserted)
        cached->second = usesPrime ? CValue::fromInteger(primes[indices_.at(name) % primes.size()])
                                   : evaluateValue(entry->value, useGenericSizes);
      if (!cached->second) throw InputError("unknown");
      CValue value = *cached->second;
      if (value.kind == CValue::Kind::integer) value.type = ElementType::i64;
      return value;
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Index> SizeTable::evaluateAsInteger(const Expr& expr, bool useGenericSizes) const {
  const auto value = evaluateValue(expr, useGenericSizes);
  return value && value->kind == CValue::Kind::integer ? std::optional(value->integer) : std::nullopt;
}

Expr SizeTable::resolveAlias(const Expr& expr) const {
  const Expr* root = &expr;
  for (int depth = 0; depth < 32; ++depth) {
    const Entry* entry = find(*root);
    if (entry == nullptr || find(entry->value) == nullptr) break;
    root = &entry->value;
  }
  return *root;
}

std::vector<Expr> SizeTable::getFactors(const Expr& expr) const {
  const auto isProduct = [](const Expr& node) { return node.kind == Expr::Kind::binary && node.text == "*"; };
  std::vector<Expr> factors;
  std::vector<Expr> pending{expr};
  for (int stepCount = 0; !pending.empty(); ++stepCount) {
    const Expr next = resolveAlias(pending.back());
    pending.pop_back();
    const Entry* entry = find(next);
    if (stepCount > 64) return {expr};
    if (isProduct(next) || next.kind == Expr::Kind::cast)
      pending.insert(pending.end(), next.args.rbegin(), next.args.rend());
    else if (entry != nullptr && (isProduct(entry->value) || entry->value.kind == Expr::Kind::sizeOf))
      pending.push_back(entry->value);
    else if (next.kind != Expr::Kind::sizeOf)
      factors.push_back(next);
  }
  return factors;
}

std::vector<SizeTable::Entry> SizeTable::collectDependencies(const std::vector<std::string>& names) const {
  std::set<std::size_t> needed;
  for (std::vector<std::string> pending = names; !pending.empty();) {
    const auto position = indices_.find(pending.back());
    pending.pop_back();
    if (position == indices_.end() || !needed.insert(position->second).second) continue;
    for (std::string& name : collectNames(entries_[position->second].value)) pending.push_back(std::move(name));
  }
  return transformToVector(needed, [&](std::size_t index) { return entries_[index]; });
}

bool SizeTable::dependsOnGuess(const Expr& expr) const {
  const std::vector<Entry> dependencies = collectDependencies(collectNames(expr));
  return std::ranges::any_of(dependencies, [](const Entry& entry) { return entry.isUnknown && !entry.isAnswered; });
}

}  // namespace blascope::frontend
