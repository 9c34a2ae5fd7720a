#include "ui/panes/timing/chart.h"

#include <qcustomplot.h>

#include <QToolTip>
#include <algorithm>
#include <array>
#include <set>

#include "engine/analysis/benchmark/benchmark_result.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/panes/timing/chart_annotations.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

using CurveStyle = ChartModel::Curve::Style;

template <class Base>
class UnitTicker : public Base {
 public:
  explicit UnitTicker(ChartModel::Unit unit) : unit_(unit) {}

 protected:
  QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
    if (tick == 0) return "0";
    if (unit_ == ChartModel::Unit::power) return QString("1e%1").arg(std::lround(std::log10(tick)));
    return toQString(unit_ == ChartModel::Unit::milliseconds ? formatTime(tick) : formatRate(tick));
  }

 private:
  ChartModel::Unit unit_;
};

QSharedPointer<QCPAxisTicker> makeTicker(const ChartModel::Axis& axis, const std::set<double>& values,
                                         bool isLogarithmic) {
  if (axis.hasTicksAtPoints) {
    constexpr Index maxTicks = 12;
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    Index count = 0;
    for (const double value : values)
      if (count++ % ceilDiv(std::ssize(values), maxTicks) == 0)
        ticker->addTick(value, toQString(formatInteger(std::llround(value))));
    return ticker;
  }
  if (!isLogarithmic) return QSharedPointer<UnitTicker<QCPAxisTicker>>::create(axis.unit);
  const auto ticker = QSharedPointer<UnitTicker<QCPAxisTickerLog>>::create(axis.unit);
  ticker->setTickCount(10);
  return ticker;
}

void fitAxis(QCPAxis* axis, const ChartModel::Axis& model, std::set<double> values) {
  if (values.empty()) values = {1};
  const double low = *values.begin();
  const double high = *values.rbegin();
  // Less than a decade has too few ticks on a log axis.
  const bool isLogarithmic = model.isLogarithmic && low > 0 && high >= low * (model.hasTicksAtPoints ? 4 : 12);
  axis->setLabel(model.label);
  axis->setScaleType(isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  axis->setTicker(makeTicker(model, values, isLogarithmic));
  const double rangeStart = model.hasTicksAtPoints ? low : std::min(low, 0.0);
  const double margin =
      isLogarithmic ? std::pow(high / low, 0.06) : (high > rangeStart ? (high - rangeStart) * 0.08 : 1);
  axis->setRange(isLogarithmic ? QCPRange(low / margin, high * margin)
                               : QCPRange(model.hasTicksAtPoints ? rangeStart - margin : rangeStart, high + margin));
}

void styleAxis(QCPAxis* axis, const QFont& font, bool visible, bool hasGrid) {
  axis->setVisible(visible);
  axis->setRangeReversed(false);
  axis->setBasePen(getTheme().border);
  axis->setTickPen(Qt::NoPen);
  axis->setSubTicks(false);
  axis->setLabelColor(getTheme().muted);
  axis->setTickLabelColor(hasGrid ? getTheme().muted : getTheme().text);
  axis->setLabelFont(font);
  axis->setTickLabelFont(font);
  axis->setLabel({});
  axis->setScaleType(QCPAxis::stLinear);
  axis->grid()->setVisible(hasGrid);
  axis->grid()->setPen(blendColors(getTheme().surface, getTheme().border, 0.45));
  axis->grid()->setZeroLinePen(Qt::NoPen);
}

QCPItemText* addText(QCustomPlot* plot, const QString& text, const QColor& color) {
  auto* item = new QCPItemText(plot);
  item->setText(text);
  item->setFont(plot->font());
  item->setColor(color);
  item->setClipToAxisRect(false);
  return item;
}

}  // namespace

Chart::Chart(const QString& name, std::function<void(PointRef)> onClicked)
    : plot_(new QCustomPlot), annotations_(new ChartAnnotations(plot_, model_)), onClicked_(std::move(onClicked)) {
  setAccessibleName(name);
  setFocusPolicy(onClicked_ ? Qt::TabFocus : Qt::NoFocus);
  plot_->setAutoAddPlottableToLegend(false);
  QCPLayoutGrid* grid = plot_->plotLayout();
  grid->insertRow(0);
  auto* legendRow = new QCPLayoutInset;
  grid->addElement(0, 0, legendRow);
  legendRow->addElement(plot_->legend, Qt::AlignTop | Qt::AlignHCenter);
  grid->setRowStretchFactor(0, 0.001);
  grid->setRowSpacing(0);
  makeColumn(this)->addWidget(plot_);
  connect(plot_, &QCustomPlot::mouseMove, this, [this](QMouseEvent* event) {
    const std::optional<Target> target = findTargetAt(event->pos());
    plot_->setCursor(target && target->ref.point >= 0 ? Qt::PointingHandCursor : Qt::ArrowCursor);
    QToolTip::showText(event->globalPosition().toPoint(), target ? toHtml(target->tooltip) : QString(), plot_);
  });
  connect(plot_, &QCustomPlot::mouseRelease, this, [this](QMouseEvent* event) {
    const std::optional<Target> target = findTargetAt(event->pos());
    if (onClicked_ && event->button() == Qt::LeftButton && target && target->ref.point >= 0) onClicked_(target->ref);
  });
}

