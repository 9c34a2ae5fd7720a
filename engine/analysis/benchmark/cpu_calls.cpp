#include "engine/analysis/benchmark/cpu_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

/// The rest of the engine needs OpenBLAS on one thread.
struct ScopedBlasThreads {
  ScopedBlasThreads() { setThreadCount(getThreadCount()); }
  ScopedBlasThreads(const ScopedBlasThreads&) = delete;
  ScopedBlasThreads& operator=(const ScopedBlasThreads&) = delete;
  ~ScopedBlasThreads() { setThreadCount(1); }
  static void setThreadCount(int count) {
    reinterpret_cast<void (*)(int)>(findCpuBlasSymbol("openblas_set_num_threads"))(count);
  }
};

/// A cuBLAS routine is the BLAS routine plus a handle, so its name and parameters determine the Fortran call.
void* findFortranRoutine(const Call& call) {
  std::string name = toLowercase(call.routine->name.substr(std::string_view("cublas").size()));
  if (!call.getFamily().typeCombinations.empty() || !call.getFamily().has64BitVariant ||
      call.getFamily().hasParam(Param::param))
    return nullptr;
  if (call.getFamily().hasParam(Param::Atype)) {
    constexpr std::string_view letters = "--sdcz-----";  // Indexed by ElementType.
    if (call[Param::Atype].integer != call[Param::Ctype].integer) return nullptr;
    name = fmt::format("{}gemm",
                       letters[static_cast<int>(toElementType(call[Param::Atype].integer).value_or(ElementType::i8))]);
  }
  for (const std::string_view suffix : {"batched", "strided"})
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  const bool fitsInInt = std::ranges::all_of(call.arguments, [](const Argument& argument) {
    return std::abs(argument.integer) <= std::numeric_limits<int>::max();
  });
  return fitsInInt ? findCpuBlasSymbol(name + '_') : nullptr;
}

class FortranCall {
 public:
  FortranCall(const Call& call, const RunRequest& request, std::span<std::byte* const> bases)
      : call_(call),
        semantics_(getRoutineSemantics(call)),
        request_(request),
        bases_(bases),
        routine_(findFortranRoutine(call)) {
    for (const Param param : call.getFamily().params) {
      const ParamKind kind = getParamKind(param);
      const bool onlyInCublas =
          param == Param::batchCount || kind == ParamKind::result || kind >= ParamKind::batchStride;
      // The BLAS trmm has no C: it overwrites B.
      if (onlyInCublas || (overwritesB() && (param == Param::C || param == Param::ldc))) continue;
      FortranArgument& argument = arguments_.emplace_back(FortranArgument{param});
      const auto integer = static_cast<int>(call[param].integer);
      if (call[param].literal)
        storeElement(semantics_.arrays[semantics_.findArrayIndex(param)].type, *call[param].literal,
                     argument.value.data());
      if (!isPointer(kind))
        storeElement(ElementType::i32, isFlag(kind) ? getFlagLetter(kind, integer) : integer, argument.value.data());
    }
  }

  bool overwritesB() const { return call_.getFamily().isInPlaceInBlas; }
  Index getBatchCount() const { return call_.getInteger(Param::batchCount); }

  void operator()(Index batchIndex) const {
    std::array<const void*, 13> addresses{};  // gemm's parameter count. Other routines ignore the extra arguments.
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const Param param = arguments_[i].param;
      addresses.at(i) = isPointer(getParamKind(param)) && !call_[param].literal ? getAddress(param, batchIndex)
                                                                                : arguments_[i].value.data();
    }
    std::apply([&](auto... address) { reinterpret_cast<void (*)(decltype(address)...)>(routine_)(address...); },
               addresses);
  }

 private:
  struct FortranArgument {
    Param param;
    alignas(16) std::array<std::byte, 16> value{};
  };

  static char getFlagLetter(ParamKind kind, int value) {
    constexpr std::array<std::string_view, 4> letters{"NTC", "LR", "LU", "NU"};
    return letters.at(static_cast<int>(kind) - static_cast<int>(ParamKind::operation)).at(value);
  }

  const std::byte* getAddress(Param param, Index batchIndex) const {
    const ArrayParameter& array = semantics_.arrays[semantics_.findArrayIndex(param)];
    Pointer pointer = call_[param].pointer;
    if (pointer.buffer < 0) return nullptr;
    if (call_.getFamily().batching == Batching::pointers && getParamKind(param) == ParamKind::array)
      pointer =
          request_.buffers[pointer.buffer].pointers.at(pointer.offset / getElementSize(ElementType::i64) + batchIndex);
    return bases_[pointer.buffer] + pointer.offset +
           batchIndex * call_.getInteger(array.batchStride, 0) * getElementSize(array.type);
  }

  const Call& call_;
  const RoutineSemantics& semantics_;
  const RunRequest& request_;
  std::span<std::byte* const> bases_;
  void* routine_;
  std::vector<FortranArgument> arguments_;
};

