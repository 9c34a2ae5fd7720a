#include <algorithm>

#include "engine/analysis/check/tolerance.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/arithmetic.h"
#include "engine/output/codegen/c_code.h"
#include "engine/output/codegen/c_expressions.h"
#include "engine/output/codegen/export.h"
#include "engine/output/codegen/program_preamble.h"

namespace blascope {
namespace {

std::string_view getAlgorithmSource() {
  constexpr auto files = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "dense_algorithms.inc"
  });
  return files[0].second.substr(files[0].second.find("#include"));
}

/// Removes characters that would end a // comment. Text always follows it, so a trailing backslash is safe.
std::string formatCommentText(std::string_view text) {
  return std::string(trimWhitespace(replaceControlCharacters(text, "")));
}

/// Generates the storage index of element (b, i, j), or -1 if it is not stored.
std::string generateIndexExpression(const View& view) {
  std::string indexExpression =
      formatSum(formatProduct("i", std::to_string(view.rowStride)),
                view.shape.cols == 1 ? "0" : formatProduct("j", std::to_string(view.colStride)));
  if (view.packing != Packing::none) {
    const bool isColumnMajor = view.packing == Packing::columnMajor;
    const bool linesGrow = isColumnMajor ? view.stored.below <= 0 : view.stored.above <= 0;
    indexExpression = fmt::format(fmt::runtime(linesGrow ? "{0} + {1} * ({1} + 1) / 2" : "{0} + {1} * ({2} - {1}) / 2"),
                                  isColumnMajor ? "i" : "j", isColumnMajor ? "j" : "i", 2 * view.shape.rows - 1);
  }
  if (view.shape.batch > 1)
    indexExpression = formatSum(formatProduct("b", std::to_string(view.batchStride)), indexExpression);
  indexExpression = formatSum(indexExpression, std::to_string(view.origin / getElementSize(view.type)));
  return view.isFullyStored()
             ? indexExpression
             : fmt::format("i - j > {} || j - i > {} ? -1 : {}", std::min(view.stored.below, view.shape.rows),
                           std::min(view.stored.above, view.shape.cols), indexExpression);
}

/// Returns the kernel's source followed by an #undef for each of its macros.
std::string isolateKernelMacros(const std::string& kernel) {
  std::string text = std::string(trimWhitespace(kernel)) + "\n\n";
  for (TokenStream tokens(kernel, "kernel"); !tokens.isAtEnd();)
    if (tokens.consumeToken().text == "#" && tokens.acceptToken("define"))
      text += fmt::format("#undef {}\n", tokens.peekToken().text);
  return text;
}

