#pragma once

#include "engine/core/matrix_io/text/libtorch_lines.h"
#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// The rows of one array, and the markers that MATLAB, Octave, Julia, Armadillo and libtorch print between them: a
/// shape, pages, a common scale factor, and blocks of columns.
class Printout {
 public:
  /// True if `line` is one of those markers.
  static bool isMarker(std::string_view line);
  /// Returns the name before a marker such as "A(:,:,1) =", if any.
  static std::string_view extractName(std::string_view marker);

  /// `heading` is the text above the printout.
  explicit Printout(std::vector<TextLine> heading) : heading_(std::move(heading)) {}

  /// Returns false, without consuming the marker, if it starts another array.
  bool acceptMarker(const TextLine& line);
  void setFooter(LibtorchFooter footer, Index lineNumber);
  void addRow(const TextLine& row) { blocks_.back().rows.push_back(row); }

  bool hasRows() const { return !blocks_[0].rows.empty(); }
  /// Returns the rows since the last marker.
  const std::vector<TextLine>& getLastRows() const { return blocks_.back().rows; }

  /// Throws InputError.
  PrintedArray read() const;

 private:
  struct RowBlock {
    std::vector<TextLine> rows;
    Index markerLine = 0;
    Index page = 0;    ///< 1-based, if there are page markers.
    Range columns;     ///< Empty without a columns marker.
    int exponent = 0;  ///< The scale factor's power of ten.
  };

  RowBlock& openBlock(Index markerLine);
  PrintedArray assembleBlocks() const;

  std::vector<TextLine> heading_;
  std::vector<RowBlock> blocks_{1};
  std::vector<Index> declaredExtents_;  ///< Rows, columns, pages.
  std::optional<LibtorchFooter> footer_;
  Index declaredLine_ = 0;
  bool hasMarkers_ = false;
};

}  // namespace blascope