void Chart::showModel(ChartModel model) {
  model_ = std::move(model);
  plot_->clearPlottables();
  plot_->clearItems();
  plot_->setBackground(getTheme().surface);
  plot_->axisRect()->setMinimumMargins({12, 6, 16, 6});
  const bool hasCurves = !model_.curves.empty();
  styleAxis(plot_->xAxis, font(), hasCurves, true);
  styleAxis(plot_->yAxis, font(), hasCurves || !model_.bars.empty(), hasCurves);
  for (const ChartModel::Curve& curve : model_.curves) addCurve(curve);
  if (hasCurves) {
    fitAxes();
  } else if (!model_.bars.empty()) {
    addBars();
  } else {
    QCPItemText* item = addText(plot_, model_.emptyText, getTheme().muted);
    item->position->setType(QCPItemPosition::ptViewportRatio);
    item->position->setCoords(0.5, 0.5);
  }
  layOutLegend();
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

void Chart::addBars() {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  double maxValue = 0;
  double minValue = 0;
  for (const ChartModel::Bar& bar : model_.bars)
    maxValue = std::max(maxValue, bar.value), minValue = std::min(minValue, bar.value);
  int maxTextWidth = 0;
  double row = 0;
  for (const ChartModel::Bar& bar : model_.bars) {
    auto* plotBars = new QCPBars(plot_->yAxis, plot_->xAxis);
    plotBars->setWidth(0.66);
    plotBars->setPen(bar.color);
    plotBars->setBrush(bar.color);
    plotBars->addData(row, bar.value);
    QCPItemText* text = addText(plot_, bar.text, getTheme().text);
    text->position->setCoords(model_.hasBaseline ? maxValue : bar.value, row);
    text->setPositionAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    text->setPadding({8, 0, 0, 0});
    ticker->addTick(row++, bar.label);
    maxTextWidth = std::max(maxTextWidth, fontMetrics().horizontalAdvance(bar.text));
  }
  // A few bars in a tall chart keep their thickness.
  const double padding = std::max(0.0, (height() / (6.0 * fontMetrics().height()) - row) / 2);
  plot_->yAxis->setTicker(ticker);
  plot_->yAxis->setRangeReversed(true);
  plot_->yAxis->setRange(-0.5 - padding, row - 0.5 + padding);
  plot_->xAxis->setTicker(QSharedPointer<QCPAxisTicker>::create());
  plot_->xAxis->setRange(1.04 * minValue, maxValue > minValue ? maxValue : 1);
  if (model_.hasBaseline) {
    auto* line = new QCPItemStraightLine(plot_);
    line->point1->setCoords(0, 0);
    line->point2->setCoords(0, 1);
    line->setPen(getTheme().text);
  }
  plot_->axisRect()->setMinimumMargins({9 * fontMetrics().height(), 6, std::min(maxTextWidth + 24, width() / 2), 6});
}

void Chart::addCurve(const ChartModel::Curve& curve) {
  QCPGraph* graph = plot_->addGraph();
  QCPGraph* mismatchGraph = plot_->addGraph();
  auto* errorBars = new QCPErrorBars(plot_->xAxis, plot_->yAxis);
  std::vector<ChartModel::DataPoint> points = curve.points;
  std::ranges::stable_sort(points, {}, &ChartModel::DataPoint::x);
  for (const ChartModel::DataPoint& point : points) {
    graph->addData(point.x, point.y);
    if (curve.style == CurveStyle::solid)
      errorBars->addData(point.high > point.low ? point.y - point.low : 0,
                         point.high > point.low ? point.high - point.y : 0);
    if (point.isMismatch) mismatchGraph->addData(point.x, point.y);
  }
  errorBars->setDataPlottable(graph);
  errorBars->setPen(curve.color);
  errorBars->setSymbolGap(0);
  mismatchGraph->setLineStyle(QCPGraph::lsNone);
  mismatchGraph->setScatterStyle({QCPScatterStyle::ssCross, QPen(getTheme().error, 3), Qt::NoBrush, 16});

  const bool isBold = curve.style == CurveStyle::solid || curve.style == CurveStyle::dots;
  graph->setName(curve.name);
  if (!curve.name.isEmpty()) graph->addToLegend();
  graph->setPen(QPen(curve.color, isBold ? 2.5 : 1.5,
                     curve.style == CurveStyle::dashed
                         ? Qt::DashLine
                         : (curve.style == CurveStyle::dotted ? Qt::DotLine : Qt::SolidLine)));
  if (curve.style == CurveStyle::dots) graph->setLineStyle(QCPGraph::lsNone);
  if (curve.style == CurveStyle::area) {
    QColor fillColor = curve.color;
    fillColor.setAlpha(50);
    graph->setBrush(fillColor);
    graph->setLineStyle(QCPGraph::lsStepCenter);
  } else if (curve.style != CurveStyle::guide) {
    // Each series has its own marker, so that it does not depend on colour alone.
    constexpr std::array shapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssTriangle, QCPScatterStyle::ssDiamond,
                                QCPScatterStyle::ssSquare, QCPScatterStyle::ssTriangleInverted};
    graph->setScatterStyle({shapes[(&curve - model_.curves.data()) % shapes.size()], curve.color,
                            isBold ? curve.color : getTheme().surface, 7});
  }
}

