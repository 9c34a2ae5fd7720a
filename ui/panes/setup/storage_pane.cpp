#include "ui/panes/setup/storage_pane.h"

#include <QRegularExpression>
#include <algorithm>

#include "engine/analysis/synthesis/data_edits.h"
#include "ui/core/text.h"
#include "ui/panes/setup/operand_row.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

/// Returns a name that the formula uses and the case lacks, or otherwise an unused name.
std::string makeOperandName(const Case& source) {
  const auto isUnused = [&](const std::string& candidate) {
    return !source.findOperand(candidate) && !std::ranges::contains(source.sizes, candidate, &Sizes::value_type::first);
  };
  auto identifiers =
      QRegularExpression(R"((?<![\^\w.])(?!then\b)[A-Za-z_]\w*+(?!\s*\())").globalMatch(toQString(source.mean));
  while (identifiers.hasNext())
    if (std::string identifier = identifiers.next().captured().toStdString(); isUnused(identifier)) return identifier;
  for (int number = 0;; ++number) {
    std::string candidate = number < 7 ? std::string(1, 'A' + number) : "M" + std::to_string(number);
    if (isUnused(candidate)) return candidate;
  }
}

int computeNameWidth(const Case& source) {
  const QFontMetrics metrics(makeBoldFont(QFont()));
  int width = metrics.horizontalAdvance('W');
  for (const Operand& operand : source.operands)
    width = std::max(width, metrics.horizontalAdvance(toQString(operand.name).left(10)));
  return width + 3;
}

void addOperand(Case& source) {
  Operand operand{.name = makeOperandName(source), .fill = "random"};
  if (!source.operands.empty()) {
    const Operand& last = source.operands.back();
    operand.type = last.type;
    operand.shape = last.shape;
    if (operand.shape.size() > 1) operand.order = last.order.value_or(Order::row);
  }
  source.operands.push_back(std::move(operand));
}

}  // namespace

void regenerateRandomData(Document& document) { document.edit("New random data", regenerateData); }

StoragePane::StoragePane(Session& session) : session_(session), column_(makeColumn(this, 4)), nameHeader_(new QWidget) {
  Document& document = session.getDocument();
  column_->addLayout(
      makeRow({new Label("How it is stored", ColorRole::muted, Label::FontRole::heading), nullptr,
               makeToolButton("New data", "Fill the operands with new random values (Ctrl+D)",
                              [&document] { regenerateRandomData(document); }),
               makeToolButton("Add", "Add an operand", [&document] { document.edit("Add an operand", addOperand); })}));
  column_->addWidget(OperandRow::makeHeader(nameHeader_));
  connect(&document, &Document::changed, this, &StoragePane::showCase);
  addThemeListener(this, [this] { showCase(); });
  connect(&session, &Session::resolved, this, &StoragePane::showDefaults);
  connect(&session, &Session::findingChanged, this, &StoragePane::showFinding);
  showCase();
}

void StoragePane::showCase() {
  const std::size_t operandCount = session_.getDocument().getCase().operands.size();
  const bool hasNewRows = rows_.size() < operandCount;
  for (; rows_.size() > operandCount; rows_.pop_back()) {
    rows_.back()->hide();
    rows_.back()->deleteLater();
  }
  while (rows_.size() < operandCount) {
    rows_.push_back(new OperandRow(session_.getDocument(), rows_.size()));
    column_->addWidget(rows_.back());
  }
  const int nameWidth = computeNameWidth(session_.getDocument().getCase());
  nameHeader_->setFixedWidth(nameWidth);
  for (OperandRow* row : rows_) {
    row->setNameWidth(nameWidth);
    row->showOperand();
  }
  if (hasNewRows && parentWidget()) orderTabsByLayout(parentWidget());
}

void StoragePane::showDefaults() {
  for (std::size_t i = 0; i < rows_.size(); ++i) rows_[i]->showDefaults(session_.getResolvedCase()->operands.at(i));
}

void StoragePane::showFinding() {
  const Finding* finding = session_.getSelectedFinding();
  for (int i = 0; i < std::ssize(rows_); ++i) rows_[i]->setHighlighted(finding && finding->operand == i);
}

}  // namespace blascope
