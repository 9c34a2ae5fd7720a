#include "tests/support/accuracy.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "engine/analysis/synthesis/operation.h"
#include "engine/model/case/case_file.h"
#include "tests/support/random_algorithm_input.h"

namespace blascope {
namespace {

std::string_view getDataTypeName(std::string_view type) {
  return getEnumeratorName(ParamKind::dataType, toCudaDataType(findElementTypeByName(type).value_or(ElementType::f32)));
}

/// `allowInaccurate` accepts `inaccurate`, but only if the result has a large error against the reference.
void expectNoFalsePositive(Checker& checker, const Case& source, const std::string& label, bool allowInaccurate) {
  const CheckResultPtr outcome = checker.check(source);
  if (outcome->verdict == Verdict::match) return;
  const Comparison& output = outcome->outputs.at(0);
  const ElementIndex& worstElement = output.worstElement;
  const std::string description =
      fmt::format("{}: {} Relative error {:.3g}; {:.9g} for {:.9g}, allowed {:.3g}", label, outcome->summary,
                  output.relativeError, output.result.at(worstElement).real(), output.reference.at(worstElement).real(),
                  outcome->getTolerance(0, worstElement));
  const bool hasLargeError =
      output.relativeError > 0.1 || output.nonFiniteCount > 0 || output.maxDifference > output.range.rootMeanSquare / 2;
  if (outcome->verdict == Verdict::inaccurate && allowInaccurate && hasLargeError)
    fmt::print("lost: {}\n", description);
  else
    ADD_FAILURE() << description;
}

void expectOperationMatches(Checker& checker, Operation operation, const FillPair& fills, const Sizes& sizes) {
  const bool isSolve = operation.routine.ends_with("sv") || operation.routine.starts_with("trsm");
  // Most of these fills give singular matrices, and none gives pivots.
  if (usesAlgorithm(*findFamilyByName(operation.routine)) && fills.left != "random") return;
  const bool isIntegerType = isInteger(operation.type);
  if (isIntegerType && fills.left != "random") return;
  Case source = applyOperation({}, operation);
  for (auto& [size, value] : source.sizes)
    for (const auto& [sizeName, length] : sizes)
      if (size == sizeName) value = isFloat8(operation.type) ? std::to_string(roundUp(std::stol(length), 16)) : length;
  if (operation.routine == "matinvBatched") source.setSize("n", "32");
  if (operation.routine == "gelsBatched") source.setSize("m", "2 * n");
  bool isFirstInput = true;
  for (Operand& operand : source.operands)
    if (operand.isInitialized() && !(isSolve && operand.name == "A") &&
        !usesAlgorithm(*findFamilyByName(operation.routine)))
      operand.fill = std::exchange(isFirstInput, false) ? fills.left : fills.right;
  expectNoFalsePositive(checker, source,
                        fmt::format("{} in {}, {} by {}, {}", operation.routine, getName(operation.type), fills.left,
                                    fills.right, source.mean),
                        operation.type == ElementType::f16);
}

}  // namespace

std::span<const Precision> getPrecisions() {
  static constexpr auto table = std::to_array<Precision>({
      {"f64", "f64", "f64", "cublasDgemm"},
      {"f32", "f32", "f32", "cublasSgemm"},
      {"cf64", "cf64", "cf64", "cublasZgemm"},
      {"cf32", "cf32", "cf32", "cublasCgemm"},
      {"cf64 3m", "cf64", "cf64", "cublasZgemm3m"},
      {"cf32 3m", "cf32", "cf32", "cublasCgemm3m"},
      {"TF32", "f32", "f32", "32F_FAST_TF32"},
      {"complex TF32", "cf32", "cf32", "32F_FAST_TF32"},
      {"f32 cut to f16", "f32", "f32", "32F_FAST_16F"},
      {"f32 cut to bf16", "f32", "f32", "32F_FAST_16BF"},
      {"f16 into f32", "f16", "f32", "32F"},
      {"f16", "f16", "f16", "32F"},
      {"f16 sums", "f16", "f16", "cublasHgemm"},
      {"bf16 into f32", "bf16", "f32", "32F"},
      {"bf16", "bf16", "bf16", "32F"},
      {"i8", "i8", "i32", "32I"},
      {"i8 into f32", "i8", "f32", "32F"},
  });
  return table;
}

std::span<const FillPair> getFillPairs() {
  static constexpr auto table = std::to_array<FillPair>({{"random", "random"},
                                                         {"positive", "positive"},
                                                         {"0.1", "0.1"},
                                                         {"cancelling", "positive"},
                                                         {"cancelling", "1"},
                                                         {"wide-range", "wide-range"}});
  return table;
}

Case makeAccuracyCase(const Precision& precision, const FillPair& fills, const Shape& output, Index k,
                      Index droppedTermCount) {
  const std::string_view inputType = getDataTypeName(precision.input);
  const std::string leadingArguments =
      fmt::format("(h, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k - {}, 1, A,", droppedTermCount);
  const std::string code =
      precision.compute.starts_with("cublas")
          ? fmt::format("{}{} k, B, k, 0, C, m);", precision.compute, leadingArguments)
          : fmt::format("cublasGemmEx{} {}, k, B, {}, k, 0, C, {}, m, CUBLAS_COMPUTE_{}, CUBLAS_GEMM_DEFAULT);",
                        leadingArguments, inputType, inputType, getDataTypeName(precision.output), precision.compute);
  return parseCase(fmt::format(R"(format = 1
mean = "C = A*B"
code = "{0}"
sizes = {{ m = {1}, n = {2}, k = {3} }}
[operands]
A = {{ type = "{4}", shape = ["m", "k"], order = "row", fill = "{6}" }}
B = {{ type = "{4}", shape = ["k", "n"], order = "col", fill = "{7}" }}
C = {{ type = "{5}", shape = ["m", "n"], order = "col" }}
)",
                               code, output.rows, output.cols, k, precision.input, precision.output, fills.left,
                               fills.right));
}

