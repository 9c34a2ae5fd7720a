#include "ui/panes/setup/operand_row.h"

#include <QFrame>
#include <algorithm>

#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/field.h"
#include "ui/widgets/flow_layout.h"

namespace blascope {
namespace {

struct RowColumn {
  const char* title;
  double widthInDigits;
  int stretch;
};
constexpr std::array<RowColumn, 7> rowColumns{{{"", 0, 0},
                                               {"shape", 10, 2},
                                               {"type", 9, 0},
                                               {"order", 6.6, 0},
                                               {"ld, inc", 6.4, 1},
                                               {"fill", 10.5, 3},
                                               {"", 2.8, 0}}};

/// Gives each widget its column's width regardless of content, so that all rows are aligned.
QHBoxLayout* makeAlignedRow(const std::array<QWidget*, rowColumns.size()>& widgets) {
  auto* line = makeRow({widgets[0]});
  line->setSpacing(4);
  for (std::size_t i = 1; i < widgets.size(); ++i) {
    const auto updateWidth = [widget = widgets[i], column = rowColumns[i]] {
      widget->setMinimumWidth(column.widthInDigits * QFontMetricsF(QFont()).horizontalAdvance('0'));
      if (column.stretch == 0) widget->setMaximumWidth(widget->minimumWidth());
    };
    updateWidth();
    addThemeListener(widgets[i], updateWidth);
    widgets[i]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    line->addWidget(widgets[i], rowColumns[i].stretch ? 2 * rowColumns[i].widthInDigits : 1);
  }
  return line;
}

std::vector<Field::Choice> makeFillChoices() {
  std::vector<Field::Choice> choices;
  for (const FillKind& kind : getFillKinds()) choices.push_back({toQString(kind.name), toQString(kind.description)});
  choices.push_back({"1", "Any number, in every element"});
  choices.push_back({"10*i + j", "Any formula in row i, column j and batch index b"});
  choices.push_back({"none", "Allocated, and uninitialized"});
  return choices;
}

}  // namespace

QWidget* OperandRow::makeHeader(QWidget* nameHeader) {
  std::array<QWidget*, rowColumns.size()> titles{nameHeader};
  for (std::size_t i = 1; i < titles.size(); ++i) {
    titles[i] = new Label(rowColumns[i].title, ColorRole::muted);
    titles[i]->setContentsMargins(3, 0, 0, 0);
  }
  return makeContainer(makeAlignedRow(titles));
}

OperandRow::OperandRow(Document& document, int index)
    : document_(document),
      index_(index),
      detailsButton_(makeToolButton("⋯", "Allocation, copies, offset, strides and structure",
                                    [this] { setDetailsVisible(detailsButton_->isChecked()); })) {
  detailsButton_->setCheckable(true);
  std::array<QWidget*, rowColumns.size()> widgets{name_};
  widgets.back() = detailsButton_;
  for (std::size_t i = 1; i + 1 < widgets.size(); ++i) widgets[i] = makeContainer(makeRow({}));
  for (const OperandKey& key : getRowKeys()) {
    QWidget* control = makeControl(key);
    const auto* column = std::ranges::find_if(
        rowColumns, [&](const RowColumn& candidate) { return QString(candidate.title).contains(key.name); });
    widgets[column == rowColumns.end() ? widgets.size() - 2 : column - rowColumns.begin()]->layout()->addWidget(
        control);
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    if (key.name == "fill") static_cast<Field*>(control)->setChoices(makeFillChoices());
    editors_.push_back({&key, control, control});
  }
  auto* column = makeColumn(this, 2);
  column->addLayout(makeAlignedRow(widgets));
  column->addWidget(nonDefaultLabel_);
}

QWidget* OperandRow::makeControl(const OperandKey& key) {
  const auto writeKey = [this, &key](Case& source, const std::string& text) {
    key.write(source.operands.at(index_), text);
  };
  if (key.choices.empty()) {
    auto* field = new Field(document_, key.name, writeKey);
    field->setHelp(key.help);
    return field;
  }
  auto* box = makeComboBox(key.name, key.choices, [this, writeKey, &key](int row) {
    document_.edit("Edit " + escapeMnemonics(toQString(getOperand().name)) + " " + key.name,
                   [&](Case& source) { writeKey(source, key.choices[row].toStdString()); });
  });
  box->setToolTip(toHtml(key.help));
  return box;
}

void OperandRow::setDetailsVisible(bool visible) {
  if (!details_) buildDetails();
  details_->setVisible(visible);
  showOperand();
  showDefaults(storage_);
}

void OperandRow::buildDetails() {
  auto* frame = new QFrame;
  frame->setFrameShape(QFrame::StyledPanel);
  auto* detailLayout = new FlowLayout(2);
  auto* column = makeColumn(frame);
  column->setContentsMargins(4, 7, 7, 7);
  column->addLayout(detailLayout);
  for (const OperandKey& key : getDetailKeys()) {
    QWidget* control = makeControl(key);
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    editors_.push_back({&key, control, makeLabelledControl(key.name, control, 10)});
    detailLayout->addWidget(editors_.back().frame);
  }
  nameField_ = new Field(document_, "operand name", [this](Case& source, const std::string& text) {
    source.operands.at(index_).name = text;
    source.operation.reset();
  });
  nameField_->setHelp("Its name in the formula and in the code");
  detailLayout->addWidget(makeLabelledControl("name", nameField_, 10));
  detailLayout->addWidget(makeToolButton("Remove", "Remove this operand from the case", [this] {
    document_.edit("Remove an operand", [this](Case& source) {
      source.operands.erase(source.operands.begin() + index_);
      source.operation.reset();
    });
  }));
  details_ = frame;
  layout()->addWidget(frame);
  orderTabsByLayout(parentWidget()->parentWidget());
}

void OperandRow::showOperand() {
  const Operand& operand = getOperand();
  const QString title = toQString(operand.name);
  if (title != name_->text()) {
    name_->setText(title);
    name_->setToolTip(toHtml(title));
    detailsButton_->setAccessibleName("More of " + title);
  }
  for (const Editor& editor : editors_) {
    const QString text = toQString(editor.key->read(operand));
    // A detail that is set stays visible even if it no longer applies, so that it can be cleared.
    const bool isNeeded =
        editor.key->applies(operand) || (editor.frame != editor.control && text != toQString(editor.key->read({})));
    if (editor.frame->isHidden() == isNeeded) editor.frame->setVisible(isNeeded);
    // An array of pointers has only its list, which takes the width of the other columns.
    if (editor.frame == editor.control)
      editor.control->parentWidget()->setHidden(!operand.pointers.empty() && editor.key->name != "fill" && !isNeeded);
    if (const QString label = title + " " + editor.key->name; label != editor.control->accessibleName())
      editor.control->setAccessibleName(label);
    if (auto* box = qobject_cast<QComboBox*>(editor.control))
      box->setCurrentIndex(editor.key->choices.indexOf(text));
    else
      static_cast<Field*>(editor.control)->showText(text);
  }
  if (nameField_) nameField_->showText(title);

  QStringList nonDefaultKeys;
  for (const OperandKey& key : getDetailKeys())
    if (key.read(operand) != key.read({})) nonDefaultKeys << key.name + ": " + toQString(key.read(operand)) + key.unit;
  nonDefaultLabel_->showText(detailsButton_->isChecked() ? "" : nonDefaultKeys.join("  ·  "));
}

void OperandRow::showDefaults(const ResolvedOperand& storage) {
  if (&storage != &storage_) storage_ = storage;
  for (const Editor& editor : editors_)
    if (editor.key->formatDefault)
      static_cast<Field*>(editor.control)->setPlaceholderText(editor.key->formatDefault(getOperand(), storage));
}

void OperandRow::setNameWidth(int width) {
  name_->setFixedWidth(width);
  nonDefaultLabel_->setIndent(width + 7);
}

void OperandRow::setHighlighted(bool highlighted) {
  name_->setColorRole(highlighted ? ColorRole::accent : ColorRole::normal);
  nonDefaultLabel_->setColorRole(highlighted ? ColorRole::accent : ColorRole::muted);
}

}  // namespace blascope
