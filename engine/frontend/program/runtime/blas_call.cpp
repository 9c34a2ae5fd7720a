#include <cstring>
#include <ranges>

#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/device/cpu/model.h"
#include "engine/frontend/capture/resolved_call.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/gpu_step.h"
#include "engine/frontend/program/runtime/memory_faults.h"
#include "engine/model/blas/arithmetic.h"
#include "engine/model/blas/lt_call.h"

namespace blascope::program {
namespace {

/// One call, as a resolved case whose operands are the allocations and the host variables that it is given.
class BlasCall {
 public:
  BlasCall(RunContext& context, RoutineVariant variant)
      : context_(context), family_(*variant.routine->family), call_{variant.routine, variant.uses64BitIndices} {}

  void run() {
    if (!family_.usesDescriptors) applyHandle();
    bindArguments();
    if (const auto feature = findUnsupportedFeature(call_))
      throw DeviceError("{} cannot be checked: {}", context_.step.name, *feature);
    const std::string key = hostResults_.empty() ? makeCacheKey() : "";
    if (!key.empty() && context_.replayStep(key)) return;
    const auto analysis =
        std::make_shared<const AccessAnalysis>(analyzeAccesses(*resolved_, context_.environment.task));
    reportHazards(analysis);
    if (analysis->status != Status::success || analysis->exceedsGuardLimit) return;
    if (!context_.environment.device.getInfo().isGpu) requireModelBudget();
    const std::vector<AllocationEffect> effects = listEffects(*analysis);
    for (const AllocationEffect& effect : effects) checkInitialization(effect);
    context_.environment.device.getInfo().isGpu && analysis->hazards.empty() ? runOnGpu(*analysis) : runOnModel();
    context_.applyComputation(effects, key);
    for (const HostResult& result : hostResults_) storeHostResult(result);
  }

 private:
  struct HostResult {
    int operand, argumentIndex;
  };

  /// The handle precedes the parameters.
  int getArgumentIndex(Param param) const { return family_.getParamIndex(param) + 1; }

  void applyHandle() {
    const Resource& handle = context_.getResource(Resource::Kind::blasHandle, context_.getArgument(0), 0);
    call_.scalarMemory = handle.pointerMode == 0 ? MemorySpace::host : MemorySpace::device;
    context_.step.mathMode = call_.mathMode = handle.mathMode;
    context_.step.pointerMode = handle.pointerMode;
    context_.enterStream(handle.blasStream, -1);
  }

  /// Where the program sets the attribute `param` of a cublasLt call, or -1.
  Index findOriginSite(Param param) const {
    const int index = family_.getParamIndex(param);
    return index < 0 || context_.step.origins.empty() ? -1 : context_.step.origins[index].site;
  }

  void bindArguments() {
    CallSite site{{call_.routine, call_.uses64BitIndices}, "handle"};
    for (const Param param : family_.params) {
      const Index value = context_.getInteger(getArgumentIndex(param));
      const ParamKind kind = getParamKind(param);
      const bool is64Bit =
          kind == ParamKind::batchStride || family_.usesDescriptors || (call_.uses64BitIndices && !isEnumeration(kind));
      call_.arguments.push_back({isPointer(kind) ? 0 : is64Bit ? value : static_cast<int>(value)});
      context_.step.arguments.push_back({isPointer(kind) ? value : call_.arguments.back().integer});
      if (isPointer(kind) && value != 0) call_.arguments.back().pointer.buffer = 0;  // Semantics may depend on it.
      site.arguments.emplace_back(getName(param));
    }
    for (const ArrayParameter& parameter : getRoutineSemantics(call_).arrays) bindPointer(parameter);
    context_.step.narrowestType = getArithmetic(call_).reducedPrecision;
    for (const ResolvedOperand& operand : resolved_->operands) {
      resolved_->names.push_back(operand.name);
      resolved_->source.operands.push_back({.name = operand.name, .type = operand.view.type});
    }
    resolved_->program.sites = {std::move(site)};
    resolved_->program.steps = {{call_}};
  }

