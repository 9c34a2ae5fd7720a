#pragma once

#include <cublasLt.h>

#include <memory>
#include <span>
#include <vector>

#include "app/worker/dispatch.h"

namespace blascope {

/// A cublasLt call with its descriptors created and its algorithm chosen, so that neither is timed.
class BoundLtCall {
 public:
  /// `arguments` has one entry for each of the family's params.
  BoundLtCall(const Call& call, std::span<const BoundCall::RawArgument> arguments);

  Status operator()() const;

 private:
  void createDescriptors(const Call& call, std::span<const BoundCall::RawArgument> arguments);
  void chooseAlgorithm(const Call& call);
  template <class Descriptor>
  Descriptor get(int argument) const {
    return static_cast<Descriptor>(pointers_.at(argument));
  }

  bool isTransform_;
  std::array<void*, 12> pointers_{};  ///< The arguments of the C call up to the output's layout, without the handle.
  std::vector<std::shared_ptr<void>> descriptors_;
  cublasLtMatmulHeuristicResult_t heuristic_{};
  bool hasAlgorithm_ = false;
  cublasStatus_t setupStatus_ = CUBLAS_STATUS_SUCCESS;
};

}  // namespace blascope
