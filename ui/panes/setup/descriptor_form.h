#pragma once

#include <QWidget>

#include "engine/analysis/synthesis/call_form.h"

class QMenu;

namespace blascope {

class Field;

/// "ROW" for CUBLASLT_ORDER_ROW as `param`, and "default" for an unset type. Any other text is unchanged.
std::string abbreviateEnumerator(Param param, const std::string& text);
/// The inverse of abbreviateEnumerator().
std::string expandEnumerator(Param param, const std::string& text);

/// Arranges the fields of a cublasLt call: a table of its matrix layouts, then the operation's attributes. An optional
/// attribute is hidden until it is chosen from a menu.
class DescriptorForm : public QWidget {
 public:
  /// `fields` has one entry for each of the family's params. They become children of the form.
  DescriptorForm(const Family& family, const std::vector<Field*>& fields);

  /// A field that was shown once stays, so that none disappears while it is edited.
  void showArguments(const std::vector<ArgumentField>& arguments);
  void revealArgument(Param param);

 private:
  /// Widgets that are shown together: a row of the table, or one labelled field.
  struct Group {
    QString title;
    std::vector<Param> params;
    std::vector<QWidget*> widgets;
    Field* firstField;
  };

  QLayout* makeLayoutTable(const Family& family, const std::vector<Field*>& fields);
  QLayout* makeOperationFields(const Family& family, const std::vector<Field*>& fields);
  void fillMenu(QMenu* menu);

  std::vector<Group> groups_;
};

}  // namespace blascope
