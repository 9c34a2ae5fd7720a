#include <gmock/gmock.h>
#include <unistd.h>

#include "engine/core/base/files.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/matrix_writers.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"
#include "tests/support/accuracy.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using Distortion = std::function<double(double value, const ElementIndex& element)>;

Matrix distortMatrix(const Matrix& matrix, ElementType type, const Distortion& distort) {
  const View view = View::makeContiguous(type, matrix.getShape());
  const auto block = HostBuffer::allocate(view.getExtent().end);
  applyFill({.custom = [&](const ElementIndex& element) { return distort(matrix.at(element).real(), element); }}, view,
            block->getBytes(), {});
  return {block, view};
}

Case makeProductCase(std::string_view precisionLabel, std::string_view fill, Index k) {
  return makeAccuracyCase(*std::ranges::find(getPrecisions(), precisionLabel, &Precision::label), {fill, fill},
                          {1, 24, 20}, k);
}

/// The CPU model, with an error added to the output C.
class DistortingDevice final : public Device {
 public:
  DistortingDevice(View view, Distortion distort) : view_(view), distort_(std::move(distort)) {}
  const DeviceInfo& getInfo() const override { return model_->getInfo(); }
  RunResult run(const RunRequest& request, const TaskContext& task) override {
    RunResult result = model_->run(request, task);
    result.outputBuffers.at(2) = distortMatrix({result.outputBuffers.at(2), view_}, view_.type, distort_).bytes;
    return result;
  }

 private:
  std::unique_ptr<Device> model_ = makeCpuDevice();
  View view_;
  Distortion distort_;
};

Verdict checkDistortedResult(const Case& source, const Distortion& distort) {
  DistortingDevice device(resolveData(source).operands.at(2).view, distort);
  return Checker(device).check(source)->verdict;
}

/// Checks `source` with the distorted result of `producer` as its observed C.
std::pair<Verdict, Diagnosis> diagnoseObserved(Case source, const Case& producer, const Distortion& distort) {
  const auto device = makeCpuDevice();
  Checker checker(*device);
  const Matrix result = checker.check(producer)->outputs.at(0).result;
  source.findOperand("C")->observed =
      Values{.matrix = distortMatrix(result, result.view.type, distort), .isExact = true};
  const CheckResultPtr outcome = checker.check(source);
  return {outcome->verdict, diagnose(*outcome, checker)};
}

double keepValue(double value, const ElementIndex& /*element*/) { return value; }

TEST(SystematicError, IsNeverRounding) {
  for (const std::string_view fill : {"random", "positive"}) {
    const Case source = makeProductCase("bf16", fill, 4096);
    const double offset = fill == "random" ? 2 : 60;
    Case codelessCase = source;
    codelessCase.code.clear();
    for (const Distortion& distort :
         std::vector<Distortion>{[](double value, const ElementIndex&) { return 1.05 * value; },
                                 [](double value, const ElementIndex&) { return 0.95 * value; },
                                 [](double value, const ElementIndex&) { return 1.25 * value; },
                                 [&](double value, const ElementIndex&) { return value + offset; },
                                 [&](double value, const ElementIndex& element) {
                                   return value + (element.col % 2 == 0 ? offset : -offset);
                                 }}) {
      SCOPED_TRACE(fmt::format("{}: 100 becomes {}", fill, distort(100, {})));
      EXPECT_EQ(checkDistortedResult(source, distort), Verdict::inaccurate);
      EXPECT_TRUE(isFault(diagnoseObserved(source, source, distort).first));
      EXPECT_TRUE(isFault(diagnoseObserved(codelessCase, source, distort).first));
    }
    EXPECT_EQ(diagnoseObserved(codelessCase, source, keepValue).first, Verdict::match);
  }
}

