#include "engine/frontend/capture/call_case.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/frontend/builder/case_builder.h"
#include "engine/frontend/capture/source_locations.h"
#include "engine/frontend/capture/uninitialized_reads.h"
#include "engine/math/expression/size_expression.h"
#include "engine/math/reference/evaluate.h"
#include "engine/model/blas/lt_call.h"

namespace blascope::capture {
namespace {

using Form = ArrayParameter::Form;
using frontend::BufferContents;

/// The sizes of cublasLt's layouts are named after the product's, where they equal them.
std::string getSizeName(const Call& call, Param sizeParam) {
  using enum Param;
  if (sizeParam == batchCount) return "batch";
  if (!call.getFamily().usesDescriptors) return std::string(getName(sizeParam));
  const ProductSizes sizes = getProductSizes(call);
  const std::pair<const char*, Index> rowCount{"m", sizes.m}, columnCount{"n", sizes.n}, depth{"k", sizes.k};
  for (const LtLayout& layout : getLtLayouts(call.getFamily())) {
    const bool isFactor = !call.getFamily().isMatrixSum;
    std::array axes{layout.pointer == B && isFactor ? depth : rowCount,
                    layout.pointer == A && isFactor ? depth : columnCount};
    if ((layout.pointer == A || layout.pointer == B) &&
        isTransposing(call[layout.pointer == A ? transa : transb].integer))
      std::swap(axes[0], axes[1]);
    for (const auto& [candidate, size] :
         {std::pair{layout.rows, axes[0]}, {layout.cols, axes[1]}, {layout.batch, {"batch", call[batchCount].integer}}})
      if (candidate == sizeParam && size.second == call[sizeParam].integer) return size.first;
  }
  return std::string(getName(sizeParam));
}

/// Describes one call. The buffer of each array has the index of its parameter.
class CallObserver {
 public:
  CallObserver(const CallStart& start, const ResolvedCall& resolved, const std::vector<std::string>& names)
      : start_(start),
        resolved_(resolved),
        names_(names),
        uninitializedReads_(findUninitializedReads(start, resolved).certain) {}

  frontend::ProgramInfo observeCall() && {
    program_.buffers.resize(semantics_.arrays.size());
    for (const Param param : family_.params)
      site_.arguments.push_back(isPointer(getParamKind(param)) ? observeArray(findBuffer(param))
                                                               : observeInteger(param));
    if (call_.scalarMemory == MemorySpace::device)
      site_.modes["cublasSetPointerMode"] = makeName("CUBLAS_POINTER_MODE_DEVICE");
    Expr mathMode = makeLiteral(0);
    for (const Enumerator& mode : getEnumerators())
      if (mode.name.contains("_MATH") && mode.value != 0 &&
          (mode.value == (call_.mathMode & ~cublas::mathModeFlags) ||
           (mode.value & call_.mathMode & cublas::mathModeFlags) != 0))
        mathMode = makeBinary("+", mathMode, makeName(std::string(mode.name)));
    if (!isLiteral(mathMode, 0))
      site_.modes["cublasSetMathMode"] =
          mathMode.args.empty() ? mathMode : Expr{Expr::Kind::cast, "cublasMath_t", {mathMode}};
    program_.sites = {site_};
    return std::move(program_);
  }

 private:
  Expr makeSize(Param param) const {
    return param == Param::none ? makeLiteral(1) : makeName(getSizeName(call_, param));
  }

  /// Arrays that have one name are one operand, that of the last.
  int findBuffer(Param pointer) const {
    const int index = semantics_.findArrayIndex(pointer);
    return static_cast<int>(std::ranges::find_last(names_, names_[index]).begin() - names_.begin());
  }