  void bindPointer(const ArrayParameter& parameter) {
    const int index = getArgumentIndex(parameter.pointer);
    const Address address = context_.getArgument(index);
    // An unused array keeps its placeholder, since cublasLt rejects a bias that no epilogue takes.
    if (parameter.isUsed || getParamKind(parameter.pointer) != ParamKind::array) call_[parameter.pointer].pointer = {};
    if (address == 0 || !parameter.isUsed) return;
    Allocation* allocation = context_.memory.findNearest(address);
    const bool isScalar = parameter.form == ArrayParameter::Form::scalar;
    if (parameter.memory != MemorySpace::device &&
        (allocation == nullptr || (allocation->isMapped() && getExpectedMemory(call_, parameter) == MemorySpace::host)))
      return bindHostVariable(parameter, index);
    const bool isPointerArray = parameter.isPointerArray;
    if (allocation != nullptr) {
      context_.step.arguments[index - 1].buffer = allocation->index;
      context_.describeFromUse(*allocation, index, isPointerArray ? ElementType::i64 : parameter.type);
    }
    const Pointer pointer = call_[parameter.pointer].pointer =
        bindAddress(address, isPointerArray ? ElementType::i64 : parameter.type, index);
    if (allocation == nullptr) return;
    if (isPointerArray) bindPointerArray(pointer, parameter.type, index);
    if (isScalar &&
        Range{pointer.offset, pointer.offset + getElementSize(parameter.type)}.isWithin({0, allocation->size})) {
      resolved_->operands[pointer.buffer].scalarBytes = allocation->bytes;
      context_.step.arguments[index - 1].bytes.assign(
          reinterpret_cast<const char*>(allocation->bytes->data() + pointer.offset), getElementSize(parameter.type));
    }
    if (parameter.form == ArrayParameter::Form::matrix && !isPointerArray && pointer.offset == 0)
      recordShape(*allocation, call_.getInteger(parameter.stride), getElementSize(parameter.type));
  }

  /// The first matrix that fills a buffer gives its shape to all steps.
  void recordShape(const Allocation& allocation, Index ld, Index elementSize) {
    capture::RunBuffer& buffer = context_.getBuffer(allocation);
    if (buffer.rows > 0 || ld <= 0 || ld > buffer.size || buffer.size % (ld * elementSize) != 0) return;
    buffer.rows = ld;
    buffer.cols = buffer.size / (ld * elementSize);
  }

  Pointer bindAddress(Address address, ElementType type, int argumentIndex) {
    Allocation* allocation = context_.memory.findNearest(address);
    if (allocation != nullptr && !allocation->bytes)
      throw CallFailure{cuda::success, makeUseAfterFreeFault(context_, *allocation)};
    const auto [entry, isNew] = operandIndices_.try_emplace(allocation, static_cast<int>(allocations_.size()));
    if (allocation == nullptr)
      return {addHostOperand(context_.getArgumentName(argumentIndex, "a pointer"), type, getElementSize(type))};
    if (isNew) addDeviceOperand(*allocation, type);
    return {entry->second, allocation->getOffset(address)};
  }

  void addDeviceOperand(Allocation& allocation, ElementType type) {
    context_.refreshMappedMemory(allocation);
    allocations_.push_back(&allocation);
    bytes_.push_back(allocation.bytes);
    resolved_->operands.push_back(
        capture::makeFlatOperand(context_.getName(allocation), type, allocation.size, MemorySpace::device));
  }

  int addHostOperand(std::string_view name, ElementType type, Index size) {
    allocations_.push_back(nullptr);
    bytes_.push_back(HostBuffer::allocate(size));
    resolved_->operands.push_back(capture::makeFlatOperand(name, type, size, MemorySpace::host));
    return static_cast<int>(allocations_.size()) - 1;
  }

  /// Binds alpha or its like as a literal, and anything else as an operand that holds a copy of the variable.
  void bindHostVariable(const ArrayParameter& parameter, int index) {
    const RoutineSemantics& semantics = getRoutineSemantics(call_);
    const bool isRead = !parameter.written || anyNode(semantics.formula, [&](const Formula& node) {
      return node.symbol == semantics.findArrayIndex(parameter.pointer);
    });
    const Index size = makeView(parameter, call_, 0).getExtent().end;
    const auto input = std::as_bytes(std::span(isRead ? readHostVariable(parameter, index, size) : std::string_view()));
    if (getParamKind(parameter.pointer) == ParamKind::scalar) {
      call_[parameter.pointer].literal = loadElement(parameter.type, input.data());
      return compareDeclaredType(parameter, index);
    }
    const int operand =
        addHostOperand(context_.getArgumentName(index, getName(parameter.pointer)), parameter.type, size);
    std::ranges::copy(input, bytes_[operand]->data());
    call_[parameter.pointer].pointer = {operand};
    if (parameter.written) hostResults_.push_back({operand, index});
  }

  /// The source text gives the type, so a difference is no fault by itself. It explains a mismatch.
  void compareDeclaredType(const ArrayParameter& parameter, int index) {
    const Index position = family_.usesDescriptors ? context_.step.origins[index - 1].argument : index;
    const auto type = context_.sites.findScalarType(context_.step.site, static_cast<int>(position));
    if (!type || type == parameter.type) return;
    std::string bytes(getElementSize(*type), '\0');
    const std::span<std::byte> target = std::as_writable_bytes(std::span(bytes));
    if (context_.environment.hostMemory.readBytes(context_.getArgument(index), target) &&
        loadElement(*type, target.data()) != call_[parameter.pointer].literal)
      context_.step.mistypedScalars.push_back({index - 1, std::string(getName(*type)), bytes});
  }

