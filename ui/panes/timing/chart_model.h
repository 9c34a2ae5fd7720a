#pragma once

#include <QColor>
#include <QPointF>
#include <QString>
#include <vector>

namespace blascope {

/// The run index and point index of a data point.
struct PointRef {
  int run = -1, point = -1;
};

/// The data of a chart: bars, curves, or else only its `emptyText`.
struct ChartModel {
  struct Bar {
    QString label, text, tooltip;
    double value = 0;
    QColor color;
    PointRef ref;
  };
  struct DataPoint {
    double x = 0, y = 0;
    double low = 0, high = 0;  ///< The range of y, if `low` and `high` differ.
    QString tooltip;
    bool isMismatch = false;
    PointRef ref;
    QString label;  ///< Drawn beside the point, if there is space.
  };
  struct Curve {
    enum class Style { solid, dashed, dotted, dots, guide, area };
    QString name;
    QColor color;
    Style style = Style::solid;
    std::vector<DataPoint> points;
  };
  /// An arrow from the height of `from` to the point `to`, or a ring around `to` if they are equal.
  struct Annotation {
    QString text;
    QPointF from, to;
  };
  enum class Unit { number, milliseconds, power };
  struct Axis {
    QString label;
    bool isLogarithmic = false;
    Unit unit = Unit::number;
    bool hasTicksAtPoints = false;  ///< The ticks are at the data points.
  };

  std::vector<Bar> bars;
  std::vector<Curve> curves;
  std::vector<Annotation> annotations;  ///< For curves only.
  Axis x, y;
  QString emptyText;
  bool hasBaseline = false;  ///< The bars extend both ways from a baseline, and their texts are aligned in a column.
};

}  // namespace blascope
