#include "engine/frontend/builder/case_builder.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::frontend {
namespace {

bool isHostName(const std::string& name) {
  const std::string lower = toLowercase(name);
  return lower.starts_with("h_") || lower.ends_with("_h") || lower.contains("host") || lower.contains("cpu");
}

}  // namespace

CaseBuilder::CaseBuilder(ProgramInfo& programInfo, const Site& callSite, const Answers& answers, Import& output)
    : program(programInfo), site(callSite), imported(output), answers_(answers) {
  Expr usedValues{Expr::Kind::list, "{}", site.launchShape};
  for (const ArgumentValue& argument : site.arguments)
    usedValues.args.push_back(argument.address ? argument.address->offset : argument.number);
  for (const Loop& loop : site.loops) usedValues.args.push_back(loop.condition);
  for (const auto& global : site.globals) usedValues.args.push_back(global.second);
  for (const SizeTable::Entry& size : program.sizes.collectDependencies(collectNames(usedValues)))
    passedSizes_.insert(size.name);
}

void CaseBuilder::buildCase() {
  (site.variant ? buildCallCase : buildLaunchCase)(*this);
  finishCase();
}

bool CaseBuilder::isReliable(const Expr& expr) const {
  const std::vector<SizeTable::Entry> sizes = program.sizes.collectDependencies(collectNames(expr));
  return std::ranges::all_of(sizes, [&](const SizeTable::Entry& size) {
    return !size.isUnknown || size.isAnswered || passedSizes_.contains(size.name);
  });
}

std::string CaseBuilder::formatByteCount(const std::optional<Expr>& bytes) {
  if (!bytes || !program.sizes.evaluateAsInteger(*bytes)) return "";
  if (isReliable(*bytes)) return formatExpression(*bytes);
  for (const SizeTable::Entry& size : program.sizes.collectDependencies(collectNames(*bytes)))
    if (size.isUnknown && !isReliable(makeName(size.name)) && missingSizes_.insert(size.name).second)
      askQuestion({Question::Kind::value,
                   size.name,
                   "",
                   {},
                   "with no value, the byte counts that use it are assumed to be correct",
                   true});
  return "";
}

ResolvedOperand CaseBuilder::resolveEntryStorage(const OperandBuilder& entry) {
  addSizes();
  return resolveOperand(entry.operand, evaluateSizes(imported.importedCase.sizes));
}

Index CaseBuilder::evaluateSize(const std::string& expression) {
  addSizes();
  return evaluateInteger(expression, evaluateSizes(imported.importedCase.sizes), expression);
}

const std::string* CaseBuilder::findAnswer(Question::Kind kind, const std::string& subject) const {
  auto answer = answers_.find({kind, subject});
  if (answer == answers_.end() && kind == Question::Kind::order) answer = answers_.find({kind, ""});
  return answer == answers_.end() ? nullptr : &answer->second;
}

bool CaseBuilder::isGuessed(Question::Kind kind, const std::string& subject) const {
  return std::ranges::any_of(imported.questions, [&](const Question& question) {
    return question.kind == kind && question.subject == subject && question.isGuessed;
  });
}

std::optional<std::string> CaseBuilder::askLayoutKey(const OperandBuilder& entry, LayoutKey key,
                                                     const std::string& proposal, bool isDetermined) {
  const std::string subject = formatAssumption(entry.operand.name, key);
  const std::string* answer = findAnswer(Question::Kind::layout, subject);
  if ((answer != nullptr || !isDetermined) && !isGuessed(Question::Kind::layout, subject))
    askQuestion({Question::Kind::layout, subject, proposal, {}, "only the call shows it", true});
  return answer != nullptr ? std::optional(*answer) : std::nullopt;
}

std::string CaseBuilder::askQuestion(Question question) {
  if (const std::string* answer = findAnswer(question.kind, question.subject))
    question.answer = *answer, question.reason = "your answer", question.isGuessed = false;
  const bool hasFixedChoices = question.kind == Question::Kind::order || question.kind == Question::Kind::memory;
  if (hasFixedChoices && std::ranges::count(question.choices, question.answer) == 0)
    throw InputError("the answer for {} is \"{}\", but must be {}", question.subject, question.answer,
                     formatList(question.choices, "or"));
  return imported.questions.emplace_back(std::move(question)).answer;
}

