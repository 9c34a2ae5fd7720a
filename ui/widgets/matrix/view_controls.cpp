#include "ui/widgets/matrix/view_controls.h"

#include <QHBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QSpinBox>
#include <algorithm>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {

QWidget* makeZoomButtons(MatrixView* view) {
  auto* row = makeRow({makeToolButton("−", "Zoom out (−, or the wheel)", [view] { view->zoomBy(0.5); }),
                       makeToolButton("+", "Zoom in (+, or the wheel)", [view] { view->zoomBy(2); }),
                       makeToolButton("Fit", "Show the whole matrix (0)", [view] { view->zoomToFit(); })});
  row->setSpacing(0);
  return makeContainer(row);
}

void paintFinding(QPainter& painter, const Viewport& viewport, const Finding& finding, const View& layout) {
  if (finding.bytes.empty())
    return paintOutline(painter, viewport.getArea().adjusted(1, 1, -2, -2), getTheme().accent, 4);
  const auto isInFinding = [&](const ElementIndex& element) {
    if (!layout.isStored(element.row, element.col)) return false;
    const Index address = layout.getAddress(element);
    return address + getElementSize(layout.type) > finding.bytes.begin && address < finding.bytes.end;
  };
  const QBrush hatching(getTheme().accent, Qt::BDiagPattern);
  forEachVisibleRun(viewport, isInFinding, [&](const Rect& run) { painter.fillRect(viewport.getRect(run), hatching); });
}

BatchStrip::BatchStrip() : indexSpinBox_(new QSpinBox), track_(new QWidget), summary_(new Label({}, ColorRole::muted)) {
  indexSpinBox_->setAccessibleName("Batch index");
  indexSpinBox_->setToolTip("Which matrix of the batch is shown ([ and ] in the matrix)");
  track_->setAttribute(Qt::WA_TransparentForMouseEvents);
  setLayout(makeRow({new Label("Batch index"), indexSpinBox_, summary_, track_}, track_));
  connect(indexSpinBox_, &QSpinBox::valueChanged, this, [this](int batchIndex) {
    update();
    emit batchIndexSelected(batchIndex);
  });
  addThemeListener(this, [this] { setThumbnailSource(thumbnailSource_); });
  hide();
}

void BatchStrip::setThumbnailSource(MatrixContent content) {
  thumbnailSource_ = std::move(content);
  if (thumbnailSource_.panels.size() > 1) thumbnailSource_.panels = {{MatrixContent::Layer::result}};
  if (!thumbnailSource_.comparison) thumbnailSource_.peak = 0;
  thumbnails_.clear();
  track_->setMinimumHeight(hasThumbnails() ? 3 * fontMetrics().height() : 0);
  update();
}

const QImage& BatchStrip::getThumbnail(Index batchIndex) {
  constexpr int thumbnailPixels = 40;
  QImage& image = thumbnails_[batchIndex];
  const Shape& shape = thumbnailSource_.getShape();
  if (image.isNull() && batchIndex < shape.batch)
    image = computeHeatmap(thumbnailSource_, {batchIndex, 0, 0, shape.rows, shape.cols},
                           {thumbnailPixels, thumbnailPixels}, getElementColors())
                .images.front();
  return image;
}

void BatchStrip::setBatch(Index batchCount, std::optional<std::vector<Index>> mismatchedIndices) {
  batchCount_ = std::max<Index>(1, batchCount);
  mismatchedIndices_ = std::move(mismatchedIndices);
  const QSignalBlocker blocker(indexSpinBox_);
  indexSpinBox_->setMaximum(std::min<Index>(batchCount_ - 1, std::numeric_limits<int>::max()));
  QString summary = toQString(formatInteger(batchCount_)) + " in the batch";
  if (mismatchedIndices_)
    summary += mismatchedIndices_->empty()
                   ? ", all match"
                   : ", " + toQString(formatInteger(std::ssize(*mismatchedIndices_))) + " mismatched";
  summary_->setText(summary);
  setVisible(batchCount_ > 1);
  update();
}

void BatchStrip::setBatchIndex(Index batchIndex) {
  const QSignalBlocker blocker(indexSpinBox_);
  if (indexSpinBox_->value() == batchIndex) return;
  indexSpinBox_->setValue(batchIndex);
  update();
}

QRect BatchStrip::getTrackRect() const {
  QRect rect = track_->geometry().adjusted(6, 3, -3, -3);
  rect.setWidth(std::min<Index>(rect.width(), batchCount_ * (hasThumbnails() ? 2 * rect.height() : 30)));
  return rect;
}

Index BatchStrip::getSlotCount() const {
  const int minSlotWidth = hasThumbnails() ? std::max(8, getTrackRect().height()) : 4;
  return std::clamp<Index>(getTrackRect().width() / minSlotWidth, 1, batchCount_);
}

Range BatchStrip::getBatchRange(Index slot) const {
  return {ceilDiv(slot * batchCount_, getSlotCount()), ceilDiv((slot + 1) * batchCount_, getSlotCount())};
}

QRect BatchStrip::getSlotRect(Index batchIndex) const {
  const QRect trackRect = getTrackRect();
  const Index slot = batchIndex * getSlotCount() / batchCount_;
  const int left = slot * trackRect.width() / getSlotCount(), right = (slot + 1) * trackRect.width() / getSlotCount();
  return {trackRect.x() + left, trackRect.y(), right - left - (right - left > 8 ? 3 : 1), trackRect.height()};
}

std::optional<Index> BatchStrip::findFirstMismatch(Range batchRange) const {
  if (!mismatchedIndices_) return {};
  const auto firstMismatch = std::ranges::lower_bound(*mismatchedIndices_, batchRange.begin);
  return firstMismatch != mismatchedIndices_->end() && *firstMismatch < batchRange.end ? std::optional(*firstMismatch)
                                                                                       : std::nullopt;
}

void BatchStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  for (Index slot = 0; slot < getSlotCount(); ++slot) {
    const Range batchRange = getBatchRange(slot);
    const std::optional<Index> mismatch = findFirstMismatch(batchRange);
    QRect rect = getSlotRect(batchRange.begin);
    painter.fillRect(rect, mismatch             ? getTheme().error
                           : mismatchedIndices_ ? blendColors(getTheme().surface, getTheme().success, 0.22)
                                                : getTheme().border);
    if (hasThumbnails()) {
      const int markWidth = mismatchedIndices_ ? fontMetrics().height() : 2;
      painter.drawImage(rect.adjusted(2, 2, -markWidth, -2), getThumbnail(mismatch.value_or(batchRange.begin)));
      rect.setLeft(rect.right() - markWidth);
    }
    painter.setPen(mismatch ? getTheme().surface : getTheme().success);
    if (mismatchedIndices_ && rect.width() > 12) painter.drawText(rect, Qt::AlignCenter, mismatch ? "✗" : "✓");
  }
  paintOutline(painter, getSlotRect(indexSpinBox_->value()).adjusted(-1, -1, 0, 0), getTheme().text);
}

void BatchStrip::mousePressEvent(QMouseEvent* event) {
  if (getTrackRect().contains(event->position().toPoint())) mouseMoveEvent(event);
}

void BatchStrip::mouseMoveEvent(QMouseEvent* event) {
  const Index slot = (event->position().x() - getTrackRect().x()) * getSlotCount() / getTrackRect().width();
  const Range batchRange = getBatchRange(std::clamp<Index>(slot, 0, getSlotCount() - 1));
  indexSpinBox_->setValue(findFirstMismatch(batchRange).value_or(batchRange.begin));
}

}  // namespace blascope

#include "moc_view_controls.cpp"
