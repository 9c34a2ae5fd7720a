#include "engine/model/kernel/signature.h"

#include <cxxabi.h>

#include <cstring>
#include <memory>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

std::string removeQualifiers(std::string_view type) {
  std::string result(type);
  for (const std::string_view qualifier : {" const", " volatile", " restrict"})
    for (std::size_t position = 0; (position = result.find(qualifier)) != std::string::npos;)
      result.erase(position, qualifier.size());
  if (result.starts_with("cuda::std::") && result.contains("::complex<"))
    return (result.contains("<float>") ? "float2" : "double2") + result.substr(result.rfind('>') + 1);
  return result;
}

ArgumentBytes packArgument(const CValue& argument, const std::string& type, std::span<std::byte* const> bases) {
  ArgumentBytes bytes{};
  const auto storeWord = [&](auto word) {
    std::memcpy(bytes.data(), &word, sizeof word);
    return bytes;
  };
  const bool isPointerArgument = argument.kind == CValue::Kind::pointer;
  if (type.ends_with('*')) {
    if (isPointerArgument)
      return argument.buffer < 0 || bases.empty() ? bytes : storeWord(bases[argument.buffer] + argument.integer);
    if (argument.kind == CValue::Kind::integer && argument.integer == 0 && !argument.isAddressTaken) return bytes;
    throw InputError("it takes an operand, not {}", argument.isAddressTaken ? "a host variable's address" : "a number");
  }
  if (isPointerArgument) throw InputError("it takes a number, not an operand");
  if (type == "bool") return storeWord(argument.toNumber() != 0.0);
  const auto cType = findCTypeByName(type.ends_with("short") ? "int" : type);
  if (!cType) throw InputError("code can pass only numbers and operands");
  if (argument.toNumber().imag() != 0 && !isComplex(cType->element)) throw InputError("it must be real");
  const CValue value = convertToCType(*cType, argument);
  if (value.kind == CValue::Kind::integer) return storeWord(value.integer);  // The GPU reads its low bytes.
  storeElement(cType->element, value.number, bytes.data());
  return bytes;
}

}  // namespace

std::string demangleSymbol(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? demangled.get() : "";
}

Signature parseSignature(const std::string& mangled) {
  const std::string text = demangleSymbol(mangled);
  const std::size_t openIndex = text.find("(*)(");
  if (openIndex == std::string::npos) throw InputError("its parameters cannot be read from {}", mangled);
  return parseParameterTypes(std::string_view(text).substr(openIndex + 4));
}

Signature parseParameterTypes(std::string_view text) {
  Signature types;
  std::string type;
  int depth = 0;
  for (const char c : text) {
    depth += (c == '(' || c == '<' ? 1 : 0) - (c == ')' || c == '>' ? 1 : 0);
    if (depth > 0 || (depth == 0 && c != ',')) {
      type += c;
      continue;
    }
    if (!type.empty()) types.emplace_back(trimWhitespace(type));
    if (depth < 0) break;
    type.clear();
  }
  return types;
}

std::optional<ElementType> findPointeeType(std::string_view parameter) {
  const std::string type = removeQualifiers(parameter);
  const auto cType = findCTypeByName(type);
  // These types denote raw bytes, or pairs of any kind.
  if (!cType || cType->pointerDepth != 1 || cType->element == ElementType::i8 || isComplex(cType->element)) return {};
  return cType->element;
}

std::vector<ArgumentBytes> packArguments(const Launch& launch, const Signature& signature,
                                         std::span<std::byte* const> bases) {
  if (launch.arguments.size() != signature.size())
    throw InputError("{} takes {} ({}), not {}", launch.name, formatCount(std::ssize(signature), "argument"),
                     joinStrings(signature, ", "), launch.arguments.size());
  std::vector<ArgumentBytes> packed;
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const bool isArrayPointer = signature[i].contains("(*)");
    try {
      packed.push_back(
          packArgument(launch.arguments[i], isArrayPointer ? "void*" : removeQualifiers(signature[i]), bases));
    } catch (const InputError& error) {
      throw InputError("parameter {} of {} is {}: {}", i + 1, launch.name, signature[i], error.what());
    }
  }
  return packed;
}

}  // namespace blascope
