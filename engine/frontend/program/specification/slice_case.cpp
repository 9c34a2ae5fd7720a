#include "engine/frontend/program/specification/slice_case.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/frontend/program/kernel_symbol.h"
#include "engine/frontend/program/source_text.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/call_text.h"

namespace blascope::program {
namespace {

using capture::RunStep;

bool isIdentifier(std::string_view text) { return !text.empty() && findVariableName(text) == text; }

std::string formatScalar(Complex value, ElementType type) {
  const ElementType component = getTraits(type).component;
  if (value.imag() == 0) return formatNumber(value, component);
  return fmt::format("make_cuDoubleComplex({}, {})", formatNumber(value.real(), component),
                     formatNumber(value.imag(), component));
}

class SliceCaseBuilder {
 public:
  SliceCaseBuilder(const RecordedRun& recorded, const Slice& slice, const Specification& specification)
      : recorded_(recorded), slice_(slice), operands_(std::from_range, specification.operands) {
    result_.source.mean = specification.formula;
  }

  SliceCase build() && {
    constexpr std::size_t maxStatementCount = 64;
    if (!slice_.isReplayable) throw InputError("a copy changes the buffers between the steps");
    nameSizes();
    std::set<std::string> kernels;
    for (std::span steps = slice_.steps; !steps.empty();) {
      const RunStep& step = recorded_.steps[steps[0]];
      (step.action == RunStep::Action::call ? result_.callSteps : result_.launchSteps).push_back(steps[0]);
      if (result_.callSteps.size() + result_.launchSteps.size() > maxStatementCount)
        throw InputError("there are more than {} statements", maxStatementCount);
      if (step.action == RunStep::Action::launch) kernels.insert(step.name);
      const std::size_t stepCount = addStatement(steps);
      result_.lineSteps.resize(std::ranges::count(result_.source.code, '\n'), steps[0]);
      steps = steps.subspan(stepCount);
    }
    for (const BoundOperand& bound : operands_) result_.source.operands.push_back(addData(bound));
    if (!kernels.empty()) setKernel(extractKernels(recorded_.run, kernels));
    return std::move(result_);
  }

 private:
  bool isNameTaken(std::string_view name) const {
    return name == "h" || std::ranges::contains(std::views::keys(result_.source.sizes), name) ||
           std::ranges::any_of(operands_, [&](const BoundOperand& bound) { return bound.operand.name == name; }) ||
           std::ranges::contains(recorded_.run.buffers, name, &capture::RunBuffer::name);
  }
  std::string makeUniqueName(std::string name) const {
    while (isNameTaken(name)) name += '_';
    return name;
  }

  /// True if one statement, as in a function that creates any layout, gives `step` several values with that argument.
  static bool isHelperParameter(const RunStep& step, std::size_t index) {
    return std::ranges::any_of(std::views::zip(step.origins, step.arguments), [&](const auto& entry) {
      const auto& [origin, argument] = entry;
      return origin.site == step.origins[index].site && origin.argument == step.origins[index].argument &&
             argument.value != step.arguments[index].value;
    });
  }

