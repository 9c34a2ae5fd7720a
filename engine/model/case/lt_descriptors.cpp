#include "engine/model/case/lt_descriptors.h"

#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// The variable in `&variable`, possibly under a cast.
const Expr& getAddressedVariable(const Expr& expr, std::string_view function) {
  if (expr.kind == Expr::Kind::cast) return getAddressedVariable(expr.args[0], function);
  if (expr.kind != Expr::Kind::unary || expr.text != "&" || expr.args[0].kind != Expr::Kind::name)
    throw InputError("{} takes the address of a variable{}", function,
                     expr.kind == Expr::Kind::name ? ", as in &" + expr.text : "");
  return expr.args[0];
}

void requireArgumentCount(const Statement& statement, Index count) {
  if (std::ssize(statement.args) != count)
    throw InputError("{} takes {}, not {}", statement.name, formatCount(count, "argument"), statement.args.size());
}

const LtAttribute& getAttributeByName(const std::string& name, LtDescriptor kind) {
  std::vector<std::string> candidates;
  for (const LtAttribute& attribute : ltAttributes) {
    if (attribute.descriptor != kind) continue;
    if (attribute.name == name) return attribute;
    candidates.emplace_back(attribute.name);
  }
  throw InputError("{} is not an attribute of a {}_t; the nearest is {}", name, getFunctionPrefix(kind),
                   findClosestMatch(name, candidates));
}

}  // namespace

std::string_view getFunctionPrefix(LtDescriptor kind) {
  constexpr std::array prefixes{"cublasLtMatmulDesc", "cublasLtMatrixTransformDesc", "cublasLtMatrixLayout"};
  return prefixes[static_cast<int>(kind)];
}

std::span<const int> getCreatedAttributes(LtDescriptor kind) {
  static constexpr std::array matmulCodes{0, 1};        // The compute type and the scale type.
  static constexpr std::array layoutCodes{0, 2, 3, 4};  // The type, rows, columns and ld.
  if (kind == LtDescriptor::layout) return layoutCodes;
  return std::span(matmulCodes).first(kind == LtDescriptor::matmul ? 2 : 1);
}

bool LtDescriptorTable::runCall(const Statement& statement) {
  for (const LtDescriptor kind : {LtDescriptor::matmul, LtDescriptor::transform, LtDescriptor::layout}) {
    if (!statement.name.starts_with(getFunctionPrefix(kind))) continue;
    const std::string action = statement.name.substr(getFunctionPrefix(kind).size());
    if (action == "Create") createDescriptor(statement, kind);
    if (action == "SetAttribute") setAttribute(statement, kind);
    if (action == "Destroy") requireArgumentCount(statement, 1), descriptors_.erase(statement.args[0].text);
    return isAnyOf(action, {"Create", "SetAttribute", "Destroy"});
  }
  // The choice of an algorithm does not change what a call computes.
  return statement.name.starts_with("cublasLtMatmulPreference") ||
         isAnyOf(statement.name, {"cublasLtCreate", "cublasLtDestroy", "cublasLtMatmulAlgoGetHeuristic"});
}

const LtDescriptorTable::Descriptor* LtDescriptorTable::findDescriptor(const Expr& argument, LtDescriptor kind) const {
  if (kind == LtDescriptor::layout && isAnyOf(argument.text, {"NULL", "nullptr", "0"})) return nullptr;
  const auto found = descriptors_.find(argument.text);
  if (found == descriptors_.end())
    throw InputError("{} was not created by {}Create, or it was destroyed", argument.text, getFunctionPrefix(kind));
  if (found->second.kind != kind)
    throw InputError("{} is a {}_t, but a {}_t is needed here", argument.text, getFunctionPrefix(found->second.kind),
                     getFunctionPrefix(kind));
  return &found->second;
}

void LtDescriptorTable::createDescriptor(const Statement& statement, LtDescriptor kind) {
  const std::span<const int> codes = getCreatedAttributes(kind);
  requireArgumentCount(statement, std::ssize(codes) + 1);
  Descriptor descriptor{kind, {}, statement.span};
  for (std::size_t i = 0; i < codes.size(); ++i)
    descriptor.attributes[codes[i]] = {evaluator_.evaluate(statement.args[i + 1]), statement.args[i + 1].span};
  descriptors_.insert_or_assign(getAddressedVariable(statement.args[0], statement.name).text, std::move(descriptor));
}

Index LtDescriptorTable::evaluateSize(const Expr& expr) const {
  const bool isOfVariable = expr.text == "sizeof" && expr.args.size() == 1 && expr.args[0].kind == Expr::Kind::name;
  return isOfVariable ? evaluator_.traceName(expr.args[0]).size : evaluator_.evaluate(expr).integer;
}

void LtDescriptorTable::setAttribute(const Statement& statement, LtDescriptor kind) {
  requireArgumentCount(statement, 4);
  if (findDescriptor(statement.args[0], kind) == nullptr) throw InputError("{} is given NULL", statement.name);
  const LtAttribute& attribute = getAttributeByName(statement.args[1].text, kind);
  if (attribute.role == LtAttribute::Role::ignored) return;
  const Expr& variable = getAddressedVariable(statement.args[2], statement.name);
  const SourcedValue value = evaluator_.traceName(variable);
  if (const Index size = evaluateSize(statement.args[3]); size != attribute.size)
    throw InputError("{} takes {}, but is given {}", attribute.name, formatCount(attribute.size, "byte"), size);
  if (value.size < attribute.size)
    throw InputError("{} takes {}, but {} has only {}", attribute.name, formatCount(attribute.size, "byte"),
                     variable.text, value.size);
  if (attribute.role == LtAttribute::Role::unsupported &&
      (value.value.integer != attribute.defaultValue || value.value.buffer >= 0))
    throw InputError("{} is not modelled, other than at its default value", attribute.name);
  Descriptor& descriptor = descriptors_.at(statement.args[0].text);
  descriptor.attributes[attribute.code] = value;
  descriptor.lastStatement = statement.span;
}

}  // namespace blascope
