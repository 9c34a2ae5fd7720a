#include "ui/panes/kernel/access_pane.h"

#include <fmt/core.h>

#include <QApplication>
#include <QFrame>
#include <QKeyEvent>
#include <QShortcut>
#include <QSpinBox>
#include <algorithm>
#include <cmath>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/kernel/access_list.h"
#include "ui/panes/kernel/access_style.h"
#include "ui/panes/kernel/footprint_view.h"
#include "ui/panes/kernel/request_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/index_spin_box.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

constexpr int slowReplayMs = 300;

QWidget* makeSurfacePanel(std::initializer_list<QWidget*> widgets, QWidget* stretched) {
  auto* panel = new QFrame;
  panel->setFrameShape(QFrame::StyledPanel);
  panel->setBackgroundRole(QPalette::Base);
  panel->setAutoFillBackground(true);
  auto* column = makeColumn(panel, 3);
  column->setContentsMargins(8, 6, 8, 6);
  for (QWidget* widget : widgets) column->addWidget(widget, widget == stretched ? 1 : 0);
  return panel;
}

QString formatPhase(int phase, int phaseCount) {
  return phase == 0 ? QString("before barrier 1 of %1").arg(phaseCount - 1)
                    : QString("after barrier %1 of %2").arg(phase).arg(phaseCount - 1);
}

}  // namespace

AccessPane::AccessPane(Session& session)
    : session_(session),
      launchBox_(makeIndexSpinBox("Launch", "Which launch to replay")),
      blockBoxes_{makeIndexSpinBox("Block x", "blockIdx.x of the block to replay"),
                  makeIndexSpinBox("Block y", "blockIdx.y of the block to replay"),
                  makeIndexSpinBox("Block z", "blockIdx.z of the block to replay")},
      warpBox_(makeIndexSpinBox("Warp", "Which 32 threads of the block to show")),
      requestBox_(makeIndexSpinBox("Request", "Which of this warp's executions of the access to show")),
      previousPhaseButton_(
          makeToolButton("‹", "Go back one barrier ([)", [this] { selectPhase(selection_.phase - 1); })),
      nextPhaseButton_(makeToolButton("›", "Run the block past its next barrier (])",
                                      [this] { selectPhase(selection_.phase + 1); })),
      replayButton_(makePushButton({}, {}, [this] { isReplaying_ ? cancelReplay() : replayBlock(); })),
      phaseLabel_(new Label),
      statusLabel_(new Label({}, ColorRole::muted)),
      headlineLabel_((new Label({}, ColorRole::normal, Label::FontRole::strong))->enableWordWrap()),
      laneLabel_((new Label({}, ColorRole::muted))->enableWordWrap()),
      list_(new AccessList([this](int siteIndex) { selectSite(siteIndex); })),
      footprintView_(new FootprintView([this](int objectIndex) {
        selectSite(block_->findWorstSite([&](const auto& site) { return site.objectIndex == objectIndex; }));
      })),
      requestView_(new RequestView([this](int lane) { showLane(lane); })) {
  layOutWidgets();
  connectControls();
}

void AccessPane::layOutWidgets() {
  previousPhaseButton_->setAccessibleName("Previous barrier");
  new QShortcut(Qt::Key_BracketLeft, previousPhaseButton_, previousPhaseButton_, &QToolButton::click);
  nextPhaseButton_->setAccessibleName("Next barrier");
  new QShortcut(Qt::Key_BracketRight, nextPhaseButton_, nextPhaseButton_, &QToolButton::click);
  headlineLabel_->setAccessibleName("Request summary");
  laneLabel_->setAccessibleName("Lane");
  statusLabel_->setAccessibleName("Replay status");
  replayButton_->hide();
  phaseControls_ = makeContainer(makeRow({previousPhaseButton_, phaseLabel_, nextPhaseButton_}));
  phaseControls_->hide();
  auto* body = makeRow({list_, makeSurfacePanel({footprintView_}, footprintView_)});
  list_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  body->setStretch(0, 1);
  body->setStretch(1, 1);
  auto* column = makeColumn(this);
  column->setContentsMargins(12, 6, 12, 10);
  column->addLayout(makeRow({launchBox_, blockBoxes_[0], blockBoxes_[1], blockBoxes_[2], warpBox_, requestBox_,
                             phaseControls_, nullptr, replayButton_}));
  column->addLayout(body, 3);
  column->addWidget(
      makeSurfacePanel({headlineLabel_, requestView_, makeContainer(makeRow({laneLabel_, statusLabel_}, laneLabel_))},
                       requestView_),
      2);
  setFocusProxy(list_);
  orderTabsByLayout(this);
}

