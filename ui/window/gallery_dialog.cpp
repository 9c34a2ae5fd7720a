#include "ui/window/gallery_dialog.h"

#include <QDir>
#include <QListWidget>

#include "engine/model/case/case_file.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/window/gallery.h"
#include "ui/window/gallery_thumbnail.h"
#include "ui/window/main_window.h"
#include "ui/window/tour.h"

namespace blascope {

GalleryDialog::GalleryDialog(MainWindow& window)
    : QDialog(&window),
      window_(window),
      groupBox_(makeComboBox("Gallery group", {"All cases"}, [this](int) { filterEntries(); })),
      list_(new QListWidget),
      lesson_((new Label)->enableWordWrap()),
      tourButton_(makePushButton("Tour the selected", "Present them in order. Ctrl or Shift selects several.",
                                 [this] { tourSelectedCases(); })),
      openButton_(makePushButton("Open", "", [this] { openCurrentCase(); })) {
  setWindowTitle("Gallery");
  const int lineHeight = fontMetrics().height();
  list_->setAccessibleName("Gallery cases");
  list_->setViewMode(QListView::IconMode);
  list_->setMovement(QListView::Static);
  list_->setResizeMode(QListView::Adjust);
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  list_->setWordWrap(true);
  list_->setSpacing(5);
  list_->setIconSize(getThumbnailSize(fontMetrics()));
  lesson_->setFixedHeight(3 * lineHeight);
  openButton_->setDefault(true);
  auto* column = new QVBoxLayout(this);
  column->addLayout(makeRow({groupBox_, nullptr, new Label("The previews ran on the CPU.", ColorRole::muted)}));
  column->addWidget(list_, 1);
  column->addLayout(
      makeRow({lesson_, tourButton_, openButton_, makePushButton("Close", "", [this] { reject(); })}, lesson_));
  orderTabsByLayout(this);
  resize(window.size() * 0.9);

  connect(list_, &QListWidget::itemSelectionChanged, this, &GalleryDialog::showSelection);
  connect(list_, &QListWidget::itemDoubleClicked, this, &GalleryDialog::openCurrentCase);
  addEntries();
  filterEntries();
  list_->setFocus();
  requestThumbnail();
}

GalleryDialog::~GalleryDialog() { task_->abort(); }

void GalleryDialog::addEntries() {
  const auto addGroup = [&](const QString& title, const QStringList& paths) {
    groupBox_->addItem(title);
    for (const QString& path : paths) entries_.push_back({path, title, parseCase(readResource(path))});
  };
  for (const GalleryGroup& group : listGalleryGroups()) {
    QStringList paths;
    for (const QString& name : group.mistakes + group.idioms) paths << getGalleryPath(name);
    addGroup(group.title, paths);
  }
  QStringList kernelPaths;
  for (const QFileInfo& file : QDir(":/kernel-gallery").entryInfoList({"*.toml"})) kernelPaths << file.filePath();
  addGroup("Kernels", kernelPaths);

  const QIcon placeholder = paintThumbnail({.message = "Running…"}, *this);
  for (const Entry& entry : entries_) {
    auto* item = new QListWidgetItem(placeholder, toQString(entry.source.title), list_);
    item->setSizeHint(list_->iconSize() + QSize(12, 3 * fontMetrics().height()));
    item->setToolTip(toHtml(toQString(entry.source.title)));
  }
}

void GalleryDialog::filterEntries() {
  for (int row = list_->count() - 1; row >= 0; --row) {
    const bool isShown = groupBox_->currentIndex() == 0 || entries_[row].group == groupBox_->currentText();
    list_->setRowHidden(row, !isShown);
    if (isShown) list_->setCurrentRow(row, QItemSelectionModel::ClearAndSelect);
  }
}

void GalleryDialog::requestThumbnail() {
  int nextRow = -1;
  for (int row = 0; row < list_->count(); ++row)
    if (!entries_[row].hasThumbnail && (nextRow < 0 || (list_->isRowHidden(nextRow) && !list_->isRowHidden(row))))
      nextRow = row;
  if (nextRow < 0) return;
  runInBackground(
      this,
      [this, nextRow, source = entries_[nextRow].source, colors = ElementColors(), task = task_] {
        return
            [this, nextRow, thumbnail = computeThumbnail(source, colors, *task)] { showThumbnail(nextRow, thumbnail); };
      },
      [this, nextRow](const QString& message) { showThumbnail(nextRow, {.message = message}); });
}

void GalleryDialog::showThumbnail(int row, const GalleryThumbnail& thumbnail) {
  entries_[row].hasThumbnail = true;
  const QPixmap pixmap = paintThumbnail(thumbnail, *this);
  QIcon icon(pixmap);
  icon.addPixmap(pixmap, QIcon::Selected);  // The default would tint it.
  list_->item(row)->setIcon(icon);
  list_->item(row)->setData(Qt::AccessibleDescriptionRole,
                            thumbnail.verdict ? toQString(getName(*thumbnail.verdict)) : thumbnail.message);
  if (isVisible()) requestThumbnail();
}

void GalleryDialog::showSelection() {
  const QModelIndexList selected = list_->selectionModel()->selectedIndexes();
  openButton_->setEnabled(selected.size() == 1);
  tourButton_->setEnabled(!selected.isEmpty());
  lesson_->setText(selected.size() == 1 ? toQString(entries_[selected[0].row()].source.lesson)
                                        : QString("%1 cases are selected.").arg(selected.size()));
}

void GalleryDialog::openCurrentCase() {
  const QModelIndexList selected = list_->selectionModel()->selectedIndexes();
  if (selected.size() == 1 && window_.openCase(entries_[selected[0].row()].source)) accept();
}

void GalleryDialog::tourSelectedCases() {
  QStringList paths;
  for (int row = 0; row < list_->count(); ++row)
    if (list_->item(row)->isSelected() && !list_->isRowHidden(row)) paths << entries_[row].path;
  accept();
  startTour(window_, paths);
}

}  // namespace blascope
