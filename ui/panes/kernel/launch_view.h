#pragma once

#include <QWidget>

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

/// A launch's grid of blocks and a block's threads, with some of them highlighted.
class LaunchView : public QWidget {
 public:
  LaunchView();
  /// Each entry of `highlighted` gets the series colour of its index.
  void showLaunch(const Launch& launch, std::vector<ThreadAccess> highlighted);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void paintIndexGrid(QPainter& painter, QRectF area, const QString& title, const Dim3& dim,
                      Dim3 ThreadId::* indexMember) const;

  Launch launch_;
  std::vector<ThreadAccess> highlighted_;
};

}  // namespace blascope
