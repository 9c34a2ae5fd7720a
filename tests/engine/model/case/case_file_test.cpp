#include "engine/model/case/case_file.h"

#include <gmock/gmock.h>

#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/matrix/number.h"
#include "engine/model/case/buffer_init.h"
#include "tests/support/error_message.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

std::string makeEdgeCaseText(RandomGenerator& rng) {
  std::string text;
  for (Index partCount = rng.drawInteger(0, 6); partCount > 0; --partCount)
    text += rng.pickOne({"'''", "\"", "\\", "\n", "\r\n", "\t", "'", "α×", "# ", "\x01", "\x7f", "word", " ", "{}"});
  return text;
}

Complex makeEdgeCaseNumber(RandomGenerator& rng) {
  const auto pickComponent = [&] {
    return rng.pickOne<double>({0, 1, -0.1, 1.0 / 3, 1e300, 5e-324, 0x1p63, 1e19, 123456789012345678.0, -INFINITY});
  };
  const double real = pickComponent();
  return {real, rng.drawOneIn(3) ? pickComponent() : 0};
}

Case makeRandomCase(RandomGenerator& rng) {
  const Family& family = getFamilies()[rng.drawInteger(0, std::ssize(getFamilies()) - 1)];
  Operation operation{std::string(family.name), rng.pickOne({ElementType::f32, ElementType::cf64}), "0.1", "-3"};
  for (const Param flag : getOperationChoices(family).flags)
    operation.flags[flag] = static_cast<int>(rng.drawInteger(0, 1));
  Case source = applyOperation({}, operation, Order::col);
  for (std::string* text : {&source.title, &source.lesson, &source.code, &source.kernel}) *text = makeEdgeCaseText(rng);
  source.seed = rng.drawInteger(0, 1) << 62;
  source.setSize("größe", "2 * n");
  source.arguments[Param::n] = rng.pickOne({"-1", "n + 1", "007", "0.50"});
  for (Operand& operand : source.operands) {
    for (std::string* text : {&operand.ld, &operand.inc, &operand.batchStride, &operand.offset, &operand.allocBytes,
                              &operand.uploadBytes, &operand.downloadBytes})
      *text = rng.pickOne({"", "", "12", "-3", "n * sizeof(float)", "0x10"});
    operand.fill = rng.pickOne({"", "random", "0.1", "1e3", "1-2i", "nan", "i + 2*j", "-0", "1e19"});
    operand.memory = rng.pickOne({MemorySpace::device, MemorySpace::host});
    if (rng.drawOneIn(3)) operand.elementEdits[{0, 1, 2}] = makeEdgeCaseNumber(rng);
    if (rng.drawOneIn(3)) operand.strides = {"1", "-n"};
  }
  source.operands.push_back({.name = "list", .pointers = {"A", "A + 6"}});
  return source;
}

TEST(CaseFile, RoundTripsExactly) {
  for (int seed = 0; seed < 300; ++seed) {
    RandomGenerator rng(seed);
    const Case source = makeRandomCase(rng);
    const std::string text = formatCase(source);
    Case parsed;
    ASSERT_EQ(getErrorMessage([&] { parsed = parseCase(text); }), "no error") << text;
    ASSERT_TRUE(parsed == source) << text << "\nbecame\n" << formatCase(parsed);
  }
}

TEST(CaseFile, CaseWithNanElementEqualsItsCopy) {
  Case source = makeDefaultCase();
  source.operands[0].elementEdits[{0, 1, 1}] = std::numeric_limits<double>::quiet_NaN();
  Case copy = source;
  EXPECT_TRUE(copy == source);
  copy.operands[0].elementEdits[{0, 1, 1}] = 0;
  EXPECT_FALSE(copy == source);
}

TEST(CaseFile, ValuesRoundTripBitwise) {
  for (int seed = 0; seed < 100; ++seed) {
    RandomGenerator rng(seed);
    const Shape shape{rng.drawInteger(1, 2), rng.drawInteger(1, 3), rng.drawInteger(1, 3)};
    std::vector<Complex> values(shape.getElementCount());
    for (Complex& value : values) value = makeEdgeCaseNumber(rng);
    const Case source{
        .operands = {{.name = "A", .shape = {"1", "2", "3"}, .values = Values{Matrix::fromValues(shape, values)}}}};
    const NaiveMatrix parsed(parseCase(formatCase(source)).operands[0].values.value_or(Values{}).matrix);
    EXPECT_EQ(parsed.shape, shape);
    EXPECT_EQ(parsed.values, values);
  }
}

