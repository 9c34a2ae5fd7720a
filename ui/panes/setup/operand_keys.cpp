#include "ui/panes/setup/operand_keys.h"

#include <QRegularExpression>

#include "engine/analysis/synthesis/operation_edits.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

using OperandPredicate = std::function<bool(const Operand&)>;
using DefaultFormatter = std::function<QString(const Operand&, const ResolvedOperand&)>;

OperandPredicate makeMinRankPredicate(std::size_t rank) {
  return [rank](const Operand& operand) { return operand.pointers.empty() && operand.shape.size() >= rank; };
}

DefaultFormatter makeFixedDefault(const QString& text) {
  return [text](const Operand&, const ResolvedOperand&) { return text; };
}

OperandKey makeTextKey(QString name, QString help, std::string Operand::* memberPointer, OperandPredicate applies,
                       DefaultFormatter formatDefault) {
  return {.name = std::move(name),
          .help = std::move(help),
          .read = [memberPointer](const Operand& operand) { return operand.*memberPointer; },
          .write = [memberPointer](Operand& operand, const std::string& text) { operand.*memberPointer = text; },
          .applies = std::move(applies),
          .formatDefault = std::move(formatDefault)};
}

OperandKey makeBytesKey(QString name, QString help, std::string Operand::* memberPointer,
                        Index ResolvedOperand::* defaultMember) {
  OperandKey key = makeTextKey(std::move(name), std::move(help), memberPointer, makeMinRankPredicate(0),
                               [defaultMember](const Operand&, const ResolvedOperand& storage) {
                                 return QString::number(storage.*defaultMember);
                               });
  key.unit = " bytes";
  return key;
}

std::vector<std::string> splitParts(const std::string& text, const QString& separator) {
  std::vector<std::string> parts;
  if (!text.empty())
    for (const QString& part : toQString(text).split(QRegularExpression(separator)))
      parts.push_back(part.trimmed().toStdString());
  return parts;
}

OperandKey makeListKey(QString name, QString help, std::vector<std::string> Operand::* memberPointer,
                       OperandPredicate applies, const QString& example) {
  return {.name = std::move(name),
          .help = std::move(help),
          .read = [memberPointer](const Operand& operand) { return joinStrings(operand.*memberPointer, ", "); },
          .write = [memberPointer](Operand& operand,
                                   const std::string& text) { operand.*memberPointer = splitParts(text, ","); },
          .applies = std::move(applies),
          .formatDefault = makeFixedDefault(example)};
}

/// `names` is in the order of the enumeration.
template <class Enumeration>
OperandKey makeEnumKey(const QString& name, const QString& help, Enumeration Operand::* memberPointer,
                       std::span<const std::string_view> names, const OperandPredicate& applies) {
  QStringList choices;
  for (const std::string_view choice : names) choices << toQString(choice);
  return {
      .name = name,
      .help = help,
      .read = [=](const Operand& operand) { return choices[static_cast<int>(operand.*memberPointer)].toStdString(); },
      .write =
          [=](Operand& operand, const std::string& text) {
            operand.*memberPointer = static_cast<Enumeration>(choices.indexOf(toQString(text)));
          },
      .choices = choices,
      .applies = applies};
}

OperandKey makeShapeKey() {
  return {.name = "shape",
          .help = "n for a vector, rows x cols for a matrix, batch x rows x cols for a batch. Empty for a scalar.",
          .read = [](const Operand& operand) { return joinStrings(operand.shape, "×"); },
          .write =
              [](Operand& operand, const std::string& text) {
                operand.shape = splitParts(text, R"([×,]|(?<=\s)x(?=\s|$)|(?<=\d)x|(?<=^\w)x(?=\w\b))");
                if (operand.shape.size() < 2) operand.ld.clear();
                if (operand.shape.size() != 1) operand.inc.clear();
                if (operand.shape.size() > 1 && !operand.order && operand.strides.empty()) operand.order = Order::row;
              },
          .formatDefault = makeFixedDefault("scalar")};
}

OperandKey makeTypeKey() {
  OperandKey key = makeEnumKey("type", "The type of its elements in memory", &Operand::type,
                               transformToVector(elementTraits, &ElementTraits::name), makeMinRankPredicate(0));
  key.write = [write = key.write](Operand& operand, const std::string& text) {
    write(operand, text);
    setElementType(operand, operand.type);
  };
  return key;
}

OperandKey makeOrderKey() {
  return {.name = "order",
          .help =
              "row: row-major, each row is contiguous, as in C and NumPy.\n"
              "col: column-major, as cuBLAS expects.",
          .read =
              [](const Operand& operand) {
                return operand.order ? std::string(orderNames[static_cast<int>(*operand.order)]) : "";
              },
          .write =
              [](Operand& operand, const std::string& text) {
                operand.order = text == orderNames[0] ? Order::col : Order::row;
                operand.strides.clear();
              },
          .choices = {toQString(orderNames[0]), toQString(orderNames[1])},
          .applies = makeMinRankPredicate(2)};
}

