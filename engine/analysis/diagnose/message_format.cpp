#include "engine/analysis/diagnose/message_format.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {

std::string formatCallName(const ResolvedCase& resolved, int site) {
  const CallSite& call = resolved.program.sites[site];
  const std::string_view family = call.getFamily().name;
  const std::string_view displayName = family.size() > 6 ? call.variant.routine->name : family;
  return resolved.program.sites.size() == 1 ? std::string(displayName)
                                            : fmt::format("{} on line {}", displayName, call.line);
}

std::string formatQuantity(Param param, const std::string& text, Index value) {
  return parseIntegerLiteral(text) || text == getName(param) ? formatInteger(value)
                                                             : fmt::format("{} = {}", text, formatInteger(value));
}

bool isAmbiguous(const ResolvedCase& resolved, Param param) {
  return resolved.sizes.contains(getName(param)) ||
         (getParamKind(param) != ParamKind::scalar && resolved.findOperandIndex(getName(param)) >= 0);
}

std::string describeByteCountOrigin(const ResolvedCase& resolved, int operand, Index bytes) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const Index size = getElementSize(storage.view.type);
  const Index elementCount = storage.requiredBytes / size;
  if (bytes == 0) return "";
  if (bytes == elementCount) return "which is its element count";
  for (const ElementType other : {ElementType::f32, ElementType::f64, ElementType::f16})
    if (bytes == elementCount * getElementSize(other))
      return fmt::format("which is {} × sizeof({})", formatInteger(elementCount), getTraits(other).cName);
  for (const ResolvedOperand& candidate : resolved.operands) {
    const Shape& shape = candidate.view.shape;
    const auto formatOrigin = [&](std::string_view quantity) {
      return fmt::format("which is {}'s {} × {}", candidate.name, quantity, size);
    };
    if (candidate.rank >= 2 && bytes == shape.rows * size) return formatOrigin("row count");
    if (candidate.rank >= 2 && bytes == shape.cols * size) return formatOrigin("column count");
    if (candidate.rank >= 1 && bytes == shape.getElementCount() * size)
      return formatOrigin(candidate.rank == 1 ? "length" : "element count");
    if (candidate.rank == 3 && bytes == shape.rows * shape.cols * size) return formatOrigin("elements per batch entry");
  }
  return bytes == 8 ? "which is the size of a pointer" : "";
}

Order getStorageOrder(const ResolvedCase& resolved, int operand) {
  return resolved.source.operands[operand].order.value_or(
      resolved.operands[operand].view.isRowMajorLike() ? Order::row : Order::col);
}

std::string formatPhrase(const Phrase& phrase) { return phrase.prefix + formatList(phrase.subjects) + phrase.suffix; }

std::vector<Phrase> mergePhrases(const std::vector<Phrase>& phrases) {
  std::vector<Phrase> merged;
  for (const Phrase& phrase : phrases) {
    const auto match = std::ranges::find_if(
        merged, [&](const Phrase& other) { return other.prefix == phrase.prefix && other.suffix == phrase.suffix; });
    match == merged.end() ? merged.push_back(phrase) : match->subjects.append_range(phrase.subjects);
  }
  return merged;
}

std::string formatPhraseList(const std::vector<Phrase>& phrases) {
  const std::vector<Phrase> merged = mergePhrases(phrases);
  const std::vector<std::string> texts = transformToVector(merged, formatPhrase);
  if (texts.size() < 2 || std::ranges::none_of(merged, [](const Phrase& phrase) { return phrase.subjects.size() > 1; }))
    return formatList(texts);
  return fmt::format("{}, and {}", joinStrings({texts.begin(), texts.end() - 1}, ", "), texts.back());
}

std::string capitalize(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text;
}

}  // namespace blascope
