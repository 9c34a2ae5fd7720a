#include "app/preload/lt_reader.h"

#include <algorithm>

#include "app/preload/driver.h"
#include "app/preload/modules.h"

namespace blascope::capture {
namespace {

/// Bounds the arrays of one call. Where a size depends on rules of the model, it takes the largest.
class LtArrayList {
 public:
  LtArrayList(const ControlBlock& control, std::span<const LtSource> sources, const CallStart& call)
      : control_(control), sources_(sources), call_(call) {}

  std::vector<ArraySpan> listArrays() && {
    const bool isMatmul = sources_.size() == ltMatmulSources.size();
    const LtLayout& output = isMatmul ? ltLayoutD : ltTransformLayoutC;
    rowCount_ = getSize(output.rows), columnCount_ = getSize(output.cols);
    addScalars();
    addMatrix(ltLayoutA, false);
    if (isMatmul) addMatrix(ltLayoutB, false);
    // PyTorch passes any pointer for a matrix that is not read, and its region would merge with those of others.
    if (const LtLayout& term = isMatmul ? ltLayoutC : ltLayoutB;
        !isBetaZero() || getValue(term.pointer) == getValue(output.pointer))
      addMatrix(term, false);
    addMatrix(output, true);
    if (isMatmul) addEpilogueArrays(), addScales();
    return std::move(arrays_);
  }

 private:
  int getPosition(Param param) const {
    return static_cast<int>(std::ranges::find(sources_, param, &LtSource::param) - sources_.begin());
  }
  /// 0 if the routine has no such parameter.
  Index getValue(Param param) const {
    const int position = getPosition(param);
    return position < std::ssize(sources_) ? std::clamp(call_.arguments[position].value, -overflowLimit, overflowLimit)
                                           : 0;
  }
  Index getSize(Param param) const { return std::max<Index>(0, getValue(param)); }
  Index getTypeSize(Param type, Index unsetSize = 1) const {
    const Index value = getValue(type);
    return value >= 0 && value < ControlBlock::dataTypeCount ? control_.typeSizes[value] : unsetSize;
  }

  ArraySpan& addArray(Param pointer, Index elementSize, Index length, Param batchStride = Param::none) {
    return arrays_.emplace_back(ArraySpan{.argument = getPosition(pointer),
                                          .elementSize = elementSize,
                                          .alignment = 16,  // The most that cublasLt requires.
                                          .length = length,
                                          .batchStride = getValue(batchStride),
                                          .batchCount = getSize(Param::batchCount)});
  }

  /// False if that is not known before the stream is synchronized.
  bool isBetaZero() const {
    const Index mode = getValue(Param::pointerMode);
    if (mode != cublas::hostScalars && mode != cublas::alphaVectorHostBeta) return mode == cublas::alphaVectorZeroBeta;
    std::array<char, 16> bytes{};
    return readHostMemory(call_.arguments[getPosition(Param::beta)].value, getTypeSize(Param::scaleType),
                          bytes.data()) &&
           bytes == std::array<char, 16>{};
  }

  void addScalars() {
    const Index mode = getValue(Param::pointerMode), size = getTypeSize(Param::scaleType);
    for (const Param param : {Param::alpha, Param::beta}) {
      if (param == Param::beta && mode == cublas::alphaVectorZeroBeta) continue;
      const bool isOnHost =
          mode == cublas::hostScalars || (param == Param::beta && mode == cublas::alphaVectorHostBeta);
      const bool isScalar = isOnHost || mode == cublas::deviceScalars;
      ArraySpan& array = addArray(param, size, isScalar ? 1 : rowCount_, isScalar ? Param::none : Param::strideAlpha);
      if (isScalar) array.kind = ArraySpan::Kind::scalar, array.alignment = array.batchCount = 1;
      array.isOnHost = isOnHost;
    }
  }

  void addMatrix(const LtLayout& layout, bool isWritten) {
    Index lineLength = getSize(layout.rows), lineCount = getSize(layout.cols);
    if (getValue(layout.order) == cublas::rowOrder) std::swap(lineLength, lineCount);
    ArraySpan& array = addArray(layout.pointer, getTypeSize(layout.type),
                                computeMatrixLength(lineLength, lineCount, getValue(layout.ld)), layout.stride);
    array.isWritten = isWritten;
    if (getValue(layout.batchMode) == cublas::pointerArrayBatch) array.kind = ArraySpan::Kind::pointerArray;
  }

