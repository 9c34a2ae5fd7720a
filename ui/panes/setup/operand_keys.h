#pragma once

#include <QStringList>
#include <functional>

#include "engine/model/case/resolved_operand.h"

namespace blascope {

/// One key of an operand, as text to show and edit.
struct OperandKey {
  QString name, help;
  std::function<std::string(const Operand&)> read;
  std::function<void(Operand&, const std::string&)> write;  ///< May throw InputError.
  QStringList choices;                                      ///< If not empty, the only valid values.
  std::function<bool(const Operand&)> applies = [](const Operand& operand) { return operand.pointers.empty(); };
  /// Formats the value that applies if the key is left empty.
  std::function<QString(const Operand&, const ResolvedOperand&)> formatDefault;
  QString unit;
};

/// The keys that each operand shows in its row, from left to right. Keys that share a column never both apply.
const std::vector<OperandKey>& getRowKeys();
/// The keys that are not in getRowKeys().
const std::vector<OperandKey>& getDetailKeys();

}  // namespace blascope
