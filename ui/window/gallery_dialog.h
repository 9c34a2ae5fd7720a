#pragma once

#include <QDialog>
#include <memory>
#include <vector>

#include "engine/core/base/task_context.h"
#include "engine/model/case/case.h"

class QComboBox;
class QListWidget;
class QPushButton;

namespace blascope {

class Label;
class MainWindow;
struct GalleryThumbnail;

/// Shows the gallery's cases as thumbnails, which fill in as the cases run. It opens one, or tours the selected ones.
class GalleryDialog : public QDialog {
 public:
  explicit GalleryDialog(MainWindow& window);
  ~GalleryDialog() override;

 private:
  struct Entry {
    QString path, group;
    Case source;
    bool hasThumbnail = false;
  };

  void addEntries();
  void filterEntries();
  /// Starts the first missing thumbnail, preferring those that the filter shows.
  void requestThumbnail();
  void showThumbnail(int row, const GalleryThumbnail& thumbnail);
  void showSelection();
  void openCurrentCase();
  void tourSelectedCases();

  MainWindow& window_;
  std::vector<Entry> entries_;  ///< Indexed by row.
  std::shared_ptr<TaskContext> task_ = std::make_shared<TaskContext>();
  QComboBox* groupBox_;
  QListWidget* list_;
  Label* lesson_;
  QPushButton *tourButton_, *openButton_;
};

}  // namespace blascope
