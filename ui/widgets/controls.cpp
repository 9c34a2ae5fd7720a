#include "ui/widgets/controls.h"

#include <QMenu>

#include "ui/core/text.h"

namespace blascope {
namespace {

template <class Button>
Button* makeButton(const QString& text, const QString& tooltip, std::function<void()> onClicked) {
  auto* button = new Button;
  button->setText(text);
  button->setToolTip(toHtml(tooltip));
  QObject::connect(button, &Button::clicked, button, std::move(onClicked));
  return button;
}

void chainTabStops(QLayout* layout, QWidget*& previous) {
  for (int i = 0; i < layout->count(); ++i) {
    QWidget* widget = layout->itemAt(i)->widget();
    if (widget && widget->focusPolicy() & Qt::TabFocus) {
      if (previous) QWidget::setTabOrder(previous, widget);
      previous = widget;
    } else if (QLayout* childLayout = widget ? widget->layout() : layout->itemAt(i)->layout()) {
      chainTabStops(childLayout, previous);
    }
  }
}

}  // namespace

QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets, const QWidget* stretched) {
  auto* row = new QHBoxLayout;
  row->setContentsMargins({});
  row->setSpacing(6);
  for (QWidget* widget : widgets) widget ? row->addWidget(widget, widget == stretched ? 1 : 0) : row->addStretch(1);
  return row;
}

QWidget* makeContainer(QLayout* layout) {
  auto* container = new QWidget;
  container->setLayout(layout);
  return container;
}

QVBoxLayout* makeColumn(QWidget* parent, int spacing) {
  auto* column = new QVBoxLayout(parent);
  column->setContentsMargins({});
  column->setSpacing(spacing);
  return column;
}

void clearLayout(QLayout* layout) {
  while (QLayoutItem* item = layout->takeAt(0)) {
    if (item->layout()) clearLayout(item->layout());
    if (QWidget* widget = item->widget()) {
      widget->hide();
      widget->deleteLater();
    }
    delete item;
  }
}

QPushButton* makePushButton(const QString& text, const QString& tooltip, std::function<void()> onClicked) {
  return makeButton<QPushButton>(text, tooltip, std::move(onClicked));
}

QToolButton* makeToolButton(const QString& text, const QString& tooltip, std::function<void()> onClicked) {
  auto* button = makeButton<QToolButton>(text, tooltip, std::move(onClicked));
  button->setAutoRaise(true);
  return button;
}

QAction* addCommand(QMenu* menu, const QString& text, const QKeySequence& shortcut, std::function<void()> onTriggered) {
  QAction* action = menu->addAction(text);
  action->setShortcut(shortcut);
  QObject::connect(action, &QAction::triggered, menu, std::move(onTriggered));
  return action;
}

QComboBox* makeComboBox(const QString& name, const QStringList& items, std::function<void(int)> onActivated) {
  auto* box = new QComboBox;
  box->setAccessibleName(name);
  box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  box->setFocusPolicy(Qt::StrongFocus);
  box->addItems(items);
  QObject::connect(box, &QComboBox::activated, box, std::move(onActivated));
  return box;
}

void setItems(QComboBox* box, const QStringList& items, int currentIndex) {
  bool isUnchanged = box->count() == items.size();
  for (int i = 0; isUnchanged && i < items.size(); ++i) isUnchanged = box->itemText(i) == items[i];
  if (!isUnchanged) {
    box->clear();
    box->addItems(items);
  }
  box->setCurrentIndex(currentIndex);
}

void orderTabsByLayout(QWidget* root) {
  QWidget* previous = nullptr;
  chainTabStops(root->layout(), previous);
}

}  // namespace blascope
