#include "engine/analysis/diagnose/kernel_edits.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/kernel_layout_hypotheses.h"
#include "engine/analysis/diagnose/kernel_message_format.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

/// An expression for each axis; an empty string leaves the axis unchanged.
using AxisExpressions = std::array<std::string, 3>;

std::string formatCeilDiv(const std::string& count, Index divisor) {
  if (parseIntegerLiteral(count) && divisor > 1) return std::to_string(ceilDiv(*parseIntegerLiteral(count), divisor));
  return divisor == 1 ? count : formatQuotient(formatSum(count, std::to_string(divisor - 1)), divisor);
}

std::string formatDimExpression(const AxisExpressions& axes) {
  if (axes[2] != "1") return fmt::format("dim3({}, {}, {})", axes[0], axes[1], axes[2]);
  return axes[1] == "1" ? axes[0] : fmt::format("dim3({}, {})", axes[0], axes[1]);
}

class LaunchEditor {
 public:
  LaunchEditor(const CheckResult& outcome, const Step& step)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        launch_(step.getLaunch()),
        site_(resolved_.program.launchSites[step.site]) {
    for (const Hazard& hazard : outcome.trace->hazards) {
      hasOutOfBounds_ |= hazard.threads && hazard.kind == Hazard::Kind::outOfBounds;
      hasRace_ |= hazard.threads && hazard.kind == Hazard::Kind::selfOverlap;
    }
    for (const Comparison& output : outcome.outputs) hasUnwritten_ = hasUnwritten_ || output.unwrittenCount > 0;
    for (const bool isOutput : {true, false})
      for (const CValue& argument : launch_.arguments)
        if (argument.buffer >= 0 && resolved_.operands[argument.buffer].isAssigned == isOutput &&
            resolved_.operands[argument.buffer].rank > 0 && resolved_.operands[argument.buffer].pointers.empty())
          addMappings(argument.buffer);
  }

  void proposeShapes(std::vector<LaunchEdit>& edits) const {
    proposeSharedMemory(edits);
    if (isCoverageCorrect()) return;
    if (getVolume(launch_.block) >= 1 && launch_.grid[0] != launch_.grid[1] && launch_.block[1] > 1)
      proposeSwappedAxes(edits);
    proposeRoundingUp(edits);
    if (!findLaunchConfigError(launch_).empty() && findLaunchConfigError({.block = launch_.grid}).empty() &&
        getVolume(launch_.grid) >= 32)
      edits.push_back({{{site_.grid.expression, getCodeText(site_.block.expression)},
                        {site_.block.expression, getCodeText(site_.grid.expression)}},
                       "exchange the grid with the block"});
  }

  void proposeGrids(std::vector<LaunchEdit>& edits) const {
    if (isCoverageCorrect()) return;
    for (const ThreadMapping& mapping : mappings_) proposeMapping(mapping, launch_.block, edits);
    for (const Dim3& block : {Dim3{16, 16, 1}, Dim3{256, 1, 1}})
      for (const ThreadMapping& mapping : mappings_)
        if ((hasUnwritten_ || outcome_.kernel->report.failedLaunch >= 0) &&
            (mapping.extents[1] != "1") == (block[1] > 1))
          proposeMapping(mapping, block, edits);
    for (const Index elementsPerThread : {2, 4})  // For threads that process several elements each.
      for (const ThreadMapping& mapping : mappings_)
        if (hasUnwritten_ && mapping.extents[1] == "1" && launch_.block[0] > 0)
          edits.push_back({makeReplacements(site_.grid, launch_.grid,
                                            {formatCeilDiv(mapping.extents[0], elementsPerThread * launch_.block[0])}),
                           "enlarge the grid",
                           makeLaunchFinding(fmt::format("A grid of {} is too small for {}.", formatLaunchShape(),
                                                         mapping.subject))});
  }

