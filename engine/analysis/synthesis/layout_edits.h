#pragma once

#include <map>

#include "engine/model/case/resolved_case.h"

// Edits of a case's storage order and of its call's arguments.
namespace blascope {

/// True for a matrix whose layout is given by `order`. A batch of vectors is not a matrix.
bool hasStorageOrder(const Operand& operand);
/// The order of every matrix; empty if there is none, or they differ.
std::optional<Order> findCommonOrder(const Case& source);
/// Stores every matrix in `order`. An explicit ld keeps its padding. Throws InputError.
void setStorageOrder(Case& source, Order order);

/// The elements between the end of a row or column and the start of the next. Throws InputError.
Index computePadding(const Operand& operand, const SizeValues& sizes);
/// Sets the ld of a dense matrix to its minimum plus `padding`.
void setPadding(Operand& operand, Index padding);

/// True if the code is explicit, so that it does not follow the storage.
bool isCallLocked(const Case& source);
/// Makes derived code explicit. Throws InputError if the case cannot be resolved.
void lockCall(Case& source);

/// Replaces arguments of the call at `site`. `resolved` is the resolved `source`, or a version of it that differs only
/// in arguments, so that consecutive edits need not wait for each other. Throws InputError.
void setArguments(Case& source, const ResolvedCase& resolved, int site, const std::map<Param, std::string>& arguments);

/// Sets an integer or enumeration argument. Setting the value of the derived call removes the override, and the ld or
/// increment of the storage is written as its expression of the sizes. Throws InputError.
void setArgumentValue(Case& source, const ResolvedCase& resolved, int site, Param param, Index value);

}  // namespace blascope
