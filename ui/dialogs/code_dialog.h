#pragma once

#include <QDialog>
#include <QGridLayout>
#include <QListWidget>

#include "engine/frontend/import/import.h"
#include "ui/widgets/label.h"

class QComboBox;

namespace blascope {

class CodeEditor;
class CaseWindow;

/// Pasted code beside a form for what it does not specify. Each edit of either imports the code again.
class CodeDialog : public QDialog {
 public:
  explicit CodeDialog(CaseWindow& window);

  void setCode(const QString& code);
  void loadFile(const QString& path);
  void accept() override;

 private:
  struct Row {
    Question question;
    QComboBox* answer;
    Label* reason;
  };

  QWidget* makeFormColumn();
  void startImport();
  void showImport();
  void showQuestions();
  void addRow(const Question& question);
  void setAnswer(Question::Kind kind, const std::string& subject, const QString& text);
  void clearAnswers(std::initializer_list<Question::Kind> kinds);

  CaseWindow& window_;
  CodeEditor* codeEditor_;
  QGridLayout* form_ = new QGridLayout;
  QListWidget* notes_ = new QListWidget;
  Label* call_ = new Label({}, ColorRole::normal, Label::FontRole::code);
  Label* sizes_ = new Label({}, ColorRole::muted, Label::FontRole::code);
  Label* notesHeading_ = new Label("ASSUMED OR NOT UNDERSTOOD", ColorRole::muted, Label::FontRole::heading);
  Label* error_ = new Label({}, ColorRole::error);
  QPushButton* openButton_;
  std::vector<Row> rows_;
  QString importedCode_;
  Answers answers_;
  Import import_;
  bool isImporting_ = false, isOutdated_ = false, isAcceptPending_ = false;
};

}  // namespace blascope
