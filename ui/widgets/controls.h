#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QToolButton>
#include <functional>

namespace blascope {

/// Makes a horizontal layout with no margins. A null entry in `widgets` is stretchable space, and `stretched`
/// is the entry that takes the spare width.
QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets, const QWidget* stretched = nullptr);
QWidget* makeContainer(QLayout* layout);
/// Installs a vertical layout with no margins on `parent`.
QVBoxLayout* makeColumn(QWidget* parent, int spacing = 6);
/// Hides the widgets immediately and deletes them later, so that one of them may be the caller.
void clearLayout(QLayout* layout);

QPushButton* makePushButton(const QString& text, const QString& tooltip, std::function<void()> onClicked);
/// Makes a flat (auto-raise) button.
QToolButton* makeToolButton(const QString& text, const QString& tooltip, std::function<void()> onClicked);
QAction* addCommand(QMenu* menu, const QString& text, const QKeySequence& shortcut, std::function<void()> onTriggered);
/// `onActivated` receives the index, and is called only for a selection by the user.
QComboBox* makeComboBox(const QString& name, const QStringList& items, std::function<void(int)> onActivated);
/// Does not rebuild the list if `items` is unchanged, so that an open popup is not disturbed.
void setItems(QComboBox* box, const QStringList& items, int currentIndex);

/// Makes Tab visit the widgets inside `root` in the order they are laid out, however late they were added.
void orderTabsByLayout(QWidget* root);

}  // namespace blascope
