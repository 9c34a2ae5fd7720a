#include "engine/core/matrix_io/matrix_file.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix_io/mat_file.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "engine/core/matrix_io/npy.h"
#include "engine/core/matrix_io/npz.h"
#include "engine/core/matrix_io/safetensors.h"
#include "engine/core/matrix_io/size_limits.h"
#include "engine/core/matrix_io/tensor_file.h"
#include "engine/core/matrix_io/text/matrix_market.h"
#include "engine/core/matrix_io/torch_file.h"

namespace blascope {
namespace {

template <class Function>
auto prefixErrorsWithPath(const std::filesystem::path& path, const Function& function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

std::vector<ArrayEntry> findTextFileArrays(ByteSource source, bool isMatrixMarket) {
  if (source.getRemainingSize() > maxTextSize)
    throw InputError("it is larger than the limit of {} for text", formatByteSize(maxTextSize));
  requireMemory(static_cast<double>(source.getRemainingSize()));
  std::string text = source.readBytes(source.getRemainingSize(), "the text");
  // Without its banner, a coordinate list would be misread as a matrix of three columns.
  if (isMatrixMarket && !hasMatrixMarketBanner(text = normalizeText(std::move(text))))
    throw InputError("line 1: the header is invalid: the %%MatrixMarket banner is missing");
  return findTextArrays(std::move(text));
}

std::string readSignature(ByteSource source) {
  if (source.getRemainingSize() == 0) throw InputError("it is empty");
  return source.readBytes(std::min<Index>(source.getRemainingSize(), 128), "the start");
}

bool isMatSignature(std::string_view prefix) {
  return prefix.starts_with("MATLAB ") && (prefix.ends_with("IM") || prefix.ends_with("MI"));
}

void requireRegularFile(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path))
    throw InputError("a .npz, .pt or .mat file cannot be read through a pipe");
}

void rejectUnsupportedFormat(std::string_view prefix) {
  if (prefix.starts_with("\x1f\x8b")) throw InputError("it is compressed with gzip: unpack it first");
  if (prefix.starts_with("ARMA_") && prefix.contains("_BIN"))
    throw InputError("it has Armadillo's binary format: save it with arma::arma_ascii or arma::csv_ascii");
  if (prefix.starts_with("Octave-1-")) throw InputError("it has Octave's binary format: save it with -text or -v7");
  if (prefix.starts_with('\x80') && prefix.size() > 1 && prefix[1] >= 2 && prefix[1] <= 5)
    throw InputError("it is a plain pickle, or has the format of PyTorch before 1.6: save it again with torch.save");
}

/// Empty unless the file has one of the formats that store tensors.
std::optional<std::vector<TensorEntry>> findSourceTensors(const std::filesystem::path& path, const ByteSource& source) {
  const std::string prefix = readSignature(source);
  const std::string extension = toLowercase(path.extension().string());
  std::vector<TensorEntry> npyTensors{{"", [source] { return readNpyTensor(source); }}};
  if (prefix.starts_with(npyMagic)) return npyTensors;
  if (hasSafetensorsHeader(prefix)) return findSafetensors(source);
  rejectUnsupportedFormat(prefix);
  if (isMatSignature(prefix)) return std::nullopt;
  if (prefix.starts_with("PK\3\4") || prefix.starts_with("PK\5\6") || extension == ".npz" || extension == ".pt") {
    requireRegularFile(path);
    const ZipArchive archive(path);
    const std::optional<RecordReader> readRecord = openTorchArchive(archive);
    return readRecord ? findTorchTensors(*readRecord) : findNpzTensors(archive);
  }
  if (extension == ".safetensors") return findSafetensors(source);
  if (extension == ".npy") return npyTensors;
  return std::nullopt;
}

/// For the formats that findSourceTensors() does not read.
std::vector<ArrayEntry> findMatOrTextArrays(const std::filesystem::path& path, const ByteSource& source) {
  const std::string prefix = readSignature(source);
  const std::string extension = toLowercase(path.extension().string());
  // MAT version 4 has no signature, but always has a zero byte. Octave and Armadillo also save text as .mat.
  if (!isMatSignature(prefix) && (extension != ".mat" || !prefix.contains('\0')))
    return findTextFileArrays(source, extension == ".mtx");
  requireRegularFile(path);
  return findMatFileArrays(path);
}

std::vector<ArrayEntry> findSourceArrays(const std::filesystem::path& path, const ByteSource& source) {
  const auto tensors = findSourceTensors(path, source);
  if (!tensors) return findMatOrTextArrays(path, source);
  return transformToVector(*tensors, [](const TensorEntry& entry) {
    return ArrayEntry{entry.name, [entry] { return convertToMatrix(entry.read(), entry.name); }};
  });
}

TensorEntry makeTensorEntry(const ArrayEntry& entry) {
  return {entry.name, [entry] {
            const NamedMatrix array = entry.read();
            return NamedTensor{Tensor::fromMatrix(array.matrix, array.rank), array.printedPrecision};
          }};
}

/// Returns the entries that `find` lists in the file's bytes. Its errors and theirs start with `path`.
template <class Find>
auto findEntries(const std::filesystem::path& path, const Find& find) {
  const ByteSource source = ByteSource::fromFile(path);
  auto entries = prefixErrorsWithPath(path, [&] { return find(source); });
  for (auto& entry : entries) entry.read = [path, read = entry.read] { return prefixErrorsWithPath(path, read); };
  return entries;
}

}  // namespace

std::vector<ArrayEntry> findFileArrays(const std::filesystem::path& path) {
  return findEntries(path, [&](const ByteSource& source) { return findSourceArrays(path, source); });
}

std::vector<TensorEntry> findFileTensors(const std::filesystem::path& path) {
  return findEntries(path, [&](const ByteSource& source) {
    auto tensors = findSourceTensors(path, source);
    return tensors ? std::move(*tensors) : transformToVector(findMatOrTextArrays(path, source), makeTensorEntry);
  });
}

NamedMatrix readMatrixFile(const std::filesystem::path& path, const std::string& arrayName) {
  const ByteSource source = ByteSource::fromFile(path);
  return prefixErrorsWithPath(path, [&] { return selectArray(findSourceArrays(path, source), arrayName); });
}

NamedMatrix readRawFile(const std::filesystem::path& path, const RawLayout& layout) {
  ByteSource source = ByteSource::fromFile(path);
  return prefixErrorsWithPath(path, [&] {
    const Shape shape = validateShape(layout.extents, getElementSize(layout.type));
    const Index size = shape.getElementCount() * getElementSize(layout.type);
    if (layout.offset < 0) throw InputError("the offset, {}, is negative", layout.offset);
    source.skipBytes(layout.offset, "the offset");
    if (source.getRemainingSize() != size)
      throw InputError("it holds {}, but {} {} values take {}: {}the type or shape is wrong",
                       formatCount(source.getRemainingSize(), "byte"), formatShape(shape), getName(layout.type),
                       formatInteger(size), source.getRemainingSize() < size ? "it is truncated, or " : "");
    const auto buffer = HostBuffer::allocate(size);
    source.readBytes(buffer->getBytes(), "the array");
    NamedMatrix array{.rank = static_cast<int>(layout.extents.size()),
                      .matrix = {buffer, View::makeContiguous(layout.type, shape, layout.order)}};
    array.summary =
        formatArraySummary(array, layout.order == Order::row ? "a raw dump, row-major" : "a raw dump, column-major");
    return array;
  });
}

}  // namespace blascope
