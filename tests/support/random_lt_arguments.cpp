#include "tests/support/random_lt_arguments.h"

#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_families.h"

namespace blascope {
namespace {

class RandomLtArguments {
 public:
  explicit RandomLtArguments(RandomGenerator& rng)
      : rng_(rng), call_(makeDefaultLtCall(rng.drawOneIn(8) ? getLtTransform() : getLtMatmul())) {}

  Call build() {
    batchCount_ = rng_.drawOneIn(5) ? rng_.drawInteger(2, 3) : 1;
    call_[alpha].literal = rng_.pickOne({1, 1, 1, 2, -1, 2, -1, 0});
    call_[beta].literal = rng_.pickOne({0, 0, 1, 2});
    if (rng_.drawOneIn(4)) get(pointerMode) = rng_.drawOneIn(6) ? rng_.drawInteger(2, 4) : cublas::deviceScalars;
    call_.getFamily().isMatrixSum ? buildTransform() : buildMatmul();
    if (rng_.drawOneIn(3)) rng_.drawOneIn(2) || call_.getFamily().isMatrixSum ? corruptLayout() : corruptOperation();
    return call_;
  }

 private:
  using enum Param;
  using enum ElementType;
  struct Types {
    int compute;
    ElementType scale, left, right, sum, output;
  };

  Index& get(Param param) { return call_[param].integer; }
  void setPointer(Param param) { call_[param].pointer = {0}; }
  ElementType drawAnyType() { return rng_.pickOne({f32, f16, bf16, f64, cf32, cf64, i8, i32, f8e4m3, f8e5m2}); }
  Index drawSize() { return multiple_ * (multiple_ >= 8 ? rng_.drawInteger(1, 3) : rng_.pickOne({1, 2, 3, 5, 7, 9})); }

  void setLayout(const LtLayout& layout, ElementType type, Index rows, Index cols, bool isRowOrder) {
    setPointer(layout.pointer);
    get(layout.type) = toCudaDataType(type);
    get(layout.order) = isRowOrder ? cublas::rowOrder : cublas::columnOrder;
    get(layout.rows) = rows, get(layout.cols) = cols;
    get(layout.ld) =
        roundUp(std::max<Index>(1, isRowOrder ? cols : rows), multiple_) + (rng_.drawOneIn(4) ? multiple_ : 0);
    get(layout.batch) = batchCount_;
    get(layout.stride) = batchCount_ > 1 ? get(layout.ld) * (isRowOrder ? rows : cols) : 0;
  }

  void setInputLayout(const LtLayout& layout, Param operation, ElementType type, Index rows, Index cols,
                      bool isRowOrder) {
    if (get(operation) != cublas::opN) std::swap(rows, cols);
    if (get(operation) != cublas::opN && rng_.drawOneIn(isComplex(type) ? 2 : 12)) get(operation) = cublas::opC;
    setLayout(layout, type, rows, cols, isRowOrder);
  }

  void buildTransform() {
    multiple_ = rng_.pickOne({1, 1, 1, 4, 16});
    const ElementType output = drawAnyType(), input = rng_.drawOneIn(4) ? drawAnyType() : output;
    const Index rows = drawSize(), cols = drawSize();
    get(scaleType) = toCudaDataType(rng_.drawOneIn(4) ? drawAnyType() : (getElementSize(output) > 4 ? output : f32));
    get(transa) = rng_.drawInteger(0, 1), get(transb) = rng_.drawInteger(0, 1);
    setInputLayout(ltLayoutA, transa, input, rows, cols, rng_.drawOneIn(2));
    if (call_[beta].literal != 0.0 || rng_.drawOneIn(2))
      setInputLayout(ltLayoutB, transb, input, rows, cols, rng_.drawOneIn(2));
    setLayout(ltTransformLayoutC, output, rows, cols, rng_.drawOneIn(2));
  }

  Types drawTypes() {
    using namespace cublas;
    if (rng_.drawOneIn(3)) {
      const auto [left, right] = rng_.pickOne<std::pair<ElementType, ElementType>>(
          {{f8e4m3, f8e4m3}, {f8e4m3, f8e4m3}, {f8e4m3, f8e5m2}, {f8e5m2, f8e4m3}});
      const ElementType sum = rng_.pickOne({bf16, bf16, f16, f32});
      return {compute32F, f32, left, right, sum, sum == f32 ? sum : rng_.pickOne({sum, sum, f8e4m3, f8e5m2})};
    }
    const ElementType half = rng_.pickOne({f16, bf16});
    const int floatCompute = rng_.pickOne({compute32F, compute32F, compute32F, compute32FFastTf32, compute32FFast16F,
                                           compute32FFast16BF, compute32FPedantic});
    const Types floats{floatCompute, f32, f32, f32, f32, f32}, halves{compute32F, f32, half, half, half, half};
    return rng_.pickOne<Types>(
        {floats,
         floats,
         floats,
         halves,
         halves,
         halves,
         halves,
         {compute32F, f32, half, half, f32, f32},
         {compute16F, f16, f16, f16, f16, f16},
         {compute64F, f64, f64, f64, f64, f64},
         rng_.pickOne<Types>({{compute32F, cf32, cf32, cf32, cf32, cf32}, {compute64F, cf64, cf64, cf64, cf64, cf64}}),
         rng_.pickOne<Types>({{compute32I, i32, i8, i8, i32, i32},
                              {compute32I, f32, i8, i8, i8, i8},
                              {compute32F, f32, i8, i8, f32, f32}})});
  }

