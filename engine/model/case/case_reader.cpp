#include <toml++/toml.h>

#include <algorithm>
#include <ranges>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix_io/matrix_file.h"
#include "engine/core/matrix_io/matrix_text.h"
#include "engine/core/matrix_io/text/lines.h"
#include "engine/model/case/assumptions.h"
#include "engine/model/case/case_file.h"
#include "engine/model/case/operand_keys.h"

namespace blascope {
namespace {

constexpr Index maxTextBytes = Index{1} << 20;
constexpr int maxKeyParts = 1000;

int getLine(const toml::node& node) { return static_cast<int>(node.source().begin.line); }

/// A value in the file, with its location for error messages.
struct Entry {
  const toml::node& node;
  std::string key;
  std::string location;

  InputError makeError(std::string_view cause) const {
    return InputError("line {}: {}{} {}", getLine(node), location, key, cause);
  }

  std::string getString(Index limit = maxTextBytes) const {
    if (!node.is_string()) throw makeError("must be text in quotes");
    if (std::ssize(node.ref<std::string>()) > limit)
      throw makeError(fmt::format("is longer than the limit of {}", formatByteSize(static_cast<double>(limit))));
    return node.ref<std::string>();
  }
  bool getBool() const {
    if (!node.is_boolean()) throw makeError("must be true or false");
    return node.ref<bool>();
  }
  Index getCount() const {
    if (!node.is_integer() || node.ref<std::int64_t>() < 0) throw makeError("must be a non-negative integer");
    return node.ref<std::int64_t>();
  }
  std::string getIntegerExpression() const {
    if (node.is_integer()) return std::to_string(node.ref<std::int64_t>());
    if (!node.is_string() || trimWhitespace(getString()).empty())
      throw makeError("must be an integer, or an expression in quotes");
    return getString();
  }
  Complex getNumber() const {
    if (node.is_integer()) return static_cast<double>(node.ref<std::int64_t>());
    if (node.is_floating_point()) return node.ref<double>();
    const auto parsed = node.is_string() ? parseNumber(getString()) : std::nullopt;
    if (!parsed) throw makeError(R"(must hold numbers; write a complex one as "1-2i")");
    return *parsed;
  }
  std::string getNumberOrString() const { return node.is_string() ? getString() : formatNumber(getNumber()); }

  std::vector<Entry> getItems() const {
    if (!node.is_array()) throw makeError("must be a list in [ ]");
    return transformToVector(*node.as_array(), [&](const toml::node& item) { return Entry{item, key, location}; });
  }
  std::vector<std::string> getIntegerExpressions() const {
    return transformToVector(getItems(), &Entry::getIntegerExpression);
  }

  /// Returns the table's entries in file order.
  std::vector<Entry> getMembers(const std::string& innerLocation) const {
    if (!node.is_table()) throw makeError("must be a table");
    std::multimap<toml::source_position, Entry> sorted;
    for (const auto& [name, child] : *node.as_table())
      sorted.emplace(child.source().begin, Entry{child, std::string(name.str()), innerLocation});
    return {std::from_range, sorted | std::views::values};
  }

