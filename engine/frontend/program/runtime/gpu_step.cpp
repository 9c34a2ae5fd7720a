#include "engine/frontend/program/runtime/gpu_step.h"

#include <ranges>

#include "engine/frontend/program/kernel_extraction.h"
#include "engine/frontend/program/kernel_symbol.h"
#include "engine/frontend/program/step_arguments.h"

namespace blascope::program {

ConstHostBufferPtr copyForDevice(const RunContext& context, std::span<const std::byte> bytes) {
  const auto copy = HostBuffer::allocate(std::ssize(bytes), context.environment.device.getSharing());
  copyBytes(bytes, copy->data());
  return copy;
}

GpuLaunch::GpuLaunch(RunContext& context) : context_(context) {
  const capture::RunStep& step = context.step;
  Launch launch = makeLaunch(step);
  for (const auto& [index, argument] : std::views::enumerate(step.arguments)) {
    const bool isPointer = index >= std::ssize(step.parameterTypes) || step.parameterTypes[index].contains('*');
    if (argument.buffer < 0 || !isPointer) {
      const bool isInteger = isIntegerArgument(step, index) || (isPointer && argument.value == 0);
      const std::optional<Complex> number = findNumber(step, index);
      if (!isInteger && !number) return;
      launch.arguments.push_back(
          isInteger ? CValue::fromInteger(argument.value)
                    : CValue::fromNumber(*number, number->imag() == 0 ? ElementType::f64 : ElementType::cf64));
      continue;
    }
    Allocation& allocation = context.memory.getAllocation(argument.buffer);
    if (!allocation.bytes) return;
    if (!isArgument(&allocation)) {
      allocations_.push_back(&allocation);
      request_.buffers.push_back(
          {.size = allocation.size, .bytes = copyForDevice(context, allocation.getBytes()), .readBack = true});
    }
    const auto buffer = static_cast<int>(std::ranges::find(allocations_, &allocation) - allocations_.begin());
    launch.arguments.emplace_back(CValue::fromPointer(buffer, ElementType::i8)).integer =
        allocation.getOffset(argument.value);
  }
  request_.steps = {{std::move(launch)}};
}

std::optional<std::vector<AllocationEffect>> GpuLaunch::run() {
  if (request_.steps.empty()) return std::nullopt;
  const auto [source, isNew] = context_.kernelSources.try_emplace(context_.step.name);
  if (isNew) source->second = extractKernels(context_.run, {context_.step.name}).source;
  // The worker's module would not have the values that the program gave to variables.
  if (source->second.empty() || containsIdentifier(source->second, "__constant__")) return std::nullopt;
  for (const DeviceSymbol& symbol : std::views::values(context_.symbols))
    if (symbol.isVariable && containsIdentifier(source->second, parseKernelSymbol(symbol.name).name))
      return std::nullopt;
  request_.kernel.source = source->second;
  const RunResult result = context_.environment.device.run(request_, context_.environment.task);
  if (!result.kernel.errors.empty()) return source->second.clear(), std::nullopt;
  if (result.kernel.failedLaunch >= 0)
    rejectCall(cuda::invalidValue, FindingKind::launch, result.kernel.launchError + ".");
  if (result.status != Status::success) throw DeviceError("the GPU failed in {}: {}", context_.step.name, result.fault);
  std::vector<AllocationEffect> effects;
  for (const auto& [allocation, input, output] :
       std::views::zip(allocations_, request_.buffers, result.outputBuffers)) {
    const Footprint whole{{0, allocation->size}};
    const bool isChanged = !std::ranges::equal(input.bytes->getBytes(), output->getBytes());
    copyBytes(output->getBytes(), allocation->bytes->data());
    allocation->scanForPoison(whole.extent);
    effects.push_back({allocation, whole, isChanged ? whole : Footprint{}});
  }
  return effects;
}

}  // namespace blascope::program