  void addEpilogueArrays() {
    using namespace cublas;
    const Index epilogue = getValue(Param::epilogue), outputSize = getTypeSize(Param::Dtype);
    const bool isFp8 = getTypeSize(Param::Atype) == 1 && getValue(Param::computeType) != compute32I;
    const Index defaultSize = outputSize > 1 ? outputSize : isFp8 ? 2 : 4;
    if ((epilogue & (biasBit | biasGradientBit | biasGradientABit | biasGradientBBit)) != 0)
      addArray(Param::bias, getTypeSize(Param::biasType, isFp8 ? 2 : defaultSize),
               (epilogue & biasGradientBBit) != 0 ? columnCount_ : rowCount_, Param::strideBias)
          .isWritten = (epilogue & biasBit) == 0;
    if ((epilogue & auxBit) == 0) return;
    ArraySpan& aux = addArray(Param::aux, getTypeSize(Param::auxType, defaultSize),
                              computeMatrixLength(rowCount_, columnCount_, getValue(Param::ldaux)), Param::strideAux);
    aux.isWritten = (epilogue & (reluBit | geluBit)) != 0;
    if ((epilogue & (reluBit | reluGradientBit)) == 0) return;
    // The strides of ReLU's mask are in bits.
    aux.elementSize = 1;
    aux.length = ceilDiv(aux.length, 8);
    aux.batchStride /= 8;
  }

  void addScales() {
    constexpr Index scaleSize = 4, blockSize = 128;
    const Index depth = getSize(isTransposing(getValue(Param::transa)) ? Param::rowsA : Param::colsA);
    for (const auto& [pointer, modeParam, count] :
         {std::tuple{Param::scaleA, Param::scaleModeA, rowCount_}, {Param::scaleB, Param::scaleModeB, columnCount_}}) {
      const Index mode = getValue(modeParam), blockCount = ceilDiv(depth, blockSize);
      addArray(pointer, scaleSize,
               mode == cublas::outerVectorScale ? count
               : mode == cublas::vector128Scale ? multiplySaturating(roundUp(count, 4), blockCount)
               : mode == cublas::block128Scale  ? multiplySaturating(ceilDiv(count, blockSize), roundUp(blockCount, 4))
                                                : 1);
      if (mode != cublas::tensorScale) arrays_.back().batchStride = arrays_.back().length;
    }
    for (const Param pointer : {Param::scaleC, Param::scaleD, Param::scaleAux, Param::amaxD, Param::amaxAux})
      addArray(pointer, scaleSize, 1).isWritten = pointer == Param::amaxD || pointer == Param::amaxAux;
  }

  const ControlBlock& control_;
  std::span<const LtSource> sources_;
  const CallStart& call_;
  Index rowCount_ = 0, columnCount_ = 0;  ///< Of the output.
  std::vector<ArraySpan> arrays_;
};

}  // namespace

LtReader::LtReader(const Hook& hook, const void* caller)
    : sources(hook.routine == RoutineId::cublasLtMatmul ? std::span<const LtSource>(ltMatmulSources)
                                                        : ltTransformSources),
      hook_(hook),
      getters_{findRealFunction("cublasLtMatmulDescGetAttribute", caller),
               findRealFunction("cublasLtMatrixTransformDescGetAttribute", caller),
               findRealFunction("cublasLtMatrixLayoutGetAttribute", caller)} {}

/// An older library lacks some attributes, which then have their defaults.
Index LtReader::readAttribute(Index descriptor, const LtAttribute& attribute) const {
  using Getter = int (*)(Index descriptor, int attribute, void* buffer, std::size_t size, std::size_t* writtenSize);
  const auto getter = reinterpret_cast<Getter>(getters_[static_cast<int>(attribute.descriptor)]);
  Index value = 0;
  if (descriptor == 0 || getter == nullptr || getter(descriptor, attribute.code, &value, attribute.size, nullptr) != 0)
    return attribute.defaultValue;
  return attribute.extendSign(value);
}

void LtReader::describeCall(const RawArguments& arguments, CallStart& call) const {
  call.stream = arguments[hook_.argumentCount];
  call.arguments.reserve(sources.size());
  int checkedArgument = 0;
  for (const LtSource& source : sources) {
    const LtAttribute* attribute = source.getAttribute();
    const Index argument = arguments[source.argument];
    call.arguments.push_back({attribute == nullptr ? argument : readAttribute(argument, *attribute)});
    if (attribute == nullptr || source.argument <= checkedArgument) continue;
    checkedArgument = source.argument;
    for (const LtAttribute& other : ltAttributes)
      if (other.descriptor == source.descriptor && other.role == LtAttribute::Role::unsupported &&
          readAttribute(argument, other) != other.defaultValue)
        call.unsupportedAttribute = other.name;
  }
}

std::vector<ArraySpan> LtReader::listArrays(const ControlBlock& control, const CallStart& call) const {
  return LtArrayList(control, sources, call).listArrays();
}

}  // namespace blascope::capture