  /// Equal sizes share one name. The diagnosis tries other values of the names, so every extent needs one.
  void nameSizes() {
    const auto addSize = [&](Index value, const std::string& name) {
      if (value <= 1 || sizeNames_.contains(value)) return;
      result_.source.setSize(sizeNames_[value] = makeUniqueName(name), std::to_string(value));
    };
    std::set<Index> extents;
    for (const BoundOperand& bound : operands_)
      for (const std::string& extent : bound.operand.shape) extents.insert(parseIntegerLiteral(extent).value_or(0));
    for (const Index index : slice_.steps | std::views::take(64))
      for (const auto& [position, argument] : std::views::enumerate(recorded_.steps[index].arguments))
        if (const std::string text = recorded_.getArgumentText(recorded_.steps[index], position);
            isIntegerArgument(recorded_.steps[index], position) && extents.contains(argument.value) &&
            isIdentifier(text) && !isHelperParameter(recorded_.steps[index], position))
          addSize(argument.value, text);
    if (!slice_.hasLaunches(recorded_)) {
      if (const auto call = slice_.steps.empty() ? std::nullopt : recorded_.makeCall(recorded_.steps[slice_.steps[0]]);
          call && call->getFamily().usesDescriptors) {
        const auto [m, n, k] = getProductSizes(*call);
        for (const auto& [size, name] : {std::pair{m, "m"}, {n, "n"}, {k, "k"}}) addSize(size, name);
        for (const BoundOperand& bound : operands_)
          if (bound.operand.shape.size() == 3)
            addSize(parseIntegerLiteral(bound.operand.shape[0]).value_or(0), "batch");
      }
      for (const Index extent : extents) addSize(extent, fmt::format("size{}", sizeNames_.size() + 1));
    } else if (!canResizeLaunches(extents)) {
      sizeNames_.clear();
      result_.source.sizes.clear();
    }
  }

  /// The grid's extent on `axis`, if exactly one size, or one product of two, explains it.
  std::optional<std::string> findGridExpression(const Launch& launch, int axis) const {
    const Index blockExtent = launch.block[axis], gridExtent = launch.grid[axis];
    if (blockExtent == 1 && gridExtent == 1) return "1";
    std::vector<std::string> expressions;
    const auto addIfCovered = [&](Index count, const std::string& text) {
      if (blockExtent > 0 && ceilDiv(count, blockExtent) == gridExtent)
        expressions.push_back(fmt::format("({} + {}) / {}", text, blockExtent - 1, blockExtent));
    };
    for (const auto& [value, name] : sizeNames_) {
      addIfCovered(value, name);
      for (const auto& [factor, factorName] : sizeNames_)
        if (factor >= value && launch.grid[1] * launch.block[1] == 1)
          addIfCovered(value * factor, fmt::format("{}*{}", name, factorName));
    }
    return expressions.size() == 1 ? std::optional(expressions[0]) : std::nullopt;
  }

  /// False if a size may be a constant in a kernel, or may determine a launch in a way that is not known.
  bool canResizeLaunches(const std::set<Index>& extents) const {
    const auto isResizable = [&](Index step) {
      if (recorded_.steps[step].action != RunStep::Action::launch) return true;
      const Launch launch = makeLaunch(recorded_.steps[step]);
      return launch.sharedBytes == 0 && std::ranges::all_of(std::views::iota(0, 3), [&](int axis) {
               return findGridExpression(launch, axis).has_value();
             });
    };
    return std::ranges::all_of(extents, [&](Index extent) { return extent <= 1 || sizeNames_.contains(extent); }) &&
           std::ranges::all_of(slice_.steps, isResizable);
  }

  std::string formatSize(Index value) const {
    if (sizeNames_.contains(value)) return sizeNames_.at(value);
    for (const auto& [factor, name] : sizeNames_)
      if (value % factor == 0 && sizeNames_.contains(value / factor))
        return fmt::format("{}*{}", name, sizeNames_.at(value / factor));
    return std::to_string(value);
  }

  /// The operand in `buffer` that starts nearest before `offset`. A buffer outside the formula is added as a vector.
  const BoundOperand& getOperand(Index buffer, Index offset) {
    const BoundOperand* nearest = nullptr;
    const auto getStart = [](const BoundOperand& bound) {
      return parseIntegerLiteral(bound.operand.offset).value_or(0) * getElementSize(bound.operand.type);
    };
    for (const BoundOperand& bound : operands_)
      if (bound.buffer == buffer &&
          (nearest == nullptr ||
           (getStart(bound) <= offset && (getStart(*nearest) > offset || getStart(bound) > getStart(*nearest)))))
        nearest = &bound;
    if (nearest != nullptr) return *nearest;
    BoundOperand added = makeOperand(recorded_, buffer, {recorded_.countElements(buffer)}, Order::col);
    while (std::ranges::any_of(operands_,
                               [&](const BoundOperand& bound) { return bound.operand.name == added.operand.name; }))
      added.operand.name += '_';
    return operands_.emplace_back(std::move(added));
  }

