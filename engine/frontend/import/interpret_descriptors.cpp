// Follows cublasLt's descriptors, and records its calls. A descriptor's identity is a placeholder buffer.
#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/import/abstract_interpreter.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/lt_descriptors.h"

namespace blascope::frontend {
namespace {

std::optional<LtDescriptor> findDescriptorKind(std::string_view function) {
  for (const LtDescriptor kind : {LtDescriptor::matmul, LtDescriptor::transform, LtDescriptor::layout})
    if (function.starts_with(getFunctionPrefix(kind))) return kind;
  return std::nullopt;
}

ArgumentValue makeDefaultValue(const LtAttribute& attribute, ParamKind kind) {
  if (isPointer(kind)) return {.address = Address{}};
  const std::string_view name = isEnumeration(kind) ? getEnumeratorName(kind, attribute.defaultValue) : "";
  return {name.empty() ? makeLiteral(attribute.defaultValue) : makeName(std::string(name))};
}

/// The arrays that the call writes, as far as its epilogue is known.
std::vector<Param> listOutputs(const Family& family, Index epilogue) {
  using namespace cublas;
  if (!family.hasParam(Param::D)) return {Param::C};
  std::vector outputs{Param::D, Param::amaxD, Param::amaxAux};
  if ((epilogue & auxBit) != 0 && (epilogue & (reluBit | geluBit)) != 0) outputs.push_back(Param::aux);
  if ((epilogue & (biasGradientBit | biasGradientABit | biasGradientBBit)) != 0) outputs.push_back(Param::bias);
  return outputs;
}

}  // namespace

bool AbstractInterpreter::tryInterpretDescriptorCall(const Expr& call) {
  const auto kind = findDescriptorKind(call.text);
  if (!kind) return false;
  const std::span<const int> codes = getCreatedAttributes(*kind);
  const std::string_view verb = std::string_view(call.text).substr(getFunctionPrefix(*kind).size());
  if (isAnyOf(verb, {"Create", "Init"}) && call.args.size() == codes.size() + 1) {
    const std::size_t bufferCount = program_.buffers.size();
    allocateInto(call.args[0], {});
    if (program_.buffers.size() == bufferCount) return true;
    const int buffer = static_cast<int>(program_.buffers.size()) - 1;
    Descriptor descriptor;
    for (std::size_t i = 0; i < codes.size(); ++i) descriptor.values[codes[i]] = {evaluateNumber(call.args[i + 1])};
    descriptors_[buffer] = std::move(descriptor);
  } else if (verb == "SetAttribute" && call.args.size() == 4) {
    setAttribute(call.args);
  }
  return verb != "GetAttribute";
}

void AbstractInterpreter::setAttribute(const std::vector<Expr>& args) {
  const auto descriptor = descriptors_.find(evaluateAddress(args[0]).buffer);
  if (descriptor == descriptors_.end()) return;
  std::vector<ImportNote>& notes = descriptor->second.notes;
  const auto* const attribute = std::ranges::find(ltAttributes, args[1].text, &LtAttribute::name);
  const Expr* buffer = &args[2];
  while (buffer->kind == Expr::Kind::cast) buffer = buffer->args.data();
  if (attribute == ltAttributes.end() || buffer->kind != Expr::Kind::unary || buffer->text != "&") {
    notes.push_back({ImportNote::Kind::unanalyzed, line_,
                     fmt::format("The value of {} is not followed, so it keeps its default.", formatExpr(args[1]))});
    return;
  }
  if (unknownBranchDepth_ > 0)
    notes.push_back({ImportNote::Kind::unanalyzed, line_,
                     fmt::format("The condition under which {} is set is assumed to hold.", attribute->name)});
  if (attribute->role == LtAttribute::Role::ignored) return;
  const Expr& value = buffer->args[0];
  const ArgumentValue argument = attribute->name.ends_with("_POINTER")
                                     ? ArgumentValue{.address = evaluateAddress(value)}
                                     : ArgumentValue{evaluateNumber(value)};
  descriptor->second.values[attribute->code] = argument;
  if (attribute->role == LtAttribute::Role::unsupported &&
      (argument.address ? argument.address->buffer >= 0
                        : program_.sizes.evaluateAsInteger(argument.number) != attribute->defaultValue))
    descriptor->second.unsupportedAttribute = attribute->name;
}

const AbstractInterpreter::Descriptor* AbstractInterpreter::findDescriptor(const Expr& argument) {
  static const Descriptor nullDescriptor;
  const int buffer = evaluateAddress(argument).buffer;
  const auto entry = descriptors_.find(buffer);
  return buffer < 0 ? &nullDescriptor : entry == descriptors_.end() ? nullptr : &entry->second;
}

void AbstractInterpreter::callCublasLt(const Expr& call, RoutineVariant variant) {
  const Family& family = *variant.routine->family;
  const auto skipCall = [&](const std::string& reason) {
    addNote(ImportNote::Kind::unchecked, fmt::format("{} {}, so it is left out.", call.text, reason));
  };
  const int argumentCount = variant.routine == &getLtMatmul() ? ltMatmulArgumentCount : ltTransformArgumentCount;
  if (std::ssize(call.args) != argumentCount)
    return skipCall(fmt::format("takes {} arguments, not {}", argumentCount, call.args.size()));
  Site site{.name = call.text,
            .handle = call.args[0].kind == Expr::Kind::name ? call.args[0].text : "handle",
            .line = line_,
            .variant = variant,
            .loops = loops_};
  for (const LtSource& source : getLtSources(family)) {
    const Expr& argument = call.args[source.argument];
    const LtAttribute* attribute = source.getAttribute();
    if (attribute == nullptr) {
      site.arguments.push_back({.address = evaluateAddress(argument)});
      continue;
    }
    const Descriptor* descriptor = findDescriptor(argument);
    if (descriptor == nullptr)
      return skipCall(
          fmt::format("uses the descriptor {}, whose creation the code does not show", formatExpr(argument)));
    if (!descriptor->unsupportedAttribute.empty())
      return skipCall(fmt::format("uses {}, which Blascope has no model of", descriptor->unsupportedAttribute));
    if (attribute->code == 0) site.notes.append_range(descriptor->notes);
    const auto entry = descriptor->values.find(attribute->code);
    ArgumentValue& value = site.arguments.emplace_back(
        entry != descriptor->values.end() ? entry->second : makeDefaultValue(*attribute, getParamKind(source.param)));
    if (value.address) recordUse(*value.address);
    if (!value.address && !isKnown(value.number))
      value.number = program_.sizes.defineUnknown(std::string(getName(source.param)), line_);
  }
  const int epilogueIndex = family.getParamIndex(Param::epilogue);
  std::vector<Address> outputs;
  for (const Param param : listOutputs(
           family,
           epilogueIndex < 0 ? 0 : program_.sizes.evaluateAsInteger(site.arguments[epilogueIndex].number).value_or(0)))
    if (const Address& output = *site.arguments[family.getParamIndex(param)].address; output.buffer >= 0)
      outputs.push_back(output);
  addCallSite(std::move(site), outputs);
}

}  // namespace blascope::frontend
