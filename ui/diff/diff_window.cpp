#include "ui/diff/diff_window.h"

#include <QApplication>
#include <QClipboard>
#include <QDropEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMimeData>
#include <QRegularExpression>
#include <QStatusBar>

#include "engine/core/base/output_file.h"
#include "engine/core/base/transform.h"
#include "engine/output/report/diff_report.h"
#include "ui/core/background.h"
#include "ui/core/text.h"
#include "ui/diff/tensor_pair_view.h"
#include "ui/panes/verdict/banner.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

constexpr int statusTimeoutMs = 5000;

QString formatFileName(const std::filesystem::path& path) {
  return path.parent_path() == "/dev/fd" ? "in memory" : QFile::decodeName(path.filename().c_str());
}

bool isNamedLikeReference(const QUrl& url) {
  static const QRegularExpression pattern("expect|gold|(?<![a-z])ref", QRegularExpression::CaseInsensitiveOption);
  return url.fileName().contains(pattern);
}

}  // namespace

DiffWindow::DiffWindow(DiffRequest request, QWidget* parent)
    : QMainWindow(parent),
      request_(std::move(request)),
      task_(std::make_shared<TaskContext>()),
      banner_(new Banner),
      filesLabel_(new Label({}, ColorRole::muted)),
      tensorBox_(makeComboBox("Tensor", {},
                              [this](int index) {
                                compareInBackground({request_.actualFile, request_.expectedFile, tensorNames_[index],
                                                     request_.tolerance},
                                                    false);
                              })),
      pairView_(new TensorPairView) {
  setAcceptDrops(true);
  banner_->setAccessibleName("Tensor verdict");
  banner_->addButton(makePushButton("Copy report", "Copy the report as Markdown", [this] {
    QApplication::clipboard()->setText(toQString(markdownReport_));
    statusBar()->showMessage("Copied the report as Markdown.", statusTimeoutMs);
  }));
  filesLabel_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  tensorBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  QWidget* swapButton = makeToolButton("Swap", "Exchange actual and expected", [this] {
    std::swap(request_.actualFile, request_.expectedFile);
    loadFiles();
  });
  auto* body = new QVBoxLayout;
  body->setContentsMargins(12, 6, 12, 6);
  body->addLayout(makeRow({tensorBox_, filesLabel_, swapButton}, filesLabel_));
  body->addWidget(pairView_, 1);
  setCentralWidget(new QWidget);
  QVBoxLayout* column = makeColumn(centralWidget(), 0);
  column->addWidget(banner_);
  column->addLayout(body, 1);
  addMenus();
  resize(1366, 768);
  loadFiles();
}

DiffWindow::~DiffWindow() { task_->supersede(); }

void DiffWindow::addMenus() {
  QMenu* menu = menuBar()->addMenu("&File");
  addCommand(menu, "Compare &Tensors…", QKeySequence::Open, [this] { chooseTensorFiles(this); });
  addCommand(menu, "&Reload", QKeySequence::Refresh, [this] { loadFiles(); });
  addCommand(menu, "&Save Report…", QKeySequence::Save, [this] { saveReport(); });
  addCommand(menu, "&Close", QKeySequence::Close, [this] { close(); });
}

void DiffWindow::loadFiles() {
  const QString actualName = formatFileName(request_.actualFile), expectedName = formatFileName(request_.expectedFile);
  setWindowTitle(QString("%1 against %2 – Blascope").arg(actualName, expectedName));
  filesLabel_->setText(QString("Actual: %1   ·   Expected: %2").arg(actualName, expectedName));
  tensorBox_->hide();
  compareInBackground(request_, true);
}

void DiffWindow::compareInBackground(DiffRequest request, bool isCompleteSet) {
  std::exchange(task_, std::make_shared<TaskContext>())->supersede();
  error_.clear();
  markdownReport_.clear();
  banner_->showMessage(ColorRole::muted, "Comparing…");
  banner_->setSubtitle(ColorRole::muted, {});
  pairView_->setDiff(nullptr);
  runInBackground(
      this,
      [this, request = std::move(request), isCompleteSet, task = task_]() -> std::function<void()> {
        return [this, isCompleteSet, task, diff = std::make_shared<const TensorSetDiff>(diffFiles(request, *task))] {
          if (task->isStopped()) return;
          if (isCompleteSet) showTensorList(*diff);
          showDiff(diff);
        };
      },
      [this, task = task_](const QString& message) {
        if (!task->isStopped()) banner_->showMessage(ColorRole::warning, error_ = message);
      });
}

