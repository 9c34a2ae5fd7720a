#pragma once

#include <QWidget>
#include <map>

#include "ui/widgets/matrix/matrix_view.h"

class QSpinBox;

namespace blascope {

struct Finding;

/// Zoom out, zoom in and fit, for a toolbar.
QWidget* makeZoomButtons(MatrixView* view);

/// Hatches the elements of `layout` that lie in the finding's bytes, if cells are large enough to distinguish.
void paintFinding(QPainter& painter, const Viewport& viewport, const Finding& finding, const View& layout);

/// Steps through a batch, and marks each mismatched entry. It is hidden for a batch of one.
class BatchStrip : public QWidget {
  Q_OBJECT
 public:
  BatchStrip();

  /// `mismatchedIndices` is sorted. If it is absent, no entry is marked as a match or a mismatch.
  void setBatch(Index batchCount, std::optional<std::vector<Index>> mismatchedIndices);
  /// Each slot then shows a thumbnail of the result in `content`, or of its only matrix.
  void setThumbnailSource(MatrixContent content);
  void setBatchIndex(Index batchIndex);
  QRect getSlotRect(Index batchIndex) const;

 signals:
  void batchIndexSelected(blascope::Index batchIndex);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  bool hasThumbnails() const { return !thumbnailSource_.panels.empty(); }
  const QImage& getThumbnail(Index batchIndex);
  QRect getTrackRect() const;
  /// The first mismatched batch index in `batchRange`, if any.
  std::optional<Index> findFirstMismatch(Range batchRange) const;
  /// A slot holds one batch entry, or several if the track is too narrow for all of them.
  Index getSlotCount() const;
  Range getBatchRange(Index slot) const;

  Index batchCount_ = 1;
  std::optional<std::vector<Index>> mismatchedIndices_;
  MatrixContent thumbnailSource_;
  std::map<Index, QImage> thumbnails_;  ///< By batch index; rendered on first use.
  QSpinBox* indexSpinBox_;
  QWidget* track_;
  class Label* summary_;
};

}  // namespace blascope
