#include "engine/math/expression/c_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

using ValueKind = CValue::Kind;

CValue requireInteger(const CValue& value, std::string_view description) {
  if (value.kind != ValueKind::integer) throw InputError("{} must be an integer", description);
  return value;
}

/// Wraps `bits` into the type, and records `exact` if that changes the value.
CValue makeInteger(ElementType type, bool isUnsigned, std::uint64_t bits, long double exact) {
  CValue value{.type = type, .isUnsigned = isUnsigned, .integer = static_cast<Index>(bits)};
  if (type == ElementType::i32)
    value.integer = isUnsigned ? Index{static_cast<std::uint32_t>(bits)} : Index{static_cast<std::int32_t>(bits)};
  // Unsigned arithmetic wraps by design, as in `-1u`; a size that exceeds the type's range is still an error.
  if (exact != value.integer && (!isUnsigned || exact > 0)) value.valueBeforeOverflow = static_cast<double>(exact);
  return value;
}

CValue parseLiteral(std::string text) {
  std::erase(text, '\'');
  const std::string lower = toLowercase(text);
  const bool isHex = lower.starts_with("0x");
  const std::size_t digitsEnd = lower.find_last_not_of("ul") + 1;
  Index integer = 0;
  const int base = isHex ? 16 : (lower[0] == '0' ? 8 : 10);
  const auto [end, error] = std::from_chars(lower.data() + (isHex ? 2 : 0), lower.data() + digitsEnd, integer, base);
  if (end == lower.data() + digitsEnd) {
    if (error != std::errc()) throw InputError("{} does not fit in 64 bits", text);
    CValue value = CValue::fromInteger(integer);
    if (lower.find('l', digitsEnd) != std::string::npos) value.type = ElementType::i64;
    value.isUnsigned = lower.find('u', digitsEnd) != std::string::npos;
    return value;
  }
  const bool isSinglePrecision = lower.ends_with('f');
  const auto number = parseNumber(std::string_view(lower).substr(0, lower.size() - (isSinglePrecision ? 1 : 0)));
  if (!number) throw InputError("'{}' is not a number", text);
  if (lower.ends_with('i') || lower.ends_with('j')) return CValue::fromNumber(*number, ElementType::cf64);
  return CValue::fromNumber(*number, isSinglePrecision ? ElementType::f32 : ElementType::f64);
}

template <class T>
std::optional<bool> evaluateComparison(std::string_view symbol, T a, T b) {
  if (symbol == "<") return a < b;
  if (symbol == ">") return a > b;
  if (symbol == "<=") return a <= b;
  if (symbol == ">=") return a >= b;
  if (symbol == "==") return a == b;
  if (symbol == "!=") return a != b;
  if (symbol == "&&") return a != 0 && b != 0;
  if (symbol == "||") return a != 0 || b != 0;
  return std::nullopt;
}

CValue applyIntegerOperator(std::string_view symbol, const CValue& a, const CValue& b) {
  const bool isShift = symbol == "<<" || symbol == ">>";
  const ElementType type =
      a.type == ElementType::i64 || (b.type == ElementType::i64 && !isShift) ? ElementType::i64 : ElementType::i32;
  const bool isUnsigned = (a.isUnsigned && a.type == type) || (b.isUnsigned && b.type == type && !isShift);
  const auto x = static_cast<std::uint64_t>(a.integer);
  const auto y = static_cast<std::uint64_t>(b.integer);
  const long double left = a.integer;
  const auto makeExact = [&](Index value) { return makeInteger(type, isUnsigned, value, value); };
  if (isShift && y > 62) throw InputError("a shift by {} bits", b.integer);
  if (symbol == "+") return makeInteger(type, isUnsigned, x + y, left + b.integer);
  if (symbol == "-") return makeInteger(type, isUnsigned, x - y, left - b.integer);
  if (symbol == "*") return makeInteger(type, isUnsigned, x * y, left * b.integer);
  if (symbol == "<<") return makeInteger(type, isUnsigned, x << y, std::ldexp(left, static_cast<int>(y)));
  if (symbol == ">>") return makeExact(a.integer >> y);
  if (symbol == "&") return makeExact(a.integer & b.integer);
  if (symbol == "|") return makeExact(a.integer | b.integer);
  if (symbol == "^") return makeExact(a.integer ^ b.integer);
  if (b.integer == 0) throw InputError("division by zero");
  if (b.integer == -1) return symbol == "/" ? makeInteger(type, isUnsigned, -x, -left) : makeExact(0);
  return makeExact(symbol == "/" ? a.integer / b.integer : a.integer % b.integer);
}

