#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>

namespace blascope::program {

/// A subtraction or comparison of an array's element with a value that is computed from other elements.
struct ElementComparison {
  std::string_view type;  ///< "float", "double" or "i32".
  std::string_view actual, expected;
};

/// Follows the data flow of one function of unoptimised LLVM IR, in the order of its text.
class ComparisonFinder {
 public:
  /// `line` must outlive the object.
  std::optional<ElementComparison> addInstruction(std::string_view line);

 private:
  struct Origin {
    std::set<const char*> loads;  ///< The instructions that load the elements that the value depends on.
    bool isComputed = false;      ///< If false, it is one element, converted at most.
  };

  Origin mergeOperands(std::string_view operands) const;
  bool isReferenceOf(std::string_view expected, std::string_view actual) const;

  std::unordered_map<std::string_view, Origin> values_;
  std::unordered_map<std::string_view, Origin> variables_;  ///< By their alloca.
};

}  // namespace blascope::program
