#pragma once

#include <QScrollArea>

#include "ui/core/session.h"

namespace blascope {

class CallPane;

/// The three parts of a case, stacked vertically: formula, storage and call.
class SetupColumn : public QScrollArea {
 public:
  explicit SetupColumn(Session& session);

  void focusOperation();
  void focusCall();

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  CallPane* callPane_;
};

}  // namespace blascope
