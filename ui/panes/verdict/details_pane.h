#pragma once

#include <QScrollArea>

#include "ui/core/session.h"

class QAbstractButton;
class QVBoxLayout;

namespace blascope {

/// Everything the diagnosis found: the findings on the left, and the fix on the right.
class DetailsPane : public QScrollArea {
 public:
  explicit DetailsPane(Session& session);

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override { return {100, 60}; }

 protected:
  void showEvent(QShowEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void rebuildContent();
  void addFindings(const Diagnosis& diagnosis);
  void addFix(const Fix& fix);

  Session& session_;
  QVBoxLayout* leftColumn_;
  QVBoxLayout* rightColumn_;
  QWidget* rightSide_;
  std::vector<QAbstractButton*> findingCards_;
};

}  // namespace blascope