CValue applyFloatOperator(std::string_view symbol, const CValue& a, const CValue& b) {
  const auto isDouble = [](const CValue& v) { return getTraits(v.type).component == ElementType::f64; };
  const bool complex = isComplex(a.type) || isComplex(b.type);
  const ElementType type = isDouble(a) || isDouble(b) ? (complex ? ElementType::cf64 : ElementType::f64)
                                                      : (complex ? ElementType::cf32 : ElementType::f32);
  const Complex x = a.toNumber();
  const Complex y = b.toNumber();
  if (symbol == "+") return CValue::fromNumber(x + y, type);
  if (symbol == "-") return CValue::fromNumber(x - y, type);
  if (symbol == "*") return CValue::fromNumber(complex ? x * y : x.real() * y.real(), type);
  if (symbol == "/") return CValue::fromNumber(complex ? x / y : x.real() / y.real(), type);
  if (symbol == "%" && !complex) return CValue::fromNumber(std::fmod(x.real(), y.real()), type);
  throw InputError("'{}' needs integers", symbol);
}

CValue offsetPointer(std::string_view symbol, CValue pointer, const CValue& count) {
  if (symbol != "+" && symbol != "-") throw InputError("'{}' cannot take a pointer", symbol);
  const long double bytes =
      static_cast<long double>(requireInteger(count, "a pointer's offset").integer) * getElementSize(pointer.type);
  pointer.integer =
      static_cast<Index>(std::clamp(pointer.integer + (symbol == "+" ? bytes : -bytes), -0x1p58L, 0x1p58L));
  return pointer;
}

CValue applyBinaryOperator(std::string_view symbol, const CValue& a, const CValue& b) {
  CValue value;
  if (a.kind == ValueKind::pointer)
    value = offsetPointer(symbol, a, b);
  else if (b.kind == ValueKind::pointer)
    value = offsetPointer(symbol == "+" ? symbol : "a difference", b, a);
  else if (const auto comparison = evaluateComparison(symbol, a.toNumber().real(), b.toNumber().real()))
    value = CValue::fromInteger(*comparison ? 1 : 0);
  else if (a.kind == ValueKind::integer && b.kind == ValueKind::integer)
    value = applyIntegerOperator(symbol, a, b);
  else
    value = applyFloatOperator(symbol, a, b);
  if (a.valueBeforeOverflow || b.valueBeforeOverflow)
    value.valueBeforeOverflow = a.valueBeforeOverflow ? a.valueBeforeOverflow : b.valueBeforeOverflow;
  return value;
}

CValue evaluateUnary(const Expr& expr, const NameLookup& lookup) {
  const Expr& operand = expr.args[0];
  if (expr.text == "&" && operand.kind == Expr::Kind::subscript)
    return applyBinaryOperator("+", evaluateC(operand.args[0], lookup), evaluateC(operand.args[1], lookup));
  CValue value = evaluateC(operand, lookup);
  if (expr.text == "&") value.isAddressTaken = operand.kind == Expr::Kind::name;
  if (expr.text == "&" || expr.text == "+") return value;
  if (expr.text == "-") return applyBinaryOperator("*", CValue::fromInteger(-1), value);
  if (expr.text == "!") return applyBinaryOperator("==", value, {});
  if (expr.text == "~") return applyBinaryOperator("^", value, CValue::fromInteger(-1));
  throw InputError("code cannot read through a pointer with '*'");
}

