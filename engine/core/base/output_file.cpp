#include "engine/core/base/output_file.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t inspectedByteCount = 1 << 16;
constexpr Index maxExportBytes = Index{4} << 30;

struct SourceLanguage {
  std::string_view commentPrefix;
  std::string_view names;  ///< Lowercase extensions and file names, each between spaces.
};
constexpr std::array<SourceLanguage, 4> sourceLanguages{
    {{"//",
      " .c .c++ .cc .cl .cp .cpp .cppm .cs .cu .cuh .cxx .go .h .h++ .hh .hip .hpp .hxx .inc .inl .ipp .ixx"
      " .java .js .kt .metal .mm .ptx .rs .scala .swift .tcc .tpp .ts .zig "},
     {"#",
      " .bash .bzl .cmake .ipynb .jl .lua .mk .mojo .pl .pxd .py .pyi .pyx .r .rb .rmd .sh .zsh"
      " cmakelists.txt dockerfile gnumakefile makefile meson.build cargo.toml pyproject.toml "},
     {"!", " .cuf .f .f03 .f08 .f77 .f90 .f95 .for "},
     {"%", " .m .tex "}}};

/// Detects the language from the name of `path` or its link target. Null if neither names source code.
const SourceLanguage* findSourceLanguage(const fs::path& path) {
  std::error_code ignoredError;
  for (const fs::path& alias : {path, fs::canonical(path, ignoredError)})
    for (const fs::path& name : {alias.extension(), alias.filename()})
      for (const SourceLanguage& language : sourceLanguages)
        if (language.names.contains(" " + toLowercase(name.string()) + " ")) return &language;
  return nullptr;
}

/// Scripts have no extension, and forum attachments are code in .txt files. Cases and Markdown reports only quote code.
bool hasSourceContent(const fs::path& path, std::string_view bytes) {
  const std::string_view head = bytes.substr(0, inspectedByteCount);
  if (path.extension() == ".toml" || path.extension() == ".md" || head.contains('\0')) return false;
  return head.starts_with("#!") || head.contains("#include") || head.contains("__global__");
}

std::string readFileHead(const fs::path& path) {
  std::string head(inspectedByteCount, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

std::string formatDigestLine(const fs::path& path, std::string_view body) {
  const SourceLanguage* language = findSourceLanguage(path);
  return fmt::format("{} Exported by Blascope, digest {}\n", language ? language->commentPrefix : "//",
                     computeDigest(body));
}

bool isUneditedExport(const fs::path& path) {
  const std::string text = readFile(path, maxExportBytes, FileRole::internal);
  const std::size_t bodySize = text.size() - std::min(text.size(), formatDigestLine(path, "").size());
  return text.ends_with(formatDigestLine(path, std::string_view(text).substr(0, bodySize)));
}

}  // namespace

void requireReplaceable(const fs::path& path, OutputKind kind) {
  if (kind == OutputKind::caseFile && findSourceLanguage(path))
    throw InputError("cannot write {}: a case is not source code, so name a .toml file", path.string());
  if (std::error_code ignoredError; !fs::is_regular_file(path, ignoredError)) return;
  const FileRole role = getFileRole(path);
  if (kind == OutputKind::caseFile && role == FileRole::caseFile) return;
  if (role != FileRole::internal)
    throw InputError("cannot write {}: it is an input file; choose another name", path.string());
  const std::string head = readFileHead(path);
  if (head.empty() || !(findSourceLanguage(path) || hasSourceContent(path, head))) return;
  if (kind == OutputKind::exported && isUneditedExport(path)) return;
  throw InputError("cannot write {}: it holds source code{}; choose another name, or delete it first", path.string(),
                   kind == OutputKind::exported ? " that is not an unedited export" : "");
}

void writeOutputFile(const fs::path& path, std::string_view bytes, OutputKind kind) {
  requireReplaceable(path, kind);
  if (kind == OutputKind::exported && !bytes.contains('\0') &&
      (findSourceLanguage(path) || hasSourceContent(path, bytes))) {
    std::string text(bytes);
    if (!text.ends_with('\n')) text += '\n';
    return writeFileAtomically(path, text + formatDigestLine(path, text));
  }
  writeFileAtomically(path, bytes);
  if (kind == OutputKind::caseFile) registerFile(path, FileRole::caseFile);
}

}  // namespace blascope
