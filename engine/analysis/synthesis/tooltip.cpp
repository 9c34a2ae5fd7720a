#include "engine/analysis/synthesis/tooltip.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/model/blas/legality.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

class ArgumentExplainer {
 public:
  ArgumentExplainer(const ResolvedCase& resolved, const Call& call)
      : resolved_(resolved), call_(call), semantics_(getRoutineSemantics(call)) {}

  std::string explain(Param param) const {
    const Index value = call_[param].integer;
    switch (getParamKind(param)) {
      case ParamKind::operation: return explainOperation(param);
      case ParamKind::side:
        return fmt::format("Which side the structured matrix multiplies from. Here the call computes {}.",
                           formatCallEquation());
      case ParamKind::triangle:
        return "Which triangle cuBLAS accesses, reading memory as column-major. The lower triangle of a matrix "
               "stored row-major is its upper one.";
      case ParamKind::diagonal: return "With CUBLAS_DIAG_UNIT the diagonal is never read, and counts as ones.";
      case ParamKind::size: return explainSize(param);
      case ParamKind::scalar:
        return fmt::format(
            "The address of a {} in {} memory, as set by the handle's pointer mode. The call computes {}.{}",
            getTraits(getArrayParameter(param).type).cName, getPointerModeName(), formatCallEquation(),
            param == Param::beta ? " With 0, the operand that it scales is never read." : "");
      case ParamKind::result:
        return fmt::format("Where one {} is written: in {} memory, as set by the handle's pointer mode.",
                           getTraits(getArrayParameter(param).type).cName, getPointerModeName());
      case ParamKind::array: return explainArray(getArrayParameter(param));
      case ParamKind::leadingDimension:
        return explainLeadingDimension(findArrayParameter(&ArrayParameter::stride, param), value);
      case ParamKind::increment:
        return fmt::format(
            "Elements from one entry of {} to the next: {}. A negative increment starts from the last element.",
            getOperandName(findArrayParameter(&ArrayParameter::stride, param)), formatInteger(value));
      case ParamKind::batchStride:
        return fmt::format(
            "Elements from one batch entry of {} to the next: {}. With 0, every batch entry uses the same input.",
            getOperandName(findArrayParameter(&ArrayParameter::batchStride, param)), formatInteger(value));
      case ParamKind::dataType: return "The type as which cuBLAS interprets the array's bytes. Nothing is converted.";
      case ParamKind::computeType:
        return fmt::format("The accumulation precision. It also sets the type of alpha and beta: here {}.",
                           getTraits(semantics_.scalarType).cName);
      default: return "A hint for choosing the kernel. Recent GPUs ignore it.";
    }
  }

 private:
  const ArrayParameter& getArrayParameter(Param pointer) const {
    return semantics_.arrays[semantics_.findArrayIndex(pointer)];
  }
  const ArrayParameter& findArrayParameter(Param ArrayParameter::* role, Param param) const {
    return *std::ranges::find(semantics_.arrays, param, role);
  }
  std::string_view getPointerModeName() const { return memoryNames.at(static_cast<int>(call_.scalarMemory)); }

  /// Returns the name of the operand that the argument points to.
  std::string getOperandName(const ArrayParameter& array) const {
    const int buffer = call_[array.pointer].pointer.buffer;
    return buffer < 0 ? std::string(getName(array.pointer)) : resolved_.names[buffer];
  }

  std::string formatCallEquation() const {
    std::vector<std::string> names;
    for (const ArrayParameter& array : semantics_.arrays) names.push_back(getOperandName(array));
    return formatAssignments(semantics_.formula, names) + (call_.getFamily().level > 1 ? ", reading column-major" : "");
  }

  std::string formatExtents(const ArrayParameter& array) const {
    if (array.rows == Param::none || array.hasDerivedLength())
      return formatCount(makeView(array, call_, 0).shape.rows, "element");
    if (array.form == ArrayParameter::Form::vector)
      return fmt::format("{} = {}", getName(array.rows), formatCount(call_.getInteger(array.rows), "element"));
    return fmt::format("{}×{} = {}×{}", getName(array.rows), getName(array.cols), call_.getInteger(array.rows),
                       call_.getInteger(array.cols));
  }

  std::string explainOperation(Param param) const {
    const ArrayParameter& array = findArrayParameter(&ArrayParameter::operation, param);
    return fmt::format(
        "cuBLAS reads {} column-major as {}, and uses {}. It already reads a matrix stored row-major as its "
        "transpose.",
        getOperandName(array), formatExtents(array),
        array.conjugated || (call_[param].integer == cublas::opC && isComplex(array.type) && !array.transposed)
            ? "its conjugate transpose"
            : (call_[param].integer != cublas::opN ? "its transpose" : "it untransposed"));
  }

