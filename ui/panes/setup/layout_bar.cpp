#include "ui/panes/setup/layout_bar.h"

#include <QCheckBox>
#include <QMenu>
#include <algorithm>

#include "engine/analysis/synthesis/data_edits.h"
#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/analysis/synthesis/mistakes.h"
#include "ui/core/text.h"
#include "ui/panes/operands/image_fill.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/menu_button.h"

namespace blascope {
namespace {

/// The rows and columns that an image gets in a small case.
constexpr Index imageExtent = 256;

}  // namespace

LayoutBar::LayoutBar(Session& session, QAction* setupAction)
    : session_(session),
      document_(session.getDocument()),
      orderButtons_{
          makeOrderButton(Order::col, "&Column-major", "Store every matrix column by column, as cuBLAS expects"),
          makeOrderButton(Order::row, "Ro&w-major", "Store every matrix row by row, as C and NumPy do")},
      lockBox_(new QCheckBox("&Lock call")) {
  auto* setupButton = new QToolButton;
  setupButton->setDefaultAction(setupAction);
  lockBox_->setAccessibleName("Lock call");
  lockBox_->setToolTip(
      toHtml("Locked, the call stays as it is while the storage changes.\nUnlocking replaces it with "
             "a correct call that follows the storage."));
  QPushButton* mistakeButton = makeMenuButton("&Break it", "Make a classic mistake in this case");
  QPushButton* pictureButton =
      makeMenuButton("&Picture", "Fill the matrices with a picture, which shows a transpose or a shear");
  fillPictureMenu(pictureButton->menu());

  QHBoxLayout* orderRow = makeRow({orderButtons_[1], orderButtons_[0]});
  orderRow->setSpacing(0);
  QHBoxLayout* row = makeRow({setupButton, makeContainer(orderRow), lockBox_, mistakeButton, pictureButton, nullptr});
  row->setContentsMargins(8, 5, 8, 5);
  row->setSpacing(12);
  setLayout(row);
  orderTabsByLayout(this);

  connect(lockBox_, &QCheckBox::clicked, this, &LayoutBar::setLocked);
  connect(mistakeButton->menu(), &QMenu::aboutToShow, this,
          [this, mistakeButton] { fillMistakeMenu(mistakeButton->menu()); });
  connect(&document_, &Document::changed, this, &LayoutBar::showCase);
  showCase();
}

QPushButton* LayoutBar::makeOrderButton(Order order, const QString& text, const QString& tooltip) {
  const QString name = QString(text).remove('&');
  QPushButton* button = makePushButton(text, tooltip, [this, order, name] {
    document_.edit("Store " + name.toLower(), [order](Case& source) { setStorageOrder(source, order); });
    showCase();
  });
  button->setAccessibleName(name);
  button->setCheckable(true);
  return button;
}

void LayoutBar::setLocked(bool isLocked) {
  isLocked ? document_.edit("Lock the call", lockCall)
           : document_.edit("Unlock the call", resetCode(document_.getCase()));
  showCase();  // A rejected edit must not stay displayed.
}

void LayoutBar::fillMistakeMenu(QMenu* menu) {
  menu->clear();
  menu->setToolTipsVisible(true);
  const bool isResolved = session_.isResolvedCaseCurrent();
  for (const ClassicMistake& mistake :
       isResolved ? listClassicMistakes(session_.getResolvedCase()) : std::vector<ClassicMistake>()) {
    const QString title = escapeMnemonics(toQString(mistake.title));
    const auto applyMistake = [this, title, apply = mistake.apply] { document_.edit("Break it: " + title, apply); };
    addCommand(menu, title, {}, applyMistake)->setToolTip(toHtml(toQString(mistake.description)));
  }
  if (menu->isEmpty())
    menu->addAction(isResolved ? "No classic mistake applies to this case" : "The case is not resolved")
        ->setEnabled(false);
}

void LayoutBar::fillPictureMenu(QMenu* menu) {
  addCommand(menu, "A letter in each matrix", {}, [this] { document_.edit("Fill with letters", applyLetterFills); });
  addCommand(menu, "A letter times the identity", {},
             [this] { document_.edit("Fill with a letter", [](Case& source) { applyLetterTimesIdentity(source); }); });
  addCommand(menu, "An image file times the identity…", {}, [this] {
    fillWithImage(this, document_, [](Case& source) { return applyLetterTimesIdentity(source, imageExtent); });
  });
}

void LayoutBar::showCase() {
  const Case& source = document_.getCase();
  const std::optional<Order> commonOrder = findCommonOrder(source);
  for (const Order order : {Order::col, Order::row}) {
    orderButtons_[static_cast<int>(order)]->setChecked(commonOrder == order);
    orderButtons_[static_cast<int>(order)]->setEnabled(std::ranges::any_of(source.operands, hasStorageOrder));
  }
  lockBox_->setChecked(isCallLocked(source));
  lockBox_->setEnabled(source.kernel.empty());  // A launch cannot be derived.
}

}  // namespace blascope
