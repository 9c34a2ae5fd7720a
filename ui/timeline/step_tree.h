#pragma once

#include <span>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

/// The steps in execution order, with each loop folded into one node.
class StepTree {
 public:
  struct Step {
    int key = 0;       ///< Equal for the executions of one statement. Keys are small and not negative.
    int priority = 0;  ///< A node is represented by its first step with the highest priority.
  };
  struct Node {
    enum class Kind { step, loop, iteration, range };
    Kind kind = Kind::range;
    int begin = 0, end = 0;  ///< Step indices.
    int number = 0;          ///< A loop's iteration count, or an iteration's 1-based number.
    int representative = 0;
    int parent = 0, row = 0;
    std::vector<int> children;
  };
  static constexpr int root = 0;

  explicit StepTree(std::span<const Step> steps = {});

  const Node& getNode(int index) const { return nodes_[index]; }
  /// The leaf of `step`.
  int findNode(Index step) const { return leaves_[step]; }

 private:
  struct Loop {
    int period = 1, iterationCount = 1;
  };

  Loop findLoop(int begin, int end) const;
  std::vector<int> foldSteps(int begin, int end);
  int addLoop(int begin, Loop loop);
  int addNode(Node::Kind kind, std::vector<int> children, int number = 0);
  void setChildren(int parent, std::vector<int> children);

  std::vector<Step> steps_;
  std::vector<int> nextOccurrences_, leaves_;
  std::vector<Node> nodes_{1};
};

}  // namespace blascope
