// The effect of copies and fills on buffer contents.
#include <ranges>

#include "engine/frontend/import/abstract_interpreter.h"

namespace blascope::frontend {

/// Handles cudaMemcpy(dA, &A, …), where A is a pointer. No values are copied.
bool AbstractInterpreter::tryInterpretPointerCopy(const Copy& request) {
  const auto isPointer = [](const Address& address) {
    return address.variable && address.variable->type.pointerDepth > 0 && address.variable->address &&
           !address.variable->address->variable;
  };
  const Address& target = request.target;
  const Address& source = request.source;
  if (!request.width || program_.sizes.evaluateAsInteger(*request.width) <= Index{sizeof(void*)} ||
      !(isPointer(target) || isPointer(source)))
    return false;
  addFault(HostFault::Kind::copy, fmt::format("&{0} is the address of the pointer, not of the values. Pass {0}.",
                                              (isPointer(target) ? target : source).variable->name));
  copyBuffer({isPointer(target) ? *target.variable->address : target,
              isPointer(source) ? *source.variable->address : source, makeLiteral(0)});
  return true;
}

/// A loop that advances the addresses by a constant step makes one pitched copy.
std::optional<ByteRegion> AbstractInterpreter::findCopiedRegion(const Copy& request, bool isTarget) {
  const Address& address = isTarget ? request.target : request.source;
  const std::string& type = getBuffer(address).type;
  ByteRegion region{.offset = makeBinary("*", address.offset, makeSizeof(type.ends_with('*') ? "void*" : type)),
                    .width = *request.width,
                    .height = request.height,
                    .pitch = (isTarget ? request.targetPitch : request.sourcePitch).value_or(*request.width),
                    .line = line_};
  const SizeTable& sizes = program_.sizes;
  const auto mergeContiguousLines = [&] {
    if (isLiteral(region.height, 1) || sizes.evaluateAsInteger(region.pitch) == sizes.evaluateAsInteger(region.width))
      region.pitch = region.width = makeBinary("*", region.width, std::exchange(region.height, makeLiteral(1)));
  };
  mergeContiguousLines();
  for (const Loop& loop : std::views::reverse(loops_)) {
    if (!usesVariable(region.offset, loop.counter)) continue;
    const std::optional<Expr> step = computeCoefficient(region.offset, loop.counter);
    if (!step || !loop.count || !isLiteral(region.height, 1)) return std::nullopt;
    region.offset = substituteVariable(region.offset, loop.counter, loop.first);
    region.height = *loop.count;
    region.pitch = *step;
    mergeContiguousLines();
  }
  for (const Expr& value : {region.offset, region.width, region.height, region.pitch})
    if (!sizes.evaluateAsInteger(value)) return std::nullopt;
  return region;
}

/// Records that the two buffers hold the same matrix, so that the layout of one is evidence for the other.
void AbstractInterpreter::linkCopyPeers(const Address& target, const Address& source) {
  const Allocation& origin = getBuffer(source);
  getBuffer(target).copyPeers.push_back(source.buffer);
  // If an unchanged input is downloaded again, its original source is better layout evidence.
  const bool isUnchangedInput =
      origin.memory == MemorySpace::device && !origin.contents.regions.empty() && !origin.copyPeers.empty();
  if (!isUnchangedInput || getBuffer(target).memory != MemorySpace::host)
    getBuffer(source).copyPeers.push_back(target.buffer);
}

void AbstractInterpreter::recordDownload(const Copy& request, std::optional<ByteRegion> region) {
  const Allocation& target = getBuffer(request.target);
  if (target.memory == MemorySpace::device) region.reset();
  if (region)
    region->fillsTarget = target.isScalar || (target.bytes && program_.sizes.hasSizeofFactor(region->width) &&
                                              program_.sizes.evaluateAsInteger(*target.bytes) ==
                                                  program_.sizes.evaluateAsInteger(region->width));
  for (Site& site : program_.sites) {
    if (!site.initialContents.contains(request.source.buffer)) continue;
    const auto [entry, isFirst] = site.downloads.try_emplace(request.source.buffer);
    if (!region)
      entry->second.clear();
    else if (isFirst || !entry->second.empty())
      entry->second.push_back(*region);
  }
}

void AbstractInterpreter::copyBuffer(const Copy& request) {
  if (request.target.buffer < 0 || request.source.buffer < 0 || tryInterpretPointerCopy(request)) return;
  recordUse(request.source);
  linkCopyPeers(request.target, request.source);
  Allocation& target = getBuffer(request.target);
  Allocation& source = getBuffer(request.source);
  const SizeTable& sizes = program_.sizes;
  if (!target.bytes && !request.width) target.bytes = source.bytes;
  std::optional<ByteRegion> targetRegion, sourceRegion;
  if (request.width) targetRegion = findCopiedRegion(request, true), sourceRegion = findCopiedRegion(request, false);
  const bool isAnalyzed = request.width ? targetRegion && sourceRegion
                                        : isLiteral(request.target.offset, 0) && isLiteral(request.source.offset, 0);
  const auto isEqual = [&](Expr ByteRegion::* field) {
    return sizes.evaluateAsInteger(*targetRegion.*field) == sizes.evaluateAsInteger(*sourceRegion.*field);
  };
  const bool keepsOffset = isAnalyzed && (!request.width || isEqual(&ByteRegion::offset));
  const bool movesWithinArray = !keepsOffset && target.bytes && source.bytes &&
                                sizes.evaluateAsInteger(*target.bytes) == sizes.evaluateAsInteger(*source.bytes);
  if (!isAnalyzed || movesWithinArray)
    for (Allocation* buffer : {&target, &source})
      buffer->notes.push_back({ImportNote::Kind::unanalyzed, line_,
                               fmt::format("The offset or length of this copy of {} is not followed.", source.name)});
  if (!isAnalyzed) targetRegion.reset(), sourceRegion.reset();
  if (targetRegion)
    program_.copies.push_back({{request.target.buffer, *targetRegion}, {request.source.buffer, *sourceRegion}});
  recordDownload(request, sourceRegion);
  consumeBudget(std::ssize(program_.sites) + std::ssize(source.contents.values) + std::ssize(target.contents.regions));
  program_.hasUploads = program_.hasUploads || target.memory == MemorySpace::device;

  // A copy from memory that the source never initializes shows only that the source is incomplete.
  const bool keepsLayout = keepsOffset && (!targetRegion || isEqual(&ByteRegion::height));
  const bool keepsValues =
      keepsLayout && (!targetRegion || isLiteral(targetRegion->height, 1) || isEqual(&ByteRegion::pitch));
  BufferContents contents = keepsValues ? source.contents : BufferContents();
  if (contents.kind == BufferContents::Kind::uninitialized)
    contents = {.kind = BufferContents::Kind::unknown, .line = line_};
  if (source.contents.entries && findCTypeByName(target.type).value_or(CType{.pointerDepth = 1}).pointerDepth == 0 &&
      target.type != "void") {
    addFault(HostFault::Kind::copy,
             fmt::format("{0} holds pointers to separately allocated rows, so this copies addresses and not "
                         "values. Keep {0} in one allocation, or copy each row.",
                         source.name));
    contents = {.kind = BufferContents::Kind::unknown, .line = line_};
    targetRegion = ByteRegion{.line = line_};
  }
  writeContents(target, std::move(contents), targetRegion);
  if (request.target.variable) request.target.variable->number = makeUnknown();
}

void AbstractInterpreter::writeContents(Allocation& buffer, BufferContents contents,
                                        const std::optional<ByteRegion>& region) {
  const BufferContents& previous = buffer.contents;
  const bool wasUninitialized = previous.kind == BufferContents::Kind::uninitialized;
  const bool isPrefix = region && isLiteral(region->height, 1) && program_.sizes.evaluateAsInteger(region->offset) == 0;
  if (!wasUninitialized && region && !isPrefix && previous.line != contents.line)
    contents = {.kind = BufferContents::Kind::unknown, .line = line_};
  contents.regions.clear();
  // Zero-filling would hide a copy that is too short, so previous regions carry over only from an earlier copy.
  if (region && !wasUninitialized && previous.isCopied) contents.regions = previous.regions;
  if (region && (wasUninitialized || isPrefix || !previous.regions.empty())) contents.regions.push_back(*region);
  contents.isCopied = true;
  buffer.contents = std::move(contents);
}

/// Returns the address of a copy's argument, whose memory space the copy's kind gives as `memory`.
Address AbstractInterpreter::findCopyAddress(const Expr& argument, std::optional<MemorySpace> memory) {
  Address address = resolveAddress(argument);
  if (address.buffer < 0) return address;
  Allocation& buffer = getBuffer(address);
  if (memory && buffer.memory && buffer.memory != memory && !buffer.isManaged)
    addFault(HostFault::Kind::failedCopy,
             fmt::format("{} is in {} memory, but this copy treats it as {} memory.", buffer.name,
                         memoryNames[static_cast<int>(*buffer.memory)], memoryNames[static_cast<int>(*memory)]));
  if (!buffer.memory) buffer.memory = memory;
  return address;
}

/// Records the lines of a pitched copy, in elements, as a layout hint for its device buffer.
void AbstractInterpreter::recordCopiedLines(const Address& address, LayoutHint hint) {
  if (address.buffer < 0 || !isLiteral(address.offset, 0) || !loops_.empty()) return;
  Allocation& buffer = getBuffer(address);
  if (buffer.memory != MemorySpace::host && !buffer.layoutHint) buffer.layoutHint = std::move(hint);
}

void AbstractInterpreter::copyBytes(const std::vector<Expr>& args, bool isPitched) {
  const std::string kind = args.size() > 3 ? args[isPitched ? 6 : 3].text : "";
  const auto getMemory = [&](bool isHost) {
    return kind.starts_with("cudaMemcpy") && kind.contains("To")
               ? std::optional(isHost ? MemorySpace::host : MemorySpace::device)
               : std::nullopt;
  };
  Copy request{findCopyAddress(args[0], getMemory(kind.ends_with("ToHost"))),
               findCopyAddress(args[isPitched ? 2 : 1], getMemory(kind.starts_with("cudaMemcpyHost"))),
               evaluateNumber(args[isPitched ? 4 : 2])};
  if (!isPitched) return copyBuffer(request);
  request.height = evaluateNumber(args[5]);
  request.targetPitch = evaluateNumber(args[1]);
  request.sourcePitch = evaluateNumber(args[3]);
  copyBuffer(request);
  const SizeTable& sizes = program_.sizes;
  const std::vector<Expr> length = sizes.getFactors(*request.width);
  for (const auto& [address, pitch] :
       {std::pair(request.target, *request.targetPitch), {request.source, *request.sourcePitch}})
    if (address.buffer >= 0 && length.size() == 1 && sizes.hasSizeofFactor(*request.width) &&
        sizes.evaluateAsInteger(pitch) > sizes.evaluateAsInteger(*request.width) &&
        findCTypeByName(getBuffer(address).type))
      recordCopiedLines(
          address, {request.height, length[0], makeBinary("/", pitch, makeSizeof(getBuffer(address).type)), Order::row,
                    fmt::format("line {} copies it with a pitch", line_), LayoutHint::Evidence::pitch});
}

/// cublasSetMatrix, cublasGetMatrix and their vector forms.
void AbstractInterpreter::copyElements(const std::vector<Expr>& args, bool isMatrix, bool isUpload) {
  const std::size_t sourceIndex = isMatrix ? 3 : 2;
  const Expr elementSize = evaluateNumber(args[sourceIndex - 1]);
  const Expr length = isMatrix ? evaluateNumber(args[0]) : makeLiteral(1);
  const Expr count = evaluateNumber(args[isMatrix ? 1 : 0]);
  const Expr sourceLd = evaluateNumber(args[sourceIndex + 1]);
  const Expr targetLd = evaluateNumber(args[sourceIndex + 3]);
  const Address source = findCopyAddress(args[sourceIndex], isUpload ? MemorySpace::host : MemorySpace::device);
  const Address target = findCopyAddress(args[sourceIndex + 2], isUpload ? MemorySpace::device : MemorySpace::host);
  copyBuffer({target, source, makeBinary("*", length, elementSize), count, makeBinary("*", targetLd, elementSize),
              makeBinary("*", sourceLd, elementSize)});
  if (!isMatrix || source.buffer < 0 || target.buffer < 0) return;
  // A contiguous copy is valid for any shape and order, so the host's indexing takes precedence.
  const Expr& deviceLd = isUpload ? targetLd : sourceLd;
  const SizeTable& sizes = program_.sizes;
  const bool isContiguous = sizes.evaluateAsInteger(sourceLd) == sizes.evaluateAsInteger(length) &&
                            sizes.evaluateAsInteger(targetLd) == sizes.evaluateAsInteger(length);
  if (!isContiguous || (isUpload && !getBuffer(source).layoutHint))
    recordCopiedLines(isUpload ? target : source,
                      {count, length, deviceLd, Order::col, fmt::format("line {} copies it column-major", line_),
                       isContiguous ? LayoutHint::Evidence::none : LayoutHint::Evidence::pitch});
}

bool AbstractInterpreter::tryInterpretCopy(const Expr& call) {
  std::string_view name = call.text;
  if (name.ends_with("Async")) name.remove_suffix(5);
  const std::vector<Expr>& args = call.args;
  const bool isMatrix = isAnyOf(name, {"cublasSetMatrix", "cublasGetMatrix"}) && args.size() >= 7;
  if ((isAnyOf(name, {"cudaMemcpy", "memcpy"}) && args.size() >= 3) || (name == "cudaMemcpy2D" && args.size() >= 7))
    copyBytes(args, name == "cudaMemcpy2D");
  else if (isAnyOf(name, {"copy", "copy_n"}) && args.size() == 3)
    copyBuffer({evaluateAddress(args[2]), evaluateAddress(args[0])});
  else if (isMatrix || (isAnyOf(name, {"cublasSetVector", "cublasGetVector"}) && args.size() >= 6))
    copyElements(args, isMatrix, name.starts_with("cublasSet"));
  else
    return false;
  return true;
}

void AbstractInterpreter::fillBuffer(const Address& first, const Expr& value, const std::optional<Expr>& bytes) {
  if (first.buffer < 0) return;
  const bool isConstant = isKnown(value) && isLiteral(first.offset, 0);
  BufferContents& contents = getBuffer(first).contents;
  const bool isPartial = isConstant && bytes && program_.sizes.evaluateAsInteger(*bytes);
  contents = {.kind = isConstant ? BufferContents::Kind::formula : BufferContents::Kind::unknown,
              .values = {value},
              .line = line_};
  if (isPartial) contents.regions = {{.width = *bytes, .pitch = *bytes, .line = line_}};
}

bool AbstractInterpreter::tryInterpretFill(const Expr& call) {
  const std::vector<Expr>& args = call.args;
  if (isAnyOf(call.text, {"cudaMemset", "cudaMemsetAsync", "memset"}) && args.size() >= 3) {
    const Expr byte = evaluateNumber(args[1]);
    const Address first = evaluateAddress(args[0]);
    const Index value = program_.sizes.evaluateAsInteger(byte).value_or(0);
    fillBuffer(first, program_.sizes.evaluateAsInteger(byte) == 0 ? byte : makeUnknown(), evaluateNumber(args[2]));
    // The byte 0xff is the usual way to fill with NaN or -1.
    if (first.buffer >= 0 && value != 0 && (value & 0xff) != 0xff)
      getBuffer(first).contents.faultIfRead =
          HostFault{HostFault::Kind::copy, line_,
                    fmt::format("{} sets each byte, not each element, to {}.", call.text, formatExpr(byte))};
  } else if (isAnyOf(call.text, {"fill", "fill_n"}) && args.size() >= 3) {
    const std::size_t firstIndex = args.size() - 3;  // The first argument may be an execution policy.
    const Address first = evaluateAddress(args[firstIndex]);
    const Expr count =
        call.text == "fill" ? evaluateAddress(args[firstIndex + 1]).offset : evaluateNumber(args[firstIndex + 1]);
    const bool isTyped = first.buffer >= 0 && findCTypeByName(getBuffer(first).type) && !isLiteral(count, 0);
    fillBuffer(first, evaluateNumber(args.back()),
               isTyped ? std::optional(makeBinary("*", count, makeSizeof(getBuffer(first).type))) : std::nullopt);
  } else if (call.text == "atomicAdd" && args.size() == 2) {
    const Expr term = evaluateNumber(args[1]);
    storeElement(evaluateAddress(args[0]), makeReduction(term));
  } else {
    return false;
  }
  return true;
}

}  // namespace blascope::frontend
