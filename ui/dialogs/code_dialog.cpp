#include "ui/dialogs/code_dialog.h"

#include <QDialogButtonBox>
#include <QLineEdit>
#include <QScrollArea>
#include <QTextBlock>
#include <algorithm>

#include "engine/core/base/files.h"
#include "engine/core/matrix_io/text/lines.h"
#include "ui/core/background.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

using Kind = Question::Kind;

QString formatLabel(const Question& question) {
  QString subject = toQString(question.subject);
  switch (question.kind) {
    case Kind::call: return "Call to check";
    case Kind::value: return "Value of " + subject;
    case Kind::memory: return "Memory of " + subject;
    case Kind::order: return "Order of " + subject;
    case Kind::shape: return "Shape of " + subject;
    case Kind::layout: return subject;
    case Kind::mean: break;
  }
  return "Expected formula";
}

bool isMultipleChoice(Kind kind) { return kind == Kind::call || kind == Kind::memory || kind == Kind::order; }

}  // namespace

CodeDialog::CodeDialog(CaseWindow& window)
    : QDialog(&window), window_(window), codeEditor_(new CodeEditor([](const QString&) {})) {
  setWindowTitle("Paste code");
  resize(window.size().boundedTo({1500, 950}) - QSize(120, 90));
  codeEditor_->setAccessibleName("Your code");
  codeEditor_->setUndoRedoEnabled(true);
  codeEditor_->setPlaceholderText("Paste one cuBLAS call, a fragment, or a whole .cu file.");
  auto* leftPanel = new QWidget;
  QVBoxLayout* codeColumn = makeColumn(leftPanel);
  codeColumn->addWidget(new Label("YOUR CODE", ColorRole::muted, Label::FontRole::heading));
  codeColumn->addWidget(codeEditor_, 1);

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  openButton_ = buttons->addButton("Check it", QDialogButtonBox::AcceptRole);
  openButton_->setDefault(true);
  connect(buttons, &QDialogButtonBox::accepted, this, &CodeDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &CodeDialog::reject);
  auto* grid = new QGridLayout(this);
  grid->setHorizontalSpacing(14);
  grid->addWidget(leftPanel, 0, 0);
  grid->addWidget(makeFormColumn(), 0, 1);
  grid->addWidget(buttons, 1, 0, 1, 2);
  grid->setColumnStretch(0, 1);
  grid->setColumnStretch(1, 1);

  connect(codeEditor_, &QPlainTextEdit::textChanged, this, [this] {
    if (codeEditor_->toPlainText() == importedCode_) return;
    // These answers refer to the calls and operands of the previous code.
    clearAnswers({Kind::call, Kind::shape, Kind::layout, Kind::mean});
    startImport();
  });
  connect(notes_, &QListWidget::currentRowChanged, this, [this](int row) {
    const int line = row < 0 ? 0 : import_.notes.at(row).line;
    if (line > 0) codeEditor_->setTextCursor(QTextCursor(codeEditor_->document()->findBlockByNumber(line - 1)));
    codeEditor_->highlightErrors(line, {});
  });
  showImport();
}

QWidget* CodeDialog::makeFormColumn() {
  auto* page = new QWidget;
  QVBoxLayout* rows = makeColumn(page);
  rows->addLayout(form_);
  rows->addStretch();
  form_->setColumnStretch(1, 4);
  form_->setColumnStretch(2, 5);
  auto* scrollArea = new QScrollArea;
  scrollArea->setWidget(page);
  scrollArea->setWidgetResizable(true);
  scrollArea->setFrameShape(QFrame::NoFrame);
  scrollArea->setFocusPolicy(Qt::NoFocus);
  notes_->setAccessibleName("Notes");
  notes_->setWordWrap(true);
  notes_->setTextElideMode(Qt::ElideNone);
  notes_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

  auto* rightPanel = new QWidget;
  QVBoxLayout* column = makeColumn(rightPanel);
  column->addWidget(new Label("HOW IT WAS READ", ColorRole::muted, Label::FontRole::heading));
  column->addWidget(call_->enableWordWrap());
  column->addWidget(sizes_->enableWordWrap());
  column->addWidget(scrollArea, 5);
  column->addWidget(notesHeading_);
  column->addWidget(notes_, 3);
  column->addWidget(error_->enableWordWrap());
  return rightPanel;
}

