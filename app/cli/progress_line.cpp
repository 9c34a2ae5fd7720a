#include "app/cli/progress_line.h"

#include <unistd.h>

#include <cstdio>

namespace blascope {

ProgressLine::ProgressLine()
    : task_(isatty(STDERR_FILENO) != 0 ? TaskContext::Listener(std::bind_front(&ProgressLine::showProgress, this))
                                       : nullptr) {}

ProgressLine::~ProgressLine() {
  if (isVisible_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::showProgress(std::string_view stage, double fraction) {
  constexpr double intervalMs = 100;
  const std::scoped_lock lock(mutex_);
  const double elapsedMs = stopwatch_.getElapsedMilliseconds();
  if (elapsedMs < nextUpdateMs_) return;
  nextUpdateMs_ = elapsedMs + intervalMs;
  isVisible_ = true;
  std::fprintf(stderr, "\r%.*s: %.0f%%\033[K", static_cast<int>(stage.size()), stage.data(), 100 * fraction);
}

}  // namespace blascope
