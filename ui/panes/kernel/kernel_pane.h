#pragma once

#include <QWidget>
#include <array>

#include "ui/core/session.h"

namespace blascope {

class CodeEditor;
class Field;
class Label;

/// The kernel's source, with the configuration of its first launch above it and the compiler's errors below.
class KernelPane : public QWidget {
 public:
  KernelPane(Session& session, CodeEditor* editor);

  /// Makes a button whose menu replaces the case with one of the gallery's kernels.
  static QWidget* makeTemplatesButton(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void showLaunch();
  void showHighlights();

  Session& session_;
  CodeEditor* editor_;
  std::array<Field*, 3> fields_{};  ///< The grid, the block and the shared bytes.
  Label* threadCountLabel_;
  Label* errorLabel_;
};

}  // namespace blascope
