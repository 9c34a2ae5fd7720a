#include "ui/panes/kernel/threads_pane.h"

#include <QPainter>
#include <algorithm>

#include "engine/core/base/text.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/panes/kernel/launch_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/matrix_view.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {
namespace {

using MapKind = ThreadMap::Kind;

std::array<QColor, ThreadMap::kindCount> getKindColors() {
  const Theme& colors = getTheme();
  return {colors.window,
          blendColors(colors.surface, colors.accent, 0.1),
          blendColors(colors.surface, colors.accent, 0.27),
          blendColors(colors.surface, colors.getSeriesColor(3), 0.45),
          blendColors(colors.surface, colors.muted, 0.6),
          blendColors(colors.surface, colors.error, 0.7)};
}

QString formatSwatch(const QColor& color) { return QString("<span style='color:%1'>█</span>").arg(color.name()); }

QString formatLegend(const ThreadMap& map) {
  const auto colors = getKindColors();
  const auto getTotal = [&](MapKind kind) { return map.kindTotals[static_cast<int>(kind)]; };
  QStringList entries;
  const auto addEntry = [&](MapKind kind, Index elementCount, const QString& description, const QString& prefix = {}) {
    if (elementCount > 0)
      entries << prefix + formatSwatch(colors[static_cast<int>(kind)]) + " " +
                     toQString(formatCount(elementCount, "element")) + " " + description;
  };
  addEntry(MapKind::raced, getTotal(MapKind::raced), "in a data race");
  addEntry(MapKind::unwritten, getTotal(MapKind::unwritten), "never written");
  addEntry(MapKind::ordered, getTotal(MapKind::ordered), "with ordered writers");
  addEntry(MapKind::oddBlock, getTotal(MapKind::evenBlock) + getTotal(MapKind::oddBlock),
           "with one writer, shaded by block", formatSwatch(colors[1]));
  addEntry(MapKind::unmapped, getTotal(MapKind::unmapped), "not mapped");
  return entries.join(" &nbsp; &nbsp; ");
}

QString formatNoMapReason(const CheckResult* outcome) {
  if (outcome == nullptr || !outcome->kernel)
    return "When the code launches a kernel, this shows which threads wrote each element.";
  if (outcome->status != Status::success) return "The kernel did not finish, so there is no record of its writes.";
  return outcome->kernel->isRecorded ? "This operand has no thread map."
                                     : toQString(joinStrings(outcome->kernel->skippedChecks, " "));
}

QLabel* makeRichLabel(const QString& name) {
  auto* label = new QLabel;
  label->setAccessibleName(name);
  label->setTextFormat(Qt::RichText);
  label->setWordWrap(true);
  return label;
}

}  // namespace

ThreadsPane::ThreadsPane(Session& session)
    : session_(session),
      originLabel_(new Label({}, ColorRole::muted)),
      view_(new MatrixView),
      legend_(makeRichLabel("Thread map legend")),
      sidePanel_(new QWidget),
      summary_((new Label({}, ColorRole::normal, Label::FontRole::strong))->enableWordWrap()),
      writers_(makeRichLabel("Writers")),
      launchView_(new LaunchView) {
  setFocusProxy(view_);
  view_->setAccessibleName("Thread map");
  view_->setLegendVisible(false);
  view_->setOverlay(
      [this](QPainter& painter, const Viewport& viewport, MatrixContent::Layer) { paintMap(painter, viewport); });
  originLabel_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  writers_->setAlignment(Qt::AlignTop);
  sidePanel_->setFixedWidth(25 * fontMetrics().height());
  auto* sideColumn = makeColumn(sidePanel_, 10);
  sideColumn->addWidget(summary_);
  sideColumn->addWidget(launchView_, 2);
  sideColumn->addWidget(writers_, 3);
  auto* bar = makeRow({originLabel_, makeZoomButtons(view_)});
  bar->setStretch(0, 1);
  auto* body = makeRow({view_, sidePanel_});
  body->setStretch(0, 1);
  body->setSpacing(16);
  auto* column = makeColumn(this);
  column->setContentsMargins(12, 6, 12, 10);
  column->addLayout(bar);
  column->addLayout(body, 1);
  column->addWidget(legend_);

  connect(view_, &MatrixView::hovered, this, [this](std::optional<ElementIndex> element) {
    if (element) element->batchIndex = requested_.element.batchIndex;
    session_.setHoveredElement(element);
  });
  connect(view_, &MatrixView::currentChanged, this, [this](const ElementIndex& element) {
    session_.selectElement({requested_.output, {requested_.element.batchIndex, element.row, element.col}});
  });
  connect(&session, &Session::elementChanged, this, &ThreadsPane::requestMap);
  connect(&session, &Session::stateChanged, this, [this] { view_->setStale(session_.isStale()); });
  addThemeListener(this, [this] { showMap(); });
  showMap();
}

void ThreadsPane::showEvent(QShowEvent* /*event*/) { requestMap(); }

void ThreadsPane::requestMap() {
  if (!isVisible()) return;
  const OutputElement requested{session_.getSelectedElement().output,
                                {session_.getSelectedElement().element.batchIndex}};
  if (outcome_ == session_.getOutcome() && requested_ == requested) return showWriters();
  outcome_ = session_.getOutcome();
  requested_ = requested;
  runInBackground(
      this,
      [this, outcome = outcome_, requested] {
        auto threadMap = outcome && !outcome->outputs.empty()
                             ? computeThreadMap(*outcome, requested.output, requested.element.batchIndex)
                             : std::nullopt;
        return [=, this, map = threadMap ? std::make_shared<const ThreadMap>(std::move(*threadMap)) : nullptr] {
          if (outcome != outcome_ || requested != requested_) return;
          map_ = map;
          showMap();
        };
      },
      [this](const QString& message) {
        map_.reset();
        showMap();
        view_->clear(message);
      });
}

