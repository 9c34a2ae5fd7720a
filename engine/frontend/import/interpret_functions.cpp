// Interprets calls of the program's functions, lambdas, methods and constructors.
#include <algorithm>

#include "engine/frontend/import/abstract_interpreter.h"

namespace blascope::frontend {
namespace {

constexpr std::size_t maxCallDepth = 12;

/// "rows_" and "m_rows" give "rows".
std::string stripMemberAffixes(std::string name) {
  if (name.starts_with("m_")) name.erase(0, 2);
  if (name.ends_with('_')) name.pop_back();
  return name;
}

}  // namespace

bool AbstractInterpreter::reachesCallSite(TokenSpan tokens, int depth) {
  consumeBudget(std::ssize(tokens) / 8);
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const SourceToken& token = tokens[index];
    if (token.text == "<<<" || (token.text.starts_with("cublas") && findRoutineByName(token.text))) return true;
    if (depth >= 3 || !token.isName() || !isAnyOf(getTokenText(tokens, index + 1), {"(", "<"})) continue;
    for (const Function* callee : tree_.findOverloads(token.text))
      if (reachesCallSite(callee->body.tokens, depth + 1)) return true;
  }
  return false;
}

VariablePtr AbstractInterpreter::findObject(const Expr& expr) {
  VariablePtr object = findVariable(expr);
  if (object && object->address && object->address->variable) object = object->address->variable;
  return object && tree_.findRecord(object->type) != nullptr ? object : nullptr;
}

const Function* AbstractInterpreter::findBestOverload(std::string_view name, std::span<const Expr> args,
                                                      const Record* owner) {
  const Function* best = nullptr;
  std::pair<int, int> minCost;
  for (const Function* candidate : tree_.findOverloads(name)) {
    consumeBudget(std::ssize(args));
    if (owner != nullptr && candidate->owner != owner->name) continue;
    const std::vector<Declarator>& parameters = candidate->parameters;
    int mismatchCost = args.size() > parameters.size() ? 100 : 0;
    if (args.size() < parameters.size() && parameters[args.size()].initializer.empty()) mismatchCost += 50;
    for (std::size_t i = 0; i < std::min(args.size(), parameters.size()); ++i)
      if (const VariablePtr argument = args[i].kind == Expr::Kind::name ? lookUpVariable(args[i].text) : nullptr;
          argument && argument->type.name != parameters[i].type.name)
        ++mismatchCost;
    const std::pair cost(mismatchCost, std::abs(candidate->tokens[0].line - line_));
    if (mismatchCost < 100 && (best == nullptr || cost < minCost)) best = candidate, minCost = cost;
  }
  return best;
}

const Function* AbstractInterpreter::findCallee(const Expr& call) {
  const bool isMethod = call.kind == Expr::Kind::method;
  if (call.kind != Expr::Kind::call && !isMethod) return nullptr;
  if (const Function* freeFunction = isMethod ? nullptr : findBestOverload(call.text, call.args, nullptr))
    return freeFunction;
  const VariablePtr object =
      tree_.records.empty() ? nullptr : findObject(isMethod ? call.args[0] : makeName(call.text));
  return object ? findBestOverload(isMethod ? call.text : "operator()", std::span(call.args).subspan(isMethod ? 1 : 0),
                                   tree_.findRecord(object->type))
                : nullptr;
}

VariablePtr AbstractInterpreter::callUserFunction(const Function& function, const Expr& call) {
  std::vector<Expr> args = call.args;
  Frame frame;
  if (const auto record = tree_.records.find(function.name); record != tree_.records.end()) {
    frame.result->type.name = frame.result->name = function.name;
    constructObject(frame.result, record->second, args);
    return frame.result;
  }
  if (function.isLambda) frame.scopes = frames_.back().scopes, frame.scopes.emplace_back();
  if (function.name == "operator()")
    frame.self = findObject(makeName(call.text));
  else if (call.kind == Expr::Kind::method)
    frame.self = findObject(args[0]), args.erase(args.begin());
  else if (function.isLambda || !function.owner.empty())
    frame.self = frames_.back().self, frame.types = frames_.back().types;
  if (frame.self) frame.types.insert(frame.self->types.begin(), frame.self->types.end());
  bindTemplate(function.templateNames, templateArguments_[function.name], frame);
  return enterFunction(function, args, std::move(frame));
}

