#include "engine/output/codegen/c_expressions.h"

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/c_syntax.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/model/case/buffer_init.h"
#include "engine/output/codegen/c_code.h"

namespace blascope {
namespace {

constexpr Index maxListedValueCount = Index{1} << 18;

std::string formatCValue(Complex value) {
  return value.imag() == 0 ? formatCNumber(value.real())
                           : fmt::format("Number({}, {})", formatCNumber(value.real()), formatCNumber(value.imag()));
}

std::string generateValueTable(const ResolvedCase& resolved, int operand) {
  const ResolvedOperand& storage = resolved.operands[operand];
  const Shape& shape = storage.view.shape;
  if (shape.getElementCount() > maxListedValueCount)
    throw InputError("{} has {} values, and a program lists at most {}; give it smaller sizes or a random fill",
                     storage.name, formatInteger(shape.getElementCount()), formatInteger(maxListedValueCount));
  const Matrix matrix = makeFullMatrix(resolved, operand, {});
  std::string text = "static const Number cells[] = {";
  const Index valuesPerLine = shape.cols > 1 && shape.cols <= 16 ? shape.cols : 8;
  for (Index i = 0; i < shape.getElementCount(); ++i) {
    const Complex value = matrix.at({i / shape.cols / shape.rows, i / shape.cols % shape.rows, i % shape.cols});
    const Complex shortestValue = parseNumber(formatNumber(value, storage.view.type)).value_or(value);
    text += (i % valuesPerLine == 0 ? "\n      " : " ") +
            formatCValue(roundToType(storage.view.type, shortestValue) == value ? shortestValue : value) + ",";
  }
  return fmt::format("{}{}}};\n  return cells[(b * {} + i) * {} + j];", text, shape.empty() ? "0" : "", shape.rows,
                     shape.cols);
}

/// Generates a fill's formula, in which all numbers are real. Empty if C++ would interpret it differently.
std::optional<std::string> generateRealExpression(const Expr& expr, const SizeValues& sizes) {
  std::vector<std::string> args;
  for (const Expr& arg : expr.args) {
    const auto text = generateRealExpression(arg, sizes);
    if (!text) return std::nullopt;
    args.push_back(*text);
  }
  const auto number = expr.kind == Expr::Kind::number ? parseNumber(expr.text) : std::nullopt;
  if (number && number->imag() == 0) return fmt::format("double({})", formatCNumber(number->real()));
  if (expr.kind == Expr::Kind::name)
    return fmt::format("double({})", expr.text == "i" || expr.text == "j" || expr.text == "b"
                                         ? expr.text
                                         : std::to_string(sizes.at(expr.text)));
  if (expr.kind == Expr::Kind::binary)
    return fmt::format(fmt::runtime(expr.text == "%" ? "std::fmod({0}, {2})" : "double({0} {1} {2})"), args[0],
                       expr.text, args[1]);
  if (expr.kind == Expr::Kind::unary && expr.text == "-") return "(-" + args[0] + ")";
  if (expr.kind == Expr::Kind::cast && (expr.text == "float" || expr.text == "double"))
    return fmt::format("{}({})", expr.text, args[0]);
  if (expr.kind == Expr::Kind::conditional) return fmt::format("({} ? {} : {})", args[0], args[1], args[2]);
  return std::nullopt;
}

/// Generates the fills that large cases use; other fills are written as a value table.
std::optional<std::string> generateFillExpression(const ResolvedCase& resolved, int operand, HelperNames& helpers) {
  const std::string& fill = resolved.source.operands[operand].fill;
  const View& view = resolved.operands[operand].view;
  const std::string linearIndex = fmt::format("(b * {} + i) * {} + j", view.shape.rows, view.shape.cols);
  if (const auto constant = parseNumber(fill)) return formatCValue(*constant);
  if (fill == "ramp") return linearIndex + " + 1";
  if (fill == "identity") return "i == j";
  const auto generateRandom = [&](int component, bool isIntegral) {
    helpers.insert("random");
    const std::string bits =
        fmt::format("bits({:#x}, 2 * ({}){})", computeOperandSeed(resolved.names[operand], resolved.source.seed),
                    linearIndex, component == 1 ? " + 1" : "");
    return isIntegral
               ? fmt::format("double({} % 9) - 4", bits)
               : fmt::format("uniform({}, {:a})", bits, isFloat8(view.type) ? 1 : 1 - getTraits(view.type).roundoff);
  };
  const auto generateComponent = [&](int index) -> std::string {
    const std::string value = generateRandom(index, fill == "integers" || isInteger(view.type));
    if (fill != "well-conditioned") return fill == "positive" ? "std::abs(" + value + ")" : value;
    return fmt::format("i != j ? {0} / (2 * std::sqrt({1}.0))\n      : {2}{0} / {3}", value,
                       std::max(view.shape.rows, view.shape.cols), index == 0 ? "1.5 + " : "", index == 0 ? 2 : 4);
  };
  if (fill == "random" || fill == "integers" || fill == "positive" ||
      (fill == "well-conditioned" && !isInteger(view.type)))
    return isComplex(view.type) ? fmt::format("Number({},\n      {})", generateComponent(0), generateComponent(1))
                                : generateComponent(0);
  return isNamedFill(fill) || fill.empty() ? std::nullopt
                                           : generateRealExpression(parseExpression(fill, "fill"), resolved.sizes);
}

/// The statements that make the Value of a real function from its argument `x`, whose errors are proportional to
/// `scale`.
std::string_view getFunctionBody(Formula::Op op) {
  using Op = Formula::Op;
  switch (op) {
    case Op::exp: return "return Value(std::exp(x), std::exp(x) * scale);";
    case Op::log: return "return Value(std::log(x), scale / x);";
    case Op::sqrt: return "return Value(std::sqrt(x), scale / std::sqrt(x));";
    case Op::tanh: return "return Value(std::tanh(x), 1 + scale);";
    case Op::sigmoid: return "return Value(1 / (1 + std::exp(-x)), 1 + scale);";
    case Op::relu: return "return Value(x < 0 ? 0 : x, scale);";
    case Op::geluErf: return "return Value(x * normalCdf(x), scale);";
    case Op::geluTanh: return "return Value(x * tanhCdf(x), scale);";
    case Op::reluDerivative: return "return Value(x > 0, scale / std::abs(x));";
    case Op::geluErfDerivative: return "return Value(normalCdf(x) + x * normalDensity(x), 1 + scale);";
    default: return "return Value(tanhCdf(x) + x * tanhDensity(x), 1 + scale);";
  }
}

class FormulaWriter {
 public:
  FormulaWriter(const ResolvedCase& resolved, HelperNames& helpers, std::string& prelude)
      : resolved_(resolved), shapes_(resolved.getShapes()), helpers_(helpers), prelude_(prelude) {}

