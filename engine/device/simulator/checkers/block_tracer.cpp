#include "engine/device/simulator/checkers/block_tracer.h"

#include <algorithm>
#include <set>

#include "engine/device/simulator/checkers/access_counter.h"

namespace blascope::simulator {

/// A node is a load, or the union of two earlier nodes. Node 0 is the empty set.
class DependencyGraph {
 public:
  using Node = std::uint32_t;

  bool isFull() const { return nodes_.size() >= maxNodeCount; }

  Node addLoad(const InputLoad& load) {
    if (isFull()) return 0;
    loads_.push_back(load);
    return addNode(0, loads_.size() - 1);
  }

  Node addUnion(Node first, Node second) {
    if (first == 0 || second == 0 || first == second || isFull()) return std::max(first, second);
    return addNode(first, second);
  }

  /// Part of a value that is a load is a narrower load.
  Node narrow(Node node, int byteOffset, int byteCount) {
    if (node == 0 || nodes_[node].first != 0) return node;
    InputLoad load = loads_[nodes_[node].second];
    if (byteCount >= load.byteCount || byteOffset + byteCount > load.byteCount) return node;
    load.offset += byteOffset;
    load.byteCount = byteCount;
    return addLoad(load);
  }

  std::vector<InputLoad> findLoads(Node root) const {
    std::vector<InputLoad> loads;
    for (std::set<Node> pending{root}; *pending.rbegin() != 0;) {
      const auto [first, second] = nodes_[pending.extract(std::prev(pending.end())).value()];
      pending.insert({0, first, first == 0 ? 0 : second});
      if (first == 0) loads.push_back(loads_[second]);
    }
    std::ranges::reverse(loads);
    return loads;
  }

 private:
  static constexpr std::size_t maxNodeCount = 1 << 24;

  Node addNode(Node first, Node second) {
    nodes_.emplace_back(first, second);
    return nodes_.size() - 1;
  }

  std::vector<std::pair<Node, Node>> nodes_{{}};  ///< (0, index in loads_) for a load.
  std::vector<InputLoad> loads_;
};

BlockTracer::BlockTracer(const LaunchLayout& layout)
    : layout_(layout),
      trace_{.locations = layout.program.locations},
      graph_(std::make_shared<DependencyGraph>()),
      registers_(layout.shape.getWarpCount() * laneCount * std::ssize(layout.program.registers)),
      sharedBytes_(layout.sharedBytes),
      localBytes_(layout.shape.getThreadCount() * layout.program.frameBytes) {
  for (const Region& region : layout.regions) trace_.objects.push_back(region.description);
}

BlockTracer::StoredByte* BlockTracer::findStoredByte(const Region& region, int thread, Index offset, bool creates) {
  if (region.description.space == AddressSpace::shared) return &sharedBytes_[region.storageOffset + offset];
  if (region.description.space == AddressSpace::local)
    return &localBytes_[thread * layout_.program.frameBytes + region.storageOffset + offset];
  return creates || globalBytes_.contains(region.address + offset) ? &globalBytes_[region.address + offset] : nullptr;
}

BlockTracer::Node BlockTracer::loadElement(const MemoryAccess& access, int thread, Index offset) {
  const int byteCount = access.instruction.elementBytes;
  const auto getNode = [&](int index) {
    const StoredByte* stored = findStoredByte(access.region, thread, offset + index, false);
    return stored != nullptr ? std::optional(stored->node) : std::nullopt;
  };
  Node result = 0;
  for (int start = 0, end = 1; start < byteCount; start = end++) {
    const auto node = getNode(start);
    while (end < byteCount && getNode(end) == node) ++end;
    result = graph_->addUnion(
        result, node ? graph_->narrow(*node, findStoredByte(access.region, thread, offset + start, false)->byteOffset,
                                      end - start)
                     : graph_->addLoad(
                           {access.instruction.location, access.region.index, thread, offset + start, end - start}));
  }
  return result;
}

void BlockTracer::storeElement(const MemoryAccess& access, int thread, Index offset, Node node) {
  for (int index = 0; index < access.instruction.elementBytes; ++index)
    *findStoredByte(access.region, thread, offset + index, true) = {node, static_cast<std::uint8_t>(index)};
}

void BlockTracer::onAccess(const MemoryAccess& access) {
  const Instruction& instruction = access.instruction;
  for (const int lane : Lanes{access.lanes})
    for (int element = 0; element < instruction.getElementCount(); ++element) {
      const int thread = access.getThread(lane);
      const Index offset = static_cast<Index>(access.offsets[lane]) + element * instruction.elementBytes;
      Node old = 0;
      if (access.kind != AccessKind::store)
        getRegisterNode(thread, instruction.outputs[element]) = old = loadElement(access, thread, offset);
      if (access.kind == AccessKind::load) continue;
      const Node operands =
          graph_->addUnion(getRegisterNode(thread, instruction.inputs[element + 1]),
                           access.kind == AccessKind::atomic ? getRegisterNode(thread, instruction.inputs[2]) : 0);
      storeElement(access, thread, offset, graph_->addUnion(instruction.isExchange ? 0 : old, operands));
    }

  constexpr std::size_t maxAccessCount = 1 << 18;
  const AddressSpace space = access.region.description.space;
  if (space != AddressSpace::global && space != AddressSpace::shared) return;
  trace_.isAccessListTruncated = trace_.accesses.size() == maxAccessCount;
  if (trace_.isAccessListTruncated) return;
  TracedAccess& traced = trace_.accesses.emplace_back(interval_, access.warp, instruction.location, access.region.index,
                                                      access.kind, access.getByteCount(), access.lanes,
                                                      countTransactions(access), getLaneGroupSize(access));
  for (const int lane : Lanes{access.lanes}) traced.offsets[lane] = static_cast<Index>(access.offsets[lane]);
}

void BlockTracer::onInvalidLoad(const InputLoad& load, Register output) {
  getRegisterNode(load.thread, output) = graph_->addLoad(load);
}

void BlockTracer::onDataFlow(int warp, int lane, Register output, std::span<const ValuePart> parts) {
  Node result = 0;
  for (const ValuePart& part : parts)
    result = graph_->addUnion(result, graph_->narrow(getRegisterNode(warp * laneCount + part.lane, part.source),
                                                     part.byteOffset, part.byteCount));
  getRegisterNode(warp * laneCount + lane, output) = result;
}

BlockTrace BlockTracer::takeTrace() {
  std::map<int, Address> addresses;
  for (const Region& region : layout_.regions)
    if (region.description.allocationIndex >= 0) addresses[region.description.allocationIndex] = region.address;
  trace_.areInputsTruncated = graph_->isFull();
  trace_.findInputs = [graph = graph_, stored = std::move(globalBytes_), addresses](int allocationIndex, Index offset) {
    const auto found = stored.find(addresses.at(allocationIndex) + offset);
    return graph->findLoads(found == stored.end() ? 0 : found->second.node);
  };
  return std::move(trace_);
}

}  // namespace blascope::simulator
