#pragma once

#include <QPixmap>
#include <optional>

#include "ui/widgets/matrix/heatmap.h"

namespace blascope {

/// A case's verdict on the CPU model, and its worst output in miniature.
struct GalleryThumbnail {
  std::optional<Verdict> verdict;  ///< Empty until the case has run.
  std::vector<QImage> images;      ///< Expected, then actual and difference if there is a result.
  QStringList scalarTexts;         ///< Expected and actual, if the output is a scalar.
  QString message;                 ///< Shown if there are no images.
};

/// Runs `source`. Thread-safe. Throws like Checker::check().
GalleryThumbnail computeThumbnail(const Case& source, const ElementColors& colors, const TaskContext& task);

QSize getThumbnailSize(const QFontMetrics& metrics);
QPixmap paintThumbnail(const GalleryThumbnail& thumbnail, const QWidget& widget);

}  // namespace blascope
