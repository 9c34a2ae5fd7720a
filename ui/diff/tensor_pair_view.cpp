#include "ui/diff/tensor_pair_view.h"

#include <fmt/core.h>

#include <QShortcut>
#include <numeric>

#include "engine/analysis/diff/index_format.h"
#include "engine/core/base/text.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/diff/slice_selector.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/error_viewer/error_viewer.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {
namespace {

MatrixContent makeLinkedContent(const DiffScan& scan, const TensorSlice& slice, const TaskContext& task) {
  using Layer = MatrixContent::Layer;
  const auto comparison = std::make_shared<const Comparison>(compareSlice(scan, slice, task));
  const QString subscript = toQString(slice.formatSubscript());
  const ValueScales& scales = scan.getScales();
  const double peak = comparison->range.getMaxAbs();
  return {.panels = {{Layer::values, "Expected" + subscript},
                     {Layer::result, "Actual" + subscript},
                     {Layer::difference, "Difference"}},
          .values = comparison->reference,
          .comparison = comparison,
          .peak = peak >= scales.maskLimit ? 4 * scales.typical : peak};
}

MatrixContent makeUnlinkedContent(std::string_view title, const Tensor& tensor, const TensorSlice& slice,
                                  const TaskContext& task) {
  return MatrixContent::fromMatrix(
      toQString(fmt::format("{}{}, {}", title, slice.formatSubscript(), formatExtents(tensor.getShape()))),
      extractSlice(tensor, slice, task));
}

/// `slice` of expected, as far as it applies to an `actual` of another shape.
TensorSlice adaptSlice(TensorSlice slice, const Tensor& actual) {
  if (actual.getRank() != std::ssize(slice.index)) return TensorSlice::fromIndex(Extents(actual.getRank()));
  for (int axis = 0; axis < actual.getRank(); ++axis)
    slice.index[axis] = std::min(slice.index[axis], actual.getShape()[axis] - 1);
  return slice;
}

}  // namespace

TensorPairView::TensorPairView()
    : task_(std::make_shared<TaskContext>()),
      view_(new MatrixView),
      unlinkedView_(new MatrixView),
      errorViewer_(new ErrorViewer({view_, unlinkedView_})),
      sliceSelector_(new SliceSelector([this] { loadSlice(); })),
      worstBox_(makeComboBox("Worst elements", {}, [this](int rank) { showWorstElement(rank); })),
      sliceLabel_(new Label({}, ColorRole::muted)),
      elementLabel_(new Label({}, ColorRole::normal, Label::FontRole::code)) {
  view_->setAccessibleName("Tensors");
  unlinkedView_->setAccessibleName("Actual tensor");
  worstBox_->setPlaceholderText("Worst elements");
  worstBox_->setToolTip("Go to one of the elements with the largest error (F8 for the worst)");
  worstBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  for (Label* label : {sliceLabel_, elementLabel_}) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  QVBoxLayout* column = makeColumn(this, 4);
  column->addLayout(makeRow({sliceSelector_, sliceLabel_, worstBox_, makeZoomButtons(view_)}, sliceLabel_));
  column->addLayout(makeRow({view_, unlinkedView_}), 1);
  column->addWidget(elementLabel_);
  column->addWidget(errorViewer_);
  connect(new QShortcut(Qt::Key_F8, this), &QShortcut::activated, this, [this] { showWorstElement(0); });
  connect(view_, &MatrixView::currentChanged, this, &TensorPairView::describeElement);
  connect(view_, &MatrixView::hovered, this, [this](const std::optional<ElementIndex>& element) {
    describeElement(element.value_or(view_->getCurrent()));
  });
  setDiff(nullptr);
}

TensorPairView::~TensorPairView() { task_->supersede(); }

void TensorPairView::setDiff(std::shared_ptr<const TensorDiff> diff) {
  const bool hasElements = diff && diff->actual.getElementCount() > 0 && diff->expected.getElementCount() > 0;
  diff_ = hasElements ? std::move(diff) : nullptr;
  task_->supersede();
  shownSlice_.reset();
  pendingElement_.reset();
  for (MatrixView* view : {view_, unlinkedView_}) view->clear();
  errorViewer_->refresh();
  sliceLabel_->clear();
  elementLabel_->clear();
  unlinkedView_->setVisible(diff_ && !diff_->scan);
  worstBox_->setVisible(diff_ && !diff_->worstElements.empty());
  if (!diff_) return sliceSelector_->setSlice({}, {});
  QStringList worstElements;
  for (const ElementDifference& element : diff_->worstElements)
    worstElements << toQString(
        fmt::format("{}  off by {}", formatIndex(element.index), formatApproximate(element.difference)));
  setItems(worstBox_, worstElements, -1);
  sliceSelector_->setSlice(diff_->expected.getShape(), getWorstSlice(*diff_));
  if (!diff_->worstElements.empty()) pendingElement_ = diff_->worstElements[0].index;
  loadSlice();
}

void TensorPairView::loadSlice() {
  std::exchange(task_, std::make_shared<TaskContext>())->supersede();
  shownSlice_.reset();
  runInBackground(
      this,
      [this, diff = diff_, slice = sliceSelector_->getSlice(), task = task_]() -> std::function<void()> {
        const MatrixContent content = diff->scan ? makeLinkedContent(*diff->scan, slice, *task)
                                                 : makeUnlinkedContent("Expected", diff->expected, slice, *task);
        const MatrixContent unlinked =
            diff->scan ? MatrixContent()
                       : makeUnlinkedContent("Actual", diff->actual, adaptSlice(slice, diff->actual), *task);
        return [=, this] {
          if (task->isStopped()) return;
          shownSlice_ = slice;
          view_->setContent(content);
          if (!diff->scan) unlinkedView_->setContent(unlinked);
          errorViewer_->refresh();
          if (diff->scan && slice.index.size() > 2)
            sliceLabel_->setText(
                toQString(formatCount(content.comparison->mismatchCount, "mismatched element") + " in this slice"));
          if (const auto element = std::exchange(pendingElement_, std::nullopt))
            view_->setCurrent(slice.getElementIndex(*element));
          if (worstBox_->currentIndex() >= 0) view_->zoomTo(view_->getCurrent());
          worstBox_->setCurrentIndex(-1);
          describeElement(view_->getCurrent());
        };
      },
      [this, task = task_](const QString& message) {
        if (!task->isStopped()) view_->clear(message);
      });
}

void TensorPairView::showWorstElement(int rank) {
  if (!diff_ || rank >= std::ssize(diff_->worstElements)) return;
  TensorSlice slice = sliceSelector_->getSlice();
  pendingElement_ = slice.index = diff_->worstElements[rank].index;
  worstBox_->setCurrentIndex(rank);
  sliceSelector_->setSlice(diff_->expected.getShape(), std::move(slice));
  loadSlice();
}

void TensorPairView::describeElement(const ElementIndex& element) {
  if (!shownSlice_ || !diff_->scan) return;
  const Extents index = shownSlice_->getTensorIndex(element),
                strides = computeRowMajorStrides(diff_->expected.getShape());
  const ElementDifference difference =
      describeDifference(*diff_->scan, std::inner_product(index.begin(), index.end(), strides.begin(), Index{0}));
  elementLabel_->setText(
      toQString(fmt::format("{}   expected {}   actual {}   error {}   tolerance {}   {}", formatIndex(index),
                            difference.expectedText, difference.actualText, formatApproximate(difference.difference),
                            formatApproximate(difference.tolerance), difference.isMismatch ? "mismatch" : "match")));
}

}  // namespace blascope
