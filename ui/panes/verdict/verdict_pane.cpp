#include "ui/panes/verdict/verdict_pane.h"

#include <QShortcut>
#include <algorithm>

#include "engine/analysis/diagnose/assessment.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/text.h"
#include "engine/model/case/assumptions.h"
#include "ui/core/flat_style.h"
#include "ui/core/text.h"
#include "ui/panes/verdict/banner.h"
#include "ui/panes/verdict/details_pane.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

ColorRole getOutcomeColorRole(const CheckResult& outcome, const Diagnosis* diagnosis) {
  if (outcome.verdict == Verdict::inaccurate) return ColorRole::warning;
  if (isFault(outcome.verdict)) return ColorRole::error;
  const bool isWeakTest =
      diagnosis && std::ranges::contains(diagnosis->findings, FindingKind::weakTest, &Finding::kind);
  return isWeakTest ? ColorRole::warning
                    : (outcome.verdict == Verdict::consistent ? ColorRole::accent : ColorRole::success);
}

/// States the symptom without its cause.
QString formatQuestion(const CheckResult& outcome) {
  if (outcome.verdict == Verdict::rejected) return "The code is rejected with an error. Why?";
  const auto output = std::ranges::max_element(outcome.outputs, {}, &Comparison::mismatchCount);
  if (output == outcome.outputs.end() || output->mismatchCount == 0) return "This code has a fault. What is it?";
  return toQString(fmt::format("{} has a mismatch in {} of {}. Why?", outcome.resolved->names[output->operand],
                               formatInteger(output->mismatchCount), formatCount(output->elementCount, "element")));
}

}  // namespace

VerdictPane::VerdictPane(Session& session)
    : session_(session),
      notice_(new Banner),
      banner_(new Banner),
      fixButton_(makePushButton("Apply fix", "Replace the call with one that has been run and has matched (Ctrl+Enter)",
                                [this] { session_.applyFix(); })),
      failingCaseButton_(makePushButton("Show it failing",
                                        "Load the smallest case where this code fails. Undo restores this one.",
                                        [this] { loadFailingCase(); })),
      runButton_(makePushButton("Run", "Run the case (F5)", [this] { session_.run(); })),
      detailsButton_(makePushButton("Details", "The findings, and the fix before and after (Ctrl+I)", [] {})),
      revealButton_(makePushButton("Reveal", "Show the cause and the fix (Ctrl+Shift+R)", [this] { reveal(); })),
      details_(new DetailsPane(session)),
      initialCase_(makeDefaultCase()) {
  notice_->setAccessibleName("Notice");
  notice_->addButton(makePushButton("Dismiss", "", [this] { notice_->hide(); }));
  notice_->hide();
  banner_->setAccessibleName("Verdict");
  for (QPushButton* button : {fixButton_, failingCaseButton_, runButton_, revealButton_}) {
    setColorRole(button, ColorRole::accent);
    banner_->addButton(button);
    button->hide();
  }
  banner_->addButton(detailsButton_);
  detailsButton_->setCheckable(true);
  detailsButton_->setShortcut(Qt::CTRL | Qt::Key_I);
  connect(new QShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_R, this), &QShortcut::activated, this, &VerdictPane::reveal);
  details_->hide();
  auto* column = makeColumn(this, 0);
  column->addWidget(notice_);
  column->addWidget(banner_);
  column->addWidget(details_);

  Document& document = session.getDocument();
  connect(detailsButton_, &QPushButton::toggled, this, &VerdictPane::updateConcealment);
  connect(&document, &Document::changed, this, [this] {
    isRevealed_ = false;
    updateConcealment();
  });
  connect(&session, &Session::stateChanged, this, &VerdictPane::showState);
  connect(&session, &Session::previewChanged, this, &VerdictPane::showState);
  connect(&session, &Session::diagnosed, this, &VerdictPane::showState);
  connect(&document, &Document::changed, notice_, &QWidget::hide);
  connect(&document, &Document::pathChanged, notice_, &QWidget::hide);
  connect(&document, &Document::failed, this, [this](const QString& message) {
    notice_->showMessage(ColorRole::warning, message);
    notice_->show();
  });
  banner_->showMessage(ColorRole::muted, "Starting…");
  showState();
}

bool VerdictPane::areDetailsVisible() const { return detailsButton_->isChecked(); }

void VerdictPane::setDetailsVisible(bool visible) { detailsButton_->setChecked(visible); }

void VerdictPane::setDiagnosisHidden(bool isHidden) {
  isDiagnosisHidden_ = isHidden;
  isRevealed_ = false;
  showState();
}

void VerdictPane::reveal() {
  isRevealed_ = true;
  showState();
}

void VerdictPane::updateConcealment() {
  const bool hasVerdict = session_.isOutcomeCurrent() && !session_.getOutcome()->isProvisional;
  const bool conceals = isDiagnosisHidden_ && !isRevealed_ && (!hasVerdict || isFault(session_.getOutcome()->verdict));
  revealButton_->setVisible(conceals && hasVerdict);
  detailsButton_->setEnabled(!conceals);
  details_->setVisible(detailsButton_->isChecked() && !conceals);
  if (std::exchange(isConcealing_, conceals) != conceals) emit concealmentChanged();
}

