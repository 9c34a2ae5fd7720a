#include "engine/model/case/call_text.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/core/base/text.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/lt_descriptors.h"

namespace blascope {
namespace {

bool isVariableName(const std::string& text) {
  const auto isNameCharacter = [](unsigned char character) { return std::isalnum(character) != 0 || character == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(text, isNameCharacter) && !isAnyOf(text, {"NULL", "nullptr"});
}

/// Writes the statements that set up the descriptors of one cublasLt call.
class DescriptorWriter {
 public:
  /// New variables avoid every name in `context`.
  DescriptorWriter(const Family& family, std::span<const std::string> arguments, std::string_view context)
      : family_(family), sources_(getLtSources(family)), arguments_(arguments) {
    const std::string text = std::string(context) + " " + joinStrings({std::from_range, arguments}, " ");
    for (TokenStream tokens(text, "code"); !tokens.isAtEnd();) usedNames_.emplace(tokens.consumeToken().text);
  }

  /// The positions in Family::params of the attributes of the descriptor at `argument` in the C signature.
  std::vector<std::size_t> listAttributes(int argument) const {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < sources_.size(); ++i)
      if (sources_[i].argument == argument && sources_[i].getAttribute() != nullptr) positions.push_back(i);
    return positions;
  }

  /// Appends the statements to `lines`, and returns the descriptor's name.
  std::string writeDescriptor(int argument, std::vector<std::string>& lines) {
    const std::vector<std::size_t> positions = listAttributes(argument);
    const LtDescriptor kind = sources_[positions[0]].descriptor;
    const bool isLayout = kind == LtDescriptor::layout;
    if (isLayout && std::ranges::all_of(positions, [&](std::size_t i) { return hasDefaultText(i); })) return "NULL";
    const std::string name =
        makeUniqueName(isLayout ? fmt::format("layout{}", getName(sources_[positions[0] - 1].param)) : "operation");
    const std::span<const int> createdCodes = getCreatedAttributes(kind);
    std::vector<std::string> createArguments{"&" + name};
    for (const std::size_t i : positions)
      if (std::ranges::contains(createdCodes, sources_[i].attributeCode)) createArguments.push_back(arguments_[i]);
    lines.push_back(fmt::format("{}_t {};", getFunctionPrefix(kind), name));
    lines.push_back(fmt::format("{}Create({});", getFunctionPrefix(kind), joinStrings(createArguments, ", ")));
    for (const std::size_t i : positions)
      if (!std::ranges::contains(createdCodes, sources_[i].attributeCode) && !hasDefaultText(i))
        writeAttribute(name, i, lines);
    return name;
  }

  void writeAttribute(std::string_view descriptor, std::size_t position, std::vector<std::string>& lines) {
    const LtSource& source = sources_[position];
    const ParamKind kind = getParamKind(source.param);
    std::string variable = arguments_[position];
    if (!isPointer(kind) || !isVariableName(variable)) {
      // A case may have a size or an operand with the parameter's own name.
      const std::string_view suffix = isEnumeration(kind) ? "" : (isPointer(kind) ? "Pointer" : "Value");
      variable = makeUniqueName(fmt::format("{}{}", getName(source.param), suffix));
      lines.push_back(fmt::format("{} {} = {};", getAttributeType(source), variable, arguments_[position]));
    }
    lines.push_back(fmt::format("{0}SetAttribute({1}, {2}, &{3}, sizeof({3}));", getFunctionPrefix(source.descriptor),
                                descriptor, source.getAttribute()->name, variable));
  }

  std::vector<std::string> listTexts(int argument) const {
    std::vector<std::string> texts;
    for (const std::size_t i : listAttributes(argument)) texts.push_back(arguments_[i]);
    return texts;
  }

 private:
  bool hasDefaultText(std::size_t position) const {
    return arguments_[position] == formatDefaultArgument(family_, sources_[position].param);
  }

  std::string makeUniqueName(const std::string& base) {
    std::string name = base;
    for (int number = 2; !usedNames_.insert(name).second; ++number) name = base + std::to_string(number);
    return name;
  }

  const Family& family_;
  std::span<const LtSource> sources_;
  std::span<const std::string> arguments_;
  std::set<std::string> usedNames_;
};

/// Changes the arguments of a cublasLt call with the smallest edit: an expression in place, one more attribute on a
/// descriptor, or a new descriptor if others share it.
class DescriptorEditor {
 public:
  DescriptorEditor(const Program& program, int site, const std::vector<std::string>& arguments)
      : program_(program),
        site_(program.sites[site]),
        arguments_(arguments),
        writer_(site_.getFamily(), arguments, program.code) {}

  std::vector<std::pair<Span, std::string>> listEdits() {
    for (const auto& [i, source] : std::views::enumerate(getLtSources(site_.getFamily())))
      if (source.getAttribute() == nullptr && isChanged(i)) replaceInPlace(i);
    std::vector<std::string> lines;
    for (const auto& [argument, use] : site_.descriptors) editDescriptor(argument, use, lines);
    if (!lines.empty()) {
      const auto [begin, end] = site_.statementSpan;
      edits_.insert(edits_.begin(), {{begin, begin}, (site_.inLoop ? "{\n" : "") + joinStrings(lines, "\n") + "\n"});
      if (site_.inLoop) edits_.emplace_back(Span{end, end}, "\n}");
    }
    return std::move(edits_);
  }