  std::string generateElement(const Formula& formula, std::string i, std::string j) {
    using Op = Formula::Op;
    const Shape shape = getShape(formula);
    if (shape.rows == 1) i = "0";
    if (shape.cols == 1) j = "0";
    const auto generateArgument = [&](int index) { return generateElement(formula.args[index], i, j); };
    const Shape firstShape = formula.args.empty() ? Shape() : getShape(formula.args[0]);
    switch (formula.op) {
      case Op::symbol:
        return fmt::format("{}_value({}, {}, {})", resolved_.names[formula.symbol], shape.batch == 1 ? "0" : "b", i, j);
      case Op::number: return fmt::format("Value({})", formatCValue(formula.value));
      case Op::add: return fmt::format("({} + {})", generateArgument(0), generateArgument(1));
      case Op::elementwise: return generateArgument(0) + " * " + generateArgument(1);
      case Op::transpose: return generateElement(formula.args[0], j, i);
      case Op::conj: return formatApplication("conjugate", generateArgument(0));
      case Op::real: return formatApplication("std::real", generateArgument(0));
      case Op::imag: return formatApplication("std::imag", generateArgument(0));
      case Op::abs: return formatApplication("std::abs", generateArgument(0));
      case Op::product:
        if (firstShape.isScalar() || getShape(formula.args[1]).isScalar())
          return generateArgument(0) + " * " + generateArgument(1);
        break;
      case Op::solveLeft:
      case Op::solveRight: return generateSolve(formula, i, j);
      case Op::diag:
        if (firstShape.rows != 1 && firstShape.cols != 1) return generateElement(formula.args[0], i, i);
        return fmt::format("({} == {} ? {} : Value())", i, j, generateElement(formula.args[0], i, i));
      case Op::divide: return fmt::format("({} / ({}))", generateArgument(0), generateArgument(1));
      case Op::identity: return fmt::format("Value({} == {})", i, j);
      case Op::block:
        return generateElement(formula.args[0], fmt::format("({} + {})", i, formula.rows.begin),
                               fmt::format("({} + {})", j, formula.cols.begin));
      case Op::algorithm: return generateAlgorithm(formula, i, j);
      case Op::blockScale:
      case Op::applyMask: return generateCompactOperator(formula, i, j);
      default: break;
    }
    if (formula.getClass() == OperatorClass::function) {
      helpers_.insert("function");
      return fmt::format("applyFunction({}, [](double x, double scale) {{ {} }})", generateArgument(0),
                         getFunctionBody(formula.op));
    }
    const bool isSoftmax = formula.op == Op::softmax;
    if (isSoftmax) helpers_.insert("softmax");
    const std::string values = fmt::format(
        "evaluate<Value>({}, [&](Index b, Index i, Index j) {{\n    return {};\n  }})", formatShapeLiteral(shape),
        isSoftmax ? generateElement(formula.args[0], "i", "j") : formatReduction(formula));
    return fmt::format("{}({}, {}, {})", declareTable(isSoftmax ? "softmax(" + values + ")" : values),
                       shape.batch == 1 ? "0" : "b", i, j);
  }

