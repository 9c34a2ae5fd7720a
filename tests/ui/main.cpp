#include <gtest/gtest.h>

#include <QApplication>

#include "engine/math/reference/cpu_blas.h"
#include "ui/core/theme.h"
#include "ui/window/screenshot.h"

int main(int argc, char** argv) {
  blascope::loadCpuBlas();
  testing::InitGoogleTest(&argc, argv);
  blascope::useOffscreenPlatform();
  const QApplication application(argc, argv);
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  blascope::applyTheme(false);
  return RUN_ALL_TESTS();
}
