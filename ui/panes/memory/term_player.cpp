#include "ui/panes/memory/term_player.h"

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"

namespace blascope {

constexpr int termIntervalMs = 900, fastIntervalMs = 120;
/// A sum of more than `maxSlowTerms` is played faster, and one of more than `maxFrames` skips terms.
constexpr Index maxSlowTerms = 12, maxFrames = 80;

TermPlayer::TermPlayer(ElementFocus& focus, std::function<bool()> showNextStep)
    : focus_(focus),
      showNextStep_(std::move(showNextStep)),
      playButton_(makeToolButton("▶ Play", "Play how this element is summed, term by term (F7)",
                                 [this] { setPlaying(!timer_.isActive()); })) {
  playButton_->setShortcut(Qt::Key_F7);
  playButton_->setAccessibleName("Play");
  slider_->setAccessibleName("Term");
  slider_->setFixedWidth(90);
  auto* backButton = makeToolButton("‹", "The term before", [this] {
    seekToTerm(focus_.getTerm() == ElementFocus::allTerms ? getTermCount() - 1 : focus_.getTerm() - 1);
  });
  auto* forwardButton = makeToolButton("›", "The next term", [this] { seekToTerm(focus_.getTerm() + 1); });
  backButton->setAccessibleName("Previous term");
  forwardButton->setAccessibleName("Next term");
  auto* row = makeRow({positionLabel_, backButton, slider_, forwardButton, playButton_});
  row->setSpacing(2);
  setLayout(row);
  connect(slider_, &QSlider::valueChanged, this, [this](int term) { focus_.setTerm(term); });
  connect(&timer_, &QTimer::timeout, this, &TermPlayer::advanceTerm);
  connect(&focus.getSession(), &Session::outcomeChanged, this, [this] { setPlaying(false); });
}

Index TermPlayer::getTermCount() const {
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  return focused ? focused->getTermCount() : 0;
}

void TermPlayer::seekToTerm(Index term) {
  setPlaying(false);
  focus_.setTerm(term < getTermCount() ? term : ElementFocus::allTerms);
}

void TermPlayer::setPlaying(bool playing) {
  playButton_->setText(playing ? "■ Stop" : "▶ Play");
  if (!playing) return timer_.stop();
  timer_.start(getTermCount() <= maxSlowTerms ? termIntervalMs : fastIntervalMs);
  advanceTerm();
}

void TermPlayer::advanceTerm() {
  const Index term = focus_.getTerm(), lastTerm = getTermCount() - 1;
  if (term < lastTerm)
    return focus_.setTerm(term < 0 ? 0 : std::min(lastTerm, term + ceilDiv(getTermCount(), maxFrames)));
  if (showNextStep_()) return focus_.setTerm(0);
  seekToTerm(ElementFocus::allTerms);
}

void TermPlayer::updateControls() {
  const Index termCount = getTermCount(), term = focus_.getTerm();
  setEnabled(termCount > 0);
  const QSignalBlocker blocker(slider_);
  slider_->setRange(ElementFocus::allTerms,
                    static_cast<int>(std::min<Index>(termCount - 1, std::numeric_limits<int>::max() - 1)));
  slider_->setValue(static_cast<int>(term));
  positionLabel_->setText(toQString(term == ElementFocus::allTerms
                                        ? formatCount(termCount, "term")
                                        : "term " + formatInteger(term + 1) + " of " + formatInteger(termCount)));
}

void TermPlayer::hideEvent(QHideEvent* /*event*/) { seekToTerm(ElementFocus::allTerms); }

}  // namespace blascope
