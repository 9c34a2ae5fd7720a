#include "ui/panes/kernel/kernel_pane.h"

#include <QMenu>
#include <QRegularExpression>
#include <algorithm>

#include "engine/analysis/synthesis/nearest_call.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/c_syntax.h"
#include "ui/core/text.h"
#include "ui/panes/kernel/kernel_gallery.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/field.h"
#include "ui/widgets/label.h"
#include "ui/widgets/menu_button.h"

namespace blascope {
namespace {

/// Returns the arguments between the first <<< and >>>, or an empty list.
std::vector<Expr> findFirstLaunchConfig(const std::vector<Statement>& statements) {
  for (const Statement& statement : statements)
    if (auto launchConfig = statement.body.empty() ? statement.launchConfig : findFirstLaunchConfig(statement.body);
        launchConfig.size() >= 2)
      return launchConfig;
  return {};
}

void writeLaunchArgument(Case& source, std::size_t argumentIndex, const std::string& input) {
  const std::vector<Expr> launchConfig = findFirstLaunchConfig(parseCode(source.code));
  if (launchConfig.empty()) throw InputError("the code launches no kernel");
  const std::string text = argumentIndex == 2 && trimWhitespace(input).empty() ? "0" : input;
  parseExpression(text, "launch");
  const Span insertionPoint{launchConfig[1].span.end, launchConfig[1].span.end};
  source.code = argumentIndex < launchConfig.size()
                    ? replaceSpans(source.code, {{launchConfig[argumentIndex].span, text}})
                    : replaceSpans(source.code, {{insertionPoint, ", " + text}});
}

}  // namespace

KernelPane::KernelPane(Session& session, CodeEditor* editor)
    : session_(session),
      editor_(editor),
      threadCountLabel_(new Label({}, ColorRole::muted)),
      errorLabel_((new Label({}, ColorRole::error))->enableWordWrap()) {
  const std::array<std::pair<QString, QString>, 3> fieldLabels{
      {{"Grid", "How many blocks: a number, or dim3(x, y, z)"},
       {"Block", "How many threads in each block, up to 1,024: a number, or dim3(x, y, z)"},
       {"Shared bytes", "The size of each block's extern __shared__ memory"}}};
  auto* bar = makeRow({});
  for (std::size_t argumentIndex = 0; argumentIndex < fieldLabels.size(); ++argumentIndex) {
    fields_[argumentIndex] = new Field(
        session.getDocument(), fieldLabels[argumentIndex].first,
        [argumentIndex](Case& source, const std::string& text) { writeLaunchArgument(source, argumentIndex, text); });
    fields_[argumentIndex]->setHelp(fieldLabels[argumentIndex].second);
    fields_[argumentIndex]->setDigitCount(std::array{30, 12, 7}[argumentIndex]);
    bar->addWidget(new Label(fieldLabels[argumentIndex].first, ColorRole::muted));
    bar->addWidget(fields_[argumentIndex], std::array{4, 2, 1}[argumentIndex]);
  }
  bar->addWidget(threadCountLabel_);
  editor_->setPlaceholderText("Paste the __global__ function that the code launches.");
  editor_->setLineWrapMode(QPlainTextEdit::NoWrap);
  errorLabel_->setAccessibleName("Kernel error");
  auto* column = makeColumn(this);
  column->addLayout(bar);
  column->addWidget(editor_, 1);
  column->addWidget(errorLabel_);
  connect(&session, &Session::resolved, this, &KernelPane::showLaunch);
  for (const auto signal : {&Session::stateChanged, &Session::findingChanged, &Session::diagnosed})
    connect(&session, signal, this, &KernelPane::showHighlights);
}

QWidget* KernelPane::makeTemplatesButton(Session& session) {
  QPushButton* button =
      makeMenuButton("Kernel templates", "Start from an example kernel, with its operands. Undo restores this case.");
  fillKernelMenu(button->menu(), [&session](const Case& selectedCase) {
    session.getDocument().edit("Start from a kernel", selectedCase);
  });
  return button;
}

void KernelPane::showEvent(QShowEvent* /*event*/) {
  editor_->showCode(
      toQString(session_.getDocument().getCase().kernel));  // Setting the text later would clear the highlights.
  showLaunch();
  showHighlights();
}

void KernelPane::showLaunch() {
  if (!isVisible() || !session_.isResolvedCaseCurrent()) return;
  const Program& program = session_.getResolvedCase()->program;
  for (Field* field : fields_) field->setEnabled(program.hasLaunches());
  if (!program.hasLaunches()) return threadCountLabel_->clear();
  const Launch& launch = std::ranges::find_if_not(program.steps, &Step::isCall)->getLaunch();
  const LaunchSite& site = program.launchSites[0];
  const std::array spans{site.grid.expression, site.block.expression, site.sharedBytes};
  for (std::size_t argumentIndex = 0; argumentIndex < spans.size(); ++argumentIndex)
    fields_[argumentIndex]->showText(toQString(spans[argumentIndex].getText(program.code)));
  fields_[0]->setNote(toQString(formatDim(launch.grid)));
  const std::string suffix = program.launchSites.size() > 1 ? " in the first launch" : "";
  threadCountLabel_->setText(
      findLaunchConfigError(launch).empty() && getVolume(launch.grid) < Index{1} << 50
          ? toQString(formatCount(getVolume(launch.grid) * getVolume(launch.block), "thread") + suffix)
          : "");
}

void KernelPane::showHighlights() {
  if (!isVisible() || (session_.getState() == Session::State::running && !session_.isOutcomeCurrent())) return;
  static const QRegularExpression locationPattern(R"(^kernel(?:, line (\d+))?:)", QRegularExpression::MultilineOption);
  const QString error = session_.getState() == Session::State::badInput ? session_.getError() : "";
  std::vector<int> lines;
  for (auto matches = locationPattern.globalMatch(error); matches.hasNext();)
    lines.push_back(matches.next().captured(1).toInt());
  errorLabel_->showText(lines.empty() ? "" : error);
  const Finding* finding = session_.getSelectedFinding();
  if (const auto& diagnosis = session_.getDiagnosis();
      !finding && session_.isOutcomeCurrent() && diagnosis && !diagnosis->findings.empty())
    finding = diagnosis->findings.data();
  if (finding) lines = finding->kernelLines;

  const std::string& source = session_.getDocument().getCase().kernel;
  std::vector<Span> spans;
  int line = 1;
  for (std::size_t start = 0, end = 0; start < source.size(); start = end + 1, ++line) {
    end = std::min(source.find('\n', start), source.size());
    if (std::ranges::contains(lines, line) && line != lines[0]) spans.push_back({start, end});
  }
  editor_->highlightErrors(lines.empty() ? 0 : lines[0], spans);
}

}  // namespace blascope
