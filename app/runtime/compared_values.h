#pragma once

#include "engine/frontend/program/protocol.h"

// Collects the values that a loop compares with the elements of a download, as an array that may be its reference.
// Each thread follows the download that it read last.
namespace blascope::runtime {

/// The host reads `size` bytes at `address`, in the download that `watch` covers.
void recordDownloadRead(const program::Watch& watch, program::Address address, std::size_t size);
/// `actual` may be the element that was read last. Sends the values once every element has one.
void recordComparison(double actual, double expected, bool isInteger);
/// Forgets the download at `address`, or any download if it is 0.
void discardComparedValues(program::Address address = 0);

}  // namespace blascope::runtime
