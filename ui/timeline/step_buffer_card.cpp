#include "ui/timeline/step_buffer_card.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

Index countElements(const StepBuffer& buffer) {
  const auto& contents = buffer.after ? buffer.after : buffer.before;
  return contents ? contents->vector.getShape().getElementCount() : 0;
}

/// A single line is a vector in either order.
Shape makeDisplayShape(Index count, Index lineLength, Order order) {
  const Shape shape{1, lineLength, count / lineLength};
  return order == Order::row && lineLength < count ? shape.getTransposed() : shape;
}

std::vector<Index> listDivisors(Index count) {
  std::vector<Index> divisors;
  for (Index divisor = 1; divisor * divisor <= count; ++divisor)
    if (count % divisor == 0) divisors.insert(divisors.end(), {divisor, count / divisor});
  std::ranges::sort(divisors);
  divisors.erase(std::ranges::unique(divisors).begin(), divisors.end());
  return divisors;
}

void showContents(MatrixView& view, const QString& title, const StepBuffer& buffer,
                  const std::optional<program::BufferContents>& contents, Order order, Index lineLength) {
  view.setAccessibleName(toQString(buffer.name) + " " + title.toLower());
  if (!contents) return view.clear(title + ": not recorded");
  Matrix matrix = contents->vector;
  const Index count = matrix.getShape().getElementCount();
  if (buffer.index >= 0)
    matrix.view = View::makeContiguous(matrix.view.type, makeDisplayShape(count, lineLength, order), order);
  else if (order == Order::row && matrix.getShape().cols > 1)
    matrix = matrix.getTransposed();
  const QString suffix = contents->uninitializedCount == 0 ? QString()
                         : contents->uninitializedCount == count
                             ? ": uninitialized"
                             : ": " + toQString(formatInteger(contents->uninitializedCount)) + " uninitialized";
  MatrixContent content = MatrixContent::fromMatrix(title + suffix, matrix);
  content.stored = matrix.view.stored;
  content.isNanUninitialized = contents->uninitializedCount > 0;
  view.setContent(std::move(content));
}

}  // namespace

StepBufferCard::StepBufferCard(std::function<void(Index)> onStepLinked, std::function<void(Index, Index)> onShapeChosen)
    : title_((new Label({}, ColorRole::normal, Label::FontRole::strong))->enableEliding()),
      writer_((new Label({}, ColorRole::muted))->enableWordWrap()),
      element_((new Label({}, ColorRole::muted))->enableEliding()),
      shape_(makeComboBox("Shape", {},
                          [this, onShapeChosen = std::move(onShapeChosen)](int item) {
                            onShapeChosen(bufferIndex_, lineLengths_[item]);
                          })),
      before_(new MatrixView),
      after_(new MatrixView) {
  shape_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  writer_->setTextFormat(Qt::RichText);
  writer_->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
  connect(writer_, &QLabel::linkActivated, this,
          [onStepLinked = std::move(onStepLinked)](const QString& link) { onStepLinked(link.toLongLong()); });
  for (MatrixView* view : {before_, after_}) {
    view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    view->setMinimumSize(9 * fontMetrics().height(), 6 * fontMetrics().height());
    connect(view, &MatrixView::currentChanged, this, [this, view](const ElementIndex& element) {
      (view == before_ ? after_ : before_)->setCurrent(element);
      showElement(*view, element);
    });
    connect(view, &MatrixView::hovered, this, [this, view](const std::optional<ElementIndex>& element) {
      showElement(*view, element.value_or(view->getCurrent()));
    });
  }
  auto* column = makeColumn(this, 1);
  column->addLayout(makeRow({title_, shape_, nullptr}));
  column->addWidget(writer_);
  column->addLayout(makeRow({before_, after_}), 1);
  column->addWidget(element_);
}