  /// Stores the variable's bytes in the step's argument.
  std::string_view readHostVariable(const ArrayParameter& parameter, int index, Index size) {
    std::string& bytes = context_.step.arguments[index - 1].bytes;
    bytes.resize(size);
    const std::string name = context_.getArgumentName(index, getName(parameter.pointer));
    if (!context_.environment.hostMemory.readBytes(context_.getArgument(index),
                                                   std::as_writable_bytes(std::span(bytes))))
      throw CallFailure{cuda::success,
                        {Verdict::undefined, FindingKind::memorySpace,
                         fmt::format("{} is given {:#x} for {}, which is not an address, so the program crashes.",
                                     context_.step.name, context_.getArgument(index), name)}};
    // clang fills an uninitialized floating-point variable with ones.
    if (!isInteger(parameter.type) && !(parameter.isPartlyUsed && parameter.written) && bytes.size() > 2 &&
        bytes.find_first_not_of('\xff') == std::string::npos)
      context_.reportFault({Verdict::undefined, FindingKind::unset,
                            fmt::format("{} reads {}, which is uninitialized.", context_.step.name, name)});
    return bytes;
  }

  void bindPointerArray(Pointer array, ElementType type, int argumentIndex) {
    Allocation& allocation = *allocations_[array.buffer];
    constexpr Index pointerSize = sizeof(Address);
    const Index first = std::max<Index>(0, array.offset / pointerSize), capacity = allocation.size / pointerSize;
    const Index end = first + std::clamp<Index>(call_.getInteger(Param::batchCount), 0, capacity);
    const Footprint read{{first * pointerSize, std::min(end, capacity) * pointerSize}};
    if (const auto offset = allocation.findUninitializedByte(read))
      throw CallFailure{cuda::success,
                        makeUninitializedReadFault(context_, allocation, *offset, context_.step.name + " reads")};
    pointerArrayReads_[array.buffer] = read;
    std::vector<Pointer> pointers = resolved_->operands[array.buffer].pointers;
    pointers.resize(capacity);
    for (Index index = first; index < std::min(end, capacity); ++index) {
      const Address address = allocation.bytes->as<Address>()[index];
      if (address != 0) pointers[index] = bindAddress(address, type, argumentIndex);
      if (Allocation* target = context_.memory.findContaining(address)) context_.describeFromUse(*target, -1, type);
    }
    resolved_->operands[array.buffer].pointers = std::move(pointers);
  }

  /// The limit allows a product of 8192³, which takes the model tens of seconds on a laptop.
  void requireModelBudget() const {
    constexpr double maxMultiplyAddCount = 6e11;
    double count = 1, maxSize = 1;
    std::vector<std::string> sizes;
    for (const Param param : {Param::m, Param::n, Param::k, Param::batchCount}) {
      if (!family_.hasParam(param) || family_.level < 3) continue;
      const auto size = static_cast<double>(call_.getInteger(param));
      count *= size, maxSize = std::max(maxSize, size);
      sizes.push_back(fmt::format("{} = {}", context_.getArgumentName(getArgumentIndex(param), getName(param)),
                                  formatInteger(call_.getInteger(param))));
    }
    // A triangular or symmetric operand has one size on both axes.
    if (family_.hasParam(Param::uplo)) count *= maxSize / 2;
    if (family_.usesDescriptors) {
      const auto [m, n, k] = getProductSizes(call_);
      for (const auto& [name, size] : {std::pair{'m', m}, {'n', n}, {'k', k}})
        count *= static_cast<double>(size), sizes.push_back(fmt::format("{} = {}", name, formatInteger(size)));
    }
    if (count > maxMultiplyAddCount)
      throw DeviceError("{} on {} is too large for the CPU model; lower {}", context_.step.name,
                        formatSite(context_.run, context_.step.site, -1), formatList(sizes, "or"));
  }

  std::string makeCacheKey() const {
    std::string key = context_.step.name;
    capture::encodeValue(std::vector{context_.step.pointerMode, context_.step.mathMode}, key);
    capture::encodeValue(context_.step.arguments, key);
    return key;
  }