  /// `increment` is the change in bytes with each iteration of the loop.
  std::string formatPointer(Index buffer, Index address, Index increment = 0) {
    const Index offset = address - recorded_.run.buffers[buffer].address;
    const Operand& operand = getOperand(buffer, offset).operand;
    const Index size = getElementSize(operand.type);
    if (offset % size != 0 || increment % size != 0) throw InputError("a pointer into {} is misaligned", operand.name);
    return formatSum(formatSum(operand.name, formatSize(offset / size)), formatIncrement(increment / size));
  }
  std::string formatIncrement(Index increment) const {
    return increment == 0 ? "0" : increment == 1 ? counter_ : fmt::format("{}*{}", counter_, formatSize(increment));
  }

  std::string addPointerArray(const capture::StepArgument& argument, Index count) {
    const capture::RunBuffer& array = recorded_.run.buffers[argument.buffer];
    const auto bytes = recorded_.loadBytes(slice_.getInput(recorded_, argument.buffer), array.size);
    const Index first = (argument.value - array.address) / 8;
    if (!bytes || first < 0 || first + count > array.size / 8) throw InputError("{} was not recorded", array.name);
    BoundOperand added{{.name = makeUniqueName(array.name)}};
    for (const Index address : std::span(bytes->as<Index>() + first, count)) {
      const auto target = std::ranges::find_if(recorded_.run.buffers, [&](const capture::RunBuffer& buffer) {
        return address >= buffer.address && address - buffer.address < buffer.size;
      });
      if (target == recorded_.run.buffers.end()) throw InputError("{} holds an invalid pointer", array.name);
      added.operand.pointers.push_back(formatPointer(target - recorded_.run.buffers.begin(), address));
    }
    return operands_.emplace_back(std::move(added)).operand.name;
  }

  /// How many of `steps` are one site's, with arguments that change by constant amounts.
  std::size_t measureLoop(std::span<const Index> steps) const {
    const RunStep& first = recorded_.steps[steps[0]];
    std::size_t length = 1;
    for (; length < steps.size(); ++length) {
      const RunStep &step = recorded_.steps[steps[length]], &second = recorded_.steps[steps[1]];
      if (step.site != first.site || step.name != first.name || step.arguments.size() != first.arguments.size() ||
          step.launchConfiguration != first.launchConfiguration)
        break;
      const auto isAffine = [&](std::size_t i) {
        const capture::StepArgument &start = first.arguments[i], &argument = step.arguments[i];
        if (argument.buffer < 0 && !isIntegerArgument(step, i)) return argument.bytes == start.bytes;
        return argument.buffer == start.buffer &&
               argument.value == start.value + static_cast<Index>(length) * (second.arguments[i].value - start.value);
      };
      if (!std::ranges::all_of(std::views::iota(0UZ, step.arguments.size()), isAffine)) break;
    }
    return length;
  }

  /// The name in a varying argument that is not a size or a buffer.
  std::string findCounterName(const RunStep& first, const RunStep& second) const {
    for (std::size_t i = 0; i < first.arguments.size(); ++i)
      if (const std::string text = recorded_.getArgumentText(first, i);
          first.arguments[i].value != second.arguments[i].value)
        for (const Token& token : tokenizeSource(text) | std::views::drop(1))
          if (token.kind == Token::Kind::name && !isNameTaken(token.text)) return std::string(token.text);
    return makeUniqueName("iteration");
  }

  /// Returns the number of steps that the statement covers.
  std::size_t addStatement(std::span<const Index> steps) {
    const std::size_t length = measureLoop(steps);
    const RunStep &step = recorded_.steps[steps[0]], &next = recorded_.steps[steps[length > 1 ? 1 : 0]];
    counter_ = findCounterName(step, next);
    const std::string statement =
        step.action == RunStep::Action::call ? formatCall(step, next) : formatLaunch(step, next);
    result_.source.code += length == 1 ? statement
                                       : fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {2}", counter_,
                                                     formatSize(static_cast<Index>(length)), statement);
    return length;
  }

