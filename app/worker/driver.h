#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

// Loads driver functions from the library that the runtime has loaded. A worker linked against it could not start, even
// to report a missing driver.
#define BLASCOPE_SYMBOL_TEXT(symbol) #symbol
#define BLASCOPE_DRIVER(function) \
  (::blascope::loadDriverFunction<decltype(&(function))>(BLASCOPE_SYMBOL_TEXT(function)))

namespace blascope {

template <class Function>
Function loadDriverFunction(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(library, symbol));
}

inline std::string formatDriverError(CUresult error) {
  const char* text = "unknown error";
  BLASCOPE_DRIVER(cuGetErrorString)(error, &text);
  return text;
}

}  // namespace blascope
