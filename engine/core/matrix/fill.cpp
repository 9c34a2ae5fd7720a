#include "engine/core/matrix/fill.h"

#include <algorithm>
#include <array>

#include "engine/core/base/transform.h"
#include "engine/core/matrix/fill_spec.h"
#include "engine/core/matrix/letters.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"

namespace blascope {
namespace {

using Generator = void (*)(const FillComponent&, const Rect&, double*);

/// A constant `Pattern` leaves no branch on it in the loop.
template <FillPattern Pattern>
void generatePatternTile(const FillComponent& shared, const Rect& rect, double* out) {
  const FillComponent component = shared;  // A local copy cannot alias `out`.
  for (Index col = rect.col; col < rect.col + rect.cols; ++col)
    for (Index row = rect.row; row < rect.row + rect.rows; ++row)
      *out++ = component.generateValue(Pattern, rect.batchIndex, row, col);
}

struct FillDefinition {
  FillKind kind;
  FillPattern pattern{};
  Generator generate = nullptr;  ///< Null for a letter.
  Structure impliedStructure = Structure::general;
};

template <FillPattern Pattern>
constexpr FillDefinition defineFill(FillKind kind, Structure impliedStructure = Structure::general) {
  return {kind, Pattern, generatePatternTile<Pattern>, impliedStructure};
}

constexpr std::array fillDefinitions{
    defineFill<FillPattern::ramp>({"ramp", "1, 2, 3… along the rows"}),
    defineFill<FillPattern::random>({"random", "Uniform in [-1, 1); from -4 to 4 in an integer type"}),
    defineFill<FillPattern::integers>({"integers", "Random small integers, from -4 to 4"}),
    defineFill<FillPattern::identity>({"identity", "Ones on the diagonal"}),
    defineFill<FillPattern::row>({"row", "The row's index, from 0"}),
    defineFill<FillPattern::col>({"col", "The column's index, from 0"}),
    defineFill<FillPattern::positive>({"positive", "Random and positive, so that rounding errors add up"}),
    defineFill<FillPattern::cancelling>({"cancelling", "Near 1 and -1 in turn, so that sums cancel"}),
    defineFill<FillPattern::wideRange>({"wide-range", "Random, over six orders of magnitude"}),
    defineFill<FillPattern::wellConditioned>({"well-conditioned", "Random with a strong diagonal, for solves"}),
    defineFill<FillPattern::hilbert>({"hilbert", "1 / (i + j + 1), famously ill-conditioned"}),
    defineFill<FillPattern::random>({"symmetric", "Random, and equal to its transpose"}, Structure::symmetric),
    defineFill<FillPattern::random>({"hermitian", "Random, and equal to its conjugate transpose"},
                                    Structure::hermitian),
    defineFill<FillPattern::withNan>({"with-nan", "Random, with a few NaN"}),
    defineFill<FillPattern::withInf>({"with-inf", "Random, with a few infinities"}),
    FillDefinition{{"letter-F", "A picture of the letter, or of any from A to Z"}},
};

/// Null for a letter, or for a text that names no fill.
const FillDefinition* findPatternDefinition(std::string_view name) {
  for (const FillDefinition& definition : fillDefinitions)
    if (definition.kind.name == name && definition.generate != nullptr) return &definition;
  return nullptr;
}

FillComponent makeRealComponent(std::uint64_t seed, ElementType type, const Shape& shape) {
  // FP8 may round up to 1, since clamping would add to the rounding error of many elements.
  return {seed, shape.rows, shape.cols, isFloat8(type) ? 1 : 1 - getTraits(type).roundoff, isInteger(type), false};
}

class Filler {
 public:
  Filler(const Fill& fill, ElementType type, const Shape& shape)
      : fill_(fill),
        shape_(shape),
        component_(makeRealComponent(fill.seed, type, shape)),
        letter_(parseLetterFill(fill.kind)),
        structure_(fill.structure) {
    const FillDefinition* definition = findPatternDefinition(fill.kind);
    if (definition == nullptr) return;
    generate_ = definition->generate;
    if (structure_ == Structure::general && shape.rows == shape.cols) structure_ = definition->impliedStructure;
  }

