#include "engine/analysis/synthesis/mistakes.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/math/expression/size_expression.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/blas/lt_families.h"
#include "engine/model/blas/semantics.h"

namespace blascope {
namespace {

/// Lists the mistakes in the arguments of one call.
class ArgumentMistakes {
 public:
  ArgumentMistakes(const ResolvedCasePtr& resolved, const Step& step, std::vector<ClassicMistake>& mistakes)
      : resolved_(resolved),
        siteIndex_(step.site),
        site_(resolved->program.sites[step.site]),
        call_(step.getCall()),
        semantics_(getRoutineSemantics(call_)),
        mistakes_(mistakes) {}

  void addAll() {
    if (const ArrayParameter* matrix = findFirstArray(ArrayParameter::Form::matrix)) addLeadingDimensions(*matrix);
    if (const ArrayParameter* vector = findFirstArray(ArrayParameter::Form::vector)) addIncrement(*vector);
    addFlags();
    addSizes();
    addBatchStride();
    addBeta();
    if (call_.getFamily().usesDescriptors) addAttributes();
  }

 private:
  const ArrayParameter* findFirstArray(ArrayParameter::Form form) const {
    const auto array = std::ranges::find_if(semantics_.arrays, [&](const ArrayParameter& candidate) {
      return candidate.form == form && candidate.stride != Param::none;
    });
    return array == semantics_.arrays.end() ? nullptr : &*array;
  }

  /// The operand that `array` denotes, if the case declares it with `rank` or more axes and without strides.
  const Operand* findOperand(const ArrayParameter& array, std::size_t rank) const {
    const int index = call_[array.pointer].pointer.buffer;
    if (index < 0) return nullptr;
    const Operand& operand = resolved_->source.operands[index];
    return operand.pointers.empty() && operand.strides.empty() && operand.shape.size() >= rank ? &operand : nullptr;
  }

  /// `changeStorage` is applied to the operand called `operandName`, after the arguments are replaced.
  void addMistake(std::string title, std::string description, std::map<Param, std::string> arguments,
                  std::string operandName = {}, std::function<void(Operand&)> changeStorage = {}) {
    auto apply = [resolved = resolved_, site = siteIndex_, arguments = std::move(arguments),
                  operandName = std::move(operandName), changeStorage = std::move(changeStorage)](Case& source) {
      if (arguments.empty()) lockCall(source);
      setArguments(source, *resolved, site, arguments);
      if (Operand* operand = source.findOperand(operandName)) {
        changeStorage(*operand);
        operand->resetByteCounts();
      }
    };
    mistakes_.push_back({std::move(title), std::move(description), std::move(apply)});
  }

  void addLeadingDimensions(const ArrayParameter& array) {
    const std::string_view ld = getName(array.stride);
    if (call_.getInteger(array.cols) < 2) return;
    const Operand* operand = findOperand(array, 2);
    if (operand != nullptr && operand->band.empty() && !operand->packed && operand->batchStride.empty()) {
      const Index padding = computePadding(*operand, resolved_->sizes) + getSizeMultiple(*resolved_);
      addMistake(fmt::format("{} ignores the padding", ld),
                 fmt::format("Pads each {} of {}, as cudaMallocPitch does, and keeps {}.",
                             operand->order == Order::row ? "row" : "column", operand->name, ld),
                 {{array.stride, site_[array.stride]}}, operand->name,
                 [padding](Operand& storage) { setPadding(storage, padding); });
    }
    addMistake(fmt::format("{} is off by one", ld), fmt::format("Adds 1 to {}.", ld),
               {{array.stride, formatSum(site_[array.stride], "1")}});
    const Param otherExtent = array.order == Order::row ? array.rows : array.cols;
    if (call_.getInteger(otherExtent) != call_.getInteger(array.stride))
      addMistake(fmt::format("{} is the other dimension", ld), fmt::format("Passes {} as {}.", site_[otherExtent], ld),
                 {{array.stride, site_[otherExtent]}});
  }

  void addIncrement(const ArrayParameter& array) {
    const Operand* operand = findOperand(array, 1);
    if (operand == nullptr || operand->shape.size() != 1 || !operand->isInitialized() || array.stride == Param::none ||
        call_.getInteger(array.rows) < 2)
      return;
    const std::string_view increment = getName(array.stride);
    addMistake(fmt::format("{} ignores the stride", increment),
               fmt::format("Spreads the elements of {} out, and keeps {}.", operand->name, increment),
               {{array.stride, site_[array.stride]}}, operand->name,
               [stride = formatProduct("2", operand->inc.empty() ? "1" : operand->inc)](Operand& storage) {
                 storage.inc = stride;
               });
  }

