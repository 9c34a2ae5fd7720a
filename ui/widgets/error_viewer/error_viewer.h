#pragma once

#include <QWidget>
#include <memory>
#include <optional>
#include <vector>

#include "ui/widgets/matrix/matrix_view.h"

class QCheckBox;
class QComboBox;
class QToolButton;

namespace blascope {

class ErrorHistogram;
class Label;

/// Controls for what the difference panels of MatrixViews show: only mismatches, or the error of every element in a
/// chosen metric and range. It also selects the part of complex values. It reads the comparison from the views'
/// contents, and is hidden while there is neither a difference panel nor a complex matrix.
class ErrorViewer : public QWidget {
 public:
  /// `views` must outlive the viewer. All of them that have a difference panel must show the same comparison.
  explicit ErrorViewer(std::vector<MatrixView*> views, Qt::Orientation orientation = Qt::Horizontal);
  ~ErrorViewer() override;

  /// Call this after setContent() or clear() on the views.
  void refresh();
  /// Replaces the views, and calls refresh().
  void setViews(std::vector<MatrixView*> views);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  /// Empty if only mismatches are shown.
  std::optional<ErrorMetric> getMetric() const;
  ComplexPart getPart() const;
  /// The first view that has a difference panel, or null.
  MatrixView* findDifferenceView() const;
  void selectMetric();
  void computeField();
  void setField(std::shared_ptr<const ErrorField> field);
  void updateViews();
  void showMaxElement();

  std::vector<MatrixView*> views_;
  std::shared_ptr<const Comparison> comparison_;
  std::shared_ptr<const ErrorField> field_;
  std::shared_ptr<TaskContext> task_;  ///< Of the latest background computation.
  bool isFieldOutdated_ = false;
  QString defaultTitle_;  ///< Of the difference panel.

  QComboBox *metricBox_, *partBox_;
  QCheckBox* logarithmicBox_;
  QToolButton* maxButton_;
  Label* summary_;
  ErrorHistogram* histogram_;
};

}  // namespace blascope