 private:
  /// Element (i, j) of blockscale() or applymask().
  std::string generateCompactOperator(const Formula& formula, const std::string& i, const std::string& j) {
    const auto divideIndex = [](const std::string& index, Index divisor) {
      return divisor == 1 ? index : fmt::format("({} / {})", index, divisor);
    };
    const std::string value = generateElement(formula.args[0], i, j);
    if (formula.op == Formula::Op::applyMask)
      return fmt::format("(int(std::real(({}).number)) >> {} % 8 & 1 ? {} : Value())",
                         generateElement(formula.args[1], divideIndex(i, maskRowsPerByte), j), i, value);
    const Shape shape = getShape(formula), scales = getShape(formula.args[1]);
    return value + " * " +
           generateElement(formula.args[1], divideIndex(i, scales.rows == shape.rows ? 1 : scaleBlockSize),
                           divideIndex(j, scales.cols == shape.cols ? 1 : scaleBlockSize));
  }

  Shape getShape(const Formula& formula) const { return computeShape(formula, shapes_, resolved_.names); }

  std::string formatApplication(std::string_view function, const std::string& argument) {
    helpers_.insert("apply");
    return fmt::format("applyTo({}, [](Number x) {{ return {}(x); }})", argument, function);
  }

  /// Returns the table's name. A table keeps a nested sum from being computed again for each use.
  std::string declareTable(const std::string& initializer) {
    const std::string name = fmt::format("table{}", std::ranges::count(prelude_, '\n'));
    prelude_ += fmt::format("  const auto {} = {};\n", name, initializer);
    return name;
  }

  /// Element (b, i, j) of a matrix product, a reduction or a mask.
  std::string formatReduction(const Formula& formula) {
    using Op = Formula::Op;
    const Formula& operand = formula.args[0];
    const Shape shape = getShape(operand);
    const auto reduce = [&](const std::string& helper, Index count, const std::string& term) {
      helpers_.insert(helper);
      return fmt::format("{}({}, [&](Index p) {{ return {}; }})", helper, count, term);
    };
    if (formula.op == Op::product)
      return reduce("sum", shape.cols,
                    generateElement(operand, "i", "p") + " * " + generateElement(formula.args[1], "p", "j"));
    if (formula.op == Op::batchMax)
      return reduce("maximum", shape.batch,
                    fmt::format("[&](Index b) {{ return {}; }}(p)", generateElement(operand, "i", "j")));
    if (formula.op == Op::reluMask)
      return fmt::format("Value((signed char)std::real({}.number))",
                         reduce("sum", maskRowsPerByte,
                                fmt::format("Value((8 * i + p < {} && std::real(({}).number) >= 0) << p)", shape.rows,
                                            generateElement(operand, "(8 * i + p)", "j"))));
    if (formula.getClass() == OperatorClass::rowReduction)
      return reduce(formula.op == Op::rowMax ? "maximum" : "sum", shape.cols, generateElement(operand, "i", "p")) +
             (formula.op == Op::rowMean ? fmt::format(" / Value({})", shape.cols) : "");
    const std::string element = generateElement(operand, shape.cols == 1 ? "p" : fmt::format("p / {}", shape.cols),
                                                fmt::format("p % {}", shape.cols));
    const Index count = shape.rows * shape.cols;
    if (formula.op == Op::sum || formula.op == Op::max)
      return reduce(formula.op == Op::sum ? "sum" : "maximum", count, element);
    if (formula.op == Op::norm)
      return fmt::format("Value(std::sqrt({}.number))",
                         reduce("sum", count, fmt::format("Value(std::norm(({}).number))", element)));
    return reduce("largest", count,
                  fmt::format("{}std::real(({}).number)", formula.op == Op::argmin ? "-" : "", element));
  }

