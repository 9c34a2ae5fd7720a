#pragma once

#include "engine/model/case/case.h"

// What the case builder asks of the user, and what it returns.
namespace blascope {

/// A property that the code may not determine, with the answer in use.
struct Question {
  enum class Kind { call, value, memory, order, shape, layout, mean };
  Kind kind = Kind::value;
  std::string subject;  ///< A name, an operand, or for `layout` a key such as "A.ld". Else empty.
  std::string answer;
  std::vector<std::string> choices;  ///< For `call`, `answer` is a 1-based index into this list.
  std::string reason;                ///< Where the answer came from.
  bool isGuessed = false;            ///< The code has no evidence for `answer`.
};

/// Keyed by question kind and subject. An order answer with no subject applies to every matrix.
using Answers = std::map<std::pair<Question::Kind, std::string>, std::string>;

struct ImportNote {
  enum class Kind {
    warning,     ///< An error that the case expresses or lists among its host faults.
    unanalyzed,  ///< Host code whose effect on an operand is not known. It prevents `match`.
    unchecked,   ///< Calls that are omitted, or values that are substituted.
    assumption,
    skipped,
  };
  Kind kind = Kind::assumption;
  int line = 0;  ///< 0 if the note has no source line.
  std::string text;

  auto operator<=>(const ImportNote&) const = default;
};

struct Import {
  Case importedCase;
  int line = 0;       ///< Of the call.
  std::string error;  ///< Why `importedCase` cannot be run with these answers; empty if it can.
  std::vector<Question> questions;
  std::vector<ImportNote> notes;
};

}  // namespace blascope
