// How C, CUDA, Thrust and OpenACC allocate and free memory, and the dispatch of library calls.
#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/frontend/import/abstract_interpreter.h"
#include "engine/model/blas/grouped_batch.h"

namespace blascope::frontend {

Address AbstractInterpreter::allocateBuffer(Allocation buffer) {
  constexpr std::size_t maxBufferCount = 4000;
  if (program_.buffers.size() >= maxBufferCount) throw InterpreterLimitError();
  buffer.line = line_;
  program_.buffers.push_back(std::move(buffer));
  return {static_cast<int>(program_.buffers.size()) - 1};
}

void AbstractInterpreter::allocateInto(const Expr& target, Allocation buffer) {
  const Expr* inner = &target;
  while (inner->kind == Expr::Kind::cast) inner = inner->args.data();
  const bool isAddressOf = inner->kind == Expr::Kind::unary && inner->text == "&";
  VariablePtr variable = isAddressOf ? findVariable(inner->args[0]) : nullptr;
  const Address targetAddress = variable ? Address() : evaluateAddress(*inner);
  if (!variable) variable = targetAddress.variable;
  if (buffer.bytes)
    anyNode(*buffer.bytes,
            [&](const Expr& node) { return node.kind == Expr::Kind::sizeOf && (buffer.type = node.text, true); });
  if (const Function* helper = frames_.back().function;
      helper != nullptr && isAddressOf && !reachesCallSite(helper->body.tokens) &&
      std::ranges::any_of(helper->parameters, [&](const Declarator& parameter) {
        return makeName(parameter.name) == inner->args[0] && !parameter.type.isReference && !helper->returnsPointer;
      }))
    addFault(HostFault::Kind::lifetime,
             fmt::format("{} takes the pointer {} by value, so its caller never gets this allocation.", helper->name,
                         inner->args[0].text));
  if (variable) {
    buffer.name = variable->name;
    if (variable->type.pointerDepth > 0 && variable->type.name != "void")
      buffer.type = variable->type.name + std::string(variable->type.pointerDepth - 1, '*');
    variable->address = allocateBuffer(std::move(buffer));
  } else if (targetAddress.buffer >= 0) {  // One allocation per array entry: they are modelled as one batch.
    buffer.name = getBuffer(targetAddress).name + "_data";
    const std::string& arrayType = getBuffer(targetAddress).type;
    if (buffer.type.empty() && arrayType.ends_with('*')) buffer.type = arrayType.substr(0, arrayType.size() - 1);
    Expr elementCount = makeProduct(program_.sizes.getFactors(buffer.bytes.value_or(makeLiteral(1))));
    if (buffer.bytes && !program_.sizes.hasSizeofFactor(*buffer.bytes) && buffer.type != "void" &&
        findCTypeByName(buffer.type))
      elementCount = makeBinary("/", elementCount, makeSizeof(buffer.type));  // A literal element size, as in n * 4.
    if (buffer.bytes && !loops_.empty() && loops_.back().count)
      buffer.bytes = makeBinary("*", *loops_.back().count, *buffer.bytes);
    const Address entry{allocateBuffer(std::move(buffer)).buffer, makeBinary("*", targetAddress.offset, elementCount)};
    getBuffer(targetAddress).contents = {
        .kind = BufferContents::Kind::unknown, .index = targetAddress.offset, .entries = entry};
  }
}

bool AbstractInterpreter::tryInterpretAllocation(const Expr& call, Variable& result) {
  const std::string& name = call.text;
  const std::vector<Expr>& args = call.args;
  const auto computeByteCount = [&] {
    return args.size() > 1 ? makeBinary("*", evaluateNumber(args[0]), evaluateNumber(args[1]))
                           : evaluateNumber(args[0]);
  };
  if (isAnyOf(name, {"malloc", "calloc"}) && !args.empty()) {
    result.address = allocateBuffer({.memory = MemorySpace::host, .bytes = computeByteCount()});
    if (name == "calloc") fillBuffer(*result.address, makeLiteral(0));
  } else if (isAnyOf(name, {"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "cudaMallocHost", "cudaHostAlloc"}) &&
             args.size() >= 2) {
    // The GPU can access pinned memory, like managed memory.
    allocateInto(args[0], {.memory = MemorySpace::device,
                           .bytes = evaluateNumber(args[1]),
                           .isManaged = !isAnyOf(name, {"cudaMalloc", "cudaMallocAsync"})});
  } else if (name == "cublasAlloc" && args.size() == 3) {
    allocateInto(args[2], {.memory = MemorySpace::device, .bytes = computeByteCount()});
  } else if (name == "cudaMallocPitch" && args.size() == 4) {
    const VariablePtr pitch = evaluateAddress(args[1]).variable;
    if (!pitch) return false;
    const Expr width = evaluateNumber(args[2]);
    setNumber(*pitch, makeBinary("*", makeBinary("/", makeBinary("+", width, makeLiteral(511)), makeLiteral(512)),
                                 makeLiteral(512)));
    addNote(ImportNote::Kind::assumption, "cudaMallocPitch is assumed to round each row up to 512 bytes.");
    allocateInto(args[0],
                 {.memory = MemorySpace::device, .bytes = makeBinary("*", *pitch->number, evaluateNumber(args[3]))});
    Allocation& allocation = program_.buffers.back();
    const std::vector<Expr> length = program_.sizes.getFactors(width);
    if (length.size() == 1 && findCTypeByName(allocation.type))
      allocation.layoutHint = LayoutHint{evaluateNumber(args[3]),
                                         length[0],
                                         makeBinary("/", *pitch->number, makeSizeof(allocation.type)),
                                         Order::row,
                                         fmt::format("line {} allocates it in rows", line_),
                                         LayoutHint::Evidence::pitch};
  } else {
    return false;
  }
  return true;
}

void AbstractInterpreter::markUnanalyzed(const Address& address, std::string text) {
  if (address.buffer < 0) return;
  fillBuffer(address, makeUnknown());
  getBuffer(address).notes.push_back({ImportNote::Kind::unanalyzed, line_, std::move(text)});
}

bool AbstractInterpreter::tryInterpretFree(const Expr& call) {
  if (!isAnyOf(call.text, {"free", "cudaFree", "cudaFreeHost", "cudaFreeAsync", "cublasFree"}) || call.args.empty() ||
      !isAddress(call.args[0]))
    return false;
  const int buffer = resolveAddress(call.args[0]).buffer;
  // If a call has already used the buffer, a later call is usually a corrected version pasted below.
  if (buffer >= 0 && unknownBranchDepth_ == 0 && call.args[0].kind == Expr::Kind::name &&
      std::ranges::none_of(program_.sites, [&](const Site& site) { return site.initialContents.contains(buffer); }))
    program_.buffers[buffer].freeLine = line_;
  consumeBudget(std::ssize(program_.sites));
  return true;
}

bool AbstractInterpreter::tryInterpretContainerMethod(const Expr& call, Variable& result) {
  const std::vector<Expr>& args = call.args;
  if (isAnyOf(call.text, {"resize", "assign"}) && args.size() >= 2 && isAddress(args[0])) {
    const Address vector = evaluateAddress(args[0]);
    const Expr count = evaluateNumber(args[1]);
    getBuffer(vector).bytes = makeBinary("*", count, makeSizeof(getBuffer(vector).type));
    fillBuffer(vector, args.size() > 2 ? evaluateNumber(args[2]) : makeLiteral(0));
  } else if (call.text == "size" && isAddress(args[0])) {
    if (const Address vector = evaluateAddress(args[0]); vector.buffer >= 0 && getBuffer(vector).bytes)
      result.number = makeProduct(program_.sizes.getFactors(*getBuffer(vector).bytes));
  } else if (isAnyOf(call.text, {"size", "rows", "cols"}) && args.size() == 1 && args[0].kind == Expr::Kind::name) {
    result.number = program_.sizes.defineUnknown(args[0].text + "_" + call.text, line_);
  } else {
    return false;
  }
  return true;
}

VariablePtr AbstractInterpreter::interpretCall(const Expr& expr) {
  auto result = std::make_shared<Variable>();
  const std::string& name = expr.text;
  const bool isFunction = expr.kind == Expr::Kind::call;
  if (isFunction && (name.starts_with("cuda") || name.starts_with("cublas")))
    result->number = makeLiteral(0);  // A success status.
  if (const auto variant = findRoutineByName(name); variant && isFunction && !isGroupedRoutine(name))
    return callCublas(expr, *variant), result;
  if (const Function* function = findCallee(expr)) return callUserFunction(*function, expr);
  if (expr.kind == Expr::Kind::method && tryInterpretContainerMethod(expr, *result)) return result;
  if (isFunction && (tryInterpretAllocation(expr, *result) || tryInterpretCopy(expr) || tryInterpretFill(expr) ||
                     tryInterpretFree(expr) || tryInterpretDescriptorCall(expr)))
    return result;
  if ((name.starts_with("cublasSetPointerMode") || name == "cublasSetMathMode") && expr.args.size() == 2) {
    modes_[name == "cublasSetMathMode" ? name : "cublasSetPointerMode"] = evaluateNumber(expr.args[1]);
    return result;
  }
  // Any other function may fill the arrays that it is given, and read a value into a variable.
  const bool isReadOnly = name.contains("print") || toLowercase(name).contains("free");
  for (const Expr& arg : expr.args) {
    if (!isAddress(arg)) {
      if (arg.kind != Expr::Kind::name) evaluateNumber(arg);
    } else if (const Address pointer = evaluateAddress(arg); pointer.variable && !isReadOnly) {
      if (!pointer.variable->address) pointer.variable->number.reset();
    } else if (pointer.buffer >= 0 && !isReadOnly) {
      // A function that fills a host array affects only the array's values.
      if (const Allocation& buffer = getBuffer(pointer);
          buffer.memory == MemorySpace::device && !buffer.isManaged && isFunction && !name.starts_with("curand"))
        markUnanalyzed(pointer, fmt::format("What {} does with {} is not followed.", name, buffer.name));
      fillBuffer(pointer, makeUnknown());
    }
  }
  return result;
}

void AbstractInterpreter::interpretDirective(const Node& node) {
  const std::set<int> outerBuffers = useDeviceBuffers_;
  for (std::size_t index = 0; index + 1 < node.head.size(); ++index) {
    const std::string& clause = node.head[index].text;
    if (node.head[index + 1].text != "(") continue;
    const std::size_t closeIndex = findClosingBracket(node.head, index + 1);
    const bool copiesIn = clause.ends_with("copy") || clause.ends_with("copyin") || clause == "device";
    const bool copiesOut = clause.ends_with("copy") || clause.ends_with("copyout");
    for (const TokenSpan item : splitTokens(node.head.subspan(index + 2, closeIndex - index - 2), ",")) {
      if (item.empty() || !(copiesIn || copiesOut || isAnyOf(clause, {"create", "use_device", "deviceptr"}))) continue;
      try {
        const Expr name = makeName(item[0].text);
        const Address host =
            item.size() > 1 || isAddress(name) ? evaluateAddress(name) : takeAddress(lookUpVariable(name.text));
        if (host.buffer < 0) continue;
        if (clause == "deviceptr" ||
            (clause == "use_device" && getBuffer(host).deviceCopy < 0 && !getBuffer(host).memory)) {
          getBuffer(host).memory = MemorySpace::device;
          continue;
        }
        if (getBuffer(host).deviceCopy < 0) {
          Allocation deviceCopy{.name = getBuffer(host).name,
                                .type = getBuffer(host).type,
                                .memory = MemorySpace::device,
                                .bytes = getBuffer(host).bytes,
                                .isScalar = getBuffer(host).isScalar,
                                .copyPeers = {host.buffer}};
          const TokenSpan section = item.size() > 3 ? item.subspan(2, item.size() - 3) : TokenSpan();
          if (const std::size_t colon = findAtTopLevel(section, {":"}); colon < section.size())
            deviceCopy.bytes = makeBinary("*", evaluateNumber(parseTokenExpression(section.subspan(colon + 1))),
                                          makeSizeof(deviceCopy.type));
          const int deviceBuffer = allocateBuffer(std::move(deviceCopy)).buffer;
          getBuffer(host).deviceCopy = deviceBuffer;
          getBuffer(host).memory = MemorySpace::host;
        }
        const Address device{getBuffer(host).deviceCopy};
        if (copiesIn) copyBuffer({device, {host.buffer}});
        if (copiesOut) getBuffer(device).isCopiedOut = true;
        if (clause == "use_device") useDeviceBuffers_.insert(host.buffer);
      } catch (const InputError&) {
        addNote(ImportNote::Kind::skipped, "#pragma acc " + formatTokens(node.head));
      }
    }
    index = closeIndex;
  }
  for (const Node& child : node.children) interpretNode(child);
  useDeviceBuffers_ = outerBuffers;
  // A loop that runs on the device writes the device's copies.
  if (!node.children.empty() && isAnyOf(getTokenText(node.head, 0), {"parallel", "kernels", "serial"}))
    for (const Allocation& host : program_.buffers)
      if (host.deviceCopy >= 0 && !host.isScalar && host.contents.line >= node.tokens[0].line)
        program_.buffers[host.deviceCopy].contents = host.contents;
}

}  // namespace blascope::frontend
