#pragma once

#include <unordered_map>

#include "engine/device/simulator/checkers/checker.h"

namespace blascope::simulator {

/// Some bytes of one lane's register.
struct ValuePart {
  int lane = 0;
  Register source = zeroRegister;
  int byteOffset = 0, byteCount = 8;
};

class DependencyGraph;

/// Records one block's accesses, and which loads each value depends on.
class BlockTracer final : public Checker {
 public:
  explicit BlockTracer(const LaunchLayout& layout);

  /// This checker is also told of local accesses.
  void onAccess(const MemoryAccess& access) override;
  /// `output` is the result of `load`, which was outside its object.
  void onInvalidLoad(const InputLoad& load, Register output);
  void onBarrier() override { ++interval_; }
  /// A lane's `output` was computed from `parts` of its warp's registers.
  void onDataFlow(int warp, int lane, Register output, std::span<const ValuePart> parts);

  /// The result does not refer to this or to the layout.
  BlockTrace takeTrace();

 private:
  using Node = std::uint32_t;
  /// A byte of memory holds byte `byteOffset` of the value of `node`.
  struct StoredByte {
    Node node = 0;
    std::uint8_t byteOffset = 0;
  };

  Node& getRegisterNode(int thread, Register index) {
    return registers_[thread * layout_.program.registers.size() + index];
  }
  StoredByte* findStoredByte(const Region& region, int thread, Index offset, bool creates);
  Node loadElement(const MemoryAccess& access, int thread, Index offset);
  void storeElement(const MemoryAccess& access, int thread, Index offset, Node node);

  const LaunchLayout& layout_;
  BlockTrace trace_;
  std::shared_ptr<DependencyGraph> graph_;
  ZeroedArray<Node> registers_;
  ZeroedArray<StoredByte> sharedBytes_, localBytes_;
  std::unordered_map<Address, StoredByte> globalBytes_;
  int interval_ = 0;
};

}  // namespace blascope::simulator
