#include "ui/panes/results/panel_header.h"

#include <QSlider>
#include <algorithm>
#include <limits>

#include "ui/core/text.h"
#include "ui/widgets/controls.h"

namespace blascope {
namespace {

/// The ld or increment that describes `storage`.
Index getStoredStride(const ResolvedOperand& storage, ArrayParameter::Form form) {
  const View& view = storage.view;
  if (form == ArrayParameter::Form::vector) return storage.rank == 1 ? view.rowStride : 1;
  if (storage.rank < 2) return view.shape.rows;
  return std::max(view.rowStride, view.colStride) + (form == ArrayParameter::Form::band ? 1 : 0);
}

}  // namespace

PanelHeader::PanelHeader(QWidget* parent, ArgumentEditor editArgument)
    : QWidget(parent),
      editArgument_(std::move(editArgument)),
      slider_(new QSlider(Qt::Horizontal)),
      toggle_(makeToolButton("", "", [this] { editArgument_(operationParam_, nextOperation_, nullptr); })) {
  toggle_->setAutoRaise(false);
  toggle_->setCheckable(true);
  slider_->setPageStep(1);
  slider_->setMinimumWidth(24);
  slider_->setMaximumWidth(14 * fontMetrics().height());
  connect(slider_, &QSlider::valueChanged, this, [this](int value) { editArgument_(strideParam_, value, slider_); });
  QHBoxLayout* detailRow = makeRow({nullptr, detail_, strideLabel_, slider_, nullptr});
  detailRow->setStretchFactor(slider_, 100);
  auto* column = makeColumn(this, 0);
  column->setSizeConstraint(QLayout::SetNoConstraint);
  column->addLayout(makeRow({nullptr, title_, note_, toggle_, nullptr}), 1);
  column->addLayout(detailRow, 1);
  showDetail({});
}

int PanelHeader::computeHeight(const QFontMetrics& metrics, bool hasControls) {
  return 2 * metrics.height() + (hasControls ? 16 : 4);
}

void PanelHeader::appendTabStops(QWidgetList& widgets) const { widgets << toggle_ << slider_; }

void PanelHeader::showTitle(const QString& title, const QString& note, ColorRole noteRole) {
  title_->setText(title);
  title_->setColorRole(noteRole == ColorRole::error ? noteRole : ColorRole::normal);
  note_->setText(note);
  note_->setColorRole(noteRole);
  for (Label* label : {title_, note_}) label->setToolTip(toHtml(title + " " + note));
  fitText();
}

void PanelHeader::resizeEvent(QResizeEvent* /*event*/) { fitText(); }

void PanelHeader::fitText() {
  constexpr int spacing = 6;
  const int toggleWidth = toggle_->isHidden() ? 0 : toggle_->sizeHint().width() + spacing;
  note_->setVisible(!note_->text().isEmpty() &&
                    title_->sizeHint().width() + spacing + note_->sizeHint().width() + toggleWidth <= width());
  QString detail = detailText_;
  if (fontMetrics().horizontalAdvance(detail) > width()) detail.replace("column-major", "col-major");
  while (fontMetrics().horizontalAdvance(detail) > width() && detail.count(' ') > 1 && detail.contains(','))
    detail = detail.section(' ', 1);
  detail_->showText(detail);
}

void PanelHeader::showDetail(const QString& detail) {
  detailText_ = detail;
  detail_->setToolTip(toHtml(detail));
  for (QWidget* control : std::initializer_list<QWidget*>{strideLabel_, slider_, toggle_}) control->hide();
  fitText();
}

void PanelHeader::showArgument(const Call& call, const ArrayParameter& array, const ResolvedOperand* storage) {
  detailText_ = array.form == ArrayParameter::Form::packed ? "packed" : "";
  showStride(call, array, storage);
  showOperation(call, array);
  fitText();
}

void PanelHeader::showStride(const Call& call, const ArrayParameter& array, const ResolvedOperand* storage) {
  strideParam_ = array.stride;
  strideLabel_->setVisible(strideParam_ != Param::none);
  slider_->setVisible(strideParam_ != Param::none);
  if (strideParam_ == Param::none) return;
  const QString name = toQString(getName(strideParam_));
  const bool isVector = array.form == ArrayParameter::Form::vector;
  const Index value = call[strideParam_].integer;
  const Index centre = storage && storage->pointers.empty() ? getStoredStride(*storage, array.form) : value;
  // A few elements either way already shear a large matrix completely.
  const Index radius = isVector ? 3 : std::clamp<Index>(centre, 4, 12);
  const Index minimum = isVector ? centre - radius : std::max<Index>(1, centre - radius);
  strideLabel_->setText(name + " " + QString::number(value));
  strideLabel_->setMinimumWidth(fontMetrics().horizontalAdvance(name + " -" + QString::number(centre + radius)));
  slider_->setAccessibleName(name + " slider");
  slider_->setToolTip(toHtml("Drag to change the call's " + name + ". The bytes in memory stay as they are."));
  if (slider_->isSliderDown()) return;
  const auto toInt = [](Index index) {
    return static_cast<int>(
        std::clamp<Index>(index, std::numeric_limits<int>::min() / 2, std::numeric_limits<int>::max() / 2));
  };
  const QSignalBlocker blocker(slider_);
  slider_->setRange(toInt(std::min(minimum, value)), toInt(std::max(centre + radius, value)));
  slider_->setValue(toInt(value));
}

void PanelHeader::showOperation(const Call& call, const ArrayParameter& array) {
  operationParam_ = array.operation;
  toggle_->setVisible(operationParam_ != Param::none);
  if (operationParam_ == Param::none) return;
  const QString name = toQString(getName(operationParam_));
  const Index value = call[operationParam_].integer;
  nextOperation_ =
      value == cublas::opN ? cublas::opT : (value == cublas::opT && isComplex(array.type) ? cublas::opC : cublas::opN);
  toggle_->setText(name + " " + (value >= cublas::opN && value <= cublas::opC ? QChar("NTC"[value]) : QChar('?')));
  toggle_->setChecked(value != cublas::opN);
  toggle_->setAccessibleName(name + " toggle");
  toggle_->setToolTip("Pass " + toQString(getEnumeratorName(ParamKind::operation, nextOperation_)) + " as " + name);
}

}  // namespace blascope
