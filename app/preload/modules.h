#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/frontend/capture/format.h"

// Queries of the loaded libraries. They acquire the dynamic loader's lock, so call them with no lock held.
namespace blascope::capture {

std::string_view getFileName(std::string_view path);

/// The paths of the libraries whose file name starts with `prefix`.
std::vector<std::string> findLoadedLibraries(std::string_view prefix);

/// The function that `caller` would have reached without the recorder, or null.
void* findRealFunction(const char* symbol, const void* caller);

/// `caller` is a return address.
Site findSite(const void* caller);

}  // namespace blascope::capture