/// cuBLAS accepts some zero strides that BLAS rejects.
bool hasZeroStride(const Call& call) {
  return std::ranges::any_of(call.getFamily().params, [&](Param param) {
    return (getParamKind(param) == ParamKind::increment || getParamKind(param) == ParamKind::leadingDimension) &&
           call[param].integer == 0;
  });
}

}  // namespace

std::optional<CpuTiming> timeOnCpu(const RunRequest& request, const TaskContext& task) {
  std::vector<int> restoredBuffers = request.sampling.restoredBuffers;
  for (const Step& step : request.steps) {
    if (!step.isCall()) return std::nullopt;
    const Call& call = step.getCall();
    if (findFortranRoutine(call) == nullptr || hasZeroStride(call)) return std::nullopt;
    if (call.getFamily().isInPlaceInBlas) restoredBuffers.push_back(call[Param::B].pointer.buffer);
  }
  std::vector<std::shared_ptr<HostBuffer>> copies(request.buffers.size());
  std::vector<std::byte*> bases;
  const auto resetBuffer = [&](std::size_t i) {
    if (const ConstHostBufferPtr& bytes = request.buffers[i].bytes)
      copyBytes(bytes->getBytes(), copies[i]->data());
    else
      setBytes(copies[i]->getBytes(), {});
  };
  for (std::size_t i = 0; i < copies.size(); ++i) {
    copies[i] = HostBuffer::allocate(request.buffers[i].size);
    resetBuffer(i);
    bases.push_back(copies[i]->data());
  }
  std::vector<FortranCall> calls;
  calls.reserve(request.steps.size());
  for (const Step& step : request.steps) calls.emplace_back(step.getCall(), request, bases);

  // Batch entries are distributed over the cores; a single call is parallelized by the library.
  std::optional<ScopedBlasThreads> threads;
  if (std::ranges::all_of(calls, [](const FortranCall& call) {
        return call.getBatchCount() < getThreadCount() || call.getBatchCount() == 1;
      }))
    threads.emplace();
  const auto measureOnce = [&] {
    task.throwIfStopped();
    for (const int buffer : restoredBuffers)
      if (buffer >= 0) resetBuffer(buffer);
    const Stopwatch stopwatch;
    for (const FortranCall& call : calls) {
      const Index chunkCount = threads ? 1 : getThreadCount();
      const auto runChunk = [&](Index chunkIndex) {
        for (Index batchIndex = call.getBatchCount() * chunkIndex / chunkCount;
             batchIndex < call.getBatchCount() * (chunkIndex + 1) / chunkCount; ++batchIndex)
          call(batchIndex);
      };
      threads ? runChunk(0) : parallelFor(chunkCount, runChunk);
    }
    return stopwatch.getElapsedMilliseconds();
  };
  const double timeLimitMs = request.sampling.maxMilliseconds;
  SampleSeries series(timeLimitMs, 1);
  // The first call is a warm-up, unless it is so long that warm-up effects are negligible.
  if (const double firstMs = measureOnce(); firstMs > 2 * timeLimitMs) series.addSample(firstMs);
  while (series.needsMoreSamples()) series.addSample(measureOnce());
  return CpuTiming{series.getStatistics(), {copies.begin(), copies.end()}};
}

std::string describeCpu() {
  return fmt::format("OpenBLAS ({}) on {}", getCpuBlasCoreName(), formatCount(getThreadCount(), "thread"));
}

}  // namespace blascope
