#include "tests/mutation/mutation_target.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/case/call_text.h"
#include "tests/support/random_algorithm_input.h"

namespace blascope {
namespace {

using Form = ArrayParameter::Form;

class MutationTargetBuilder {
 public:
  MutationTargetBuilder(const Routine& routine, RandomGenerator& rng)
      : rng_(rng),
        family_(*routine.family),
        call_{&routine, rng.drawOneIn(8) && family_.has64BitVariant, std::vector<Argument>(family_.params.size())},
        rowMajorWeight_(rng.drawInteger(0, 2)) {}

  MutationTarget build() {
    target_ = {.routine = call_.routine, .uses64BitIndices = call_.uses64BitIndices};
    target_.data.seed = rng_.drawInteger(0, 1 << 20);
    target_.scalarMemory = rng_.drawOneIn(4) ? MemorySpace::device : MemorySpace::host;
    chooseEnumerations();
    chooseSizes();
    const RoutineSemantics& semantics = *(target_.semantics = &getRoutineSemantics(call_));
    leaves_.resize(semantics.arrays.size());
    for (const ArrayParameter& array : semantics.arrays)
      if (getParamKind(array.pointer) == ParamKind::scalar) addScalar(array);
    for (const Assignment& assignment : semantics.formula)
      formula_.push_back(
          {assignment.target, removeZeroTerms(assignment.value, [&](int i) { return i == zeroScalarIndex_; })});
    for (const ArrayParameter& array : semantics.arrays)
      if (getParamKind(array.pointer) != ParamKind::scalar) addArray(array);
    writeFormula();
    return std::move(target_);
  }

 private:
  void setEnumeration(Param param, int value) {
    call_[param].integer = value;
    target_.arguments[param] = getEnumeratorName(getParamKind(param), value);
  }

  void chooseEnumerations() {
    using enum ElementType;
    using namespace cublas;
    if (const auto& combinations = family_.typeCombinations; !combinations.empty())
      for (const auto& [param, type] : combinations[rng_.drawInteger(0, std::ssize(combinations) - 1)].arguments)
        setEnumeration(param, toCudaDataType(type));
    if (family_.hasUnlistedTypes()) {
      using TypeCombination = std::tuple<ElementType, ElementType, int>;
      TypeCombination types = rng_.pickOne<TypeCombination>(
          {{f16, f16, compute32F}, {f16, f32, compute32F}, {bf16, bf16, compute32F}, {f32, f32, compute32F}});
      if (family_.hasParam(Param::computeType) && rng_.drawOneIn(2))
        types = rng_.pickOne<TypeCombination>(
            {{f16, f16, compute16F}, {i8, i32, compute32I}, {f64, f64, compute64F}, {cf32, cf32, compute32F}});
      for (const Param input : {Param::Atype, Param::Btype}) setEnumeration(input, toCudaDataType(get<0>(types)));
      setEnumeration(Param::Ctype, toCudaDataType(get<1>(types)));
      if (family_.hasParam(Param::computeType)) {
        setEnumeration(Param::computeType, get<2>(types));
        setEnumeration(Param::algo, defaultAlgorithm);
      }
    }
    const RoutineSemantics& defaultSemantics = getRoutineSemantics(call_);
    const ArrayParameter& output = defaultSemantics.getOutput();
    for (const Param param : family_.params) {
      if (!isFlag(getParamKind(param))) continue;
      int value = family_.hasParam(Param::devInfo) ? opN : static_cast<int>(rng_.drawInteger(0, 1));
      if (getParamKind(param) == ParamKind::operation && value == opT && isComplex(output.type))
        value =
            output.mirror == Mirror::none ? rng_.pickOne({opT, opC}) : (output.mirror == Mirror::hermitian ? opC : opT);
      setEnumeration(param, value);
    }
  }

