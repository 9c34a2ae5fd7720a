#include "ui/panes/memory/buffer_card.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "engine/core/base/text.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

constexpr int cardPadding = 4;

std::string formatAllocation(const inspect::MemoryMap& map, bool isExecuted) {
  const ResolvedOperand& storage = map.getOperand();
  std::string text = formatByteSize(storage.allocBytes) + (storage.memory == MemorySpace::host ? " on the host"
                                                           : map.isAfterStep()                 ? ""
                                                                                               : " on the device");
  if (storage.isInitialized && storage.uploadBytes < std::min(storage.requiredBytes, storage.allocBytes))
    text += ", " + formatByteSize(storage.uploadBytes) + " copied";
  if (!map.isAfterStep() || !isExecuted) return text;
  return text + (map.getLaunchAccess() ? ", after the launch" : ", after the call");
}

/// "read on line 4, written on line 7"
std::string formatLaunchLines(const KernelOperandAccess& access) {
  std::vector<std::string> parts;
  if (access.readLine > 0) parts.push_back(fmt::format("read on line {}", access.readLine));
  if (access.writeLine > 0) parts.push_back(fmt::format("written on line {}", access.writeLine));
  return joinStrings(parts, ", ");
}

}  // namespace

BufferCard::BufferCard(ElementFocus& focus, std::function<void(const QString&)> showStatus)
    : focus_(focus),
      showStatus_(std::move(showStatus)),
      storedGrid_(new LayoutGrid(LayoutGrid::Side::stored, makeCallbacks())),
      strip_(new StripView(makeCallbacks())),
      readGrid_(new LayoutGrid(LayoutGrid::Side::call, makeCallbacks())) {
  for (QWidget* view : std::array<QWidget*, 3>{storedGrid_, strip_, readGrid_}) view->setParent(this);
}

MemoryView::Callbacks BufferCard::makeCallbacks() {
  return {[this] { return getHighlights(); }, [this](Range bytes) { setHoveredBytes(bytes); },
          [this](Range bytes) { selectBytes(bytes); }};
}

std::array<int, 4> BufferCard::computeColumnEdges(int width) {
  return {0, width * 30 / 100, width - width * 30 / 100, width};
}

QSize BufferCard::sizeHint() const {
  const int lineHeight = fontMetrics().height();
  return {400, lineHeight + 2 * cardPadding +
                   std::max({storedGrid_->getPreferredHeight(), readGrid_->getPreferredHeight(), 4 * lineHeight + 2})};
}

QSize BufferCard::minimumSizeHint() const {
  return {300, std::min(sizeHint().height(), 6 * fontMetrics().height() + 2 * cardPadding)};
}

void BufferCard::setMap(MapPtr map, const inspect::ArgumentAssessment& assessment) {
  map_ = std::move(map);
  hoveredBytes_ = {};
  strip_->setMap(map_);
  if (!map_) {
    for (LayoutGrid* grid : {storedGrid_, readGrid_}) grid->setView(nullptr, {}, 0);
    return;
  }
  const inspect::MemoryReplay& replay = map_->getReplay();
  const inspect::ArrayArgument& argument = map_->getArgument();
  const ResolvedOperand& storage = map_->getOperand();
  auto issues = inspect::formatMemoryErrors(replay, argument);
  const bool isExecuted = replay.isStepExecuted(argument.step);
  if (storage.isAssigned && storage.downloadBytes < std::min(storage.requiredBytes, storage.allocBytes))
    issues.push_back("only " + formatByteSize(storage.downloadBytes) + " copied back");
  captions_ = {toQString(inspect::formatStoredLayout(replay.getResolvedCase(), argument.operand)),
               toQString(formatAllocation(*map_, isExecuted))};
  if (!issues.empty()) {
    captions_.memory = toQString(formatByteSize(storage.allocBytes) + "  ·  " + joinStrings(issues, "; "));
    captions_.memoryColorRole = ColorRole::error;
  }
  if (argument.parameter) {
    const char* verb = argument.writes ? "written" : argument.reads ? "read" : "passed";
    captions_.call = QString("%1 as %2: %3")
                         .arg(verb, toQString(getName(argument.parameter->pointer)),
                              toQString(inspect::formatAccessedLayout(replay.getResolvedCase(), argument)));
  }
  if (map_->getLaunchAccess()) captions_.call = toQString(formatLaunchLines(*map_->getLaunchAccess()));
  showAssessment(assessment);

  const QString title = toQString(storage.name);
  setAccessibleName("Memory of " + title);
  storedGrid_->setAccessibleName(title + " as you stored it");
  strip_->setAccessibleName(title + " in memory");
  readGrid_->setAccessibleName(title +
                               (map_->getLaunchAccess() ? " as the kernel accesses it" : " as the call reads it"));
  showBatchEntry(computeBatchIndex());
  updateGeometry();
}

