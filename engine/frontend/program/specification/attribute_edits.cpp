#include "engine/frontend/program/specification/attribute_edits.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/program/source_text.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"
#include "engine/model/case/lt_descriptors.h"

namespace blascope::program {
namespace {

using capture::ArgumentOrigin;
using capture::RunSite;

class AttributeEditor {
 public:
  AttributeEditor(const RecordedRun& recorded, const capture::RunStep& step,
                  const std::map<std::size_t, std::string>& texts, SourceEdits& edits)
      : recorded_(recorded),
        step_(step),
        sources_(getLtSources(*findRoutineByName(step.name)->routine->family)),
        texts_(texts),
        edits_(edits) {}

  bool addEdits(std::size_t index) {
    const ArgumentOrigin& origin = step_.origins[index];
    const bool isAttribute = sources_[index].getAttribute() != nullptr;
    if (origin.site < 0 || (isAttribute && isShared(index))) return false;
    const RunSite& site = recorded_.run.sites[origin.site];
    if (origin.argument >= std::ssize(site.arguments) || site.arguments.empty()) return false;
    if (origin.argument < 0) return insertSetter(index, site, origin.site == origin.descriptorSite);
    if (isAttribute && origin.site != origin.descriptorSite) return changeSetter(index, site, origin.argument);
    return addEdit(site, toSpan(site.arguments[origin.argument]), texts_.at(index), texts_.at(index));
  }

 private:
  static Span toSpan(capture::TextRange range) {
    return {static_cast<std::size_t>(range.begin), static_cast<std::size_t>(range.end)};
  }
  std::string_view getSource(const RunSite& site) const { return recorded_.run.files[site.file].text; }

  /// True if another call uses the descriptor, or another parameter gets this attribute and must not change alike.
  bool isShared(std::size_t index) const {
    const Index descriptorSite = step_.origins[index].descriptorSite;
    for (const auto& [other, origin] : std::views::enumerate(step_.origins))
      if (origin.descriptorSite == descriptorSite && sources_[other].attributeCode == sources_[index].attributeCode &&
          (!texts_.contains(other) || texts_.at(other) != texts_.at(index)))
        return true;
    return std::ranges::any_of(recorded_.steps, [&](const capture::RunStep& other) {
      return other.site != step_.site &&
             std::ranges::contains(other.origins, descriptorSite, &ArgumentOrigin::descriptorSite);
    });
  }

  /// The text from the start of the enclosing function, as a brace in the first column shows it, to `position`.
  std::string_view getScope(const RunSite& site, std::size_t position) const {
    const std::string_view before = getSource(site).substr(0, position);
    return before.substr(before.rfind("\n}") + 1);
  }

  /// Each name in `value` must be an enumerator, or occur earlier in the function.
  bool addEdit(const RunSite& site, Span span, std::string replacement, const std::string& value) {
    for (const Token& token : tokenizeSource(value))
      if (token.kind == Token::Kind::name && token.text != "NULL" && !findEnumeratorValue(token.text) &&
          !containsIdentifier(getScope(site, std::max<std::size_t>(span.end, site.call.end)), token.text))
        return false;
    auto& fileEdits = edits_[site.file];
    // Parameters that share a descriptor give the same edit.
    if (std::ranges::none_of(
            fileEdits, [&](const auto& edit) { return edit.first.begin == span.begin && edit.second == replacement; }))
      fileEdits.emplace_back(span, std::move(replacement));
    return true;
  }

  /// The line of the statement at `site`, without its indentation and newline. Empty unless it holds only that.
  std::optional<Span> findStatement(const RunSite& site) const {
    const std::string_view source = getSource(site);
    const std::size_t lineStart = source.rfind('\n', site.call.begin) + 1;
    const std::size_t begin = source.find_first_not_of(" \t", lineStart), end = source.find(';', site.call.end);
    const std::vector<Token> preceding = tokenizeSource(getScope(site, begin));
    const bool isUnconditional =
        !preceding.empty() && isAnyOf(preceding.back().text, {";", "{", "}"}) &&
        std::ranges::none_of(tokenizeSource(source.substr(begin, site.call.begin - begin)), [](const Token& token) {
          return isAnyOf(token.text, {"if", "else", "for", "while", "return", ";", "{"});
        });
    return isUnconditional && end != std::string_view::npos ? std::optional(Span{begin, end + 1}) : std::nullopt;
  }