void Chart::fitAxes() {
  std::set<double> xs;
  std::set<double> ys;
  for (const ChartModel::Curve& curve : model_.curves)
    for (const ChartModel::DataPoint& point : curve.points) {
      xs.insert(point.x);
      ys.insert({point.y, std::max(point.y, point.high)});
    }
  fitAxis(plot_->xAxis, model_.x, xs);
  fitAxis(plot_->yAxis, model_.y, ys);
}

/// The legend has its own row above the plot, so it hides no point.
void Chart::layOutLegend() {
  QCPLegend* legend = plot_->legend;
  legend->setVisible(legend->itemCount() > 0);
  int maxEntryWidth = 1;
  for (const ChartModel::Curve& curve : model_.curves)
    maxEntryWidth = std::max(maxEntryWidth, fontMetrics().horizontalAdvance(curve.name) + 54);
  legend->setWrap(std::max(1, (width() - 24) / maxEntryWidth));
  legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
  legend->setColumnSpacing(14);
  legend->setRowSpacing(0);
  legend->setMargins({12, legend->visible() ? 4 : 0, 12, 0});
  legend->setIconSize(30, fontMetrics().height());
  legend->setFont(font());
  legend->setTextColor(getTheme().text);
  legend->setBrush(Qt::NoBrush);
  legend->setBorderPen(Qt::NoPen);
  legend->layout()->setMinimumSize(1, legend->visible() ? legend->minimumOuterSizeHint().height() : 1);
}

void Chart::keyPressEvent(QKeyEvent* event) {
  const std::vector<Target> targets = getTargets();
  const int count = static_cast<int>(targets.size()), key = event->key();
  const int step = key == Qt::Key_Right || key == Qt::Key_Down ? 1 : key == Qt::Key_Left || key == Qt::Key_Up ? -1 : 0;
  if (step != 0 && count > 0) {
    focusedTarget_ = std::clamp(focusedTarget_ + step, 0, count - 1);
    const Target& target = targets[focusedTarget_];
    QToolTip::showText(mapToGlobal(target.position.toPoint()), toHtml(target.tooltip), this);
  } else if ((key == Qt::Key_Return || key == Qt::Key_Enter) && focusedTarget_ >= 0 && focusedTarget_ < count) {
    if (onClicked_ && targets[focusedTarget_].ref.point >= 0) onClicked_(targets[focusedTarget_].ref);
  } else {
    QWidget::keyPressEvent(event);
  }
}

std::vector<Chart::Target> Chart::getTargets() const {
  const auto toPixel = [&](double x, double y) {
    return QPointF(plot_->xAxis->coordToPixel(x), plot_->yAxis->coordToPixel(y));
  };
  std::vector<Target> result;
  for (const ChartModel::Bar& bar : model_.bars)
    result.push_back({toPixel(bar.value / 2, static_cast<double>(result.size())), bar.tooltip, bar.ref});
  for (const ChartModel::Curve& curve : model_.curves)
    for (const ChartModel::DataPoint& point : curve.points)
      if (!point.tooltip.isEmpty()) result.push_back({toPixel(point.x, point.y), point.tooltip, point.ref});
  return result;
}

std::optional<Chart::Target> Chart::findTargetAt(QPoint position) const {
  std::optional<Target> nearest;
  double minDistance = 14;
  for (const Target& target : getTargets()) {
    const QPointF offset = target.position - position;
    const double distance = std::hypot(model_.bars.empty() ? offset.x() : 0, offset.y());
    if (distance < minDistance) minDistance = distance, nearest = target;
  }
  return nearest;
}

}  // namespace blascope