  /// True if `text` uses the case's sizes, and no other name, and gives `value`.
  bool isExpressionOf(const std::string& text, Index value) const try {
    return !findVariableName(text).empty() && evaluateInteger(text, evaluateSizes(result_.source.sizes), "") == value;
  } catch (const InputError&) {
    return false;
  }

  /// For a pointer to a buffer, or an integer.
  std::string formatArgument(const RunStep& step, const RunStep& next, std::size_t index) {
    const capture::StepArgument& argument = step.arguments[index];
    const Index increment = next.arguments[index].value - argument.value;
    if (argument.buffer >= 0) return formatPointer(argument.buffer, argument.value, increment);
    if (const std::string text = recorded_.getArgumentText(step, index);
        increment == 0 && isExpressionOf(text, argument.value))
      return text;
    return formatSum(formatSize(argument.bytes.size() == 4 ? static_cast<int>(argument.value) : argument.value),
                     formatIncrement(increment));
  }

  std::string formatCall(const RunStep& step, const RunStep& next) {
    const std::optional<Call> call = recorded_.makeCall(step);
    if (!call) throw InputError("this release does not know {}", step.name);
    const Family& family = call->getFamily();
    const RoutineSemantics& semantics = getRoutineSemantics(*call);
    if (family.hasParam(Param::info))
      throw InputError("{} overwrites arrays that the formula does not assign", step.name);
    const bool hasDeviceResult = family.hasParam(Param::result) && (*call)[Param::result].pointer.buffer >= 0;
    if (std::exchange(isInDeviceMode_, hasDeviceResult) != hasDeviceResult)
      result_.source.code +=
          fmt::format("cublasSetPointerMode(h, CUBLAS_POINTER_MODE_{});\n", hasDeviceResult ? "DEVICE" : "HOST");
    if (std::exchange(mathMode_, step.mathMode) != step.mathMode)
      result_.source.code += fmt::format("cublasSetMathMode(h, (cublasMath_t){});\n", step.mathMode);
    std::vector<std::string> arguments;
    for (const auto& [index, param] : std::views::enumerate(family.params)) {
      const ParamKind kind = getParamKind(param);
      const capture::StepArgument& argument = step.arguments[index];
      if (const auto& literal = (*call)[param].literal) {
        arguments.push_back(formatScalar(*literal, semantics.arrays[semantics.findArrayIndex(param)].type));
      } else if (param == Param::pointerMode && (*call)[Param::alpha].literal) {
        arguments.emplace_back(getEnumeratorName(kind, cublas::hostScalars));
      } else if (kind == ParamKind::toggle || (isEnumeration(kind) && argument.value < 0 && family.usesDescriptors)) {
        arguments.push_back(std::to_string(argument.value));
      } else if (isPointer(kind) && !semantics.arrays[semantics.findArrayIndex(param)].isUsed) {
        arguments.emplace_back("NULL");
      } else if (isEnumeration(kind) && !getEnumeratorName(kind, argument.value).empty()) {
        arguments.emplace_back(getEnumeratorName(kind, argument.value));
      } else if (isPointer(kind) && argument.buffer < 0) {
        const auto result =
            std::ranges::find_if(operands_, [](const BoundOperand& bound) { return bound.hostResult.has_value(); });
        if (argument.value != 0 && (kind != ParamKind::result || result == operands_.end()))
          throw InputError("{} is in host memory", getName(param));
        arguments.push_back(argument.value == 0 ? "NULL" : "&" + result->operand.name);
      } else if (kind == ParamKind::array && semantics.arrays[semantics.findArrayIndex(param)].isPointerArray) {
        arguments.push_back(addPointerArray(argument, call->getInteger(Param::batchCount)));
      } else {
        arguments.push_back(formatArgument(step, next, index));
      }
    }
    const bool needsScope = slice_.steps.size() > 1;
    return formatCallStatements({call->routine, call->uses64BitIndices}, "h", arguments, needsScope) + "\n";
  }

