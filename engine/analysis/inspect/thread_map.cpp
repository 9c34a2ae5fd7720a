#include "engine/analysis/inspect/thread_map.h"

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

std::optional<ElementWriters> findElementWriters(const CheckResult& outcome, int output, const ElementIndex& element) {
  const int operand = outcome.outputs[output].operand;
  const View& view = outcome.resolved->operands[operand].view;
  return view.isStored(element.row, element.col) ? findWriters(outcome, operand, view.getAddress(element))
                                                 : std::nullopt;
}

ThreadMap::Kind classifyWriters(const ElementWriters& writers) {
  using enum ThreadMap::Kind;
  if (writers.hasRace) return raced;
  if (writers.count != 1 || writers.firstWriters.empty()) return writers.count == 0 ? unwritten : ordered;
  const Dim3& block = writers.firstWriters[0].thread.block;
  return (block[0] + block[1] + block[2]) % 2 == 0 ? evenBlock : oddBlock;
}

}  // namespace

std::optional<ThreadMap> computeThreadMap(const CheckResult& outcome, int output, Index batchIndex) {
  constexpr Index maxElementCount = Index{1} << 24;
  const Shape outputShape = outcome.outputs[output].reference.getShape();
  const Shape shape{1, outputShape.rows, outputShape.cols};
  if (!outcome.kernel || !outcome.kernel->isRecorded || !outcome.outputs[output].isAssigned || shape.empty() ||
      shape.getElementCount() > maxElementCount)
    return std::nullopt;
  const auto writerCounts = HostBuffer::allocate(shape.getElementCount() * getElementSize(ElementType::i32));
  ThreadMap map{{writerCounts, View::makeContiguous(ElementType::i32, shape, Order::row)},
                std::vector<ThreadMap::Kind>(shape.getElementCount())};
  parallelFor(shape.rows, [&](Index row) {
    for (Index col = 0; col < shape.cols; ++col) {
      const auto writers = findElementWriters(outcome, output, {batchIndex, row, col});
      writerCounts->as<std::int32_t>()[row * shape.cols + col] =
          writers ? static_cast<std::int32_t>(writers->count) : 0;
      if (writers) map.elementKinds[row * shape.cols + col] = classifyWriters(*writers);
    }
  });
  for (const ThreadMap::Kind kind : map.elementKinds) ++map.kindTotals[static_cast<int>(kind)];
  return map;
}

std::string describeWriters(const CheckResult& outcome, int output, const ElementIndex& element) {
  const ResolvedOperand& operand = outcome.resolved->operands[outcome.outputs[output].operand];
  const std::string name = formatElement(operand.name, operand.rank, element);
  const auto writers = findElementWriters(outcome, output, element);
  if (!outcome.kernel->isRecorded) return "The kernel's writes were not recorded.";
  if (!outcome.outputs[output].isAssigned) return fmt::format("The code changes {}.", operand.name);
  if (!writers) return fmt::format("{} is not mapped: the launches write more than the map holds.", name);
  if (writers->count == 0) return fmt::format("No thread wrote {}.", name);
  if (writers->count == 1)
    return fmt::format("One thread wrote {}{}.", name, writers->hasRace ? ", while another read it" : "");
  return fmt::format("{} threads wrote {}, {}.", formatInteger(writers->count), name,
                     writers->hasRace ? "in an unspecified order"
                                      : (writers->isAtomic ? "serialized by atomics" : "one after another"));
}

}  // namespace blascope
