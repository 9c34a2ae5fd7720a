#pragma once

#include <string>

#include "engine/analysis/diagnose/diagnosis.h"

// Exports a case in formats for other tools. The user's titles and names are escaped in all of them.
namespace blascope {

/// Returns the code as valid C++, with variables for its scalars and the required casts.
std::string exportCallAsC(const ResolvedCase& resolved);
/// Like exportCallAsC(), for only the call at `site`. Empty if its loop never runs.
std::string formatCallSiteAsC(const ResolvedCase& resolved, int site);
/// Like exportCallAsC(), for the code after `fix` is applied.
std::string formatFixAsC(const Fix& fix);

/// Generates a complete .cu program that initializes the operands, runs the code and compares the result with the
/// expected formula. Throws InputError if an operand has too many values to list.
std::string generateProgram(const ResolvedCase& resolved);

enum class MatrixFormat { npy, csv, c, numpy };
inline constexpr std::array<std::string_view, 4> matrixFormatNames{"npy", "csv", "c", "numpy"};
enum class Stage { input, reference, result };
inline constexpr std::array<std::string_view, 3> stageNames{"input", "reference", "result"};

/// Throws InputError if the operand has no values at that stage.
Matrix getMatrixAtStage(const CheckResult& outcome, int operand, Stage stage);
std::string serializeMatrix(const Matrix& matrix, const ResolvedOperand& operand, MatrixFormat format);

}  // namespace blascope
