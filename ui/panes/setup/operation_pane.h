#pragma once

#include <QWidget>

#include "ui/core/session.h"
#include "ui/widgets/flow_layout.h"

class QComboBox;

namespace blascope {

class Field;

/// The operation, its sizes and scalars, and the formula that they generate.
class OperationPane : public QWidget {
 public:
  explicit OperationPane(Session& session);

 private:
  void fillFamilies();
  void selectFamily(const Family& family);
  void changeOperation(const QString& description, const std::function<void(Operation&)>& change);
  void showCase();
  void showSizeValues();
  void rebuildFields(const Case& source, const Family* family);
  void addNewSizeField();
  void addScalar(Param param, std::string Operation::* memberPointer);
  void addFlag(Param param);

  Session& session_;
  Document& document_;
  QComboBox* families_;
  QComboBox* types_;
  Field* formulaField_;
  FlowLayout* sizeLayout_ = new FlowLayout(4);
  FlowLayout* optionLayout_ = new FlowLayout(4);

  /// The family and size names for which the fields below were built.
  std::optional<std::pair<const Family*, std::vector<std::string>>> layoutKey_;
  std::vector<Field*> sizeFields_;
  std::vector<std::function<void(const Operation&)>> optionUpdaters_;
};

}  // namespace blascope