std::vector<std::string> AbstractInterpreter::bindTemplate(const std::vector<std::string>& names, TokenSpan arguments,
                                                           Frame& frame) {
  std::vector<std::string> values;
  for (const TokenSpan part : splitTokens(arguments, ",")) {
    if (values.size() == names.size()) break;
    const std::string& name = names[values.size()];
    const std::string type = resolveTypeName(formatTokens(part));
    const auto value = findCTypeByName(type) || part.empty()
                           ? std::nullopt
                           : program_.sizes.evaluateAsInteger(evaluateNumber(parseTokenExpression(part)));
    values.push_back(value ? std::to_string(*value) : type);
    if (value)
      frame.scopes.back()[name] = std::make_shared<Variable>(Variable{.number = makeLiteral(*value)});
    else
      frame.types[name] = type;
  }
  return values;
}

VariablePtr AbstractInterpreter::enterFunction(const Function& function, const std::vector<Expr>& args, Frame frame) {
  if (frames_.size() > maxCallDepth) return frame.result;
  visitedFunctions_.insert(&function);
  consumeBudget(std::ssize(function.parameters) + std::ssize(frame.scopes[0]));
  for (std::size_t i = 0; i < function.parameters.size(); ++i) {
    const Declarator& parameter = function.parameters[i];
    auto variable = std::make_shared<Variable>(
        Variable{.name = parameter.name, .type = parameter.type, .loopDepth = loops_.size()});
    variable->type.pointerDepth += parameter.extents.empty() ? 0 : 1;
    if (const auto binding = frame.types.find(parameter.type.name); binding != frame.types.end())
      variable->type.name = binding->second;
    if (function.name == function.owner && variable->type.pointerDepth == 0)
      variable->name.clear();  // Sizes are named after the members.
    const VariablePtr referent = i < args.size() && parameter.type.isReference ? findVariable(args[i]) : nullptr;
    if (referent)
      variable = referent;
    else if (i < args.size())
      assignValue(*variable, args[i]);
    else if (!parameter.initializer.empty())
      assignValue(*variable, parseTokenExpression(parameter.initializer));
    const bool isTemplateType = std::ranges::count(function.templateNames, parameter.type.name) > 0;
    if (isTemplateType && variable->address && variable->address->buffer >= 0)
      frame.types.emplace(parameter.type.name, getBuffer(*variable->address).type);
    frame.scopes.back()[parameter.name] = variable;
  }
  const int line = line_;
  frame.loopDepth = loops_.size(), frame.unknownBranchDepth = unknownBranchDepth_;
  const Record* constructedRecord =
      frame.self && function.name == function.owner ? tree_.findRecord(frame.self->type) : nullptr;
  frame.function = &function;
  frames_.push_back(std::move(frame));
  for (const Declarator& parameter : function.parameters) try {
      if (parameter.extents.size() == 2)
        lookUpVariable(parameter.name)->rowLength = evaluateNumber(parseTokenExpression(parameter.extents[1]));
    } catch (const InputError&) {
      addNote(ImportNote::Kind::skipped, "the extents of " + parameter.name);
    }
  if (constructedRecord != nullptr) declareMembers(*constructedRecord, function.initializers);
  interpretNode(function.body);
  VariablePtr result = frames_.back().result;
  frames_.pop_back();
  line_ = line;
  return result;
}

void AbstractInterpreter::constructObject(const VariablePtr& object, const Record& record,
                                          const std::vector<Expr>& args) {
  if (frames_.size() > maxCallDepth) return;
  Frame frame{.self = object};
  bindTemplate(record.templateNames, object->type.arguments, frame);
  object->types = frame.types;
  object->fields = frame.scopes[0];
  if (const Function* constructor = findBestOverload(record.name, args, &record))
    return void(enterFunction(*constructor, args, std::move(frame)));
  frames_.push_back(std::move(frame));
  declareMembers(record, {});
  frames_.pop_back();
  for (std::size_t i = 0; i < std::min(args.size(), record.members.size()); ++i)
    if (const auto field = object->fields.find(record.members[i].name); field != object->fields.end())
      assignValue(*VariablePtr(field->second), args[i]);
}

void AbstractInterpreter::declareMembers(const Record& record, TokenSpan initializers) {
  const VariablePtr self = frames_.back().self;
  for (Declarator member : record.members) {
    consumeBudget(10 + std::ssize(initializers));
    for (const TokenSpan part : splitTokens(initializers, ","))
      if (part.size() > 2 && part[0].text == member.name)
        member.initializer = {}, member.constructorArguments = splitTokens(part.subspan(2, part.size() - 3), ",");
    const std::string name = std::exchange(member.name, self->name + "_" + stripMemberAffixes(member.name));
    try {
      VariablePtr field = makeVariable(member);
      self->fields[name] = std::move(field);
    } catch (const InputError&) {
      addNote(ImportNote::Kind::skipped, fmt::format("the member {} of {}", name, record.name));
    }
  }
}

}  // namespace blascope::frontend
