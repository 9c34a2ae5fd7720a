#pragma once

#include "engine/core/base/task_context.h"
#include "engine/frontend/program/buffer_contents.h"
#include "ui/core/theme.h"
#include "ui/timeline/step_tree.h"

namespace blascope {

struct StepSummary {
  std::string name, verdict, description;
  std::string location;  ///< "solver.cu:41", or an address in a module.
  Index file = -1, line = 0;
  bool isComputation = false;
};

struct StepBuffer {
  std::string name;
  std::string typeName;
  bool isRead = false, isWritten = false;
  Index previousWriter = -1;
  /// Empty if they were not recorded. A call's arrays are column-major views, and a run's buffers are vectors.
  std::optional<program::BufferContents> before, after;

  Index index = -1;  ///< Into Run::buffers. If it is set, the vectors are displayed in lines of `lineLength`.
  Index lineLength = 0;
  bool isShapeGuessed = false;
};

/// The conclusions about a whole program.
struct TimelineReport {
  struct Result {
    Index step = -1;
    std::string name, verdict, summary;
  };

  ColorRole colorRole = ColorRole::muted;
  std::string headline, subtitle;
  std::vector<capture::RunFinding> findings;  ///< Their `file` indexes Timeline::files.
  capture::RunFix fix;
  std::vector<Result> results;
  std::vector<std::string> notes;
};

/// What the timeline shows: a run, a capture, or only a program's source. It is immutable, so any thread may read it.
class Timeline {
 public:
  explicit Timeline(capture::Capture source) : capture(std::move(source)) {}
  virtual ~Timeline() = default;

  Index getStepCount() const { return tree.getNode(StepTree::root).end; }
  virtual StepSummary getStep(Index /*step*/) const { return {}; }
  /// Paragraphs about the step, other than `report.findings`.
  virtual std::vector<std::string> listRemarks(Index /*step*/) const { return {}; }
  /// A page is a few buffers of a run's step, or a batch entry of a captured call.
  virtual Index countPages(Index /*step*/) const { return 1; }
  /// Reads the file. Throws InputError.
  virtual std::vector<StepBuffer> loadBuffers(Index /*step*/, Index /*page*/) const { return {}; }

  capture::Capture capture;
  std::vector<capture::SourceFile> files;
  TimelineReport report;
  StepTree tree;
  Order displayOrder = Order::col;  ///< The order in which buffers are first displayed.

 protected:
  void buildTree(Index stepCount);
};
using TimelinePtr = std::shared_ptr<const Timeline>;

TimelinePtr makeRunTimeline(capture::Capture run);
/// Validates the calls. Throws Cancelled.
TimelinePtr makeCaptureTimeline(capture::Capture calls, const TaskContext& task);
/// A program that has not run. Each "FILE:LINE: error:" line of `error` becomes a finding. Throws InputError.
TimelinePtr makeSourceTimeline(const std::string& path, const std::string& error = {});

/// Accepts the name of a Verdict or a CallVerdict.
ColorRole getVerdictColorRole(std::string_view verdict);
/// "solver.cu:41"
std::string formatLocation(const std::string& path, Index line);

}  // namespace blascope