TEST(SystematicError, IsFoundInALongSumAndNamed) {
  const Case source = makeProductCase("bf16", "random", 32'768);
  const auto [verdict, diagnosis] =
      diagnoseObserved(source, source, [](double value, const ElementIndex&) { return 1.05 * value; });
  EXPECT_EQ(verdict, Verdict::mismatch);
  EXPECT_EQ(diagnosis.findings.at(0).kind, FindingKind::scalar);
  EXPECT_THAT(formatMessage(diagnosis.findings.at(0)), HasSubstr("actual = 1.05 × expected"));
  EXPECT_THAT(diagnosis.hypotheses, testing::IsEmpty());
}

TEST(SystematicError, AllowsTensorCoreTruncation) {
  // Twice the worst errors measured on same-sign data at k = 4,096, in units of 2^-24.
  for (const auto& [label, error] : {std::pair{"f16 into f32", 2 * 428.0}, {"TF32", 2 * 8212.0}})
    for (const std::string_view fill : {"positive", "0.1"})
      EXPECT_EQ(checkDistortedResult(makeProductCase(label, fill, 4096),
                                     [&](double value, const ElementIndex&) { return value * (1 - error * 0x1p-24); }),
                Verdict::match)
          << label << ", " << fill;
}

TEST(SystematicError, AllowsSplitSumsInTheOutputType) {
  const auto addSixteenParts = [](double value, const ElementIndex&) {
    const auto round = [](double x) { return roundToType(ElementType::bf16, x).real(); };
    double sum = 0;
    for (int part = 0; part < 16; ++part) sum = round(sum + round(value / 16));
    return sum;
  };
  for (const std::string_view fill : {"random", "positive", "0.1", "0.3", "0.7"})
    EXPECT_EQ(checkDistortedResult(makeProductCase("bf16", fill, 1024), addSixteenParts), Verdict::match) << fill;
}

TEST(Observed, LowerPrecisionYieldsNoHypothesis) {
  for (const std::string_view label : {"TF32", "f32 cut to bf16"})
    for (const std::string_view fill : {"random", "positive", "0.1"}) {
      const auto [verdict, diagnosis] =
          diagnoseObserved(makeProductCase("f32", fill, 20), makeProductCase(label, fill, 20), keepValue);
      SCOPED_TRACE(diagnosis.headline);
      EXPECT_EQ(verdict, Verdict::inaccurate);
      EXPECT_EQ(diagnosis.findings.at(0).kind, FindingKind::precision);
      EXPECT_THAT(diagnosis.hypotheses, testing::IsEmpty());
    }
}

DiagnosedCase diagnoseSquareProduct(std::string_view flag, const std::string& observed) {
  return {"C = A*B",
          fmt::format("cublasSgemm(h, OP_{}, OP_N, n, n, n, 1, A, n, B, n, 0, C, n);", flag),
          "n=2",
          {"A f32 n,n col ramp", "B f32 n,n col ramp", "C f32 n,n col observed=" + observed}};
}

TEST(Observed, DecidesTheVerdictOfCorrectCode) {
  EXPECT_EQ(diagnoseSquareProduct("N", "[[7,10],[15,22]]").outcome->verdict, Verdict::match);
  for (const std::string observed : {"[[1,2],[3,4]]", "[[7,15],[10,22]]"}) {
    const DiagnosedCase diagnosis = diagnoseSquareProduct("N", observed);
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::mismatch);
    EXPECT_THAT(diagnosis.outcome->summary, testing::StartsWith("The code matches, but the observed values"));
    EXPECT_THAT(formatMessage(diagnosis.findings.at(0)), testing::StartsWith("This code does not give the observed C"));
    EXPECT_NE(diagnosis.findings.at(0).kind, FindingKind::scalar);
    EXPECT_FALSE(diagnosis.fix);
  }
}

TEST(Observed, IncorrectCodeStillMismatchesAndIsFixed) {
  EXPECT_EQ(diagnoseSquareProduct("T", "[[7,10],[15,22]]").outcome->verdict, Verdict::mismatch);
  const DiagnosedCase diagnosis = diagnoseSquareProduct("T", "[[10,14],[14,20]]");
  EXPECT_EQ(diagnosis.observedNote, "This code gives the observed C.");
  EXPECT_TRUE(diagnosis.fix && !diagnosis.fix->repaired.findOperand("C")->observed);
}

TEST(Observed, BinaryFilesAreExactEvenAfterSaving) {
  const std::filesystem::path directory =
      std::filesystem::path(testing::TempDir()) / fmt::format("observed-{}", getpid());
  std::filesystem::create_directories(directory);
  writeFileAtomically(directory / "y.npy", serializeNpy(Matrix::fromNumber(2), 1));
  const auto parseObservedCase = [&](std::string_view observed) {
    return parseCase(fmt::format("mean = 'y = x'\n[operands]\nx = {{ type = 'f32', shape = [1], fill = 2.25 }}\n"
                                 "y = {{ type = 'f32', shape = [1], {} }}",
                                 observed),
                     directory);
  };
  const auto device = makeCpuDevice();
  Checker checker(*device);
  EXPECT_EQ(checker.check(parseObservedCase("observed = [2]"))->verdict, Verdict::match);
  Case binary = parseObservedCase("observed_file = 'y.npy'");
  EXPECT_EQ(checker.check(binary)->verdict, Verdict::mismatch);
  std::filesystem::remove_all(directory);
  binary.findOperand("y")->observed->file.clear();
  EXPECT_EQ(checker.check(parseCase(formatCase(binary)))->verdict, Verdict::mismatch);
}

TEST(Observed, IntegerZerosDoNotMatchSmallValues) {
  for (const std::string observed : {"[0,0]", "'0,0'"})
    EXPECT_EQ(DiagnosedCase("y = x", "", "n=2", {"x f32 n fill=0.01", "y f32 n observed=" + observed}).outcome->verdict,
              Verdict::mismatch);
}

}  // namespace
}  // namespace blascope
