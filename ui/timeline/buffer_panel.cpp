#include "ui/timeline/buffer_panel.h"

#include <QScrollArea>
#include <QSpinBox>

#include "ui/core/background.h"
#include "ui/timeline/step_buffer_card.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {

BufferPanel::BufferPanel(std::function<void(Index)> onStepLinked)
    : onStepLinked_(std::move(onStepLinked)),
      pageLabel_(new Label({}, ColorRole::muted)),
      message_((new Label({}, ColorRole::muted))->enableWordWrap()),
      page_(new QSpinBox),
      order_(makeComboBox("Display order", {"column-major", "row-major"}, [this](int) { showBuffers(); })),
      cardRow_(makeRow({})) {
  page_->setAccessibleName("Buffer page");
  connect(page_, &QSpinBox::valueChanged, this, &BufferPanel::loadBuffers);
  message_->setAlignment(Qt::AlignCenter);
  cardRow_->addWidget(message_, 1);
  cardRow_->setSpacing(12);
  auto* scrollArea = new QScrollArea;
  scrollArea->setFrameShape(QFrame::NoFrame);
  scrollArea->setFocusPolicy(Qt::NoFocus);
  scrollArea->setWidgetResizable(true);
  scrollArea->setWidget(makeContainer(cardRow_));
  auto* column = makeColumn(this, 4);
  column->setContentsMargins(8, 4, 8, 0);
  column->addLayout(makeRow({new Label("Buffers", ColorRole::muted, Label::FontRole::heading), nullptr, pageLabel_,
                             page_, new Label("Shown", ColorRole::muted), order_}));
  column->addWidget(scrollArea, 1);
}

void BufferPanel::showStep(TimelinePtr timeline, Index step) {
  if (timeline != timeline_) {
    lineLengths_.clear();
    order_->setCurrentIndex(std::to_underlying(timeline->displayOrder));
  }
  timeline_ = std::move(timeline);
  step_ = step;
  const int pageCount = std::min<Index>(timeline_->countPages(step), std::numeric_limits<int>::max());
  const int firstPage = timeline_->capture.run ? 1 : 0;
  pageLabel_->showText(pageCount == 1 ? "" : firstPage == 1 ? "Page" : "Batch index");
  page_->setVisible(pageCount > 1);
  {
    const QSignalBlocker blocker(page_);
    page_->setRange(firstPage, pageCount - 1 + firstPage);
    page_->setSuffix(firstPage == 1 ? QString(" of %1").arg(pageCount) : QString());
  }
  loadBuffers();
}

/// One load runs at a time, so that holding an arrow key skips steps.
void BufferPanel::loadBuffers() {
  isOutdated_ = isLoading_;
  if (std::exchange(isLoading_, true)) return;
  const auto finishLoad = [this](std::vector<StepBuffer> buffers, const QString& message) {
    isLoading_ = false;
    if (isOutdated_) return loadBuffers();
    buffers_ = std::move(buffers);
    message_->showText(buffers_.empty() ? message : QString());
    showBuffers();
  };
  runInBackground(
      this,
      [finishLoad, timeline = timeline_, step = step_, page = page_->value() - page_->minimum()] {
        return [finishLoad, buffers = timeline->loadBuffers(step, page)] {
          finishLoad(buffers, "This step reads and writes no buffer.");
        };
      },
      [finishLoad](const QString& message) { finishLoad({}, "No buffer is shown: " + message + "."); });
}

void BufferPanel::showBuffers() {
  if (isLoading_) return;
  while (cards_.size() < buffers_.size()) {
    cards_.push_back(new StepBufferCard(onStepLinked_, [this](Index buffer, Index lineLength) {
      lineLengths_[buffer] = lineLength;
      showBuffers();
    }));
    cardRow_->addWidget(cards_.back());
  }
  QWidget* previous = order_;
  for (std::size_t index = 0; index < cards_.size(); ++index) {
    cards_[index]->setVisible(index < buffers_.size());
    if (index >= buffers_.size()) continue;
    const StepBuffer& buffer = buffers_[index];
    const auto chosen = lineLengths_.find(buffer.index);
    cards_[index]->showBuffer(*timeline_, buffer, static_cast<Order>(order_->currentIndex()),
                              chosen == lineLengths_.end() ? buffer.lineLength : chosen->second);
    cardRow_->setStretchFactor(cards_[index], buffer.isWritten ? 2 : 1);
    previous = cards_[index]->chainTabStops(previous);
  }
}

}  // namespace blascope
