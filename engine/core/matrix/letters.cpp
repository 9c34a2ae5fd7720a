#include "engine/core/matrix/letters.h"

#include <array>

namespace blascope {
namespace {

constexpr Index glyphRowCount = 7, glyphColCount = 5;

/// The rows of each glyph from the top, separated by spaces. Saved cases depend on these pixels: never change them.
constexpr std::array<std::string_view, 26> glyphs{
    "..#.. .#.#. #...# #...# ##### #...# #...#",  // A
    "####. #...# #...# ####. #...# #...# ####.",  // B
    ".#### #.... #.... #.... #.... #.... .####",  // C
    "####. #...# #...# #...# #...# #...# ####.",  // D
    "##### #.... #.... ####. #.... #.... #####",  // E
    "##### #.... #.... ####. #.... #.... #....",  // F
    ".#### #.... #.... #..## #...# #...# .####",  // G
    "#...# #...# #...# ##### #...# #...# #...#",  // H
    "##### ..#.. ..#.. ..#.. ..#.. ..#.. #####",  // I
    "..### ....# ....# ....# ....# #...# #####",  // J
    "#...# #..#. #.#.. ##... #.#.. #..#. #...#",  // K
    "#.... #.... #.... #.... #.... #.... #####",  // L
    "#...# ##.## #.#.# #.#.# #...# #...# #...#",  // M
    "#...# ##..# ##..# #.#.# #..## #..## #...#",  // N
    ".###. #...# #...# #...# #...# #...# .###.",  // O
    "##### #...# #...# ##### #.... #.... #....",  // P
    ".###. #...# #...# #...# #.#.# #..#. .##.#",  // Q
    "####. #...# #...# ####. #..#. #...# #...#",  // R
    ".#### #.... #.... .###. ....# ....# ####.",  // S
    "##### ..#.. ..#.. ..#.. ..#.. ..#.. ..#..",  // T
    "#...# #...# #...# #...# #...# #...# .###.",  // U
    "#...# #...# #...# #...# .#.#. .#.#. ..#..",  // V
    "#...# #...# #...# #.#.# #.#.# ##.## #...#",  // W
    "#...# #...# .#.#. ..#.. .#.#. #...# #...#",  // X
    "#...# #...# .#.#. ..#.. ..#.. ..#.. ..#..",  // Y
    "##### ....# ...#. ..#.. .#... #.... #####",  // Z
};

}  // namespace

std::optional<char> parseLetterFill(std::string_view fill) {
  constexpr std::string_view prefix = "letter-";
  if (fill.size() != prefix.size() + 1 || !fill.starts_with(prefix) || fill.back() < 'A' || fill.back() > 'Z')
    return {};
  return fill.back();
}

bool isOnLetter(char letter, const Shape& shape, const ElementIndex& element) {
  // The glyph is centred in a square grid, which is sampled at the centre of each element.
  constexpr Index gridSize = 9;
  const Index row = (2 * element.row + 1) * gridSize / (2 * shape.rows) - (gridSize - glyphRowCount) / 2;
  const Index col = (2 * element.col + 1) * gridSize / (2 * shape.cols) - (gridSize - glyphColCount) / 2;
  return row >= 0 && row < glyphRowCount && col >= 0 && col < glyphColCount &&
         glyphs[letter - 'A'][row * (glyphColCount + 1) + col] == '#';
}

}  // namespace blascope
