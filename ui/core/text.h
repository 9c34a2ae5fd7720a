#pragma once

#include <QFile>
#include <QString>
#include <string_view>

namespace blascope {

inline QString toQString(std::string_view text) { return QString::fromUtf8(text.data(), std::ssize(text)); }

inline std::string toNativePath(const QString& path) { return QFile::encodeName(path).toStdString(); }

/// Converts `plainText` to rich text. Tooltips need it: they auto-detect their format, and only rich text wraps.
inline QString toHtml(const QString& plainText) {
  return plainText.isEmpty() ? plainText : "<span>" + plainText.toHtmlEscaped().replace('\n', "<br>") + "</span>";
}

/// Escapes plain text for a menu, button or tab, where & would mark a shortcut.
inline QString escapeMnemonics(QString plainText) { return plainText.replace('&', "&&"); }

}  // namespace blascope
