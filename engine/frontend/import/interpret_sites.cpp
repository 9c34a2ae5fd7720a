// Records cuBLAS calls and kernel launches.
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/import/abstract_interpreter.h"

namespace blascope::frontend {
namespace {

constexpr std::size_t maxSiteCount = 500;
constexpr Index maxThreadCount = 50'000;

/// The legacy interface takes its flags as letters.
Expr parseFlagLetter(Param param, const Expr& letter) {
  if (letter.kind != Expr::Kind::character) return letter;
  const std::string_view letters = getParamKind(param) == ParamKind::operation
                                       ? "ntc"
                                       : (param == Param::side ? "lr" : (param == Param::uplo ? "lu" : "nu"));
  const std::string_view name =
      getEnumeratorName(getParamKind(param), static_cast<Index>(letters.find(toLowercase(letter.text)[1])));
  return name.empty() ? letter : makeName(std::string(name));
}

Expr makeDim3(std::vector<Expr> extents) {
  while (extents.size() > 1 && isLiteral(extents.back(), 1)) extents.pop_back();
  return extents.size() == 1 ? extents[0] : Expr{Expr::Kind::call, "dim3", extents};
}

}  // namespace

void AbstractInterpreter::addSite(Site site) {
  if (program_.sites.size() >= maxSiteCount) throw InterpreterLimitError();
  for (const ArgumentValue& argument : site.arguments) {
    if (!argument.address || argument.address->buffer < 0) continue;
    const BufferContents& contents = getBuffer(*argument.address).contents;
    consumeBudget(std::ssize(contents.values));
    site.initialContents.emplace(argument.address->buffer, contents);
    if (!contents.entries || contents.entries->buffer < 0) continue;
    site.initialContents.emplace(contents.entries->buffer, getBuffer(*contents.entries).contents);
    recordUse(*contents.entries);
  }
  program_.sites.push_back(std::move(site));
}

void AbstractInterpreter::callCublas(const Expr& call, RoutineVariant variant) {
  const Family& family = *variant.routine->family;
  if (family.usesDescriptors) return callCublasLt(call, variant);
  const std::vector<Param>& params = family.params;
  std::vector<Expr> args = call.args;
  Site site{.name = call.text,
            .handle = "handle",
            .line = line_,
            .variant = variant,
            .loops = loops_,
            .modes = modes_,
            .isInKernel = launch_.has_value()};
  // The legacy interface has no handle, returns its result, and lets trmm work in place.
  const bool returnsResult = family.hasParam(Param::result);
  const std::size_t legacyCount = params.size() - (returnsResult ? 1 : (family.isInPlaceInBlas ? 2 : 0));
  site.isLegacy = args.size() == legacyCount && !args.empty() && !toLowercase(formatExpr(args[0])).contains("handle");
  if (site.isLegacy && family.isInPlaceInBlas) args.insert(args.end(), {call.args[legacyCount - 2], call.args.back()});
  if (site.isLegacy && returnsResult) args.push_back({Expr::Kind::unary, "&", {makeName("result")}});
  if (!site.isLegacy && args.size() != params.size() + 1)
    return addNote(ImportNote::Kind::unchecked,
                   fmt::format("{} takes {} arguments with its handle, not {}, so it is left out.", call.text,
                               params.size() + 1, args.size()));
  if (!site.isLegacy) {
    if (args[0].kind == Expr::Kind::name) site.handle = args[0].text;
    args.erase(args.begin());
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    const ParamKind kind = getParamKind(params[i]);
    ArgumentValue& argumentValue = site.arguments.emplace_back();
    if (isPointer(kind) && (kind != ParamKind::scalar || isAddress(args[i])))
      argumentValue.address = evaluateAddress(args[i]);
    else
      argumentValue.number =
          site.isLegacy && isFlag(kind) ? parseFlagLetter(params[i], evaluateNumber(args[i])) : evaluateNumber(args[i]);
    if (!argumentValue.address && !isKnown(argumentValue.number))
      argumentValue.number = program_.sizes.defineUnknown(std::string(getName(params[i])), line_);
  }
  if (launch_)
    site.loops.insert(site.loops.begin() + static_cast<Index>(launch_->site.loops.size()), makeThreadLoop(site));
  // The routine's last array is its output, and swap and rot write both vectors.
  std::vector<Address> outputs;
  for (std::size_t i = params.size(); i-- > 0 && std::ssize(outputs) < family.outputCount;)
    if (const auto& pointer = site.arguments[i].address; pointer && getParamKind(params[i]) != ParamKind::scalar &&
                                                         params[i] != Param::y1 &&
                                                         (params[i] != Param::param || family.hasParam(Param::d1)))
      outputs.push_back(*pointer);
  addCallSite(std::move(site), outputs);
}

void AbstractInterpreter::addCallSite(Site site, const std::vector<Address>& outputs) {
  for (const Address& output : outputs) {
    site.outputs.insert(output.buffer);
    if (output.buffer >= 0 && getBuffer(output).contents.entries)
      site.outputs.insert(getBuffer(output).contents.entries->buffer);
  }
  addSite(std::move(site));
  for (const Address& output : outputs) {
    fillBuffer(output, makeUnknown());
    if (output.variable) output.variable->number = makeUnknown();
  }
}

Loop AbstractInterpreter::makeThreadLoop(Site& site) {
  const SizeTable& sizes = program_.sizes;
  const auto evaluateForThread = [&](const Expr& expr, Index thread) {
    return sizes.evaluateAsInteger(substituteVariable(expr, threadCounter, makeLiteral(thread)));
  };
  const Index threadCount =
      std::clamp<Index>(sizes.evaluateAsInteger(launch_->site.threadCount).value_or(1), 0, maxThreadCount);
  // Replaces the usual global thread index, computed from threadIdx and blockIdx, with `threadCounter`.
  const std::function<void(Expr&)> simplifyThreadIndex = [&](Expr& expr) {
    if (!usesVariable(expr, threadCounter)) return;
    if (evaluateForThread(expr, 0) == 0 && evaluateForThread(expr, threadCount / 2) == threadCount / 2 &&
        evaluateForThread(expr, threadCount - 1) == threadCount - 1)
      expr = threadCounter;
    for (Expr& arg : expr.args) simplifyThreadIndex(arg);
  };
  for (ArgumentValue& argumentValue : site.arguments)
    simplifyThreadIndex(argumentValue.address ? argumentValue.address->offset : argumentValue.number);
  Expr count = launch_->site.threadCount;
  for (const Expr& guard : launch_->guards) {
    Index activeCount = 0;
    for (; activeCount < threadCount && evaluateForThread(guard, activeCount).value_or(0) != 0; ++activeCount)
      consumeBudget(countNodes(guard));
    const Expr& comparison = guard.kind == Expr::Kind::unary ? guard.args[0] : guard;
    if (activeCount == 0) {
      site.notes.push_back({ImportNote::Kind::unanalyzed, line_,
                            "The condition that picks the calling threads is not followed; all are assumed to call."});
    } else if (comparison.kind == Expr::Kind::binary && sizes.evaluateAsInteger(comparison.args[1]) == activeCount &&
               activeCount <= sizes.evaluateAsInteger(count)) {
      count = comparison.args[1];
    } else if (activeCount < threadCount && activeCount < sizes.evaluateAsInteger(count)) {
      count = makeLiteral(activeCount);
    }
  }
  site.faults.push_back(
      {HostFault::Kind::deviceCall, line_,
       fmt::format("{} is called inside the kernel {}, so each thread makes the whole call. It is modelled as one "
                   "call for each thread, in turn. CUDA 10 removed such calls: make one call from the host.",
                   site.name, launch_->site.name)});

  return {threadCounter,
          makeLiteral(0),
          makeBinary("<", threadCounter, count),
          makeBinary("+", threadCounter, makeLiteral(1)),
          count,
          line_};
}

std::vector<Expr> AbstractInterpreter::evaluateExtents(const Expr& expr) {
  std::vector<Expr> extents;
  const VariablePtr variable = findVariable(expr);
  if (variable && !variable->fields.empty())
    for (const std::string axis : {"x", "y", "z"})
      extents.push_back(variable->fields.contains(axis) ? variable->fields[axis]->number.value_or(makeLiteral(1))
                                                        : makeLiteral(1));
  else if (isCall(expr, "dim3") || expr.kind == Expr::Kind::list)
    for (const Expr& arg : expr.args) extents.push_back(evaluateNumber(arg));
  else
    extents.push_back(evaluateNumber(expr));
  extents.resize(3, makeLiteral(1));
  for (Expr& extent : extents) {
    if (!isKnown(extent)) extent = program_.sizes.defineUnknown("blocks", line_);
    if (program_.sizes.evaluateValue(extent) && !program_.sizes.evaluateAsInteger(extent))
      extent = {Expr::Kind::cast, "int", {extent}};
  }
  return extents;
}

void AbstractInterpreter::interpretLaunch(TokenSpan tokens) {
  const std::size_t openIndex = findAtTopLevel(tokens, {"<<<"});
  const std::size_t closeIndex = findAtTopLevel(tokens, {">>>"});
  if (openIndex == 0 || closeIndex < openIndex || getTokenText(tokens, closeIndex + 1) != "(" ||
      tokens.back().text != ")" || launch_)
    throw InputError("no launch");
  const TokenSpan head = tokens.first(openIndex);
  const std::size_t angleIndex = findAtTopLevel(head, {"<"});
  if (angleIndex == 0 || head.front().line != head.back().line) throw InputError("no launch");
  const auto parseExpressions = [](TokenSpan list) {
    return transformToVector(splitTokens(list, ","), parseTokenExpression);
  };
  const std::vector<Expr> shape = parseExpressions(tokens.subspan(openIndex + 1, closeIndex - openIndex - 1));
  const std::vector<Expr> args = parseExpressions(tokens.subspan(closeIndex + 2, tokens.size() - closeIndex - 3));
  const Function* kernel = tree_.findFunction(head[angleIndex - 1].text, line_);
  if (kernel != nullptr && shape.size() >= 2 && args.size() == kernel->parameters.size())
    return launchKernel(
        *kernel, angleIndex + 2 < openIndex ? head.subspan(angleIndex + 1, openIndex - angleIndex - 2) : TokenSpan(),
        shape, args);
  addNote(ImportNote::Kind::unchecked,
          fmt::format("The kernel {} is not in the code{}, so its launch is left out.", head[angleIndex - 1].text,
                      kernel != nullptr ? " with these parameters" : ""));
  for (const Expr& arg : args)
    if (isAddress(arg)) fillBuffer(evaluateAddress(arg), makeUnknown());
}

VariablePtr AbstractInterpreter::passArgument(Site& site, const Declarator& parameter,
                                              const std::optional<Expr>& argument) {
  auto variable = std::make_shared<Variable>();
  ArgumentValue argumentValue;
  if (parameter.type.pointerDepth > 0 || !parameter.extents.empty()) {
    argumentValue.address = argument ? evaluateAddress(*argument) : allocateBuffer({parameter.name});
    if (argumentValue.address->buffer >= 0 && !findCTypeByName(getBuffer(*argumentValue.address).type))
      getBuffer(*argumentValue.address).type = parameter.type.name;
  } else {
    argumentValue.number = argument ? evaluateNumber(*argument) : makeUnknown();
    if (!isKnown(argumentValue.number)) argumentValue.number = program_.sizes.defineUnknown(parameter.name, line_);
  }
  variable->number = argumentValue.number, variable->address = argumentValue.address;
  site.arguments.push_back(std::move(argumentValue));
  return variable;
}

void AbstractInterpreter::launchKernel(const Function& kernel, TokenSpan templateArguments,
                                       const std::vector<Expr>& shape, const std::vector<Expr>& args) {
  Launch launch{{.name = kernel.name, .line = line_, .loops = loops_, .kernel = &kernel},
                reachesCallSite(kernel.body.tokens)};
  Site& site = launch.site;
  Frame frame;
  std::vector<std::string> templateValues = bindTemplate(kernel.templateNames, templateArguments, frame);
  const bool isLaunched = !shape.empty();
  site.isSynthesized = !isLaunched;
  if (!isLaunched)
    site.notes.push_back({ImportNote::Kind::unanalyzed, line_,
                          fmt::format("Nothing launches {}, so the launch is synthesized.", kernel.name)});
  const auto makeDefaultDim3 = [&](const char* size) {
    const bool isTwoDimensional = formatTokens(kernel.body.tokens).contains("Idx.y");
    return Expr{Expr::Kind::call, "dim3", std::vector(isTwoDimensional ? 2 : 1, makeName(size))};
  };
  const std::vector<Expr> grid = evaluateExtents(isLaunched ? shape[0] : makeDefaultDim3("blocks"));
  const std::vector<Expr> block = evaluateExtents(isLaunched ? shape[1] : makeDefaultDim3("threads"));
  site.launchShape = {makeDim3(grid), makeDim3(block)};
  if (shape.size() > 2 && !isLiteral(shape[2], 0)) site.launchShape.push_back(evaluateNumber(shape[2]));

  // The arguments are evaluated once and passed as separate variables.
  std::map<std::string, VariablePtr> argumentScope;
  std::map<std::string, std::string> deducedTypes;
  std::vector<Expr> names;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const Declarator& parameter = kernel.parameters[i];
    names.push_back(makeName(fmt::format("&{}", i)));
    VariablePtr& variable = argumentScope[names.back().text];
    const Record* record = parameter.type.pointerDepth == 0 ? tree_.findRecord(parameter.type) : nullptr;
    if (record == nullptr) {
      variable = passArgument(site, parameter, isLaunched ? std::optional(args[i]) : std::nullopt);
      if (variable->address && variable->address->buffer >= 0)
        deducedTypes.emplace(parameter.type.name, getBuffer(*variable->address).type);
      continue;
    }
    variable = std::make_shared<Variable>();
    for (Declarator member : record->members) {  // A struct is passed member by member.
      consumeBudget(10);
      const std::string name = std::exchange(member.name, parameter.name + "_" + member.name);
      variable->fields[name] = passArgument(
          site, member, isLaunched ? std::optional(Expr{Expr::Kind::field, name, {args[i]}}) : std::nullopt);
    }
  }
  for (std::size_t i = templateValues.size(); i < kernel.templateNames.size(); ++i) {
    const auto type = deducedTypes.find(kernel.templateNames[i]);
    if (type == deducedTypes.end() && isLaunched) break;
    templateValues.push_back(type == deducedTypes.end() ? "16"
                                                        : (findCTypeByName(type->second) ? type->second : "float"));
  }
  if (!templateValues.empty()) site.name += fmt::format("<{}>", joinStrings(templateValues, ", "));
  site.threadCount = makeLiteral(1);
  for (const auto& [index, extent, extents] :
       {std::tuple("threadIdx", "blockDim", block), std::tuple("blockIdx", "gridDim", grid)}) {
    for (const char* builtIn : {index, extent}) frame.scopes[0][builtIn] = std::make_shared<Variable>();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Expr axisIndex = isLiteral(extents[axis], 1)
                                 ? makeLiteral(0)
                                 : makeBinary("%", makeBinary("/", threadCounter, site.threadCount), extents[axis]);
      const auto setBuiltIn = [&](const char* builtIn, const Expr& value) {
        frame.scopes[0][builtIn]->fields[std::string(1, "xyz"[axis])] =
            std::make_shared<Variable>(Variable{.number = launch.callsCublas ? value : makeUnknown()});
      };
      setBuiltIn(index, axisIndex);
      setBuiltIn(extent, extents[axis]);
      site.threadCount = makeBinary("*", site.threadCount, extents[axis]);
    }
  }
  launch_ = std::move(launch);
  frames_.back().scopes.push_back(std::move(argumentScope));
  try {
    enterFunction(kernel, names, std::move(frame));
  } catch (const InputError&) {
    addNote(ImportNote::Kind::skipped, "the parameters of " + kernel.name);
  }
  frames_.back().scopes.pop_back();
  Launch completed = *std::exchange(launch_, std::nullopt);
  if (completed.callsCublas) return;
  for (const auto& store : completed.site.stores) completed.site.outputs.insert(store.first);
  addSite(completed.site);
  for (const auto& [buffer, value] : completed.site.stores)
    fillBuffer({buffer}, program_.sizes.evaluateValue(value) ? value : makeUnknown());
}

}  // namespace blascope::frontend
