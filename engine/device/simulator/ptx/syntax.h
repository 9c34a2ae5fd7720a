#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope::simulator::ptx {

struct Operand {
  enum class Kind {
    name,
    integer,
    float32,  ///< `value` holds its bits.
    float64,
    address,  ///< [name + value]; `name` may be empty.
    list,     ///< {a, b} or (a, b)
    pair,     ///< a|b
  };

  Kind kind = Kind::name;
  std::string name;
  std::uint64_t value = 0;
  bool isNegated = false;  ///< !name
  std::vector<Operand> elements;
};

enum class StateSpace { reg, param, local, shared, global, constant };

struct Variable {
  std::string name;
  StateSpace space = StateSpace::reg;
  int elementBytes = 1;
  Index size = 0;
  Index registerCount = 0;  ///< N in `%r<N>`, or 0.
  bool isExtern = false;
  /// By element. A name stands for that symbol's address plus `value`.
  std::vector<Operand> initializer;
};

struct Statement {
  enum class Kind { instruction, label, branchTargets, declaration, beginScope, endScope, unrecognized };

  Kind kind = Kind::instruction;
  std::string name;  ///< The opcode or the label.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::vector<Variable> variables;
  int fileIndex = 0, line = 0;
};

struct Function {
  bool isKernel = false;
  std::vector<Variable> results, parameters;
  std::optional<Index> maxThreadCount;
  std::string unrecognizedDirective;
  std::vector<Statement> body;
};

struct Module {
  std::map<std::string, Function> functions;  ///< Those that have a body.
  std::map<std::string, Variable> variables;
  std::map<int, std::string> files;
};

}  // namespace blascope::simulator::ptx