  void addFlags() {
    const ArrayParameter& output = semantics_.getOutput();
    bool hasTranspose = false;
    for (const Param param : call_.getFamily().params) {
      const ParamKind kind = getParamKind(param);
      const auto addFlag = [&](std::string_view problem, Index value) {
        const std::string enumerator(getEnumeratorName(kind, value));
        addMistake(fmt::format("{} {}", getName(param), problem),
                   fmt::format("Passes {} as {}.", enumerator, getName(param)), {{param, enumerator}});
      };
      const Index value = call_[param].integer;
      if (kind == ParamKind::operation && value == cublas::opC && isComplex(output.type) &&
          output.mirror == Mirror::none)
        addFlag("does not conjugate", cublas::opT);
      if (kind == ParamKind::operation && !std::exchange(hasTranspose, true))
        addFlag("is flipped", value == cublas::opN ? cublas::opT : cublas::opN);
      if (kind == ParamKind::triangle)
        addFlag("is the other triangle", value == cublas::lower ? cublas::upper : cublas::lower);
    }
  }

  void addSizes() {
    const Family& family = call_.getFamily();
    if (family.hasParam(Param::m) && family.hasParam(Param::n) &&
        call_.getInteger(Param::m) != call_.getInteger(Param::n))
      addMistake("m and n are exchanged", "Exchanges the two arguments.",
                 {{Param::m, site_[Param::n]}, {Param::n, site_[Param::m]}});
    const Param size = family.hasParam(Param::k) && family.level == 3 ? Param::k : Param::n;
    if (family.hasParam(size) && call_.getInteger(size) > 1 && !anyNode(semantics_.formula, &Formula::isIndexReduction))
      addMistake(fmt::format("{} is one short", getName(size)), fmt::format("Subtracts 1 from {}.", getName(size)),
                 {{size, formatSum(site_[size], "-1")}});
  }

  void addBatchStride() {
    const auto array = std::ranges::find_if(semantics_.arrays, [&](const ArrayParameter& candidate) {
      return call_.getInteger(candidate.batchStride, 0) != 0;
    });
    if (array == semantics_.arrays.end() || call_.getInteger(Param::batchCount) < 2 || getElementSize(array->type) == 1)
      return;
    const std::string_view stride = getName(array->batchStride);
    const std::string elementSize = std::to_string(getElementSize(array->type));
    addMistake(fmt::format("{} is in bytes", stride), fmt::format("Multiplies {} by {}.", stride, elementSize),
               {{array->batchStride, formatProduct(site_[array->batchStride], elementSize)}});
  }

  void addBeta() {
    const Family& family = call_.getFamily();
    if (!family.hasParam(Param::beta) || family.isMatrixSum || call_[Param::beta].literal != Complex()) return;
    const Operand* output = findOperand(semantics_.getOutput(), 1);
    if (output != nullptr && !output->isInitialized())
      addMistake("beta adds uninitialized memory",
                 fmt::format("Passes 1 as beta, though nothing initializes {}.", output->name), {{Param::beta, "1"}});
  }

  /// With the other order and the matching ld, the layouts stay legal and in bounds.
  void addOtherOrder(std::string title, std::span<const LtLayout> layouts) {
    const bool isRowOrder = call_[layouts.back().order].integer == cublas::rowOrder;
    const std::string order(getEnumeratorName(ParamKind::order, isRowOrder ? cublas::columnOrder : cublas::rowOrder));
    std::map<Param, std::string> arguments;
    for (const LtLayout& layout : layouts)
      arguments[layout.order] = order, arguments[layout.ld] = site_[isRowOrder ? layout.rows : layout.cols];
    addMistake(std::move(title), fmt::format("Sets {} in its layout, with the ld of that order.", order), arguments);
  }

  void addAttributes() {
    const Family& family = call_.getFamily();
    const std::span<const LtLayout> layouts = getLtLayouts(family);
    addOtherOrder("The layout of A has the other order", layouts.first(1));
    addOtherOrder("The output's layout has the other order", layouts.subspan(2));
    if (family.isMatrixSum) return;
    if (const Epilogue epilogue(call_); epilogue.bits != 0)
      addMistake("The epilogue is not set", "Leaves the default epilogue, which does nothing.",
                 {{Param::epilogue, "CUBLASLT_EPILOGUE_DEFAULT"}});
    if (const int bias = call_[Param::bias].pointer.buffer;
        bias >= 0 && getElementSize(resolved_->operands[bias].view.type) == 2)
      addMistake("The bias is float", "Stores the bias as float, and keeps the call.", {}, resolved_->names[bias],
                 [](Operand& storage) { storage.type = ElementType::f32; });
    if (call_[Param::scaleB].pointer.buffer >= 0)
      addMistake("scaleB is not set", "Leaves the scale of B null, which counts as 1.", {{Param::scaleB, "NULL"}});
  }

