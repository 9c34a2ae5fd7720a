#include "engine/model/case/built_in_kernels.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

constexpr std::initializer_list<std::pair<const char*, const char*>> kernelFiles{
#include <built_in_kernels.inc>
};

}  // namespace

std::vector<std::string> getBuiltInKernelNames() {
  return transformToVector(kernelFiles, [](const auto& file) { return std::string(file.first); });
}

Case loadBuiltInKernel(std::string_view name) {
  for (const auto& [kernelName, text] : kernelFiles) {
    if (kernelName != name) continue;
    Case source = parseCase(text);
    source.lines.clear();
    return source;
  }
  throw InputError("no built-in kernel is called {}; there are {}", name, formatList(getBuiltInKernelNames()));
}

}  // namespace blascope
