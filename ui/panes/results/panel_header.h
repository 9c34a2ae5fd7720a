#pragma once

#include <QWidget>
#include <functional>

#include "engine/model/blas/semantics.h"
#include "engine/model/case/resolved_operand.h"
#include "ui/widgets/label.h"

class QSlider;
class QToolButton;

namespace blascope {

/// Two lines above a panel of the equation: its title, then a detail or the controls of a call's array argument.
class PanelHeader : public QWidget {
 public:
  /// Receives each value that the user gives an argument. Consecutive values with one `mergeKey` are one undo step.
  using ArgumentEditor = std::function<void(Param, Index value, const void* mergeKey)>;

  PanelHeader(QWidget* parent, ArgumentEditor editArgument = {});

  void showTitle(const QString& title, const QString& note = {}, ColorRole noteRole = ColorRole::muted);
  /// Replaces the controls with `detail`.
  void showDetail(const QString& detail);
  /// Shows a slider for the ld or increment of `array`, and a toggle for its transpose flag, if it has them. The slider
  /// is centred on the stride of `storage`, which may be null.
  void showArgument(const Call& call, const ArrayParameter& array, const ResolvedOperand* storage);
  /// Appends the controls, in the order in which Tab should visit them.
  void appendTabStops(QWidgetList& widgets) const;

  /// The height of a header with or without controls.
  static int computeHeight(const QFontMetrics& metrics, bool hasControls);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  /// Omits the note, and the start of the detail, where they do not fit.
  void fitText();
  void showStride(const Call& call, const ArrayParameter& array, const ResolvedOperand* storage);
  void showOperation(const Call& call, const ArrayParameter& array);

  ArgumentEditor editArgument_;
  QString detailText_;
  Label* title_ = (new Label({}, ColorRole::normal, Label::FontRole::strong))->enableEliding();
  Label* note_ = new Label({}, ColorRole::muted);
  Label* detail_ = (new Label({}, ColorRole::muted))->enableEliding();
  Label* strideLabel_ = new Label;
  QSlider* slider_;
  QToolButton* toggle_;
  Param strideParam_ = Param::none, operationParam_ = Param::none;
  Index nextOperation_ = cublas::opT;
};

}  // namespace blascope
