#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/math/expression/c_value.h"
#include "engine/model/blas/lt_attributes.h"

namespace blascope {

/// The cublasLt descriptors that a case's code has created so far.
class LtDescriptorTable {
 public:
  /// A value, and the expression in the code that gave it.
  struct SourcedValue {
    CValue value;
    Span span;
    Index size = 0;  ///< The bytes of the variable that holds it, if one does.
  };
  struct Descriptor {
    LtDescriptor kind;
    std::map<int, SourcedValue> attributes;  ///< By code: those that were set.
    Span lastStatement;                      ///< The last one that changed it.
  };
  struct Evaluator {
    std::function<CValue(const Expr&)> evaluate;
    /// For a name: a variable's initializer, or else the name itself.
    std::function<SourcedValue(const Expr&)> traceName;
  };

  explicit LtDescriptorTable(Evaluator evaluator) : evaluator_(std::move(evaluator)) {}

  /// Returns false if `statement` is not a call that manages descriptors, handles or algorithms. Throws InputError.
  bool runCall(const Statement& statement);
  /// Null if `argument` is a null pointer. Throws InputError unless it names a descriptor of `kind`.
  const Descriptor* findDescriptor(const Expr& argument, LtDescriptor kind) const;

 private:
  void createDescriptor(const Statement& statement, LtDescriptor kind);
  void setAttribute(const Statement& statement, LtDescriptor kind);
  Index evaluateSize(const Expr& expr) const;

  Evaluator evaluator_;
  std::map<std::string, Descriptor> descriptors_;
};

/// "cublasLtMatrixLayout", which starts the names of the descriptor's type and functions.
std::string_view getFunctionPrefix(LtDescriptor kind);
/// The codes of the attributes that the descriptor's create function takes, in order.
std::span<const int> getCreatedAttributes(LtDescriptor kind);

}  // namespace blascope
