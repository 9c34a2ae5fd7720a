#include "engine/core/matrix_io/matrix_text.h"

#include <map>
#include <memory>
#include <variant>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/armadillo_text.h"
#include "engine/core/matrix_io/text/element_list.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/line_kinds.h"
#include "engine/core/matrix_io/text/literal.h"
#include "engine/core/matrix_io/text/matrix_market.h"
#include "engine/core/matrix_io/text/octave_text.h"
#include "engine/core/matrix_io/text/printout.h"
#include "engine/core/matrix_io/text/r_printout.h"

namespace blascope {
namespace {

using Content = std::variant<Printout, ArrayLiteral, ElementList, RPrintout, ArmadilloText>;

/// The section of the text that holds one array.
struct ArraySection {
  std::string name;
  Content content;
  std::vector<TextLine> skippedLines;
  Index firstBlankLine = 0;  ///< The first blank line between the array's rows.

  NamedMatrix read() const {
    PrintedArray array = std::visit([](const auto& reader) { return reader.read(); }, content);
    if (firstBlankLine > 0) array.notes.push_back(fmt::format("joined the rows around blank line {}", firstBlankLine));
    if (!skippedLines.empty())
      array.notes.push_back(fmt::format(
          "skipped line {}, {}{}", skippedLines[0].number, quoteExcerpt(trimWhitespace(skippedLines[0].text)),
          skippedLines.size() > 1 ? ", and " + formatCount(std::ssize(skippedLines) - 1, "more line") + " of text"
                                  : ""));
    return array.toNamedMatrix(name);
  }
};

class ArraySectionFinder {
 public:
  explicit ArraySectionFinder(std::string_view text) : cursor_{text} {}

  std::vector<ArraySection> findSections() {
    while (!cursor_.remaining.empty()) parseNext();
    if (sections_.empty() && pendingLines_.empty()) throw InputError("it is empty");
    if (sections_.empty())
      throw InputError("it holds no rows of numbers: line {} is {}", pendingLines_.back().number,
                       quoteExcerpt(trimWhitespace(pendingLines_.back().text)));
    sections_.back().skippedLines.append_range(pendingLines_);
    makeNamesUnique();
    return std::move(sections_);
  }

 private:
  void parseNext() {
    if (cursor_.line % (1 << 20) == 0) requireMemory(3.0 * sizeof(TextLine) * static_cast<double>(cursor_.line));
    const bool isNumeric = isNumericRow(cursor_.peekLine().text);
    if (!isNumeric || openPrintout_ == nullptr)  // R's column names may be numbers.
      if (auto printout = RPrintout::tryParse(cursor_)) return addSection("", std::move(*printout));
    if (isNumeric) return addRow(cursor_.takeLine());
    if (auto armadillo = ArmadilloText::tryParse(cursor_)) return addSection("", std::move(*armadillo));
    if (consumeLibtorchText()) return;
    if (const auto elementList = ElementList::tryParse(cursor_))
      return addSection(elementList->getName(), *elementList);
    const bool isMarker = Printout::isMarker(cursor_.peekLine().text);
    if (const auto literal = isMarker ? std::nullopt : ArrayLiteral::tryParse(cursor_))
      return addSection(literal->getName(), *literal);
    const TextLine line = cursor_.takeLine();

    if (isBlankLine(line.text)) return;
    if (isMarker) return addMarker(line);
    const auto labelledRow = LabelledRow::parse(line.text);
    const bool continuesRows =
        labelledRow && openPrintout_ != nullptr && lastLabelledRow_ && labelledRow->isSuccessorOf(*lastLabelledRow_);
    if (continuesRows || (labelledRow && labelledRow->isNumeric)) {
      if (continuesRows)
        sections_.back().name = stripTrailing(labelledRow->stem, " [(");
      else
        startPrintout(labelledRow->label);
      openPrintout_->addRow({labelledRow->values, line.number});
      lastLabelledRow_ = labelledRow;
    } else if (isRowOfValues(line.text)) {
      addRow(line);
    } else {
      addText(line);
    }
  }

  /// Consumes a footer, or a label or marker that shares its line with the following text.
  bool consumeLibtorchText() {
    const TextLine line = cursor_.peekLine();
    if (auto footer = parseLibtorchFooter(line.text)) {
      cursor_.advance(footer->length);
      if (openPrintout_ != nullptr) std::exchange(openPrintout_, nullptr)->setFooter(std::move(*footer), line.number);
      return true;
    }
    const TextLine prefix{line.text.substr(0, findMissingLineBreak(line.text)), line.number};
    if (prefix.text.empty()) return false;
    cursor_.advance(prefix.text.size());
    Printout::isMarker(prefix.text) ? addMarker(prefix) : addText(prefix);
    return true;
  }

