#include "engine/core/matrix_io/torch_file.h"

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix_io/pickle.h"
#include "engine/core/matrix_io/size_limits.h"

namespace blascope {
namespace {

using PickleKind = PickleObject::Kind;

std::string readRecordText(const RecordReader& readRecord, const std::string& name) {
  constexpr Index maxSize = Index{256} << 20;
  std::string text;
  readRecord(name, [&](ByteSource source) {
    if (source.getRemainingSize() > maxSize)
      throw InputError("its {} is larger than the limit of {}", name, formatByteSize(maxSize));
    text = source.readBytes(source.getRemainingSize(), name);
  });
  return text;
}

/// Keeps the pickle alive for the entries that refer to its objects.
struct TorchFile {
  RecordReader readRecord;
  std::string pickleBytes = readRecordText(readRecord, "data.pkl");
  Pickle pickle{pickleBytes};
};

const PickleObject& getItem(const PickleObject& sequence, std::size_t index, PickleKind kind) {
  if (index >= sequence.items.size() || sequence.items[index]->kind != kind)
    throw InputError("the description of a tensor is corrupt");
  return *sequence.items[index];
}

Extents getSizeList(const PickleObject& arguments, std::size_t index) {
  const PickleObject& list = getItem(arguments, index, PickleKind::sequence);
  Extents sizes;
  for (std::size_t i = 0; i < list.items.size(); ++i) sizes.push_back(getItem(list, i, PickleKind::integer).integer);
  return sizes;
}

/// `name` is that of a dtype or of a typed storage class.
TensorType parseTorchType(std::string_view name) {
  using enum TensorType;
  static constexpr auto storageTypes =
      std::to_array<std::pair<std::string_view, TensorType>>({{"BoolStorage", boolean},
                                                              {"CharStorage", i8},
                                                              {"ByteStorage", u8},
                                                              {"ShortStorage", i16},
                                                              {"IntStorage", i32},
                                                              {"LongStorage", i64},
                                                              {"HalfStorage", f16},
                                                              {"BFloat16Storage", bf16},
                                                              {"FloatStorage", f32},
                                                              {"DoubleStorage", f64},
                                                              {"ComplexFloatStorage", cf32},
                                                              {"ComplexDoubleStorage", cf64}});
  if (const auto type = findTensorType(storageTypes, name).or_else([&] { return findTensorTypeByDtype(name); }))
    return *type;
  throw InputError("the dtype {} is not supported", quoteExcerpt(name));
}

void requireWithinStorage(const Extents& shape, const Extents& strides, Index offset, Index storageCount) {
  const auto isInvalid = [](Index value) { return value < 0 || value > Index{1} << 48; };
  if (strides.size() != shape.size() || isInvalid(offset) || std::ranges::any_of(strides, isInvalid))
    throw InputError("the strides or the storage offset of a tensor are corrupt");
  const bool isEmpty = computeElementCount(shape) == 0;
  auto requiredCount = static_cast<double>(offset) + (isEmpty ? 0 : 1);
  for (std::size_t axis = 0; axis < shape.size() && !isEmpty; ++axis)
    requiredCount += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  if (requiredCount > static_cast<double>(storageCount))
    throw InputError("it is truncated: a {} tensor needs {:.0f} elements of its storage, which holds {}",
                     formatExtents(shape), requiredCount, storageCount);
}

/// `arguments` is (storage, offset, shape, strides, requires_grad, hooks[, dtype][, metadata]).
NamedTensor readTorchTensor(const TorchFile& file, const PickleObject& arguments, bool hasDtype) {
  // ("storage", class, key, device, element count)
  const PickleObject& storageId = *getItem(arguments, 0, PickleKind::persistentId).arguments;
  const TensorType type =
      parseTorchType(getItem(hasDtype ? arguments : storageId, hasDtype ? 6 : 1, PickleKind::global).text);
  const Index offset = getItem(arguments, 1, PickleKind::integer).integer;
  Extents shape = getSizeList(arguments, 2), strides = getSizeList(arguments, 3);
  validateTensorShape(shape, type);
  if (const PickleObject& metadata = *arguments.items.back();
      metadata.kind == PickleKind::dictionary && !metadata.items.empty())
    throw InputError("a tensor is a lazily conjugated or negated view: save tensor.resolve_conj().resolve_neg()");
  std::shared_ptr<HostBuffer> buffer;
  file.readRecord(fmt::format("data/{}", getItem(storageId, 2, PickleKind::text).text), [&](ByteSource source) {
    requireWithinStorage(shape, strides, offset, source.getRemainingSize() / getElementSize(type));
    requireMemory(static_cast<double>(source.getRemainingSize()));
    buffer = HostBuffer::allocate(source.getRemainingSize());
    source.readBytes(buffer->getBytes(), "the storage");
  });
  return {
      .tensor = {type, std::move(shape), std::move(strides), buffer->data() + offset * getElementSize(type), buffer},
      .source = "PyTorch data"};
}

/// Finds the tensors in containers and in the attributes of objects.
class TensorCollector {
 public:
  explicit TensorCollector(std::shared_ptr<const TorchFile> file) : file_(std::move(file)) {}

