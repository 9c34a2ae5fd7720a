#include "engine/frontend/program/runtime/site_table.h"

#include <filesystem>

namespace blascope::program {

Index SiteTable::getCallSite(std::uint32_t site, std::string_view function, std::size_t argumentCount) {
  const SitePosition* position = findPosition_(site);
  if (position == nullptr) return -1;
  const auto [entry, isNew] = callSites_.try_emplace({site, std::string(function)}, std::ssize(run_.sites));
  if (isNew) {
    const Index file = getFile(position->file);
    locateCall(files_[file].tokens, files_[file].text, position->column, function, argumentCount,
               run_.sites.emplace_back(capture::RunSite{file, position->line}));
  }
  return entry->second;
}

Index SiteTable::getLineSite(std::uint64_t site) {
  const SitePosition* position = findPosition_(static_cast<std::uint32_t>(site));
  return position == nullptr ? -1 : getLineSite(position->file, position->line);
}

Index SiteTable::getLineSite(const std::string& file, int line) {
  if (line <= 0) return -1;
  const auto [entry, isNew] = lineSites_.try_emplace({getFile(normalizePath(file)), line}, std::ssize(run_.sites));
  if (isNew) run_.sites.push_back({entry->first.first, line});
  return entry->second;
}

Index SiteTable::getFile(const std::string& path) {
  const auto file = std::ranges::find(run_.files, path, &capture::SourceFile::path);
  if (file != run_.files.end()) return file - run_.files.begin();
  TokenizedFile& tokenized = files_.emplace_back();
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) tokenized.text = readSourceFile(path);
  tokenized.tokens = tokenizeSource(tokenized.text);
  run_.files.push_back({path, tokenized.text});
  return std::ssize(run_.files) - 1;
}

std::optional<ElementType> SiteTable::findDeclaredType(Index file, const std::string& name, int line) {
  const auto [entry, isNew] = declaredTypes_.try_emplace({file, name, line});
  if (isNew) entry->second = program::findDeclaredType(files_[file].tokens, name, line);
  return entry->second;
}

std::optional<ElementType> SiteTable::findScalarType(Index site, int argumentIndex) {
  const auto [entry, isNew] = scalarTypes_.try_emplace({site, argumentIndex});
  if (!isNew) return entry->second;
  const std::string text = getArgumentText(run_, site, argumentIndex), name = findVariableName(text);
  if (!name.empty() && text.ends_with("&" + name))
    entry->second =
        program::findScalarType(files_[run_.sites[site].file].tokens, name, static_cast<int>(run_.sites[site].line));
  return entry->second;
}

std::string formatSite(const capture::Run& run, Index site, Index contextSite) {
  if (site < 0) return "an unknown line";
  const capture::RunSite& location = run.sites[site];
  if (contextSite >= 0 && run.sites[contextSite].file == location.file) return fmt::format("line {}", location.line);
  return fmt::format("line {} of {}", location.line,
                     std::filesystem::path(run.files[location.file].path).filename().string());
}

}  // namespace blascope::program
