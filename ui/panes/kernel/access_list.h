#pragma once

#include <QListWidget>
#include <functional>

#include "engine/analysis/inspect/block_accesses.h"

namespace blascope {

/// A kernel's source, with a selectable row under each line for each of its access sites.
class AccessList : public QListWidget {
 public:
  /// `onSelected` receives the index of a site, and is called only for a selection by the user.
  explicit AccessList(std::function<void(int)> onSelected);

  /// `block` may be null.
  void showSource(const QString& source, const inspect::BlockAccesses* block);
  /// Selects the site, and dims those that have no request in `phase`.
  void showSelection(const inspect::BlockAccesses& block, int siteIndex, int phase);

 protected:
  void mousePressEvent(QMouseEvent* event) override;

 private:
  void addSiteRow(const inspect::BlockAccesses& block, int siteIndex);

  std::function<void(int)> onSelected_;
  std::vector<QListWidgetItem*> siteItems_;  ///< By site.
  QStringList widestLabels_;                 ///< For each column of the site rows.
};

}  // namespace blascope
