#pragma once

#include <optional>
#include <span>

#include "engine/core/base/index.h"
#include "engine/math/expression/lexer.h"

namespace blascope {

/// The statements, variables and array accesses of a kernel's source. It is lexical, expands no macro and may be wrong:
/// it only guides edits, which are compiled and run. The source must outlive it.
class KernelOutline {
 public:
  /// Tokens [begin, end).
  struct TokenRange {
    int begin = 0, end = 0;

    bool contains(int token) const { return token >= begin && token < end; }
    bool empty() const { return end <= begin; }
  };

  struct Statement {
    enum class Kind { simple, block, branch, loop };
    Kind kind = Kind::simple;
    TokenRange tokens;     ///< With its body.
    TokenRange header;     ///< Without its body.
    TokenRange condition;  ///< Of a branch or loop.
    int parent = -1;
    std::string_view function;
  };

  struct Variable {
    enum class Role { constant, parameter, local };
    std::string_view name;
    Role role = Role::local;
    TokenRange scope;  ///< Starts at its name.
    TokenRange type, initializer;
    bool isInteger = false, isArray = false, isShared = false;  ///< A pointer is an array.
    std::string_view function;                                  ///< Of a parameter.
    int parameterIndex = -1;
    int useCount = 0;
    std::optional<Index> literalValue;  ///< Of a constant.
  };

  /// `array[i][j]`
  struct Access {
    const Variable* array;
    TokenRange tokens;
    std::vector<TokenRange> subscripts;
    bool isStore = false;
  };

  explicit KernelOutline(std::string_view source);
  KernelOutline(const KernelOutline&) = delete;
  KernelOutline& operator=(const KernelOutline&) = delete;

  std::string_view getSource() const { return source_; }
  /// The end token, for an index outside the source.
  const Token& operator[](int index) const;
  Span getSpan(TokenRange range) const { return {(*this)[range.begin].span.begin, (*this)[range.end - 1].span.end}; }
  std::string getText(TokenRange range) const { return std::string(getSpan(range).getText(source_)); }
  bool containsText(TokenRange range, std::string_view text) const;
  /// The bracket that matches the one at `index`; `index` itself for any other token.
  int getPartner(int index) const { return index >= 0 && index < std::ssize(partners_) ? partners_[index] : index; }
  /// The parts of `range` between occurrences of `separator` outside brackets.
  std::vector<TokenRange> split(TokenRange range, std::string_view separator) const;
  /// Of the first `?` in `range`, without its parentheses. Empty if there is none.
  TokenRange findTernaryCondition(TokenRange range) const;

  /// A parent precedes its children.
  std::span<const Statement> getStatements() const { return statements_; }
  std::span<const Variable> getVariables() const { return variables_; }
  std::span<const Access> getAccesses() const { return accesses_; }
  /// The variable that the token at `index` names, or null.
  const Variable* findVariable(int index) const;
  /// The innermost access that contains `range`, or null.
  const Access* findAccess(TokenRange range) const;
  /// The innermost statement around `statement` of the given kind, or null.
  const Statement* findAncestor(const Statement& statement, Statement::Kind kind) const;

 private:
  void readTokens();
  void readTopLevel();
  void readFunction(TokenRange head, int body);
  int readStatement(int begin, int parent, int depth);
  void readDeclaration(TokenRange range, int scopeEnd, Variable::Role role);
  int skipType(TokenRange range) const;
  void readAccesses();

  std::string_view source_;
  std::vector<Token> tokens_;  ///< Without preprocessor lines.
  std::vector<int> partners_;
  std::vector<Statement> statements_;
  std::vector<Variable> variables_;
  std::vector<int> variableIndices_;  ///< By token; -1 if it names none.
  std::vector<Access> accesses_;
};

}  // namespace blascope
