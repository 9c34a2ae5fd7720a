#pragma once

#include <QObject>
#include <functional>

namespace blascope {

/// Runs `work` on a pool thread, then the callback that it returns on the GUI thread, if `context` still exists. `work`
/// must own all that it uses. If it throws, `onError` receives the message on the GUI thread.
void runInBackground(QObject* context, std::function<std::function<void()>()> work,
                     std::function<void(const QString&)> onError);

/// True until all such work has finished, on both threads.
bool isBackgroundBusy();

/// Returns the user-facing message for the exception being handled.
QString getCurrentErrorMessage();

}  // namespace blascope