  std::string generateAlgorithm(const Formula& formula, const std::string& i, const std::string& j) {
    std::vector<std::string> arguments;
    for (const Formula& arg : formula.args)
      arguments.push_back(fmt::format("evaluate<Value>({}, [&](Index b, Index i, Index j) {{ return {}; }})",
                                      formatShapeLiteral(getShape(arg)), generateElement(arg, "i", "j")));
    helpers_.insert("algorithm");
    const Shape shape = getShape(formula);
    const std::string table =
        declareTable(fmt::format("applyAlgorithm({}, dense::{}, {{\n      {}}})", formatShapeLiteral(shape),
                                 formula.function->algorithmName, joinStrings(arguments, ",\n      ")));
    return fmt::format("{}({}, {}, {})", table, shape.batch == 1 ? "0" : "b", i, j);
  }

  std::string generateSolve(const Formula& formula, const std::string& i, const std::string& j) {
    const bool isLeftSolve = formula.op == Formula::Op::solveLeft;
    const Formula& matrix = formula.args[isLeftSolve ? 0 : 1];
    const Formula& rhs = formula.args[isLeftSolve ? 1 : 0];
    if (getShape(matrix).isScalar())
      return fmt::format("{} * Value(1.0 / ({}).number)", generateElement(rhs, i, j), generateElement(matrix, i, j));
    const Shape shape = isLeftSolve ? getShape(formula) : getShape(formula).getTransposed();
    const auto generateAccessor = [&](const Formula& source) {
      return fmt::format("[&](Index b, Index i, Index j) {{ return {}; }}",
                         generateElement(source, isLeftSolve ? "i" : "j", isLeftSolve ? "j" : "i"));
    };
    const std::string arguments = fmt::format("{}, {}, {},\n      {},\n      {}", shape.batch, shape.rows, shape.cols,
                                              generateAccessor(matrix), generateAccessor(rhs));
    helpers_.insert("solve");
    return fmt::format("{}({}, {}, {})", declareTable(fmt::format("solve({})", arguments)),
                       shape.batch == 1 ? "0" : "b", isLeftSolve ? i : j, isLeftSolve ? j : i);
  }

  const ResolvedCase& resolved_;
  std::vector<Shape> shapes_;
  HelperNames& helpers_;
  std::string& prelude_;
};

}  // namespace

std::string generateValueStatements(const ResolvedCase& resolved, int operand, bool allowsSigns, HelperNames& helpers) {
  const ResolvedOperand& storage = resolved.operands[operand];
  if (!storage.isInitialized) return "return NAN;";
  const auto fill = resolved.source.operands[operand].elementEdits.empty()
                        ? generateFillExpression(resolved, operand, helpers)
                        : std::nullopt;
  std::string text;
  if (storage.nonzero.below < storage.view.shape.rows)
    text += fmt::format("if (i - j > {}) return 0;\n  ", storage.nonzero.below);
  if (storage.nonzero.above < storage.view.shape.cols)
    text += fmt::format("if (j - i > {}) return 0;\n  ", storage.nonzero.above);
  if (isUnit(storage.structure)) text += "if (i == j) return 1;\n  ";
  const bool isHermitian = storage.structure == Structure::hermitian;
  if (isMirrored(storage.structure))
    text += fmt::format("if (j > i) return {}({}_exact(b, j, i));\n  ", isHermitian ? "conjugate" : "", storage.name);
  if (allowsSigns) {
    helpers.insert("random");
    text += fmt::format("if (usesSigns) return bits({:#x}, (b * {} + i) * {} + j) % 2 ? 1 : -1;\n  ",
                        computeOperandSeed(storage.name, resolved.source.seed + 1), storage.view.shape.rows,
                        storage.view.shape.cols);
  }
  if (!fill) return text + generateValueTable(resolved, operand);
  if (isHermitian) text += fmt::format("if (i == j) return std::real(Number({}));\n  ", *fill);
  return text + "return " + *fill + ";";
}

std::string formatShapeLiteral(const Shape& shape) {
  return fmt::format("{{{}, {}, {}}}", shape.batch, shape.rows, shape.cols);
}

std::string generateFormulaExpression(const ResolvedCase& resolved, const Formula& formula, HelperNames& helpers,
                                      std::string& prelude) {
  return FormulaWriter(resolved, helpers, prelude).generateElement(formula, "i", "j");
}

}  // namespace blascope
