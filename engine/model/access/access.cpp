#include "engine/model/access/access.h"

#include <algorithm>

#include "engine/core/base/transform.h"

namespace blascope {
namespace {

bool isScalarForm(const Access& access) { return access.parameter->form == ArrayParameter::Form::scalar; }

std::vector<Access> makeAccesses(const Call& call, const RoutineSemantics& semantics) {
  std::vector<Access> accesses;
  accesses.reserve(semantics.arrays.size());
  for (const ArrayParameter& parameter : semantics.arrays) {
    const Argument& argument = call[parameter.pointer];
    Access& access = accesses.emplace_back(Access{
        &parameter, argument.pointer.buffer, makeView(parameter, call, argument.pointer.offset), argument.literal});
    if (semantics.needsPositiveStride && call.getInteger(parameter.stride) < 1) access.view.shape.rows = 0;
  }
  return accesses;
}

/// True for `C = C` and `C = 1*C`, where BLAS returns before touching C.
bool isIdentityAssignment(const Assignment& assignment, const std::vector<std::optional<Complex>>& scalars) {
  const Formula& value = assignment.value;
  if (value.op != Formula::Op::product) return value.symbol == assignment.target;
  return value.args[1].symbol == assignment.target && value.args[0].symbol >= 0 && scalars[value.args[0].symbol] == 1.0;
}

std::optional<Fault> findPointerFault(const Access& access, MemorySpace expected, const MemoryQueries& queries) {
  const auto makeFault = [&](Fault::Kind kind) { return Fault{kind, access.parameter->pointer, access.buffer}; };
  if (!access.literal && access.buffer < 0) return makeFault(Fault::Kind::null);
  const MemorySpace actual = access.literal ? MemorySpace::host : queries.getMemorySpace(access.buffer);
  if (actual != expected)
    return makeFault(expected == MemorySpace::host ? Fault::Kind::deviceForHost : Fault::Kind::hostForDevice);
  if (access.view.origin % getElementSize(access.view.type) != 0) return makeFault(Fault::Kind::misaligned);
  return std::nullopt;
}

/// Resolves an effect's pointer arrays: into strided views if they all allow it, or else into one effect per batch
/// entry.
CallEffects resolvePointerArrays(const Call& call, const Effect& batchEffect, const MemoryQueries& queries) {
  const Index batchCount = call.getInteger(Param::batchCount);
  std::vector<std::span<const Pointer>> pointerArrays(batchEffect.accesses.size());
  bool isStrided = true;
  for (std::size_t i = 0; i < pointerArrays.size(); ++i) {
    const Access& access = batchEffect.accesses[i];
    if (!access.parameter->isPointerArray || !(access.reads || access.writes)) continue;
    const Pointer array = call[access.parameter->pointer].pointer;
    const Access arrayAccess{access.parameter, array.buffer, {.type = ElementType::i64, .origin = array.offset}};
    if (const auto fault = findPointerFault(arrayAccess, MemorySpace::device, queries)) return {{}, fault};
    const std::vector<Pointer>* pointers = queries.findPointers(array.buffer);
    if (pointers == nullptr) return {{}, Fault{Fault::Kind::notPointers, access.parameter->pointer, array.buffer}};
    const Index first = array.offset / getElementSize(ElementType::i64);
    if (first < 0 || batchCount > std::ssize(*pointers) - first)
      return {{}, Fault{Fault::Kind::tooFewPointers, access.parameter->pointer, array.buffer}};
    const std::span<const Pointer> entries = pointerArrays[i] = std::span(*pointers).subspan(first, batchCount);
    for (Index batchIndex = 1; batchIndex < batchCount; ++batchIndex) {
      const Index step = entries[batchIndex].offset - entries[batchIndex - 1].offset;
      isStrided = isStrided && entries[batchIndex].buffer == entries[0].buffer &&
                  step == entries[1].offset - entries[0].offset && step % getElementSize(access.view.type) == 0;
    }
  }
  CallEffects result;
  for (Index batchIndex = 0; batchIndex < (isStrided ? 1 : batchCount); ++batchIndex) {
    Effect& effect = result.effects.emplace_back(batchEffect);
    for (std::size_t i = 0; i < pointerArrays.size(); ++i) {
      Access& access = effect.accesses[i];
      if (pointerArrays[i].empty()) {
        if (isStrided || access.view.shape.batch == 1) continue;
        access.view.origin += batchIndex * access.view.batchStride * getElementSize(access.view.type);
        access.view.shape.batch = 1;
        continue;
      }
      access.buffer = pointerArrays[i][batchIndex].buffer;
      access.view = makeView(*access.parameter, call, pointerArrays[i][batchIndex].offset);
      access.view.shape.batch = isStrided ? batchCount : 1;
      if (isStrided && batchCount > 1)
        access.view.batchStride =
            (pointerArrays[i][1].offset - pointerArrays[i][0].offset) / getElementSize(access.view.type);
    }
  }
  return result;
}

}  // namespace

CallEffects computeEffects(const Call& call, const MemoryQueries& queries) {
  const RoutineSemantics& semantics = getRoutineSemantics(call);
  Effect effect{makeAccesses(call, semantics)};
  std::vector<Access>& accesses = effect.accesses;
  const bool anyEmpty = std::ranges::any_of(accesses, [](const Access& access) { return access.view.shape.empty(); });
  // A solver sets its status on the host even if its matrix is empty.
  const bool isSolver = call.getFamily().hasParam(Param::info);
  const bool isEmptyCall =
      accesses[isSolver ? semantics.findArrayIndex(Param::A) : semantics.formula[0].target].view.shape.empty();
  if ((isEmptyCall && !isSolver) || (anyEmpty && semantics.isNoOpWhenEmpty)) return {};

  std::vector<std::optional<Complex>> scalars(accesses.size());
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    Access& access = accesses[i];
    if (!isScalarForm(access) || !access.parameter->isUsed) continue;
    if (const auto fault = findPointerFault(access, getExpectedMemory(call, *access.parameter), queries))
      return {{}, fault};
    access.reads = !access.parameter->written;
    if (access.reads && !semantics.readsZeroTerms && getParamKind(access.parameter->pointer) != ParamKind::array)
      scalars[i] = access.literal ? access.literal : queries.findScalarValue(access);
  }
  const int alpha = semantics.findArrayIndex(Param::alpha);
  const int beta = semantics.findArrayIndex(Param::beta);
  if (alpha >= 0 && scalars[alpha] == 0.0 && !skipsZeroAlpha(call, beta < 0 ? std::nullopt : scalars[beta]))
    scalars[alpha].reset();
  const std::vector<Shape> shapes = transformToVector(accesses, [](const Access& access) { return access.view.shape; });
  for (const Assignment& assignment : semantics.formula) {
    if (const Access& target = accesses[assignment.target];
        isSolver && !isScalarForm(target) && (isEmptyCall || target.view.shape.empty()))
      continue;
    const auto isZero = [&](int symbol) { return scalars[symbol] == 0.0 || accesses[symbol].view.shape.empty(); };
    const bool isEmptyReduction = anyEmpty && isScalarForm(accesses[assignment.target]);
    Assignment simplified{assignment.target,
                          isEmptyReduction ? Formula{} : removeZeroTerms(assignment.value, isZero, shapes)};
    // Only the host can return early; a kernel still clears a Hermitian diagonal's imaginary parts.
    const bool clearsDiagonal = beta >= 0 && call.scalarMemory == MemorySpace::device &&
                                accesses[simplified.target].view.mirror == Mirror::hermitian;
    if (isIdentityAssignment(simplified, scalars) && !clearsDiagonal) continue;
    accesses[simplified.target].writes = true;
    forEachNode(simplified.value, [&](const Formula& node) {
      if (node.symbol >= 0) accesses[node.symbol].reads = true;
    });
    effect.formula.push_back(std::move(simplified));
  }

  CallEffects result = std::ranges::any_of(semantics.arrays, &ArrayParameter::isPointerArray)
                           ? resolvePointerArrays(call, effect, queries)
                           : CallEffects{{std::move(effect)}};
  for (const Effect& entryEffect : result.effects)
    for (const Access& access : entryEffect.accesses)
      if (!isScalarForm(access) && (access.reads || access.writes))
        if (const auto fault = findPointerFault(access, getExpectedMemory(call, *access.parameter), queries))
          return {{}, fault};
  return result;
}

}  // namespace blascope
