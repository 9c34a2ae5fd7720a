#include "engine/analysis/diagnose/kernel_message_format.h"

#include "engine/core/base/text.h"
#include "engine/model/kernel/recorder.h"
#include "engine/model/kernel/source.h"

namespace blascope {

std::string formatKernelLine(int line) { return line > 0 ? fmt::format("line {}", line) : "a line of the kernel"; }

std::string formatKernelLocation(const ResolvedCase& resolved, int step, int line) {
  constexpr std::size_t maxLength = 60;
  const std::string_view text = getSourceLine(resolved.source.kernel, line);
  const std::string_view code = trimWhitespace(text.substr(0, text.find("//")));
  std::string location = "On " + formatKernelLine(line);
  if (!code.empty() && code.size() <= maxLength) location += fmt::format(", `{}`", code);
  if (step >= 0 && resolved.program.launchSites.size() > 1)
    location += " in " + resolved.program.steps[step].getLaunch().name;
  return location;
}

std::string formatAccessCount(Index count) {
  return count >= Index{recorder::maxCount}
             ? "over a million such accesses"
             : fmt::format("{} such {}", formatInteger(count), count == 1 ? "access" : "accesses");
}

std::vector<int> listKernelLines(int line, int otherLine) {
  std::vector<int> lines;
  if (line > 0) lines.push_back(line);
  if (otherLine > 0 && otherLine != line) lines.push_back(otherLine);
  return lines;
}

}  // namespace blascope
