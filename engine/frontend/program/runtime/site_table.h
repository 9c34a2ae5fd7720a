#pragma once

#include <functional>
#include <map>

#include "engine/frontend/program/compiler/host_instrumenter.h"
#include "engine/frontend/program/source_text.h"

namespace blascope::program {

/// Adds to a Run the sites and source files that it uses.
class SiteTable {
 public:
  /// Maps a Request's site to its position, or to null.
  using PositionLookup = std::function<const SitePosition*(std::uint32_t site)>;
  SiteTable(capture::Run& run, PositionLookup findPosition) : run_(run), findPosition_(std::move(findPosition)) {}

  /// These return an index into Run::sites, or -1. For `function` and `argumentCount`, see locateCall().
  Index getCallSite(std::uint32_t site, std::string_view function, std::size_t argumentCount);
  Index getLineSite(std::uint64_t site);
  Index getLineSite(const std::string& file, int line);
  /// An index into Run::files. A file that cannot be read has no text.
  Index getFile(const std::string& path);
  std::optional<ElementType> findDeclaredType(Index file, const std::string& name, int line);
  /// The type of the variable that `site` passes as `&name`.
  std::optional<ElementType> findScalarType(Index site, int argumentIndex);

 private:
  struct TokenizedFile {
    std::string text;
    std::vector<Token> tokens;
  };

  capture::Run& run_;
  PositionLookup findPosition_;
  std::deque<TokenizedFile> files_;
  std::map<std::pair<std::uint32_t, std::string>, Index> callSites_;
  std::map<std::pair<Index, int>, Index> lineSites_;
  std::map<std::tuple<Index, std::string, int>, std::optional<ElementType>> declaredTypes_;
  std::map<std::pair<Index, int>, std::optional<ElementType>> scalarTypes_;
};

/// "line 12", or "line 12 of kernels.cuh" if the file is not that of `contextSite`.
std::string formatSite(const capture::Run& run, Index site, Index contextSite);

}  // namespace blascope::program