  std::string getLineBreak(const RunSite& site, Span statement) const {
    const std::size_t lineStart = getSource(site).rfind('\n', statement.begin) + 1;
    return fmt::format("\n{}", getSource(site).substr(lineStart, statement.begin - lineStart));
  }

  /// A variable that holds the new value, and its declaration if it needs one.
  std::pair<std::string, std::string> makeVariable(std::size_t index, const RunSite& site) const {
    const std::string& value = texts_.at(index);
    if (isPointer(getParamKind(sources_[index].param)) && findVariableName(value) == value) return {value, ""};
    const auto sharesAttribute = [&](const auto& entry) {
      return step_.origins[entry.first].descriptorSite == step_.origins[index].descriptorSite &&
             sources_[entry.first].attributeCode == sources_[index].attributeCode;
    };
    std::string name(getName(sources_[std::ranges::find_if(texts_, sharesAttribute)->first].param));
    while (containsIdentifier(getSource(site), name)) name += '2';
    return {name, fmt::format("{} {} = {};", getAttributeType(sources_[index]), name, value)};
  }

  bool insertSetter(std::size_t index, const RunSite& site, bool isCreation) {
    const std::optional<Span> statement = findStatement(site);
    if (!statement) return false;
    std::string_view descriptor = recorded_.run.getText(site, site.arguments[0]);
    if (isCreation && !recorded_.run.getText(site, site.call).contains("Init")) {
      if (!descriptor.starts_with('&')) return false;
      descriptor.remove_prefix(1);
    }
    const auto [variable, declaration] = makeVariable(index, site);
    const std::string lineBreak = getLineBreak(site, *statement);
    return addEdit(site, {statement->end, statement->end},
                   fmt::format("{0}{1}{2}SetAttribute({3}, {4}, &{5}, sizeof({5}));",
                               declaration.empty() ? "" : lineBreak + declaration, lineBreak,
                               getFunctionPrefix(sources_[index].descriptor), descriptor,
                               sources_[index].getAttribute()->name, variable),
                   texts_.at(index));
  }

  /// The one-token initializer of the variable that the setter at `site` passes, if nothing else uses that variable.
  std::optional<Span> findInitializer(const RunSite& site, std::string_view variable) const {
    const std::string_view source = getSource(site);
    const std::size_t scopeBegin = site.call.begin - getScope(site, site.call.begin).size();
    const std::vector<Token> tokens = tokenizeSource(source.substr(0, source.find("\n}", site.call.end)));
    std::optional<Span> initializer;
    for (const auto& [name, equals, value, end] : tokens | std::views::adjacent<4>) {
      const auto position = static_cast<Index>(name.span.begin);
      if (name.text != variable || name.span.begin < scopeBegin ||
          (position > site.call.begin && position < site.call.end))
        continue;
      if (initializer || equals.text != "=" || !isAnyOf(end.text, {";", ","})) return std::nullopt;
      initializer = value.span;
    }
    return initializer;
  }

  bool changeSetter(std::size_t index, const RunSite& site, Index argument) {
    const std::string& value = texts_.at(index);
    if (!isPointer(getParamKind(sources_[index].param)))
      if (const auto initializer = findInitializer(site, recorded_.getArgumentText(step_, index));
          initializer && (findEnumeratorValue(value) || findVariableName(value).empty()))
        return addEdit(site, *initializer, value, value);
    const auto [variable, declaration] = makeVariable(index, site);
    const std::optional<Span> statement = findStatement(site);
    if (!declaration.empty() && !(statement && addEdit(site, {statement->begin, statement->begin},
                                                       declaration + getLineBreak(site, *statement), value)))
      return false;
    return addEdit(site, {toSpan(site.arguments[argument]).begin, toSpan(site.arguments.back()).end},
                   fmt::format("&{0}, sizeof({0})", variable), value);
  }

  const RecordedRun& recorded_;
  const capture::RunStep& step_;
  std::span<const LtSource> sources_;
  const std::map<std::size_t, std::string>& texts_;
  SourceEdits& edits_;
};

}  // namespace

bool addAttributeEdits(const RecordedRun& recorded, const capture::RunStep& step,
                       const std::map<std::size_t, std::string>& texts, SourceEdits& edits) {
  AttributeEditor editor(recorded, step, texts, edits);
  return std::ranges::all_of(std::views::keys(texts), [&](std::size_t index) { return editor.addEdits(index); });
}

}  // namespace blascope::program
