#include "ui/panes/setup/call_pane.h"

#include <QApplication>
#include <QClipboard>
#include <algorithm>

#include "engine/analysis/inspect/equation.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/output/codegen/export.h"
#include "ui/core/flat_style.h"
#include "ui/core/text.h"
#include "ui/panes/setup/descriptor_form.h"
#include "ui/panes/verdict/code_diff.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/field.h"

namespace blascope {
namespace {

/// Updates `forms` after one of them has edited `code`, for keystrokes that arrive before the engine responds.
void shiftFormSpans(std::vector<CallForm>& forms, Span editedSpan, const std::string& code) {
  for (CallForm& form : forms) {
    const std::size_t sizeDelta = code.size() - form.explicitCase.code.size();
    for (Span& span : form.spans) {
      if (span.begin > editedSpan.begin) span.begin += sizeDelta;
      if (span.end >= editedSpan.end) span.end += sizeDelta;
    }
    form.explicitCase.code = code;
  }
}

int computeDigitCount(const ArgumentField& field) {
  if (!isEnumeration(getParamKind(field.param))) return 6;
  std::size_t maxLength = 0;
  for (const std::string& choice : field.choices) maxLength = std::max(maxLength, choice.size());
  return maxLength + 3;
}

}  // namespace

CallPane::CallPane(Session& session)
    : session_(session),
      resetAllButton_(makeToolButton(
          "Reset all", "Restore the generated call, which follows the data",
          [this] { session_.getDocument().edit("Reset the call", resetCode(session_.getDocument().getCase())); })),
      copyButton_(makeToolButton("Copy", "Copy this call as C",
                                 [this] {
                                   if (getForm())
                                     QApplication::clipboard()->setText(
                                         toQString(formatCallSiteAsC(*session_.getResolvedCase(), getForm()->site)));
                                 })),
      sites_(makeComboBox("Call", {}, [this](int site) {
        formIndex_ = site;
        showForm();
      })) {
  callLabel_->setAccessibleName("The call as C");
  callLabel_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  callLabel_->setFrameShape(QFrame::StyledPanel);
  callLabel_->setMargin(6);
  callLabel_->setTextFormat(Qt::RichText);
  correctionLayout_->setSpacing(0);
  auto* body = makeColumn(body_);
  body->addWidget(sites_);
  body->addWidget(transposedFormula_);
  body->addWidget(caption_);
  body->addLayout(fieldLayout_);
  body->addLayout(descriptorLayout_);
  body->addLayout(correctionLayout_);
  body->addWidget(callLabel_);
  auto* column = makeColumn(this, 4);
  column->addLayout(makeRow(
      {new Label("What you call", ColorRole::muted, Label::FontRole::heading), nullptr, resetAllButton_, copyButton_}));
  column->addWidget(body_);
  column->addWidget(placeholder_);

  connect(&session, &Session::resolved, this, &CallPane::setForms);
  addThemeListener(this, [this] { showCallText(); });
  connect(&session.getDocument(), &Document::replaced, this, [this] {
    forms_.clear();
    previousForms_.clear();
    if (descriptorForm_) params_.clear();  // The next case shows only its own attributes.
    formIndex_ = 0;
    showState();
  });
  connect(&session, &Session::findingChanged, this, &CallPane::showFinding);
  connect(&session, &Session::concealmentChanged, this, &CallPane::showFinding);
  connect(&session, &Session::stateChanged, this, &CallPane::showState);
  showForm();
}

void CallPane::focusFirstArgument() {
  if (!fields_.empty()) fields_.front()->setFocus(Qt::ShortcutFocusReason);
}

void CallPane::setForms() {
  previousForms_ = std::exchange(forms_, session_.getForms());
  previousResolved_ = std::exchange(resolved_, session_.getResolvedCase());
  const auto getParams = [](const CallForm& form) { return transformToVector(form.fields, &ArgumentField::param); };
  if (!resolved_->isDerived || !std::ranges::equal(forms_, previousForms_, {}, getParams, getParams) ||
      (previousResolved_ && previousResolved_->source.arguments != resolved_->source.arguments))
    previousForms_.clear();
  if (!getForm()) formIndex_ = 0;
  showForm();
}

void CallPane::showCaption() {
  const int output = resolved_->specification.empty() ? -1 : resolved_->specification.back().target;
  const Step* step = output < 0 ? nullptr : inspect::findComputingStep(*resolved_, output);
  const bool isTransposed = step && step->site == getForm()->site &&
                            resolved_->source.operands[output].order == Order::row &&
                            inspect::makeCallEquation(*resolved_, step->getCall(), output, 0).isTransposed;
  transposedFormula_->showText(isTransposed ? toQString(inspect::formatTransposedFormula(*resolved_, output)) : "");
  if (!isTransposed) return caption_->showText({});
  std::vector<std::string> exchanges;
  for (const ArgumentField& field : getForm()->fields)
    if (const Param passed = findParamByName(field.text);
        passed > field.param && getParamKind(passed) == getParamKind(field.param))
      exchanges.push_back(field.text + " as " + std::string(getName(field.param)));
  caption_->showText("cuBLAS reads a row-major matrix as its transpose, so the call computes the transposed formula." +
                     (exchanges.empty() ? "" : " It passes " + toQString(formatList(exchanges)) + "."));
}

void CallPane::showCallText() {
  if (!getForm()) return;
  const auto formatCall = [&](const ResolvedCase& resolved) {
    const QString text = toQString(formatCallSiteAsC(resolved, getForm()->site));
    // The fields show the descriptors, and Copy includes them.
    return (descriptorForm_ ? text.section('\n', -1) : text).simplified();
  };
  const QString tint = blendColors(getTheme().window, getTheme().accent, 0.25).name();
  callLabel_->setText(
      previousForms_.empty()
          ? toHtml(formatCall(*resolved_))
          : highlightDifferences(formatCall(*previousResolved_), formatCall(*resolved_), tint, tint).after);
}

void CallPane::showForm() {
  const auto params = getForm() ? transformToVector(getForm()->fields, &ArgumentField::param) : std::vector<Param>();
  if (params != params_ || params.size() != fields_.size()) rebuildFields(params);
  if (descriptorForm_) descriptorForm_->showArguments(getForm()->fields);

  QStringList sites;
  for (const CallForm& callForm : forms_)
    sites << QString("Call %1 of %2: ").arg(sites.size() + 1).arg(forms_.size()) + toQString(callForm.routine);
  setItems(sites_, sites, formIndex_);
  sites_->setVisible(sites.size() > 1);
  for (std::size_t i = 0; i < fields_.size(); ++i) showArgument(i);
  if (getForm()) showCaption();
  showCallText();
  showState();
}

void CallPane::rebuildFields(const std::vector<Param>& params) {
  params_ = params;
  for (QLayout* layout : std::initializer_list<QLayout*>{fieldLayout_, descriptorLayout_, correctionLayout_})
    clearLayout(layout);
  descriptorForm_ = nullptr;
  fields_.clear();
  corrections_.clear();
  const Program* ltProgram = getForm() ? getForm()->program.get() : nullptr;
  for (int i = 0; i < std::ssize(params); ++i) {
    const QString title = toQString(getName(params[i]));
    auto* field = new Field(session_.getDocument(), title,
                            [this, i](Case& source, const std::string& text) { writeArgument(source, i, text); });
    field->setDigitCount(computeDigitCount(getForm()->fields[i]));
    fields_.push_back(field);
    if (!ltProgram) fieldLayout_->addWidget(makeLabelledControl(title, field, 5));
    addCorrection(params[i]);
  }
  if (ltProgram) {
    descriptorForm_ = new DescriptorForm(ltProgram->sites[getForm()->site].getFamily(), fields_);
    descriptorLayout_->addWidget(descriptorForm_);
  }
  if (parentWidget()) orderTabsByLayout(parentWidget());
}

void CallPane::addCorrection(Param param) {
  const QString title = toQString(getName(param));
  auto* label = (new Label({}, ColorRole::warning))->enableWordWrap();
  auto* resetButton = makeToolButton("Reset", "", [this, title, param] {
    session_.getDocument().edit("Reset " + title, [&](Case& source) {
      if (getForm()) source = resetArgument(source, *getForm(), param);
    });
  });
  resetButton->setAccessibleName("Reset " + title);
  QWidget* line = makeContainer(makeRow({label, resetButton}, label));
  line->hide();
  correctionLayout_->addWidget(line);
  corrections_.push_back({line, label});
}

void CallPane::writeArgument(Case& source, int position, const std::string& text) {
  if (!getForm()) return;
  const Param param = params_[position];
  const std::string argument = descriptorForm_ ? expandEnumerator(param, text) : text;
  source = applyArgument(source, *getForm(), param, argument);
  if (source.code.empty()) return;
  shiftFormSpans(forms_, getForm()->spans[position], source.code);
  forms_[formIndex_].pendingArguments[param] = argument;
}

std::string CallPane::formatArgumentText(Param param, const std::string& text) const {
  return descriptorForm_ ? abbreviateEnumerator(param, text) : text;
}

void CallPane::showArgument(std::size_t index) {
  const ArgumentField& argument = getForm()->fields[index];
  Field* field = fields_[index];
  const auto formatText = [&](const std::string& text) { return toQString(formatArgumentText(argument.param, text)); };
  field->setChoices(
      transformToVector(argument.choices, [&](const auto& text) { return Field::Choice{formatText(text)}; }));
  field->showText(formatText(argument.text));
  field->setNote(argument.value.empty() ? "" : "= " + toQString(argument.value));
  field->setHelp(toQString(argument.tooltip));
  const Finding* finding = session_.getSelectedFinding();
  const bool isInFinding =
      finding && std::ranges::contains(finding->arguments, ArgumentRef{getForm()->site, argument.param});
  if (isInFinding && descriptorForm_) descriptorForm_->revealArgument(argument.param);
  const bool isMarkedAsEdited = argument.isEdited && !session_.isDiagnosisConcealed();
  const bool hasChanged = !previousForms_.empty() && previousForms_[formIndex_].fields[index].text != argument.text;
  setColorRole(field, isInFinding        ? ColorRole::error
                      : isMarkedAsEdited ? ColorRole::warning
                      : hasChanged       ? ColorRole::accent
                                         : ColorRole::normal);
  corrections_[index].line->setVisible(isMarkedAsEdited);
  if (!isMarkedAsEdited) return;
  const QString expected = formatText(argument.expectedText);
  corrections_[index].text->setText("✎ " + toQString(getName(argument.param)) +
                                    (expected.isEmpty()
                                         ? " is edited, and no longer follows the data"
                                         : ": actual " + formatText(argument.text) + ", expected " + expected));
}

void CallPane::showFinding() {
  if (const Finding* finding = session_.getSelectedFinding(); finding && !finding->arguments.empty()) {
    const auto findingForm = std::ranges::find(forms_, finding->arguments.front().site, &CallForm::site);
    if (findingForm != forms_.end()) formIndex_ = findingForm - forms_.begin();
  }
  if (getForm()) showForm();
}

void CallPane::showState() {
  const Case& source = session_.getDocument().getCase();
  resetAllButton_->setEnabled(!source.code.empty() || !source.arguments.empty());
  if (session_.getState() == Session::State::running && !session_.isResolvedCaseCurrent() && !session_.isSlow()) return;
  copyButton_->setEnabled(getForm() && session_.isResolvedCaseCurrent());
  callLabel_->setColorRole(session_.isResolvedCaseCurrent() ? ColorRole::normal : ColorRole::muted);
  body_->setVisible(getForm());
  // An edit through a form built from older code would undo later typing in the Code tab.
  body_->setEnabled(getForm() && (source.code.empty() || source.code == getForm()->explicitCase.code));
  placeholder_->showText(getForm()                          ? ""
                         : !source.kernel.empty()           ? "The kernel and its launch are in the Code tab."
                         : session_.isResolvedCaseCurrent() ? "This case makes no cuBLAS call."
                                                            : "The call appears once the case is resolved.");
}

}  // namespace blascope