 private:
  bool isChanged(std::size_t position) const { return arguments_[position] != site_.arguments[position]; }

  /// True if the argument has an expression, and every argument that shares it gets the same text.
  bool canReplaceInPlace(std::size_t position) const {
    const Span span = site_.argumentSpans[position];
    const std::size_t previous = program_.code.find_last_not_of(' ', span.begin - 1);
    const bool isAddressed = previous != std::string::npos && program_.code[previous] == '&';
    if (span.begin == span.end ||
        (isAddressed && !(isVariableName(arguments_[position]) && isPointer(getKind(position)))))
      return false;
    for (const CallSite& site : program_.sites)
      for (std::size_t i = 0; i < site.arguments.size(); ++i)
        if (site.argumentSpans[i].begin == span.begin && (&site != &site_ || arguments_[i] != arguments_[position]))
          return false;
    return true;
  }

  ParamKind getKind(std::size_t position) const { return getParamKind(site_.getFamily().params[position]); }

  void replaceInPlace(std::size_t position) {
    const Span span = site_.argumentSpans[position];
    if (std::ranges::none_of(edits_, [&](const auto& edit) { return edit.first.begin == span.begin; }))
      edits_.emplace_back(span, arguments_[position]);
  }

  /// True if another argument uses the descriptor, and needs other attributes.
  bool isShared(int argument, const DescriptorUse& use) const {
    for (const CallSite& site : program_.sites)
      for (const auto& [otherArgument, other] : site.descriptors)
        if ((&site != &site_ || writer_.listTexts(otherArgument) != writer_.listTexts(argument)) &&
            other.name.getText(program_.code) == use.name.getText(program_.code) &&
            (other.setupEnd == use.setupEnd || other.setupEnd > site_.statementSpan.begin))
          return true;
    return false;
  }

  /// A new descriptor goes to `linesBeforeCall`.
  void editDescriptor(int argument, const DescriptorUse& use, std::vector<std::string>& linesBeforeCall) {
    std::vector<std::size_t> changed = writer_.listAttributes(argument);
    std::erase_if(changed, [&](std::size_t i) { return !isChanged(i); });
    const bool isInPlace = std::ranges::all_of(changed, [&](std::size_t i) { return canReplaceInPlace(i); });
    if (!isInPlace && (use.setupEnd == 0 || isShared(argument, use))) {
      std::string& name = createdDescriptors_[writer_.listTexts(argument)];
      if (name.empty()) name = writer_.writeDescriptor(argument, linesBeforeCall);
      return void(edits_.emplace_back(use.name, name));
    }
    if (!isInPlace && !editedDescriptors_.emplace(use.name.getText(program_.code)).second) return;
    std::vector<std::string> lines;
    for (const std::size_t i : changed)
      canReplaceInPlace(i) ? replaceInPlace(i) : writer_.writeAttribute(use.name.getText(program_.code), i, lines);
    if (!lines.empty()) edits_.emplace_back(Span{use.setupEnd, use.setupEnd}, "\n" + joinStrings(lines, "\n"));
  }