void ThreadsPane::showMap() {
  sidePanel_->setVisible(map_ != nullptr);
  legend_->setText(map_ ? formatLegend(*map_) : "");
  originLabel_->clear();
  if (!map_ || !outcome_ || requested_.output >= std::ssize(outcome_->outputs))
    return view_->clear(formatNoMapReason(outcome_.get()));
  const ResolvedOperand& operand = outcome_->resolved->operands[outcome_->outputs[requested_.output].operand];
  const std::string batchSuffix =
      operand.rank == 3 ? fmt::format(", batch index {}", requested_.element.batchIndex) : "";
  originLabel_->setText(toQString(outcome_->device.isGpu ? "From " + outcome_->device.name : "Simulated on the CPU"));
  view_->setContent(MatrixContent::fromMatrix(
      toQString("Threads that wrote each element of " + operand.name + batchSuffix), map_->writerCounts));

  // Initially selects the element with the most severe state.
  const auto worst = std::ranges::max_element(map_->elementKinds);
  const Index cols = map_->writerCounts.getShape().cols, worstIndex = worst - map_->elementKinds.begin();
  if (*worst >= MapKind::unwritten && session_.getSelectedElement() == requested_)
    session_.selectElement({requested_.output, {requested_.element.batchIndex, worstIndex / cols, worstIndex % cols}});
  showWriters();
}

void ThreadsPane::showWriters() {
  const auto focused = session_.getFocusedElement();
  if (!map_ || !focused || outcome_ != session_.getOutcome() || !outcome_->kernel) return;
  if (const ElementIndex& element = session_.getSelectedElement().element;
      view_->getCurrent() != ElementIndex{0, element.row, element.col})
    view_->setCurrent({0, element.row, element.col});
  const ResolvedCase& resolved = *outcome_->resolved;
  const int operand = outcome_->outputs[focused->output].operand;
  const ElementWriters writers =
      findWriters(*outcome_, operand, resolved.operands[operand].view.getAddress(focused->element))
          .value_or(ElementWriters{});
  const Launch& launch =
      resolved.program.steps[writers.step >= 0 ? writers.step : outcome_->kernel->launchSteps.back()].getLaunch();
  summary_->setText(toQString(describeWriters(*outcome_, focused->output, focused->element)));
  launchView_->showLaunch(launch, writers.firstWriters);

  const QStringList source = toQString(resolved.source.kernel).split('\n');
  QStringList rows, sourceLines;
  for (const ThreadAccess& access : writers.firstWriters) {
    rows << formatSwatch(getTheme().getSeriesColor(rows.size())) + " " +
                toQString(formatThread(access.thread, launch)) +
                (access.line > 0 ? QString(", on line %1").arg(access.line) : "");
    if (access.line > 0)
      sourceLines << QString("<p>Line %1: <code>%2</code></p>")
                         .arg(access.line)
                         .arg(source.value(access.line - 1).trimmed().left(200).toHtmlEscaped());
  }
  if (writers.count > rows.size()) rows << "and " + toQString(formatInteger(writers.count - rows.size())) + " more";
  sourceLines.removeDuplicates();
  writers_->setText("<p>" + rows.join("<br>") + "</p>" + sourceLines.join(""));
}

void ThreadsPane::paintMap(QPainter& painter, const Viewport& viewport) const {
  const Rect visibleRect = viewport.getVisibleRect();
  if (!map_ || visibleRect.getElementCount() == 0) return;
  // A pixel shows the worst of its elements, so that one data race among a million elements stays visible.
  const QRectF area = viewport.getRect(visibleRect);
  const Index imageWidth = std::clamp<Index>(area.width(), 1, visibleRect.cols),
              imageHeight = std::clamp<Index>(area.height(), 1, visibleRect.rows);
  QImage image(imageWidth, imageHeight, QImage::Format_Indexed8);
  QList<QRgb> colorTable;
  for (const QColor& color : getKindColors()) colorTable << color.rgb();
  image.setColorTable(colorTable);
  image.fill(0);
  for (Index row = 0; row < visibleRect.rows; ++row) {
    uchar* line = image.scanLine(row * imageHeight / visibleRect.rows);
    for (Index col = 0; col < visibleRect.cols; ++col) {
      uchar& pixel = line[col * imageWidth / visibleRect.cols];
      pixel = std::max(pixel, static_cast<uchar>(map_->at(visibleRect.row + row, visibleRect.col + col)));
    }
  }
  painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
  painter.drawImage(area, image);
  if (std::min(viewport.getCellSize().width(), viewport.getCellSize().height()) < fontMetrics().height()) return;
  painter.setBrush(Qt::NoBrush);
  for (Index row = visibleRect.row; row < visibleRect.row + visibleRect.rows; ++row)
    for (Index col = visibleRect.col; col < visibleRect.col + visibleRect.cols; ++col) {
      const QRectF cellRect = viewport.getRect(ElementIndex{0, row, col});
      painter.setPen(getTheme().surface);
      painter.drawRect(cellRect);
      painter.setPen(getTheme().text);
      if (map_->at(row, col) != MapKind::unmapped)
        painter.drawText(cellRect, Qt::AlignCenter,
                         QString::number(static_cast<qlonglong>(map_->writerCounts.at({0, row, col}).real())));
    }
}

}  // namespace blascope
