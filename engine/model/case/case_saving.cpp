// A case's large values are stored in .npy files beside it. Each is named after its digest and written before the case,
// so the old case and its files stay intact until the new case replaces it.
#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/output_file.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/matrix_file.h"
#include "engine/core/matrix_io/matrix_writers.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digestLength = 16;

/// The file may have been modified or deleted since it was read.
bool isFileUnchanged(const Values& values) {
  try {
    if (!fs::is_regular_file(values.file)) return false;
    const Matrix current = readMatrixFile(values.file, values.array).matrix;
    return current.view == values.matrix.view &&
           (current.view.shape.empty() ||
            std::ranges::equal(current.bytes->getBytes(), values.matrix.bytes->getBytes()));
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Returns an empty string if `file` cannot be read.
std::string readFileOrEmpty(const fs::path& file, Index limit = maxCaseFileBytes) {
  try {
    return fs::is_regular_file(file) ? readFile(file, limit, FileRole::internal) : "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

/// Removes the files that only the case's old text named. A copy of the case may still name them.
void removeUnusedSidecarFiles(const fs::path& path, const std::string& oldText) {
  std::vector<fs::path> unusedFiles, caseFiles;
  std::error_code ignoredError;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(path.parent_path(), ignoredError), {})) {
    const std::string name = file.filename().string();
    if (isSidecarFile(file) && file.stem().stem().stem() == path.stem() && oldText.contains(name))
      unusedFiles.push_back(file);
    if (name.contains(".toml") || file == path) caseFiles.push_back(file);
  }
  for (auto caseFile = caseFiles.begin(); caseFile != caseFiles.end() && !unusedFiles.empty(); ++caseFile)
    std::erase_if(unusedFiles, [text = readFileOrEmpty(*caseFile)](const fs::path& file) {
      return text.contains(file.filename().string());
    });
  for (const fs::path& file : unusedFiles) fs::remove(file, ignoredError);
}

/// Returns `path` itself if it cannot be resolved.
fs::path resolveSymlinks(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : resolved;
}

/// A path to `file` that has a short relative form in `directory`, which holds no symlinks.
fs::path rebaseFile(const fs::path& file, const fs::path& directory) {
  for (fs::path parent = file.parent_path(); parent.has_relative_path(); parent = parent.parent_path())
    if (resolveSymlinks(parent) == directory) return directory / file.lexically_relative(parent);
  return resolveSymlinks(file.parent_path()) / file.filename();
}

}  // namespace

bool isSidecarFile(const fs::path& file) {
  const std::string digest = file.stem().extension().string();
  return file.extension() == ".npy" && digest.size() == digestLength + 1 &&
         digest.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

void writeCase(const Case& source, const fs::path& requestedPath) {
  requireReplaceable(requestedPath, OutputKind::caseFile);
  const fs::path path = resolveSymlinks(requestedPath);
  Case saved = source;
  std::vector<fs::path> createdFiles;
  const auto saveValues = [&](const Operand& operand, std::optional<Values>& values) {
    if (!values) return;
    if (!values->file.empty() && !isSidecarFile(values->file) && isFileUnchanged(*values)) {
      values->file = rebaseFile(values->file, path.parent_path()).string();
      return;
    }
    values->file.clear(), values->array.clear();
    const Shape& shape = values->matrix.getShape();
    if (shape.getElementCount() <= maxInlineElements) return;
    const std::string bytes =
        serializeNpy(values->matrix, shape.batch > 1 ? 3 : (shape.cols > 1 || operand.shape.size() > 1 ? 2 : 1));
    std::string label = operand.name.substr(0, 40);
    std::ranges::replace_if(label, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '_');
    const fs::path file =
        path.parent_path() / fmt::format("{}.{}.{}.npy", path.stem().string(), label, computeDigest(bytes));
    std::error_code ignoredError;
    if (!fs::exists(file, ignoredError)) createdFiles.push_back(file);
    if (readFileOrEmpty(file, std::ssize(bytes)) != bytes) writeFileAtomically(file, bytes);
    registerFile(file);
    values->file = file.string();
  };
  const std::string oldText = readFileOrEmpty(path);
  try {
    for (Operand& operand : saved.operands) saveValues(operand, operand.values), saveValues(operand, operand.observed);
    const std::string text = formatCase(saved, path.parent_path());
    if (std::ssize(text) > maxCaseFileBytes)
      throw InputError("the case's text would be {}, over the limit of {}",
                       formatByteSize(static_cast<double>(text.size())), formatByteSize(maxCaseFileBytes));
    writeOutputFile(requestedPath, text, OutputKind::caseFile);
  } catch (...) {
    std::error_code ignoredError;
    for (const fs::path& file : createdFiles) fs::remove(file, ignoredError);
    throw;
  }
  if (oldText.contains(".npy")) removeUnusedSidecarFiles(path, oldText);
}

}  // namespace blascope
