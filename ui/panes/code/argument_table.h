#pragma once

#include <QTextBrowser>

#include "engine/analysis/synthesis/call_form.h"

namespace blascope {

/// Lists the arguments of one call, each with its value and what it means there.
class ArgumentTable : public QTextBrowser {
 public:
  ArgumentTable();

  /// Keeps the scroll position.
  void showCall(const CallForm& form, int line);
};

}  // namespace blascope
