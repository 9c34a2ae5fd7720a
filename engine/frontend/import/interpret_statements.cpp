#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/import/abstract_interpreter.h"

namespace blascope::frontend {
namespace {

constexpr Index maxStepCount = 1'000'000;

bool containsAnyToken(TokenSpan tokens, std::initializer_list<std::string_view> candidates) {
  return std::ranges::any_of(tokens, [&](const SourceToken& token) { return isAnyOf(token.text, candidates); });
}

void flattenList(const Expr& list, std::vector<Expr>& output, bool keepsPairs) {
  const bool isPair = keepsPairs && list.args.size() == 2 && list.args[0].kind != Expr::Kind::list &&
                      list.args[0].kind != Expr::Kind::call && list.args[0].kind != Expr::Kind::method;
  if (list.kind != Expr::Kind::list || isPair) return output.push_back(list);
  for (const Expr& item : list.args) flattenList(item, output, keepsPairs);
}

/// The number of items per line of a braced list, if it has several lines of equal length.
std::optional<Index> countItemsPerLine(TokenSpan list) {
  std::map<int, Index> counts;
  for (const TokenSpan item : splitTokens(list.subspan(1, list.size() - 2), ","))
    if (!item.empty()) ++counts[item[0].line];
  const auto hasDifferentCount = [&](const auto& line) { return line.second != counts.begin()->second; };
  if (counts.size() < 2 || counts.begin()->second < 2 || std::ranges::any_of(counts, hasDifferentCount))
    return std::nullopt;
  return counts.begin()->second;
}

}  // namespace

AbstractInterpreter::AbstractInterpreter(const Source& source, const SyntaxTree& tree, ProgramInfo& program)
    : source_(source), tree_(tree), program_(program) {}

void AbstractInterpreter::consumeBudget(Index stepCount) {
  if ((stepCount_ += stepCount + 1) > maxStepCount) throw InterpreterLimitError();
}

void AbstractInterpreter::run() {
  for (const Node& node : tree_.root.children) {
    interpretNode(node);
    frames_[0].hasReturned = false;
  }
  std::map<std::string, int> referenceCounts;
  for (const SourceToken& token : source_.tokens) ++referenceCounts[token.text];
  // First each main, then functions that nothing calls, then the rest, and last kernels that nothing
  // launches.
  for (int pass = 0; pass < 4; ++pass)
    for (const Function& function : tree_.functions) {
      const int functionPass =
          function.isKernel ? 3 : (function.name == "main" ? 0 : (referenceCounts[function.name] == 1 ? 1 : 2));
      if (functionPass != pass || visitedFunctions_.contains(&function) ||
          (function.isDeviceFunction && !function.isKernel))
        continue;
      line_ = function.tokens[0].line;
      modes_.clear();
      try {
        if (function.isKernel)
          launchKernel(function, {}, {}, {});
        else if (reachesCallSite(function.body.tokens))
          enterFunction(function, {}, {});
      } catch (const InputError&) {
        addNote(ImportNote::Kind::skipped, formatTokens(function.tokens));
      }
    }
}

void AbstractInterpreter::interpretNode(const Node& node) {
  if (frames_.back().hasReturned || node.tokens.empty()) return;
  line_ = node.tokens[0].line;
  consumeBudget(std::ssize(node.head));
  if (node.kind == Node::Kind::enumeration) return declareEnumerators(node.head);
  if (node.kind == Node::Kind::simpleStatement) {
    for (const Node& lambda : node.children)
      if (const std::size_t caller = frames_.size() - 1; reachesCallSite(lambda.tokens))
        interpretNode(lambda), frames_[caller].hasReturned = false;
    return interpretSimpleStatement(node.head);
  }
  // Outside functions, a block may be a namespace, whose names stay in scope.
  const bool opensScope = frames_.size() > 1 || node.kind != Node::Kind::block;
  if (opensScope) frames_.back().scopes.emplace_back();
  if (node.kind == Node::Kind::block)
    for (const Node& child : node.children) interpretNode(child);
  else if (node.kind == Node::Kind::branch)
    interpretBranch(node);
  else if (node.kind == Node::Kind::directive)
    interpretDirective(node);
  else
    interpretLoop(node);
  if (opensScope) frames_.back().scopes.pop_back();
}

void AbstractInterpreter::interpretSimpleStatement(TokenSpan tokens) {
  while (!tokens.empty()) {
    line_ = tokens[0].line;
    consumeBudget(std::ssize(tokens));
    std::size_t firstLine = 1;
    while (firstLine < tokens.size() && tokens[firstLine].line == line_) ++firstLine;
    try {
      return executeStatement(tokens);
    } catch (const InputError&) {
      // The first line may be non-code text, or a statement without its semicolon.
      if (firstLine == tokens.size()) return skipStatement(tokens);
    }
    interpretSimpleStatement(tokens.first(firstLine));
    tokens = tokens.subspan(firstLine);
  }
}

void AbstractInterpreter::skipStatement(TokenSpan tokens) {
  addNote(ImportNote::Kind::skipped, formatTokens(tokens));
  // The skipped statement may have written any array that it names.
  for (const auto& scope : frames_.back().scopes)
    for (const SourceToken& token : tokens)
      if (const auto found = scope.find(token.text); found != scope.end() && found->second->address && !launch_) {
        markUnanalyzed(*found->second->address, fmt::format("This line may change {}.", token.text));
        recordUse(*found->second->address);
      }
}

void AbstractInterpreter::executeStatement(TokenSpan tokens) {
  for (std::size_t index = 1; index < tokens.size(); ++index)
    if (tree_.functionIndices.contains(tokens[index - 1].text)) {
      const std::size_t closeIndex = tokens[index].text == "<" ? findClosingBracket(tokens, index) : tokens.size();
      templateArguments_[tokens[index - 1].text] =
          closeIndex < tokens.size() ? tokens.subspan(index + 1, closeIndex - index - 1) : TokenSpan();
    }
  const std::string& first = tokens[0].text;
  if (isAnyOf(first, {"using", "delete", "break", "continue", "throw", "goto", "template", "__global__"})) return;
  if (first == "return") {
    if (const VariablePtr result = frames_.back().result; tokens.size() > 1)
      assignValue(*result, parseTokenExpression(tokens.subspan(1)));
    frames_.back().hasReturned =
        unknownBranchDepth_ == frames_.back().unknownBranchDepth && loops_.size() == frames_.back().loopDepth;
    return;
  }
  if (findAtTopLevel(tokens, {"<<<"}) < tokens.size()) return interpretLaunch(tokens);
  if (const std::vector<Declarator> declarators = parseDeclarators(tokens); !declarators.empty()) {
    if (tokens.size() > 1 && tokens[0].line != tokens[1].line && !findCTypeByName(first))
      throw InputError("text is not a statement");
    for (const Declarator& declarator : declarators) declareVariable(declarator);
    return;
  }
  if (const std::size_t comma = findAtTopLevel(tokens, {",", "<"}); getTokenText(tokens, comma) == ",") {
    for (const TokenSpan part : splitTokens(tokens, ","))
      if (!part.empty()) executeStatement(part);
    return;
  }
  const std::size_t operatorIndex = findAtTopLevel(tokens, {"=", "+=", "-=", "*=", "/=", "<<=", ">>="});
  if (operatorIndex < tokens.size()) {
    std::vector<TokenSpan> chain = splitTokens(tokens.subspan(operatorIndex + 1), "=");
    if (chain.empty()) throw InputError("no value");
    const Expr value = parseTokenExpression(chain.back());
    chain.back() = tokens.first(operatorIndex);
    for (const TokenSpan target : chain)
      interpretAssignment(parseTokenExpression(target),
                          tokens[operatorIndex].text.substr(0, tokens[operatorIndex].text.size() - 1), value);
    return;
  }
  const Expr expr = parseTokenExpression(tokens);
  if (expr.kind == Expr::Kind::name || expr.kind == Expr::Kind::number) throw InputError("text is not a statement");
  if (isCall(expr, "stepped") && expr.args.size() == 1)
    return interpretAssignment(expr.args[0], containsAnyToken(tokens, {"++"}) ? "+" : "-", makeLiteral(1));
  evaluateNumber(expr);
}

void AbstractInterpreter::declareVariable(const Declarator& declarator) {
  const bool isPrototype = !declarator.constructorArguments.empty() &&
                           (tree_.functionIndices.contains(declarator.name) ||
                            (declarator.constructorArguments[0].size() > 1 &&
                             isAtType(TokenStream(declarator.constructorArguments[0][0].text, "")) &&
                             !parseDeclarators(declarator.constructorArguments[0]).empty()));
  if (isPrototype) return;
  VariablePtr variable = makeVariable(declarator);
  frames_.back().scopes.back()[declarator.name] = std::move(variable);
}

VariablePtr AbstractInterpreter::makeVariable(const Declarator& declarator) {
  auto variable = std::make_shared<Variable>(
      Variable{.name = declarator.name, .type = declarator.type, .loopDepth = loops_.size()});
  variable->type.name = resolveTypeName(declarator.type.name);
  if (declarator.isPointerToArray)
    ++variable->type.pointerDepth,
        variable->rowLength = evaluateNumber(parseTokenExpression(declarator.extents.back()));
  else if (!declarator.extents.empty() || declarator.type.container != Type::Container::none)
    return declareArray(declarator, *variable), variable;
  Expr value =
      declarator.initializer.empty() ? Expr{Expr::Kind::list, "{}"} : parseTokenExpression(declarator.initializer);
  for (const TokenSpan part : declarator.constructorArguments) value.args.push_back(parseTokenExpression(part));
  const Record* record = declarator.type.pointerDepth == 0 ? tree_.findRecord(variable->type) : nullptr;
  if (record != nullptr && value.kind == Expr::Kind::list)
    constructObject(variable, *record, value.args);
  else if (!declarator.initializer.empty() || !value.args.empty())
    assignValue(*variable, declarator.initializer.empty() && value.args.size() == 1 ? value.args[0] : value);
  return variable;
}

void AbstractInterpreter::declareEnumerators(TokenSpan list) {
  Expr next = makeLiteral(0);
  for (const TokenSpan item : splitTokens(list, ",")) {
    if (item.empty() || !item[0].isName()) continue;
    const auto variable = std::make_shared<Variable>(Variable{.name = item[0].text, .type = {"int"}, .number = next});
    frames_.back().scopes.back()[variable->name] = variable;
    if (item.size() > 2) interpretSimpleStatement(item);
    const auto value =
        program_.sizes.evaluateAsInteger(makeBinary("+", variable->number.value_or(makeUnknown()), makeLiteral(1)));
    next = value >= 0 ? makeLiteral(*value) : makeUnknown();
  }
}

void AbstractInterpreter::declareArray(const Declarator& declarator, Variable& variable) {
  const std::string type = variable.type.name + std::string(variable.type.pointerDepth, '*');
  variable.isArray = true;
  const bool isOnDevice = declarator.type.container == Type::Container::deviceVector;
  Allocation allocation{.name = declarator.name,
                        .type = type,
                        .memory = isOnDevice ? MemorySpace::device : MemorySpace::host,
                        .isLocal = launch_.has_value()};
  std::optional<Expr> count;
  for (const TokenSpan extent : declarator.extents)
    if (!extent.empty())
      count = makeBinary("*", count.value_or(makeLiteral(1)),
                         *(variable.rowLength = evaluateNumber(parseTokenExpression(extent))));
  if (declarator.extents.size() != 2) variable.rowLength.reset();
  const Expr value = declarator.initializer.empty() ? makeLiteral(0) : parseTokenExpression(declarator.initializer);
  const Expr first =
      declarator.constructorArguments.empty() ? value : parseTokenExpression(declarator.constructorArguments[0]);
  std::optional<Address> source;
  if (value.kind == Expr::Kind::list) {
    std::vector<Expr> items;
    const auto element = findCTypeByName(type);
    flattenList(value, items, element && isComplex(element->element));
    allocation.contents = {.kind = BufferContents::Kind::list, .line = line_};
    for (const Expr& item : items) allocation.contents.values.push_back(evaluateNumber(item));
    if (declarator.extents.empty() || declarator.extents[0].empty()) count = makeLiteral(std::ssize(items));
    if (const auto length = countItemsPerLine(declarator.initializer); length && !variable.rowLength && count) {
      std::vector<Expr> extents{makeLiteral(std::ssize(items) / *length), makeLiteral(*length)};
      const std::vector<Expr> factors = program_.sizes.getFactors(*count);
      for (const int rowFactorIndex : {1, 0})
        if (factors.size() == 2 && program_.sizes.evaluateAsInteger(factors[1 - rowFactorIndex]) == *length)
          extents = {factors[rowFactorIndex], factors[1 - rowFactorIndex]};
      allocation.layoutHint =
          LayoutHint{extents[0], extents[1], extents[1], Order::row, fmt::format("line {} lists it in rows", line_)};
    }
  } else if (isAddress(first)) {
    source = evaluateAddress(first);
    if (source->buffer >= 0) allocation.bytes = getBuffer(*source).bytes;
  } else if (!declarator.constructorArguments.empty()) {
    count = evaluateNumber(first);
  }
  if (count) allocation.bytes = makeBinary("*", *count, makeSizeof(type));
  if (count && variable.rowLength) {
    const Expr rows = declarator.extents[0].empty() ? makeBinary("/", *count, *variable.rowLength)
                                                    : evaluateNumber(parseTokenExpression(declarator.extents[0]));
    allocation.layoutHint = LayoutHint{rows,
                                       *variable.rowLength,
                                       *variable.rowLength,
                                       Order::row,
                                       fmt::format("line {} declares it with two indices", line_),
                                       LayoutHint::Evidence::order};
  }
  variable.address = allocateBuffer(std::move(allocation));
  if (source)
    copyBuffer({*variable.address, *source});
  else if (!declarator.constructorArguments.empty())
    fillBuffer(*variable.address, declarator.constructorArguments.size() > 1
                                      ? evaluateNumber(parseTokenExpression(declarator.constructorArguments[1]))
                                      : makeLiteral(0));
}

void AbstractInterpreter::interpretBranch(const Node& node) {
  Expr condition = makeUnknown();
  try {
    const bool hasAssignment = containsAnyToken(node.head, {"="});  // As in `if ((status = call(…)) != 0)`.
    const std::size_t openIndex = findAtTopLevel(node.head, {"("});
    if (hasAssignment && openIndex + 2 < node.head.size())
      interpretSimpleStatement(
          node.head.subspan(openIndex + 1, findClosingBracket(node.head, openIndex) - openIndex - 1));
    if (!hasAssignment) condition = evaluateNumber(parseTokenExpression(node.head));
  } catch (const InputError&) {
    addNote(ImportNote::Kind::skipped, fmt::format("if ({})", formatTokens(node.head)));
  }
  const Node& thenBranch = node.children[0];
  const bool exitsEarly = containsAnyToken(thenBranch.tokens, {"return", "exit", "abort", "throw"});
  if (const auto value = program_.sizes.evaluateValue(condition); value && !program_.sizes.dependsOnGuess(condition)) {
    const std::size_t branchIndex = value->toNumber() != 0.0 ? 0 : 1;
    if (branchIndex < node.children.size()) interpretNode(node.children[branchIndex]);
    return;
  }
  const bool hasCallSite = reachesCallSite(thenBranch.tokens);
  if (launch_ && usesVariable(condition, threadCounter) && isKnown(condition) && (hasCallSite || exitsEarly)) {
    launch_->guards.push_back(hasCallSite ? condition : Expr{Expr::Kind::unary, "!", {condition}});
    if (!hasCallSite) return;
    interpretNode(thenBranch);
    return launch_->guards.pop_back();
  }
  if (hasCallSite && !launch_)
    addNote(ImportNote::Kind::assumption,
            fmt::format("The condition {} is assumed to be true.", formatTokens(node.head)));
  // In a loop or a kernel, both branches run. Elsewhere, a branch that exits is an error handler.
  const bool runsBothBranches = launch_ || !loops_.empty();
  const int depthIncrement = runsBothBranches || (!hasCallSite && !exitsEarly) ? 1 : 0;
  unknownBranchDepth_ += depthIncrement;
  if (hasCallSite || !exitsEarly || launch_) interpretNode(thenBranch);
  if (node.children.size() > 1 && (runsBothBranches || !hasCallSite)) interpretNode(node.children[1]);
  unknownBranchDepth_ -= depthIncrement;
}

std::optional<Loop> AbstractInterpreter::parseCountedLoop(const std::vector<TokenSpan>& header) {
  if (header.size() != 3) return std::nullopt;
  interpretSimpleStatement(header[0]);
  const TokenSpan update = header[2].first(findAtTopLevel(header[2], {","}));
  const auto counter = std::ranges::find_if(update, [](const SourceToken& token) { return token.isName(); });
  if (counter == update.end()) return std::nullopt;
  const VariablePtr variable = lookUpVariable(counter->text);
  Loop loop{.counter = makeCounter(counter->text), .first = variable->number.value_or(makeUnknown()), .line = line_};
  if (const auto* start = program_.sizes.find(loop.first);
      start != nullptr && !header[0].empty() && start->name.starts_with(counter->text))
    loop.first = start->value;
  while (std::ranges::any_of(loops_, [&](const Loop& outer) { return outer.counter == loop.counter; }))
    loop.counter.text += '_';
  variable->number = loop.counter;
  loop.condition = evaluateNumber(parseTokenExpression(header[1]));
  const std::string_view updateOperator = getTokenText(update, 1);
  if (update.size() == 2)
    loop.next = makeBinary(containsAnyToken(update, {"++"}) ? "+" : "-", loop.counter, makeLiteral(1));
  else if (updateOperator.ends_with('='))
    loop.next = evaluateNumber(parseTokenExpression(update.subspan(2)));
  else
    return std::nullopt;
  if (update.size() > 2 && updateOperator != "=")
    loop.next = makeBinary(std::string(updateOperator.substr(0, updateOperator.size() - 1)), loop.counter, loop.next);
  const Expr& comparison = loop.condition;
  if (comparison.kind == Expr::Kind::binary && isAnyOf(comparison.text, {"<", "<=", "!="}) &&
      comparison.args[0] == loop.counter && loop.next == makeBinary("+", loop.counter, makeLiteral(1)) &&
      isKnown(comparison) && isKnown(loop.first)) {
    const bool startsAtOne = comparison.text == "<=" && isLiteral(loop.first, 1);
    loop.count = startsAtOne ? comparison.args[1]
                             : makeBinary("+", makeBinary("-", comparison.args[1], loop.first),
                                          makeLiteral(comparison.text == "<=" ? 1 : 0));
  }
  return loop;
}

void AbstractInterpreter::interpretLoop(const Node& node) {
  if (formatTokens(node.head) == "0") return;  // A macro's `do … while (0)`.
  std::optional<Loop> loop;
  try {
    if (node.kind == Node::Kind::forLoop) loop = parseCountedLoop(splitTokens(node.head, ";"));
  } catch (const InputError&) {
    addNote(ImportNote::Kind::skipped, fmt::format("for ({})", formatTokens(node.head)));
  }
  // A range-for may write the elements.
  if (const std::size_t colon = findAtTopLevel(node.head, {":"});
      !loop && colon + 2 == node.head.size() && containsAnyToken(node.head, {"&"}))
    if (const VariablePtr range = lookUpVariable(node.head.back().text); range->address)
      fillBuffer(*range->address, makeUnknown());
  loops_.push_back(loop.value_or(Loop{.counter = makeCounter(""),
                                      .first = makeUnknown(),
                                      .condition = makeUnknown(),
                                      .next = makeUnknown(),
                                      .line = line_}));
  interpretNode(node.children[0]);
  const Expr counter = loops_.back().counter;
  loops_.pop_back();
  for (auto& scope : frames_.back().scopes)
    for (auto& [name, variable] : scope) {
      consumeBudget(0);
      if (variable->number && usesVariable(*variable->number, counter)) variable->number = makeUnknown();
    }
}

ProgramInfo interpretProgram(const Source& source, const SyntaxTree& tree, std::map<std::string, Expr> values) {
  ProgramInfo program{.notes = source.notes};
  program.sizes.answers = std::move(values);
  try {
    AbstractInterpreter(source, tree, program).run();
  } catch (const InterpreterLimitError&) {
    throw InputError("analyzing the code takes more than {} steps, which is the limit; paste less of it",
                     formatInteger(maxStepCount));
  }
  return program;
}

}  // namespace blascope::frontend