  Index drawEnumerator(ParamKind kind) {
    std::vector<int> values;
    for (const Enumerator& enumerator : getEnumerators())
      if (enumerator.kind == kind) values.push_back(enumerator.value);
    return values[rng_.drawInteger(0, std::ssize(values) - 1)];
  }

  void buildMatmul() {
    const Types types = drawTypes();
    const bool hasBytes = getElementSize(types.left) == 1;
    get(computeType) = types.compute, get(scaleType) = toCudaDataType(types.scale);
    if (!rng_.drawOneIn(3)) get(epilogue) = drawEnumerator(ParamKind::epilogue);
    if (types.output == f8e4m3 && types.sum == f16 && rng_.drawOneIn(2))
      get(epilogue) = cublas::geluBit | cublas::auxBit | rng_.pickOne({0, cublas::biasBit});
    if (types.output == i8 && rng_.drawOneIn(2)) get(pointerMode) = cublas::alphaVectorHostBeta;
    if ((isComplex(types.output) || types.output == i32) && !rng_.drawOneIn(6)) get(epilogue) = cublas::noEpilogue;
    multiple_ = (hasBytes ? !rng_.drawOneIn(10) : rng_.drawOneIn(2)) ? 16 : rng_.pickOne({1, 1, 2, 4, 8});
    const bool mixesOrders = rng_.drawOneIn(Epilogue(call_).usesBias() ? 8 : 3);
    const auto drawOrder = [&] { return mixesOrders && rng_.drawOneIn(2); };
    const bool isRowA = drawOrder(), isRowB = drawOrder(), isRowD = drawOrder();
    const bool isTn = hasBytes && !rng_.drawOneIn(10);
    get(transa) = isTn ? !isRowA : (get(epilogue) == cublas::biasGradientABit ? rng_.drawOneIn(6) : rng_.drawOneIn(2));
    get(transb) = isTn ? isRowB : (get(epilogue) == cublas::biasGradientBBit ? !rng_.drawOneIn(6) : rng_.drawOneIn(2));
    if (isFloat8(types.left)) chooseScales(types.output);
    const bool hasBlocks = get(scaleModeA) >= cublas::vector128Scale;
    const Index rows = hasBlocks && rng_.drawOneIn(8) ? 144 : drawSize(), cols = drawSize();
    const Index depth = hasBlocks ? rng_.pickOne({128, 256, 272, 32}) : (rng_.drawOneIn(100) ? 0 : drawSize());
    setInputLayout(ltLayoutA, transa, types.left, rows, depth, isRowA);
    setInputLayout(ltLayoutB, transb, types.right, depth, cols, isRowB);
    setLayout(ltLayoutC, types.sum, rows, cols, isRowD);
    setLayout(ltLayoutD, types.output, rows, cols, isRowD);
    if (!rng_.drawOneIn(4)) get(ldc) = get(ldd), get(strideC) = get(strideD);
    if (types.sum == types.output && get(ldc) == get(ldd) && rng_.drawOneIn(3)) call_[C].pointer.buffer = 1;
    if (call_[beta].literal == 0.0 && rng_.drawOneIn(6)) call_[C].pointer = {};
    if (batchCount_ > 1 && get(pointerMode) == cublas::alphaVectorHostBeta) get(strideAlpha) = roundUp(rows, 4);
    if (batchCount_ > 1 && rng_.drawOneIn(get(epilogue) == cublas::noEpilogue ? 2 : 12))
      for (const LtLayout& layout : getLtLayouts(call_.getFamily())) get(layout.batchMode) = cublas::pointerArrayBatch;
    setEpilogueArrays(rows, cols);
  }

  void chooseScales(ElementType output) {
    get(fastAccum) = rng_.drawOneIn(3);
    if (isFloat8(output) && rng_.drawOneIn(2)) setPointer(scaleD);
    if (isFloat8(output) && rng_.drawOneIn(2)) setPointer(amaxD);
    if (rng_.drawOneIn(4)) return;
    setPointer(scaleA), setPointer(scaleB);
    if (rng_.drawOneIn(8)) setPointer(scaleC);
    if (!rng_.drawOneIn(isFloat8(output) || batchCount_ > 1 ? 12 : 2)) return;
    using namespace cublas;
    if (rng_.drawOneIn(2)) get(fastAccum) = 0;
    std::tie(get(scaleModeA), get(scaleModeB)) =
        rng_.pickOne<std::pair<int, int>>({{outerVectorScale, outerVectorScale},
                                           {outerVectorScale, outerVectorScale},
                                           {vector128Scale, vector128Scale},
                                           {vector128Scale, block128Scale},
                                           {block128Scale, vector128Scale}});
  }