void AccessPane::connectControls() {
  for (QSpinBox* box : {launchBox_, blockBoxes_[0], blockBoxes_[1], blockBoxes_[2]})
    connect(box, &QSpinBox::valueChanged, this, &AccessPane::selectBlockFromControls);
  connect(warpBox_, &QSpinBox::valueChanged, this, [this](int warp) {
    selection_.warp = warp;
    showSelection();
  });
  connect(requestBox_, &QSpinBox::valueChanged, this, [this](int number) {
    selection_.ordinal = number - 1;
    showSelection();
  });
  addThemeListener(this, [this] {
    scaleFonts();
    showSelection();
  });
  slowReplayTimer_.setSingleShot(true);
  slowReplayTimer_.callOnTimeout(this, [this] {
    statusLabel_->setText("Replaying the block…");
    replayButton_->setText("Cancel replay");
    replayButton_->show();
  });
  connect(&session_, &Session::outcomeChanged, this, &AccessPane::syncWithSession);
  connect(&session_, &Session::elementChanged, this, &AccessPane::syncWithSession);
  connect(&session_, &Session::stateChanged, this, [this] { setEnabled(!session_.isStale()); });
  connect(&session_.getDocument(), &Document::replaced, this, [this] {
    followedElement_.reset();
    launchBlock_ = {};
    outcome_.reset();
    replayer_.reset();
    showMessage({});
  });
}

void AccessPane::scaleFonts() {
  QFont viewFont = QApplication::font();
  const double lineHeight = QFontMetricsF(viewFont).height();
  const double scale = std::clamp(std::min(width() / (70 * lineHeight), height() / (42 * lineHeight)), 1.0, 1.5);
  viewFont.setPointSizeF(viewFont.pointSizeF() * std::floor(scale * 10) / 10);
  for (QWidget* view : std::array<QWidget*, 4>{list_, footprintView_, requestView_, laneLabel_})
    view->setFont(viewFont);
  headlineLabel_->setFont(makeBoldFont(viewFont));
}

void AccessPane::showEvent(QShowEvent* /*event*/) { syncWithSession(); }

void AccessPane::hideEvent(QHideEvent* /*event*/) {
  if (!isReplaying_) return;
  replayer_.cancel();
  outcome_.reset();
}

void AccessPane::keyPressEvent(QKeyEvent* event) {
  if (!isReplaying_ || event->key() != Qt::Key_Escape) return event->ignore();
  cancelReplay();
}

void AccessPane::syncWithSession() {
  const CheckResultPtr& outcome = session_.getOutcome();
  const bool isNewOutcome = outcome != outcome_;
  if (isNewOutcome) {
    outcome_.reset();
    replayer_.reset();
  }
  if (!isVisible()) {
    if (isNewOutcome && block_) showMessage({});  // The block's trace would keep the old outcome's memory alive.
    return;
  }
  if (!outcome || !outcome->kernel)
    return showMessage("When the code launches a kernel, this shows what each warp reads and writes.");
  if (outcome->isProvisional || (!followedElement_ && !session_.isOutcomeCurrent())) return;
  outcome_ = outcome;
  const LaunchBlock previousBlock = launchBlock_;
  if (const auto focused = session_.getFocusedElement();
      focused && std::exchange(followedElement_, session_.getSelectedElement()) != session_.getSelectedElement()) {
    const auto& [output, element] = *followedElement_;
    const int operand = outcome->outputs[output].operand;
    const View& view = outcome->resolved->operands[operand].view;
    const auto writers = view.isStored(element.row, element.col)
                             ? findWriters(*outcome, operand, view.getAddress(element))
                             : std::nullopt;
    if (writers && !writers->firstWriters.empty())
      launchBlock_ = {writers->step, writers->firstWriters[0].thread.block};
  }
  if (isNewOutcome || launchBlock_ != previousBlock) replayBlock();
}

void AccessPane::selectBlockFromControls() {
  if (!outcome_) return;
  launchBlock_ = {outcome_->kernel->launchSteps[launchBox_->value() - 1],
                  {blockBoxes_[0]->value(), blockBoxes_[1]->value(), blockBoxes_[2]->value()}};
  replayBlock();
}