  void chooseSizes() {
    using Names = std::array<const char*, 3>;
    const Names names = rng_.pickOne<Names>({{"m", "n", "k"}, {"N", "M", "K"}, {"rows", "cols", "depth"}});
    const bool hasNames = !rng_.drawOneIn(8);
    const Index squareSize = rng_.drawOneIn(5) ? rng_.drawInteger(2, 6) : 0;
    target_.alternateSizes.resize(hasNames ? 2 : 0);
    for (const Param param : family_.params) {
      if (getParamKind(param) != ParamKind::size) continue;
      const int axis = param == Param::nrhs ? 2 : static_cast<int>(param) - static_cast<int>(Param::m);
      const bool isBandWidth = param == Param::kl || param == Param::ku || (param == Param::k && family_.level == 2);
      const bool isBatchCount = param == Param::batchCount;
      const std::string name = axis < 3 && !isBandWidth ? names.at(axis) : std::string(blascope::getName(param));
      Index value = squareSize != 0 ? squareSize : (rng_.drawOneIn(15) ? 1 : rng_.drawInteger(2, 8));
      if (isBandWidth || isBatchCount) value = isBandWidth ? rng_.drawInteger(0, 2) : rng_.drawInteger(2, 4);
      const bool isLeastSquares = family_.hasParam(Param::devInfo);  // It needs m >= n.
      if (isLeastSquares && param == Param::n) value = std::min(value, call_.getInteger(Param::m));
      target_.arguments[param] = target_.extents[param] = hasNames ? name : std::to_string(value);
      call_[param].integer = value;
      if (!hasNames) continue;
      target_.data.setSize(name, std::to_string(value));
      constexpr std::array<std::array<Index, 6>, 2> alternativeSizes{{{9, 4, 6, 1, 3, 5}, {4, 10, 7, 3, 2, 2}}};
      for (std::size_t i = 0; i < alternativeSizes.size(); ++i) {
        const bool hasPointerArray = isBatchCount && family_.batching == Batching::pointers;
        target_.alternateSizes[i].emplace_back(
            name,
            std::to_string(hasPointerArray
                               ? value
                               : alternativeSizes.at(isLeastSquares ? 0 : i).at(isBandWidth && axis < 3 ? 4 : axis)));
      }
    }
  }

  int getArrayIndex(const ArrayParameter& array) const {
    return static_cast<int>(&array - target_.semantics->arrays.data());
  }

  Formula addOperand(Operand operand) {
    names_.push_back(operand.name);
    target_.data.operands.push_back(std::move(operand));
    return Formula::fromSymbol(static_cast<int>(names_.size()) - 1);
  }

  /// The result of herkx is Hermitian only if its two factors are one matrix, and alpha is real.
  bool isHerkx() const { return family_.name == "herkx"; }

  void addScalar(const ArrayParameter& array) {
    const std::string paramName(getName(array.pointer));
    Complex value = rng_.pickOne({1.0, 1.0, 2.0, -1.0, isInteger(array.type) ? 3 : 0.5});
    if (isComplex(array.type) && !isHerkx() && rng_.drawOneIn(3)) value += Complex(0, 1);
    if (array.pointer == Param::beta && rng_.drawOneIn(2) && !family_.hasParam(Param::transb)) value = 0;
    if (array.pointer == Param::beta && rng_.drawOneIn(2) && family_.hasParam(Param::transb) &&
        family_.hasParam(Param::k))
      value = 0;
    if (value == 0.0) zeroScalarIndex_ = getArrayIndex(array);
    leaves_[getArrayIndex(array)] = Formula::fromNumber(value);
    std::string& argument = target_.arguments[array.pointer] = formatNumber(value);
    if (target_.scalarMemory == MemorySpace::device || rng_.drawOneIn(5)) {
      const Formula symbol =
          addOperand({.name = paramName, .type = array.type, .fill = argument, .memory = target_.scalarMemory});
      if (value != 0.0 && !isHerkx() && rng_.drawOneIn(2)) leaves_[getArrayIndex(array)] = symbol;
      target_.operands[array.pointer] = paramName;
      argument = (target_.scalarMemory == MemorySpace::host ? "&" : "") + paramName;
    } else if (!isComplex(array.type) && rng_.drawOneIn(2)) {
      target_.declarations += fmt::format("{} {} = {};\n", getTraits(array.type).cName, paramName, argument);
      argument = "&" + paramName;
    }
  }

  std::string getExtent(Param param) const { return param == Param::none ? "0" : target_.extents.at(param); }

  std::string chooseOperandName(Param pointer) {
    if (namingStyle_ < 0) namingStyle_ = rng_.drawInteger(0, 2);
    const std::string paramName(getName(pointer));
    constexpr std::array alternativeNames{"W", "X", "Y", "u", "v", "total"};
    const std::size_t index = static_cast<int>(pointer) - static_cast<int>(Param::A);
    if (namingStyle_ == 2 && index < alternativeNames.size()) return alternativeNames.at(index);
    return namingStyle_ == 0 ? paramName : "d_" + paramName;
  }

  /// Returns the batch stride, in elements, of a contiguous batch.
  std::string chooseVectorLayout(const ArrayParameter& array, Operand& operand) {
    if (array.stride == Param::none) {
      const std::string length =
          array.rows == Param::none ? std::to_string(std::max<Index>(array.fixedLength, 1)) : getExtent(array.rows);
      operand.shape = {array.lengthLimit == Param::none
                           ? length
                           : fmt::format("({0} < {1} ? {0} : {1})", getExtent(array.lengthLimit), length)};
      if (family_.batching != Batching::none) operand.shape.emplace_back("1"), operand.order = Order::col;
      return operand.shape[0];
    }
    const bool needsPositiveStride = target_.semantics->needsPositiveStride || family_.batching != Batching::none;
    const std::string increment =
        rng_.pickOne({"1", "1", "1", "2", "3", needsPositiveStride ? "1" : "-1", needsPositiveStride ? "2" : "-2"});
    target_.arguments[array.stride] = increment;
    operand.shape = {getExtent(array.rows)};
    if (family_.batching == Batching::none) {
      operand.inc = increment == "1" ? "" : increment;
    } else {
      operand.shape.emplace_back("1");
      operand.order = Order::row;
      operand.ld = increment;
    }
    return formatProduct(increment, getExtent(array.rows));
  }

