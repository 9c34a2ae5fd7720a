#include "tests/support/random_arguments.h"

#include <algorithm>

#include "engine/model/blas/semantics.h"
#include "engine/model/blas/type_combinations.h"

namespace blascope {
namespace {

Index chooseSize(Param param, Index maxSize, RandomGenerator& rng) {
  if (rng.drawOneIn(14)) return 0;
  if (param == Param::batchCount) return rng.drawInteger(1, 4);
  return rng.drawOneIn(8) ? 1 : rng.drawInteger(1, maxSize);
}

void chooseTypes(Call& call, RandomGenerator& rng) {
  using enum ElementType;
  using namespace cublas;
  struct TypeCombination {
    ElementType input, output;
    int compute;
  };
  const auto chooseAnyType = [&] { return rng.pickOne({f16, bf16, f32, f64, cf32, cf64, i8, i32}); };
  TypeCombination types = rng.pickOne<TypeCombination>({{f16, f16, compute16F},
                                                        {f16, f16, compute32F},
                                                        {f16, f32, compute32F},
                                                        {bf16, bf16, compute32F},
                                                        {bf16, f32, compute32F},
                                                        {i8, f32, compute32F},
                                                        {i8, i32, compute32I},
                                                        {i8, i32, compute32I},
                                                        {f32, f32, compute32F},
                                                        {f32, f32, compute32FFastTf32},
                                                        {cf32, cf32, compute32F},
                                                        {f64, f64, compute64F},
                                                        {cf64, cf64, compute64F}});
  if (rng.drawOneIn(4))
    types.compute =
        rng.pickOne({compute16F, compute16FPedantic, compute32F, compute32FPedantic, compute64F, compute64FPedantic,
                     compute32I, compute32IPedantic, compute32FFast16F, compute32FFast16BF, compute32FFastTf32});
  if (rng.drawOneIn(10)) types.output = chooseAnyType();
  call[Param::Atype].integer = toCudaDataType(types.input);
  call[Param::Btype].integer = toCudaDataType(rng.drawOneIn(20) ? chooseAnyType() : types.input);
  call[Param::Ctype].integer = toCudaDataType(types.output);
  if (!call.getFamily().hasParam(Param::computeType)) return;
  call[Param::computeType].integer = types.compute;
  call[Param::algo].integer = rng.drawOneIn(4) ? rng.pickOne({99, 99, 0, 5, 23, 100, 115}) : defaultAlgorithm;
}

void chooseListedTypes(Call& call, RandomGenerator& rng) {
  using enum ElementType;
  const std::vector<TypeCombination>& combinations = call.getFamily().typeCombinations;
  const TypeCombination& combination = combinations[rng.drawInteger(0, std::ssize(combinations) - 1)];
  setTypeArguments(call, combination);
  for (const auto& [param, type] : combination.arguments)
    if (rng.drawOneIn(20))
      call[param].integer = toCudaDataType(rng.pickOne({f16, bf16, f32, f64, cf32, cf64, i8, i32}));
}

Complex chooseScalar(ElementType type, RandomGenerator& rng) {
  if (rng.drawOneIn(5)) return 0;
  if (rng.drawOneIn(4)) return 1;
  const double real = rng.pickOne({-1.0, 2.0, -2.0, isInteger(type) ? 3 : 0.5});
  return isComplex(type) ? rng.pickOne<Complex>({real, {real, 1}, {0, real}, {1, real}}) : real;
}

void chooseStrides(Call& call, const ArrayParameter& array, RandomGenerator& rng) {
  if (array.stride != Param::none && array.form == ArrayParameter::Form::vector) {
    // Many elements written at one address would be a data race.
    const bool mayBeZero = !array.written || call.getInteger(array.rows) <= 1;
    call[array.stride].integer = mayBeZero && rng.drawOneIn(16) ? 0 : rng.pickOne({1, 1, 1, 2, 3, -1, -2});
  } else if (array.stride != Param::none) {
    Index ld = array.form == ArrayParameter::Form::band
                   ? call.getInteger(array.below, 0) + call.getInteger(array.above, 0) + 1
                   : std::max<Index>(1, call.getInteger(array.rows));
    ld += rng.pickOne({0, 0, 1, 3});
    call[array.stride].integer = array.type == ElementType::i8 && !rng.drawOneIn(8) ? roundUp(ld, 4) : ld;
  }
  if (array.batchStride == Param::none) return;
  View batchEntry = makeView(array, call, 0);
  batchEntry.shape.batch = 1;
  Index stride = batchEntry.getExtent().size() / getElementSize(array.type) + rng.pickOne({0, 0, 1, 5});
  if (array.type == ElementType::i8 && !rng.drawOneIn(8)) stride = roundUp(stride, 4);
  call[array.batchStride].integer = !array.written && rng.drawOneIn(8) ? 0 : stride;
}

}  // namespace

Call makeRandomArguments(const Routine& routine, RandomGenerator& rng) {
  const Family& family = *routine.family;
  Call call{&routine, rng.drawOneIn(3) && family.has64BitVariant, std::vector<Argument>(family.params.size())};
  call.scalarMemory = rng.drawOneIn(3) ? MemorySpace::device : MemorySpace::host;
  if (rng.drawOneIn(5))
    call.mathMode =
        rng.pickOne({cublas::tensorOpMath, cublas::pedanticMath, cublas::tf32Math, cublas::disallowReducedReduction});
  const Index maxSize = rng.drawOneIn(12) ? 70 : 7;
  for (const Param param : family.params) {
    if (isFlag(getParamKind(param)))
      call[param].integer = rng.drawInteger(0, getParamKind(param) == ParamKind::operation ? 2 : 1);
    if (getParamKind(param) == ParamKind::size) call[param].integer = chooseSize(param, maxSize, rng);
  }
  if (family.hasParam(Param::devInfo) && !rng.drawOneIn(8)) {  // The only least-squares problems that cuBLAS solves.
    call[Param::trans].integer = cublas::opN;
    if (call.getInteger(Param::m) < call.getInteger(Param::n)) std::swap(call[Param::m], call[Param::n]);
  }
  if (family.hasUnlistedTypes()) chooseTypes(call, rng);
  if (!family.typeCombinations.empty()) chooseListedTypes(call, rng);
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays) {
    if (getParamKind(array.pointer) == ParamKind::scalar) call[array.pointer].literal = chooseScalar(array.type, rng);
    if (getParamKind(array.pointer) == ParamKind::array) chooseStrides(call, array, rng);
  }
  // rotEx takes a complex cosine, whose imaginary part it uses only in device pointer mode.
  if (family.name == "rotEx") call[Param::c].literal = call[Param::c].literal.value().real();
  return call;
}