  void setEpilogueArrays(Index rows, Index cols) {
    const Epilogue parts(call_);
    if (parts.usesBias()) setPointer(bias);
    if (parts.usesBias() && batchCount_ > 1 && (parts.writesBias() || rng_.drawOneIn(2)))
      get(strideBias) = roundUp(std::max(rows, cols), 16);
    if (!parts.hasAny(cublas::auxBit)) return;
    setPointer(aux);
    get(ldaux) = roundUp(rows, parts.usesMask() ? 128 : 16);
    if (batchCount_ > 1) get(strideAux) = get(ldaux) * cols;
    if (!parts.hasAny(cublas::geluBit) || get(Dtype) != toCudaDataType(f8e4m3) || rng_.drawOneIn(4)) return;
    get(auxType) = get(Dtype);
    for (const Param param : {scaleAux, amaxAux})
      if (rng_.drawOneIn(2)) setPointer(param);
  }

  /// No corruption makes the elements of an output overlap in a legal call.
  void corruptLayout() {
    const std::span<const LtLayout> layouts = getLtLayouts(call_.getFamily());
    const LtLayout& layout = layouts[rng_.drawInteger(0, std::ssize(layouts) - 1)];
    if (get(layout.type) == unsetDataType) return;
    const Index step = rng_.pickOne({1, 2, 4, 8});
    switch (rng_.drawInteger(0, 8)) {
      case 0: get(layout.type) = toCudaDataType(drawAnyType()); break;
      case 1: get(layout.order) ^= 1; break;
      case 2: get(rng_.pickOne({layout.rows, layout.cols})) += rng_.pickOne({1, -1}); break;
      case 3: std::swap(get(layout.rows), get(layout.cols)); break;
      case 4: get(layout.ld) = rng_.pickOne<Index>({0, get(layout.ld) - 1}); break;
      case 5: get(layout.ld) += step; break;
      case 6: get(layout.batch) = rng_.pickOne<Index>({1, batchCount_ + 1}); break;
      case 7:
        get(layout.stride) = &layout == &layouts.back() || rng_.drawOneIn(2) ? get(layout.stride) + step : 0;
        break;
      default:
        if (get(layout.batchMode) == cublas::stridedBatch && call_[layout.pointer].pointer.buffer >= 0)
          call_[layout.pointer].pointer.offset = step * getElementSize(toElementType(get(layout.type)).value_or(f32));
    }
    // cublasLtMatrixTransform does not check leading dimensions, nor does cublasLtMatmul for a single row.
    const Index lineLength = get(get(layout.order) == cublas::rowOrder ? layout.cols : layout.rows);
    if (&layout == &layouts.back() && (call_.getFamily().isMatrixSum || get(layout.rows) == 1))
      get(layout.ld) = std::max({get(layout.ld), lineLength, Index{1}});
    const Index lineCount = get(get(layout.order) == cublas::rowOrder ? layout.rows : layout.cols);
    if (&layout == &layouts.back() && get(layout.batch) > 1)
      get(layout.stride) = std::max(get(layout.stride), roundUp(get(layout.ld) * lineCount, multiple_));
  }

  void corruptOperation() {
    switch (rng_.drawInteger(0, 7)) {
      case 0: get(computeType) = drawEnumerator(ParamKind::computeType); break;
      case 1: get(scaleType) = toCudaDataType(drawAnyType()); break;
      case 2: get(rng_.pickOne({transa, transb})) ^= 1; break;
      case 3: get(rng_.pickOne({biasType, auxType})) = toCudaDataType(rng_.pickOne({f32, f16, bf16, f8e4m3})); break;
      case 4:  // A misaligned input of GELU would fault.
        get(ldaux) += rng_.pickOne<Index>({8, 128, -get(ldaux)});
        if (get(strideAux) > 0) get(strideAux) = get(ldaux) * get(colsD);
        break;
      case 5: setPointer(rng_.pickOne({scaleA, scaleB, scaleC, scaleD, scaleAux, amaxD, amaxAux, bias, aux})); break;
      case 6: setPointer(scaleA), setPointer(scaleB), get(scaleModeB) = drawEnumerator(ParamKind::scaleMode); break;
      default: get(fastAccum) = 1;
    }
  }

  RandomGenerator& rng_;
  Call call_;
  Index batchCount_ = 1;
  Index multiple_ = 1;  ///< Of the sizes and leading dimensions.
};

}  // namespace

Call makeRandomLtArguments(RandomGenerator& rng) { return RandomLtArguments(rng).build(); }

}  // namespace blascope