  std::string chooseMatrixLayout(const ArrayParameter& array, Operand& operand, bool isRowMajor) {
    operand.order = isRowMajor ? Order::row : Order::col;
    operand.shape = {getExtent(array.rows), getExtent(array.cols)};
    if (array.form == Form::band) operand.band = {getExtent(array.below), getExtent(array.above)};
    if (isRowMajor) std::ranges::reverse(operand.shape), std::ranges::reverse(operand.band);
    if (array.triangle != Band{}) {
      const bool isLower = (array.triangle == Band::makeLower()) != isRowMajor;
      operand.structure = isLower ? (array.unitDiagonal ? Structure::unitLower : Structure::lower)
                                  : (array.unitDiagonal ? Structure::unitUpper : Structure::upper);
      if (array.mirror != Mirror::none)
        operand.structure = array.mirror == Mirror::hermitian ? Structure::hermitian : Structure::symmetric;
      if (array.written || array.form != Form::matrix || !rng_.drawOneIn(3))
        operand.stored = isLower ? Triangle::lower : Triangle::upper;
    }
    operand.packed = array.form == Form::packed;
    if (operand.packed) return "";
    std::string ld = array.form == Form::band
                         ? formatSum(formatSum(getExtent(array.below), getExtent(array.above)), "1")
                         : getExtent(array.rows);
    if (array.type == ElementType::i8) {
      operand.ld = ld = fmt::format("({} + 3) / 4 * 4", ld);
    } else if (rng_.drawOneIn(3)) {
      operand.ld = ld = formatSum(ld, rng_.pickOne({"1", "2", "5"}));
      if (!target_.alternateSizes.empty() && rng_.drawOneIn(2)) {
        const std::string pitch = "pitch" + std::string(getName(array.pointer));
        target_.data.setSize(pitch, ld);
        operand.ld = ld = pitch;
      }
    }
    target_.arguments[array.stride] = ld;
    return formatProduct(ld, getExtent(array.cols));
  }

  void chooseBatchLayout(const ArrayParameter& array, Operand& operand, std::string stride) {
    if (array.isContiguousBatch) return void(operand.shape.insert(operand.shape.begin(), getExtent(Param::batchCount)));
    if (!array.written && rng_.drawOneIn(6)) {
      stride = "0";
    } else {
      operand.shape.insert(operand.shape.begin(), getExtent(Param::batchCount));
      if (rng_.drawOneIn(3)) operand.batchStride = stride = formatSum(stride, rng_.pickOne({"4", "8"}));
    }
    if (family_.batching == Batching::strided) return void(target_.arguments[array.batchStride] = stride);
    Operand pointerArray{.name = operand.name + "s"};
    for (Index batchIndex = 0; batchIndex < call_.getInteger(Param::batchCount); ++batchIndex)
      pointerArray.pointers.push_back(
          formatSum(target_.arguments[array.pointer], formatProduct(std::to_string(batchIndex), stride)));
    target_.arguments[array.pointer] = pointerArray.name;
    addOperand(std::move(pointerArray));
  }

  /// Passes the operand of an earlier argument again.
  void reuseOperand(const ArrayParameter& array, const ArrayParameter& earlier) {
    target_.arguments[array.pointer] = target_.arguments[earlier.pointer];
    target_.arguments[array.stride] = target_.arguments[earlier.stride];
    target_.operands[array.pointer] = target_.operands[earlier.pointer];
    leaves_[getArrayIndex(array)] = leaves_[getArrayIndex(earlier)];
  }

