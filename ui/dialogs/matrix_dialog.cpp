#include "ui/dialogs/matrix_dialog.h"

#include <QDialogButtonBox>
#include <QFileInfo>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/matrix_file.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "engine/model/case/resolved_case.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/dialogs/operand_assignment.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

/// h_A, d_A and A_d all give "a".
std::string normalizeName(std::string_view name) {
  if (name.starts_with("h_") || name.starts_with("d_")) name.remove_prefix(2);
  if (name.ends_with("_h") || name.ends_with("_d")) name.remove_suffix(2);
  return toLowercase(name);
}

}  // namespace

struct MatrixDialog::Request {
  Case source;
  std::string text, file;
  bool isRaw = false;
  int array = 0;
  std::vector<Target> targets;
  int target = -1;  ///< With -1, the matrix's name and shape select the target.
};

struct MatrixDialog::ParseResult {
  QStringList arrays;
  int array = 0, target = 0;
  std::optional<NamedMatrix> parsed;
  std::optional<OperandAssignment> assignment;
  QString error;
};

MatrixDialog::MatrixDialog(Document& document, QWidget* parent)
    : QDialog(parent),
      document_(document),
      array_(makeComboBox("Array", {}, [this](int) { startParse(); })),
      target_(makeComboBox("Use it as", {}, [this](int) { isTargetSelected_ = true, startParse(); })) {
  setWindowTitle("Paste a matrix");
  resize(940, 520);
  text_->setAccessibleName("Pasted text");
  text_->setFont(getCodeFont());
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  text_->setTabChangesFocus(true);
  text_->setPlaceholderText("Paste a printout, an initialiser or a spreadsheet range.");
  preview_->setLegendVisible(false);
  rawCheckBox_->hide();
  fillTargets();

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  useButton_ = buttons->addButton("Use it", QDialogButtonBox::AcceptRole);
  useButton_->setDefault(true);
  auto* sides = new QHBoxLayout;
  sides->addWidget(text_, 1);
  sides->addWidget(preview_, 1);
  auto* column = new QVBoxLayout(this);
  column->addLayout(sides, 1);
  column->addWidget(summary_->enableWordWrap());
  column->addWidget(error_->enableWordWrap());
  column->addLayout(makeRow({new Label("Use"), array_, new Label("as"), target_, rawCheckBox_, nullptr, buttons}));
  connect(buttons, &QDialogButtonBox::accepted, this, &MatrixDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &MatrixDialog::reject);
  connect(text_, &QPlainTextEdit::textChanged, this, &MatrixDialog::startParse);
  connect(rawCheckBox_, &QCheckBox::toggled, this, &MatrixDialog::startParse);
  showResult({});
}

void MatrixDialog::fillTargets() {
  const Case& source = document_.getCase();
  for (const bool isObserved : {true, false})
    for (const Operand& operand : source.operands) {
      bool isAssigned = false;
      for (TokenStream tokens(source.mean, "mean"); !tokens.isAtEnd();)
        isAssigned = (tokens.consumeToken().text == operand.name && tokens.isNext("=")) || isAssigned;
      if (!operand.pointers.empty() || (isObserved && !isAssigned)) continue;
      targets_.push_back({operand.name, isObserved});
      target_->addItem((isObserved ? "what my program printed for " : "the values of ") + toQString(operand.name));
    }
}

void MatrixDialog::setText(const QString& text) { text_->setPlainText(text); }

void MatrixDialog::loadFile(const QString& path) {
  path_ = QFileInfo(path).absoluteFilePath();
  setWindowTitle(QFileInfo(path).fileName());
  text_->hide();
  rawCheckBox_->show();
  startParse();
}

MatrixDialog::ParseResult MatrixDialog::parseRequest(const Request& request) {
  ParseResult result{.target = std::max(request.target, 0)};
  try {
    if (request.file.empty() && trimWhitespace(request.text).empty()) return result;
    const SizeValues sizes = evaluateSizes(request.source.sizes);
    const auto resolveTarget = [&](int target) {
      return resolveOperand(*request.source.findOperand(request.targets.at(target).operand), sizes);
    };
    if (request.isRaw) {
      const ResolvedOperand storage = resolveTarget(result.target);
      result.parsed = readRawFile(request.file, {storage.view.type, getExtents(storage.view.shape, storage.rank),
                                                 storage.view.isRowMajorLike() ? Order::row : Order::col});
    } else {
      const std::vector<ArrayEntry> arrays =
          request.file.empty() ? findTextArrays(request.text) : findFileArrays(request.file);
      for (const ArrayEntry& array : arrays) result.arrays << toQString(array.name);
      result.array = request.array < std::ssize(arrays) ? request.array : 0;
      result.parsed = arrays.empty() ? selectArray(arrays, "") : arrays[result.array].read();
    }
    for (int i = 0, bestScore = 0; i < std::ssize(request.targets) && request.target < 0; ++i) {
      const Shape shape = resolveTarget(i).view.shape;
      const Shape parsedShape = result.parsed->matrix.getShape();
      const bool fits = shape == parsedShape || (shape.cols == 1 && shape.getTransposed() == parsedShape) ||
                        isFlattenedShape(parsedShape, shape);
      const int score =
          (normalizeName(result.parsed->name) == normalizeName(request.targets[i].operand) ? 2 : 0) + (fits ? 1 : 0);
      if (score > bestScore) bestScore = score, result.target = i;
    }
    const Target& target = request.targets.at(result.target);
    result.assignment = assignMatrix(request.source, target.operand, target.isObserved, *result.parsed,
                                     request.isRaw ? "" : request.file);
  } catch (const std::exception&) {
    result.error = getCurrentErrorMessage();
  }
  return result;
}

void MatrixDialog::startParse() {
  editedCase_.reset();
  isOutdated_ = std::exchange(isParsing_, true);
  if (isOutdated_) return;
  Request request{document_.getCase(),
                  text_->toPlainText().toStdString(),
                  toNativePath(path_),
                  rawCheckBox_->isChecked(),
                  std::max(array_->currentIndex(), 0),
                  targets_,
                  isTargetSelected_ ? target_->currentIndex() : -1};
  runInBackground(
      this,
      [this, request = std::move(request)] {
        return [this, result = parseRequest(request)] {
          isParsing_ = false;
          isOutdated_ ? startParse() : showResult(result);
        };
      },
      [this](const QString& message) {
        isParsing_ = false;
        error_->showText(message);
      });
}

void MatrixDialog::showResult(const ParseResult& result) {
  setItems(array_, result.arrays.size() > 1 ? result.arrays : QStringList{"this matrix"}, result.array);
  array_->setEnabled(result.arrays.size() > 1);
  target_->setCurrentIndex(result.target);
  if (result.parsed)
    preview_->setContent(MatrixContent::fromMatrix("As it was read", result.parsed->matrix));
  else
    preview_->clear(result.error.isEmpty() ? "What is read will show here." : "Nothing was read.");
  summary_->showText(
      result.parsed ? toQString(result.parsed->summary + " " + (result.assignment ? result.assignment->effect : ""))
                    : QString());
  error_->showText(result.error);
  if (result.assignment) editedCase_ = result.assignment->editedCase;
  useButton_->setEnabled(editedCase_.has_value());
}

void MatrixDialog::accept() {
  if (!editedCase_) return;
  document_.edit("Paste a matrix", *editedCase_);
  QDialog::accept();
}

}  // namespace blascope
