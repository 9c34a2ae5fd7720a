#pragma once

#include <QWidget>
#include <map>

#include "ui/timeline/timeline.h"

class QComboBox;
class QHBoxLayout;
class QSpinBox;

namespace blascope {

class Label;
class StepBufferCard;

/// The buffers of one step as heatmaps, before and after it. They are loaded on another thread.
class BufferPanel : public QWidget {
 public:
  /// `onStepLinked` receives the step of a link to a buffer's last writer.
  explicit BufferPanel(std::function<void(Index step)> onStepLinked);

  void showStep(TimelinePtr timeline, Index step);

 private:
  void loadBuffers();
  void showBuffers();

  std::function<void(Index)> onStepLinked_;
  TimelinePtr timeline_;
  Index step_ = 0;
  std::vector<StepBuffer> buffers_;
  std::map<Index, Index> lineLengths_;  ///< The user's choices, by buffer index.
  bool isLoading_ = false, isOutdated_ = false;

  Label *pageLabel_, *message_;
  QSpinBox* page_;
  QComboBox* order_;
  QHBoxLayout* cardRow_;
  std::vector<StepBufferCard*> cards_;
};

}  // namespace blascope
