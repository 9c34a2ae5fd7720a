#pragma once

#include <QPointer>
#include <QTimer>
#include <QWidget>

#include "ui/core/session.h"

namespace blascope {

/// After an edit, defers the repaint of a window until the first result, for at most half a frame. A fast case then
/// takes one repaint, where the edit, the resolved case and the result would each take their own. Layouts that are
/// still pending follow that repaint, since they take longer than the heatmap and seldom move it.
class RepaintCoalescer : public QObject {
 public:
  /// `window` is a top-level widget, and becomes the parent.
  RepaintCoalescer(Session& session, QWidget* window);

 protected:
  bool eventFilter(QObject* receiver, QEvent* event) override;

 private:
  void startDeferring();
  void requestRepaint();
  void stopDeferring();

  QTimer deadlineTimer_;  ///< Repaints are deferred while it is active.
  bool isDeferring_ = false;
  QList<QPointer<QObject>> deferredLayouts_;
};

}  // namespace blascope