  void addArray(const ArrayParameter& array) {
    const RoutineSemantics& semantics = *target_.semantics;
    if (isHerkx() && array.pointer == Param::B)
      return reuseOperand(array, semantics.arrays[semantics.findArrayIndex(Param::A)]);
    for (const ArrayParameter& earlier : std::span(semantics.arrays).first(getArrayIndex(array)))
      if (array.written && earlier.inPlaceAllowed && family_.level == 3 && rng_.drawOneIn(5))
        return reuseOperand(array, earlier);

    Operand operand{.name = target_.operands[array.pointer] = chooseOperandName(array.pointer), .type = array.type};
    std::string& pointer = target_.arguments[array.pointer] = operand.name;
    bool isSolve = false;
    bool isRead = false;
    for (const Assignment& assignment : formula_)
      forEachNode(assignment.value, [&](const Formula& node) {
        isSolve = isSolve || node.op == Formula::Op::solveLeft || node.op == Formula::Op::solveRight;
        isRead = isRead || node.symbol == getArrayIndex(array);
      });
    if (isRead || rng_.drawOneIn(3)) operand.fill = isSolve ? "well-conditioned" : "random";
    if (array.pointer == Param::P && isRead) operand.fill = getExtent(Param::n);
    if (array.pointer == Param::param && !array.written)
      operand.fill = fmt::format("i == 0 ? {} : i + 1", rng_.drawInteger(-1, 1));
    if (array.form == Form::scalar && isRead) operand.fill = "positive";
    const bool isRowMajor =
        array.form > Form::vector && rng_.drawInteger(1, 2) <= rowMajorWeight_ && !usesAlgorithm(family_);
    operand.memory = array.memory.value_or(target_.scalarMemory);
    if (array.form == Form::scalar) {
      if (operand.memory == MemorySpace::host) pointer.insert(0, "&");
    } else {
      const std::string batchStride = array.form == Form::vector ? chooseVectorLayout(array, operand)
                                                                 : chooseMatrixLayout(array, operand, isRowMajor);
      if (!operand.inc.starts_with('-') && rng_.drawOneIn(6))
        pointer += " + " + (operand.offset = rng_.pickOne({"4", "12"}));
      if (family_.batching != Batching::none) chooseBatchLayout(array, operand, batchStride);
    }
    const Formula symbol = addOperand(std::move(operand));
    leaves_[getArrayIndex(array)] = isRowMajor ? Formula::makeNode(Formula::Op::transpose, symbol) : symbol;
  }

  /// Returns `formula` with its transposes moved onto the operands, as a person would write it.
  Formula pushDownTransposes(const Formula& formula, bool isTransposed) const {
    using enum Formula::Op;
    if (formula.isNumber() || usesAlgorithm(family_)) return formula;
    if (formula.op == symbol) {
      const Operand& operand = target_.data.operands[formula.symbol];
      const bool isTransposeInvariant = operand.shape.empty() || operand.structure == Structure::symmetric;
      return isTransposed && !isTransposeInvariant ? Formula::makeNode(transpose, formula) : formula;
    }
    if (formula.op == transpose) return pushDownTransposes(formula.args[0], !isTransposed);
    if (formula.args.size() == 1)
      return Formula::makeNode(formula.op, pushDownTransposes(formula.args[0], isTransposed && formula.op == conj));
    const Formula left = pushDownTransposes(formula.args[0], isTransposed);
    const Formula right = pushDownTransposes(formula.args[1], isTransposed);
    if (!isTransposed || formula.op == add) return Formula::makeNode(formula.op, left, right);
    return Formula::makeNode(formula.op == product ? product : (formula.op == solveLeft ? solveRight : solveLeft),
                             right, left);
  }

  void writeFormula() {
    std::vector<std::string> statements;
    for (const auto& [target, value] : formula_) {
      const Formula& output = leaves_[target];
      const bool isRowMajor = output.op == Formula::Op::transpose;
      const Formula expected =
          replaceLeaves(value, [&](const Formula& leaf) { return leaf.isNumber() ? leaf : leaves_[leaf.symbol]; });
      statements.push_back(fmt::format("{} = {}", names_[(isRowMajor ? output.args[0] : output).symbol],
                                       formatFormula(pushDownTransposes(expected, isRowMajor), names_)));
    }
    target_.data.mean = joinStrings(statements, "; ");
  }

  RandomGenerator& rng_;
  const Family& family_;
  Call call_;
  const Index rowMajorWeight_;  ///< 0, 1 or 2: no matrix is row-major, some are, or all are.
  Index namingStyle_ = -1;
  int zeroScalarIndex_ = -1;
  MutationTarget target_;
  std::vector<Assignment> formula_;
  std::vector<Formula> leaves_;  ///< Indexed by array parameter: the expression that the call reads there.
  std::vector<std::string> names_;
};

}  // namespace

Case MutationTarget::toCase() const {
  std::vector<std::string> texts;
  for (const Param param : routine->family->params) texts.push_back(arguments.at(param));
  const std::string call =
      formatCallStatements({routine, uses64BitIndices}, "handle", texts, !repetition.empty()) + "\n";
  Case source = data;
  source.code = declarations;
  if (scalarMemory == MemorySpace::device) source.code += "cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);\n";
  source.code += (repetition == "again" ? call : repetition) + call;
  return source;
}

MutationTarget makeCorrectCall(const Routine& routine, RandomGenerator& rng) {
  return routine.family->usesDescriptors ? makeCorrectLtCall(routine, rng)
                                         : MutationTargetBuilder(routine, rng).build();
}

}  // namespace blascope