  /// A stride that equals a size, or a matrix's element count, is written in the sizes, so that the case can be
  /// resized.
  frontend::ArgumentValue observeInteger(Param param) {
    const Index value = call_.getInteger(param);
    const ParamKind kind = getParamKind(param);
    if (const LtAttribute* attribute =
            family_.usesDescriptors ? getLtSources(family_)[family_.getParamIndex(param)].getAttribute() : nullptr;
        attribute != nullptr && value == attribute->defaultValue && !isEnumeration(kind))
      return {makeLiteral(value)};
    if (kind == ParamKind::size)
      return {.number = program_.sizes.defineSize(makeSize(param).text, makeLiteral(std::max<Index>(0, value)), 0),
              .codeOverride = value < 0 ? std::to_string(value) : ""};
    if (isEnumeration(kind) && !getEnumeratorName(kind, value).empty())
      return {makeName(std::string(getEnumeratorName(kind, value)))};
    for (const ArrayParameter& parameter : semantics_.arrays) {
      if (parameter.stride == param && parameter.form == Form::matrix)
        for (const Param size : parameter.order == Order::row ? std::array{parameter.cols, parameter.rows}
                                                              : std::array{parameter.rows, parameter.cols})
          if (call_.getInteger(size) == value) return {makeSize(size)};
      if (parameter.batchStride == param && value == countElements(parameter)) return {makeElementCount(parameter)};
    }
    return {makeLiteral(value)};
  }

  frontend::ArgumentValue observeArray(int buffer) {
    const ArrayParameter& parameter = semantics_.arrays[buffer];
    const Pointer pointer = call_[parameter.pointer].pointer;
    const MemorySpace memory =
        pointer.buffer < 0 ? MemorySpace::device : resolved_.resolved->operands[pointer.buffer].memory;
    const auto scalar = getParamKind(parameter.pointer) == ParamKind::scalar && parameter.form == Form::scalar
                            ? resolved_.getScalar(parameter)
                            : std::nullopt;
    // A real scalar in host memory is written in the code as a literal.
    if (scalar && isFinite(*scalar) && scalar->imag() == 0 && memory == MemorySpace::host)
      return {{Expr::Kind::number, formatNumber(*scalar, parameter.type)}};
    if (pointer.buffer < 0 && family_.usesDescriptors) return {.address = frontend::Address{}};
    frontend::ArgumentValue argument{scalar == 0.0 ? makeLiteral(0) : makeUnknown(), frontend::Address{buffer},
                                     pointer.buffer < 0 ? "NULL" : formatAlias(parameter)};
    frontend::Allocation& data = program_.buffers[buffer];
    data = {.name = names_[buffer], .memory = memory, .recorded = observeMemory(parameter)};
    site_.initialContents[buffer].kind =
        hasInitialValues(buffer) ? BufferContents::Kind::unknown : BufferContents::Kind::uninitialized;
    if (!parameter.isPointerArray) return argument;

    data.memory = MemorySpace::device;
    argument.address->buffer = static_cast<int>(program_.buffers.size());
    program_.buffers.push_back({.name = data.name + "array", .memory = memory});
    const Expr index = makeCounter("entry");
    const Index increment =
        parameter.form == Form::vector ? std::max<Index>(1, std::abs(call_.getInteger(parameter.stride))) : 1;
    site_.initialContents[argument.address->buffer] = {
        .index = index,
        .entries =
            frontend::Address{buffer, makeProduct({index, makeElementCount(parameter), makeLiteral(increment)})}};
    return argument;
  }

  frontend::RecordedMemory observeMemory(const ArrayParameter& parameter) const {
    const Pointer pointer = call_[parameter.pointer].pointer;
    if (pointer.buffer < 0 || parameter.form == Form::scalar) return {};
    if (parameter.isPointerArray)
      return {.pointerCount = std::ssize(resolved_.resolved->operands[pointer.buffer].pointers)};
    const Region& region = start_.regions[pointer.buffer];
    if (region.allocatedBytes == 0) return {};
    const Index address = region.address + pointer.offset;
    frontend::RecordedMemory recorded{.availableBytes = region.base + region.allocatedBytes - address,
                                      .accessedBytes = makeView(parameter, call_, 0).getExtent().end};
    if (const auto& copies = region.copies; region.writeTracking == Region::WriteTracking::complete &&
                                            copies.size() == 1 && copies[0].height == 1 && copies[0].address <= address)
      recorded.copiedBytes = std::max<Index>(0, copies[0].address + copies[0].width - address);
    // The size of an allocation says nothing of a band, a packed triangle or the direction of a vector.
    const bool isDense =
        (parameter.form == Form::matrix || parameter.form == Form::vector) && call_.getInteger(parameter.stride) >= 0;
    std::vector<Expr> factors{makeElementCount(parameter)};
    long double bytes = countElements(parameter) * getElementSize(parameter.type);
    if ((call_.getInteger(parameter.batchStride, 0) != 0 || parameter.isContiguousBatch) &&
        !(family_.usesDescriptors && call_[Param::batchCount].integer == 1))
      factors.push_back(makeSize(Param::batchCount)), bytes *= call_.getInteger(Param::batchCount);
    if (isDense && address == region.base && region.allocatedBytes == bytes) recorded.countFactors = factors;
    return recorded;
  }

