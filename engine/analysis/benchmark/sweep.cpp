#include "engine/analysis/benchmark/sweep.h"

#include <algorithm>
#include <cmath>

#include "engine/analysis/benchmark/precision_cases.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/math/expression/size_expression.h"

// Parses and suggests sweeps.
namespace blascope {
namespace {

using Axis = Sweep::Axis;
using Strings = std::vector<std::string>;

Strings splitAndTrim(std::string_view text, char separator) {
  Strings parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(trimWhitespace(text.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

bool containsString(const Strings& strings, const std::string& text) { return std::ranges::contains(strings, text); }

Index parseSweepInteger(const std::string& text) {
  const auto value = parseIntegerLiteral(text);
  if (!value || *value > Index{1} << 48 || *value < -(Index{1} << 48))
    throw InputError("'{}' is not an integer between -2^48 and 2^48", text);
  return *value;
}

/// Expands a range such as "256:8192:*2", "1:9:+2", "1:9" or "5" into `values`.
void appendRange(const std::string& text, Strings& values) {
  const Strings parts = splitAndTrim(text, ':');
  if (parts.size() > 3) throw InputError("'{}' is not FIRST:LAST:STEP", text);
  const Index first = parseSweepInteger(parts[0]);
  const Index last = parts.size() > 1 ? parseSweepInteger(parts[1]) : first;
  const std::string stepText = parts.size() > 2 ? parts[2] : "1";
  const bool isGeometric = stepText.starts_with('*');
  const double step = parseNumber(stepText.substr(isGeometric ? 1 : 0)).value_or(0).real();
  if (last < first) throw InputError("{} ends before it starts", text);
  if (isGeometric ? !(step >= 1.01 && first > 0) : !(step >= 1 && step == std::floor(step)))
    throw InputError("{} does not advance: the step is +N, or *F from a start above 0", text);
  const auto start = static_cast<double>(first);
  for (int i = 0; std::ssize(values) <= Sweep::maxPoints; ++i) {
    const double value = i == 0 ? start : std::round(isGeometric ? start * std::pow(step, i) : start + i * step);
    if (value > static_cast<double>(last)) break;
    if (std::string valueText = std::to_string(static_cast<Index>(value)); !containsString(values, valueText))
      values.push_back(std::move(valueText));
  }
}

Strings findSweepOperands(const Case& source, Axis axis) {
  Strings names;
  for (const Operand& operand : source.operands) {
    const bool isOrderedMatrix = operand.shape.size() >= 2 && operand.order && operand.shape.back() != "1";
    if (axis == Axis::inc ? operand.shape.size() == 1 && operand.strides.empty()
                          : isOrderedMatrix && (axis != Axis::ld || !operand.packed))
      names.push_back(operand.name);
  }
  return names;
}

/// The sizes that "size" selects: all except the batch count and band widths.
Strings getExtentSizes(const Case& source) {
  Strings names = getShapeSizeNames(source);
  std::erase_if(names, [&](const std::string& size) {
    return std::ranges::any_of(source.operands, [&](const Operand& operand) {
      return containsString(operand.band, size) || (operand.shape.size() == 3 && operand.shape[0] == size);
    });
  });
  return names;
}

Sweep findAxisByName(const std::string& name, const Case& source) {
  Strings validNames;
  for (const auto& size : source.sizes) validNames.push_back(size.first);
  const Strings sizes = splitAndTrim(name, ',');
  if (std::ranges::all_of(sizes, [&](const std::string& size) { return containsString(validNames, size); }))
    return {Axis::size, name, sizes};

  std::vector<Sweep> axes{{Axis::size, "size", getExtentSizes(source)},
                          {Axis::trans, "trans", findSweepOperands(source, Axis::order)},
                          {Axis::precision, "precision", {"all"}}};
  for (const auto& [axis, key] : {std::pair{Axis::ld, "ld"}, {Axis::inc, "inc"}, {Axis::order, "order"}}) {
    axes.push_back({axis, key, findSweepOperands(source, axis)});
    for (const std::string& operand : findSweepOperands(source, axis))
      axes.push_back({axis, fmt::format("{}.{}", operand, key), {operand}});
  }
  for (const Sweep& axis : axes) {
    if (axis.targets.empty()) continue;
    if (axis.name == name) return axis;
    validNames.push_back(axis.name);
  }
  throw InputError("this case has no {} to vary; it has {}", name, formatList(validNames));
}

/// Smaller than the default sizes of a cuBLAS call, since a kernel's accesses are recorded at each point.
std::string getDefaultKernelSizes(const Sweep& sweep, const Case& source) {
  for (const Operand& operand : source.operands)
    if (operand.shape.size() == 3) return containsString(sweep.targets, operand.shape[0]) ? "1:16384:*4" : "2:32:*2";
  return findSweepOperands(source, Axis::order).empty() ? "1024:16777216:*4" : "32:1024:*2";
}

/// The values that the named axis takes when none are given.
std::string getDefaultValues(const Sweep& sweep, const ResolvedCase& resolved) {
  if (resolved.program.hasLaunches() && sweep.axis == Axis::size) return getDefaultKernelSizes(sweep, resolved.source);
  if (resolved.program.countCalls() == 0) throw InputError("the case makes no cuBLAS call");
  const Call& call = *resolved.program.findLastCall();
  const Family& family = call.getFamily();
  const Index step = getSizeMultiple(resolved);
  Index minLd = 1;
  bool isBatched = false;
  bool sweepsBatchCount = false;
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const Operand& operand = resolved.source.operands[i];
    const Shape& shape = resolved.operands[i].view.shape;
    const Band& stored = resolved.operands[i].view.stored;
    const Index leadingExtent = !operand.band.empty() ? stored.below + stored.above + 1
                                                      : (operand.order == Order::row ? shape.cols : shape.rows);
    if (containsString(sweep.targets, operand.name)) minLd = std::max(minLd, leadingExtent);
    isBatched = isBatched || operand.shape.size() == 3;
    sweepsBatchCount =
        sweepsBatchCount || (operand.shape.size() == 3 && containsString(sweep.targets, operand.shape[0]));
  }
  switch (sweep.axis) {
    case Axis::ld:
      minLd = roundUp(minLd, step);
      return fmt::format("{}:{}{}", minLd, minLd + 8 * step, step > 1 ? fmt::format(":+{}", step) : "");
    case Axis::inc: return "1:32:*2";
    case Axis::order: return "col,row";
    case Axis::trans: return family.hasParam(Param::transb) ? "NN,NT,TN,TT" : "N,T";
    case Axis::precision: return joinStrings(listDefaultPrecisions(resolved), ",");
    default: break;
  }
  if (sweepsBatchCount) return "1:16384:*4";
  if (isBatched) return fmt::format("{}:512:*2", std::max<Index>(4, step));
  return family.level == 1 && findSweepOperands(resolved.source, Axis::order).empty() ? "1024:67108864:*4"
                                                                                      : "32:4096:*2";
}

std::string parseAxisValue(Axis axis, const std::string& text) {
  const Strings validNames = axis == Axis::order   ? Strings{"col", "row"}
                             : axis == Axis::trans ? Strings{"N", "T", "NN", "NT", "TN", "TT"}
                                                   : getPrecisionNames();
  for (const std::string& validName : validNames)
    if (toLowercase(validName) == toLowercase(text)) return validName;
  throw InputError("'{}' is not {}", text, formatList(validNames, "or"));
}

}  // namespace

std::string Sweep::toString() const {
  return axis == Axis::none ? "" : fmt::format("{}={}", name, joinStrings(values, ","));
}

Sweep parseSweep(std::string_view text, const Case& source) {
  if (trimWhitespace(text).empty()) return {};
  try {
    const Strings sides = splitAndTrim(text, '=');
    if (sides.size() > 2) throw InputError("it must vary one parameter, as in n=256:8192:*2");
    Sweep sweep = findAxisByName(sides[0], source);
    sweep.values.clear();
    for (const std::string& item :
         splitAndTrim(sides.size() > 1 ? sides[1] : getDefaultValues(sweep, *resolveCase(source)), ','))
      if (sweep.isNumeric())
        appendRange(item, sweep.values);
      else if (std::string valueText = parseAxisValue(sweep.axis, item); !containsString(sweep.values, valueText))
        sweep.values.push_back(std::move(valueText));
    if (std::ssize(sweep.values) > Sweep::maxPoints) throw InputError("it has over {} points", Sweep::maxPoints);
    return sweep;
  } catch (const InputError& error) {
    throw InputError("sweep {}: {}", trimWhitespace(text), error.what());
  }
}

std::vector<std::string> suggestSweeps(const ResolvedCase& resolved) {
  const Case& source = resolved.source;
  if (resolved.program.steps.empty()) return {};
  Strings names = getShapeSizeNames(source);
  if (const Strings extents = getExtentSizes(source); extents.size() > 1) names.insert(names.begin(), "size");
  if (!resolved.program.hasLaunches()) {  // These axes regenerate the code, which would drop a kernel.
    const Family& family = resolved.program.steps.back().getCall().getFamily();
    if (!findSweepOperands(source, Axis::ld).empty()) names.emplace_back("ld");
    if (!findSweepOperands(source, Axis::inc).empty()) names.emplace_back("inc");
    // cublasLt's layouts have an order, so it needs no flags. FP8 and the factorizations have only one layout.
    const bool hasFlags = !family.usesDescriptors && (family.hasParam(Param::transb) || family.hasParam(Param::trans));
    const bool hasFixedOrders =
        anyNode(resolved.specification, isAlgorithm) ||
        std::ranges::any_of(source.operands, [](const Operand& operand) { return isFloat8(operand.type); });
    if (!findSweepOperands(source, Axis::order).empty() && !hasFixedOrders)
      names.emplace_back(hasFlags ? "trans" : "order");
    names.emplace_back("precision");
  }
  for (std::string& name : names)
    name = fmt::format("{}={}", name, getDefaultValues(findAxisByName(name, source), resolved));
  return names;
}

}  // namespace blascope