  template <class T>
  void generateTile(const Rect& rect, T* out) const {
    if (fill_.nonzero.excludesRect(rect)) return void(std::fill_n(out, rect.getElementCount(), T{}));
    generateUnstructuredTile(rect, out);
    if (structure_ == Structure::general && fill_.nonzero.coversRect(rect)) return;
    const bool mirrored = isMirrored(structure_);
    const ScratchBuffer<T> transposedTile(mirrored ? rect.getElementCount() : 0);
    if (mirrored) generateUnstructuredTile(rect.getTransposed(), transposedTile.data());
    for (Index j = 0; j < rect.cols; ++j)
      for (Index i = 0; i < rect.rows; ++i) {
        T& value = out[j * rect.rows + i];
        const Index diagonal = rect.col + j - rect.row - i;
        if (mirrored && diagonal > 0) value = transposedTile[i * rect.cols + j];
        if constexpr (std::is_same_v<T, Complex>)
          if (structure_ == Structure::hermitian && diagonal >= 0) value.imag(diagonal == 0 ? 0 : -value.imag());
        if (isUnit(structure_) && diagonal == 0) value = 1;
        if (!fill_.nonzero.contains(0, diagonal)) value = 0;
      }
  }

 private:
  template <class T>
  void generateUnstructuredTile(const Rect& rect, T* out) const {
    if (fill_.values != nullptr) return gatherTile(*fill_.values, rect, out);
    if (fill_.custom || letter_) {
      for (Index col = rect.col; col < rect.col + rect.cols; ++col)
        for (Index row = rect.row; row < rect.row + rect.rows; ++row) {
          const ElementIndex element{rect.batchIndex, row, col};
          *out++ = letter_ ? T(!shape_.empty() && isOnLetter(*letter_, shape_, element))
                           : convertValue<T>(fill_.custom(element));
        }
    } else if constexpr (std::is_same_v<T, Complex>) {
      const ScratchBuffer<double> components(2 * rect.getElementCount());
      FillComponent imaginary = component_;
      imaginary.isImaginary = true;
      generate_(component_, rect, components.data());
      generate_(imaginary, rect, components.data() + rect.getElementCount());
      for (Index i = 0; i < rect.getElementCount(); ++i)
        out[i] = {components[i], components[rect.getElementCount() + i]};
    } else {
      generate_(component_, rect, out);
    }
  }

  const Fill& fill_;
  Shape shape_;
  FillComponent component_;
  std::optional<char> letter_;
  Structure structure_;
  Generator generate_ = nullptr;
};

}  // namespace

std::span<const FillKind> getFillKinds() {
  static const auto kinds = transformToVector(fillDefinitions, &FillDefinition::kind);
  return kinds;
}

bool isNamedFill(std::string_view fill) {
  return std::ranges::contains(getFillKinds(), fill, &FillKind::name) || parseLetterFill(fill);
}

void applyFill(const Fill& fill, const View& view, std::span<std::byte> memory, const TaskContext& task) {
  const Filler filler(fill, view.type, view.shape);
  dispatchTileType(isComplex(view.type), [&]<class T>(T) {
    Tiling(view.shape, view.stored).forEachTile(task, [&](const Rect& rect, Index) {
      const ScratchBuffer<T> tile(rect.getElementCount());
      filler.generateTile(rect, tile.data());
      scatterTile(tile.data(), view, rect, memory);
    });
  });
}

Complex computeFillValue(const Fill& fill, ElementType type, const Shape& shape, const ElementIndex& element) {
  return dispatchTileType(isComplex(type), [&](auto value) {
    Filler(fill, type, shape).generateTile({element.batchIndex, element.row, element.col, 1, 1}, &value);
    return Complex(value);
  });
}

std::optional<PatternFill> findPatternFill(const FillSpec& spec) {
  const FillDefinition* definition = findPatternDefinition(spec.fill);
  const bool isUnstructured = spec.structure == Structure::general && spec.nonzero == Band{};
  if (definition == nullptr || definition->impliedStructure != Structure::general || !isUnstructured)
    return std::nullopt;
  return PatternFill{definition->pattern, makeRealComponent(spec.seed, spec.view.type, spec.view.shape)};
}

std::uint64_t computeOperandSeed(std::string_view operand, std::uint64_t caseSeed) {
  std::uint64_t seed = mixBits(caseSeed + 1);
  for (const char character : operand) seed = mixBits(seed + static_cast<unsigned char>(character));
  return seed;
}

}  // namespace blascope
