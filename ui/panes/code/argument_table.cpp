#include "ui/panes/code/argument_table.h"

#include <QScrollBar>

#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {

ArgumentTable::ArgumentTable() {
  setAccessibleName("Arguments of the call");
  document()->setDocumentMargin(8);
}

void ArgumentTable::showCall(const CallForm& form, int line) {
  const Theme& theme = getTheme();
  QString html = QString("<p><b>%1</b> on line %2</p><table cellspacing=0 cellpadding=3>")
                     .arg(blascope::toHtml(toQString(form.routine)), QString::number(line));
  for (const ArgumentField& field : form.fields) {
    if (field.isOptional) continue;
    const QString value = toQString(field.value.empty() ? field.text : field.text + " = " + field.value);
    // A tooltip starts with a sentence that names the parameter.
    const QString meaning = toQString(field.tooltip).section(". ", 1);
    html += QString(
                "<tr><td align=right style='color:%1'>%2</td><td style='padding:3px 12px;white-space:nowrap'>"
                "<code>%3</code></td><td>%4</td></tr>")
                .arg(theme.muted.name(), toQString(getName(field.param)), blascope::toHtml(value),
                     blascope::toHtml(meaning));
  }
  const int scrollPosition = verticalScrollBar()->value();
  setHtml(html + "</table>");
  verticalScrollBar()->setValue(scrollPosition);
}

}  // namespace blascope