  const ResolvedCasePtr& resolved_;
  int siteIndex_;
  const CallSite& site_;
  const Call& call_;
  const RoutineSemantics& semantics_;
  std::vector<ClassicMistake>& mistakes_;
};

void addOrderMistake(const ResolvedCase& resolved, std::vector<ClassicMistake>& mistakes) {
  const std::optional<Order> order = findCommonOrder(resolved.source);
  // An elementwise formula is correct in any order that all its operands share.
  const bool dependsOnOrder = anyNode(resolved.specification, [](const Formula& node) {
    return node.dependsOnIndices() || (node.op == Formula::Op::product && !node.args[0].isNumber());
  });
  const Formula& first = resolved.specification[0].value;
  const bool isPlainInverse = first.isInverse() && first.args[0].symbol >= 0;  // It commutes with a transpose.
  // cuBLAS has no factorization of row-major data.
  if (!order || !dependsOnOrder || isPlainInverse ||
      (resolved.isDerived && anyNode(resolved.specification, isAlgorithm)))
    return;
  // cublasLt's layouts have orders, which addAttributes() changes.
  if (const Call* call = resolved.program.findLastCall();
      resolved.isDerived && (call == nullptr || call->getFamily().usesDescriptors))
    return;
  const Order otherOrder = order == Order::row ? Order::col : Order::row;
  const auto getOrderName = [](Order value) { return value == Order::row ? "row-major" : "column-major"; };
  if (!resolved.isDerived) {
    mistakes.push_back({fmt::format("The data is {}", getOrderName(otherOrder)),
                        "Stores every matrix in the other order, and keeps the code.",
                        [otherOrder](Case& source) { setStorageOrder(source, otherOrder); }});
    return;
  }
  mistakes.push_back({fmt::format("The call assumes {} data", getOrderName(otherOrder)),
                      fmt::format("Locks the call that {} data needs.", getOrderName(otherOrder)),
                      [otherOrder](Case& source) {
                        Case reordered = source;
                        reordered.arguments.clear();
                        setStorageOrder(reordered, otherOrder);
                        lockCall(reordered);
                        std::ranges::copy(source.operands, reordered.operands.begin());
                        source = std::move(reordered);
                      }});
}

/// Adds a mistake that passes an element count as the byte count `member` of the first array that `applies` to.
void addByteCountMistake(const ResolvedCase& resolved, std::string_view subject, bool ResolvedOperand::* applies,
                         std::string Operand::* member, std::vector<ClassicMistake>& mistakes) {
  const auto storage = std::ranges::find_if(resolved.operands, [&](const ResolvedOperand& candidate) {
    return candidate.*applies && candidate.memory == MemorySpace::device &&
           candidate.view.shape.getElementCount() > 1 && getElementSize(candidate.view.type) > 1;
  });
  if (storage == resolved.operands.end()) return;
  const std::string count = std::to_string(storage->requiredBytes / getElementSize(storage->view.type));
  mistakes.push_back({fmt::format("The {} of {} is sized in elements", subject, storage->name),
                      fmt::format("Passes {} as a byte count, without sizeof.", count),
                      [name = storage->name, member, count](Case& source) {
                        if (Operand* operand = source.findOperand(name)) operand->*member = count;
                      }});
}

}  // namespace

std::vector<ClassicMistake> listClassicMistakes(const ResolvedCasePtr& resolved) {
  std::vector<ClassicMistake> mistakes;
  addOrderMistake(*resolved, mistakes);
  const Program& program = resolved->program;
  if (const Step* step = program.sites.empty() ? nullptr : program.findFirstStep(std::ssize(program.sites) - 1))
    ArgumentMistakes(resolved, *step, mistakes).addAll();
  addByteCountMistake(*resolved, "upload", &ResolvedOperand::isReadBySpecification, &Operand::uploadBytes, mistakes);
  addByteCountMistake(*resolved, "download", &ResolvedOperand::isAssigned, &Operand::downloadBytes, mistakes);
  return mistakes;
}

}  // namespace blascope