  /// False for an output that the call does not read, and for an input that nothing has written.
  bool hasInitialValues(int buffer) const {
    const ArrayParameter& parameter = semantics_.arrays[buffer];
    const auto isZeroBeta = [&](int symbol) {
      return symbol == semantics_.findArrayIndex(Param::beta) && resolved_.getScalar(semantics_.arrays[symbol]) == 0.0;
    };
    const bool isRead =
        !parameter.written || std::ranges::any_of(semantics_.formula, [&](const Assignment& assignment) {
          return anyNode(removeZeroTerms(assignment.value, isZeroBeta), [&](const Formula& node) {
            return node.symbol >= 0 && names_[node.symbol] == names_[buffer];
          });
        });
    return isRead && std::ranges::none_of(uninitializedReads_, [&](const Finding& finding) {
             return finding.kind == FindingKind::unset && findBuffer(finding.arguments[0].param) == buffer;
           });
  }

  /// The pointer as an offset from the argument that it overlaps. Empty if there is none.
  std::string formatAlias(const ArrayParameter& parameter) const {
    for (const Hazard& hazard : resolved_.analysis->hazards)
      if (hazard.kind == Hazard::Kind::alias && hazard.access.parameter == &parameter &&
          family_.batching != Batching::pointers)
        return formatSum(
            names_[semantics_.findArrayIndex(hazard.aliasedParam)],
            std::to_string((call_[parameter.pointer].pointer.offset - call_[hazard.aliasedParam].pointer.offset) /
                           getElementSize(parameter.type)));
    return "";
  }

  /// Both are for one batch entry.
  Expr makeElementCount(const ArrayParameter& parameter) const {
    return makeProduct({makeSize(parameter.rows), makeSize(parameter.cols)});
  }
  long double countElements(const ArrayParameter& parameter) const {
    return static_cast<long double>(call_.getInteger(parameter.rows)) * call_.getInteger(parameter.cols);
  }

