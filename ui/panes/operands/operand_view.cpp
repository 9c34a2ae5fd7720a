#include "ui/panes/operands/operand_view.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/panes/operands/element_editor.h"
#include "ui/panes/operands/element_edits.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {
namespace {

/// Empty if the operand has values that this run did not generate.
std::optional<Matrix> getInitialValues(const CheckResult& outcome, std::size_t operand) {
  const ResolvedOperand& storage = outcome.resolved->operands[operand];
  if (!storage.isInitialized) return Matrix{nullptr, storage.view};
  if (operand < outcome.inputs.size() && outcome.inputs[operand].bytes) return outcome.inputs[operand];
  return {};
}

Matrix orientMatrix(Matrix matrix, bool isTransposed, bool isConjugated) {
  matrix.view.conjugated ^= isConjugated && isComplex(matrix.view.type);
  return isTransposed ? matrix.getTransposed() : matrix;
}

}  // namespace

OperandView::OperandView(Session& session, QWidget* parent)
    : MatrixView(parent),
      session_(session),
      editor_(
          new ElementEditor(this, [this] { return commitEditorText(); }, [this](Qt::Key key) { advanceCursor(key); })) {
  setBlockSelectionEnabled(true);
  setOverlay([this](QPainter& painter, const Viewport& viewport, auto) { paintOverlay(painter, viewport); });
  connect(this, &MatrixView::activated, this, [this] { startEditing({}); });
  connect(this, &MatrixView::currentChanged, this, [this] { firstTabbedCol_.reset(); });
  connect(&session, &Session::findingChanged, this, qOverload<>(&QWidget::update));
}

void OperandView::showOperand(CheckResultPtr outcome, int operand, bool isTransposed, bool isConjugated) {
  outcome_ = std::move(outcome);
  operand_ = operand;
  isTransposed_ = isTransposed;
  isConjugated_ = isConjugated;
  const Operand& declared = outcome_->resolved->source.operands[operand];
  const QString name = toQString(declared.name);
  if (!declared.pointers.empty())
    return clear(name + " is an array of " + toQString(formatCount(std::ssize(declared.pointers), "pointer")) + ".");
  const std::optional<Matrix> values = getInitialValues(*outcome_, operand);
  if (!values) return clear("This case was checked without generating the values of " + name + ".");
  MatrixContent content =
      MatrixContent::fromMatrix(name + " before the call", orientMatrix(*values, isTransposed, isConjugated));
  content.isNanUninitialized = !declared.values && declared.fill.empty();
  updateMatrix(std::move(content));
}

void OperandView::clearOperand() {
  outcome_.reset();
  clear();
}

const ResolvedOperand* OperandView::getResolvedOperand() const {
  return getContent().panels.empty() ? nullptr : &outcome_->resolved->operands[operand_];
}

QString OperandView::formatCurrentValue() const {
  if (!getResolvedOperand()) return {};
  const Complex value = getContent().values.at(getCurrent());
  return getContent().isNanUninitialized && isNan(value)
             ? ""
             : toQString(formatNumber(value, getContent().values.view.type));
}

void OperandView::paintOverlay(QPainter& painter, const Viewport& viewport) const {
  const View& layout = getResolvedOperand()->view;
  if (const Finding* finding = session_.getSelectedFinding(); finding && finding->operand == operand_)
    paintFinding(painter, viewport, *finding, isTransposed_ ? layout.getTransposed() : layout);
  if (highlightOverlay_) highlightOverlay_(painter, viewport, MatrixContent::Layer::values);
  if (!viewport.areNumbersVisible()) return;
  const Rect visibleRect = orientRect(viewport.getVisibleRect());
  const auto& edits = outcome_->resolved->source.operands[operand_].elementEdits;
  painter.setPen(Qt::NoPen);
  painter.setBrush(getTheme().text);
  for (Index row = visibleRect.row; row < visibleRect.row + visibleRect.rows; ++row) {
    const auto end = edits.lower_bound({visibleRect.batchIndex, row, visibleRect.col + visibleRect.cols});
    for (auto edit = edits.lower_bound({visibleRect.batchIndex, row, visibleRect.col}); edit != end; ++edit)
      painter.drawPolygon(QPolygonF({{0, 0}, {-10, 0}, {0, 10}})
                              .translated(viewport.getRect(orientRect({0, row, edit->first.col, 1, 1})).topRight()));
  }
}

