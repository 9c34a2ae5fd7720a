#pragma once

#include <string>
#include <vector>

#include "engine/math/expression/lexer.h"
#include "engine/model/case/resolved_operand.h"
#include "engine/model/case/step.h"

namespace blascope {

/// A descriptor that a cublasLt call is given.
struct DescriptorUse {
  Span name;                 ///< The argument.
  std::size_t setupEnd = 0;  ///< The end of the last statement that changed it, or 0 for a null descriptor.
};

/// A call in the source code. In a loop, one site produces many steps.
struct CallSite {
  RoutineVariant variant{};
  std::string handle;
  std::vector<std::string> arguments;  ///< The source text for each of the family's params.
  /// For cublasLt, an attribute that is not set has an empty span, and several may share one: see replaceArguments().
  std::vector<Span> argumentSpans;
  Span callSpan, statementSpan;
  Span outerSpan;  ///< The outermost loop around it, or the statement itself.
  int line = 1;
  bool inLoop = false;
  std::map<Param, ElementType> variableTypes;  ///< The types of the variables that the call passes as scalars.
  std::map<int, DescriptorUse> descriptors;    ///< By index in the C signature.

  const Family& getFamily() const { return *variant.routine->family; }
  const std::string& operator[](Param param) const { return arguments.at(getFamily().getParamIndex(param)); }
};

/// An argument whose arithmetic overflowed its C type.
struct Overflow {
  int site;
  Param param;
  double exactValue;
  Index passedValue;
};

/// The source spans of a grid or a block.
struct DimSpans {
  Span expression;           ///< Between <<< and >>>.
  std::array<Span, 3> axes;  ///< The expression that sets each axis; empty if it defaults to 1.
};

/// A kernel launch in the source code.
struct LaunchSite {
  DimSpans grid, block;
  Span sharedBytes;  ///< If omitted, an empty span just after the block.
  std::vector<Span> arguments;
  int line = 1;
};

/// Code with its loops unrolled and its arguments evaluated.
struct Program {
  static constexpr Index maxStepCount = 100'000;

  std::string code;
  std::vector<CallSite> sites;
  std::vector<LaunchSite> launchSites;
  std::vector<Step> steps;
  std::vector<Overflow> overflows;
  std::vector<Span> pointerModeSettings;
  std::vector<std::string> sizesUsed;

  bool hasLaunches() const { return !launchSites.empty(); }
  Index countCalls() const;
  /// The first step of `sites[site]`, or null if its loop never runs.
  const Step* findFirstStep(int site) const;
  /// Null if no step is a call.
  const Call* findLastCall() const;
};

/// Throws InputError. `firstLine` is the line of the case's file where the code starts, or 0.
Program bindCode(const std::string& code, const SizeValues& sizes, const std::vector<ResolvedOperand>& operands,
                 int firstLine = 0);

/// Evaluates `text`, such as "A + 6".
Pointer evaluatePointer(const std::string& text, const SizeValues& sizes, const std::vector<ResolvedOperand>& operands);

}  // namespace blascope
