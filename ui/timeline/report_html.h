#pragma once

#include <QString>

#include "ui/timeline/timeline.h"

// Rich text for the timeline. Its links are "step:INDEX", "line:FILE/LINE" and "copy:".
namespace blascope {

/// The step with its findings and the fix, and then the other findings. `step` is -1 if there is none.
QString formatStepHtml(const Timeline& timeline, const TimelineReport& report, Index step);
QString formatResultsHtml(const TimelineReport& report);

}  // namespace blascope
