#include "ui/core/background.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

#include "ui/core/callback_queue.h"

namespace blascope {
namespace {

int pendingWorkCount = 0;

/// Qt's global pool is not used: the GUI thread waits on it to convert and scale images.
struct BackgroundExecutor : CallbackQueue {
  using CallbackQueue::CallbackQueue;
  QThreadPool pool;
};

BackgroundExecutor& getBackgroundExecutor() {
  static QPointer<BackgroundExecutor> instance;
  if (!instance) {
    instance = new BackgroundExecutor(qApp);
    instance->pool.setMaxThreadCount(8);
    instance->pool.setExpiryTimeout(-1);
    qAddPostRoutine([] { instance->pool.waitForDone(); });
  }
  return *instance;
}

}  // namespace

void runInBackground(QObject* context, std::function<std::function<void()>()> work,
                     std::function<void(const QString&)> onError) {
  static WorkQueue queue;
  ++pendingWorkCount;
  BackgroundExecutor& executor = getBackgroundExecutor();
  queue.enqueue(
      [contextGuard = QPointer(context), work = std::move(work), onError = std::move(onError), &executor] {
        std::function<void()> completion;
        try {
          completion = work();
        } catch (const std::exception&) {
          completion = [onError, message = getCurrentErrorMessage()] { onError(message); };
        }
        executor.post([contextGuard, completion = std::move(completion)] {
          --pendingWorkCount;
          if (contextGuard) completion();
        });
      },
      [&executor] { executor.pool.start([] { queue.runNext(); }); });
}

bool isBackgroundBusy() { return pendingWorkCount > 0; }

QString getCurrentErrorMessage() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "Out of host memory.";
  } catch (const std::exception& error) {
    return QString::fromUtf8(error.what());
  }
}

}  // namespace blascope
