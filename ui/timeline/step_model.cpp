#include "ui/timeline/step_model.h"

#include <array>

#include "engine/core/base/text.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

constexpr std::array stepColumnTitles{"Step", "Line", "Verdict", "Does"};

}  // namespace

void StepModel::setTimeline(TimelinePtr timeline, std::vector<capture::RunFinding> findings) {
  beginResetModel();
  timeline_ = std::move(timeline);
  findings_ = std::move(findings);
  endResetModel();
}

const StepTree::Node& StepModel::getNode(const QModelIndex& index) const {
  return timeline_->tree.getNode(index.isValid() ? static_cast<int>(index.internalId()) : StepTree::root);
}

QModelIndex StepModel::makeIndex(int node) const {
  return node == StepTree::root ? QModelIndex() : createIndex(timeline_->tree.getNode(node).row, 0, node);
}

const capture::RunFinding* StepModel::findFinding(const StepTree::Node& node) const {
  const auto finding = std::ranges::find_if(findings_, [&](const capture::RunFinding& entry) {
    return entry.step >= node.begin && entry.step < node.end && !entry.verdict.empty();
  });
  return finding == findings_.end() ? nullptr : &*finding;
}

Index StepModel::getStep(const QModelIndex& index) const {
  const capture::RunFinding* finding = findFinding(getNode(index));
  return finding ? finding->step : getNode(index).representative;
}

QModelIndex StepModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, getNode(parent).children[row]) : QModelIndex();
}

QModelIndex StepModel::parent(const QModelIndex& child) const {
  return child.isValid() ? makeIndex(getNode(child).parent) : QModelIndex();
}

int StepModel::rowCount(const QModelIndex& parent) const {
  return !timeline_ || parent.column() > 0 ? 0 : std::ssize(getNode(parent).children);
}

int StepModel::columnCount(const QModelIndex& /*parent*/) const { return stepColumnTitles.size(); }

std::string StepModel::getVerdict(const StepTree::Node& node) const {
  const capture::RunFinding* finding = findFinding(node);
  return finding ? finding->verdict : timeline_->getStep(node.representative).verdict;
}

std::string StepModel::formatName(const StepTree::Node& node) const {
  using Kind = StepTree::Node::Kind;
  const std::string name = timeline_->getStep(node.begin).name;
  if (node.kind == Kind::step) return fmt::format("{}  {}", formatInteger(node.begin + 1), name);
  if (node.kind == Kind::iteration) return "Iteration " + formatInteger(node.number);
  if (node.kind == Kind::range) return fmt::format("{}–{}", formatInteger(node.begin + 1), formatInteger(node.end));
  return fmt::format("{} × {}", node.number == node.end - node.begin ? name : "Loop", formatInteger(node.number));
}

std::string StepModel::formatCell(const StepTree::Node& node, int column) const {
  if (column == nameColumn) return formatName(node);
  const StepSummary step = timeline_->getStep(node.begin);
  const bool isStep = node.kind == StepTree::Node::Kind::step;
  if (column == lineColumn) return step.file == 0 ? std::to_string(step.line) : step.location;
  if (column == descriptionColumn)
    return isStep ? step.description
                  : fmt::format("steps {} to {}", formatInteger(node.begin + 1), formatInteger(node.end));
  const std::string verdict = getVerdict(node);
  const ColorRole role = getVerdictColorRole(verdict);
  return (role == ColorRole::error ? "✗ " : role == ColorRole::success ? "✓ " : "") + verdict;
}

QVariant StepModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const StepTree::Node& node = getNode(index);
  if (role == Qt::DisplayRole) return toQString(formatCell(node, index.column()));
  if (role == Qt::ToolTipRole) return toHtml(toQString(formatCell(node, index.column())));
  if (role != Qt::ForegroundRole) return {};
  const ColorRole colorRole = getVerdictColorRole(getVerdict(node));
  if (index.column() == verdictColumn || (index.column() == nameColumn && colorRole == ColorRole::error))
    return getTheme().getColor(colorRole);
  return index.column() == nameColumn && timeline_->getStep(node.representative).isComputation ? getTheme().text
                                                                                               : getTheme().muted;
}

QVariant StepModel::headerData(int section, Qt::Orientation orientation, int role) const {
  return role == Qt::DisplayRole && orientation == Qt::Horizontal ? QVariant(stepColumnTitles.at(section)) : QVariant();
}

}  // namespace blascope
