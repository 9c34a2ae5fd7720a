#include "tests/mutation/oracle.h"

#include <algorithm>

#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/buffer_init.h"
#include "tests/support/naive_matrix.h"

namespace blascope {
namespace {

/// True if only the stored elements of an assigned operand have changed. In another operand, a stored 0 may become -0.
bool preservesOtherBytes(const ResolvedOperand& operand, const ConstHostBufferPtr& before,
                         const ConstHostBufferPtr& after) {
  std::vector<std::byte> expected(operand.allocBytes, std::byte{0xff});
  if (before) std::ranges::copy(before->getBytes(), expected.begin());
  const View& view = operand.view;
  forEachElement(view.shape, [&](const ElementIndex& element) {
    if (view.isStored(element.row, element.col) &&
        (operand.isAssigned || Matrix{before, view}.at(element) == Matrix{after, view}.at(element)))
      std::copy_n(after->data() + view.getAddress(element), getElementSize(view.type),
                  &expected[view.getAddress(element)]);
  });
  return std::ranges::equal(expected, after->getBytes());
}

}  // namespace

bool matchesFormula(const Case& source) {
  const ResolvedCase resolved = resolveData(source);
  RunRequest request;
  std::vector<Matrix> inputs;
  double roundoff = 0;
  for (int index = 0; index < std::ssize(resolved.operands); ++index) {
    const ResolvedOperand& operand = resolved.operands[index];
    const bool isNumeric = operand.pointers.empty();
    request.buffers.push_back({.size = operand.allocBytes,
                               .memory = operand.memory,
                               .bytes = isNumeric ? makeInitialBuffer(resolved, index, UninitializedFill::poison,
                                                                      HostBuffer::Sharing::local, {})
                                                  : nullptr,
                               .pointers = operand.pointers,
                               .readBack = isNumeric});
    inputs.push_back(operand.isReadBySpecification ? makeFullMatrix(resolved, index, {}) : Matrix{});
    if (operand.isAssigned || !isFloat8(operand.view.type))
      roundoff = std::max(roundoff, getTraits(operand.view.type).roundoff);
  }
  request.steps = bindCode(source.code, resolved.sizes, resolved.operands).steps;
  const RunResult result = makeCpuDevice()->run(request, {});
  if (result.status != Status::success) return false;

  for (const auto& [target, value] : resolved.specification) {
    const ResolvedOperand& output = resolved.operands[target];
    if (output.downloadBytes < output.requiredBytes) return false;
    NaiveMatrix expected(output.view.shape);
    const NaiveMatrix computed = evaluateNaively(value, inputs);
    auto next = expected.values.begin();
    forEachElement(expected.shape, [&](const ElementIndex& element) {
      *next++ = computed(element.batchIndex, element.row, element.col);
    });
    if (!matchesExpected({result.outputBuffers[target], output.view}, expected, 1e-11 + 4 * roundoff)) return false;
  }
  for (std::size_t i = 0; i < resolved.operands.size(); ++i)
    if (result.outputBuffers[i] && !resolved.operands[i].isScratch() &&
        !preservesOtherBytes(resolved.operands[i], request.buffers[i].bytes, result.outputBuffers[i]))
      return false;
  return true;
}

}  // namespace blascope
