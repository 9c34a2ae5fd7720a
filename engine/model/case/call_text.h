#pragma once

#include <map>
#include <span>
#include <string>

#include "engine/model/blas/lt_attributes.h"
#include "engine/model/case/program.h"

// The source text of calls, as bindCode() reads it.
namespace blascope {

/// The statements of one call, without a final newline. For cublasLt they first create its descriptors, in their own
/// block if `isScoped`. `arguments` has the text of each of the family's params.
std::string formatCallStatements(RoutineVariant variant, std::string_view handle,
                                 std::span<const std::string> arguments, bool isScoped = false);

/// The text of a cublasLt parameter whose attribute was never set, or whose pointer is null.
std::string formatDefaultArgument(const Family& family, Param param);

/// The C type of the variable that holds an attribute's value.
std::string_view getAttributeType(const LtSource& source);

/// The edits that give some arguments of `site` new text. No other argument of any site changes its text.
std::vector<std::pair<Span, std::string>> listArgumentEdits(const Program& program, int site,
                                                            const std::map<Param, std::string>& arguments);
/// The code after listArgumentEdits().
std::string replaceArguments(const Program& program, int site, const std::map<Param, std::string>& arguments);

}  // namespace blascope