OperandKey makeFillKey() {
  return {.name = "fill",
          .help =
              "A kind from the list, a number, or a formula in row i, column j and batch index b. "
              "Empty leaves the memory uninitialized.",
          .read = [](const Operand& operand) { return operand.fill; },
          .write =
              [](Operand& operand, const std::string& text) {
                operand.fill = text == "none" ? "" : text;
                operand.values.reset();
                operand.elementEdits.clear();
              },
          .formatDefault = [](const Operand& operand, const ResolvedOperand&) -> QString {
            if (operand.values) return operand.values->file.empty() ? "values" : toQString(operand.values->file);
            return operand.elementEdits.empty() ? "none" : "edited";
          }};
}

OperandKey makeStridesKey() {
  OperandKey key = makeListKey("strides", "One signed step for each axis, in elements, in place of order, ld and inc",
                               &Operand::strides, makeMinRankPredicate(1), "by order");
  key.write = [write = key.write](Operand& operand, const std::string& text) {
    write(operand, text);
    operand.order = operand.strides.empty() && operand.shape.size() > 1 ? std::optional(Order::row) : std::nullopt;
    operand.ld = operand.inc = operand.batchStride = "";
  };
  return key;
}

QString formatDefaultLd(const Operand& operand, const ResolvedOperand& storage) {
  const View& view = storage.view;
  const Index stride = operand.order == Order::row ? view.rowStride : view.colStride;
  return QString::number(operand.band.empty() ? stride : stride + 1);
}

}  // namespace

const std::vector<OperandKey>& getRowKeys() {
  static const std::vector<OperandKey> keys{
      makeShapeKey(),
      makeTypeKey(),
      makeOrderKey(),
      makeTextKey(
          "ld", "The leading dimension: elements from one row to the next (one column, if column-major)", &Operand::ld,
          [](const Operand& operand) {
            return makeMinRankPredicate(2)(operand) && operand.strides.empty() && !operand.packed;
          },
          formatDefaultLd),
      makeTextKey(
          "inc", "The increment: elements from one vector element to the next. It may be negative.", &Operand::inc,
          [](const Operand& operand) { return operand.shape.size() == 1 && operand.strides.empty(); },
          makeFixedDefault("1")),
      makeFillKey(),
      makeListKey(
          "pointers", "What each entry points at, such as A, A + 6", &Operand::pointers,
          [](const Operand& operand) { return !operand.pointers.empty(); }, "")};
  return keys;
}

const std::vector<OperandKey>& getDetailKeys() {
  constexpr auto alwaysApplies = [](const Operand&) { return true; };
  constexpr std::array<std::string_view, 2> booleanNames{"no", "yes"};
  static const std::vector<OperandKey> keys{
      makeBytesKey("allocated", "Bytes given to cudaMalloc", &Operand::allocBytes, &ResolvedOperand::allocBytes),
      makeEnumKey("memory", "Whether it lies on the GPU or on the host", &Operand::memory, memoryNames, alwaysApplies),
      makeBytesKey("uploaded", "Bytes copied to the GPU before the call", &Operand::uploadBytes,
                   &ResolvedOperand::uploadBytes),
      makeBytesKey("copied back", "Bytes copied to the host after the call", &Operand::downloadBytes,
                   &ResolvedOperand::downloadBytes),
      makeTextKey("offset", "Elements from the start of the allocation to the first element", &Operand::offset,
                  makeMinRankPredicate(0),
                  [](const Operand&, const ResolvedOperand& storage) {
                    return QString::number(storage.view.origin / getElementSize(storage.view.type));
                  }),
      makeStridesKey(),
      makeTextKey(
          "batch stride", "Elements from one matrix of the batch to the next", &Operand::batchStride,
          makeMinRankPredicate(3),
          [](const Operand&, const ResolvedOperand& storage) { return QString::number(storage.view.batchStride); }),
      makeEnumKey("structure", "What the whole matrix is. Fills obey it.", &Operand::structure, structureNames,
                  makeMinRankPredicate(2)),
      makeEnumKey("stored", "The triangle that is in memory", &Operand::stored, triangleNames, makeMinRankPredicate(2)),
      makeListKey("band", "Band storage: the diagonals below and above the main one, such as 1, 2", &Operand::band,
                  makeMinRankPredicate(2), "none"),
      makeEnumKey("packed", "Whether the stored triangle is contiguous", &Operand::packed, booleanNames,
                  makeMinRankPredicate(2))};
  return keys;
}

}  // namespace blascope
