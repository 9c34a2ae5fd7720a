#pragma once

#include <QWidget>

#include "ui/core/document.h"
#include "ui/panes/setup/operand_keys.h"
#include "ui/widgets/label.h"

class QToolButton;

namespace blascope {

class Field;

/// The storage of operand `index`: the common keys in one row, and the others in an expandable panel.
class OperandRow : public QWidget {
 public:
  OperandRow(Document& document, int index);

  /// Makes the column titles, aligned with the rows.
  static QWidget* makeHeader(QWidget* nameHeader);

  void showOperand();
  /// Shows the default value of each empty key.
  void showDefaults(const ResolvedOperand& storage);
  void setNameWidth(int width);
  void setHighlighted(bool highlighted);

 private:
  struct Editor {
    const OperandKey* key;
    QWidget* control;
    QWidget* frame;  ///< The widget to hide if the key does not apply.
  };

  const Operand& getOperand() const { return document_.getCase().operands.at(index_); }
  QWidget* makeControl(const OperandKey& key);
  void setDetailsVisible(bool visible);
  void buildDetails();

  Document& document_;
  int index_;
  Label* name_ = new Label({}, ColorRole::normal, Label::FontRole::strong);
  Label* nonDefaultLabel_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  QToolButton* detailsButton_;
  QWidget* details_ = nullptr;
  Field* nameField_ = nullptr;
  std::vector<Editor> editors_;
  ResolvedOperand storage_;
};

}  // namespace blascope
