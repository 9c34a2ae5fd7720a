#pragma once

// The kernel simulator: docs/simulator.md.
//
//   const Compilation compilation = compileSource({.source = text, .kernels = {"gemm<float>"}}, task);
//   Module module(compilation.ptx);
//   const LaunchReport report = launchKernel(
//       module, {compilation.kernels[0].symbol, grid, block, sharedBytes, arguments}, allocations, {}, task);

#include "engine/device/simulator/compiler.h"
#include "engine/device/simulator/launch.h"