  void addText(const TextLine& line) {
    pendingLines_.push_back(line);
    openPrintout_ = nullptr;
  }

  void addMarker(const TextLine& line) {
    if (openPrintout_ == nullptr || !openPrintout_->acceptMarker(line))
      startPrintout(Printout::extractName(line.text)).acceptMarker(line);
  }

  void addRow(const TextLine& line) {
    if (openPrintout_ == nullptr || !continuesOpenPrintout(line)) startPrintout("");
    openPrintout_->addRow(line);
  }

  /// A blank line separates two tables, unless it is an empty row in delimited text or follows a single row.
  bool continuesOpenPrintout(const TextLine& line) {
    const std::vector<TextLine>& rows = openPrintout_->getLastRows();
    if (rows.empty()) return true;
    const bool isAdjacent = line.number == rows.back().number + 1;
    if (isAdjacent && !lastLabelledRow_) return true;
    const char separator = detectSeparator(line.text);
    const std::size_t fieldCount = parseFields(line.text, separator).size();
    const std::size_t previousFieldCount = parseFields(rows.back().text, separator).size();
    // Neither "n = 3" nor "Size: 2 2" is the first row of what follows.
    if (isAdjacent && fieldCount == previousFieldCount && rows.size() == 1 && precedesLibtorchFooter(cursor_)) {
      lastLabelledRow_.reset();  // libtorch prints the first row after the label, and does not indent the others.
      return true;
    }
    if (isAdjacent)
      return previousFieldCount > 1 &&
             (lastLabelledRow_->isAssignment || line.text.find_first_not_of(' ') > lastLabelledRow_->label.size());
    if (fieldCount != previousFieldCount || lastLabelledRow_) return false;
    const bool isSingleRow = rows.size() == 1 || rows.back().number > rows[rows.size() - 2].number + 1;
    if (separator == whitespaceSeparator && !isSingleRow && isRowOfValues(cursor_.peekLine().text)) return false;
    if (sections_.back().firstBlankLine == 0) sections_.back().firstBlankLine = rows.back().number + 1;
    return true;
  }

  Printout& startPrintout(std::string_view name) {
    addSection(name, Printout(pendingLines_));
    lastLabelledRow_.reset();
    return *(openPrintout_ = &std::get<Printout>(sections_.back().content));
  }

  void addSection(std::string_view name, Content content) {
    if (std::ssize(sections_) == maxArrayCount)
      throw InputError("line {}: there are more arrays than the limit of {}", cursor_.line,
                       formatInteger(maxArrayCount));
    for (auto line = pendingLines_.end(); name.empty() && line != pendingLines_.begin();) {
      name = extractLabel((--line)->text);
      if (!name.empty()) line = pendingLines_.erase(line);
    }
    sections_.push_back({std::string(name), std::move(content), std::move(pendingLines_)});
    pendingLines_.clear();
    openPrintout_ = nullptr;
  }

  void makeNamesUnique() {
    if (sections_.size() == 1) return;
    std::map<std::string, int> nameCounts;
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      std::string& name = sections_[i].name;
      if (name.empty()) name = std::to_string(i + 1);
      while (++nameCounts[name] > 1) name = fmt::format("{} ({})", name, nameCounts[name]);
    }
  }

  TextCursor cursor_;
  std::vector<ArraySection> sections_;
  std::vector<TextLine> pendingLines_;  ///< The non-numeric lines since the last array.
  Printout* openPrintout_ = nullptr;    ///< The last section's printout, while rows can still be appended.
  std::optional<LabelledRow> lastLabelledRow_;
};

}  // namespace

std::vector<ArrayEntry> findTextArrays(std::string text) {
  if (std::ssize(text) > maxTextSize)
    throw InputError("the text is larger than the limit of {}", formatByteSize(maxTextSize));
  const auto sharedText = std::make_shared<const std::string>(normalizeText(std::move(text)));
  if (hasMatrixMarketBanner(*sharedText))
    return {{"", [sharedText] { return readMatrixMarket(*sharedText).toNamedMatrix(""); }}};
  if (isOctaveText(*sharedText)) return findOctaveArrays(sharedText);

  const auto sections =
      std::make_shared<const std::vector<ArraySection>>(ArraySectionFinder(*sharedText).findSections());
  std::vector<ArrayEntry> arrays;
  for (const ArraySection& section : *sections)
    arrays.push_back({section.name, [sharedText, sections, &section] { return section.read(); }});
  return arrays;
}

NamedMatrix readMatrixText(std::string text, const std::string& arrayName) {
  return selectArray(findTextArrays(std::move(text)), arrayName);
}

}  // namespace blascope
