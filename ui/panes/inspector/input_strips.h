#pragma once

#include <QWidget>

#include "ui/panes/inspector/element_focus.h"
#include "ui/widgets/memory/address_strip.h"

namespace blascope {

/// The inputs of the focused element, each as one line of memory: expected reads above, actual reads below.
class InputStrips : public QWidget {
 public:
  explicit InputStrips(ElementFocus& focus);

  QSize sizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  /// Keeps the strips while the same operands are shown at the same size.
  void layOutStrips(const ElementFocus::FocusedExplanation& focused);

  ElementFocus& focus_;
  std::vector<AddressStrip> strips_;
  std::vector<QRectF> labelRects_;
  std::tuple<const CheckResult*, std::vector<int>, int, QSize> layoutKey_;
};

}  // namespace blascope
