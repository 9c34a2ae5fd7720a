#include "engine/device/cpu/model.h"

#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/product_cache.h"
#include "engine/model/blas/arithmetic.h"
#include "engine/model/blas/legality.h"

namespace blascope {
namespace {

View makeFlatView(ElementType type, Index bytes) {
  return View::makeContiguous(type, {1, bytes / getElementSize(type), 1});
}

Expression makeExpression(const Matrix& matrix, const TaskContext& task) {
  return {Formula::fromSymbol(0), std::span(&matrix, 1), task};
}

/// A copy of a float matrix, rounded to the input precision of tensor cores.
Matrix roundInputs(const Matrix& matrix, const Arithmetic& arithmetic, const TaskContext& task) {
  const Range extent = matrix.view.getExtent().intersect({0, matrix.bytes->size()});
  const Matrix floats{matrix.bytes,
                      {.type = ElementType::f32, .shape = {1, extent.size() / 4, 1}, .origin = extent.begin}};
  const auto hostBuffer = HostBuffer::allocate(extent.size());
  Tiling(floats.getShape()).forEachTile(task, [&](const Rect& rect, Index) {
    const ScratchBuffer<double> values(rect.getElementCount());
    gatherTile(floats, rect, values.data());
    for (Index i = 0; i < rect.getElementCount(); ++i) values[i] = arithmetic.roundInput(values[i]);
    scatterTile(values.data(), makeFlatView(ElementType::f32, extent.size()), rect, hostBuffer->getBytes());
  });
  Matrix rounded{hostBuffer, matrix.view};
  rounded.view.origin -= extent.begin;
  return rounded;
}

/// If elements share an address, the last write wins, as in a sequential loop.
void writeInOrder(const Matrix& values, const View& view, std::span<std::byte> memory, const TaskContext& task) {
  for (Index batchIndex = 0; batchIndex < view.shape.batch; ++batchIndex)
    for (Index col = 0; col < view.shape.cols; ++col) {
      task.throwIfStopped();
      const Rect column{batchIndex, 0, col, view.shape.rows, 1};
      const ScratchBuffer<Complex> elements(column.rows);
      gatherTile(values, column, elements.data());
      scatterTile(elements.data(), view, column, memory);
    }
}

}  // namespace

Index getGuardBytes(const Buffer& buffer) { return roundUp(std::min(buffer.outOfBoundsBytes, Index{64} << 20), 512); }

Model::Model(const RunRequest& request, Precision precision) : request_(request), precision_(precision) {
  for (const Buffer& buffer : request.buffers) {
    const Index guardBytes = getGuardBytes(buffer);
    states_.push_back({guardBytes, guardBytes == 0 ? buffer.bytes : nullptr});
  }
}

Index Model::getPaddedSize(int buffer) const { return request_.buffers[buffer].size + 2 * states_[buffer].guardBytes; }

void Model::makeWritable(int buffer, const TaskContext& task) {
  BufferState& state = states_[buffer];
  if (!state.writable) {
    const ConstHostBufferPtr& initial = request_.buffers[buffer].bytes;
    state.bytes = state.writable = HostBuffer::allocate(getPaddedSize(buffer));
    if (!initial || state.guardBytes > 0) setBytes(state.writable->getBytes(), request_.uninitializedByte);
    if (initial) copyBytes(initial->getBytes(), state.writable->data() + state.guardBytes);
  }
  if (const ConstHostBufferPtr doubleCopy = std::exchange(state.doubleCopy, nullptr))
    makeExpression({doubleCopy, makeFlatView(ElementType::f64, doubleCopy->size())}, task)
        .writeTo(makeFlatView(state.component, getPaddedSize(buffer)), state.writable->getBytes(), task);
}

void Model::convertToDouble(int buffer, ElementType component, const TaskContext& task) {
  BufferState& state = states_[buffer];
  if (state.doubleCopy && state.component == component) return;
  const View narrowView = makeFlatView(component, getPaddedSize(buffer));
  const auto doubleCopy = HostBuffer::allocate(narrowView.shape.rows * getElementSize(ElementType::f64));
  if (!state.doubleCopy && !state.writable && !request_.buffers[buffer].bytes && !isInteger(component)) {
    setBytes(doubleCopy->getBytes(), request_.uninitializedByte);
  } else {
    if (state.doubleCopy || !state.bytes) makeWritable(buffer, task);
    makeExpression({state.bytes, narrowView}, task)
        .writeTo(makeFlatView(ElementType::f64, doubleCopy->size()), doubleCopy->getBytes(), task);
  }
  state.doubleCopy = doubleCopy;
  state.component = component;
}

View Model::toInternalView(int buffer, View view) const {
  const BufferState& state = states_[buffer];
  view.origin += state.guardBytes;
  if (!state.doubleCopy) return view;
  view.origin = view.origin / getElementSize(state.component) * getElementSize(ElementType::f64);
  view.type = toDoublePrecision(view.type);
  return view;
}

Matrix Model::readMatrix(int buffer, View view, const TaskContext& task) {
  const BufferState& state = states_[buffer];
  if (state.doubleCopy ? state.component != getTraits(view.type).component : !state.bytes) makeWritable(buffer, task);
  return {state.doubleCopy ? state.doubleCopy : state.bytes, toInternalView(buffer, view)};
}

ConstHostBufferPtr Model::getContents(int buffer, const TaskContext& task) {
  const BufferState& state = states_[buffer];
  if (state.doubleCopy || !state.bytes) makeWritable(buffer, task);
  if (state.guardBytes == 0) return state.bytes;
  const auto hostBuffer = HostBuffer::allocate(request_.buffers[buffer].size);
  copyBytes(state.bytes->getBytes().subspan(state.guardBytes, hostBuffer->size()), hostBuffer->data());
  return hostBuffer;
}

std::span<std::byte> Model::getWritableBytes(int buffer, const TaskContext& task) {
  makeWritable(buffer, task);
  return states_[buffer].writable->getBytes().subspan(states_[buffer].guardBytes, request_.buffers[buffer].size);
}

void Model::applyEffect(const Call& call, const Effect& effect, const TaskContext& task) {
  const Arithmetic arithmetic = precision_ == Precision::asDevice ? getArithmetic(call) : Arithmetic{};
  std::vector<Matrix> symbols;
  bool inPlace = false;
  for (const Access& access : effect.accesses) {
    Matrix& symbol = symbols.emplace_back();
    if (!access.reads) continue;
    symbol = access.literal ? Matrix::fromNumber(*access.literal) : readMatrix(access.buffer, access.view, task);
    const bool isFactor = access.parameter->pointer == Param::A || access.parameter->pointer == Param::B;
    if (arithmetic.inputFormat != Arithmetic::InputFormat::asStored && !access.writes &&
        access.parameter->form != ArrayParameter::Form::scalar && (isFactor || !call.getFamily().usesDescriptors))
      symbol = roundInputs(symbol, arithmetic, task);
    for (const Assignment& assignment : effect.formula)
      inPlace = inPlace || effect.accesses[assignment.target].buffer == access.buffer;
  }
  std::vector<Expression> values;
  for (const Assignment& assignment : effect.formula) {
    const View& target = effect.accesses[assignment.target].view;
    const Formula formula = request_.products
                                ? request_.products->substituteProducts(assignment.value, symbols, target, task)
                                : assignment.value;
    const Expression value(formula, symbols, task);
    values.push_back(inPlace ? makeExpression(value.toMatrix(target.shape, task, target.stored), task) : value);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Access& target = effect.accesses[effect.formula[i].target];
    if (precision_ == Precision::exact)
      convertToDouble(target.buffer, getTraits(target.view.type).component, task);
    else
      makeWritable(target.buffer, task);
    const BufferState& state = states_[target.buffer];
    const std::span<std::byte> memory = (state.doubleCopy ? state.doubleCopy : state.writable)->getBytes();
    const View view = toInternalView(target.buffer, target.view);
    if (view.hasDisjointStrides())
      values[i].writeTo(view, memory, task);
    else
      writeInOrder(values[i].toMatrix(view.shape, task, view.stored), view, memory, task);
  }
}

std::expected<std::vector<Effect>, Status> Model::runCall(const Call& call, const TaskContext& task) {
  const std::vector<Buffer>& buffers = request_.buffers;
  const MemoryQueries queries{
      [&](int buffer) { return buffers[buffer].memory; },
      [&](int buffer) { return buffers[buffer].pointers.empty() ? nullptr : &buffers[buffer].pointers; },
      [&](const Access& scalar) { return std::optional(readMatrix(scalar.buffer, scalar.view, task).at({})); }};
  if (const auto rejection = findRejection(call)) return std::unexpected(rejection->status);
  CallEffects callEffects = computeEffects(call, queries);
  if (callEffects.fault) return std::unexpected(Status::crash);
  for (const Effect& effect : callEffects.effects) applyEffect(call, effect, task);
  return std::move(callEffects.effects);
}

RunResult Model::run(const TaskContext& task) {
  for (int step = 0; step < std::ssize(request_.steps); ++step) {
    task.throwIfStopped();
    if (const auto effects = runCall(request_.steps[step].getCall(), task); !effects) return {effects.error(), step};
  }
  return {};
}

}  // namespace blascope
