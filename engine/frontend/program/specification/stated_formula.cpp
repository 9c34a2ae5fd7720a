#include "engine/frontend/program/specification/stated_formula.h"

#include <ranges>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/program/source_text.h"
#include "engine/frontend/program/specification/call_variants.h"
#include "engine/frontend/program/specification/formula_search.h"
#include "engine/math/expression/size_expression.h"

namespace blascope::program {
namespace {

using capture::RunStep;
using Kind = Question::Kind;

/// True if a loop moves a pointer through `buffer`, so that no one call has the whole operand.
bool isTraversed(const RecordedRun& recorded, const Slice& slice, Index buffer) {
  std::map<std::pair<Index, Index>, Index> addresses;  // By site and argument.
  for (const Index step : slice.steps)
    for (const auto& [position, argument] : std::views::enumerate(recorded.steps[step].arguments))
      if (argument.buffer == buffer &&
          addresses.try_emplace({recorded.steps[step].site, position}, argument.value).first->second != argument.value)
        return true;
  return false;
}

/// The scalar on the host that is the step's argument `index`.
std::optional<BoundOperand> makeHostScalar(const RecordedRun& recorded, const RunStep& step, std::size_t index) {
  BoundOperand bound{{.type = ElementType::f64, .memory = MemorySpace::host}};
  std::optional<Complex> value = step.action == RunStep::Action::launch ? findNumber(step, index) : std::nullopt;
  if (const auto call = recorded.makeCall(step)) {
    const RoutineSemantics& semantics = getRoutineSemantics(*call);
    const int array = semantics.findArrayIndex(call->getFamily().params[index]);
    const std::string& bytes = step.arguments[index].bytes;
    if (array < 0 || std::ssize(bytes) != getElementSize(semantics.arrays[array].type)) return std::nullopt;
    bound.operand.type = semantics.arrays[array].type;
    value = loadElement(bound.operand.type, reinterpret_cast<const std::byte*>(bytes.data()));
    if (semantics.arrays[array].written) return bound.hostResult = value, bound;
  }
  if (!value) return std::nullopt;
  if (value->imag() != 0 && !isComplex(bound.operand.type)) bound.operand.type = ElementType::cf64;
  bound.operand.values = {Matrix::fromNumber(*value)};
  return bound;
}

}  // namespace

std::vector<Index> listFirstComputations(const RecordedRun& recorded) {
  std::vector<Index> steps;
  std::set<Index> sites;
  for (const auto& [index, step] : std::views::enumerate(recorded.steps))
    if (step.isComputation() && sites.insert(step.site).second) steps.push_back(index);
  return steps;
}

StatedFormula::StatedFormula(const RecordedRun& recorded, const Answers& answers, std::optional<Index> step)
    : recorded_(recorded), answers_(answers), formula_(answers.at({Kind::mean, ""})), step_(step) {
  if (const std::string* number = findAnswer(Kind::call, "")) {
    const std::vector<Index> steps = listFirstComputations(recorded);
    const Index index = parseIntegerLiteral(*number).value_or(0) - 1;
    if (index < 0 || index >= std::ssize(steps))
      throw InputError("there is no call {}; the program runs {} and launches", *number,
                       formatCount(std::ssize(steps), "call"));
    step_ = steps[index];
  }
  const std::vector<Token> tokens = tokenizeSource(formula_);
  for (const auto& [index, token] : std::views::enumerate(tokens)) {
    const std::string_view next = index + 1 < std::ssize(tokens) ? tokens[index + 1].text : "";
    if (token.kind != Token::Kind::name || token.text == "then" || next == "(" ||
        (index > 0 && tokens[index - 1].text == "^"))
      continue;
    auto name = std::ranges::find(names_, token.text, &Name::text);
    if (name == names_.end()) bindName(*(name = names_.insert(name, {std::string(token.text)})));
    name->isTarget = name->isTarget || next == "=";
  }
  for (const auto& [kind, subject] : std::views::keys(answers))
    if (const std::string name = subject.substr(0, subject.find('.'));
        kind >= Kind::order && !name.empty() && !std::ranges::contains(names_, name, &Name::text))
      throw InputError("{} is given a layout, but --mean does not name it", name);
}

/// A name is a variable that a call or launch is given, or else that of an allocation.
void StatedFormula::bindName(Name& name) {
  std::vector<std::string> knownNames;
  std::optional<BoundOperand> byArgument;
  for (const Index index : step_ ? std::vector{*step_} : listFirstComputations(recorded_))
    for (const auto& [position, argument] : std::views::enumerate(recorded_.steps[index].arguments)) {
      const std::string text = recorded_.getArgumentText(recorded_.steps[index], position);
      if (knownNames.emplace_back(findVariableName(text)) != name.text) continue;
      byArgument = argument.buffer < 0 ? makeHostScalar(recorded_, recorded_.steps[index], position)
                                       : makeOperand(recorded_, argument.buffer, {}, Order::col);
      if (byArgument && byArgument->hostResult) step_ = index;
      // A variable that points into an allocation is a block of it.
      if (const Index offset =
              argument.buffer < 0 ? 0 : argument.value - recorded_.run.buffers[argument.buffer].address;
          offset > 0 && text == name.text)
        byArgument->operand.offset = std::to_string(offset / getElementSize(byArgument->operand.type));
    }
  const auto buffer = std::ranges::find_last(recorded_.run.buffers, name.text, &capture::RunBuffer::name);
  const bool isArgumentBuffer =
      byArgument &&
      (byArgument->buffer < 0 ? buffer.empty()
                              : buffer.empty() || step_ || recorded_.run.buffers[byArgument->buffer].name == name.text);
  if (!isArgumentBuffer && buffer.empty()) {
    knownNames.append_range(transformToVector(recorded_.run.buffers, &capture::RunBuffer::name));
    std::erase(knownNames, "");
    throw InputError(
        "--mean names {}, which is not a device pointer or a scalar argument of the program; the nearest is {}",
        name.text, findClosestMatch(name.text, knownNames));
  }
  name.bound = isArgumentBuffer
                   ? *byArgument
                   : makeOperand(recorded_, buffer.begin() - recorded_.run.buffers.begin(), {}, Order::col);
  name.bound.operand.name = name.text;
}

const std::string* StatedFormula::findAnswer(Kind kind, const std::string& subject) const {
  const auto answer = answers_.find({kind, subject});
  return answer == answers_.end() ? nullptr : &answer->second;
}

/// `text` may use the variables that the program passes as integers.
Index StatedFormula::evaluateAnswer(const std::string& text, const std::string& subject) const {
  if (const auto literal = parseIntegerLiteral(trimWhitespace(text))) return *literal;
  SizeValues sizes;
  for (const Index index : listFirstComputations(recorded_))
    for (const auto& [position, argument] : std::views::enumerate(recorded_.steps[index].arguments))
      if (isIntegerArgument(recorded_.steps[index], position))
        sizes.try_emplace(recorded_.getArgumentText(recorded_.steps[index], position), argument.value);
  return evaluateInteger(text, sizes, subject);
}

std::set<Index> StatedFormula::getTargetBuffers() const {
  std::set<Index> buffers;
  for (const Name& name : names_)
    if (name.isTarget && name.bound.buffer >= 0) buffers.insert(name.bound.buffer);
  return buffers;
}

Slice StatedFormula::findSteps(Index endStep) const {
  if (step_ && findAnswer(Kind::call, "") != nullptr) return makeSlice(recorded_, {*step_}, *step_ + 1);
  std::set<Index> buffers = getTargetBuffers();
  if (step_) {
    for (const capture::BufferAccess& access : recorded_.steps[*step_].accesses) buffers.insert(access.buffer);
    std::vector<Index> steps = findSlice(recorded_, buffers, *step_).steps;
    steps.push_back(*step_);
    return makeSlice(recorded_, std::move(steps), *step_ + 1);
  }
  Slice slice = findSlice(recorded_, buffers, endStep);
  if (!slice.steps.empty()) return slice;
  // Nothing computes the targets, so the result may have gone to another operand.
  for (const Name& name : names_) buffers.insert(name.bound.buffer);
  return findSlice(recorded_, buffers, endStep);
}

std::vector<BoundOperand> StatedFormula::listLayouts(const Name& name, const Slice& slice) const {
  const Index buffer = name.bound.buffer;
  if (buffer < 0) return {name.bound};
  std::vector<Order> orders{Order::row, Order::col};
  for (const std::string& subject : {std::string(), name.text})
    if (const std::string* order = findAnswer(Kind::order, subject)) {
      if (!std::ranges::contains(orderNames, *order)) throw InputError("--order takes row or col, not {}", *order);
      orders = {*order == "row" ? Order::row : Order::col};
    }
  std::vector<std::vector<Index>> shapes;
  const Index count = recorded_.countElements(buffer);
  const std::string* statedShape = findAnswer(Kind::shape, name.text);
  if (statedShape != nullptr) {
    shapes.emplace_back();
    for (const auto extent : std::views::split(*statedShape, ','))
      shapes[0].push_back(evaluateAnswer(std::string(std::string_view(extent)), "the shape of " + name.text));
  } else if (name.bound.operand.offset.empty()) {
    shapes.push_back(count == 1 ? std::vector<Index>() : std::vector{count});
    for (const Index size : listKnownSizes(recorded_, slice))
      if (size > 1 && size < count && count % size == 0)
        shapes.insert(shapes.end(), {{size, count / size}, {count / size, size}});
  }
  std::vector<BoundOperand> layouts;
  const auto addLayout = [&](BoundOperand layout) {
    Operand& operand = layout.operand;
    operand.name = name.text;
    if (operand.offset.empty()) operand.offset = name.bound.operand.offset;
    for (const auto& [key, field] : {std::pair{"ld", &operand.ld},
                                     {"inc", &operand.inc},
                                     {"offset", &operand.offset},
                                     {"batch_stride", &operand.batchStride}})
      if (const std::string* value = findAnswer(Kind::layout, fmt::format("{}.{}", name.text, key)))
        *field = std::to_string(evaluateAnswer(*value, fmt::format("the {} of {}", key, name.text)));
    if (const std::string* stored = findAnswer(Kind::layout, name.text + ".stored");
        stored != nullptr && *stored != "all")
      operand.stored = *stored == "lower" ? Triangle::lower : Triangle::upper;
    if (!std::ranges::contains(layouts, operand, &BoundOperand::operand)) layouts.push_back(std::move(layout));
  };
  for (const Order order : orders) {
    for (const std::vector<Index>& shape : shapes) addLayout(makeOperand(recorded_, buffer, shape, order));
    // A call's own view is plausible for an operand that does not fill its buffer, or whose shape is not stated.
    const bool fillsBuffer = statedShape != nullptr && makeShape(shapes[0]).getElementCount() >= count;
    for (const Index index :
         slice.steps | std::views::take(fillsBuffer || isTraversed(recorded_, slice, buffer) ? 0 : 8))
      if (const auto call = recorded_.makeCall(recorded_.steps[index]))
        for (const ArrayParameter& array : getRoutineSemantics(*call).arrays)
          if (auto view = makeCallOperand(recorded_, *call, array, order);
              view && view->buffer == buffer && view->operand.offset == name.bound.operand.offset &&
              (statedShape == nullptr || view->operand.shape == layouts[0].operand.shape))
            view->isFromCall = true, addLayout(*view);
  }
  return layouts;
}

std::vector<Specification> StatedFormula::listSpecifications(const Slice& slice) const {
  constexpr std::size_t maxCombinationCount = 20'000;
  std::vector<Specification> combinations{{formula_}};
  for (const Name& name : names_) {
    const std::vector<BoundOperand> layouts = listLayouts(name, slice);
    if (layouts.empty() || combinations.size() * layouts.size() > maxCombinationCount)
      throw InputError("state the layout of {0}: --shape {0}=ROWS,COLS, and --order row or col", name.text);
    std::vector<Specification> extended;
    for (const auto& [combination, layout] : std::views::cartesian_product(combinations, layouts))
      extended.emplace_back(combination).operands.push_back(layout);
    combinations = std::move(extended);
  }
  return combinations;
}

SpecificationResult StatedFormula::check(Index endStep, Device& device, const TaskContext& task) const {
  const Slice slice = findSteps(endStep);
  std::vector<Specification> agreeing, disagreeing;
  std::optional<InputError> firstError;
  for (Specification& specification : listSpecifications(slice)) try {
      task.throwIfStopped();
      const BoundFormula formula(recorded_, slice, specification);
      for (const auto& [operand, bound] : std::views::zip(formula.getResolved().operands, specification.operands))
        if (bound.buffer >= 0 && operand.requiredBytes > recorded_.run.buffers[bound.buffer].size)
          throw InputError("{} needs {} in that shape, but the program allocates {}", operand.name,
                           formatCount(operand.requiredBytes, "byte"),
                           formatInteger(recorded_.run.buffers[bound.buffer].size));
      const std::vector<Matrix> results = loadActualResults(recorded_, slice, specification, formula);
      bool agrees = formula.isComputable();
      for (const auto& [assignment, result] : std::views::zip(formula.getResolved().specification, results))
        agrees = agrees && result.bytes && formula.agreesAtSamples(assignment, result, task);
      (agrees ? agreeing : disagreeing).push_back(std::move(specification));
    } catch (const InputError& error) {
      if (!firstError) firstError = error;
    }
  if (agreeing.empty() && disagreeing.empty()) throw *firstError;  // NOLINT(misc-throw-by-value-catch-by-reference)
  constexpr std::size_t maxCheckedCount = 4;
  std::optional<SpecificationResult> result;
  bool isLayoutOpen = disagreeing.size() > (agreeing.empty() ? 1 : 0);
  for (const Specification& specification :
       (agreeing.empty() ? disagreeing : agreeing) | std::views::take(agreeing.empty() ? 1 : maxCheckedCount)) {
    SpecificationResult next = checkSpecification(recorded_, slice, specification, device, task);
    const bool hasFault = isFault(next.verdict);
    if (!result || !hasFault) result = std::move(next);
    if (hasFault) continue;
    isLayoutOpen = isLayoutOpen || std::ranges::any_of(specification.operands, &BoundOperand::isFromCall);
    break;
  }
  if (result->verdict == Verdict::match && isLayoutOpen) {
    result->verdict = Verdict::consistent;
    result->summary = "It holds in a plausible layout. State the layout with --order, --shape and --layout.";
  }
  return *result;
}

}  // namespace blascope::program
