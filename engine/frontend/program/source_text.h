#pragma once

#include <optional>
#include <span>

#include "engine/core/matrix/element_type.h"
#include "engine/frontend/capture/run_format.h"
#include "engine/math/expression/lexer.h"

// What reports take from a program's text: arguments, names and declared types.
namespace blascope::program {

/// Throws InputError.
std::string readSourceFile(const std::string& path);
std::string normalizePath(const std::string& path);
bool containsIdentifier(std::string_view text, std::string_view identifier);
/// "solver.cu:12: cudaGraphLaunch is not simulated. …"
std::string formatUnsupportedFeature(std::string_view feature, const std::string& file, int line);

/// The tokens refer to `text`.
std::vector<Token> tokenizeSource(std::string_view text);
/// The index of the bracket that closes the one at `openIndex`, or the number of tokens.
std::size_t findClosingToken(std::span<const Token> tokens, std::size_t openIndex);

/// Sets the ranges of `site` to those of the first call of `function` from its line and `column`, or of the launch
/// there if `function` is empty. A call by another name is taken if it has `argumentCount` arguments.
void locateCall(std::span<const Token> tokens, std::string_view text, int column, std::string_view function,
                std::size_t argumentCount, capture::RunSite& site);

/// The variable in a pointer argument: "d_x" of `(void**)&d_x`, "weight" of `layer.weight + 4`. Empty if it has none.
std::string findVariableName(std::string_view argument);
/// The element type of the pointer `name`, by its last declaration up to `line`, or else its first.
std::optional<ElementType> findDeclaredType(std::span<const Token> tokens, std::string_view name, int line);
/// The type of the variable `name`, which is no pointer, by its last declaration up to `line`.
std::optional<ElementType> findScalarType(std::span<const Token> tokens, std::string_view name, int line);
/// Accepts C's and CUDA's names of the types.
std::optional<ElementType> findElementTypeByCName(std::string_view name);

/// The text of an argument of a step, on one line; empty if it is not known.
std::string getArgumentText(const capture::Run& run, Index site, std::size_t index);
/// Likewise, where a call's handle has `index` 0. For an attribute of cublasLt, it is the value that the program set.
std::string getArgumentText(const capture::Run& run, const capture::RunStep& step, std::size_t index);

}  // namespace blascope::program
