#include "ui/widgets/error_viewer/error_viewer.h"

#include <fmt/format.h>

#include <QCheckBox>
#include <algorithm>
#include <cmath>

#include "engine/core/base/text.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/error_viewer/error_histogram.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/error_display.h"

namespace blascope {
namespace {

/// Up to this element count, a field that needs no product is computed within the frame, so edits do not flicker.
constexpr Index maxSynchronousFieldElements = Index{256} * 256;

bool isDifferencePanel(const MatrixContent::Panel& panel) { return panel.layer == MatrixContent::Layer::difference; }

std::string formatNormError(const Comparison& comparison) {
  const bool hasNumbersOnly = comparison.unwrittenCount + comparison.notCopiedCount + comparison.nonFiniteCount == 0;
  return hasNumbersOnly && comparison.relativeError > 0 && std::isfinite(comparison.relativeError)
             ? "relative error in norm " + formatApproximate(comparison.relativeError)
             : "";
}

std::string formatDistribution(const ErrorField& field, const ErrorHistogram& histogram) {
  std::vector<std::string> parts;
  if (field.getFiniteCount() > 0)
    parts.push_back(fmt::format("median {}, max {}", formatError(field.getMedianError()).toStdString(),
                                formatError(field.getMaxError()).toStdString()));
  if (const double low = histogram.getSelectedScale().low; !histogram.isFullRange() && low > 0)
    parts.push_back(fmt::format("{} of {} from {} up", formatInteger(field.getFiniteCount() - field.countBelow(low)),
                                formatInteger(field.getFiniteCount()), formatError(low).toStdString()));
  else if (field.getExactCount() > 0)
    parts.push_back(formatInteger(field.getExactCount()) + " exact");
  if (field.getNonFiniteCount() > 0)
    parts.push_back(formatInteger(field.getNonFiniteCount()) + " with no finite error");
  return joinStrings(parts, "  ·  ");
}

}  // namespace

ErrorViewer::ErrorViewer(std::vector<MatrixView*> views, Qt::Orientation orientation)
    : views_(std::move(views)),
      metricBox_(
          makeComboBox("Error metric",
                       {"Mismatches only", "Absolute error", "Relative error", "Error in ULPs", "Error over tolerance"},
                       [this](int) { selectMetric(); })),
      partBox_(makeComboBox("Complex part", {"Modulus", "Real part", "Imaginary part", "Phase"},
                            [this](int) {
                              histogram_->resetHandles();
                              computeField();
                            })),
      logarithmicBox_(new QCheckBox("Log scale")),
      maxButton_(makeToolButton("Go to max", "Go to the element with the largest error in this metric",
                                [this] { showMaxElement(); })),
      summary_(new Label({}, ColorRole::muted)),
      histogram_(new ErrorHistogram([this] { updateViews(); })) {
  metricBox_->setToolTip(toHtml(
      "What the difference panel shows.\nAbsolute: |result − reference|\nRelative: that over |reference|\nULPs: that "
      "over the spacing of the result's type at the reference\nOver tolerance: above 1 is a mismatch"));
  partBox_->setToolTip("The part of each complex element that the panels show");
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  connect(logarithmicBox_, &QCheckBox::clicked, this, [this] {
    histogram_->resetHandles();
    if (field_) setField(field_);
  });
  auto* column = makeColumn(this, 4);
  if (orientation == Qt::Horizontal) {
    auto* row = makeRow({metricBox_, partBox_, logarithmicBox_, summary_, maxButton_}, summary_);
    row->addStretch();
    column->addLayout(row);
    column->addWidget(histogram_);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  } else {
    column->addWidget(metricBox_);
    column->addWidget(partBox_);
    column->addWidget(histogram_);
    column->addLayout(makeRow({logarithmicBox_, nullptr, maxButton_}));
    column->addWidget(summary_->enableWordWrap());
  }
  hide();
}

ErrorViewer::~ErrorViewer() {
  if (task_) task_->supersede();
}

std::optional<ErrorMetric> ErrorViewer::getMetric() const {
  const int index = metricBox_->currentIndex();
  return index > 0 && comparison_ ? std::optional(static_cast<ErrorMetric>(index - 1)) : std::nullopt;
}

ComplexPart ErrorViewer::getPart() const {
  return partBox_->isHidden() ? ComplexPart::modulus : static_cast<ComplexPart>(partBox_->currentIndex());
}

MatrixView* ErrorViewer::findDifferenceView() const {
  const auto view = std::ranges::find_if(views_, [](const MatrixView* candidate) {
    return std::ranges::any_of(candidate->getContent().panels, isDifferencePanel);
  });
  return view == views_.end() ? nullptr : *view;
}

void ErrorViewer::setViews(std::vector<MatrixView*> views) {
  views_ = std::move(views);
  refresh();
}

void ErrorViewer::refresh() {
  const MatrixView* differenceView = findDifferenceView();
  const auto previous = std::exchange(comparison_, differenceView ? differenceView->getContent().comparison : nullptr);
  const bool hasComplexValues =
      std::ranges::any_of(views_, [](const MatrixView* view) { return view->getContent().hasComplexValues(); });
  metricBox_->setVisible(comparison_ != nullptr);
  partBox_->setVisible(hasComplexValues);
  previous == comparison_&& field_ ? updateViews() : computeField();
  setVisible(comparison_ || hasComplexValues);
}

void ErrorViewer::showEvent(QShowEvent* /*event*/) {
  if (isFieldOutdated_) computeField();
}

void ErrorViewer::selectMetric() {
  // Errors span many decades where they are divided by references near zero, or where a mismatch dwarfs the tolerance.
  logarithmicBox_->setChecked(getMetric() == ErrorMetric::relative || getMetric() == ErrorMetric::ulp ||
                              (getMetric() == ErrorMetric::overTolerance && comparison_->mismatchCount > 0));
  histogram_->resetHandles();
  computeField();
}

void ErrorViewer::computeField() {
  if (task_) std::exchange(task_, nullptr)->supersede();
  const std::optional<ErrorMetric> metric = getMetric();
  isFieldOutdated_ = metric && !isVisible();
  if (!metric || isFieldOutdated_) return setField(nullptr);
  if (metric != ErrorMetric::overTolerance &&
      comparison_->reference.getShape().getElementCount() <= maxSynchronousFieldElements)
    return setField(std::make_shared<const ErrorField>(*comparison_, *metric, getPart(), TaskContext()));
  setField(nullptr);
  task_ = std::make_shared<TaskContext>();
  runInBackground(
      this,
      [this, comparison = comparison_, metric = *metric, part = getPart(), task = task_] {
        return [this, task, field = std::make_shared<const ErrorField>(*comparison, metric, part, *task)] {
          if (!task->isStopped()) setField(field);
        };
      },
      [this, task = task_](const QString& message) {
        if (!task->isStopped()) summary_->setText(message);
      });
}

void ErrorViewer::setField(std::shared_ptr<const ErrorField> field) {
  field_ = std::move(field);
  histogram_->setField(field_, logarithmicBox_->isChecked());
  for (QWidget* widget : std::initializer_list<QWidget*>{logarithmicBox_, maxButton_, histogram_})
    widget->setVisible(getMetric().has_value());
  maxButton_->setEnabled(field_ && field_->getMaxError() > 0);
  updateViews();
}

void ErrorViewer::updateViews() {
  const QString summary = toQString(field_        ? formatDistribution(*field_, *histogram_)
                                    : getMetric() ? "Computing…"
                                    : comparison_ ? formatNormError(*comparison_)
                                                  : "");
  const MatrixView* differenceView = findDifferenceView();
  const bool isSampled = differenceView && differenceView->getContent().sampledRegion && !summary.isEmpty();
  summary_->setText(isSampled ? "Samples: " + summary : summary);
  for (MatrixView* view : views_) {
    MatrixContent content = view->getContent();
    const auto panel = std::ranges::find_if(content.panels, isDifferencePanel);
    const bool hasDifference = panel != content.panels.end();
    const auto errors = hasDifference ? field_ : nullptr;
    const ErrorScale scale = errors ? histogram_->getSelectedScale() : ErrorScale{};
    const ComplexPart part = content.hasComplexValues() ? getPart() : ComplexPart::modulus;
    if (content.panels.empty() || (content.errors == errors && content.errorScale == scale && content.part == part))
      continue;
    if (hasDifference) {
      if (!content.errors) defaultTitle_ = panel->title;
      panel->title = errors ? metricBox_->currentText() : defaultTitle_;
    }
    content.errors = errors;
    content.errorScale = scale;
    content.part = part;
    view->setContent(std::move(content));
  }
}

void ErrorViewer::showMaxElement() {
  MatrixView* view = findDifferenceView();
  if (!view || !field_) return;
  const ElementIndex element = view->getContent().toElementIndex(field_->getMaxElement());
  view->setCurrent(element);
  view->zoomTo(element);
  view->setFocus();
  emit view->currentChanged(element);
}

}  // namespace blascope