CType requireType(const std::string& name) {
  const auto type = findCTypeByName(name);
  if (!type) throw InputError("'{}' is not a type that code can use here", name);
  return *type;
}

CValue evaluateFunction(const Expr& expr, const NameLookup& lookup) {
  const std::string name = toLowercase(expr.text);
  if (name == "sizeof" && expr.args.size() == 1) {
    const Expr& operand = expr.args[0];
    const bool isElement =
        operand.kind == Expr::Kind::subscript || (operand.kind == Expr::Kind::unary && operand.text == "*");
    const CValue value = evaluateC(isElement ? operand.args[0] : operand, lookup);
    return {.type = ElementType::i64,
            .isUnsigned = true,
            .integer = value.kind == ValueKind::pointer && !isElement ? 8 : getElementSize(value.type)};
  }
  std::vector<CValue> args;
  for (const Expr& arg : expr.args) args.push_back(evaluateC(arg, lookup));
  if (args.size() == 2) {
    const Complex pair(args[0].toNumber().real(), args[1].toNumber().real());
    if (name == "min") return args[pair.imag() < pair.real() ? 1 : 0];
    if (name == "max") return args[pair.imag() > pair.real() ? 1 : 0];
    if (name == "make_cudoublecomplex" || expr.kind == Expr::Kind::list)
      return CValue::fromNumber(pair, ElementType::cf64);
    if (name == "make_cucomplex" || name == "make_cufloatcomplex") return CValue::fromNumber(pair, ElementType::cf32);
  }
  if (args.size() == 1) {
    if (expr.kind == Expr::Kind::list) return args[0];
    if (name == "abs")
      return args[0].toNumber().real() < 0 ? applyBinaryOperator("*", CValue::fromInteger(-1), args[0]) : args[0];
    if (name.starts_with("__float2half")) return CValue::fromNumber(args[0].toNumber(), ElementType::f16);
    using Function = double (*)(double);
    static const std::map<std::string, Function> functions{{"sqrt", std::sqrt},  {"exp", std::exp}, {"log", std::log},
                                                           {"sin", std::sin},    {"cos", std::cos}, {"ceil", std::ceil},
                                                           {"floor", std::floor}};
    const bool isSinglePrecision = name.ends_with('f');
    if (const auto found = functions.find(name.substr(0, name.size() - (isSinglePrecision ? 1 : 0)));
        found != functions.end())
      return CValue::fromNumber(found->second(args[0].toNumber().real()),
                                isSinglePrecision ? ElementType::f32 : ElementType::f64);
  }
  throw InputError("{} with {} is not a function that code can use", expr.text,
                   formatCount(std::ssize(args), "argument"));
}

}  // namespace

CValue CValue::fromInteger(Index value) {
  return {.type = value == static_cast<std::int32_t>(value) ? ElementType::i32 : ElementType::i64, .integer = value};
}

CValue CValue::fromNumber(Complex value, ElementType type) {
  return {.kind = Kind::number, .type = type, .number = roundToType(type, value) + Complex()};  // Turns -0 into 0.
}

CValue CValue::fromPointer(int buffer, ElementType pointee) {
  return {.kind = Kind::pointer, .type = pointee, .buffer = buffer};
}

std::string formatCValue(const CValue& value) {
  return formatNumber(value.toNumber(), isInteger(value.type) ? ElementType::f64 : value.type);
}