  const CallStart& start_;
  const ResolvedCall& resolved_;
  const std::vector<std::string>& names_;
  const std::vector<Finding> uninitializedReads_;
  const Call& call_ = resolved_.getCall();
  const Family& family_ = call_.getFamily();
  const RoutineSemantics& semantics_ = getRoutineSemantics(call_);
  frontend::ProgramInfo program_;
  frontend::Site site_{.name = fmt::format("{}{}", call_.routine->name, call_.uses64BitIndices ? "_64" : ""),
                       .handle = "h",
                       .variant = findRoutineByName(start_.routine)};
};

std::optional<Values> loadValues(const Capture& capture, const CallStart& start, const Family& family,
                                 const ArrayParameter& parameter, const Operand& operand, const SizeValues& sizes,
                                 const TaskContext& task) {
  const ArgumentValue& argument = start.arguments[family.getParamIndex(parameter.pointer)];
  const bool isPointerArray = parameter.isPointerArray;
  const ResolvedOperand resolvedOperand = resolveOperand(operand, sizes);
  View view = resolvedOperand.view;
  view.origin -=
      evaluateInteger(makeLayoutExpressions(operand, resolvedOperand).pointer, sizes, "") * getElementSize(view.type);
  if (parameter.unitDiagonal)
    view.unitDiagonal = true, (isLower(operand.structure) ? view.stored.above : view.stored.below) = -1;
  const View contiguousView = View::makeContiguous(view.type, view.shape);
  const auto values = HostBuffer::allocate(contiguousView.getExtent().end);
  if (isPointerArray) view.shape.batch = 1;
  const std::vector<Address> batchAddresses =
      isPointerArray ? argument.batchAddresses : std::vector<Address>{{argument.value, argument.region}};
  if (isPointerArray && std::ssize(batchAddresses) != contiguousView.shape.batch) return std::nullopt;

  std::map<Index, ConstHostBufferPtr> loaded;
  for (Index i = 0; i < std::ssize(batchAddresses); ++i) {
    if (batchAddresses[i].region < 0) return std::nullopt;
    const Region& region = start.regions[batchAddresses[i].region];
    ConstHostBufferPtr& bytes = loaded[batchAddresses[i].region];
    if (!bytes && !(bytes = capture.loadSnapshot(region.inputSnapshot, region.size))) return std::nullopt;
    Matrix batchMatrix{bytes, view};
    batchMatrix.view.origin += batchAddresses[i].value - region.address;
    if (const Index end = batchMatrix.view.getExtent().end; end > bytes->size()) {
      // Elements past the allocation have no values, and are zero-filled.
      const auto paddedBytes = HostBuffer::allocate(end);
      setBytes(paddedBytes->getBytes(), std::byte{0});
      copyBytes(bytes->getBytes(), paddedBytes->data());
      batchMatrix.bytes = paddedBytes;
    }
    View target = contiguousView;
    target.shape = view.shape;
    target.origin = i * contiguousView.batchStride * getElementSize(contiguousView.type);
    Expression(Formula::fromSymbol(0), std::span(&batchMatrix, 1), task).writeTo(target, values->getBytes(), task);
  }
  return Values{{values, contiguousView}};
}

}  // namespace

ObservedCall::ObservedCall(const Capture& capture, const CapturedCall& captured, std::vector<std::string> operandNames)
    : capture_(capture), start_(captured.start) {
  const ResolvedCall resolved(capture, captured, {});
  semantics_ = &getRoutineSemantics(resolved.getCall());
  if (operandNames.empty()) operandNames = semantics_->names;
  program_ = CallObserver(start_, resolved, operandNames).observeCall();
  const Answers answers{{{Question::Kind::mean, ""}, ""}};  // The user will state it, so alpha = 0 is not corrected.
  Import output;
  frontend::CaseBuilder builder(program_, program_.sites[0], answers, output);
  formulas_ = listCallFormulas(builder);
}

bool ObservedCall::hasMatrices() const {
  return std::ranges::any_of(semantics_->arrays, [](const ArrayParameter& parameter) {
    return parameter.form != Form::scalar && parameter.form != Form::vector;
  });
}

Case ObservedCall::runBuilder(frontend::ProgramInfo program, Order order, const std::string& formula) const {
  const Answers answers{{{Question::Kind::mean, ""}, std::string(trimWhitespace(formula))},
                        {{Question::Kind::order, ""}, std::string(orderNames.at(static_cast<int>(order)))}};
  Import output{
      {.title = fmt::format("Call {}: {} at {}", start_.number, start_.routine, formatSite(capture_, start_.site))}};
  frontend::CaseBuilder builder(program, program.sites[0], answers, output);
  builder.buildCase();
  if (builder.hasCompatibleShapes) return std::move(output.importedCase);
  // Reports a syntax error or an unknown name.
  parseAssignments(formula, transformToVector(output.importedCase.operands, &Operand::name));
  throw InputError("{} fits no shapes that the call's sizes give ({})", trimWhitespace(formula), formatSizes(start_));
}

Case ObservedCall::buildCaseWithData(Order order, const std::string& formula, const TaskContext& task) const {
  frontend::ProgramInfo program = program_;
  std::vector<std::string> randomOperands;
  program.loadValues = [&](int buffer, const Operand& operand, const SizeValues& sizes) {
    auto values = loadValues(capture_, start_, *program_.sites[0].variant->routine->family, semantics_->arrays[buffer],
                             operand, sizes, task);
    if (!values) randomOperands.push_back(operand.name);
    return values;
  };
  Case result = runBuilder(std::move(program), order, formula);
  if (!randomOperands.empty())
    result.lesson = fmt::format("The capture does not hold the values of {}, so random values are used.",
                                formatList(randomOperands));
  return result;
}

}  // namespace blascope::capture