  template <class Keywords>
  int getChoiceIndex(const Keywords& keywords) const {
    const auto found = std::find(std::begin(keywords), std::end(keywords),
                                 toLowercase(getString()).size() > 1 ? toLowercase(getString()) : getString());
    if (found == std::end(keywords))
      throw makeError(fmt::format("is \"{}\", but must be {}", getString(),
                                  formatList({std::begin(keywords), std::end(keywords)}, "or")));
    return static_cast<int>(found - std::begin(keywords));
  }
  ElementType getElementType() const {
    return static_cast<ElementType>(getChoiceIndex(transformToVector(elementTraits, &ElementTraits::name)));
  }
};

using KeyReaders = std::map<std::string, std::function<void(const Entry&)>>;

void readTable(const Entry& table, const std::string& location, const KeyReaders& readers) {
  for (const Entry& entry : table.getMembers(location)) {
    const auto reader = readers.find(entry.key);
    if (reader == readers.end())
      throw InputError("line {}: {}unknown key '{}'; the nearest is '{}'", getLine(entry.node), location, entry.key,
                       findClosestMatch(entry.key, {std::from_range, readers | std::views::keys}));
    reader->second(entry);
  }
}

void collectValues(const Entry& entry, std::span<const Index> extents, std::vector<Complex>& values) {
  if (extents.empty()) return values.push_back(entry.getNumber());
  const std::vector<Entry> items = entry.getItems();
  if (std::ssize(items) != extents[0])
    throw entry.makeError(
        fmt::format("has a row of {} where the first has {}", formatCount(std::ssize(items), "item"), extents[0]));
  for (const Entry& item : items) collectValues(item, extents.subspan(1), values);
}

Values readValues(const Entry& entry) {
  std::vector<Index> extents;
  for (const toml::array* level = entry.node.as_array(); level != nullptr; level = level->get_as<toml::array>(0))
    extents.push_back(static_cast<Index>(level->size()));
  if (extents.size() > 3) throw entry.makeError("is nested more than three deep");
  std::vector<Complex> values;
  collectValues(entry, extents, values);
  return {Matrix::fromValues(makeShape(extents), values)};
}

Values readValuesFile(const Entry& entry, const std::filesystem::path& directory, const std::string& array) {
  const std::filesystem::path path = std::filesystem::absolute(directory / entry.getString()).lexically_normal();
  try {
    const NamedMatrix parsed = readMatrixFile(path, array);
    // A sidecar file may hold printed values; the case states whether they are exact.
    Values values =
        entry.key == "observed_file" && !isSidecarFile(path) ? makeObservedValues(parsed) : Values{parsed.matrix};
    values.file = path.string(), values.array = array;
    return values;
  } catch (const InputError& cause) {
    throw InputError("line {}: {}{}", getLine(entry.node), entry.location, cause.what());
  }
}

Values readObserved(const Entry& entry) {
  if (!entry.node.is_string() || parseNumber(entry.getString(maxCaseFileBytes))) return readValues(entry);
  try {
    return makeObservedValues(readMatrixText(entry.getString(maxCaseFileBytes)));
  } catch (const InputError& cause) {
    throw entry.makeError(fmt::format("cannot be read: {}", cause.what()));
  }
}

void readElementEdits(const Entry& list, Operand& operand) {
  for (const Entry& edit : list.getItems()) {
    const std::vector<Entry> fields = edit.getItems();
    if (fields.size() != 4) throw edit.makeError("holds entries of [batch index, row, col, value]");
    operand.elementEdits[{fields[0].getCount(), fields[1].getCount(), fields[2].getCount()}] = fields[3].getNumber();
  }
}

Operand readOperand(const Entry& table, const std::filesystem::path& directory) {
  Operand operand{.name = table.key};
  const std::string location = fmt::format("operand {}: ", operand.name);
  const auto hasKey = [&](std::string_view key) {
    return table.node.is_table() && table.node.as_table()->contains(key);
  };
  const auto getStringValue = [&](std::string_view key) {
    return hasKey(key) ? table.node.as_table()->at(key).value_or(std::string()) : "";
  };
  KeyReaders readers{
      {"memory",
       [&](const Entry& entry) { operand.memory = static_cast<MemorySpace>(entry.getChoiceIndex(memoryNames)); }},
      {"pointers", [&](const Entry& entry) {
         for (const Entry& item : entry.getItems()) operand.pointers.push_back(item.getString());
         if (operand.pointers.empty()) throw entry.makeError("is empty");
       }}};
  if (hasKey("pointers")) return readTable(table, location, readers), operand;
  readers.insert({
      {"type", [&](const Entry& entry) { operand.type = entry.getElementType(); }},
      {"shape", [&](const Entry& entry) { operand.shape = entry.getIntegerExpressions(); }},
      {"fill", [&](const Entry& entry) { operand.fill = entry.getNumberOrString(); }},
      {"values", [&](const Entry& entry) { operand.values = readValues(entry); }},
      {"file", [&](const Entry& entry) { operand.values = readValuesFile(entry, directory, getStringValue("array")); }},
      {"array", [&](const Entry& entry) { entry.getString(); }},
      {"cells", [&](const Entry& entry) { readElementEdits(entry, operand); }},
      {"observed", [&](const Entry& entry) { operand.observed = readObserved(entry); }},
      {"observed_file",
       [&](const Entry& entry) {
         operand.observed = readValuesFile(entry, directory, getStringValue("observed_array"));
       }},
      {"observed_array", [&](const Entry& entry) { entry.getString(); }},
      {"observed_within", [&](const Entry& entry) { entry.getNumber(); }},
      {"order", [&](const Entry& entry) { operand.order = static_cast<Order>(entry.getChoiceIndex(orderNames)); }},
      {"structure",
       [&](const Entry& entry) { operand.structure = static_cast<Structure>(entry.getChoiceIndex(structureNames)); }},
      {"stored",
       [&](const Entry& entry) { operand.stored = static_cast<Triangle>(entry.getChoiceIndex(triangleNames)); }},
      {"packed", [&](const Entry& entry) { operand.packed = entry.getBool(); }},
  });
  for (const auto& key : integerKeys)
    readers.emplace(key.first, [&](const Entry& entry) { operand.*key.second = entry.getIntegerExpression(); });
  for (const auto& key : listKeys)
    readers.emplace(key.first, [&](const Entry& entry) { operand.*key.second = entry.getIntegerExpressions(); });
  readTable(table, location, readers);
  for (const char* requiredKey : {"type", "shape"})
    if (!hasKey(requiredKey)) throw table.makeError(fmt::format("has no {}", requiredKey));
  if (hasKey("values") && hasKey("file")) throw table.makeError("has both values and a file; keep one");
  if (operand.observed && hasKey("observed_within")) {
    operand.observed->printTolerance = table.node.as_table()->at("observed_within").value_or(0.0);
    operand.observed->isExact = operand.observed->printTolerance == 0;
  }
  return operand;
}

Operation readOperation(const Entry& table) {
  Operation operation;
  KeyReaders readers{
      {"routine",
       [&](const Entry& entry) {
         operation.routine = entry.getString();
         if (findFamilyByName(operation.routine) == nullptr)
           throw entry.makeError("is not an operation, such as \"gemm\"");
       }},
      {"type", [&](const Entry& entry) { operation.type = entry.getElementType(); }},
      {"alpha", [&](const Entry& entry) { operation.alpha = entry.getNumberOrString(); }},
      {"beta", [&](const Entry& entry) { operation.beta = entry.getNumberOrString(); }},
      {"tf32", [&](const Entry& entry) { operation.tf32 = entry.getBool(); }},
  };
  for (const ParamTraits& param : paramTraits)
    if (isFlag(param.kind) || param.kind == ParamKind::epilogue)
      readers.emplace(param.name, [&](const Entry& entry) {
        operation.flags[findParamByName(entry.key)] = entry.getChoiceIndex(getFlagKeywords(findParamByName(entry.key)));
      });
  readTable(table, "operation: ", readers);
  return operation;
}

HostFault readHostFault(const Entry& table) {
  HostFault fault;
  readTable(
      table, "host_faults: ",
      {{"kind",
        [&](const Entry& entry) { fault.kind = static_cast<HostFault::Kind>(entry.getChoiceIndex(hostFaultNames)); }},
       {"line", [&](const Entry& entry) { fault.line = static_cast<int>(entry.getCount()); }},
       {"message", [&](const Entry& entry) { fault.message = entry.getString(); }}});
  return fault;
}

/// The entries of `list` name operands, so the operands of `source` must be read first.
std::vector<std::string> readAssumptions(const Entry& list, const Case& source) {
  const std::vector<std::string> validEntries = listValidAssumptions(source);
  return transformToVector(list.getItems(), [&](const Entry& item) {
    if (!std::ranges::contains(validEntries, item.getString()))
      throw item.makeError(fmt::format("has the unknown entry '{}'; the nearest is '{}'", item.getString(),
                                       findClosestMatch(item.getString(), validEntries)));
    return item.getString();
  });
}

void requireKnownFormat(const toml::table& root) {
  const toml::node* format = root.get("format");
  if (format == nullptr) return;
  const Entry entry{*format, "format"};
  if (entry.getCount() > caseFormatVersion)
    throw entry.makeError(fmt::format("is {}, which needs a newer Blascope; this one reads format {}", entry.getCount(),
                                      caseFormatVersion));
  if (entry.getCount() < 1) throw entry.makeError("must be 1");
}

/// toml++ limits the nesting of brackets, but overflows the stack on a long key such as a.b.c.
void requireShallowKeys(std::string_view text) {
  for (TextCursor cursor{text}; !cursor.remaining.empty();) {
    const TextLine line = cursor.takeLine();
    const bool isHeader = trimWhitespace(line.text).starts_with('[') && !line.text.contains(' ');
    int dotCount = 0;
    for (const char c : line.text) {
      dotCount = c == ',' ? 0 : dotCount + (c == '.' ? 1 : 0);
      if (dotCount >= maxKeyParts && (c == '=' || isHeader))
        throw InputError("line {}: a key has more than {} parts, which is the limit", line.number,
                         formatInteger(maxKeyParts));
    }
  }
}

toml::table parseToml(std::string_view text) {
  requireShallowKeys(text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace

Values makeObservedValues(const NamedMatrix& parsed) {
  // With significant digits instead of decimals, the checker infers the error for each element.
  double tolerance = parsed.printedPrecision.digitCount == 0 ? parsed.printedPrecision.absolute : 0;
  // `0 0 0` shows no precision either: %g prints only a true zero that way.
  bool hasNonzero = tolerance < 0.5;
  if (!hasNonzero)
    forEachElement(parsed.matrix.getShape(),
                   [&](const ElementIndex& element) { hasNonzero = hasNonzero || parsed.matrix.at(element) != 0.0; });
  if (!hasNonzero) tolerance = 0;
  return {.matrix = parsed.matrix,
          .printTolerance = tolerance * (isComplex(parsed.matrix.view.type) ? std::sqrt(2.0) : 1),
          .isExact = parsed.printedPrecision.digitCount == 0 && parsed.printedPrecision.absolute == 0};
}

Case parseCase(std::string_view text, const std::filesystem::path& directory) {
  const toml::table root = parseToml(text);
  requireKnownFormat(root);
  Case source;
  const auto recordLine = [&](const Entry& entry) {
    source.lines[entry.key] = getLine(entry.node);
    return entry;
  };
  const auto readLocatedString = [&](const Entry& entry) {
    std::string body = entry.getString();
    // A string that opens with a line break starts on the line after its key.
    const Index lastLine = entry.node.source().end.line;
    source.lines[entry.key] =
        static_cast<int>(lastLine - std::min<Index>(std::ranges::count(body, '\n'), lastLine - getLine(entry.node)));
    return body;
  };
  KeyReaders overrides;
  for (const ParamTraits& param : std::span(paramTraits).subspan(1))
    overrides.emplace(param.name, [&](const Entry& entry) {
      source.arguments[findParamByName(entry.key)] = entry.getNumberOrString();
    });
  readTable({root}, "",
            {
                {"format", [](const Entry&) {}},
                {"title", [&](const Entry& entry) { source.title = entry.getString(); }},
                {"recording", [&](const Entry& entry) { source.recording = entry.getString(maxCaseFileBytes); }},
                {"lesson", [&](const Entry& entry) { source.lesson = entry.getString(); }},
                {"assumed", [](const Entry&) {}},
                {"host_faults",
                 [&](const Entry& entry) { source.hostFaults = transformToVector(entry.getItems(), readHostFault); }},
                {"mean", [&](const Entry& entry) { source.mean = recordLine(entry).getString(); }},
                {"code", [&](const Entry& entry) { source.code = readLocatedString(entry); }},
                {"kernel", [&](const Entry& entry) { source.kernel = readLocatedString(entry); }},
                {"seed",
                 [&](const Entry& entry) {
                   source.seed = entry.node.is_integer() ? entry.node.ref<std::int64_t>() : entry.getCount();
                 }},
                {"operation", [&](const Entry& entry) { source.operation = readOperation(entry); }},
                {"arguments", [&](const Entry& entry) { readTable(entry, "arguments: ", overrides); }},
                {"sizes",
                 [&](const Entry& entry) {
                   for (const Entry& size : recordLine(entry).getMembers("size "))
                     source.sizes.emplace_back(size.key, size.getIntegerExpression());
                 }},
                {"operands",
                 [&](const Entry& entry) {
                   for (const Entry& operand : entry.getMembers("operand ")) {
                     source.lines["operand " + operand.key] = getLine(operand.node);
                     source.operands.push_back(readOperand(operand, directory));
                   }
                 }},
            });
  if (const toml::node* assumed = root.get("assumed")) source.assumed = readAssumptions({*assumed, "assumed"}, source);
  return source;
}

Case readCase(const std::filesystem::path& path) {
  const std::string text = decodeText(readFile(path, maxCaseFileBytes, FileRole::caseFile));
  std::error_code resolveError;
  const std::filesystem::path target = std::filesystem::canonical(path, resolveError);
  if (resolveError || target == std::filesystem::absolute(path)) return parseCase(text, path.parent_path());
  try {
    return parseCase(text, target.parent_path());
  } catch (const InputError& error) {
    try {  // Earlier versions saved the matrix files beside the symlink.
      return parseCase(text, path.parent_path());
    } catch (const InputError&) {
      throw InputError(error);
    }
  }
}

}  // namespace blascope
