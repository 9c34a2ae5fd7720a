#pragma once

#include <QApplication>
#include <QScopedValueRollback>
#include <QTimer>
#include <map>

#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/error.h"
#include "engine/core/base/stopwatch.h"
#include "ui/widgets/matrix/matrix_view.h"
#include "ui/window/main_window.h"
#include "ui/window/screenshot.h"

namespace blascope {

/// The real window, with a timestamp for each step from an edit to its paint.
class TimedWindow : public QObject {
 public:
  using Timings = std::map<std::string, double>;
  /// Column names: milliseconds since the edit, then the engine's phase durations, then the view's.
  static constexpr std::array columns{"verdict", "painted",  "flushed",   "final_painted", "diagnosis",
                                      "edit",    "resolved", "previewed", "fill",          "reference",
                                      "model",   "compare",  "upload",    "compute",       "download",
                                      "picture", "colors",   "paint",     "longest_stall"};

  explicit TimedWindow(const DeviceChoice& device) : session(document, device), window(session) {
    connect(&session, &Session::resolved, this, [this] { recordEvent("resolved"); });
    connect(&session, &Session::previewChanged, this, [this] { recordEvent("previewed"); });
    connect(&session, &Session::diagnosed, this, [this] { recordEvent("diagnosis"); });
    connect(&session, &Session::outcomeChanged, this, [this] {
      if (!session.getOutcome()->isProvisional) recordEvent("verdict");
    });
    connect(view, &MatrixView::painted, this, [this] {
      if (!(session.isOutcomeCurrent() || session.isPreviewCurrent()) || !view->isContentRendered()) return;
      recordEvent("painted");
      if (!session.getPreviewOrOutcome()->isProvisional) recordEvent("final_painted");
      const MatrixView::Timings& costs = view->getTimings();
      timings_.insert({{"picture", costs.downsampleMs}, {"colors", costs.colorizeMs}, {"paint", costs.paintMs}});
    });
    tickTimer_.setTimerType(Qt::PreciseTimer);
    connect(&tickTimer_, &QTimer::timeout, this, [this] {
      timings_["longest_stall"] =
          std::max(timings_["longest_stall"], std::exchange(sinceTick_, {}).getElapsedMilliseconds());
    });
    tickTimer_.start(2);
    window.installEventFilter(this);
    window.resize(1920, 1080);
    window.show();
    waitUntil([&] { return timings_.contains("painted") || !session.getError().isEmpty(); });
  }

  static void waitUntil(const std::function<bool()>& isDone) {
    while (!isDone()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }

  void waitUntilIdle() const {
    for (int iteration = 0; iteration < 4; ++iteration) {
      waitUntil([&] { return isIdle(window); });
      QApplication::processEvents();
    }
    if (!session.getError().isEmpty()) throw InputError("{}", session.getError().toStdString());
  }

  template <class Widget>
  Widget& findWidget(const QString& accessibleName) const {
    for (Widget* widget : window.findChildren<Widget*>())
      if (widget->accessibleName() == accessibleName) return *widget;
    throw InputError("no widget is named {}", accessibleName.toStdString());
  }

  void loadCase(const Case& source) {
    document.reset(source);
    waitUntilIdle();
  }

  Timings timeEdit(const std::function<void(Case&)>& change) {
    timings_.clear();
    sinceEdit_ = sinceTick_ = {};
    document.edit("Edit", change);
    recordEvent("edit");
    waitUntilIdle();
    const PhaseTimes& times = session.getOutcome()->times;
    timings_.insert({{"fill", times.fill},
                     {"reference", times.isReferenceCached ? 0 : times.reference},
                     {"model", times.model},
                     {"compare", times.compare},
                     {"upload", times.device.upload},
                     {"compute", times.device.compute},
                     {"download", times.device.download}});
    maxStallMs = std::max(maxStallMs, timings_["longest_stall"]);
    return timings_;
  }

  Document document{makeDefaultCase()};
  Session session;
  MainWindow window;
  MatrixView* view = &findWidget<MatrixView>("Results");
  double maxStallMs = 0;

 private:
  /// Records the end of the frame in which the heatmap was painted.
  bool eventFilter(QObject* receiver, QEvent* event) override {
    if (event->type() != QEvent::UpdateRequest || isForwardingEvent_) return false;
    const QScopedValueRollback forwarding(isForwardingEvent_, true);
    QApplication::sendEvent(receiver, event);
    if (timings_.contains("painted")) recordEvent("flushed");
    return true;
  }

  void recordEvent(const char* eventName) { timings_.emplace(eventName, sinceEdit_.getElapsedMilliseconds()); }

  bool isForwardingEvent_ = false;
  QTimer tickTimer_;
  Stopwatch sinceEdit_, sinceTick_;
  Timings timings_;
};

}  // namespace blascope