  std::string explainSize(Param param) const {
    if (param == Param::batchCount)
      return fmt::format("The number of batch entries: {}.", formatInteger(call_[param].integer));
    std::vector<std::string> roles;
    for (const ArrayParameter& array : semantics_.arrays) {
      const auto addRole = [&](Param role, std::string_view description) {
        if (role == param) roles.push_back(fmt::format("the {} of {}", description, getOperandName(array)));
      };
      addRole(array.rows,
              array.form == ArrayParameter::Form::vector ? "length" : (array.rows == array.cols ? "order" : "rows"));
      if (array.rows != array.cols) addRole(array.cols, "columns");
      addRole(array.below, "subdiagonals");
      addRole(array.above, "superdiagonals");
    }
    return fmt::format("{}: {}{}.", formatInteger(call_[param].integer), formatList(roles),
                       call_.getFamily().level > 1 ? ", as cuBLAS reads them: column-major" : "");
  }

  std::string explainArray(const ArrayParameter& array) const {
    const bool isPointerArray = array.isPointerArray;
    return fmt::format("{}cuBLAS {} {} of {}{}, in {} memory.",
                       isPointerArray ? "A device array of pointers. At each, "
                                      : (array.isContiguousBatch ? "For each batch entry in turn, " : ""),
                       array.written ? "writes" : "reads", formatExtents(array), getTraits(array.type).cName,
                       array.form <= ArrayParameter::Form::vector ? "" : ", column-major",
                       memoryNames.at(static_cast<int>(getExpectedMemory(call_, array))));
  }

  std::string explainLeadingDimension(const ArrayParameter& array, Index value) const {
    const std::string minimum =
        array.form == ArrayParameter::Form::band
            ? "the band's height"
            : fmt::format("{}, the call's {}", formatInteger(call_.getInteger(array.rows)), getName(array.rows));
    return fmt::format(
        "Elements from one column of {} to the next, as cuBLAS reads it: {}. It must be at least {}. "
        "For data stored row-major it is the length of a row; a transposing flag never changes it.",
        getOperandName(array), formatInteger(value), minimum);
  }

  const ResolvedCase& resolved_;
  const Call& call_;
  const RoutineSemantics& semantics_;
};

std::string_view describeLtParam(Param subject) {
  using enum Param;
  if (subject == bias) return "A contiguous vector with one element for each row of D.";
  if (subject == aux) return "The bit mask of ReLU, or the input of GELU. A gradient epilogue reads it.";
  if (subject == scaleD || subject == scaleAux)
    return "A device float that multiplies the values before they become FP8.";
  if (subject == amaxD || subject == amaxAux) return "Receives the largest absolute value, before scaling.";
  if (subject == scaleA || subject == scaleB || subject == scaleC)
    return "Device floats that multiply the matrix. NULL is 1.";
  if (subject == scaleType) return "The type of alpha and beta.";
  switch (getParamKind(subject)) {
    case ParamKind::operation: return "Transposes the matrix that its layout describes.";
    case ParamKind::size: return "A layout gives the shape as stored, before any transpose.";
    case ParamKind::order: return "Whether consecutive elements run down a column or along a row.";
    case ParamKind::leadingDimension: return "Elements from one column to the next, or one row in CUBLASLT_ORDER_ROW.";
    case ParamKind::batchStride: return "Elements from one batch entry to the next.";
    case ParamKind::batchMode: return "Whether the matrix argument is an array of pointers.";
    case ParamKind::dataType: return "The type as which cublasLt interprets the bytes. -1 selects the default.";
    case ParamKind::computeType: return "The accumulation precision.";
    case ParamKind::epilogue: return "What is applied to alpha·A·B + beta·C: a bias first, then an activation.";
    case ParamKind::pointerMode: return "Where alpha and beta are, and whether they have one element for each row.";
    case ParamKind::scaleMode: return "One scale for the matrix, for each row or column of D, or for each block.";
    case ParamKind::toggle: return "1 sums FP8 products faster, and with fewer bits.";
    case ParamKind::scalar: return "It has the scale type, and is where the pointer mode says.";
    default: return "A matrix in device memory, as its layout describes it.";
  }
}

std::string explainLtParam(const Call& call, Param param) {
  const LtSource& source = getLtSources(call.getFamily())[call.getFamily().getParamIndex(param)];
  return fmt::format("{}, {}. {}", getName(param),
                     source.getAttribute() != nullptr ? std::string(source.getAttribute()->name)
                                                      : fmt::format("parameter {}", source.argument),
                     describeLtParam(param));
}

}  // namespace

std::string formatArgumentTooltip(const ResolvedCase& resolved, const Call& call, Param param) {
  const std::string text =
      call.getFamily().usesDescriptors
          ? explainLtParam(call, param)
          : fmt::format("{}, parameter {}. {}", getName(param), call.getFamily().getParamIndex(param) + 1,
                        ArgumentExplainer(resolved, call).explain(param));
  const auto rejection = findRejection(call);
  return rejection && rejection->param == param ? fmt::format("{}\ncuBLAS rejects it: {}", text, rejection->reason)
                                                : text;
}

}  // namespace blascope