  std::string formatLaunch(const RunStep& step, const RunStep& next) {
    std::vector<std::string> arguments;
    for (std::size_t index = 0; index < step.arguments.size(); ++index) {
      const capture::StepArgument& argument = step.arguments[index];
      if (argument.buffer >= 0 || isIntegerArgument(step, index) || argument.bytes == std::string(8, '\0'))
        arguments.push_back(formatArgument(step, next, index));
      else if (const auto number = findNumber(step, index))
        arguments.push_back(formatScalar(*number, argument.bytes.size() == 4 ? ElementType::f32 : ElementType::f64));
      else
        throw InputError("argument {} of {} is not a number or a pointer to a buffer", index + 1, step.name);
    }
    const Launch launch = makeLaunch(step);
    std::vector<std::string> grid, block;
    for (int axis = 0; axis < 3; ++axis) {
      grid.push_back(findGridExpression(launch, axis).value_or(std::to_string(launch.grid[axis])));
      block.push_back(std::to_string(launch.block[axis]));
    }
    const auto formatExtents = [](std::vector<std::string> extents) {
      while (extents.size() > 1 && extents.back() == "1") extents.pop_back();
      return extents.size() == 1 ? extents[0] : fmt::format("dim3({})", joinStrings(extents, ", "));
    };
    return fmt::format("{}<<<{}, {}{}>>>({});\n", launch.name, formatExtents(grid), formatExtents(block),
                       launch.sharedBytes > 0 ? fmt::format(", {}", launch.sharedBytes) : "",
                       joinStrings(arguments, ", "));
  }

  Operand addData(const BoundOperand& bound) const {
    Operand operand = bound.operand;
    if (bound.buffer < 0) return operand;
    const Index size = recorded_.run.buffers[bound.buffer].size;
    const ResolvedOperand storage = resolveOperand(operand, {});
    if (storage.requiredBytes != size) operand.allocBytes = std::to_string(size);
    const bool isOnlyWritten =
        slice_.writtenBuffers.contains(bound.buffer) && !slice_.readBuffers.contains(bound.buffer) &&
        !containsIdentifier(result_.source.mean.substr(result_.source.mean.find('=') + 1), operand.name);
    if (const auto bytes =
            isOnlyWritten ? nullptr : recorded_.loadBytes(slice_.getInput(recorded_, bound.buffer), size))
      operand.values = {{bytes, storage.view}};
    for (std::string& extent : operand.shape) extent = formatSize(parseIntegerLiteral(extent).value_or(0));
    return operand;
  }

  /// Findings quote line numbers, so kernels from one file get that file's.
  void setKernel(const ExtractedKernels& kernels) {
    std::vector<ExtractedKernels::Origin>& origins = result_.kernelOrigins;
    const bool isInOrder = std::ranges::all_of(kernels.origins | std::views::pairwise, [](const auto& pair) {
      const auto& [previous, next] = pair;
      return previous.file == next.file && previous.line < next.line;
    });
    for (const auto& [line, origin] : std::views::zip(std::views::split(kernels.source, '\n'), kernels.origins)) {
      while (isInOrder && std::ssize(origins) + 1 < origin.line) origins.emplace_back(), result_.source.kernel += '\n';
      origins.push_back(origin);
      (result_.source.kernel += std::string_view(line)) += '\n';
    }
  }

  const RecordedRun& recorded_;
  const Slice& slice_;
  std::deque<BoundOperand> operands_;
  SliceCase result_;
  std::map<Index, std::string> sizeNames_;
  std::string counter_;
  Index mathMode_ = 0;
  bool isInDeviceMode_ = false;
};

}  // namespace

SliceCase makeSliceCase(const RecordedRun& recorded, const Slice& slice, const Specification& specification) {
  return SliceCaseBuilder(recorded, slice, specification).build();
}

}  // namespace blascope::program