void corruptArgument(Call& call, RandomGenerator& rng) {
  const bool isGemv = call.getFamily().name.starts_with("gemv");
  const bool isLuSolve = call.getFamily().name == "getrsBatched";
  if (std::ranges::all_of(call.getFamily().params, isPointer, getParamKind)) return;
  for (;;) {
    const Index position = rng.drawInteger(0, std::ssize(call.arguments) - 1);
    const Param param = call.getFamily().params[position];
    Index& value = call.arguments[position].integer;
    switch (getParamKind(param)) {
      case ParamKind::operation:
        if (isGemv && call.getInteger(Param::m) != call.getInteger(Param::n))
          break;  // The call would access its arrays out of bounds.
        value = rng.pickOne<Index>({isGemv ? 4 : 3, -1, 'N', 'T'});
        return;
      case ParamKind::side:
      case ParamKind::triangle:
      case ParamKind::diagonal: value = rng.pickOne<Index>({2, 2, -1, 'L', 'U'}); return;
      case ParamKind::size:
        // These routines do not check batchCount, so a negative value would launch a grid of billions.
        if (param == Param::batchCount && (isGemv || isLuSolve || call.getFamily().hasParam(Param::Atype))) break;
        value = rng.pickOne({-1, -3});
        return;
      case ParamKind::leadingDimension: value = rng.pickOne<Index>({0, value - 1, value - 1, value / 2, -1}); return;
      case ParamKind::increment:
        // These routines do not check the increment, so 0 would make every thread write one element.
        if (call.getFamily().level == 1 || (isGemv && param == Param::incy)) break;
        value = 0;
        return;
      case ParamKind::dataType:
      case ParamKind::computeType:
      case ParamKind::algorithm: value = rng.pickOne({50, 200}); return;
      default: break;
    }
  }
}

}  // namespace blascope
