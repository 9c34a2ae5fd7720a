#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/text/literal.h"

namespace blascope {
namespace {

using Extents = std::vector<Index>;

/// Counts the entries of one list, all of which must have the same shape.
class ListShape {
 public:
  void addEntry(const Extents& entryExtents, Index line) {
    if (count_++ == 0) {
      entryExtents_ = entryExtents;
      firstLine_ = line;
    }
    if (entryExtents == entryExtents_) return;
    throw InputError("line {}: the rows are ragged: this one has {}, but the first, on line {}, has {}", line,
                     formatEntrySize(entryExtents), firstLine_, formatEntrySize(entryExtents_));
  }
  Index getCount() const { return count_; }
  Extents getExtents() const {
    Extents listExtents{count_};
    listExtents.append_range(entryExtents_);
    return listExtents;
  }

 private:
  static std::string formatEntrySize(const Extents& extents) {
    if (extents.empty()) return "a bare number";
    return extents.size() == 1 ? formatCount(extents[0], "value") : formatShape(makeShape(extents)) + " values";
  }

  Index count_ = 0;
  Extents entryExtents_;
  Index firstLine_ = 0;
};

class LiteralReader {
 public:
  explicit LiteralReader(const ArrayLiteral& literal)
      : literal_(literal),
        cursor_(literal.body),
        pairsAreComplex_(literal.body.remaining.starts_with('{') &&
                         (toLowercase(literal.prefix).contains("complex") || literal.prefix.contains("float2") ||
                          literal.prefix.contains("double2"))) {}

  PrintedArray read() {
    requireMemory(static_cast<double>(cursor_.remaining.size()) * sizeof(Complex));
    ListShape lists;
    for (; !cursor_.remaining.empty(); skipTo(stripLeading(cursor_.remaining, " \t\n,"))) {
      const Index line = cursor_.line;
      lists.addEntry(readList(1), line);
    }
    Extents extents = lists.getExtents();
    if (lists.getCount() == 1) extents.erase(extents.begin());
    requireNoArithmetic();
    const bool isCInitializer = literal_.body.remaining.starts_with('{');
    if (isCInitializer) applyDeclaration(extents);
    array_.setValues(extents, values_);
    array_.source = isCInitializer ? "a C initialiser" : "a list in brackets";
    return array_;
  }

 private:
  void skipTo(std::string_view rest) { cursor_.advance(cursor_.remaining.size() - rest.size()); }

  /// NumPy breaks a vector into indented lines of up to 75 columns. In MATLAB and Julia, a break ends a row.
  bool lineBreaksEndRows() {
    const std::string_view body = literal_.body.remaining;
    if (body[0] != '[' || !body.contains('\n')) return false;
    if (body.contains(';')) return true;
    TextCursor lines{body};
    const std::string_view firstLineText = lines.takeLine().text;
    const std::string_view secondLineText = stripTrailing(lines.takeLine().text, "]");
    const bool isManuallyAligned = !literal_.prefix.empty() && secondLineText.size() > firstLineText.size() &&
                                   secondLineText.find_first_not_of(' ') > literal_.prefix.size();
    if (firstLineText.size() < 38 || firstLineText.size() > 75 || firstLineText.contains(',') ||
        !secondLineText.starts_with(' ') || isManuallyAligned)
      return true;
    if (body.find('[', 1) == std::string_view::npos) array_.notes.emplace_back("read its lines as one wrapped row");
    return false;
  }

  Extents readList(int depth) {
    const Index firstLine = cursor_.line;
    if (depth > maxNestingDepth + (pairsAreComplex_ ? 1 : 0))
      throw InputError("line {}: the brackets nest deeper than the limit of {} dimensions", firstLine, maxNestingDepth);
    const char closingBracket = cursor_.remaining[0] == '[' ? ']' : '}';
    const bool breaksEndRows =
        depth == 1 && cursor_.remaining.data() == literal_.body.remaining.data() && lineBreaksEndRows();
    cursor_.advance(1);
    ListShape rows;
    ListShape row;
    Index rowLine = firstLine;
    const auto endRow = [&] {
      if (row.getCount() > 0) rows.addEntry(row.getExtents(), rowLine);
      row = {};
    };
    for (bool afterValue = false, afterNumber = false;;) {
      const Index line = cursor_.line;
      skipTo(skipLeadingComments(cursor_.remaining));
      if (cursor_.remaining.empty())
        throw InputError("line {}: the bracket is never closed: the text is truncated", firstLine);
      if (breaksEndRows && afterNumber && cursor_.line > line && cursor_.remaining[0] != ',') endRow();
      const char next = cursor_.remaining[0];
      if (next == closingBracket) break;
      afterNumber = false;
      if (next == ';' || (next == ',' && afterValue)) {
        if (cursor_.remaining.starts_with(";;"))
          throw InputError("line {}: Julia's ';;' is not read: paste the array as it prints", cursor_.line);
        if (next == ';') endRow();
        cursor_.advance(1);
        afterValue = false;
        continue;
      }
      rowLine = cursor_.line;
      afterNumber = !isOneOf(next, "[{");
      afterValue = true;
      row.addEntry(afterNumber ? readElement() : readList(depth + 1), rowLine);
    }
    cursor_.advance(1);
    if (rows.getCount() == 0 && row.getCount() == 0) throw InputError("line {}: the list is empty", firstLine);
    if (rows.getCount() == 0)
      return pairsAreComplex_ && depth > 1 ? mergeComplexPair(row.getExtents()) : row.getExtents();
    endRow();
    if (rows.getExtents().size() > 2)
      throw InputError("line {}: a matrix built of blocks is not read: paste it as it prints", firstLine);
    return rows.getExtents();
  }