void BufferCard::showAssessment(const inspect::ArgumentAssessment& assessment) {
  const inspect::MemoryReplay& replay = map_->getReplay();
  const int step = map_->getArgument().step;
  using enum inspect::ArgumentAssessment::Kind;
  const auto& [kind, text] = assessment;
  captions_.relationColorRole = kind == correct     ? ColorRole::success
                                : kind == incorrect ? ColorRole::error
                                : kind == suspect   ? ColorRole::warning
                                                    : ColorRole::muted;
  if (captions_.relationColorRole == ColorRole::success && captions_.memoryColorRole == ColorRole::error)
    captions_.relationColorRole = ColorRole::muted;
  const bool isNoOp = step < replay.getStepCount() && !replay.isLaunch(step) && replay.getEffects(step).empty();
  const char* glyph = captions_.relationColorRole == ColorRole::error     ? "✗ "
                      : captions_.relationColorRole == ColorRole::success ? "✓ "
                                                                          : "";
  captions_.layoutRelation = isNoOp ? "the call returns immediately, and accesses nothing"
                                    : glyph + toQString(text) + (kind == unused ? "" : "  →");

  setAccessibleDescription(
      QStringList{captions_.stored, captions_.memory, captions_.call, captions_.layoutRelation}.join('\n'));
}

Index BufferCard::computeBatchIndex() const {
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  if (!focused) return 0;
  if (!focused->write || focused->write->step != map_->getArgument().step)
    return focused->explanation.target.index->batchIndex;
  return focused->write->elementIndex.batchIndex +
         (focused->write->effect - map_->getReplay().getEffects(focused->write->step).data());
}

void BufferCard::showBatchEntry(Index batchIndex) {
  batchIndex_ = batchIndex;
  const inspect::ArrayArgument& argument = map_->getArgument();
  const bool isOutsideBatch = batchIndex >= argument.getBatchCount() && argument.getBatchCount() > 1;
  const Index callBatchIndex = isOutsideBatch ? -1 : std::min(batchIndex, argument.getBatchCount() - 1);
  View callView = callBatchIndex < 0 ? View{.shape = {1, 0, 0}} : argument.getView(callBatchIndex);
  if (argument.writes) callView.mirror = Mirror::none;  // The other triangle is not written.
  if (!map_->getLaunchAccess()) readGrid_->setView(map_, callView, callBatchIndex);

  View view = map_->getOperand().view;
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  const Index storedBatchIndex =
      std::max<Index>(0, std::min(focused ? focused->explanation.target.index->batchIndex : 0, view.shape.batch - 1));
  view.origin += storedBatchIndex * view.batchStride * getElementSize(view.type);
  view.shape.batch = std::min<Index>(view.shape.batch, 1);
  storedGrid_->setView(map_, view, storedBatchIndex);
  if (map_->getLaunchAccess()) readGrid_->setView(map_, view, storedBatchIndex);
  storedBatchIndex_ = focused ? focused->explanation.target.index->batchIndex : 0;
  update();
}

void BufferCard::syncWithFocus() {
  if (!map_) return;
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  if (const Index batchIndex = computeBatchIndex();
      batchIndex != batchIndex_ || (focused && focused->explanation.target.index->batchIndex != storedBatchIndex_))
    showBatchEntry(batchIndex);
  if (map_->getLaunchAccess()) {
    const CheckResult& outcome = map_->getReplay().getCheckResult();
    const bool hasInputs = focused && focused->kernelInputs && focused->getStep() == map_->getArgument().step;
    showAssessment(inspect::assessLaunchOperand(
        outcome, map_->getArgument().operand, hasInputs ? focused->kernelInputs.get() : nullptr,
        hasInputs ? inspect::formatElementLocation(*outcome.resolved, focused->explanation.target) : ""));
  }
  update();
}

void BufferCard::zoomTo(Index byte) {
  for (MemoryView* view : std::array<MemoryView*, 3>{storedGrid_, strip_, readGrid_}) view->zoomTo(byte);
}

void BufferCard::zoomToFit() {
  for (MemoryView* view : std::array<MemoryView*, 3>{storedGrid_, strip_, readGrid_}) view->zoomToFit();
}

ByteHighlights BufferCard::getHighlights() const {
  ByteHighlights highlights{.hovered = hoveredBytes_};
  const inspect::ArrayArgument& argument = map_->getArgument();
  if (const ElementFocus::FocusedExplanation* focused = focus_.getExplanation()) {
    highlights.expected = focused->expected;
    if (focused->getStep() == argument.step) highlights.read = focused->read;
    if (focused->explanation.target.operand == argument.operand)
      highlights.target = focused->explanation.target.getByteRange();
  }
  if (const Finding* finding = focus_.getSession().getSelectedFinding();
      finding && finding->operand == argument.operand)
    highlights.finding = finding->bytes.empty() ? Range{0, map_->getOperand().allocBytes} : finding->bytes;
  return highlights;
}

