#include "engine/analysis/diagnose/kernel_evidence.h"

#include <algorithm>
#include <ranges>

namespace blascope {
namespace {

constexpr double unrelatedLineCost = 2.5;

/// "gemm" of "mine::gemm<float>"
std::string_view getUnqualifiedName(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

KernelEvidence::KernelEvidence(const CheckResult& outcome, const KernelOutline& outline,
                               const std::optional<InputComparison>& inputs)
    : outcome_(outcome), outline_(outline) {
  bindArguments();
  addFaults();
  const bool hasFault = !lineCosts_.empty();
  if (inputs) addInputs(*inputs);
  for (const Comparison& output : outcome.outputs) {
    if (output.unwrittenCount == 0 && output.isAssigned && !outcome.paddingWritten.contains(output.operand)) continue;
    symptoms_.hasUnwrittenElements = true;
    addOperand(output.operand);
    addLine(outcome.kernel->operandAccesses[output.operand].writeLine, 0);
  }
  symptoms_.hasOnlyWrongArithmetic =
      !hasFault && !symptoms_.hasUnwrittenElements && inputs && inputs->isComplete && !inputs->hasDifference();
  spreadLineCosts();
}

double KernelEvidence::getLineCost(int line) const {
  const auto found = lineCosts_.find(line);
  return found != lineCosts_.end() ? found->second : (lineCosts_.empty() ? 0 : unrelatedLineCost);
}

double KernelEvidence::getArrayCost(const KernelOutline::Variable& array) const {
  if (suspectArrays_.empty() || suspectArrays_.contains(array.name)) return 0;
  return findArgument(array) != nullptr ? 1.5 : 0.5;
}

const KernelEvidence::Argument* KernelEvidence::findArgument(const KernelOutline::Variable& variable) const {
  const auto found = arguments_.find(&variable);
  return found == arguments_.end() ? nullptr : &found->second;
}

void KernelEvidence::bindArguments() {
  const Program& program = outcome_.resolved->program;
  std::set<int> visitedSites;
  for (const Step& step : program.steps) {
    if (step.isCall() || !visitedSites.insert(step.site).second) continue;
    const Launch& launch = step.getLaunch();
    for (const KernelOutline::Variable& variable : outline_.getVariables())
      if (const int index = variable.parameterIndex;
          index >= 0 && index < std::ssize(launch.arguments) && variable.function == getUnqualifiedName(launch.name))
        arguments_.try_emplace(&variable,
                               std::string(program.launchSites[step.site].arguments[index].getText(program.code)),
                               launch.arguments[index]);
  }
}

void KernelEvidence::addFaults() {
  using enum simulator::FaultKind;
  for (const LaunchFault& fault : outcome_.kernel->faults) {
    symptoms_.hasSharedOverrun |= fault.kind == outOfBounds;
    symptoms_.hasSharedRace |= fault.kind == race || fault.kind == unawaitedCopy;
    symptoms_.hasDivergentBarrier |= fault.kind == divergentBarrier;
    symptoms_.hasWrongMask |= fault.kind == warpMask || fault.kind == inactiveLaneRead;
    symptoms_.hasUninitializedVariable |= fault.kind == uninitializedVariable;
    // An undefined value is reported where it is used, which is far from the mistake.
    addLine(fault.site.location.line, fault.kind == uninitializedMemory ? 1 : 0);
    if (fault.otherSite) addLine(fault.otherSite->location.line, 0);
    if (fault.object) suspectArrays_.insert(fault.object->name);
  }
  for (const Hazard& hazard : outcome_.trace->hazards) {
    if (!hazard.threads) continue;
    symptoms_.hasGlobalOverrun |= hazard.kind == Hazard::Kind::outOfBounds || hazard.kind == Hazard::Kind::padding;
    symptoms_.hasGlobalRace |= hazard.kind == Hazard::Kind::alias || hazard.kind == Hazard::Kind::selfOverlap;
    addLine(hazard.threads->first.line, 0);
    addLine(hazard.threads->other.line, 0);
    addOperand(hazard.access.buffer);
  }
}

void KernelEvidence::addInputs(const InputComparison& inputs) {
  symptoms_.hasUnexpectedInputs = !inputs.unexpected.empty();
  symptoms_.hasMissingInputs = inputs.unexpected.empty() && !inputs.missing.empty();
  const std::set<int> wrongOperands = inputs.listWrongOperands();
  for (const int operand : wrongOperands) addOperand(operand);
  // A wrong store makes every operand look wrong.
  const bool mayBeStore = std::ranges::count_if(outcome_.resolved->operands, [](const ResolvedOperand& operand) {
                            return operand.isReadBySpecification && operand.rank > 0;
                          }) == std::ssize(wrongOperands);
  if (mayBeStore) addOperand(inputs.output.operand);
  addLine(inputs.storeLine, mayBeStore && symptoms_.hasUnexpectedInputs ? 0.25 : 1);
  const double loadCost = inputs.isLostInSharedMemory ? 0.25 : 0;
  for (const inspect::KernelInput& input : inputs.unexpected) addLine(input.load.line, loadCost);
  for (const int line : inputs.loadLines) addLine(line, inputs.unexpected.empty() ? loadCost : 1);
  for (const int line : inputs.sharedLoadLines) addLine(line, inputs.isLostInSharedMemory ? 0 : 1);
  for (const int line : inputs.sharedStoreLines) addLine(line, inputs.isLostInSharedMemory ? 0.5 : 1);
}

void KernelEvidence::addOperand(int operand) {
  for (const auto& [parameter, argument] : arguments_)
    if (argument.value.buffer == operand) suspectArrays_.emplace(parameter->name);
}

void KernelEvidence::addLine(int line, double cost) {
  if (line <= 0 || cost >= unrelatedLineCost) return;
  double& lowest = lineCosts_.try_emplace(line, cost).first->second;
  lowest = std::min(lowest, cost);
}

/// A line is nearly as suspect as one that it controls, or that uses a variable which it sets.
void KernelEvidence::spreadLineCosts() {
  using Statement = KernelOutline::Statement;
  constexpr int passCount = 4;
  constexpr double stepCost = 0.4;
  if (lineCosts_.empty()) return;
  const auto statements = outline_.getStatements();
  std::map<const KernelOutline::Variable*, double> variableCosts;
  for (int pass = 0; pass < passCount; ++pass)
    for (const Statement& statement : statements | std::views::reverse) {
      if (statement.kind == Statement::Kind::block) continue;
      const auto [begin, end] = statement.header;
      for (int token = begin; token < end; ++token) {
        const KernelOutline::Variable* variable = outline_.findVariable(token);
        if (variable == nullptr || variable->role != KernelOutline::Variable::Role::local) continue;
        double& cost = variableCosts.try_emplace(variable, unrelatedLineCost).first->second;
        const KernelOutline::Access* access = outline_.findAccess({token, token + 1});
        const bool isSet = token == variable->scope.begin ||
                           (access != nullptr && access->array == variable && access->isStore) ||
                           isAnyOf(outline_[token + 1].text, {"=", "+="});
        if (isSet) addLine(outline_[token].line, cost + (variable->isInteger ? stepCost : 2 * stepCost));
        cost = std::min(cost, getLineCost(outline_[token].line));
      }
      const double cost = getLineCost(outline_[begin].line) + stepCost;
      for (int parent = statement.parent; parent >= 0; parent = statements[parent].parent)
        if (statements[parent].kind != Statement::Kind::block)
          addLine(outline_[statements[parent].header.begin].line, cost);
      // An early exit controls all that follows it.
      if (outline_[begin].text == "return" || outline_[begin].text == "continue" || outline_[begin].text == "break")
        addLine(outline_[begin].line, stepCost);
    }
}

}  // namespace blascope