  std::vector<TensorEntry> collect() {
    visitObject(file_->pickle.getRoot(), "");
    return std::move(tensors_);
  }

 private:
  void visitObject(const PickleObject& object, const std::string& name) {
    constexpr std::size_t maxDepth = 100, maxNameLength = 1000;
    constexpr Index maxVisitCount = 2'000'000;
    if (++visitCount_ > maxVisitCount)
      throw InputError("the pickle has more objects than the limit of {}", formatInteger(maxVisitCount));
    if (ancestors_.size() > maxDepth) throw InputError("the pickle is nested deeper than the limit of {}", maxDepth);
    if (object.kind < PickleKind::sequence || std::ranges::contains(ancestors_, &object)) return;
    if (name.size() > maxNameLength) throw InputError("a name is longer than the limit of {} bytes", maxNameLength);
    ancestors_.push_back(&object);
    if (object.kind != PickleKind::call || !tryAddTensor(*object.function, *object.arguments, name))
      visitMembers(object, name);
    ancestors_.pop_back();
  }

  void visitMembers(const PickleObject& object, const std::string& name) {
    const bool hasKeys = object.kind != PickleKind::sequence;
    for (std::size_t i = hasKeys ? 1 : 0; i < object.items.size(); i += hasKeys ? 2 : 1) {
      const std::string key = hasKeys ? formatKey(*object.items[i - 1], i / 2) : std::to_string(i);
      // These attributes of torch.nn.Module are not part of the names in its state_dict.
      const bool isOmitted = key == "_modules" || key == "_parameters" || key == "_buffers";
      visitObject(*object.items[i], isOmitted ? name : fmt::format("{}{}{}", name, name.empty() ? "" : ".", key));
    }
    if (object.kind == PickleKind::call) visitObject(*object.arguments, name);
    if (object.state != nullptr) visitObject(*object.state, name);
  }

  static std::string formatKey(const PickleObject& key, std::size_t position) {
    if (key.kind == PickleKind::text) return std::string(key.text.substr(0, 1024));
    return key.kind == PickleKind::integer ? std::to_string(key.integer) : std::to_string(position);
  }

  bool tryAddTensor(const PickleObject& function, const PickleObject& arguments, const std::string& name) {
    const std::string_view functionName = function.text;
    if (function.module.starts_with("numpy") && (functionName == "_reconstruct" || functionName == "_frombuffer"))
      return addUnsupported(name, "a pickled NumPy array: convert it with torch.from_numpy");
    if (!function.module.starts_with("torch") || !functionName.starts_with("_rebuild_")) return false;
    if (functionName.starts_with("_rebuild_parameter")) {
      visitObject(getItem(arguments, 0, PickleKind::call), name);
      return true;
    }
    // A subclass, or a tensor with attributes: (function, class, arguments, state).
    if (functionName == "_rebuild_from_type_v2" && getItem(arguments, 0, PickleKind::global).text != functionName)
      return tryAddTensor(*arguments.items[0], getItem(arguments, 2, PickleKind::sequence), name);
    if (functionName != "_rebuild_tensor_v2" && functionName != "_rebuild_tensor_v3")
      return addUnsupported(
          name, fmt::format("not a dense tensor ({}): save to_dense() or dequantize()", quoteExcerpt(functionName)));
    return addEntry({name, [file = file_, &arguments, hasDtype = functionName.ends_with('3')] {
                       return readTorchTensor(*file, arguments, hasDtype);
                     }});
  }

  bool addUnsupported(const std::string& name, const std::string& reason) {
    const std::string subject = name.empty() ? "its content" : quoteExcerpt(name);
    return addEntry({name, [=] -> NamedTensor { throw InputError("{} is {}", subject, reason); }});
  }

  bool addEntry(TensorEntry entry) {
    tensors_.push_back(std::move(entry));
    requireArrayCount(std::ssize(tensors_));
    return true;
  }

  std::shared_ptr<const TorchFile> file_;
  std::vector<TensorEntry> tensors_;
  std::vector<const PickleObject*> ancestors_;
  Index visitCount_ = 0;
};

}  // namespace

std::vector<TensorEntry> findTorchTensors(const RecordReader& readRecord) {
  std::vector<TensorEntry> tensors = TensorCollector(std::make_shared<const TorchFile>(readRecord)).collect();
  if (tensors.empty()) throw InputError("it holds no tensors");
  return tensors;
}

std::optional<RecordReader> openTorchArchive(const ZipArchive& archive) {
  const std::vector<std::string> names = archive.listEntryNames();
  const std::string directory = names.empty() ? "" : names[0].substr(0, names[0].find('/') + 1);
  if (!std::ranges::contains(names, directory + "data.pkl")) return std::nullopt;
  RecordReader readRecord = [archive, directory](const std::string& name, const auto& read) {
    archive.readEntry(directory + name, read);
  };
  if (std::ranges::contains(names, directory + "byteorder") && readRecordText(readRecord, "byteorder") != "little")
    throw InputError("it was saved on a big-endian machine, which is not supported");
  return readRecord;
}

}  // namespace blascope
