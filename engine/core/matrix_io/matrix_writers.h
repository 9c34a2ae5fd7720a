#pragma once

#include <string>
#include <string_view>

#include "engine/core/matrix/matrix.h"

// Each writer accepts any view. Reading the result back, and rounding it to the matrix's type, gives the same values.
namespace blascope {

/// NumPy has no bf16 or FP8, so those are written as float32, which holds them exactly.
std::string serializeNpy(const Matrix& matrix, int rank);

/// Writes one line per row, with the batch entries in sequence. Use a tab `separator` for a spreadsheet's clipboard.
std::string formatCsv(const Matrix& matrix, char separator = ',');

/// "const float A[2][3] = {{…}, {…}};". Characters of `name` that are invalid in an identifier become '_'.
std::string formatCInitializer(const Matrix& matrix, int rank, std::string_view name);

/// "A = np.array([[…], […]], dtype=np.float32)", with `name` as above.
std::string formatNumpyArray(const Matrix& matrix, int rank, std::string_view name);

}  // namespace blascope