/// The allocation of an f32 operand with `keys`, with "." for an uninitialized element.
std::string formatAllocation(const std::string& keys) {
  const ResolvedCase resolved =
      resolveData(parseCase("mean = 'A = A'\n[operands]\nA = { type = 'f32', " + keys + " }"));
  const ConstHostBufferPtr buffer =
      makeInitialBuffer(resolved, 0, UninitializedFill::poison, HostBuffer::Sharing::local, {});
  std::string text;
  for (const float value : std::span(buffer->as<float>(), buffer->size() / 4))
    text += (text.empty() ? "" : " ") + (std::isnan(value) ? "." : formatNumber(value));
  return text;
}

TEST(ResolvedOperand, LayoutMatchesCblas) {
  const std::string rectangular = "shape = [2, 3], fill = 'ramp', ";
  EXPECT_EQ(formatAllocation(rectangular + "order = 'row'"), "1 2 3 4 5 6");
  EXPECT_EQ(formatAllocation(rectangular + "order = 'col', ld = 3, offset = 1"), ". 1 4 . 2 5 . 3 6");
  EXPECT_EQ(formatAllocation(rectangular + "strides = [-3, 1]"), "4 5 6 1 2 3");
  EXPECT_EQ(formatAllocation(rectangular + "order = 'row', upload_bytes = 8, alloc_bytes = 16"), "1 2 . .");
  EXPECT_EQ(formatAllocation("shape = [3], fill = 'ramp', inc = -2"), "3 . 2 . 1");
  EXPECT_EQ(formatAllocation("shape = [2, 1, 2], fill = 'ramp', order = 'row', batch_stride = 3"), "1 2 . 3 4");
  const std::string square = "shape = [3, 3], fill = 'ramp', ";
  EXPECT_EQ(formatAllocation(square + "order = 'col', stored = 'upper'"), "1 . . 2 5 . 3 6 9");
  EXPECT_EQ(formatAllocation(square + "order = 'col', stored = 'lower', packed = true"), "1 4 7 5 8 9");
  EXPECT_EQ(formatAllocation(square + "order = 'row', stored = 'lower', packed = true"), "1 4 5 7 8 9");
  EXPECT_EQ(formatAllocation(square + "order = 'col', band = [1, 1]"), ". 1 4 2 5 8 6 9");
  EXPECT_EQ(formatAllocation(square + "order = 'row', band = [1, 0]"), ". 1 4 5 8 9");
}

Program compileProgram(const std::string& code) {
  Case source = makeDefaultCase();
  source.code = code;
  return resolveCase(source)->program;
}

TEST(Program, UnrollsLoopsAndTracksHandleModes) {
  const Program program = compileProgram(R"(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
for (int i = 0; i < m; ++i) /* rows */ cublasSscal_v2(handle, k, 0.5f, (float*)A + i * k, 1);
cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
cublasSasum_64(handle, m * k, &A[0], 1, C);)");
  ASSERT_EQ(program.steps.size(), 3);
  const Call& second = program.steps[1].getCall();
  EXPECT_EQ(second[Param::x].pointer, (Pointer{0, 12}));
  EXPECT_EQ(second[Param::alpha].literal, 0.5);
  EXPECT_EQ(second.mathMode, cublas::tf32Math);
  EXPECT_EQ(second.scalarMemory, MemorySpace::host);
  EXPECT_EQ(program.steps[2].getCall().scalarMemory, MemorySpace::device);
  EXPECT_TRUE(program.steps[2].getCall().uses64BitIndices);
}

TEST(Program, IntegersOverflowAsInC) {
  EXPECT_EQ(compileProgram("cublasSscal(h, 65536 * 65536 + 1, 2, A, 1);").overflows.at(0).passedValue, 1);
  EXPECT_TRUE(compileProgram("cublasSscal_64(h, (size_t)65536 * 65536, 2, A, 1);").overflows.empty());
  EXPECT_EQ(
      compileProgram("cublasSscal(h, -7 / 2 + 9 % 4 * (1 << 3), 2, A, 1);").steps[0].getCall().getInteger(Param::n), 5);
}

TEST(Program, RejectsUnsupportedRoutinesByName) {
  for (const std::string routine : {"cublasXtSgemm", "cublasUint8gemmBias"})
    EXPECT_THAT(getErrorMessage([&] { compileProgram(routine + "(h, 1, A);"); }),
                testing::AllOf(testing::HasSubstr(routine), testing::HasSubstr("not supported")));
}

}  // namespace
}  // namespace blascope
