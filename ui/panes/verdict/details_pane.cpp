#include "ui/panes/verdict/details_pane.h"

#include <QEvent>
#include <QPainter>

#include "engine/output/codegen/export.h"
#include "ui/core/text.h"
#include "ui/panes/verdict/code_diff.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/help_page.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// A finding, as a card that can be selected.
class FindingCard : public QAbstractButton {
 public:
  explicit FindingCard(const Finding& finding)
      : colorRole_(isNote(finding.kind) ? ColorRole::accent : ColorRole::error) {
    setCheckable(true);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setAccessibleName("Finding: " + toQString(getName(finding.kind)));
    setAccessibleDescription(toQString(formatMessage(finding)));
    setToolTip("Click to highlight its arguments and elements");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    auto* column = makeColumn(this, 1);
    column->setContentsMargins(9, 5, 8, 6);
    auto* kindLabel =
        new Label(toQString(getName(finding.kind)).replace('-', ' '), colorRole_, Label::FontRole::strong);
    column->addLayout(makeRow({kindLabel, nullptr, makeHelpLink(finding.kind)}));
    column->addWidget((new Label(toQString(formatMessage(finding))))->enableWordWrap());
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor borderColor = isChecked()    ? getTheme().getColor(colorRole_)
                               : underMouse() ? getTheme().muted
                                              : getTheme().border;
    painter.setPen(QPen(borderColor, hasFocus() ? 2 : 1));
    painter.setBrush(isChecked() ? getTheme().getTint(colorRole_) : getTheme().surface);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
  }

 private:
  ColorRole colorRole_;
};

void addHeading(QVBoxLayout* column, const QString& title) {
  if (column->count() > 0) column->addSpacing(5);
  column->addWidget(new Label(title, ColorRole::muted, Label::FontRole::heading));
}

Label* addText(QVBoxLayout* column, const QString& text, ColorRole colorRole = ColorRole::normal,
               Label::FontRole fontRole = Label::FontRole::normal) {
  Label* label = (new Label(text, colorRole, fontRole))->enableWordWrap();
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  column->addWidget(label);
  return label;
}

void addSection(QVBoxLayout* column, const QString& title, const std::string& text,
                Label::FontRole fontRole = Label::FontRole::normal) {
  if (text.empty()) return;
  addHeading(column, title);
  addText(column, toQString(text), ColorRole::normal, fontRole);
}

}  // namespace

DetailsPane::DetailsPane(Session& session) : session_(session), rightSide_(new QWidget) {
  auto* leftSide = new QWidget;
  leftColumn_ = makeColumn(leftSide, 4);
  rightColumn_ = makeColumn(rightSide_, 4);
  auto* sides = makeRow({leftSide, rightSide_});
  sides->setContentsMargins(14, 10, 14, 10);
  sides->setSpacing(20);
  for (QWidget* side : {leftSide, rightSide_}) {
    side->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    sides->setStretchFactor(side, 1);
  }
  auto* page = new QWidget;
  page->setLayout(sides);
  setWidget(page);
  setWidgetResizable(true);
  setFrameShape(QFrame::NoFrame);
  setFocusPolicy(Qt::NoFocus);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);

  connect(&session, &Session::diagnosed, this, &DetailsPane::rebuildContent);
  connect(&session, &Session::stateChanged, this, [this] {
    const bool isResultImminent = session_.getState() == Session::State::running && !session_.isSlow();
    if (!isResultImminent && !(session_.getDiagnosis() && session_.isOutcomeCurrent())) rebuildContent();
  });
  connect(&session, &Session::findingChanged, this, [this] {
    const Finding* selected = session_.getSelectedFinding();
    for (int i = 0; i < std::ssize(findingCards_); ++i)
      findingCards_[i]->setChecked(selected && selected - session_.getDiagnosis()->findings.data() == i);
  });
  addThemeListener(this, [this] { rebuildContent(); });
}

QSize DetailsPane::sizeHint() const {
  const int preferredHeight = widget()->heightForWidth(parentWidget()->width());
  // The rest of the window needs about 43 lines for the equation to stay readable.
  const int lineHeight = fontMetrics().height();
  const int maxHeight = std::max(9 * lineHeight, window()->height() - 43 * lineHeight);
  return {width(), std::min({preferredHeight + 2, maxHeight, window()->height() * 36 / 100})};
}