  Extents readElement() {
    const std::string_view text = cursor_.remaining;
    const auto number = parseLeadingElement(text);
    if (startsWithEllipsis(text)) throw makeElisionError(cursor_.line);
    const std::string_view token = text.substr(0, text.find_first_of(" \t\n,;]}"));
    if (!number && isOneOf(text[0], "]}")) throw InputError("line {}: the brackets do not match", cursor_.line);
    if (!number) throw makeNotANumberError(fmt::format("line {}", cursor_.line), token);
    // NumPy pads a real part with spaces, but MATLAB and Julia take "1 -2i" for two values.
    const std::string_view numberToken = text.substr(0, number->length);
    if (number->style.isComplex && !numberToken.ends_with('j') && !numberToken.ends_with(')') &&
        numberToken.contains(' ') && !numberToken.contains("+ ") && !numberToken.contains("- "))
      throw InputError("line {}: {} is ambiguous: it may be one value or two", cursor_.line, quoteExcerpt(numberToken));
    values_.push_back(number->value);
    array_.style.merge(number->style);
    lastWasReal_ = !number->style.isComplex;
    cursor_.advance(number->length);
    return {};
  }

  /// With a complex type, "{1, 2}" is one value.
  Extents mergeComplexPair(Extents extents) {
    if (extents != Extents{2} || !lastWasReal_) return extents;
    values_[values_.size() - 2].imag(values_.back().real());
    values_.pop_back();
    array_.style.isComplex = true;
    lastWasReal_ = false;
    return {};
  }

  /// Rejects expressions such as "2 * [1 2]", "[1 2]'" and "array([1, 2]).T", whose value differs from the literal's.
  void requireNoArithmetic() const {
    const std::string_view prefix = trimWhitespace(literal_.prefix);
    const std::string call = toLowercase(prefix.substr(std::min(prefix.find_last_of("=: ") + 1, prefix.size())));
    const bool isConstructor = call.contains("array(") || call.contains("tensor(") || call.contains("matrix(");
    const bool isInParentheses = prefix.ends_with('(');
    std::string_view suffix = skipLeadingComments(literal_.suffix);
    if (isInParentheses && (suffix.starts_with(',') || suffix.starts_with(')')))  // Skip dtype= and device=.
      suffix = suffix.contains(')') ? skipLeadingComments(suffix.substr(suffix.rfind(')') + 1)) : "";
    const bool hasMethodCall = literal_.suffix.contains(").") && !literal_.suffix.contains(").cuda()");
    if (suffix.starts_with(']') || suffix.starts_with('}'))
      throw InputError("line {}: a bracket closes that never opened: the text is truncated", cursor_.line);
    if ((isInParentheses && !isConstructor) || (!prefix.empty() && isOneOf(prefix.back(), "*/\\+-@")) ||
        hasMethodCall || (!suffix.empty() && (isDigit(suffix[0]) || isOneOf(suffix[0], "'.*/\\+-@^"))))
      throw InputError("line {}: the list is part of an expression, which is not evaluated: paste its result",
                       literal_.body.line);
  }

  /// Applies the sizes in "float A[2][3] =", if all are integer literals.
  void applyDeclaration(Extents& extents) {
    Extents declaredExtents;
    Index declaredElementCount = 1;
    for (std::string_view rest = literal_.prefix; rest.contains('[') && declaredElementCount > 0;) {
      rest.remove_prefix(rest.find('[') + 1);
      declaredExtents.push_back(parseUnsignedInteger(trimWhitespace(rest.substr(0, rest.find(']')))).value_or(0));
      if (__builtin_mul_overflow(declaredElementCount, declaredExtents.back(), &declaredElementCount))
        declaredElementCount = 0;
    }
    if (!declaredExtents.empty() && declaredElementCount > 0) {
      if (declaredElementCount != std::ssize(values_) || (extents.size() > 1 && extents != declaredExtents))
        throw InputError("line {}: the initialiser's {} do not fill the declared sizes: write every value out",
                         literal_.body.line, formatCount(std::ssize(values_), "value"));
      extents = declaredExtents;
    }
    if (extents.size() == 1 && trimWhitespace(literal_.body.remaining).contains('\n'))
      array_.notes.emplace_back("its line breaks were not read as rows");
  }

  const ArrayLiteral& literal_;
  TextCursor cursor_;
  bool pairsAreComplex_;
  bool lastWasReal_ = false;
  std::vector<Complex> values_;
  PrintedArray array_;
};

}  // namespace

PrintedArray ArrayLiteral::read() const { return LiteralReader(*this).read(); }

}  // namespace blascope
