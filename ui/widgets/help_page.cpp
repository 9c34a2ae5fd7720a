#include "ui/widgets/help_page.h"

#include <QDialog>
#include <QFile>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QTextBlock>
#include <QTextBrowser>
#include <algorithm>

#include "ui/widgets/controls.h"

namespace blascope {
namespace {

const QString helpTitle = "cuBLAS in Brief";

struct HelpTopic {
  QString heading, markdown;
};

std::vector<HelpTopic> loadHelpTopics() {
  QFile file(":/help/cublas.md");
  file.open(QIODevice::ReadOnly);
  std::vector<HelpTopic> topics;
  for (const QString& section : ("\n" + QString::fromUtf8(file.readAll())).split("\n## ", Qt::SkipEmptyParts))
    topics.push_back({section.section('\n', 0, 0), "## " + section});
  return topics;
}

class HelpPage : public QDialog {
 public:
  explicit HelpPage(QWidget* window) : QDialog(window), headings_(new QListWidget), browser_(new QTextBrowser) {
    setObjectName("help");
    setWindowTitle(helpTitle);
    setAttribute(Qt::WA_DeleteOnClose);
    headings_->setAccessibleName("Help topics");
    browser_->setAccessibleName("Help text");
    for (const HelpTopic& topic : topics_) headings_->addItem(topic.heading);
    headings_->setSpacing(3);
    headings_->setFixedWidth(headings_->sizeHintForColumn(0) + 24);
    browser_->document()->setDocumentMargin(16);
    auto* row = makeRow({headings_, browser_});
    row->setContentsMargins(10, 10, 10, 10);
    setLayout(row);
    resize(52 * fontMetrics().height(), 28 * fontMetrics().height());
    connect(headings_, &QListWidget::currentRowChanged, this, [this](int index) {
      if (index >= 0) showTopic(topics_[index]);
    });
  }

  void selectTopic(const QString& heading) {
    const auto match = std::ranges::find(topics_, heading, &HelpTopic::heading);
    headings_->setCurrentRow(match == topics_.end() ? 0 : match - topics_.begin());
  }

 private:
  void showTopic(const HelpTopic& topic) {
    browser_->setMarkdown(topic.markdown);
    // The default Markdown spacing is as narrow as a tooltip's.
    for (QTextBlock block = browser_->document()->begin(); block.isValid(); block = block.next()) {
      QTextBlockFormat format = block.blockFormat();
      const bool isCodeBlock = format.hasProperty(QTextFormat::BlockCodeLanguage);
      format.setTopMargin(isCodeBlock || block.position() == 0 ? 0 : 8);
      format.setLineHeight(115, QTextBlockFormat::ProportionalHeight);
      if (isCodeBlock) format.setLeftMargin(16);
      QTextCursor(block).setBlockFormat(format);
    }
  }

  std::vector<HelpTopic> topics_ = loadHelpTopics();
  QListWidget* headings_;
  QTextBrowser* browser_;
};

}  // namespace

QString getHelpTopic(FindingKind kind) {
  using enum FindingKind;
  switch (kind) {
    case order:
    case transpose:
    case triangle: return "Column-major order";
    case dimension:
    case leadingDimension:
    case weakTest: return "Sizes and leading dimensions";
    case stride:
    case offset:
    case overrun:
    case shortCopy:
    case copy:
    case unset:
    case clobber:
    case overflow: return "Bytes against elements";
    case memorySpace:
    case scalar:
    case type: return "Pointer modes";
    case race: return "When to synchronise";
    case unwritten:
    case alignment:
    case launch: return "Checking statuses";
    case lifetime:
    case repeat: return "A handle's lifetime";
    case epilogue:
    case scale: return "cublasLt";
    case precision: return "Rounding";
    default: return {};
  }
}

void showHelp(QWidget* sourceWidget, const QString& topic) {
  auto* page = static_cast<HelpPage*>(sourceWidget->window()->findChild<QDialog*>("help"));
  if (!page) page = new HelpPage(sourceWidget->window());
  page->selectTopic(topic);
  page->show();
  page->raise();
}

QWidget* makeHelpLink(FindingKind kind) {
  const QString topic = getHelpTopic(kind);
  if (topic.isEmpty()) return nullptr;
  auto* link = new QLabel("<a href=\"help\">" + topic.toHtmlEscaped() + "</a>");
  link->setAccessibleName("Help: " + topic);
  link->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
  QObject::connect(link, &QLabel::linkActivated, link, [link, topic] { showHelp(link, topic); });
  return link;
}

void addHelpTopics(QMenu* menu) {
  QWidget* window = menu->parentWidget();
  addCommand(menu, "&" + helpTitle, QKeySequence::HelpContents, [window] { showHelp(window); });
  menu->addSeparator();
  for (const HelpTopic& topic : loadHelpTopics())
    addCommand(menu, topic.heading, {}, [window, heading = topic.heading] { showHelp(window, heading); });
}

}  // namespace blascope