std::optional<OutputElement> BufferCard::findOutputElement(Range bytes) const {
  const auto& outputs = map_->getReplay().getCheckResult().outputs;
  const auto output = std::ranges::find(outputs, map_->getArgument().operand, &Comparison::operand);
  const auto element = inspect::Region::fromView(map_->getOperand().view).findElement(bytes);
  if (output == outputs.end() || !element) return {};
  return OutputElement{static_cast<int>(output - outputs.begin()), *element};
}

void BufferCard::setHoveredBytes(Range bytes) {
  if (!map_ || std::exchange(hoveredBytes_, bytes) == bytes) return;
  const Index size = map_->getElementSize();
  showStatus_(bytes.empty() ? QString()
                            : describeElements(*map_, {inspect::floorDiv(bytes.begin, size),
                                                       inspect::floorDiv(bytes.end - 1, size) + 1}));
  Session& session = focus_.getSession();
  const auto output = findOutputElement(bytes);
  session.setHoveredElement(
      output && output->output == session.getSelectedElement().output ? std::optional(output->element) : std::nullopt);
  update();
}

void BufferCard::selectBytes(Range bytes) {
  if (const auto output = map_ ? findOutputElement(bytes) : std::nullopt) focus_.getSession().selectElement(*output);
}

void BufferCard::layOutViews() {
  const auto edges = computeColumnEdges(width());
  const int lineHeight = fontMetrics().height();
  QFont textFont = font();
  textFont.setPointSizeF(textFont.pointSizeF() *
                         std::clamp(std::min(width() / (66.0 * lineHeight), height() / (10.0 * lineHeight)), 1.0, 1.4));
  for (QWidget* view : std::array<QWidget*, 3>{storedGrid_, strip_, readGrid_}) view->setFont(textFont);
  const int top = cardPadding + lineHeight, viewHeight = height() - top - cardPadding;
  storedGrid_->setGeometry(cardPadding, top, edges[1] - cardPadding, viewHeight);
  const int topOffset = std::clamp(viewHeight - 7 * lineHeight, 0,
                                   lineHeight);  // If there is enough height, the strip is level with the grids.
  strip_->setGeometry(edges[1] + 6, top + topOffset, edges[2] - edges[1] - 12, viewHeight - lineHeight - topOffset);
  readGrid_->setGeometry(edges[2], top, edges[3] - edges[2] - cardPadding, viewHeight);
}

void BufferCard::paintEvent(QPaintEvent* /*event*/) {
  if (!map_) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  const bool hasFinding = !getHighlights().finding.empty();
  painter.setPen(hasFinding ? QPen(getTheme().error, 2) : QPen(getTheme().border));
  painter.setBrush(getTheme().surface);
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);

  const auto edges = computeColumnEdges(width());
  const int lineHeight = fontMetrics().height();
  const auto drawCaption = [&](QRect rect, Qt::Alignment alignment, const QString& text, ColorRole colorRole,
                               bool isBold) {
    QFont textFont = makeBoldFont(font(), isBold);
    if (QFontMetrics(textFont).horizontalAdvance(text) > rect.width()) textFont = makeCellFont(textFont);
    painter.setFont(textFont);
    painter.setPen(getTheme().getColor(colorRole));
    QRect textBounds;
    painter.drawText(rect, alignment | Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(text, Qt::ElideMiddle, rect.width()), &textBounds);
    return textBounds;
  };
  const auto getHeadingRect = [&](int column) {
    return QRect(edges[column] + 8, cardPadding - 1, edges[column + 1] - edges[column] - 14, lineHeight);
  };
  const Shape& shape = map_->getOperand().view.shape;
  const QString batchSuffix = shape.batch > 1 ? QString("[%1]").arg(std::min(storedBatchIndex_, shape.batch - 1)) : "";
  QRect remainingRect = getHeadingRect(0);
  remainingRect.setLeft(drawCaption(remainingRect, Qt::AlignLeft, toQString(map_->getOperand().name) + batchSuffix,
                                    ColorRole::normal, true)
                            .right() +
                        8);
  drawCaption(remainingRect, Qt::AlignLeft, captions_.stored, ColorRole::muted, false);
  drawCaption(getHeadingRect(1), Qt::AlignHCenter, captions_.memory, captions_.memoryColorRole,
              captions_.memoryColorRole == ColorRole::error);
  drawCaption(getHeadingRect(2), Qt::AlignHCenter, captions_.call, ColorRole::muted, false);
  const int captionY =
      strip_->y() + static_cast<int>(strip_->getStrip().getBounds().bottom()) + 2 * strip_->fontMetrics().height();
  drawCaption(getHeadingRect(1).translated(6, std::min(captionY, height() - lineHeight - 2 * cardPadding + 1)),
              Qt::AlignRight, captions_.layoutRelation, captions_.relationColorRole,
              captions_.relationColorRole != ColorRole::muted);
}

bool BufferCard::event(QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::FontChange) layOutViews();
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* helpEvent = static_cast<QHelpEvent*>(event);
  if (!childAt(helpEvent->pos())) QToolTip::showText(helpEvent->globalPos(), toHtml(accessibleDescription()), this);
  return true;
}

}  // namespace blascope
