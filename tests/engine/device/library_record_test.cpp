#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "engine/device/cpu/cpu_device.h"
#include "engine/model/blas/legality.h"
#include "tests/support/random_call_digest.h"

namespace blascope {
namespace {

TEST(LibraryRecord, ModelMatchesRecordedCublasResults) {
  std::ifstream record("tests/engine/device/cublas_record.txt");
  const auto model = makeCpuDevice();
  std::size_t routineCount = 0;
  for (std::string line; std::getline(record, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream tokens(line);
    std::string token;
    tokens >> token;
    const auto variant = findRoutineByName(token);
    ASSERT_TRUE(variant) << token;
    int iteration = 0;
    for (; tokens >> token; ++iteration) {
      if (token == kernelDependent) continue;
      const RandomCall randomCall = makeRandomCall(*variant->routine, iteration);
      ASSERT_EQ(computeDigest(randomCall, model->run(randomCall.request, {})), token) << formatRandomCall(randomCall);
    }
    EXPECT_GE(iteration, 100) << variant->routine->name;
    ++routineCount;
  }
  EXPECT_EQ(routineCount, getClassicRoutines().size());
}

// Results of cuBLAS 13.1 on an H200. The record has these flags only for square matrices.
TEST(LibraryRecord, GemvChecksLdaAgainstNWhereItsFlagIsALetter) {
  struct Observation {
    Index m, n, lda;
    bool acceptsLetter, acceptsConjugate;
  };
  for (const Observation& observation : std::initializer_list<Observation>{{4, 3, 3, true, false},
                                                                           {1, 4, 1, true, true},
                                                                           {4, 1, 1, true, false},
                                                                           {3, 4, 3, false, true},
                                                                           {4, 3, 4, true, true},
                                                                           {3, 4, 4, true, true},
                                                                           {3, 4, 2, false, false},
                                                                           {600, 800, 600, false, true},
                                                                           {2000, 5, 2000, true, true}}) {
    Call call{findRoutineByName("cublasSgemv").value_or(RoutineVariant{}).routine,
              false,
              {{'T'},
               {observation.m},
               {observation.n},
               {.literal = 1},
               {.pointer = {0}},
               {observation.lda},
               {.pointer = {1}},
               {1},
               {.literal = 0},
               {.pointer = {2}},
               {1}}};
    SCOPED_TRACE(testing::Message() << observation.m << ' ' << observation.n << ' ' << observation.lda);
    EXPECT_EQ(!findRejection(call), observation.acceptsLetter);
    call[Param::trans].integer = cublas::opConjugate;
    EXPECT_EQ(!findRejection(call), observation.acceptsConjugate);
  }
}

}  // namespace
}  // namespace blascope