  /// Rotates three pointers, as when the output is passed last to a kernel that takes it first.
  void proposePointerRotations(std::vector<LaunchEdit>& edits) const {
    std::vector<std::size_t> pointers;
    for (std::size_t i = 0; i < launch_.arguments.size(); ++i)
      if (launch_.arguments[i].buffer >= 0) pointers.push_back(i);
    const std::optional<Finding> cause = findOverwrittenInput();
    if (pointers.size() < 3 || !cause) return;
    for (const std::size_t shift : {std::size_t{1}, pointers.size() - 1}) {
      LaunchEdit edit{.cause = cause};
      std::vector<std::string> texts;
      for (std::size_t i = 0; i < pointers.size(); ++i) {
        texts.push_back(getArgumentText(pointers[(i + shift) % pointers.size()]));
        edit.replacements.emplace_back(site_.arguments[pointers[i]], texts.back());
      }
      edit.description = fmt::format("pass the pointers in the order {}", joinStrings(texts, ", "));
      edits.push_back(std::move(edit));
    }
  }

  void proposeArgumentSwaps(std::vector<LaunchEdit>& edits) const {
    const std::vector<CValue>& arguments = launch_.arguments;
    const auto isIntegerArgument = [&](std::size_t i) { return arguments[i].kind == CValue::Kind::integer; };
    for (std::size_t i = 0; i < arguments.size(); ++i)
      for (std::size_t j = i + 1; j < arguments.size(); ++j) {
        if (arguments[i].kind != arguments[j].kind ||
            (isIntegerArgument(i) && arguments[i].integer == arguments[j].integer))
          continue;
        const FindingKind kind = isIntegerArgument(i)
                                     ? FindingKind::dimension
                                     : (arguments[i].buffer < 0 ? FindingKind::scalar : FindingKind::launch);
        edits.push_back({{{site_.arguments[i], getArgumentText(j)}, {site_.arguments[j], getArgumentText(i)}},
                         fmt::format("exchange {} with {}", getArgumentText(i), getArgumentText(j)),
                         Finding{kind, fmt::format("Arguments {} and {} of {}, {} and {}, are swapped.", i + 1, j + 1,
                                                   launch_.name, getArgumentText(i), getArgumentText(j))}});
        if (auto cause = findOverwrittenInput(); cause && arguments[i].buffer >= 0) edits.back().cause = cause;
      }
  }

