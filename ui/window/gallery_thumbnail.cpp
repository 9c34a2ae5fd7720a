#include "ui/window/gallery_thumbnail.h"

#include <QPainter>
#include <QWidget>
#include <algorithm>

#include "engine/analysis/check/checker.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

void paintThumbnailPanel(QPainter& painter, const QRect& area, const QImage& image, const QString& text) {
  // A vector or a thin matrix is widened until it is visible.
  const QSize size = image.size().scaled(area.size(), Qt::KeepAspectRatio).expandedTo(area.size() / 4);
  QRect rect({}, size);
  rect.moveCenter(area.center());
  painter.fillRect(rect.adjusted(-1, -1, 1, 1), getTheme().border);
  painter.drawImage(rect, image);
  painter.setPen(ElementColors::getTextColor(image.pixel(0, 0)));
  painter.drawText(rect, Qt::AlignCenter | Qt::TextWrapAnywhere, text);
}

}  // namespace

GalleryThumbnail computeThumbnail(const Case& source, const ElementColors& colors, const TaskContext& task) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  const CheckResultPtr outcome = Checker(*device).check(source, task);
  GalleryThumbnail thumbnail{.verdict = outcome->verdict, .message = "Checked without running"};
  const auto output = std::ranges::max_element(outcome->outputs, {}, &Comparison::mismatchCount);
  if (output == outcome->outputs.end() || output->reference.getShape().empty()) return thumbnail;
  const Shape& shape = output->reference.getShape();
  const Index batchIndex = output->worstElement.batchIndex;
  thumbnail.images = computeHeatmap(MatrixContent::fromOutcome(outcome, output - outcome->outputs.begin()),
                                    {batchIndex, 0, 0, shape.rows, shape.cols}, {96, 96}, colors)
                         .images;
  if (shape.isScalar())
    for (const Matrix& matrix : {output->reference, output->result})
      thumbnail.scalarTexts << toQString(formatRounded(matrix.at({batchIndex}), 4));
  return thumbnail;
}

QSize getThumbnailSize(const QFontMetrics& metrics) { return {15 * metrics.height(), 8 * metrics.height()}; }

QPixmap paintThumbnail(const GalleryThumbnail& thumbnail, const QWidget& widget) {
  const int lineHeight = widget.fontMetrics().height();
  const QRect frame({}, getThumbnailSize(widget.fontMetrics()));
  QPixmap pixmap(frame.size() * widget.devicePixelRatioF());
  pixmap.setDevicePixelRatio(widget.devicePixelRatioF());
  pixmap.fill(getTheme().window);
  QPainter painter(&pixmap);
  painter.setFont(makeBoldFont(widget.font()));
  const QRect strip(0, 0, frame.width(), lineHeight + 6);
  if (thumbnail.verdict) {
    const bool isFaulty = isFault(*thumbnail.verdict);
    const ColorRole colorRole = isFaulty ? ColorRole::error : ColorRole::success;
    painter.fillRect(strip, getTheme().getTint(colorRole));
    painter.setPen(getTheme().getColor(colorRole));
    painter.drawText(strip, Qt::AlignCenter, (isFaulty ? "✗ " : "✓ ") + toQString(getName(*thumbnail.verdict)));
  }
  QFont smallFont = widget.font();
  smallFont.setPointSizeF(smallFont.pointSizeF() * 0.85);
  painter.setFont(smallFont);
  painter.setPen(getTheme().muted);
  const QRect body = frame.adjusted(4, strip.height() + 6, -4, -3);
  if (thumbnail.images.empty()) painter.drawText(body, Qt::AlignCenter | Qt::TextWordWrap, thumbnail.message);
  const int panelCount = static_cast<int>(thumbnail.images.size());
  for (int i = 0; i < panelCount; ++i) {
    const QRect column(body.x() + i * body.width() / panelCount, body.y(), body.width() / panelCount, body.height());
    painter.setPen(getTheme().muted);
    painter.drawText(column, Qt::AlignHCenter | Qt::AlignBottom, std::array{"expected", "actual", "difference"}.at(i));
    paintThumbnailPanel(painter, column.adjusted(4, 0, -4, -lineHeight - 2), thumbnail.images[i],
                        thumbnail.scalarTexts.value(i));
  }
  painter.setPen(getTheme().border);
  painter.drawRect(frame.adjusted(0, 0, -1, -1));
  return pixmap;
}

}  // namespace blascope
