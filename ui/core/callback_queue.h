#pragma once

#include <QCoreApplication>
#include <deque>
#include <functional>
#include <mutex>

namespace blascope {

/// Passes work between threads under a std::mutex, which ThreadSanitizer can check, unlike the locks inside a prebuilt
/// Qt.
class WorkQueue {
 public:
  /// `notify` must cause exactly one call to runNext().
  void enqueue(std::function<void()> work, const std::function<void()>& notify) {
    const std::lock_guard lock(mutex_);
    pending_.push_back(std::move(work));
    notify();
  }

  void runNext() {
    std::unique_lock lock(mutex_);
    const std::function<void()> work = std::move(pending_.front());
    pending_.pop_front();
    lock.unlock();
    work();
  }

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> pending_;
};

/// Runs callbacks posted from any thread, in order, on the thread that created it. Callbacks pending at destruction
/// never run. They precede pending layouts, which they would often invalidate again.
class CallbackQueue : public QObject {
 public:
  using QObject::QObject;

  void post(std::function<void()> work) {
    queue_.enqueue(std::move(work),
                   [this] { QCoreApplication::postEvent(this, new QEvent(QEvent::User), Qt::HighEventPriority); });
  }

 protected:
  void customEvent(QEvent* /*event*/) override { queue_.runNext(); }

 private:
  WorkQueue queue_;
};

}  // namespace blascope
