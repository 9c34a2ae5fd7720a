#pragma once

#include <optional>
#include <string>

#include "engine/model/blas/call.h"
#include "engine/model/blas/lt_attributes.h"

// Queries about the calls of a family that `usesDescriptors`.
namespace blascope {

const Routine& getLtMatmul();
const Routine& getLtTransform();

/// One for each of the family's params.
std::span<const LtSource> getLtSources(const Family& family);
/// The inputs, then the output.
std::span<const LtLayout> getLtLayouts(const Family& family);

/// Every attribute has its default value, and every pointer is null.
Call makeDefaultLtCall(const Routine& routine);

struct ProductSizes {
  Index m, n, k;
};
/// For any routine. A size that it does not have is 1.
ProductSizes getProductSizes(const Call& call);

/// A value of cublasLt's enumerations that Blascope refuses by name.
struct UnsupportedEnumerator {
  std::string_view name;
  int value;
  ParamKind kind;
  std::string_view reason;  ///< Follows the name in a sentence.
};
std::span<const UnsupportedEnumerator> getUnsupportedEnumerators();

/// A sentence without its full stop that names what is outside the model, such as FP4 data. Accepts any routine.
std::optional<std::string> findUnsupportedFeature(const Call& call);

}  // namespace blascope
