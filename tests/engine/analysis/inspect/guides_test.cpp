// Runs the cases and calls that the guides in docs/ print.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/inspect/element_explanation.h"
#include "engine/core/base/files.h"
#include "engine/core/base/text.h"
#include "engine/model/case/case_file.h"
#include "engine/output/codegen/export.h"
#include "tests/engine/analysis/inspect/expression_text.h"

namespace blascope {
namespace {

std::vector<std::string> splitText(const std::string& text, const std::string& separator) {
  std::vector<std::string> substrings;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    substrings.push_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return substrings;
}

std::vector<std::string> extractCodeBlocks(const char* path, const std::string& language) {
  std::vector<std::string> blocks;
  for (const std::string& section : splitText(readFile(path, 1 << 20), "```"))
    if (section.starts_with(language + "\n")) blocks.push_back(section.substr(language.size() + 1));
  return blocks;
}

/// Builds a case from "// y = A*x, with A m×n, x n, y m" and the call below it.
Case parseExampleCase(const std::string& example, const Sizes& sizes) {
  const auto heading = splitText(example.substr(3, example.find('\n') - 3), ", with ");
  Case source{.mean = heading.at(0), .sizes = sizes, .code = example};
  for (const std::string& declaration : splitText(heading.at(1), ", ")) {
    Operand operand{.name = declaration.substr(0, 1), .shape = splitText(declaration.substr(2), "×")};
    if (operand.shape.size() > 1) operand.order = Order::row;
    if (source.mean.find(operand.name, 1) != std::string::npos)
      operand.fill = operand.name == "L" ? "well-conditioned" : "random";
    if (operand.name == "L") operand.structure = Structure::lower;
    if (operand.name == "S") {
      operand.structure = Structure::symmetric;
      operand.stored = Triangle::lower;
    }
    source.operands.push_back(operand);
  }
  source.operands.push_back({.name = "one", .fill = "1", .memory = MemorySpace::host});
  source.operands.push_back({.name = "zero", .fill = "0", .memory = MemorySpace::host});
  return source;
}

TEST(Guides, EveryRowMajorExampleMatches) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  int exampleCount = 0;
  for (const std::string& block : extractCodeBlocks("docs/row-major.md", "c"))
    for (const std::string& example : splitText(block, "\n\n")) {
      ++exampleCount;
      for (const auto& [m, n, k] : {std::array{"2", "5", "3"}, {"7", "3", "5"}, {"5", "7", "11"}}) {
        const Case source = parseExampleCase(example, {{"m", m}, {"n", n}, {"k", k}, {"batch", "4"}});
        EXPECT_EQ(getName(Checker(*device).check(source)->verdict), "match") << example;
      }
    }
  EXPECT_EQ(exampleCount, 17);
}

TEST(Guides, FirstDiagnosisMatchesDocumentedOutput) {
  const char* path = "docs/first-diagnosis.md";
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  Checker checker(*device);
  const CheckResultPtr outcome = checker.check(readCase("resources/gallery/1-rows-and-columns/gemm-row-major.toml"));
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);

  const inspect::ElementExplanation explanation =
      inspect::explainElement(std::make_shared<inspect::MemoryReplay>(outcome), 0, {});
  inspect::WorkBudget budget;
  EXPECT_EQ(
      extractCodeBlocks(path, "text").at(1),
      fmt::format(
          "C[0,0]  expected  {} = {}\n        actual    {} = {}\n",
          formatScalarExpression(explanation.expectedFormula.expandFormula(9, budget)), explanation.reference.real(),
          formatScalarExpression(explanation.replay->makeFormula(explanation.writes.at(0)).expandFormula(9, budget)),
          explanation.result.value().real()));
}

}  // namespace
}  // namespace blascope
