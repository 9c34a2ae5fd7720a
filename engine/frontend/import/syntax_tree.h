#pragma once

#include <map>

#include "engine/frontend/import/source_tokens.h"

// The statements and functions of a source, parsed from brackets and keywords alone, so that parsing never fails.
namespace blascope::frontend {

struct Node {
  enum class Kind { simpleStatement, block, branch, forLoop, whileLoop, directive, enumeration };
  Kind kind = Kind::block;
  /// A simple statement without its semicolon, a condition, a loop's header, a directive or the enumerators.
  TokenSpan head;
  TokenSpan tokens;
  /// A branch's second child is its else. A simple statement's children are the bodies of its lambdas.
  std::vector<Node> children;
};

struct Function {
  std::string name;
  std::string owner;  ///< A method's class.
  std::vector<Declarator> parameters;
  std::vector<TokenSpan> parameterTokens;
  std::vector<std::string> templateNames;
  TokenSpan initializers;  ///< A constructor's member initializers.
  TokenSpan tokens;
  Node body;
  bool isKernel = false, isDeviceFunction = false, isLambda = false, returnsPointer = false;
};

/// A struct or a class.
struct Record {
  std::string name;
  std::vector<std::string> templateNames;
  std::vector<Declarator> members;
  TokenSpan tokens;
};

struct SyntaxTree {
  Node root;  ///< The statements outside all functions.
  std::vector<Function> functions;
  std::multimap<std::string, std::size_t, std::less<>> functionIndices;  ///< Indices into `functions`, by name.
  std::map<std::string, Record, std::less<>> records;

  std::vector<const Function*> findOverloads(std::string_view name) const;
  /// The overload nearest to `line`, since the source may hold two versions of a program. Null if there is none.
  const Function* findFunction(std::string_view name, int line) const;
  /// The record of `type` or of its pointee. Null if there is none.
  const Record* findRecord(const Type& type) const;
};

/// `tokens` must outlive the result. Throws InputError if a limit is exceeded.
SyntaxTree parseSyntaxTree(TokenSpan tokens);

}  // namespace blascope::frontend
