#include "engine/core/matrix_io/npz.h"

#include "engine/core/base/error.h"
#include "engine/core/matrix_io/npy.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {

std::vector<TensorEntry> findNpzTensors(const ZipArchive& archive) {
  constexpr std::string_view extension = ".npy";
  const std::vector<std::string> entryNames = archive.listEntryNames();
  requireArrayCount(std::ssize(entryNames));
  std::vector<TensorEntry> tensors;
  for (const std::string& entryName : entryNames) {
    const auto read = [archive, entryName] {
      NamedTensor array;
      archive.readEntry(entryName, [&](ByteSource source) { array = readNpyTensor(std::move(source)); });
      return array;
    };
    if (entryName.ends_with(extension))
      tensors.push_back({entryName.substr(0, entryName.size() - extension.size()), read});
  }
  if (tensors.empty() && !entryNames.empty())
    throw InputError("the zip archive holds no .npy arrays and no PyTorch data: save a spreadsheet as CSV");
  return tensors;
}

}  // namespace blascope