void AccessPane::updateBlockControls() {
  const std::vector<int>& steps = outcome_->kernel->launchSteps;
  const auto step = std::ranges::lower_bound(steps, std::min(launchBlock_.step, steps.back()));
  launchBlock_.step = *step;
  showIndexRange(launchBox_, 1, std::ssize(steps), step - steps.begin() + 1);
  launchBox_->setSuffix(" of " + toQString(formatInteger(std::ssize(steps))));
  for (std::size_t axis = 0; axis < blockBoxes_.size(); ++axis) {
    const Index count = std::max<Index>(getLaunch().grid[axis], 1);
    launchBlock_.block[axis] = std::min(launchBlock_.block[axis], count - 1);
    showIndexRange(blockBoxes_[axis], 0, count, launchBlock_.block[axis]);
  }
}

void AccessPane::replayBlock() {
  if (!outcome_) return;
  updateBlockControls();
  replayer_.cancel();
  isReplaying_ = true;
  slowReplayTimer_.start(slowReplayMs);
  replayer_.post(
      outcome_,
      [this, resolved = outcome_->resolved, launchBlock = launchBlock_](inspect::KernelTracer& tracer,
                                                                        const TaskContext& task) {
        const inspect::KernelTracePtr trace = tracer.traceBlock(launchBlock, task);
        return std::bind_front(&AccessPane::showBlock, this,
                               std::make_shared<const inspect::BlockAccesses>(
                                   inspect::summarizeBlockAccesses(*resolved, {trace, &trace->getBlockTrace()}, task)));
      },
      [this](const QString& message) { showMessage("The block cannot be replayed: " + message); });
}

void AccessPane::cancelReplay() {
  replayer_.cancel();
  showMessage("The replay was cancelled.");
  replayButton_->setText("Replay");
  replayButton_->show();
}

void AccessPane::showMessage(const QString& text) {
  isReplaying_ = false;
  slowReplayTimer_.stop();
  block_.reset();
  blockCase_.reset();
  selection_ = {};
  for (QWidget* control : std::array<QWidget*, 4>{warpBox_, requestBox_, phaseControls_, replayButton_})
    control->hide();
  list_->showSource(toQString(session_.getDocument().getCase().kernel), nullptr);
  footprintView_->setContent({});
  requestView_->setRequest({}, false);
  statusLabel_->clear();
  laneLabel_->clear();
  headlineLabel_->setColorRole(ColorRole::muted);
  headlineLabel_->setText(text);
}

void AccessPane::showBlock(std::shared_ptr<const inspect::BlockAccesses> block) {
  if (block->sites.empty()) return showMessage("This block accesses neither global nor shared memory.");
  isReplaying_ = false;
  slowReplayTimer_.stop();
  replayButton_->hide();
  statusLabel_->setText(block->trace->isAccessListTruncated
                            ? toQString("First " + formatCount(std::ssize(block->trace->accesses), "request") + " only")
                            : "Simulated on the CPU");
  // The same access stays selected in another block, and after an edit.
  int siteIndex = -1;
  if (block_) {
    const inspect::AccessSite& previous = block_->sites[selection_.site];
    siteIndex = block->findWorstSite([&](const inspect::AccessSite& site) {
      return site.line == previous.line && site.access == previous.access && site.objectIndex == previous.objectIndex;
    });
  }
  block_ = std::move(block);
  blockCase_ = outcome_->resolved;
  blockSize_ = getLaunch().block;
  list_->showSource(toQString(blockCase_->source.kernel), block_.get());
  selectSite(siteIndex >= 0 ? siteIndex : block_->findWorstSite([](const auto&) { return true; }));
}

void AccessPane::selectSite(int siteIndex) {
  const inspect::AccessSite& site = block_->sites[siteIndex];
  const inspect::Request* request = std::ranges::max(site.requests, {}, [&](const inspect::Request* candidate) {
    // A request that is cheaper than the mean may not show why the site is rated poorly.
    const bool isTypical =
        site.cost.getExcess() == 0 || candidate->transactionCount >= site.cost.getTransactionsPerRequest();
    return std::tuple(candidate->interval == selection_.phase, isTypical, candidate->warp == selection_.warp,
                      candidate->transactionCount);
  });
  const auto requests = site.findRequests(request->interval, request->warp);
  selection_ = {siteIndex, request->interval, request->warp,
                static_cast<int>(std::ranges::find(requests, request) - requests.begin())};
  showSelection();
}

