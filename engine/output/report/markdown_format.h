#pragma once

#include <string>
#include <string_view>

namespace blascope {

/// Returns `text` on one line, with Markdown, HTML, mention and link syntax escaped.
std::string escapeMarkdown(std::string_view text);

}  // namespace blascope