/// Some instructions exist only on one architecture, which -arch=native does not select.
std::string_view selectArchitectureOption(std::string_view kernel) {
  if (kernel.contains("tcgen05.")) return "-gencode=arch=compute_100a,code=sm_100a";
  if (kernel.contains("wgmma.") || kernel.contains("setmaxnreg.")) return "-gencode=arch=compute_90a,code=sm_90a";
  return "-arch=native";
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const ResolvedCase& resolved)
      : resolved_(resolved),
        shapes_(resolved.getShapes()),
        formulas_(getSpecificationToCompute(resolved)),
        runsOnSigns_(std::ranges::any_of(formulas_, [this](const Assignment& output) { return mayHideTerm(output); }) &&
                     acceptsSigns()) {}

  std::string run() {
    std::string operands, setup, pointers, checks;
    std::vector<std::string> arguments;
    for (int i = 0; i < std::ssize(resolved_.operands); ++i) {
      const ResolvedOperand& operand = resolved_.operands[i];
      arguments.push_back(operand.name + "_data");
      if (!operand.pointers.empty()) {
        pointers += generatePointerArray(operand);
        continue;
      }
      operands += generateOperandFunctions(i);
      setup += fmt::format(
          "  const auto {1}_value = evaluate<Number>({2}, {1}_rounded);\n"
          "  {0}* {1}_data = upload<{0}>({1}_value, {1}_offset, {3}, {4}{5});\n",
          getCTypeName(operand), operand.name, formatShapeLiteral(operand.view.shape), operand.allocBytes,
          operand.uploadBytes, operand.memory == MemorySpace::host ? ", true" : "");
      checks += generateComparison(i);
    }
    if (resolved_.program.hasLaunches()) helpers_.insert("pointer");
    std::string text = generateHeader();
    if (helpers_.contains("algorithm")) text.append(getAlgorithmSource()).append("\n");
    text += "namespace check {\n";
    text.append(hasComplexValues() ? complexNumberPreamble : realNumberPreamble).append(programPreamble);
    for (const auto& [name, helper] : programHelpers)
      if (helpers_.contains(std::string(name))) text += helper;
    text += "}  // namespace check\n\n";
    if (!resolved_.source.kernel.empty()) text += isolateKernelMacros(resolved_.source.kernel);
    return text + generateCodeFunction() +
           fmt::format(R"(
namespace check {{
{}
Index countMismatches() {{
{}{}  ::run_code({});
  status(cudaGetLastError());
  status(cudaDeviceSynchronize());
{}  Index wrong = 0;
{}  return wrong;
}}
}}  // namespace check

int main(int argc, char**) {{
  check::printsValues = argc > 1;
  bool passed = check::countMismatches() == 0;
{}  std::puts(passed ? "PASSED" : "FAILED");
  return passed ? 0 : 1;
}}
)",
                       operands, setup, pointers, joinStrings(arguments, ", "), prelude_, checks,
                       runsOnSigns_ ? R"(  if (passed) {
    std::puts("Rounding could hide a wrong term, so the code runs again on inputs of 1 and -1.");
    check::status(cudaDeviceReset());
    check::usesSigns = true, check::printsValues = false;
    passed = check::countMismatches() == 0;
  }
)"
                                    : "");
  }

 private:
  static std::string_view getCTypeName(const ResolvedOperand& operand) {
    return operand.pointers.empty() ? getTraits(operand.view.type).cName : "void*";
  }

  /// False if inputs of 1 and -1 may leave a function's domain, tie, or saturate the output.
  bool acceptsSigns() const {
    return std::ranges::none_of(
               formulas_,
               [&](const Assignment& output) { return isFloat8(resolved_.operands[output.target].view.type); }) &&
           !anyNode(formulas_, [](const Formula& node) {
             return node.isSolve() || isAlgorithm(node) || node.isIndexReduction() ||
                    (isNonlinear(node) && node.op != Formula::Op::relu);
           });
  }

  bool usesLt() const {
    return std::ranges::any_of(resolved_.program.sites,
                               [](const CallSite& site) { return site.getFamily().usesDescriptors; });
  }

  bool hasComplexValues() const {
    return std::ranges::any_of(resolved_.operands, [](const auto& operand) { return isComplex(operand.view.type); }) ||
           anyNode(resolved_.specification, [](const Formula& node) { return node.value.imag() != 0; });
  }

  std::string generateHeader() const {
    const std::string title = formatCommentText(resolved_.source.title);
    return fmt::format(R"({}// Checks whether the code in run_code computes {}. Written by Blascope.
// Given any argument, it prints every output value too. Build it with:
//   nvcc -std=c++20 -O2 {} --expt-relaxed-constexpr -Xcompiler -fopenmp case.cu -lcublas{}
{}#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#include <vector>

)",
                       title.empty() ? "" : "// \"" + title + "\"\n", formatCommentText(resolved_.source.mean),
                       selectArchitectureOption(resolved_.source.kernel), usesLt() ? " -lcublasLt" : "",
                       usesLt() ? "#include <cublasLt.h>\n" : "");
  }

  std::string generateCodeFunction() const {
    const CCode code = generateCCode(resolved_, true);
    std::vector<std::string> parameters;
    for (const ResolvedOperand& operand : resolved_.operands)
      parameters.push_back(fmt::format("{}* {}", getCTypeName(operand), operand.name));
    std::string text = fmt::format("void run_code({}) {{\n", joinStrings(parameters, ", "));
    for (const std::string& size : resolved_.program.sizesUsed) {
      const Index value = resolved_.sizes.at(size);
      text += fmt::format("  const {} {} = {};\n", value == static_cast<int>(value) ? "int" : "long long", size, value);
    }
    for (const std::string& handle : code.handles)
      text += fmt::format("  cublasHandle_t {0};\n  check::status(cublasCreate(&{0}));\n", handle);
    for (const std::string& handle : code.ltHandles)
      text += fmt::format("  cublasLtHandle_t {0};\n  check::status(cublasLtCreate(&{0}));\n", handle);
    if (usesLt())  // Some of cublasLt's kernels need a workspace.
      text +=
          "  const size_t lt_workspace_bytes = 32 << 20;\n  void* lt_workspace;\n"
          "  check::status(cudaMalloc(&lt_workspace, lt_workspace_bytes));\n";
    text += "  {\n    ";  // The user's variables may shadow a size.
    for (const char c : trimWhitespace(code.statements)) text += c == '\n' ? "\n    " : std::string(1, c);
    return text + "\n  }\n}\n";
  }

  std::string generateOperandFunctions(int index) {
    const ResolvedOperand& operand = resolved_.operands[index];
    const std::string_view indexParameters = "(Index b, Index i, Index j)";
    std::string text = fmt::format("\nIndex {}_offset{} {{ return {}; }}\n", operand.name, indexParameters,
                                   generateIndexExpression(operand.view));
    if (!operand.isInitialized)
      return text + fmt::format("Number {}_rounded(Index, Index, Index) {{ return NAN; }}\n", operand.name);
    return text + fmt::format(
                      "Number {0}_exact{1} {{\n  {2}\n}}\nNumber {0}_rounded{1} {{ return "
                      "loaded(stored<{3}>({0}_exact(b, i, j))); }}\n",
                      operand.name, indexParameters,
                      generateValueStatements(resolved_, index,
                                              runsOnSigns_ && operand.isReadBySpecification && operand.rank > 0 &&
                                                  operand.view.hasDisjointStrides(),
                                              helpers_),
                      getCTypeName(operand));
  }

  std::string generatePointerArray(const ResolvedOperand& operand) {
    helpers_.insert("pointers");
    std::vector<std::string> entries;
    for (const Pointer& entry : operand.pointers)
      entries.push_back(entry.buffer < 0
                            ? "nullptr"
                            : fmt::format("(char*){}_data + {}", resolved_.names[entry.buffer], entry.offset));
    return fmt::format("  void** {}_data = pointers({{{}}}{});\n", operand.name, joinStrings(entries, ", "),
                       operand.memory == MemorySpace::host ? ", true" : "");
  }

  /// Returns the number of products in one element of `formula`.
  double countTerms(const Formula& formula) const {
    double termCount = 0;
    for (const Formula& arg : formula.args) termCount += countTerms(arg);
    if (formula.args.empty()) return 1;
    const Shape first = computeShape(formula.args[0], shapes_, resolved_.names);
    if (formula.op == Formula::Op::product || formula.op == Formula::Op::softmax ||
        formula.getClass() == OperatorClass::rowReduction)
      return termCount * static_cast<double>(first.cols);
    return formula.getClass() == OperatorClass::reduction ? termCount * static_cast<double>(first.rows * first.cols)
                                                          : termCount;
  }

  /// The coarsest arithmetic of the calls. A kernel is taken to sum in its output's type.
  Arithmetic getCoarsestArithmetic(ElementType output) const {
    Arithmetic coarsest{.accumulatorType =
                            resolved_.program.hasLaunches() ? getTraits(output).component : ElementType::f64};
    for (const Call& call : listActions<Call>(resolved_.program.steps)) {
      const Arithmetic arithmetic = getArithmetic(call);
      if (getTraits(arithmetic.accumulatorType).roundoff > getTraits(coarsest.accumulatorType).roundoff)
        coarsest.accumulatorType = arithmetic.accumulatorType;
      if (arithmetic.getInputRoundoff() > coarsest.getInputRoundoff()) coarsest.inputFormat = arithmetic.inputFormat;
      coarsest.float8SumLength = std::max(coarsest.float8SumLength, arithmetic.float8SumLength);
    }
    return coarsest;
  }

  /// The tolerance as a multiple of an element's largest term or partial sum. It is far tighter than the
  /// worst case, and correct calls meet it. With `sumsAreExact`, only scaling and storing round.
  double computeRounding(const Assignment& assignment, bool sumsAreExact) const {
    const ElementType output = resolved_.operands[assignment.target].view.type;
    if (isInteger(output)) return 0;
    const Arithmetic arithmetic = getCoarsestArithmetic(output);
    const double accumulatorRoundoff = getTraits(arithmetic.accumulatorType).roundoff;
    const double termCount = countTerms(assignment.value);
    // FP8 tensor cores truncate each term to about 13 bits of the running sum.
    const double accumulation = 8 * arithmetic.getInputRoundoff() + 4 * accumulatorRoundoff * std::sqrt(termCount) +
                                0x1p-13 * std::min(termCount, static_cast<double>(arithmetic.float8SumLength));
    // cublasLt's GELU uses the GPU's approximate tanh, or constants of nine digits in double precision.
    const bool hasLtGelu = usesLt() && anyNode(assignment.value, [](const Formula& node) {
                             return node.op == Formula::Op::geluTanh || node.op == Formula::Op::geluTanhDerivative;
                           });
    const double geluError = !hasLtGelu ? 0 : (arithmetic.accumulatorType == ElementType::f64 ? 1e-9 : 0x1p-11);
    const double conditioning =
        anyNode(assignment.value, &Formula::isSolve) || anyNode(assignment.value, isAlgorithm) ? 256 : 1;
    return std::min(
        std::max(0.1, 2 * getTraits(output).roundoff),
        (2 * getTraits(output).roundoff + 8 * accumulatorRoundoff + geluError + (sumsAreExact ? 0 : accumulation)) *
            conditioning);
  }

  /// True if the tolerance is over a thousandth of an average term.
  bool mayHideTerm(const Assignment& assignment) const {
    return computeRounding(assignment, false) * countTerms(assignment.value) > 1e-3;
  }

  /// True if the code only adds small integers when every input is 1 or -1.
  bool isExactOnSigns(const Formula& formula) const {
    return resolved_.program.countCalls() <= 1 && !anyNode(formula, [&](const Formula& node) {
             const bool keepsValues = node.symbol >= 0 && (resolved_.operands[node.symbol].rank == 0 ||
                                                           !resolved_.operands[node.symbol].view.hasDisjointStrides());
             return keepsValues || node.op == Formula::Op::rowMean || node.value != std::round(node.value.real()) ||
                    std::abs(node.value) > 16;
           });
  }

  std::string generateComparison(int index) {
    const ResolvedOperand& operand = resolved_.operands[index];
    const std::string prefix = fmt::format("  wrong += compare(\"{0}\", {0}_data, {0}_offset,", operand.name);
    const std::string_view padding =
        operand.view.isFullyStored() && operand.view.hasDisjointStrides() ? ", .checksPadding = true" : "";
    const auto assignment = std::find_if(formulas_.rbegin(), formulas_.rend(),
                                         [&](const Assignment& candidate) { return candidate.target == index; });
    if (assignment == formulas_.rend())  // An input must be unchanged.
      return operand.isInitialized ? fmt::format("{} {}_value, {{.copiedBytes = {}{}, .isInput = true}});\n", prefix,
                                                 operand.name, operand.uploadBytes, padding)
                                   : "";
    const Formula& formula = assignment->value;
    const bool readsUninitialized = anyNode(formula, [&](const Formula& node) {
      return node.symbol >= 0 && !resolved_.operands[node.symbol].isInitialized;
    });
    const Tolerance limits = isInteger(operand.view.type)
                                 ? Tolerance{}
                                 : computeSumTolerance(getCoarsestArithmetic(operand.view.type), operand.view.type,
                                                       countSummedTerms(formula, shapes_));
    std::string rounding = fmt::format("{:.2g}", computeRounding(*assignment, false));
    if (runsOnSigns_ && isExactOnSigns(formula))
      rounding = fmt::format("usesSigns ? {:.2g} : {}", computeRounding(*assignment, true), rounding);
    return fmt::format(
        "{}\n      evaluate<Value>({}, [&](Index b, Index i, Index j) {{ return {}; }}),\n"
        "      {{.copiedBytes = {}, .rounding = {}, .floor = {:.2g}, .rmsFraction = {}{}{}}});\n",
        prefix, formatShapeLiteral(operand.view.shape),
        generateFormulaExpression(resolved_, formula, helpers_, prelude_), operand.downloadBytes, rounding,
        limits.floor, limits.capFraction, padding, readsUninitialized ? ", .readsUninitialized = true" : "");
  }

  const ResolvedCase& resolved_;
  std::vector<Shape> shapes_;
  std::vector<Assignment> formulas_;
  bool runsOnSigns_;  ///< The program runs the code a second time, on inputs of 1 and -1.
  HelperNames helpers_;
  std::string prelude_;
};

}  // namespace

std::string generateProgram(const ResolvedCase& resolved) { return ProgramWriter(resolved).run(); }

}  // namespace blascope
