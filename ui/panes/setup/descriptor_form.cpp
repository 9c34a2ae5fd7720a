#include "ui/panes/setup/descriptor_form.h"

#include <QGridLayout>
#include <algorithm>
#include <ranges>

#include "engine/model/blas/lt_call.h"
#include "ui/core/text.h"
#include "ui/widgets/field.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/label.h"
#include "ui/widgets/menu_button.h"

namespace blascope {
namespace {

std::string getEnumeratorPrefix(Param param) {
  switch (getParamKind(param)) {
    case ParamKind::operation: return "CUBLAS_OP_";
    case ParamKind::dataType: return "CUDA_R_";
    case ParamKind::computeType: return "CUBLAS_COMPUTE_";
    case ParamKind::order: return "CUBLASLT_ORDER_";
    case ParamKind::batchMode: return "CUBLASLT_BATCH_MODE_";
    case ParamKind::epilogue: return "CUBLASLT_EPILOGUE_";
    case ParamKind::pointerMode: return "CUBLASLT_POINTER_MODE_";
    case ParamKind::scaleMode: return "CUBLASLT_MATMUL_MATRIX_SCALE_";
    default: return "";
  }
}

constexpr std::array<std::pair<const char*, Param LtLayout::*>, 9> layoutRows{{{"data", &LtLayout::pointer},
                                                                               {"type", &LtLayout::type},
                                                                               {"order", &LtLayout::order},
                                                                               {"rows", &LtLayout::rows},
                                                                               {"cols", &LtLayout::cols},
                                                                               {"ld", &LtLayout::ld},
                                                                               {"batch", &LtLayout::batch},
                                                                               {"stride", &LtLayout::stride},
                                                                               {"mode", &LtLayout::batchMode}}};

/// The width in digits that the usual values of an operation's attribute need.
int getAttributeDigitCount(Param param) {
  switch (getParamKind(param)) {
    case ParamKind::epilogue:
    case ParamKind::pointerMode:
    case ParamKind::scaleMode: return 18;
    default: return 7;
  }
}

}  // namespace

std::string abbreviateEnumerator(Param param, const std::string& text) {
  if (getParamKind(param) == ParamKind::dataType && text == std::to_string(unsetDataType)) return "default";
  const std::string prefix = getEnumeratorPrefix(param);
  return text.starts_with(prefix) && findEnumeratorValue(text) ? text.substr(prefix.size()) : text;
}

std::string expandEnumerator(Param param, const std::string& text) {
  if (getParamKind(param) == ParamKind::dataType && text == "default") return std::to_string(unsetDataType);
  const std::string name = getEnumeratorPrefix(param) + text;
  return findEnumeratorValue(name) ||
                 std::ranges::contains(getUnsupportedEnumerators(), name, &UnsupportedEnumerator::name)
             ? name
             : text;
}

DescriptorForm::DescriptorForm(const Family& family, const std::vector<Field*>& fields) {
  QPushButton* menuButton = makeMenuButton("More attributes", "Show an attribute that the code does not set");
  connect(menuButton->menu(), &QMenu::aboutToShow, this, [this, menuButton] { fillMenu(menuButton->menu()); });
  auto* column = makeColumn(this, 8);
  column->addLayout(makeLayoutTable(family, fields));
  QLayout* operationFields = makeOperationFields(family, fields);
  operationFields->addWidget(menuButton);
  column->addLayout(operationFields);
  for (const Group& group : groups_)
    for (QWidget* widget : group.widgets) widget->hide();
}

QLayout* DescriptorForm::makeLayoutTable(const Family& family, const std::vector<Field*>& fields) {
  auto* table = new QGridLayout;
  table->setSpacing(3);
  const std::span<const LtLayout> layouts = getLtLayouts(family);
  for (const auto& [index, layout] : std::views::enumerate(layouts)) {
    table->addWidget(new Label(toQString(getName(layout.pointer)), ColorRole::muted), 0, index + 1, Qt::AlignHCenter);
    table->setColumnStretch(index + 1, 1);
  }
  for (const auto& [row, entry] : std::views::enumerate(layoutRows)) {
    const auto& [title, member] = entry;
    Group group{QString("Layouts: ") + title, {}, {new Label(title)}, fields[family.getParamIndex(layouts[0].*member)]};
    table->addWidget(group.widgets[0], row + 1, 0, Qt::AlignRight);
    for (const LtLayout& layout : layouts) {
      Field* field = fields[family.getParamIndex(layout.*member)];
      field->setDigitCount(5);
      table->addWidget(field, row + 1, std::ssize(group.widgets));
      group.params.push_back(layout.*member);
      group.widgets.push_back(field);
    }
    groups_.push_back(std::move(group));
  }
  return table;
}

QLayout* DescriptorForm::makeOperationFields(const Family& family, const std::vector<Field*>& fields) {
  auto* layout = new FlowLayout(2);
  for (const auto& [param, field] : std::views::zip(family.params, fields)) {
    if (std::ranges::any_of(groups_, [&](const Group& group) { return std::ranges::contains(group.params, param); }))
      continue;
    const QString title = toQString(getName(param));
    field->setDigitCount(getAttributeDigitCount(param));
    groups_.push_back({title, {param}, {makeLabelledControl(title, field, 10)}, field});
    layout->addWidget(groups_.back().widgets[0]);
  }
  return layout;
}

void DescriptorForm::showArguments(const std::vector<ArgumentField>& arguments) {
  for (const ArgumentField& argument : arguments)
    if (!argument.isOptional) revealArgument(argument.param);
}

void DescriptorForm::revealArgument(Param param) {
  for (const Group& group : groups_)
    if (std::ranges::contains(group.params, param))
      for (QWidget* widget : group.widgets) widget->show();
}

void DescriptorForm::fillMenu(QMenu* menu) {
  menu->clear();
  menu->setToolTipsVisible(true);
  for (const Group& group : groups_) {
    if (!group.widgets[0]->isHidden()) continue;
    addCommand(menu, group.title, {}, [this, &group] {
      revealArgument(group.params[0]);
      group.firstField->setFocus(Qt::ShortcutFocusReason);
    })->setToolTip(group.firstField->toolTip());
  }
}

}  // namespace blascope
