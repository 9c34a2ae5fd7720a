#include "engine/core/matrix_io/matio_library.h"

#include <dlfcn.h>

#include "engine/core/base/error.h"
#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {
namespace {

std::mutex matioMutex;
std::string matioError;

template <class Char>  // `message` is const in later matio releases.
void recordFirstError(int level, Char* message) {
  if ((level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) != 0 && matioError.empty()) matioError = message;
}

template <class Function>
Function loadMatioFunction(const char* name) {
  static void* const library = dlopen(BLASCOPE_MATIO_LIBRARY, RTLD_LAZY);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw InputError("reading .mat files needs {}, which did not load", BLASCOPE_MATIO_LIBRARY);
  return reinterpret_cast<Function>(function);
}

}  // namespace

Matio::Matio()
    : open(loadMatioFunction<decltype(open)>("Mat_Open")),
      close(loadMatioFunction<decltype(close)>("Mat_Close")),
      readNextInfo(loadMatioFunction<decltype(readNextInfo)>("Mat_VarReadNextInfo")),
      read(loadMatioFunction<decltype(read)>("Mat_VarRead")),
      release(loadMatioFunction<decltype(release)>("Mat_VarFree")),
      lock_(matioMutex) {
  loadMatioFunction<decltype(&Mat_LogInitFunc)>("Mat_LogInitFunc")("blascope", recordFirstError);
  matioError.clear();
}

void Matio::requireNoError() const {
  if (!matioError.empty()) throw InputError("it is truncated or corrupt: matio reports {}", quoteExcerpt(matioError));
}

}  // namespace blascope
