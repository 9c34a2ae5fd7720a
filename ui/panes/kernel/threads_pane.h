#pragma once

#include <QWidget>

#include "engine/analysis/inspect/thread_map.h"
#include "ui/core/session.h"

class QLabel;

namespace blascope {

class Label;
class LaunchView;
class MatrixView;
class Viewport;

/// Shows which threads wrote each element of the selected output, and their position in the launch.
class ThreadsPane : public QWidget {
 public:
  explicit ThreadsPane(Session& session);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void requestMap();
  void showMap();
  void showWriters();
  void paintMap(QPainter& painter, const Viewport& viewport) const;

  Session& session_;
  Label* originLabel_;
  MatrixView* view_;
  QLabel* legend_;
  QWidget* sidePanel_;
  Label* summary_;
  QLabel* writers_;
  LaunchView* launchView_;

  CheckResultPtr outcome_;  ///< With the output and batch index in `requested_`, identifies the last request.
  OutputElement requested_;
  std::shared_ptr<const ThreadMap> map_;
};

}  // namespace blascope