  void reportHazards(const std::shared_ptr<const AccessAnalysis>& analysis) {
    if (analysis->hazards.empty() && !analysis->rejection) return;
    const CheckResult outcome{.resolved = resolved_, .status = Status::crash, .trace = analysis};
    if (analysis->rejection) {
      const Finding finding = makeRejectionFinding(outcome).value();
      rejectCall(static_cast<int>(analysis->status), finding.kind, formatMessage(finding),
                 {findOriginSite(analysis->rejection->param)});
    }
    for (const Finding& finding : listHazardFindings(outcome)) {
      const Allocation* allocation = finding.operand < 0 ? nullptr : allocations_[finding.operand];
      context_.reportFault({Verdict::undefined,
                            finding.kind,
                            formatMessage(finding),
                            {finding.arguments.empty() ? -1 : findOriginSite(finding.arguments[0].param),
                             allocation == nullptr ? -1 : context_.getBuffer(*allocation).site}});
    }
    if (analysis->status == Status::crash) context_.stickyError = cuda::illegalAddress;
  }

  std::vector<AllocationEffect> listEffects(const AccessAnalysis& analysis) const {
    std::vector<AllocationEffect> effects;
    for (const auto& [operand, usage] : std::views::enumerate(analysis.buffers)) {
      const auto pointerRead = pointerArrayReads_.find(operand);
      AllocationEffect effect{
          allocations_[operand],
          pointerRead != pointerArrayReads_.end() ? pointerRead->second : Footprint::fromByteSet(usage.read),
          Footprint::fromByteSet(usage.written)};
      if (effect.allocation != nullptr && !(effect.read.empty() && effect.written.empty()))
        effects.push_back(std::move(effect));
    }
    return effects;
  }

  void checkInitialization(const AllocationEffect& effect) {
    const auto offset = effect.allocation->findUninitializedByte(effect.read);
    if (!offset) return;
    ProgramFault fault =
        makeUninitializedReadFault(context_, *effect.allocation, *offset, context_.step.name + " reads");
    if (!effect.written.empty() && family_.hasParam(Param::beta)) fault.message += " Only beta = 0 leaves it unread.";
    context_.reportFault(std::move(fault));
  }

  RunRequest makeRequest() const {
    RunRequest request{.steps = resolved_->program.steps};
    for (const auto& [operand, bytes] : std::views::zip(resolved_->operands, bytes_))
      request.buffers.push_back({bytes->size(), operand.memory, bytes, operand.pointers});
    return request;
  }

  void runOnModel() {
    const RunRequest request = makeRequest();
    Model model(request, Model::Precision::asDevice);
    for (const auto& [operand, bytes] : std::views::enumerate(bytes_))
      model.useInPlace(static_cast<int>(operand), bytes);
    model.run(context_.environment.task);
  }

  void runOnGpu(const AccessAnalysis& analysis) {
    RunRequest request = makeRequest();
    for (const auto& [buffer, usage, bytes] : std::views::zip(request.buffers, analysis.buffers, bytes_)) {
      buffer.readBack = !usage.written.empty();
      buffer.bytes = copyForDevice(context_, bytes->getBytes());
    }
    const RunResult result = context_.environment.device.run(request, context_.environment.task);
    if (isRejection(result.status))
      rejectCall(static_cast<int>(result.status), FindingKind::routine,
                 "this GPU's cuBLAS rejects a call that others accept.");
    if (result.status != Status::success)
      throw DeviceError("the GPU failed in {}: {}", context_.step.name, result.fault);
    for (const auto& [output, bytes] : std::views::zip(result.outputBuffers, bytes_))
      if (output) copyBytes(output->getBytes(), bytes->data());
  }

  /// The step's argument gets the result too, after the variable's initial bytes if the call reads them.
  void storeHostResult(const HostResult& result) {
    const std::span<const std::byte> bytes = bytes_[result.operand]->getBytes();
    // A host `info` only reports on the arguments, so the call does not wait for the device.
    if (family_.params[result.argumentIndex - 1] != Param::info)
      context_.streams.synchronizeStream(context_.step.stream);
    context_.storeOutputBytes(result.argumentIndex, bytes);
    context_.step.arguments[result.argumentIndex - 1].bytes.append(reinterpret_cast<const char*>(bytes.data()),
                                                                   bytes.size());
  }

  RunContext& context_;
  const Family& family_;
  Call call_;
  std::shared_ptr<ResolvedCase> resolved_ = std::make_shared<ResolvedCase>();
  std::vector<Allocation*> allocations_;  ///< By operand, as is `bytes_`.
  std::vector<std::shared_ptr<HostBuffer>> bytes_;
  std::map<const Allocation*, int> operandIndices_;
  std::map<Index, Footprint> pointerArrayReads_;
  std::vector<HostResult> hostResults_;
};

}  // namespace

void runBlasCall(RunContext& context, RoutineVariant variant) { BlasCall(context, variant).run(); }

}  // namespace blascope::program
