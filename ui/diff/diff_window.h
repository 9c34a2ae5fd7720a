#pragma once

#include <QMainWindow>

#include "engine/api/diff_files.h"

class QComboBox;
class QMimeData;

namespace blascope {

class Banner;
class Label;
class TensorPairView;

/// Compares the tensors of two files. It needs no case.
class DiffWindow : public QMainWindow {
 public:
  explicit DiffWindow(DiffRequest request, QWidget* parent = nullptr);
  ~DiffWindow() override;

  /// Why the files could not be compared, or empty.
  const QString& getError() const { return error_; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void addMenus();
  /// Compares every tensor that `request_` selects.
  void loadFiles();
  /// Compares `request`, and shows the result. If `isCompleteSet`, it also fills the list of tensors.
  void compareInBackground(DiffRequest request, bool isCompleteSet);
  void showDiff(const std::shared_ptr<const TensorSetDiff>& diff);
  void showTensorList(const TensorSetDiff& diff);
  void saveReport();

  DiffRequest request_;
  std::shared_ptr<TaskContext> task_;  ///< Of the latest comparison.
  std::vector<std::string> tensorNames_;
  std::string markdownReport_;
  QString error_;
  Banner* banner_;
  Label* filesLabel_;
  QComboBox* tensorBox_;
  TensorPairView* pairView_;
};

/// The request for a drop of two local files. A file whose name suggests a reference is the expected one; otherwise the
/// second is.
std::optional<DiffRequest> findDroppedPair(const QMimeData& data);

/// Opens a window that deletes itself when it is closed.
void openDiffWindow(DiffRequest request, QWidget* parent);
/// Asks for the two files first.
void chooseTensorFiles(QWidget* parent);

}  // namespace blascope
