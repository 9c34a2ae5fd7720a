#pragma once

#include <QCheckBox>
#include <QDialog>
#include <QPlainTextEdit>

#include "ui/core/document.h"
#include "ui/widgets/label.h"
#include "ui/widgets/matrix/matrix_view.h"

class QComboBox;

namespace blascope {

/// Pasted text or a file, a preview of what was read from it, and the operand that it is for.
class MatrixDialog : public QDialog {
 public:
  MatrixDialog(Document& document, QWidget* parent);

  void setText(const QString& text);
  void loadFile(const QString& path);
  void accept() override;

 private:
  struct Target {
    std::string operand;
    bool isObserved = false;
  };
  struct Request;
  struct ParseResult;

  static ParseResult parseRequest(const Request& request);
  void fillTargets();
  void startParse();
  void showResult(const ParseResult& result);

  Document& document_;
  QPlainTextEdit* text_ = new QPlainTextEdit;
  QComboBox *array_, *target_;
  QCheckBox* rawCheckBox_ = new QCheckBox("It is a raw dump, in that operand's type, shape and order");
  MatrixView* preview_ = new MatrixView;
  Label* summary_ = new Label({}, ColorRole::muted);
  Label* error_ = new Label({}, ColorRole::error);
  QPushButton* useButton_;
  QString path_;
  std::vector<Target> targets_;
  std::optional<Case> editedCase_;
  bool isTargetSelected_ = false, isParsing_ = false, isOutdated_ = false;
};

}  // namespace blascope
