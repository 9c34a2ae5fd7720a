#include "ui/panes/inspector/element_inspector.h"

#include <fmt/core.h>

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QMenu>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "engine/analysis/inspect/thread_map.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "ui/core/element_colors.h"
#include "ui/core/text.h"
#include "ui/panes/inspector/input_strips.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/text_width.h"

namespace blascope {
namespace {

constexpr int inspectorPadding = 3;
constexpr std::array<Index, 8> factorCounts{32, 20, 14, 10, 8, 6, 4, 1};

ElementStatus getElementStatus(const inspect::ElementExplanation& explanation) {
  const Comparison& output = explanation.replay->getCheckResult().outputs[explanation.output];
  return output.result.bytes ? output.statuses.at(*explanation.target.index) : element_status::unstored;
}

/// Returns enough digits to distinguish the result from the reference.
int computeDigitCount(const inspect::ElementExplanation& explanation) {
  int digitCount = 6;
  // A kernel's lines need the width for its inputs.
  if (explanation.replay->getCheckResult().kernel && getElementStatus(explanation) == element_status::match)
    return digitCount;
  while (explanation.result && *explanation.result != explanation.reference && digitCount < 17 &&
         inspect::formatShortNumber(*explanation.result, digitCount) ==
             inspect::formatShortNumber(explanation.reference, digitCount))
    ++digitCount;
  return digitCount;
}

}  // namespace

ElementInspector::ElementInspector(ElementFocus& focus) : focus_(focus) {
  setAccessibleName("Element inspector");
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  focus.connectRepaint(this);
  connect(&focus.getSession(), &Session::outcomeChanged, this, [this] {
    if (sizeHint().height() != height()) updateGeometry();
  });
}

QSize ElementInspector::sizeHint() const {
  return {300, getLineCount() * (fontMetrics().height() + 2) + 2 * inspectorPadding};
}

int ElementInspector::getLineCount() const {
  const CheckResultPtr& outcome = focus_.getSession().getOutcome();
  return outcome && outcome->kernel ? 3 : 2;
}

QColor ElementInspector::getUnexpectedReadColor() {
  return blendColors(getTheme().read, getTheme().text, getTheme().isDark ? 0 : 0.2);
}

ElementInspector::TextSpan ElementInspector::makeReferenceSpan(const ElementFocus::FocusedExplanation& focused) {
  return {toQString(inspect::formatShortNumber(focused.explanation.reference, computeDigitCount(focused.explanation))),
          getTheme().text, true};
}

ElementInspector::TextSpan ElementInspector::makeResultSpan(const ElementFocus::FocusedExplanation& focused,
                                                            std::optional<Complex> value, bool isFinal) {
  const ElementStatus status = isFinal ? getElementStatus(focused.explanation) : element_status::match;
  QString text = toQString(element_status::getInvalidReadName(status));
  if (status == element_status::notCopied && !value) text = getStateName(DisplayState::notCopied);
  if (text.isEmpty())
    text = value ? toQString(inspect::formatShortNumber(*value, computeDigitCount(focused.explanation))) : "no value";
  return {text, element_status::isMismatch(status) ? getTheme().error : getTheme().text, true};
}

void ElementInspector::addFormula(Line& line, const ElementFocus::FocusedExplanation& focused,
                                  const inspect::ElementFormula& formula, Index maxFactors) const {
  const bool isCode = &formula != &focused.explanation.expectedFormula;
  const auto addExpression = [&](const inspect::ScalarExpression& expression, const ResolvedCase* names) {
    for (const auto& [text, element] : inspect::formatSegments(expression, names)) {
      QColor color = getTheme().text;
      if (element && isCode && element->state != inspect::ElementState::initialized && !element->isWritten)
        color = getTheme().error;
      else if (element && isCode &&
               !inspect::overlapsBytes(focused.allExpected, element->operand, element->getByteRange()))
        color = getUnexpectedReadColor();
      line.push_back({toQString(text), color, color != getTheme().text, element});
    }
  };
  inspect::WorkBudget budget;
  const Index term = focus_.getTerm();
  if (term == ElementFocus::allTerms) return addExpression(formula.expandFormula(maxFactors, budget), nullptr);
  if (term >= formula.getTermCount())
    return line.push_back({"has only " + toQString(formatCount(formula.getTermCount(), "term")), getTheme().muted});
  const inspect::ScalarExpression expression = formula.getTerm(term, budget).expression;
  if (expression.kind != inspect::ScalarExpression::Kind::solve) {
    addExpression(expression, &focused.explanation.replay->getResolvedCase());
    line.push_back({"  =  ", getTheme().muted});
  }
  addExpression(expression, nullptr);
  if (const auto sum = formula.computePartialSum(term + 1, budget)) {
    line.push_back({"      sum so far ", getTheme().muted});
    line.push_back({toQString(inspect::formatShortNumber(*sum, 6)), getTheme().text, true});
  }
}

ElementInspector::Line ElementInspector::makeExpectedLine(const ElementFocus::FocusedExplanation& focused,
                                                          Index maxFactors) const {
  Line line;
  const inspect::ElementExplanation& explanation = focused.explanation;
  addFormula(line, focused, explanation.expectedFormula, maxFactors);
  if (focus_.getTerm() != ElementFocus::allTerms) return line;
  line.push_back({" = ", getTheme().muted});
  line.push_back(makeReferenceSpan(focused));
  if (!explanation.replay->getCheckResult().outputs[explanation.output].isAssigned)
    line.push_back({"      it should not change", getTheme().muted});
  return line;
}

ElementInspector::Line ElementInspector::makeActualLine(const ElementFocus::FocusedExplanation& focused,
                                                        Index maxFactors) const {
  Line line;
  const inspect::ElementExplanation& explanation = focused.explanation;
  const CheckResult& outcome = explanation.replay->getCheckResult();
  const auto addNote = [&](const QString& text, ColorRole colorRole = ColorRole::muted) {
    line.push_back({line.empty() ? text : "      " + text, getTheme().getColor(colorRole)});
  };
  if (!explanation.target.address) {
    addNote("this element is not stored, so it is not compared");
    return line;
  }
  if (focused.actual) addFormula(line, focused, *focused.actual, maxFactors);
  if (focused.actual && focus_.getTerm() != ElementFocus::allTerms) return line;

  const bool isLastWrite = !focused.write || focused.write->step == explanation.writes.back().step;
  const bool isExecuted = !focused.write || explanation.replay->isStepExecuted(focused.write->step);
  inspect::WorkBudget budget;
  const auto value =
      isLastWrite ? explanation.result : focused.actual->computePartialSum(focused.actual->getTermCount(), budget);
  const ElementStatus status = isLastWrite ? getElementStatus(explanation) : element_status::match;
  if ((value || !element_status::getInvalidReadName(status).empty()) && isExecuted) {
    const bool isReinterpreted =
        isLastWrite && focused.write && focused.write->getTarget().view.type != explanation.target.type;
    if (isReinterpreted)
      line.push_back(
          {toQString(fmt::format(", stored as {}. As {}, the element's bytes are ",
                                 getName(focused.write->getTarget().view.type), getName(explanation.target.type))),
           getTheme().muted});
    else if (focused.write &&
             (!focused.write->getTarget().view.hasDisjointStrides() ||
              std::ranges::count(explanation.writes, focused.write->step, &inspect::MemoryReplay::Write::step) > 1))
      line.push_back({", but other sums also write this address, and leave ", getTheme().muted});
    else if (focused.actual)
      line.push_back({" = ", getTheme().muted});
    line.push_back(makeResultSpan(focused, value, isLastWrite));
  }
  if (!isExecuted) {
    addNote(isRejection(outcome.status) ? "but cuBLAS rejects the call" : "but the call crashes", ColorRole::error);
  } else if (!focused.actual && outcome.kernel) {
    addNote(toQString(describeWriters(outcome, explanation.output, *explanation.target.index)));
  } else if (!outcome.resolved->referenceOnlyReason.empty() && !outcome.comparesObserved) {
    addNote("the case has no code");
  } else if (!focused.actual && !outcome.comparesObserved) {
    addNote("the code never writes this element",
            status == element_status::match ? ColorRole::muted : ColorRole::error);
  } else if (status == element_status::notCopied) {
    addNote("but the download stops short of it", ColorRole::error);
  } else if (focused.actual && focused.read.empty() && !focused.allExpected.empty()) {
    addNote("a scalar or size of zero drops every term");
  } else if (explanation.writes.size() > 1) {
    const auto writeIndex =
        std::ranges::find(explanation.writes, focused.write->step, &inspect::MemoryReplay::Write::step) -
        explanation.writes.begin();
    addNote(toQString(fmt::format("write {} of {} to this element", formatInteger(writeIndex + 1),
                                  formatInteger(std::ssize(explanation.writes)))));
  }
  if (value && isFinite(*value) && isExecuted && isLastWrite && focused.tolerance &&
      (focused.actual || outcome.comparesObserved))
    addNote(*focused.tolerance > 0 ? "absolute tolerance " + toQString(formatApproximate(*focused.tolerance))
                                   : "tolerance 0");
  return line;
}

double ElementInspector::measureSpan(const TextSpan& span) const {
  return std::max(span.minWidth,
                  sumCharacterWidths(QFontMetricsF(span.isBold ? makeBoldFont(font()) : font()), span.text));
}

double ElementInspector::layOutLine(Line& line, double x, int row) const {
  const double lineHeight = (height() - 2.0 * inspectorPadding) / getLineCount();
  for (TextSpan& span : line) {
    span.rect = {x, inspectorPadding + row * lineHeight, measureSpan(span), lineHeight};
    x = span.rect.right();
  }
  return x;
}

std::vector<ElementInspector::Line> ElementInspector::composeLines() {
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  if (!focused) return {};
  const inspect::ElementExplanation& explanation = focused->explanation;
  const CheckResult& outcome = explanation.replay->getCheckResult();
  if (explanation.result && explanation.target.address && !outcome.isProvisional &&
      focus_.getTerm() == ElementFocus::allTerms)
    focus_.computeTolerance();

  std::vector<Line> lines(getLineCount());
  lines[0] = {
      {toQString(inspect::formatElementLocation(*outcome.resolved, explanation.target)), getTheme().text, true}};
  const double labelX = layOutLine(lines[0], 0, 0) + 12;
  std::array<Line, 2> names{Line{{"expected", getTheme().expected, true}},
                            Line{{outcome.comparesObserved ? "observed" : "actual", getTheme().read, true}}};
  const double sumX = std::max(layOutLine(names[0], labelX, 0), layOutLine(names[1], labelX, 1)) + 10;
  std::array<Line, 2> sums;
  for (const Index maxFactors : factorCounts) {
    sums = focused->kernelInputs
               ? makeInputLines(*focused, maxFactors)
               : std::array{makeExpectedLine(*focused, maxFactors), makeActualLine(*focused, maxFactors)};
    if (std::max(layOutLine(sums[0], sumX, 0), layOutLine(sums[1], sumX, 1)) <= width()) break;
  }
  for (const int row : {0, 1})
    for (const Line* segment : {&names[row], &sums[row]}) lines[row].append_range(*segment);
  if (outcome.kernel) layOutLine(lines[2] = makeKernelNote(*focused), labelX, 2);
  return lines;
}

QString ElementInspector::getText() {
  QStringList rows;
  for (const Line& line : composeLines()) {
    QString row;
    for (std::size_t i = 0; i < line.size(); ++i)
      row += (i > 0 && line[i].rect.left() > line[i - 1].rect.right() ? " " : "") + line[i].text;
    rows << row.simplified();
  }
  return rows.join('\n');
}

void ElementInspector::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setOpacity(focus_.isStale() ? 0.35 : 1);
  const QFont boldFont = makeBoldFont(font());
  for (const Line& line : composeLines())
    for (const TextSpan& span : line) {
      painter.setFont(span.isBold ? boldFont : font());
      painter.setPen(span.color);
      painter.drawText(span.rect, Qt::AlignVCenter | Qt::TextDontClip,
                       span.rect.right() <= width()
                           ? span.text
                           : painter.fontMetrics().elidedText(span.text, Qt::ElideRight, width() - span.rect.left()));
    }
}

bool ElementInspector::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* helpEvent = static_cast<QHelpEvent*>(event);
  QString tooltip =
      "Coloured factors are ones that the formula does not use for this element. Point at a factor for its "
      "address.";
  for (const Line& line : composeLines())
    for (const TextSpan& span : line)
      if (span.element && span.rect.adjusted(-2, 0, 2, 0).contains(helpEvent->pos()))
        tooltip = toQString(inspect::formatMemoryElement(focus_.getReplay()->getResolvedCase(), *span.element)) +
                  (span.note.isEmpty() ? "" : "\n" + span.note);
  QToolTip::showText(helpEvent->globalPos(), toHtml(tooltip), this);
  return true;
}

void ElementInspector::contextMenuEvent(QContextMenuEvent* event) {
  QMenu menu;
  addCommand(&menu, "&Copy", {}, [this] { QApplication::clipboard()->setText(getText()); });
  menu.exec(event->globalPos());
}

QWidget* makeInspectorPane(ElementFocus& focus) {
  auto* pane = new QWidget;
  auto* column = makeColumn(pane, 0);
  column->addWidget(new InputStrips(focus));
  column->addWidget(new ElementInspector(focus));
  return pane;
}

}  // namespace blascope