bool DetailsPane::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Resize) updateGeometry();
  return QScrollArea::eventFilter(watched, event);
}

void DetailsPane::showEvent(QShowEvent* /*event*/) { rebuildContent(); }

void DetailsPane::rebuildContent() {
  if (!isVisible()) return;
  clearLayout(leftColumn_);
  clearLayout(rightColumn_);
  findingCards_.clear();
  if (const Diagnosis* diagnosis = session_.isOutcomeCurrent() ? session_.getDiagnosis().get() : nullptr) {
    addFindings(*diagnosis);
    addSection(leftColumn_, "What the call computes", diagnosis->computedFormula, Label::FontRole::code);
    addSection(leftColumn_, "If the assumptions hold", diagnosis->conditionalFault);
    addSection(leftColumn_, "Observed values", diagnosis->observedNote);
    for (const LayoutHypothesis& hypothesis : diagnosis->hypotheses) {
      addText(leftColumn_, "•  " + toQString(hypothesis.description));
      if (!hypothesis.formula.empty())
        addText(leftColumn_, toQString(hypothesis.formula), ColorRole::muted, Label::FontRole::code)->setIndent(14);
    }
    if (diagnosis->fix) addFix(*diagnosis->fix);
    addSection(rightColumn_, "No fix", diagnosis->noFixReason);
    addSection(rightColumn_->isEmpty() && leftColumn_->count() > 0 ? rightColumn_ : leftColumn_, "Rounding",
               diagnosis->roundingNote);
    addSection(leftColumn_, "The worker", session_.getOutcome()->fault);
    if (leftColumn_->count() == 0)
      addText(leftColumn_, session_.getOutcome()->isProved && session_.getOutcome()->verdict == Verdict::match
                               ? "The code equals the formula, so it is correct for all values."
                               : "There are no findings.");
  } else {
    addText(leftColumn_, "This case has no diagnosis yet.", ColorRole::muted);
  }
  rightSide_->setVisible(rightColumn_->count() > 0);
  for (QVBoxLayout* side : {leftColumn_, rightColumn_}) {
    // Otherwise new widgets appear one frame late, and the pane would jump.
    for (int i = 0; i < side->count(); ++i)
      if (QWidget* child = side->itemAt(i)->widget()) child->show();
    side->addStretch(1);
  }
  updateGeometry();
}

void DetailsPane::addFindings(const Diagnosis& diagnosis) {
  if (!diagnosis.findings.empty()) addHeading(leftColumn_, "Findings");
  for (const Finding& finding : diagnosis.findings) {
    auto* card = new FindingCard(finding);
    card->setChecked(&finding == session_.getSelectedFinding());
    connect(card, &QAbstractButton::clicked, this,
            [this, index = std::ssize(findingCards_)](bool checked) { session_.selectFinding(checked ? index : -1); });
    findingCards_.push_back(card);
    leftColumn_->addWidget(card);
  }
}

void DetailsPane::addFix(const Fix& fix) {
  addSection(rightColumn_, "The fix", fix.summary);
  for (const std::string& change : fix.getStorageDetails()) addText(rightColumn_, "•  " + toQString(change));
  if (const auto& change = fix.kernelChange; change || fix.before != fix.after) {
    const CodeDiff diff =
        highlightDifferences(toQString(change ? change->before : exportCallAsC(*session_.getOutcome()->resolved)),
                             toQString(change ? change->after : formatFixAsC(fix)),
                             blendColors(getTheme().surface, getTheme().error, 0.28).name(),
                             blendColors(getTheme().surface, getTheme().success, 0.28).name());
    for (const auto& [title, code] : {std::pair("Before", diff.before), std::pair("After", diff.after)}) {
      addText(rightColumn_, title, ColorRole::muted);
      Label* label = addText(rightColumn_, code, ColorRole::normal, Label::FontRole::code);
      label->setAccessibleName(title);
      label->setTextFormat(Qt::RichText);
      label->setFrameShape(QFrame::StyledPanel);
      label->setMargin(4);
    }
  }
  addText(rightColumn_, "✓ " + toQString(fix.proof), ColorRole::success);
}

}  // namespace blascope
