#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// A common programming error, as an edit of one case.
struct ClassicMistake {
  std::string title;                 ///< "lda ignores the padding"
  std::string description;           ///< One sentence that says what the edit changes.
  std::function<void(Case&)> apply;  ///< Edits the source of the resolved case. Throws InputError.
};

/// The mistakes that can be made in this case. Those in arguments are made in its last call.
std::vector<ClassicMistake> listClassicMistakes(const ResolvedCasePtr& resolved);

}  // namespace blascope