OperandBuilder& CaseBuilder::getOrAddOperand(int buffer, ElementType fallback, bool isHostByDefault) {
  for (OperandBuilder& entry : operands)
    if (entry.buffer == buffer) return entry;
  const Allocation& allocation = program.buffers[buffer];
  OperandBuilder entry{buffer, {.name = allocation.name.empty() ? "array" : allocation.name, .type = fallback}};
  while (std::ranges::any_of(operands,
                             [&](const OperandBuilder& other) { return other.operand.name == entry.operand.name; }))
    entry.operand.name += allocation.memory == MemorySpace::host ? "_host" : "_device";
  // The type of the host source buffer takes precedence over the pointer's declared type.
  for (const Allocation* peer : getCopyPeers(buffer))
    if (const auto type = findCTypeByName(peer->type);
        type && peer->type != "void" && (peer == &allocation || peer->memory == MemorySpace::host))
      entry.operand.type = type->element;
  chooseMemory(entry, isHostByDefault);
  return operands.emplace_back(std::move(entry));
}

void CaseBuilder::chooseMemory(OperandBuilder& entry, bool isHostByDefault) {
  const Allocation& allocation = program.buffers[entry.buffer];
  if (allocation.memory) return void(entry.operand.memory = *allocation.memory);
  const bool isHost = isHostByDefault || isHostName(allocation.name) || allocation.isScalar;
  const std::string answer = askQuestion({Question::Kind::memory,
                                          entry.operand.name,
                                          isHost ? "host" : "device",
                                          {"device", "host"},
                                          "the code does not show its allocation",
                                          true});
  entry.operand.memory = answer == "host" ? MemorySpace::host : MemorySpace::device;
}

std::string CaseBuilder::makeSizeName(const Expr& variable) const {
  std::string name = variable.text;
  const auto isNameTaken = [&] {
    const SizeTable::Entry* size = variable.kind == Expr::Kind::counter ? program.sizes.find(name) : nullptr;
    return (size != nullptr && !isLiteral(size->value, 0)) ||
           std::ranges::any_of(operands, [&](const OperandBuilder& entry) { return entry.operand.name == name; });
  };
  while (isNameTaken()) name += '_';
  return name;
}

std::string CaseBuilder::formatExpression(const Expr& expr) {
  return formatExpr(substituteVariables(expr, [&](const Expr& variable) {
    if (variable.kind == Expr::Kind::verbatim) return variable;
    if (program.sizes.find(variable) == nullptr) return makeName(makeSizeName(variable));
    sizesUsed_.push_back(variable.text);
    return constantSizes.contains(variable.text) ? makeLiteral(program.sizes.evaluateAsInteger(variable).value_or(0))
                                                 : makeName(makeSizeName(variable));
  }));
}

std::string CaseBuilder::formatAddress(const Address& address) {
  if (address.buffer < 0) return "NULL";
  const std::string& name = getOrAddOperand(address.buffer, ElementType::f32).operand.name;
  if (isLiteral(address.offset, 0)) return (program.buffers[address.buffer].isScalar ? "&" : "") + name;
  const bool needsNoParentheses =
      address.offset.kind != Expr::Kind::conditional &&
      (address.offset.kind != Expr::Kind::binary || isAnyOf(address.offset.text, {"+", "-", "*", "/", "%"}));
  return fmt::format(fmt::runtime(needsNoParentheses ? "{} + {}" : "{} + ({})"), name,
                     formatExpression(address.offset));
}

std::string CaseBuilder::wrapInLoops(const std::string& statement, const std::vector<Loop>& loops) {
  std::string code;
  std::string indent;
  for (const Loop& loop : loops) {
    const std::string counter = makeSizeName(loop.counter);
    code += fmt::format("{}for (int {} = {}; {}; {})\n", indent, counter, formatExpression(loop.first),
                        formatExpression(loop.condition),
                        loop.count ? "++" + counter : counter + " = " + formatExpression(loop.next));
    indent += "  ";
  }
  return code + indent + statement + "\n";
}

void CaseBuilder::addSizes() {
  Case& importedCase = imported.importedCase;
  const auto replaceEnumerator = [](const Expr& name) {
    return findEnumeratorValue(name.text).transform([](Index value) { return makeLiteral(value); }).value_or(name);
  };
  importedCase.sizes.clear();
  for (const SizeTable::Entry& size : program.sizes.collectDependencies(sizesUsed_))
    if (!constantSizes.contains(size.name))
      importedCase.sizes.emplace_back(makeSizeName(makeName(size.name)),
                                      formatExpression(substituteVariables(size.value, replaceEnumerator)));
}

}  // namespace blascope::frontend
