#include "ui/window/repaint_coalescer.h"

#include <QCoreApplication>

namespace blascope {

RepaintCoalescer::RepaintCoalescer(Session& session, QWidget* window) : QObject(window) {
  constexpr int maxDelayMs = 8;
  deadlineTimer_.setSingleShot(true);
  deadlineTimer_.setTimerType(Qt::PreciseTimer);
  deadlineTimer_.setInterval(maxDelayMs);
  connect(&deadlineTimer_, &QTimer::timeout, this, &RepaintCoalescer::requestRepaint);
  connect(&session.getDocument(), &Document::changed, this, [this, &session] {
    if (session.getState() == Session::State::running) startDeferring();
  });
  for (const auto signal : {&Session::previewChanged, &Session::outcomeChanged})
    connect(&session, signal, this, &RepaintCoalescer::requestRepaint);
}

bool RepaintCoalescer::eventFilter(QObject* receiver, QEvent* event) {
  // Until the repaint is due, this thread has time for layouts.
  if (event->type() == QEvent::LayoutRequest && !deadlineTimer_.isActive() && receiver->isWidgetType() &&
      static_cast<QWidget*>(receiver)->window() == parent()) {
    deferredLayouts_.append(receiver);
    return true;
  }
  if (event->type() != QEvent::UpdateRequest || receiver != parent()) return false;
  if (!deadlineTimer_.isActive()) stopDeferring();
  return isDeferring_;
}

/// The deadline is not extended, so that continuous edits cannot starve the repaint.
void RepaintCoalescer::startDeferring() {
  if (std::exchange(isDeferring_, true)) return;
  deadlineTimer_.start();
  QCoreApplication::instance()->installEventFilter(this);  // A widget's own filter would run after its layout.
}

void RepaintCoalescer::requestRepaint() {
  deadlineTimer_.stop();
  // It precedes the next result, which would replace a preview before that is painted.
  QCoreApplication::postEvent(parent(), new QEvent(QEvent::UpdateRequest), Qt::HighEventPriority + 1);
}

void RepaintCoalescer::stopDeferring() {
  isDeferring_ = false;
  QCoreApplication::instance()->removeEventFilter(this);
  for (const QPointer<QObject>& widget : std::exchange(deferredLayouts_, {}))
    if (widget) QCoreApplication::postEvent(widget, new QEvent(QEvent::LayoutRequest));
}

}  // namespace blascope