void CodeDialog::setCode(const QString& code) { codeEditor_->setPlainText(code); }

void CodeDialog::loadFile(const QString& path) {
  runInBackground(
      this,
      [this, path] {
        return [this, code = toQString(decodeText(readFile(toNativePath(path), maxSourceBytes)))] { setCode(code); };
      },
      [this](const QString& message) { error_->showText(message); });
}

void CodeDialog::clearAnswers(std::initializer_list<Kind> kinds) {
  std::erase_if(answers_, [&](const auto& entry) { return std::ranges::count(kinds, entry.first.first) > 0; });
}

void CodeDialog::setAnswer(Kind kind, const std::string& subject, const QString& text) {
  if (kind == Kind::call) clearAnswers({Kind::shape, Kind::layout, Kind::mean});
  // The first order answer applies to every matrix: few programs mix orders.
  const bool isFirstOrder = kind == Kind::order && answers_.emplace(std::pair(kind, ""), text.toStdString()).second;
  if (text.trimmed().isEmpty())
    answers_.erase({kind, subject});
  else if (!isFirstOrder)
    answers_[{kind, subject}] = text.toStdString();
  startImport();
}

void CodeDialog::startImport() {
  importedCode_ = codeEditor_->toPlainText();
  isOutdated_ = std::exchange(isImporting_, true);
  if (isOutdated_) return;
  runInBackground(
      this,
      [this, code = importedCode_, answers = answers_, questions = import_.questions] {
        Import result;
        try {
          if (!code.trimmed().isEmpty()) result = importSource(code.toStdString(), answers);
        } catch (const std::exception&) {
          result.error = getCurrentErrorMessage().toStdString();
        }
        // An incomplete answer must not remove the form.
        if (!result.error.empty() && !answers.empty() && result.questions.size() < questions.size())
          result.questions = questions;
        return [this, result] {
          isImporting_ = false;
          if (isOutdated_) return startImport();
          notes_->clear();
          // The view scrolls to a new call, but not while the user is editing.
          if (result.line > 0 && result.line != import_.line &&
              result.line != codeEditor_->textCursor().blockNumber() + 1 &&
              (!codeEditor_->hasFocus() || codeEditor_->document()->availableUndoSteps() <= 1)) {
            codeEditor_->setTextCursor(QTextCursor(codeEditor_->document()->findBlockByNumber(result.line - 1)));
            codeEditor_->centerCursor();
          }
          import_ = result;
          showImport();
          if (std::exchange(isAcceptPending_, false)) accept();
        };
      },
      [this](const QString& message) {
        isImporting_ = false;
        error_->showText(message);
      });
}

void CodeDialog::showImport() {
  const bool isEmpty = import_.importedCase.code.empty() && import_.error.empty();
  call_->showText(toQString(import_.importedCase.code).trimmed());
  if (isEmpty) call_->showText("The call, and what the code does not specify, will appear here.");
  call_->setColorRole(isEmpty ? ColorRole::muted : ColorRole::normal);
  QStringList sizes;
  for (const auto& [size, value] : import_.importedCase.sizes)
    sizes << QString(toQString(size) + " = " + toQString(value)).replace(' ', QChar::Nbsp);
  sizes_->showText(sizes.join(",  "));
  QString error = toQString(import_.error);
  if (error.startsWith("the ")) error[0] = 'T';
  error_->showText(error);
  openButton_->setEnabled(!isEmpty && import_.error.empty());
  for (const ImportNote& note : import_.notes) {
    const bool isWarning = note.kind == ImportNote::Kind::warning;
    auto* item = new QListWidgetItem((isWarning ? "⚠ " : "") + toQString(formatNote(note)), notes_);
    if (isWarning) item->setForeground(getTheme().warning);
  }
  notes_->setMaximumHeight((2 * notes_->count() + 1) * fontMetrics().lineSpacing());
  notes_->setVisible(!import_.notes.empty());
  notesHeading_->setVisible(!import_.notes.empty());
  showQuestions();
}