  void proposeArgumentValues(std::vector<LaunchEdit>& edits) const {
    const std::vector<CValue>& arguments = launch_.arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i)
      for (const Index value : listExtentsAndStrides(resolved_)) {
        if (arguments[i].kind != CValue::Kind::integer || value == arguments[i].integer) continue;
        const std::string text = formatSize(value);
        edits.push_back({{{site_.arguments[i], text}},
                         fmt::format("pass {} as argument {}", text, i + 1),
                         Finding{isExtent(value) ? FindingKind::dimension : FindingKind::leadingDimension,
                                 fmt::format("Argument {} of {} is {}, but the data needs {}.", i + 1, launch_.name,
                                             formatInteger(arguments[i].integer), formatInteger(value))}});
        // An extent that is passed only here is probably meant to be.
        edits.back().isWorkaround =
            isExtent(arguments[i].integer) &&
            std::ranges::count(site_.arguments, getArgumentText(i), [&](Span span) { return getCodeText(span); }) == 1;
      }
  }

  /// With no out-of-range thread, a missing bounds check is harmless. Not proposed if there is a data race.
  void proposeExactFits(std::vector<LaunchEdit>& edits) const {
    for (const ThreadMapping& mapping : mappings_) {
      Dim3 block = launch_.block;
      for (int axis = 0; axis < 3; ++axis)
        while (block[axis] > 1 && block[axis] <= 1024 && evaluateSize(mapping.extents[axis]) % block[axis] != 0)
          --block[axis];
      if (!hasOutOfBounds_ || hasRace_ || block == launch_.block || getVolume(block) == 1 ||
          outcome_.kernel->report.traits.usesSharedMemory)
        continue;
      const std::size_t previousCount = edits.size();
      proposeMapping(mapping, block, edits);
      if (edits.size() == previousCount) continue;
      edits.back().cause.reset();
      edits.back().isWorkaround = true;
      edits.back().description += ", which fits these sizes exactly; a bounds check fixes every size";
    }
  }

 private:
  /// A mapping of threads to an operand's elements.
  struct ThreadMapping {
    AxisExpressions extents;
    std::string subject;
  };

  /// True if every element is written once, and no thread is out of range. Atomics hide a missing thread.
  bool isCoverageCorrect() const {
    const KernelCheckResult& kernel = *outcome_.kernel;
    const auto isRead = [&](int index) {
      const ResolvedOperand& operand = resolved_.operands[index];
      return !operand.isReadBySpecification ||
             outcome_.trace->buffers[index].read.computeCoverage(operand.view).outsideBytes == 0;
    };
    const bool hasSingleWriters = resolved_.program.steps.size() == 1 && !kernel.report.traits.usesAtomics;
    return kernel.isRecorded && kernel.report.failedLaunch < 0 && outcome_.trace->hazards.empty() && !hasUnwritten_ &&
           kernel.faults.empty() &&
           std::ranges::all_of(
               outcome_.outputs,
               [&](const Comparison& output) {
                 return outcome_.trace->buffers[output.operand]
                            .written.computeCoverage(output.result.view)
                            .outsideBytes == 0;
               }) &&
           (hasSingleWriters ||
            std::ranges::all_of(std::views::iota(0, static_cast<int>(resolved_.operands.size())), isRead));
  }

  /// The cause, if the order of the pointers is the mistake.
  std::optional<Finding> findOverwrittenInput() const {
    const auto input = std::ranges::find(outcome_.outputs, false, &Comparison::isAssigned);
    if (input == outcome_.outputs.end()) return std::nullopt;
    const int line = outcome_.kernel->operandAccesses[input->operand].writeLine;
    return Finding{.kind = FindingKind::clobber,
                   .message = fmt::format(
                       "{}, the kernel overwrites the input {}: the pointers are passed to {} in the "
                       "wrong order.",
                       formatKernelLocation(resolved_, -1, line), resolved_.names[input->operand], launch_.name),
                   .operand = input->operand,
                   .kernelLines = listKernelLines(line, 0)};
  }

  void addMappings(int index) {
    const ResolvedOperand& operand = resolved_.operands[index];
    const LayoutExpressions text = makeLayoutExpressions(resolved_.source.operands[index], operand);
    const std::string elementCount = formatProduct(text.batch, formatProduct(text.rows, text.cols));
    const std::string subject = fmt::format(
        "{}'s {} elements", operand.name,
        operand.rank == 2 ? formatShape(operand.view.shape) : formatInteger(operand.view.shape.getElementCount()));
    std::vector<AxisExpressions> layouts{{elementCount, "1", "1"}};
    if (operand.rank > 1)
      layouts.insert(layouts.end(), {{text.rows, "1", "1"}, {text.cols, "1", "1"}, {text.batch, "1", "1"}});
    if (operand.rank > 1)
      layouts.insert(launch_.block[1] > 1 ? layouts.begin() : layouts.end(),
                     {{text.cols, text.rows, text.batch}, {text.rows, text.cols, text.batch}});
    for (const AxisExpressions& layout : layouts) mappings_.push_back({layout, subject});
  }

  std::string getCodeText(Span span) const { return std::string(span.getText(resolved_.program.code)); }
  std::string getArgumentText(std::size_t index) const { return getCodeText(site_.arguments[index]); }
  Index evaluateSize(const std::string& text) const { return evaluateInteger(text, resolved_.sizes, "size"); }
  static Finding makeLaunchFinding(std::string message) { return {FindingKind::launch, std::move(message)}; }
  std::string formatLaunchShape() const {
    return fmt::format("{} {} of {} threads", formatDim(launch_.grid),
                       launch_.grid == Dim3{1, 1, 1} ? "block" : "blocks", formatDim(launch_.block));
  }

  std::string formatSize(Index value) const {
    for (const auto& [size, sizeValue] : resolved_.sizes)
      if (sizeValue == value) return size;
    return std::to_string(value);
  }

  bool isExtent(Index value) const {
    return std::ranges::any_of(resolved_.operands, [&](const ResolvedOperand& operand) {
      const Shape& shape = operand.view.shape;
      return value == shape.rows || value == shape.cols || value == shape.batch || value == shape.getElementCount();
    });
  }

  /// Edits each axis at its definition, or else rewrites the entire dim3.
  std::vector<std::pair<Span, std::string>> makeReplacements(const DimSpans& spans, const Dim3& original,
                                                             AxisExpressions axes) const {
    std::vector<std::pair<Span, std::string>> replacements;
    bool inPlace = true;
    for (int axis = 0; axis < 3; ++axis) {
      const bool isExplicit = spans.axes[axis].end > 0;
      if (axes[axis].empty())
        axes[axis] = isExplicit ? getCodeText(spans.axes[axis]) : "1";
      else if (isExplicit && axes[axis] != std::to_string(original[axis]))
        replacements.emplace_back(spans.axes[axis], axes[axis]);
      inPlace = inPlace && (isExplicit || axes[axis] == "1");
    }
    if (!inPlace) replacements = {{spans.expression, formatDimExpression(axes)}};
    return replacements;
  }

  void proposeMapping(const ThreadMapping& mapping, const Dim3& block, std::vector<LaunchEdit>& edits) const {
    for (const bool isBlockPerElement : {false, true}) {
      Launch candidate{.block = block};
      if (!findLaunchConfigError(candidate).empty()) return;
      AxisExpressions grid;
      AxisExpressions blockAxes;
      for (int axis = 0; axis < 3; ++axis) {
        grid[axis] = formatCeilDiv(mapping.extents[axis], isBlockPerElement ? 1 : block[axis]);
        candidate.grid[axis] = evaluateSize(grid[axis]);
        if (candidate.grid[axis] == launch_.grid[axis] && block == launch_.block) grid[axis].clear();
        blockAxes[axis] = std::to_string(block[axis]);
      }
      const bool shrinks =
          findLaunchConfigError(launch_).empty() &&
          getVolume(candidate.grid) * getVolume(block) < getVolume(launch_.grid) * getVolume(launch_.block);
      // A single block or thread would hide many data races.
      if (!findLaunchConfigError(candidate).empty() || (shrinks && !hasOutOfBounds_ && !hasUnwritten_) ||
          (isBlockPerElement && (block != launch_.block || mapping.extents[1] != "1")))
        continue;
      LaunchEdit edit{makeReplacements(site_.grid, launch_.grid, grid),
                      fmt::format("launch a grid of {}", formatDim(candidate.grid))};
      if (block != launch_.block) {
        for (auto& replacement : makeReplacements(site_.block, launch_.block, blockAxes))
          edit.replacements.push_back(std::move(replacement));
        edit.description += fmt::format(" with blocks of {}", formatDim(block));
      }
      if (!shrinks || hasUnwritten_)
        edit.cause =
            makeLaunchFinding(fmt::format("A grid of {} does not cover {}.", formatLaunchShape(), mapping.subject));
      edits.push_back(std::move(edit));
    }
  }

  void proposeSwappedAxes(std::vector<LaunchEdit>& edits) const {
    const auto getAxisText = [&](int index) {
      return site_.grid.axes[index].end > 0 ? getCodeText(site_.grid.axes[index]) : "1";
    };
    const Dim3 threadExtent{launch_.grid[0] * launch_.block[0], launch_.grid[1] * launch_.block[1], 1};
    edits.push_back(
        {makeReplacements(site_.grid, launch_.grid, {getAxisText(1), getAxisText(0)}), "exchange the grid's x and y",
         makeLaunchFinding(fmt::format(
             "The grid's axes are exchanged: {} reach {} along x and {} "
             "along y, and the kernel needs {} and {}.",
             formatLaunchShape(), formatInteger(threadExtent[0]), formatInteger(threadExtent[1]),
             formatInteger(launch_.grid[1] * launch_.block[0]), formatInteger(launch_.grid[0] * launch_.block[1])))});
  }

  void proposeRoundingUp(std::vector<LaunchEdit>& edits) const {
    for (const int axisMask : {1, 2, 3, 4, 7}) {  // One bit per axis.
      AxisExpressions axes;
      std::vector<std::string> quotients;
      for (int axis = 0; axis < 3; ++axis) {
        const std::string text = getCodeText(site_.grid.axes[axis]);
        if ((axisMask >> axis & 1) == 0 || text.empty()) continue;
        Expr expr = parseExpression(text, "grid");
        while (expr.kind != Expr::Kind::binary && expr.args.size() == 1)
          expr = Expr(expr.args[0]);  // ceil(n / 256) has already truncated.
        if (expr.text != "/") continue;
        const std::string divisor(expr.args[1].span.getText(text));
        axes[axis] = parseIntegerLiteral(divisor)
                         ? fmt::format("({} + {}) / {}", expr.args[0].span.getText(text),
                                       *parseIntegerLiteral(divisor) - 1, divisor)
                         : fmt::format("({0} + {1} - 1) / {1}", expr.args[0].span.getText(text), divisor);
        quotients.push_back(fmt::format("{} rounds down to {}", text, formatInteger(launch_.grid[axis])));
      }
      if (!quotients.empty())
        edits.push_back({makeReplacements(site_.grid, launch_.grid, axes), "round the grid up",
                         makeLaunchFinding(fmt::format("The grid is too small: {}, so the last elements get no thread.",
                                                       formatList(quotients)))});
    }
  }

  void proposeSharedMemory(std::vector<LaunchEdit>& edits) const {
    if (!outcome_.kernel->report.traits.usesDynamicSharedMemory || !findLaunchConfigError(launch_).empty()) return;
    const ElementType type = resolved_.operands[resolved_.specification[0].target].view.type;
    std::set<Index> counts{getVolume(launch_.block), 2 * getVolume(launch_.block), launch_.sharedBytes};
    for (const Index count : counts) {
      if (count * getElementSize(type) <= launch_.sharedBytes) continue;
      const std::string text = fmt::format("{} * sizeof({})", count, getTraits(type).cName);
      edits.push_back(
          {{{site_.sharedBytes, getCodeText(site_.sharedBytes).empty() ? ", " + text : text}},
           fmt::format("give each block {} bytes of shared memory", text),
           makeLaunchFinding(fmt::format("The launch gives each block {} of shared memory, and the kernel uses more.",
                                         formatCount(launch_.sharedBytes, "byte")))});
    }
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const Launch& launch_;
  const LaunchSite& site_;
  std::vector<ThreadMapping> mappings_;
  bool hasOutOfBounds_ = false, hasRace_ = false, hasUnwritten_ = false;
};

}  // namespace

std::vector<LaunchEdit> proposeLaunchEdits(const CheckResult& outcome) {
  std::vector<LaunchEditor> editors;
  for (const Step& step : outcome.resolved->program.steps)
    if (!step.isCall() && step.site == std::ssize(editors)) editors.emplace_back(outcome, step);
  std::vector<LaunchEdit> edits;
  for (const auto propose :
       {&LaunchEditor::proposePointerRotations, &LaunchEditor::proposeShapes, &LaunchEditor::proposeArgumentSwaps,
        &LaunchEditor::proposeGrids, &LaunchEditor::proposeArgumentValues, &LaunchEditor::proposeExactFits})
    for (const LaunchEditor& editor : editors) (editor.*propose)(edits);
  return edits;
}

}  // namespace blascope
