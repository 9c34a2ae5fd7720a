#pragma once

#include "engine/frontend/import/import.h"
#include "engine/frontend/import/source_tokens.h"

namespace blascope::frontend {

/// A macro that expands to one number, and so can be a size.
struct Constant {
  std::string name;
  std::vector<SourceToken> value;
  int line = 0;
};

struct Source {
  std::string text;                 ///< With web markup removed. Line numbers are unchanged.
  std::vector<SourceToken> tokens;  ///< With macros expanded. An OpenACC directive appears as `#acc … ;`.
  std::vector<Constant> constants;
  std::vector<std::pair<std::string, std::string>> definitions;  ///< Each macro and typedef: name and text.
  std::map<std::string, int> headers;                            ///< Each header's name and source line.
  std::vector<ImportNote> notes;
};

/// Throws InputError if a limit is exceeded.
Source preprocessSource(std::string_view text);

}  // namespace blascope::frontend