  const Program& program_;
  const CallSite& site_;
  const std::vector<std::string>& arguments_;
  DescriptorWriter writer_;
  std::vector<std::pair<Span, std::string>> edits_;
  std::map<std::vector<std::string>, std::string> createdDescriptors_;  ///< Their names, by their attributes' texts.
  std::set<std::string> editedDescriptors_;
};

/// True if the new arguments pass A's array, or its layout, as B, and the reverse.
bool exchangesInputs(const CallSite& site, const std::vector<std::string>& arguments) {
  const auto isExchanged = [&](Param LtLayout::* field) {
    const auto getNewText = [&](Param param) { return arguments[site.getFamily().getParamIndex(param)]; };
    return getNewText(ltLayoutA.*field) == site[ltLayoutB.*field] &&
           getNewText(ltLayoutB.*field) == site[ltLayoutA.*field];
  };
  constexpr std::array shapeFields{&LtLayout::rows, &LtLayout::cols, &LtLayout::ld};
  const auto differs = [&](Param LtLayout::* field) { return site[ltLayoutA.*field] != site[ltLayoutB.*field]; };
  return (differs(&LtLayout::pointer) && isExchanged(&LtLayout::pointer)) ||
         (std::ranges::any_of(shapeFields, differs) && std::ranges::all_of(shapeFields, isExchanged));
}

/// Exchanges the names of the two input layouts in the call, so that each descriptor stays with its array.
std::vector<std::pair<Span, std::string>> listExchangingEdits(Program program, int site,
                                                              const std::vector<std::string>& arguments) {
  CallSite& call = program.sites[site];
  const int first = call.getFamily().getParamIndex(ltLayoutA.type),
            second = call.getFamily().getParamIndex(ltLayoutB.type);
  const std::span<const LtSource> sources = getLtSources(call.getFamily());
  for (int i = 0; sources[first + i].argument == sources[first].argument; ++i) {
    std::swap(call.arguments[first + i], call.arguments[second + i]);
    std::swap(call.argumentSpans[first + i], call.argumentSpans[second + i]);
  }
  DescriptorUse &left = call.descriptors.at(sources[first].argument),
                &right = call.descriptors.at(sources[second].argument);
  std::swap(left, right);
  std::vector<std::pair<Span, std::string>> edits = DescriptorEditor(program, site, arguments).listEdits();
  const auto findNameEdit = [&](Span name) {
    if (const auto edit = std::ranges::find(edits, name.begin, [](const auto& other) { return other.first.begin; });
        edit != edits.end())
      return static_cast<std::size_t>(edit - edits.begin());
    edits.emplace_back(name, name.getText(program.code));
    return edits.size() - 1;
  };
  const std::size_t leftEdit = findNameEdit(left.name), rightEdit = findNameEdit(right.name);
  std::swap(edits[leftEdit].first, edits[rightEdit].first);
  return edits;
}

std::string formatLtStatements(const Routine& routine, std::string_view handle,
                               std::span<const std::string> arguments) {
  const Family& family = *routine.family;
  DescriptorWriter writer(family, arguments, handle);
  std::vector<std::string> lines, callArguments{std::string(handle)};
  std::map<std::vector<std::string>, std::string> names;  // Equal descriptors are shared.
  const std::span<const LtSource> sources = getLtSources(family);
  for (int argument = 1; std::ranges::contains(sources, argument, &LtSource::argument); ++argument) {
    const std::vector<std::string> texts = writer.listTexts(argument);
    if (!texts.empty() && !names.contains(texts)) names[texts] = writer.writeDescriptor(argument, lines);
    callArguments.push_back(texts.empty()
                                ? arguments[std::ranges::find(sources, argument, &LtSource::argument) - sources.begin()]
                                : names[texts]);
  }
  // The algorithm, the workspace, its size and the stream.
  lines.push_back(fmt::format("{}({}, {});", routine.name, joinStrings(callArguments, ", "),
                              family.isMatrixSum ? "0" : "NULL, NULL, 0, 0"));
  return joinStrings(lines, "\n");
}

}  // namespace

std::string_view getAttributeType(const LtSource& source) {
  switch (getParamKind(source.param)) {
    case ParamKind::array: return "const void*";
    case ParamKind::operation: return "cublasOperation_t";
    case ParamKind::dataType: return "cudaDataType";
    case ParamKind::computeType: return "cublasComputeType_t";
    case ParamKind::order: return "cublasLtOrder_t";
    case ParamKind::batchMode: return "cublasLtBatchMode_t";
    case ParamKind::epilogue: return "cublasLtEpilogue_t";
    case ParamKind::pointerMode: return "cublasLtPointerMode_t";
    case ParamKind::scaleMode: return "cublasLtMatmulMatrixScale_t";
    case ParamKind::toggle: return "int8_t";
    default: return source.getAttribute()->size == 8 ? "int64_t" : "int32_t";
  }
}

std::string formatCallStatements(RoutineVariant variant, std::string_view handle,
                                 std::span<const std::string> arguments, bool isScoped) {
  if (!variant.routine->family->usesDescriptors)
    return fmt::format("{}{}({}, {});", variant.routine->name, variant.uses64BitIndices ? "_64" : "", handle,
                       joinStrings({std::from_range, arguments}, ", "));
  const std::string statements = formatLtStatements(*variant.routine, handle, arguments);
  return isScoped ? "{\n" + statements + "\n}" : statements;
}

std::string formatDefaultArgument(const Family& family, Param param) {
  const ParamKind kind = getParamKind(param);
  if (isPointer(kind)) return "NULL";
  const Index value = getLtSources(family)[family.getParamIndex(param)].getAttribute()->defaultValue;
  const std::string_view name = isEnumeration(kind) ? getEnumeratorName(kind, value) : "";
  return name.empty() ? std::to_string(value) : std::string(name);
}

std::vector<std::pair<Span, std::string>> listArgumentEdits(const Program& program, int site,
                                                            const std::map<Param, std::string>& arguments) {
  const CallSite& callSite = program.sites[site];
  std::vector<std::string> texts = callSite.arguments;
  std::vector<std::pair<Span, std::string>> edits;
  for (const auto& [param, text] : arguments) {
    const int position = callSite.getFamily().getParamIndex(param);
    edits.emplace_back(callSite.argumentSpans.at(position), texts[position] = text);
  }
  if (!callSite.getFamily().usesDescriptors) return edits;
  return exchangesInputs(callSite, texts) ? listExchangingEdits(program, site, texts)
                                          : DescriptorEditor(program, site, texts).listEdits();
}

std::string replaceArguments(const Program& program, int site, const std::map<Param, std::string>& arguments) {
  return replaceSpans(program.code, listArgumentEdits(program, site, arguments));
}

}  // namespace blascope