void CodeDialog::addRow(const Question& question) {
  const Kind kind = question.kind;
  auto* box = new QComboBox;
  box->setAccessibleName(formatLabel(question));
  box->setEditable(!isMultipleChoice(kind));
  if (box->isEditable()) box->setCompleter(nullptr);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(12);
  const auto submitAnswer = [this, kind, subject = question.subject](const QString& text) {
    setAnswer(kind, subject, text);
  };
  connect(box, &QComboBox::activated, this, [box, kind, submitAnswer](int index) {
    submitAnswer(kind == Kind::call ? QString::number(index + 1) : box->itemText(index));
  });
  if (box->isEditable()) connect(box->lineEdit(), &QLineEdit::textEdited, this, submitAnswer);
  auto* reason = new Label({}, ColorRole::muted);
  const int row = form_->rowCount();
  const bool isFullWidth = kind == Kind::mean || kind == Kind::call;
  form_->addWidget(new Label(formatLabel(question), ColorRole::normal,
                             isFullWidth ? Label::FontRole::strong : Label::FontRole::normal),
                   row, 0);
  form_->addWidget(box, row, 1, 1, isFullWidth ? 2 : 1);
  form_->addWidget(reason->enableWordWrap(), row + (isFullWidth ? 1 : 0), isFullWidth ? 1 : 2, 1, isFullWidth ? 2 : 1);
  rows_.push_back({question, box, reason});
}

void CodeDialog::showQuestions() {
  std::vector<Question> questions = import_.questions;
  // The questions that most often decide the verdict come first.
  std::ranges::stable_sort(questions, {}, [](const Question& question) {
    constexpr std::array priorityOrder{Kind::call, Kind::mean, Kind::order};
    return std::ranges::find(priorityOrder, question.kind) - priorityOrder.begin();
  });
  const auto isSameQuestion = [](const Question& question, const Row& row) {
    return question.kind == row.question.kind && question.subject == row.question.subject;
  };
  // Unchanged rows keep their widgets, and therefore the focus.
  const std::size_t reusedRowCount =
      std::mismatch(questions.begin(), questions.end(), rows_.begin(), rows_.end(), isSameQuestion).first -
      questions.begin();
  for (; rows_.size() > reusedRowCount; rows_.pop_back())
    for (int column = 0; column < 3; ++column) {
      const std::unique_ptr<QLayoutItem> item(form_->takeAt(form_->count() - 1));
      item->widget()->hide();
      item->widget()->deleteLater();
    }
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const Question& question = questions[i];
    if (i >= reusedRowCount) addRow(question);
    const Row& row = rows_[i];
    row.reason->setText((question.isGuessed && question.kind != Kind::call ? "A guess: " : "") +
                        toQString(question.reason));
    row.reason->setColorRole(question.isGuessed ? ColorRole::warning : ColorRole::muted);
    if (row.answer->isEditable() && row.answer->hasFocus()) continue;
    QStringList choices;
    for (const std::string& choice : question.choices) choices << toQString(choice);
    setItems(row.answer, choices,
             question.kind == Kind::call ? toQString(question.answer).toInt() - 1
                                         : static_cast<int>(choices.indexOf(toQString(question.answer))));
    if (row.answer->isEditable()) row.answer->setEditText(toQString(question.answer));
  }
  for (std::size_t i = 0; i < rows_.size(); ++i)
    setTabOrder(i == 0 ? static_cast<QWidget*>(codeEditor_) : rows_[i - 1].answer, rows_[i].answer);
}

void CodeDialog::accept() {
  isAcceptPending_ = isImporting_;
  if (isImporting_ || !openButton_->isEnabled() || !window_.openCase(import_.importedCase)) return;
  window_.getSession().getDocument().getHistory().resetClean();  // The case is not saved in any file yet.
  QDialog::accept();
}

}  // namespace blascope