void expectProductsMatch(Device& device, const Shape& output, Index k) {
  Checker checker(device);
  for (const FillPair& fills : getFillPairs())
    for (const Precision& precision : getPrecisions()) {
      if (precision.input == "i8" && fills.left != fills.right) continue;
      if (precision.input == "i8" && fills.left != "random" && fills.left != "positive") continue;
      // The values differ from 1 only in the seventh bit, so bf16's eight bits lose most of the sum after cancellation.
      const bool allowInaccurate =
          precision.label == "f16 sums" || (precision.label == "f32 cut to bf16" && fills.right == "1");
      expectNoFalsePositive(
          checker, makeAccuracyCase(precision, fills, output, k),
          fmt::format("{}, {} by {}, {}, k = {}", precision.label, fills.left, fills.right, formatShape(output), k),
          allowInaccurate);
    }
}

void expectLongSumsMatch(Device& device, Index length) {
  Checker checker(device);
  for (const std::string routine : {"dot", "dotc", "asum", "nrm2", "iamax", "iamin", "gemv"})
    for (const ElementType type : getOperationChoices(*findFamilyByName(routine)).types)
      for (const FillPair& fills : getFillPairs())
        expectOperationMatches(checker, {routine, type}, fills, {{"m", "5"}, {"n", std::to_string(length)}});
}

void expectRoutinesMatch(Device& device, Index size) {
  Checker checker(device);
  const Sizes sizes{{"m", std::to_string(size - 3)},
                    {"n", std::to_string(size)},
                    {"k", std::to_string(size / 2)},
                    {"kl", std::to_string(size / 3)}};
  for (const Family& family : getFamilies())
    for (const ElementType type : getOperationChoices(family).types)
      for (const FillPair& fills : getFillPairs()) {
        Operation operation{std::string(family.name), type};
        if (!isInteger(type)) operation.alpha = "0.7", operation.beta = "-0.3";
        expectOperationMatches(checker, operation, fills, sizes);
      }
}

void expectDroppedTermIsMismatch(Device& device) {
  Checker checker(device);
  for (const Precision& precision : getPrecisions())
    for (const std::string_view fill : {"random", "positive"}) {
      const CheckResultPtr outcome = checker.check(makeAccuracyCase(precision, {fill, fill}, {1, 8, 4}, 20'000, 1));
      EXPECT_EQ(getName(outcome->verdict), "mismatch") << precision.label << ", " << fill << ": " << outcome->summary;
    }
}

}  // namespace blascope
