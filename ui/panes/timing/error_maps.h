#pragma once

#include <QWidget>

#include "engine/analysis/benchmark/benchmark_result.h"

namespace blascope {

/// A map of the errors in each precision, side by side on one scale, each with its error and its time.
class ErrorMaps : public QWidget {
 public:
  ErrorMaps();

  void showPoints(std::vector<BenchmarkPoint> points, bool greyedOut);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void paintPoint(QPainter& painter, int index, const QRect& area) const;
  void paintScale(QPainter& painter, const QRect& area) const;
  QColor getColor(double decade) const;

  std::vector<BenchmarkPoint> points_;
  bool isGreyedOut_ = false;
};

}  // namespace blascope
