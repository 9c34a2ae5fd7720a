#include "engine/frontend/capture/source_locations.h"

#include <unistd.h>

#include <array>
#include <charconv>
#include <sstream>

#include "engine/core/base/error.h"
#include "engine/device/worker/worker_process.h"

namespace blascope::capture {
namespace {

std::string readCommandOutput(const std::vector<std::string>& command) {
  std::string output;
  try {
    const WorkerProcess tool(command, false);
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(tool.getSocket(), buffer.data(), buffer.size())) > 0;)
      output.append(buffer.data(), size);
  } catch (const DeviceError&) {
    return "";  // Without addr2line, sites are shown as addresses.
  }
  return output;
}

/// Reads one address's frames, innermost first, and the next address. cuBLAS's header has inline wrappers, whose caller
/// is the location.
SourceLocation readSourceLocation(std::istream& lines, Id site) {
  SourceLocation location{site};
  std::string function, line;  // "solver.cu:41 (discriminator 2)", or "??:?"
  while (std::getline(lines, function) && !function.starts_with("0x") && std::getline(lines, line)) {
    if (!location.function.empty() && !location.file.ends_with("cublas_api.h")) continue;
    const std::size_t colon = line.rfind(':');
    location = {site, function};
    std::from_chars(line.data() + colon + 1, line.data() + line.size(), location.line);
    if (location.line > 0) location.file = line.substr(0, colon);
  }
  return location;
}

/// Returns `function` without its parameters, template arguments and namespaces.
std::string getUnqualifiedName(std::string_view function) {
  std::string name;
  int depth = 0;
  for (const char c : function) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) name += c;
    if (c == '>' || c == ')') --depth;
  }
  name = name.substr(0, name.find(" [clone"));
  if (name.ends_with(" const")) name.resize(name.size() - 6);
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace

std::vector<SourceLocation> findSourceLocations(const std::map<Id, Site>& sites) {
  std::map<std::string, std::vector<Id>> byModule;
  for (const auto& [id, site] : sites)
    if (site.module.starts_with('/')) byModule[site.module].push_back(id);
  std::vector<SourceLocation> locations;
  for (const auto& [module, ids] : byModule) {
    std::vector<std::string> command{"addr2line",   "--addresses", "--inlines",
                                     "--functions", "--demangle",  "--exe=" + module};
    for (const Id id : ids) command.push_back(fmt::format("{:#x}", sites.at(id).address));
    std::istringstream lines(readCommandOutput(command));
    std::string address;
    std::getline(lines, address);
    for (const Id id : ids)
      if (SourceLocation location = readSourceLocation(lines, id);
          !location.function.empty() && location.function != "??")
        locations.push_back(std::move(location));
  }
  return locations;
}

std::string formatSite(const Capture& capture, Id id) {
  const auto getBaseName = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const auto location = capture.locations.find(id);
  if (location != capture.locations.end() && location->second.line > 0)
    return fmt::format("{}:{}", getBaseName(location->second.file), location->second.line);
  const auto site = capture.sites.find(id);
  if (site == capture.sites.end()) return "unknown";
  const std::string address = fmt::format("{}+{:#x}", getBaseName(site->second.module), site->second.address);
  return location == capture.locations.end()
             ? address
             : fmt::format("{} ({})", address, getUnqualifiedName(location->second.function));
}

}  // namespace blascope::capture
