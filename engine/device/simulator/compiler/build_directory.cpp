#include "engine/device/simulator/compiler/build_directory.h"

#include <fstream>
#include <map>
#include <ranges>

#include "engine/core/base/files.h"

namespace blascope::simulator {
namespace {

/// The text of each header, by name. A line with one name is an empty header. On other lines, the first name is the
/// header that the rest include; if it is a directory, each includes the header of its own name there.
std::map<std::string, std::string> parseHeaderList(std::string_view list) {
  std::map<std::string, std::string> headers;
  for (const auto line : std::views::split(list, '\n')) {
    if (line.empty() || line[0] == '#') continue;
    const auto names = std::views::split(line, ' ') | std::ranges::to<std::vector<std::string>>();
    if (names.size() == 1) headers[names[0]] = "";
    for (const std::string& name : names | std::views::drop(1))
      headers[name] = fmt::format("#include <{}{}>\n", names[0], names[0].ends_with('/') ? name : "");
  }
  return headers;
}

}  // namespace

std::string BuildDirectory::readText(std::string_view name) const {
  constexpr Index maxCompilerOutputBytes = 256 << 20;
  return readFile(getPath(name), maxCompilerOutputBytes, FileRole::internal);
}

std::string BuildDirectory::writeText(std::string_view name, std::string_view text) const {
  if (!(std::ofstream(getPath(name)) << text << std::flush)) throw DeviceError("cannot write {}", getPath(name));
  return getPath(name);
}

// The headers are in a virtual file system. With "redirect-only" it holds nothing else, which closes every route to a
// host file at once: #include, #embed, __has_include and pragmas.
std::vector<std::string> BuildDirectory::writeHeaders(bool allowsHostFiles,
                                                      std::span<const CudaHeader> generatedHeaders) const {
  std::string entries;
  std::map<std::string, std::string> paths;  // By text.
  const auto addHeader = [&](std::string_view name, std::string_view text) {
    std::string& path = paths[std::string(text)];
    if (path.empty()) path = writeText(fmt::format("{}.h", paths.size()), text);
    entries += fmt::format(R"({}{{"type": "file", "name": "{}/{}", "external-contents": {}}})",
                           entries.empty() ? "" : ",\n", cudaHeaderDirectory, name, quoteString(path));
  };
  std::vector<CudaHeader> headers(std::from_range, getCudaHeaders());
  headers.append_range(generatedHeaders);
  for (const CudaHeader& header : headers) {
    if (header.name.starts_with(allowsHostFiles ? "standard/" : "host/")) continue;
    const std::string_view prefix = header.name.substr(0, header.name.rfind('/') + 1);
    if (!header.name.ends_with("_headers.txt"))
      addHeader(header.name, header.text);
    else
      for (const auto& [name, text] : parseHeaderList(header.text)) addHeader(std::string(prefix) + name, text);
  }
  const std::string overlay =
      writeText("overlay.json",
                fmt::format(R"({{"version": 0, "use-external-names": false, "redirecting-with": "{}", "roots": [{}]}})",
                            allowsHostFiles ? "fallthrough" : "redirect-only", entries));
  std::vector<std::string> arguments{"-ivfsoverlay", overlay};
  if (allowsHostFiles) arguments.insert(arguments.end(), {"-isystem", fmt::format("{}/host", cudaHeaderDirectory)});
  arguments.insert(arguments.end(), {"-isystem", std::string(cudaHeaderDirectory)});
  return arguments;
}

std::string quoteString(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character == '\n' ? ' ' : character;
  }
  return quoted + '"';
}

}  // namespace blascope::simulator