void VerdictPane::showState() {
  updateConcealment();
  using enum Session::State;
  const Session::State state = session_.getState();
  const bool hasVerdict = session_.isOutcomeCurrent() && !session_.getOutcome()->isProvisional;
  // The banner keeps its height until the final result, so that the widgets below it move at most once.
  const int twoLineHeight = 3 * fontMetrics().height() + 12;
  banner_->setMinimumHeight(state == running && isVisible() ? std::max(twoLineHeight, banner_->height())
                                                            : twoLineHeight);
  const bool hasPicture = session_.isOutcomeCurrent() || session_.isPreviewCurrent();
  if (state == running && !hasPicture && !session_.isSlow()) return;

  showLesson();
  runButton_->setVisible(state == notRun || state == deviceFailed || (state == cancelled && !hasVerdict));
  if (hasVerdict && state != badInput && state != deviceFailed) return showVerdict();
  fixButton_->hide();
  failingCaseButton_->hide();
  showInterpretations(nullptr);
  switch (state) {
    case badInput:
    case deviceFailed: return banner_->showMessage(ColorRole::warning, session_.getError());
    case notRun:
      if (session_.getDocument().hasUntrustedKernel() &&
          !(session_.getDevice() && session_.getDevice()->capabilities.simulatesKernels))
        return banner_->showMessage(
            ColorRole::warning,
            "This file contains a CUDA kernel, which is a program. Read it in the Code tab, and "
            "press Run if you trust it.");
      return banner_->showMessage(ColorRole::muted, "The case has changed, and has not been run.");
    case cancelled: return banner_->showMessage(ColorRole::muted, "Cancelled, so this case has no verdict.");
    default: break;
  }
  banner_->showMessage(ColorRole::muted, hasPicture             ? "This result is provisional. Computing the verdict…"
                                         : session_.getDevice() ? "Running…"
                                                                : "Starting the device…");
}

void VerdictPane::showVerdict() {
  const CheckResult& outcome = *session_.getOutcome();
  const Diagnosis* diagnosis = session_.getDiagnosis().get();
  if (isConcealing_) {
    fixButton_->hide();
    failingCaseButton_->hide();
    showInterpretations(nullptr);
    return banner_->showMessage(getOutcomeColorRole(outcome, diagnosis), formatQuestion(outcome));
  }
  const bool hasHeadline = diagnosis && !diagnosis->headline.empty();
  banner_->showMessage(getOutcomeColorRole(outcome, diagnosis),
                       toQString(hasHeadline ? diagnosis->headline : outcome.summary));
  showInterpretations(session_.getOutcome());
  const bool isDiagnosisImminent = !diagnosis && session_.getState() == Session::State::running && !session_.isSlow();
  if (isDiagnosisImminent && isFault(outcome.verdict)) return;
  fixButton_->setVisible(diagnosis && diagnosis->fix);
  if (!isDiagnosisImminent) failingCaseButton_->setVisible(diagnosis && diagnosis->failingCase);
}

void VerdictPane::showInterpretations(const CheckResultPtr& outcome) {
  if (std::exchange(interpretedOutcome_, outcome) == outcome) return;
  QHBoxLayout* row = banner_->getChoiceRow();
  clearLayout(row);
  const bool hasChoices = outcome && outcome->assumptions && !outcome->assumptions->interpretations.empty();
  row->setContentsMargins(0, hasChoices ? 4 : 0, 0, hasChoices ? 4 : 0);
  if (!hasChoices) return;
  row->addWidget(new Label("Confirm:", ColorRole::muted));
  for (const Interpretation& interpretation : outcome->assumptions->interpretations) {
    const auto confirmChoice = [this, outcome, &interpretation] {
      if (!session_.isOutcomeCurrent()) return;
      session_.getDocument().edit("Confirm assumptions", [&](Case& source) {
        source = confirmInterpretation(*outcome->resolved, interpretation);
      });
    };
    QPushButton* button =
        makePushButton("", "State this formula and layout, and check the code against them", confirmChoice);
    button->setText(button->fontMetrics().elidedText(toQString(formatChoice(interpretation)), Qt::ElideRight, 320));
    row->addWidget(button);
  }
  row->addStretch();
}

void VerdictPane::showLesson() {
  const Document& document = session_.getDocument();
  // An imported case is unsaved from the start, and its lesson holds the warnings.
  const bool isEdited = document.isModified() && session_.getDocument().getHistory().canUndo();
  QString subtitle = isEdited ? "" : toQString(document.getCase().lesson);
  if (subtitle.isEmpty() && document.getCase() == initialCase_)
    subtitle = "Try a mistake: click Break it, or drag the lda slider.";
  const bool hasImportWarnings = (document.isModified() && !isEdited && !document.getCase().lesson.empty()) ||
                                 isAssumed(document.getCase(), assumedHostCode);
  banner_->setSubtitle(hasImportWarnings ? ColorRole::warning : ColorRole::muted, isConcealing_ ? "" : subtitle);
}

void VerdictPane::loadFailingCase() {
  const DiagnosisPtr diagnosis = session_.isOutcomeCurrent() ? session_.getDiagnosis() : nullptr;
  if (diagnosis && diagnosis->failingCase)
    session_.getDocument().edit("Show the failing case", *diagnosis->failingCase);
}

}  // namespace blascope

#include "moc_verdict_pane.cpp"
