#pragma once

#include <QAbstractItemModel>

#include "ui/timeline/timeline.h"

namespace blascope {

/// A timeline's StepTree as a model.
class StepModel : public QAbstractItemModel {
 public:
  enum Column { nameColumn, lineColumn, verdictColumn, descriptionColumn };
  using QAbstractItemModel::QAbstractItemModel;

  /// A row that holds the step of one of `findings` has its verdict.
  void setTimeline(TimelinePtr timeline, std::vector<capture::RunFinding> findings);
  /// For a folded row, its first finding's step, or else its representative.
  Index getStep(const QModelIndex& index) const;
  QModelIndex findStep(Index step) const { return makeIndex(timeline_->tree.findNode(step)); }

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  const StepTree::Node& getNode(const QModelIndex& index) const;
  QModelIndex makeIndex(int node) const;
  const capture::RunFinding* findFinding(const StepTree::Node& node) const;
  std::string getVerdict(const StepTree::Node& node) const;
  std::string formatName(const StepTree::Node& node) const;
  std::string formatCell(const StepTree::Node& node, int column) const;

  TimelinePtr timeline_;
  std::vector<capture::RunFinding> findings_;
};

}  // namespace blascope
