#include "tests/support/float8_accuracy.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/model/case/call_text.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

struct Float8Layer {
  Index size, k;
  bool hasFastAccumulation;
  std::string_view leftFill = "random", rightFill = "random";
  std::string_view leftType = "f8e4m3", outputType = "bf16";
};

/// The case with derived code. `sd` keeps an FP8 D in its range.
Case makeFloat8Case(const Float8Layer& layer, std::map<Param, std::string> changedArguments = {}) {
  Case source = parseCase(fmt::format(R"toml(format = 1
mean = "D = {6}(sa*sb*A*B + b)"
sizes = {{ n = {0}, k = {1} }}
[operands]
A = {{ type = "{4}", shape = ["n", "k"], order = "row", fill = "{2}" }}
B = {{ type = "f8e4m3", shape = ["k", "n"], order = "col", fill = "{3}" }}
D = {{ type = "{5}", shape = ["n", "n"], order = "col" }}
b = {{ type = "bf16", shape = ["n"], fill = "random" }}
sa = {{ type = "f32", shape = [], fill = "0.99" }}
sb = {{ type = "f32", shape = [], fill = "0.3" }}
sd = {{ type = "f32", shape = [], fill = "{7}" }}
)toml",
                                      layer.size, layer.k, layer.leftFill, layer.rightFill, layer.leftType,
                                      layer.outputType, layer.outputType == "f8e4m3" ? "sd*" : "",
                                      layer.leftFill == "cancelling" ? 1 : 16.0 / static_cast<double>(layer.k)));
  changedArguments[Param::fastAccum] = layer.hasFastAccumulation ? "1" : "0";
  source.code = replaceArguments(resolveCase(source)->program, 0, changedArguments);
  return source;
}

void expectFloat8LayerMatches(Checker& checker, const Float8Layer& layer) {
  const CheckResultPtr outcome = checker.check(makeFloat8Case(layer));
  if (outcome->verdict == Verdict::match) return;
  const double error = outcome->outputs.empty() ? 0 : outcome->outputs[0].relativeError;
  const std::string description =
      fmt::format("{} into {}, {} by {}, n = {}, k = {}, fast accumulation {}: {} Relative error {:.3g}",
                  layer.leftType, layer.outputType, layer.leftFill, layer.rightFill, layer.size, layer.k,
                  layer.hasFastAccumulation, outcome->summary, error);
  // Fast accumulation drops the terms that are far below the running sum, so a long sum of one sign loses its value.
  if (outcome->verdict == Verdict::inaccurate && layer.hasFastAccumulation && layer.leftFill != "random" &&
      error > maxRelativeError)
    fmt::print("lost: {}\n", description);
  else
    ADD_FAILURE() << description;
}

}  // namespace

void expectFloat8LayersMatch(Device& device, Index size, Index k) {
  Checker checker(device);
  for (const bool isFast : {false, true}) {
    for (const std::string_view fill : {"random", "positive", "0.1", "cancelling"})
      for (const std::string_view output : {"f32", "bf16", "f8e4m3"})
        expectFloat8LayerMatches(checker,
                                 {size, k, isFast, fill, fill == "cancelling" ? "positive" : fill, "f8e4m3", output});
    expectFloat8LayerMatches(checker, {size, k, isFast, "random", "positive", "f8e5m2", "f32"});
  }
}

void expectFastFloat8LayerMatches(Device& device, Index size, Index k, std::string_view fill) {
  Checker checker(device);
  expectFloat8LayerMatches(checker, {size, k, true, fill, fill, "f8e4m3", "f32"});
}

void expectFloat8MistakesAreMismatches(Device& device, Index k) {
  Checker checker(device);
  for (const bool isFast : {false, true})
    for (const std::string_view output : {"bf16", "f8e4m3"}) {
      const Float8Layer layer{.size = 16, .k = k, .hasFastAccumulation = isFast, .outputType = output};
      Case misplacedBias = makeFloat8Case(layer);
      misplacedBias.mean.insert(misplacedBias.mean.size() - 1, "^T");
      for (const Case& source : {makeFloat8Case(layer, {{Param::scaleA, "NULL"}}), misplacedBias})
        EXPECT_EQ(getName(checker.check(source)->verdict), "mismatch") << formatCase(source);
    }
}

}  // namespace blascope
