#pragma once

#include <memory>
#include <span>

#include "engine/model/blas/call.h"

struct cublasContext;

namespace blascope {

/// A call with prebound arguments, so that repeating it adds no overhead to the library's time.
class BoundCall {
 public:
  /// `bases` holds the address of each buffer.
  BoundCall(const Call& call, std::span<std::byte* const> bases);
  BoundCall(BoundCall&&) = default;

  /// Sets the modes of `handle`, then calls the routine.
  Status operator()(cublasContext* handle) const;

  struct RawArgument {
    Index integer = 0;
    void* pointer = nullptr;
  };

 private:
  struct alignas(16) Literal {
    std::array<std::byte, 16> bytes{};
  };
  int (*invoke_)(cublasContext*, const RawArgument*) = nullptr;
  std::shared_ptr<const class BoundLtCall> ltCall_;  ///< Replaces `invoke_`.
  std::vector<RawArgument> rawArguments_;
  std::vector<Literal> literals_;  ///< `rawArguments_` points into it.
  MemorySpace scalarMemory_;
  int mathMode_;
};

}  // namespace blascope