void AccessPane::selectPhase(int phase) {
  if (!block_) return;
  selection_.phase = std::clamp(phase, 0, block_->phaseCount - 1);
  const auto isInPhase = [&](const inspect::AccessSite& site) {
    return !site.getPhaseRequests(selection_.phase).empty();
  };
  const int siteIndex = isInPhase(block_->sites[selection_.site]) ? selection_.site : block_->findWorstSite(isInPhase);
  siteIndex >= 0 ? selectSite(siteIndex) : showSelection();
}

const inspect::Request* AccessPane::findRequest(const inspect::AccessSite& site) const {
  const auto requests = site.findRequests(selection_.phase, selection_.warp);
  return requests.empty() ? nullptr : requests[std::min<Index>(selection_.ordinal, std::ssize(requests) - 1)];
}

void AccessPane::showSelection() {
  if (!block_) return;
  const inspect::AccessSite& site = block_->sites[selection_.site];
  const Index requestCount = std::ssize(site.findRequests(selection_.phase, selection_.warp));
  selection_.ordinal = static_cast<int>(std::max<Index>(0, std::min<Index>(selection_.ordinal, requestCount - 1)));
  showIndexRange(warpBox_, 0, ceilDiv(getVolume(blockSize_), inspect::warpSize), selection_.warp);
  showIndexRange(requestBox_, 1, requestCount, selection_.ordinal + 1);
  requestBox_->setSuffix(" of " + toQString(formatInteger(requestCount)));
  phaseControls_->setVisible(block_->phaseCount > 1);
  phaseLabel_->setText(formatPhase(selection_.phase, block_->phaseCount));
  list_->showSelection(*block_, selection_.site, selection_.phase);

  const inspect::Request* request = findRequest(site);
  FootprintView::Content content{blockCase_, block_, selection_.phase};
  if (request) content.requests.push_back(request);
  for (const inspect::AccessSite& other : block_->sites)
    if (const auto* otherRequest = request && &other != &site && other.line == site.line ? findRequest(other) : nullptr)
      content.requests.push_back(otherRequest);
  footprintView_->setContent(std::move(content));
  requestView_->setRequest(request ? std::optional(*request) : std::nullopt, site.isShared);

  const std::string subject = fmt::format("Line {}, {} {}, warp {}: ", site.line, getAccessName(site.access),
                                          block_->footprints.at(site.objectIndex).grid.name, selection_.warp);
  headlineLabel_->setColorRole(request ? getCostColorRole(inspect::computeRequestCost(*request, site.isShared))
                                       : ColorRole::muted);
  headlineLabel_->setText(toQString(
      subject + (request ? inspect::describeRequestCost(*request, site.isShared) : "no request in this phase.")));
  scaleFonts();  // A change of colour resets a label's font.
  showLane(requestView_->getLane());
}

void AccessPane::showLane(int lane) {
  footprintView_->setHighlightedLane(lane);
  const inspect::Request* request = block_ ? findRequest(block_->sites[selection_.site]) : nullptr;
  if (!request) return laneLabel_->clear();
  const bool isShared = block_->sites[selection_.site].isShared;
  if (lane < 0)
    return laneLabel_->setText(isShared ? "In one wavefront, each bank serves one 4-byte word."
                                        : "Whole sectors are moved. Hatched bytes are not used.");
  const Index thread = Index{inspect::warpSize} * request->warp + lane, byte = request->offsets[lane];
  std::string text = fmt::format("Lane {}, threadIdx ({}, {}, {}): ", lane, thread % blockSize_[0],
                                 thread / blockSize_[0] % blockSize_[1], thread / blockSize_[0] / blockSize_[1]);
  const inspect::ArrayGrid& grid = block_->footprints.at(request->objectIndex).grid;
  if ((request->lanes >> lane & 1) == 0)
    text = fmt::format("Lane {} makes no valid access in this request.", lane);
  else if (isShared)
    text += fmt::format("{}, in bank {}, served by wavefront {}.", formatArrayLocation(*blockCase_, grid, byte),
                        byte / inspect::bankSize % inspect::bankCount, inspect::assignWavefronts(*request)[lane] + 1);
  else
    text += fmt::format("{}, at byte {}, in the array's sector {}.", formatArrayLocation(*blockCase_, grid, byte),
                        formatInteger(byte), formatInteger(byte / inspect::sectorSize));
  laneLabel_->setText(toQString(text));
  requestView_->setAccessibleDescription(laneLabel_->text());
}

}  // namespace blascope