void StepBufferCard::showBuffer(const Timeline& timeline, const StepBuffer& buffer, Order order, Index lineLength) {
  bufferIndex_ = buffer.index;
  name_ = toQString(buffer.name);
  title_->setText(name_ + "  " + toQString(buffer.typeName));
  showShapes(buffer, order, lineLength);
  showWriter(timeline, buffer);
  showContents(*before_, !buffer.isWritten ? "Read" : "Before", buffer, buffer.before, order, lineLength);
  showContents(*after_, "After", buffer, buffer.after, order, lineLength);
  after_->setVisible(buffer.isWritten);
  updateLegends();
  const MatrixView& view = buffer.isWritten ? *after_ : *before_;
  showElement(view, view.getCurrent());
}

void StepBufferCard::resizeEvent(QResizeEvent* /*event*/) { updateLegends(); }

void StepBufferCard::updateLegends() {
  const int viewWidth = width() / (after_->isHidden() ? 1 : 2);
  for (MatrixView* view : {before_, after_})
    view->setLegendVisible(viewWidth >= 24 * fontMetrics().horizontalAdvance('0'));
}

void StepBufferCard::showShapes(const StepBuffer& buffer, Order order, Index lineLength) {
  const Index count = countElements(buffer);
  shape_->setVisible(buffer.index >= 0 && count > 1);
  if (buffer.index < 0 || count <= 1) return;
  lineLengths_ = listDivisors(count);
  if (buffer.lineLength != 1) std::erase(lineLengths_, 1);
  QStringList items;
  for (const Index length : lineLengths_)
    items << toQString(length == count ? formatInteger(count) : formatShape(makeDisplayShape(count, length, order))) +
                 (buffer.isShapeGuessed && length == buffer.lineLength ? "?" : "");
  setItems(shape_, items, std::ranges::find(lineLengths_, lineLength) - lineLengths_.begin());
  shape_->setAccessibleName("Shape of " + name_);
  shape_->setToolTip(buffer.isShapeGuessed ? "No call gives this buffer a shape, so the one with a ? is a guess."
                                           : "The shape in which the whole buffer is shown");
}

void StepBufferCard::showWriter(const Timeline& timeline, const StepBuffer& buffer) {
  writer_->setAccessibleName("Last writer of " + name_);
  writer_->setFocusPolicy(buffer.previousWriter < 0 ? Qt::NoFocus : Qt::StrongFocus);
  if (buffer.previousWriter < 0) {
    writer_->setToolTip({});
    return writer_->setText(timeline.capture.run ? "No earlier step wrote it" : "No recorded call wrote it");
  }
  const StepSummary writer = timeline.getStep(buffer.previousWriter);
  writer_->setText(
      QString("%1 <a href='%2'>step&nbsp;%3</a>")
          .arg(timeline.capture.run ? "Last written by" : "Last cuBLAS write:", QString::number(buffer.previousWriter),
               toQString(formatInteger(buffer.previousWriter + 1))));
  writer_->setToolTip(toHtml(toQString(writer.name + " at " + writer.location)));
}

void StepBufferCard::showElement(const MatrixView& view, const ElementIndex& element) {
  const MatrixContent& content = view.getContent();
  if (content.panels.empty()) return element_->clear();
  const auto formatValue = [&](const MatrixContent& source) -> std::string {
    if (source.panels.empty()) return "not recorded";
    const Complex value = source.values.at(element);
    return source.isNanUninitialized && isNan(value) ? "uninitialized" : formatRounded(value, 7);
  };
  element_->setText(toQString(formatElement(name_.toStdString(), content.getShape().cols > 1 ? 2 : 1, element) + " = " +
                              formatValue(before_->getContent()) +
                              (after_->isHidden() ? "" : " → " + formatValue(after_->getContent()))));
}

QWidget* StepBufferCard::chainTabStops(QWidget* previous) {
  for (QWidget* widget : std::initializer_list<QWidget*>{shape_, writer_, before_, after_})
    if (widget->focusPolicy() != Qt::NoFocus) setTabOrder(std::exchange(previous, widget), widget);
  return previous;
}

}  // namespace blascope
