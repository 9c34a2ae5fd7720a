#pragma once

#include <QVBoxLayout>
#include <QWidget>

#include "ui/core/session.h"
#include "ui/widgets/flow_layout.h"
#include "ui/widgets/label.h"

class QComboBox;
class QToolButton;

namespace blascope {

class DescriptorForm;
class Field;

/// The call pane: the arguments of one call, each editable as free text, and the call as C code.
class CallPane : public QWidget {
 public:
  explicit CallPane(Session& session);

  void focusFirstArgument();

 private:
  /// A row that shows the expected value of an edited argument, and resets it.
  struct Correction {
    QWidget* line;
    Label* text;
  };

  const CallForm* getForm() const { return formIndex_ < std::ssize(forms_) ? &forms_[formIndex_] : nullptr; }
  void setForms();
  void showForm();
  void showCaption();
  void showCallText();
  void rebuildFields(const std::vector<Param>& params);
  void addCorrection(Param param);
  std::string formatArgumentText(Param param, const std::string& text) const;
  void showArgument(std::size_t index);
  void showFinding();
  void showState();
  void writeArgument(Case& source, int position, const std::string& text);

  Session& session_;
  std::vector<CallForm> forms_;
  /// The forms before the last edit that changed derived code, to highlight what it changed. Otherwise empty.
  std::vector<CallForm> previousForms_;
  ResolvedCasePtr resolved_, previousResolved_;
  int formIndex_ = 0;
  std::vector<Param> params_;
  QToolButton* resetAllButton_;
  QToolButton* copyButton_;
  QComboBox* sites_;
  QWidget* body_ = new QWidget;
  FlowLayout* fieldLayout_ = new FlowLayout(6);
  QVBoxLayout* descriptorLayout_ = new QVBoxLayout;
  DescriptorForm* descriptorForm_ = nullptr;  ///< Holds the fields of a cublasLt call, in place of `fieldLayout_`.
  QVBoxLayout* correctionLayout_ = new QVBoxLayout;
  Label* callLabel_ = (new Label({}, ColorRole::normal, Label::FontRole::code))->enableWordWrap();
  Label* transposedFormula_ = (new Label({}, ColorRole::accent, Label::FontRole::headline))->enableWordWrap();
  Label* caption_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  Label* placeholder_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  std::vector<Field*> fields_;
  std::vector<Correction> corrections_;
};

}  // namespace blascope