void OperandView::keyPressEvent(QKeyEvent* event) {
  if (!getResolvedOperand()) return event->ignore();
  if (event->matches(QKeySequence::Copy)) return copySelection();
  if (event->matches(QKeySequence::Paste)) return pasteClipboard();
  if (event->key() == Qt::Key_Delete || event->key() == Qt::Key_Backspace) return revertEdits(false);
  if (event->key() == Qt::Key_F2) return startEditing({});
  if (event->text().size() == 1 && QString("0123456789.-").contains(event->text()) &&
      !(event->modifiers() & Qt::ControlModifier))
    return startEditing(event->text());
  MatrixView::keyPressEvent(event);
}

void OperandView::startEditing(const QString& typedText) {
  if (!getViewport().areNumbersVisible()) zoomTo(getCurrent());
  editor_->startEditing(getElementRect(getCurrent()), formatCurrentValue(), typedText);
}

void OperandView::editOperand(const QString& description, const std::string& name,
                              const std::function<void(Operand&)>& change) {
  session_.getDocument().edit(description, [&](Case& source) {
    Operand* operand = source.findOperand(name);
    if (!operand) throw InputError("{} is not one of the case's own operands, so it cannot be edited.", name);
    change(*operand);
  });
}

bool OperandView::commitEditorText() {
  if (!getResolvedOperand()) return true;
  const std::string text = editor_->text().toStdString();
  bool isValid = false;
  editOperand("Edit elements", getResolvedOperand()->name, [&](Operand& operand) {
    const auto value = parseNumber(text);
    if (!value) throw InputError("{} is not a number. Type one such as 2, -1.5e3, 1+2i or nan.", quoteExcerpt(text));
    pasteMatrix(operand, *getResolvedOperand(), orientRect(getSelection()),
                orientMatrix(Matrix::fromNumber(*value), false, isConjugated_));
    isValid = true;
  });
  return isValid;
}

void OperandView::advanceCursor(Qt::Key key) {
  if (!getResolvedOperand() || key == Qt::Key_Escape) return;
  const Shape& shape = getContent().getShape();
  ElementIndex next = getCurrent();
  const Index firstCol = firstTabbedCol_.value_or(next.col);
  if (key == Qt::Key_Tab || key == Qt::Key_Backtab) {
    const Index index = std::clamp<Index>(next.row * shape.cols + next.col + (key == Qt::Key_Tab ? 1 : -1), 0,
                                          shape.rows * shape.cols - 1);
    next = {next.batchIndex, index / shape.cols, index % shape.cols};
  }
  if (key == Qt::Key_Return) next.col = firstCol;
  next.row += key == Qt::Key_Return || key == Qt::Key_Down ? 1 : (key == Qt::Key_Up ? -1 : 0);
  next.col += key == Qt::Key_Right ? 1 : (key == Qt::Key_Left ? -1 : 0);
  setCurrent({next.batchIndex, std::clamp<Index>(next.row, 0, shape.rows - 1),
              std::clamp<Index>(next.col, 0, shape.cols - 1)});
  emit currentChanged(getCurrent());
  if (key == Qt::Key_Tab) firstTabbedCol_ = firstCol;
}

void OperandView::revertEdits(bool shouldRevertAll) {
  editOperand("Clear edits", getResolvedOperand()->name, [&](Operand& operand) {
    shouldRevertAll ? operand.elementEdits.clear() : clearEdits(operand, orientRect(getSelection()));
  });
}

void OperandView::copySelection() {
  runInBackground(
      this,
      [matrix = getContent().values, block = getSelection()] {
        return [text = toQString(formatBlock(matrix, block))] { QApplication::clipboard()->setText(text); };
      },
      [this](const QString& message) { emit session_.getDocument().failed(message); });
}

void OperandView::pasteClipboard() {
  runInBackground(
      this,
      [this, text = QApplication::clipboard()->text(), storage = *getResolvedOperand(),
       block = orientRect(getSelection()), isTransposed = isTransposed_, isConjugated = isConjugated_] {
        const Matrix pasted = orientMatrix(readMatrixText(text.toStdString()).matrix, isTransposed, isConjugated);
        return [this, storage, block, pasted] {
          editOperand("Paste", storage.name, [&](Operand& operand) { pasteMatrix(operand, storage, block, pasted); });
        };
      },
      [this](const QString& message) { emit session_.getDocument().failed("Nothing was pasted: " + message); });
}

}  // namespace blascope
