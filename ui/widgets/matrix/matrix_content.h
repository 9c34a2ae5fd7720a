#pragma once

#include <QString>

#include "engine/analysis/check/downsampled_matrix.h"
#include "engine/math/compare/error_field.h"

namespace blascope {

/// What a MatrixView shows: one matrix, or a comparison in up to three linked panels.
struct MatrixContent {
  enum class Layer { values, result, difference };
  struct Panel {
    Layer layer = Layer::values;
    QString title;
  };

  std::vector<Panel> panels;
  Matrix values;                                 ///< The matrix, or the comparison's reference.
  std::shared_ptr<const Comparison> comparison;  ///< Null for a single matrix.
  /// For a preview: the region that `comparison` samples. `values` then gives only the shape.
  std::optional<Rect> sampledRegion;
  double peak = 0;  ///< The magnitude that gets the strongest colour. If 0, the maximum seen so far is used.
  Band stored;      ///< For a single matrix: elements outside this band are drawn as not stored.
  bool isNanUninitialized = false;  ///< Applies only to a single matrix.

  // An ErrorViewer sets these.
  ComplexPart part = ComplexPart::modulus;
  std::shared_ptr<const ErrorField> errors;  ///< If set, the difference panel shows these instead of the mismatches.
  ErrorScale errorScale;

  static MatrixContent fromMatrix(const QString& title, Matrix matrix);
  /// Makes the reference, result and difference panels for `output`.
  static MatrixContent fromOutcome(const CheckResultPtr& outcome, int output);

  const Shape& getShape() const { return values.getShape(); }
  /// `region` at no more than `maxRows` × `maxCols`. A preview gives only the part that it has samples of.
  DownsampledMatrix downsampleRegion(const Rect& region, Index maxRows, Index maxCols, bool encodesErrors) const;
  /// Map between an element and the index in `comparison` of its block's sample.
  ElementIndex toComparisonIndex(const ElementIndex& element) const;
  ElementIndex toElementIndex(const ElementIndex& index) const;
  bool hasComplexValues() const {
    return isComplex(values.view.type) || (comparison && isComplex(comparison->result.view.type));
  }
};

}  // namespace blascope