void DiffWindow::showTensorList(const TensorSetDiff& diff) {
  tensorNames_ = transformToVector(diff.tensors, &TensorVerdict::name);
  QStringList items;
  for (const TensorVerdict& tensor : diff.tensors)
    items << toQString(tensor.name).left(100) + (tensor.verdict == Verdict::match ? "" : "  ✗");
  setItems(tensorBox_, items, static_cast<int>(diff.reportedIndex));
  tensorBox_->setVisible(items.size() > 1);
}

void DiffWindow::showDiff(const std::shared_ptr<const TensorSetDiff>& diff) {
  const TensorDiff& reported = diff->reported;
  std::string headline = diff->formatSummary(), details;
  for (const Pattern& finding : reported.findings) {
    const bool isFirst = &finding == reported.findings.data();
    if (isFirst) headline += " " + finding.description;
    details += (isFirst ? finding.evidence : finding.formatMessage()) + " ";
  }
  const ColorRole role = diff->verdict == Verdict::match        ? ColorRole::success
                         : diff->verdict == Verdict::inaccurate ? ColorRole::warning
                                                                : ColorRole::error;
  banner_->showMessage(role, toQString(headline));
  banner_->setSubtitle(
      ColorRole::muted,
      toQString(details + formatErrorSummary(reported) + " " + formatPassingTolerance(reported)).trimmed());
  markdownReport_ = formatDiffAsMarkdown(*diff);
  pairView_->setDiff({diff, &reported});
}

void DiffWindow::saveReport() {
  if (markdownReport_.empty()) return;
  const QString path = QFileDialog::getSaveFileName(this, "Save the report", "report.md", "Markdown (*.md)");
  if (path.isEmpty()) return;
  runInBackground(
      this,
      [this, path, report = markdownReport_]() -> std::function<void()> {
        writeOutputFile(toNativePath(path), report);
        return [this, path] { statusBar()->showMessage("Saved " + path, statusTimeoutMs); };
      },
      [this](const QString& message) { statusBar()->showMessage(message); });
}

void DiffWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (findDroppedPair(*event->mimeData())) event->acceptProposedAction();
}

void DiffWindow::dropEvent(QDropEvent* event) {
  request_ = findDroppedPair(*event->mimeData()).value_or(request_);
  loadFiles();
}

std::optional<DiffRequest> findDroppedPair(const QMimeData& data) {
  QList<QUrl> urls = data.urls();
  if (urls.size() != 2 || !std::ranges::all_of(urls, &QUrl::isLocalFile)) return std::nullopt;
  if (isNamedLikeReference(urls[0]) && !isNamedLikeReference(urls[1])) urls.swapItemsAt(0, 1);
  return DiffRequest{toNativePath(urls[0].toLocalFile()), toNativePath(urls[1].toLocalFile())};
}

void openDiffWindow(DiffRequest request, QWidget* parent) {
  auto* window = new DiffWindow(std::move(request), parent);
  window->setAttribute(Qt::WA_DeleteOnClose);
  window->show();
}

void chooseTensorFiles(QWidget* parent) {
  const QString filter = "Tensors (*.pt *.pth *.safetensors *.npy *.npz);;All files (*)";
  const QString actualPath = QFileDialog::getOpenFileName(parent, "Open the actual tensor", {}, filter);
  if (actualPath.isEmpty()) return;
  const QString expectedPath =
      QFileDialog::getOpenFileName(parent, "Open the expected tensor", QFileInfo(actualPath).path(), filter);
  if (!expectedPath.isEmpty()) openDiffWindow({toNativePath(actualPath), toNativePath(expectedPath)}, parent);
}

}  // namespace blascope
