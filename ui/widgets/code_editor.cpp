#include "ui/widgets/code_editor.h"

#include <QPainter>
#include <QScrollBar>
#include <QSyntaxHighlighter>
#include <QTextBlock>

#include "ui/core/theme.h"
#include "ui/widgets/c_highlighting.h"
#include "ui/widgets/field.h"

namespace blascope {
namespace {

class CHighlighter : public QSyntaxHighlighter {
 public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

 protected:
  void highlightBlock(const QString& text) override {
    const HighlightedLine line = highlightCLine(text, previousBlockState() == inCommentState);
    for (const auto& [start, length, format] : line.formats) setFormat(start, length, format);
    setCurrentBlockState(line.endsInComment ? inCommentState : 0);
  }

 private:
  static constexpr int inCommentState = 1;
};

}  // namespace

CodeEditor::CodeEditor(std::function<void(const QString&)> onEdited) : gutter_(new QWidget(this)) {
  setUndoRedoEnabled(false);
  setTabChangesFocus(true);
  document()->setDocumentMargin(8);
  gutter_->installEventFilter(this);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, qOverload<>(&QWidget::update));
  // Syntax highlighting also emits textChanged().
  connect(this, &QPlainTextEdit::textChanged, this, [this, onEdited = std::move(onEdited)] {
    if (lastText_ != toPlainText()) onEdited(lastText_ = toPlainText());
  });
  const auto updateStyle = [this, highlighter = new CHighlighter(document())] {
    QFont editorFont = getCodeFont();
    editorFont.setPointSizeF(editorFont.pointSizeF() * 1.1);
    setFont(editorFont);
    highlighter->rehighlight();
    layOutGutter();
  };
  updateStyle();
  addThemeListener(this, updateStyle);
}

void CodeEditor::showCode(const QString& code) {
  if (code == lastText_) return;
  const int position = textCursor().position(), scrollValue = verticalScrollBar()->value();
  {
    const QSignalBlocker blocker(this);
    setPlainText(code);
  }
  lastText_ = toPlainText();
  gutter_->update();
  QTextCursor cursor = textCursor();
  cursor.setPosition(std::min(position, document()->characterCount() - 1));
  setTextCursor(cursor);
  verticalScrollBar()->setValue(scrollValue);
}

void CodeEditor::highlightErrors(int errorLine, const std::vector<Span>& spans) {
  errorLine_ = errorLine;
  QList<QTextEdit::ExtraSelection> selections;
  const auto addSelection = [&](int begin, int end) -> QTextCharFormat& {
    QTextEdit::ExtraSelection selection{QTextCursor(document()), {}};
    selection.cursor.setPosition(begin);
    selection.cursor.setPosition(end, QTextCursor::KeepAnchor);
    selection.format.setBackground(blendColors(getTheme().surface, getTheme().error, 0.2));
    selections << selection;
    return selections.last().format;
  };
  if (const QTextBlock line = document()->findBlockByNumber(errorLine - 1); errorLine > 0 && line.isValid())
    addSelection(line.position(), line.position() + line.length() - 1);
  const QByteArray bytes = spans.empty() ? QByteArray() : toPlainText().toUtf8();
  const auto toCharacterIndex = [&](std::size_t byte) { return QString::fromUtf8(bytes.left(byte)).size(); };
  for (const Span& span : spans)
    addSelection(toCharacterIndex(span.begin), toCharacterIndex(span.end)).setFontUnderline(true);
  if (selections.empty() && extraSelections().empty()) return;
  setExtraSelections(selections);
  gutter_->update();
}

bool CodeEditor::event(QEvent* event) { return !isHistoryShortcut(event) && QPlainTextEdit::event(event); }

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
  if (watched == gutter_ && event->type() == QEvent::Paint) paintGutter();
  return QPlainTextEdit::eventFilter(watched, event);
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  layOutGutter();
}

void CodeEditor::layOutGutter() {
  const int gutterWidth = fontMetrics().horizontalAdvance("0000") + 6;
  setViewportMargins(gutterWidth, 0, 0, 0);
  gutter_->setGeometry(contentsRect().x(), contentsRect().y(), gutterWidth, contentsRect().height());
}

void CodeEditor::paintGutter() {
  QPainter painter(gutter_);
  painter.fillRect(gutter_->rect(), getTheme().window);
  for (QTextBlock line = firstVisibleBlock(); line.isValid(); line = line.next()) {
    const double top = blockBoundingGeometry(line).translated(contentOffset()).top();
    if (top > gutter_->height()) break;
    const bool isErrorLine = line.blockNumber() + 1 == errorLine_;
    painter.setPen(isErrorLine ? getTheme().error : getTheme().muted);
    painter.drawText(QRectF(0, top, gutter_->width() - 6, fontMetrics().height()), Qt::AlignRight,
                     (isErrorLine ? "▸" : "") + QString::number(line.blockNumber() + 1));
  }
}

}  // namespace blascope
