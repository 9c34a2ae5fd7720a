// A replacement for libblas.so.3 that forwards each call to a Device, so that netlib's test programs can validate it.
// BLASCOPE_WORKER names a worker to use in place of the CPU model. BLASCOPE_FAULT injects a fault.

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "engine/core/matrix/number.h"
#include "engine/device/device.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

/// Fortran passes every argument by address. No routine has more than 13, and each reads only those it declares.
using Addresses = std::array<void*, 13>;

std::string getEnvironmentVariable(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

Device& getTestedDevice() {
  static const std::string worker = getEnvironmentVariable("BLASCOPE_WORKER");
  static const auto device =
      openDevice(worker.empty() ? DeviceChoice{DeviceChoice::Kind::cpu} : DeviceChoice{.workerCommand = {worker}});
  return *device;
}

const Routine& findRoutine(const char* name) {
  std::string fortranName = name;
  fortranName[0] = static_cast<char>(std::toupper(fortranName[0]));
  return *findRoutineByName("cublas" + fortranName).value().routine;
}

Index parseFlagLetter(ParamKind kind, char letter) {
  constexpr std::array<std::string_view, 4> letters{"NTC", "LR", "LU", "NU"};  // In the order of ParamKind.
  return static_cast<Index>(letters.at(static_cast<int>(kind) - static_cast<int>(ParamKind::operation)).find(letter));
}

/// Each fault simulates a possible bug in a routine descriptor.
void injectFault(Call& call) {
  static const std::string fault = getEnvironmentVariable("BLASCOPE_FAULT");
  const auto replaceArgument = [&](Param param, Index from, Index to) {
    if (call.getFamily().hasParam(param) && call[param].integer == from) call[param].integer = to;
  };
  if (fault == "no-conjugate") replaceArgument(Param::transb, cublas::opC, cublas::opT);
  if (fault == "unit-diagonal-read") replaceArgument(Param::diag, cublas::unit, cublas::nonUnit);
  if (fault == "forward-increment") replaceArgument(Param::incy, -2, 2);
}

void callOnDevice(const Routine& routine, const Addresses& addresses) {
  const Family& family = *routine.family;
  const auto getAddress = [&](Param param) {
    return static_cast<std::byte*>(addresses.at(family.getParamIndex(param)));
  };
  const bool overwritesB = family.name == "trmm";  // The cuBLAS trmm also has a C, which may alias B.
  Call call{&routine, false, std::vector<Argument>(family.params.size())};
  for (const Param param : std::span(family.params).first(family.params.size() - (overwritesB ? 2 : 0))) {
    const ParamKind kind = getParamKind(param);
    if (isFlag(kind))
      call[param].integer = parseFlagLetter(kind, static_cast<char>(*getAddress(param)));
    else if (!isPointer(kind))
      call[param].integer = *reinterpret_cast<const int*>(getAddress(param));
  }
  RunRequest request;
  std::vector<std::byte*> callerArrays;
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays) {
    if (array.form == ArrayParameter::Form::scalar) {
      call[array.pointer].literal = loadElement(array.type, getAddress(array.pointer));
    } else if (overwritesB && array.pointer == Param::C) {
      call[Param::C] = call[Param::B];
      call[Param::ldc] = call[Param::ldb];
    } else {
      // Copies a unit diagonal too, so that an incorrect read sees the test program's sentinel values.
      ArrayParameter fullArray = array;
      fullArray.unitDiagonal = false;
      const auto hostBuffer = HostBuffer::allocate(std::max<Index>(0, makeView(fullArray, call, 0).getExtent().end));
      std::copy_n(callerArrays.emplace_back(getAddress(array.pointer)), hostBuffer->size(), hostBuffer->data());
      call[array.pointer].pointer.buffer = static_cast<int>(request.buffers.size());
      request.buffers.push_back({.size = hostBuffer->size(), .bytes = hostBuffer, .readBack = true});
    }
  }
  injectFault(call);
  request.steps = {{call}};
  const RunResult result = getTestedDevice().run(request, {});
  if (result.status != Status::success || !result.outOfBoundsWrites.empty()) {
    fmt::print(stderr, "{}: {}, {} out-of-bounds writes\n", routine.name, getName(result.status),
               result.outOfBoundsWrites.size());
    std::abort();
  }
  for (std::size_t i = 0; i < callerArrays.size(); ++i)
    std::copy_n(result.outputBuffers[i]->data(), result.outputBuffers[i]->size(), callerArrays[i]);
}

}  // namespace
}  // namespace blascope

// clang-format off
#define ENTRY(name) \
  extern "C" void name##_(void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h, void* i, void* j, \
                          void* k, void* l, void* m) { \
    static const blascope::Routine& routine = blascope::findRoutine(#name); \
    blascope::callOnDevice(routine, {a, b, c, d, e, f, g, h, i, j, k, l, m}); \
  }
#define REAL(name) ENTRY(s##name) ENTRY(d##name)
#define COMPLEX(name) ENTRY(c##name) ENTRY(z##name)
#define ALL(name) REAL(name) COMPLEX(name)
ALL(gemv) ALL(gbmv) ALL(trmv) ALL(tbmv) ALL(tpmv) ALL(trsv) ALL(tbsv) ALL(tpsv)
REAL(symv) REAL(sbmv) REAL(spmv) REAL(ger) REAL(syr) REAL(spr) REAL(syr2) REAL(spr2)
COMPLEX(hemv) COMPLEX(hbmv) COMPLEX(hpmv) COMPLEX(geru) COMPLEX(gerc)
COMPLEX(her) COMPLEX(hpr) COMPLEX(her2) COMPLEX(hpr2)
ALL(gemm) ALL(symm) ALL(trmm) ALL(trsm) ALL(syrk) ALL(syr2k) COMPLEX(hemm) COMPLEX(herk) COMPLEX(her2k)
ALL(gemmtr)  // Newer test programs link to gemmtr. cuBLAS lacks it, so it is never called.
