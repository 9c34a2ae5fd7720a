#pragma once

#include <QWidget>

#include "ui/core/session.h"

class QVBoxLayout;

namespace blascope {

class OperandRow;

/// The storage pane: one row for each operand.
class StoragePane : public QWidget {
 public:
  explicit StoragePane(Session& session);

 private:
  void showCase();
  void showDefaults();
  void showFinding();

  Session& session_;
  QVBoxLayout* column_;
  QWidget* nameHeader_;
  std::vector<OperandRow*> rows_;
};

/// Applies regenerateData() as one edit.
void regenerateRandomData(Document& document);

}  // namespace blascope
