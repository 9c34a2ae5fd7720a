#include "engine/core/matrix_io/matrix_writers.h"
#include "engine/output/codegen/export.h"

namespace blascope {
namespace {

/// Elements that are not downloaded get the uninitialized fill bytes, which read as NaN or -1.
Matrix makeDownloadedMatrix(const Comparison& output) {
  const Matrix& result = output.result;
  const auto buffer = HostBuffer::allocate(result.bytes->size());
  copyBytes(result.bytes->getBytes(), buffer->data());
  const Index size = getElementSize(result.view.type);
  forEachElement(result.getShape(), [&](const ElementIndex& element) {
    if (output.statuses.at(element) == element_status::notCopied &&
        result.view.getAddress(element) + size <= buffer->size())
      std::fill_n(buffer->data() + result.view.getAddress(element), size, std::byte{0xff});
  });
  return {buffer, result.view};
}

}  // namespace

Matrix getMatrixAtStage(const CheckResult& outcome, int operand, Stage stage) {
  const ResolvedCase& resolved = *outcome.resolved;
  const std::string& name = resolved.names.at(operand);
  if (stage == Stage::input) {
    if (!resolved.operands[operand].isInitialized || !resolved.operands[operand].pointers.empty())
      throw InputError("{} has no values before the code runs", name);
    return makeFullMatrix(resolved, operand, {});
  }
  for (const Comparison& output : outcome.outputs)
    if (const Matrix& matrix = stage == Stage::reference ? output.reference : output.result;
        output.operand == operand && matrix.bytes)
      return stage == Stage::result && output.notCopiedCount > 0 ? makeDownloadedMatrix(output) : matrix;
  throw InputError("{} has no {}", name, stageNames.at(static_cast<int>(stage)));
}

std::string serializeMatrix(const Matrix& matrix, const ResolvedOperand& operand, MatrixFormat format) {
  switch (format) {
    case MatrixFormat::npy: return serializeNpy(matrix, operand.rank);
    case MatrixFormat::csv: return formatCsv(matrix);
    case MatrixFormat::c: return formatCInitializer(matrix, operand.rank, operand.name);
    case MatrixFormat::numpy: break;
  }
  return formatNumpyArray(matrix, operand.rank, operand.name);
}

}  // namespace blascope
