#pragma once

#include <QWidget>
#include <functional>

class QMenu;
class QToolButton;

namespace blascope {

class CaseWindow;
class TimelinePane;

/// The window's central widget, which shows either the case or the last timeline that was opened.
class TimelineHost : public QWidget {
 public:
  TimelineHost(QWidget* casePage, CaseWindow& window);
  static TimelineHost& getHost(const CaseWindow& window);

  /// Neither runs anything.
  void openCapture(const QString& path);
  void openProgram(const QString& path, std::function<void()> onImport);
  void closeTimeline();

  void showCase();
  void showTimeline();
  /// The name of the timeline's file while it is shown, else empty.
  QString getShownFileName() const;
  /// Adds the Open Capture and Back to the Capture commands.
  void addCommands(QMenu* menu);

  std::function<void()> onPageChanged = [] {};

 private:
  TimelinePane& replaceTimeline(const QString& path);
  void setTimelineVisible(bool isVisible);

  CaseWindow& window_;
  QWidget* casePage_;
  TimelinePane* timeline_ = nullptr;
  QString fileName_;
  QToolButton* backButton_;
};

}  // namespace blascope
