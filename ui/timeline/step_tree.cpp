#include "ui/timeline/step_tree.h"

#include <algorithm>
#include <ranges>

namespace blascope {

StepTree::StepTree(std::span<const Step> steps)
    : steps_(std::from_range, steps), nextOccurrences_(steps.size()), leaves_(steps.size()) {
  const int count = std::ssize(steps);
  std::vector<int> occurrences(count == 0 ? 0 : std::ranges::max(steps, {}, &Step::key).key + 1, count);
  for (int index = count; index-- > 0;) nextOccurrences_[index] = std::exchange(occurrences[steps[index].key], index);
  nodes_.reserve(2 * steps.size() + 1);
  if (count > 0) setChildren(root, foldSteps(0, count));
}

/// The repetition from `begin` that covers the most steps.
StepTree::Loop StepTree::findLoop(int begin, int end) const {
  constexpr int maxPeriod = 2000, maxCandidateCount = 32, minStepCount = 4;
  Loop best;
  for (int next = nextOccurrences_[begin], candidateCount = 0;
       next < end && next - begin <= maxPeriod && candidateCount < maxCandidateCount;
       next = nextOccurrences_[next], ++candidateCount) {
    const int period = next - begin;
    // Within a repetition, a multiple of its period covers no more.
    if (period % best.period == 0 && 2 * period <= best.period * best.iterationCount) continue;
    int last = next;
    while (last < end && steps_[last].key == steps_[last - period].key) ++last;
    const int iterationCount = (last - begin) / period;
    if (iterationCount > 1 && period * iterationCount > std::max(minStepCount - 1, best.period * best.iterationCount))
      best = {period, iterationCount};
  }
  return best;
}

std::vector<int> StepTree::foldSteps(int begin, int end) {
  std::vector<int> children;
  for (int index = begin; index < end; index = nodes_[children.back()].end) {
    if (const Loop loop = findLoop(index, end); loop.iterationCount > 1) {
      children.push_back(addLoop(index, loop));
      continue;
    }
    children.push_back(leaves_[index] = std::ssize(nodes_));
    nodes_.push_back({.kind = Node::Kind::step, .begin = index, .end = index + 1, .representative = index});
  }
  return children;
}

int StepTree::addLoop(int begin, Loop loop) {
  std::vector<int> iterations;
  for (int number = 1; number <= loop.iterationCount; ++number, begin += loop.period) {
    std::vector<int> body = foldSteps(begin, begin + loop.period);
    iterations.push_back(loop.period == 1 ? body[0] : addNode(Node::Kind::iteration, std::move(body), number));
  }
  return addNode(Node::Kind::loop, std::move(iterations), loop.iterationCount);
}

int StepTree::addNode(Node::Kind kind, std::vector<int> children, int number) {
  const int index = std::ssize(nodes_);
  nodes_.push_back({.kind = kind, .number = number});
  setChildren(index, std::move(children));
  return index;
}

/// Long lists are split into ranges, so that expanding any node takes a bounded time.
void StepTree::setChildren(int parent, std::vector<int> children) {
  constexpr int maxChildCount = 1000;
  while (children.size() > maxChildCount) {
    std::vector<int> ranges;
    for (const auto chunk : children | std::views::chunk(maxChildCount))
      ranges.push_back(addNode(Node::Kind::range, {chunk.begin(), chunk.end()}));
    children = std::move(ranges);
  }
  Node& node = nodes_[parent];
  node.begin = nodes_[children.front()].begin;
  node.end = nodes_[children.back()].end;
  node.representative = nodes_[children.front()].representative;
  for (int row = 0; row < std::ssize(children); ++row) {
    Node& child = nodes_[children[row]];
    child.parent = parent;
    child.row = row;
    if (steps_[child.representative].priority > steps_[node.representative].priority)
      node.representative = child.representative;
  }
  node.children = std::move(children);
}

}  // namespace blascope
