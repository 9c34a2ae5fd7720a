#pragma once

#include <span>

#include "engine/frontend/program/protocol.h"

// The program's heap allocations and static arrays, and the arrays on the calling thread's stack.
namespace blascope::runtime {

enum class Storage { heap, stack };

void addArray(const program::HostArray& array, Storage storage);
void removeArray(program::Address address, Storage storage);
/// Removes the stack arrays below `stackPointer`.
void removeDeeperArrays(program::Address stackPointer);
/// Its size is 0 if `address` is in no known array.
program::HostArray findArray(program::Address address);

/// Fills `arrays` with the most recent arrays that may be the reference of a watched result, and then with those that
/// may hold a copy of it in another size.
void listPossibleReferences(std::span<program::HostArray> arrays);
/// True if `array` is watched, or may be the reference of a watched result, and then with those that
/// may hold a copy of it in another size.
bool isWatchedOrReference(const program::HostArray& array);

void fillWithPoison(program::Address address, std::size_t size);

}  // namespace blascope::runtime
