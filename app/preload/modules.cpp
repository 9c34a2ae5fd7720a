#include "app/preload/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace blascope::capture {
namespace {

const link_map* findModule(const void* address) {
  Dl_info info;
  link_map* module = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0 ? module : nullptr;
}

bool isInCublas(const void* function) {
  const link_map* module = findModule(function);
  return module != nullptr && getFileName(module->l_name).starts_with("libcublas");
}

/// Searches the loaded library at `path` and its dependencies for `symbol`. The library then stays loaded.
void* findSymbol(const char* path, const char* symbol) {
  void* library = *path != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

}  // namespace

std::string_view getFileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string> findLoadedLibraries(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    std::vector<std::string> found;
  } search{prefix};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& [namePrefix, found] = *static_cast<Search*>(data);
        if (getFileName(module->dlpi_name).starts_with(namePrefix)) found.emplace_back(module->dlpi_name);
        return 0;
      },
      &search);
  return std::move(search.found);
}

void* findRealFunction(const char* symbol, const void* caller) {
  // RTLD_NEXT does not search Python's modules, and two of them may each load a different cuBLAS.
  void* found = dlsym(RTLD_NEXT, symbol);
  if (const link_map* module = findModule(caller); module != nullptr && (!found || isInCublas(found)))
    if (void* callerSymbol = findSymbol(module->l_name, symbol); callerSymbol != nullptr && isInCublas(callerSymbol))
      found = callerSymbol;
  for (const std::string& library : findLoadedLibraries("libcublas"))
    if (found == nullptr) found = findSymbol(library.c_str(), symbol);
  dlerror();  // Clears the error state, which the program could read.
  return found;
}

Site findSite(const void* caller) {
  const link_map* module = findModule(caller);
  const Index instruction = reinterpret_cast<Index>(caller) - 1;
  if (module == nullptr) return {"", instruction};
  std::array<char, PATH_MAX> path{};
  const bool isResolved = realpath(*module->l_name != '\0' ? module->l_name : "/proc/self/exe", path.data());
  return {isResolved ? path.data() : module->l_name, instruction - static_cast<Index>(module->l_addr)};
}

}  // namespace blascope::capture