std::optional<CType> findCTypeByName(std::string_view name) {
  using enum ElementType;
  static const auto types = [] {
    std::map<std::string_view, CType> table;
    const auto addNames = [&](CType type, std::initializer_list<std::string_view> names) {
      for (const std::string_view typeName : names) table.emplace(typeName, type);
    };
    addNames({i8}, {"void", "char", "signed char", "int8_t"});
    addNames({i8, true}, {"unsigned char", "uint8_t"});
    addNames({i32}, {"int", "signed", "int32_t", "cublasOperation_t", "cublasFillMode_t", "cublasSideMode_t",
                     "cublasDiagType_t", "cublasMath_t", "cublasPointerMode_t", "cublasComputeType_t",
                     "cublasGemmAlgo_t", "cudaDataType", "cudaDataType_t"});
    addNames({i32}, {"cublasLtOrder_t", "cublasLtBatchMode_t", "cublasLtEpilogue_t", "cublasLtPointerMode_t",
                     "cublasLtMatmulMatrixScale_t"});
    addNames({i32, true}, {"unsigned", "unsigned int", "uint32_t"});
    addNames({i64}, {"long", "long int", "long long", "long long int", "int64_t", "ptrdiff_t"});
    addNames({i64, true}, {"size_t", "uint64_t", "unsigned long", "unsigned long long"});
    addNames({f32}, {"float"});
    addNames({f64}, {"double"});
    addNames({f16}, {"half", "__half"});
    addNames({bf16}, {"__nv_bfloat16", "nv_bfloat16"});
    addNames({f8e4m3}, {"__nv_fp8_e4m3"});
    addNames({f8e5m2}, {"__nv_fp8_e5m2"});
    addNames({cf32}, {"cuComplex", "cuFloatComplex", "float2"});
    addNames({cf64}, {"cuDoubleComplex", "double2"});
    return table;
  }();
  const std::size_t length = name.find_last_not_of('*') + 1;
  const auto found = types.find(name.substr(0, length));
  if (found == types.end()) return std::nullopt;
  return CType{found->second.element, found->second.isUnsigned, static_cast<int>(name.size() - length)};
}

CValue convertToCType(const CType& type, const CValue& value) {
  CValue result = value;
  if (type.pointerDepth > 0) {
    if (value.kind == ValueKind::pointer) result.type = type.pointerDepth > 1 ? ElementType::i64 : type.element;
    return result;
  }
  if (value.kind == ValueKind::pointer) throw InputError("a pointer cannot become a number");
  if (!isInteger(type.element)) return CValue::fromNumber(value.toNumber(), type.element);
  const long double exact =
      value.kind == ValueKind::integer ? static_cast<long double>(value.integer) : std::trunc(value.number.real());
  if (!(std::abs(exact) < 0x1p63L)) throw InputError("{} does not fit in an integer", formatNumber(value.toNumber()));
  result = makeInteger(type.element == ElementType::i64 ? ElementType::i64 : ElementType::i32, type.isUnsigned,
                       static_cast<Index>(exact), exact);
  if (value.valueBeforeOverflow) result.valueBeforeOverflow = value.valueBeforeOverflow;
  return result;
}

CValue evaluateC(const Expr& expr, const NameLookup& lookup) {
  const auto evaluateArgument = [&](int index) { return evaluateC(expr.args[index], lookup); };
  switch (expr.kind) {
    case Expr::Kind::number: return parseLiteral(expr.text);
    case Expr::Kind::character: return CValue::fromInteger(expr.text[1]);
    case Expr::Kind::name: return lookup(expr.text);
    case Expr::Kind::unary: return evaluateUnary(expr, lookup);
    case Expr::Kind::binary: return applyBinaryOperator(expr.text, evaluateArgument(0), evaluateArgument(1));
    case Expr::Kind::conditional: return evaluateArgument(evaluateArgument(0).toNumber() != 0.0 ? 1 : 2);
    case Expr::Kind::cast: return convertToCType(requireType(expr.text), evaluateArgument(0));
    case Expr::Kind::list:
    case Expr::Kind::call: return evaluateFunction(expr, lookup);
    case Expr::Kind::sizeOf: {
      const CType type = requireType(expr.text);
      return {.type = ElementType::i64,
              .isUnsigned = true,
              .integer = type.pointerDepth > 0 ? 8 : getElementSize(type.element)};
    }
    case Expr::Kind::subscript: throw InputError("code cannot read an element; write &A[i] or A + i for its address");
    default: throw InputError("'{}' has no value that code can use", expr.text);
  }
}

}  // namespace blascope
