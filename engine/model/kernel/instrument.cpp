#include "engine/model/kernel/instrument.h"

#include <algorithm>
#include <optional>

#include "engine/core/base/text.h"
#include "engine/model/kernel/ptx.h"
#include "engine/model/kernel/recorder.h"

namespace blascope {
namespace {

bool hasAnyModifier(const PtxInstruction& instruction, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return instruction.hasModifier(modifier); });
}

int getAccessBytes(const PtxInstruction& instruction) {
  const int vectorWidth =
      instruction.hasModifier("v8") ? 8 : (instruction.hasModifier("v4") ? 4 : (instruction.hasModifier("v2") ? 2 : 1));
  if (hasAnyModifier(instruction, {"b8", "u8", "s8"})) return vectorWidth;
  if (hasAnyModifier(instruction, {"b16", "u16", "s16", "f16", "bf16"})) return 2 * vectorWidth;
  if (hasAnyModifier(instruction, {"b64", "u64", "s64", "f64"})) return 8 * vectorWidth;
  return (instruction.hasModifier("b128") ? 16 : 4) * vectorWidth;
}

/// An instruction's access to memory that is, or may be, global.
struct GlobalAccess {
  std::string_view address;  ///< "[%rd4+8]"
  recorder::AccessKind accessKind;
  int bytes;
  std::string_view limit;  ///< A copy's source byte count, or the predicate that suppresses its read.
};

std::optional<GlobalAccess> findGlobalAccess(const PtxInstruction& instruction) {
  const std::string_view mnemonic = instruction.getMnemonic();
  const std::vector<std::string_view>& operands = instruction.operands;
  if (mnemonic == "cp" && hasAnyModifier(instruction, {"ca", "cg"}) && operands.size() >= 3) {
    const bool hasSourceSize = operands.size() > (instruction.opcode.contains("cache_hint") ? 4 : 3);
    return GlobalAccess{operands[1], recorder::load, std::atoi(std::string(operands[2]).c_str()),
                        hasSourceSize ? operands[3] : ""};
  }
  const bool reads = mnemonic == "ld" || mnemonic == "ldu";
  if (!reads && mnemonic != "st" && mnemonic != "atom" && mnemonic != "red") return std::nullopt;
  const auto address =
      std::ranges::find_if(operands, [](std::string_view operand) { return operand.starts_with('['); });
  if (address == operands.end() || hasAnyModifier(instruction, {"shared", "local", "param", "const"}))
    return std::nullopt;
  const bool isWeakStore = mnemonic == "st" && !hasAnyModifier(instruction, {"relaxed", "release"});
  return GlobalAccess{*address, reads ? recorder::load : (isWeakStore ? recorder::store : recorder::update),
                      getAccessBytes(instruction)};
}

/// The register or variable in "[%rd4+8]".
std::string_view getAddressBase(std::string_view operand) {
  operand.remove_prefix(operand.starts_with('[') ? 1 : 0);
  return trimWhitespace(operand.substr(0, operand.find_first_of("+]")));
}

bool isBarrier(const PtxInstruction& instruction) {
  return (instruction.getMnemonic() == "bar" || instruction.getMnemonic() == "barrier") &&
         !instruction.hasModifier("warp");
}

void detectOrderingTraits(const PtxInstruction& instruction, KernelTraits& traits) {
  const std::string_view mnemonic = instruction.getMnemonic();
  const std::size_t blockBarrierOperandCount = instruction.hasModifier("red") ? 3 : 1;
  traits.hasCustomBarriers |=
      mnemonic == "mbarrier" ||
      (isBarrier(instruction) && (!instruction.inEntry || instruction.operands.size() != blockBarrierOperandCount));
  traits.hasFences |=
      (isBarrier(instruction) && instruction.hasModifier("cluster")) ||
      ((mnemonic == "membar" || mnemonic == "fence") && !hasAnyModifier(instruction, {"proxy", "mbarrier_init"})) ||
      (findGlobalAccess(instruction) && hasAnyModifier(instruction, {"acquire", "release", "acq_rel"}));
  traits.warpOrdersWrites |= mnemonic == "bar" && instruction.hasModifier("warp");
  traits.warpOrdersReads |=
      traits.warpOrdersWrites || mnemonic == "shfl" || mnemonic == "redux" || instruction.hasModifier("volatile");
}

void detectArithmeticTraits(const PtxInstruction& instruction, KernelTraits& traits) {
  const std::string_view mnemonic = instruction.getMnemonic();
  const bool usesTensorCores =
      mnemonic == "mma" || instruction.hasModifier("mma") || instruction.hasModifier("mma_async");
  const bool adds =
      usesTensorCores || mnemonic == "add" || mnemonic == "fma" || mnemonic == "atom" || mnemonic == "red";
  const bool isHalfPrecision = hasAnyModifier(instruction, {"f16", "f16x2", "bf16", "bf16x2"});
  const bool widens = mnemonic == "cvt" && !hasAnyModifier(instruction, {"rn", "rna", "rz"});
  const bool computes = adds || mnemonic == "mul" || (mnemonic == "cvt" && !widens);
  traits.usesTensorCores |= usesTensorCores;
  traits.usesApproximations |= instruction.hasModifier("approx");
  traits.hasHalfPrecisionSums |= adds && isHalfPrecision && !instruction.hasModifier("f32");
  if (computes && hasAnyModifier(instruction, {"bf16", "bf16x2"})) traits.reducedPrecision = "bf16";
  if (computes && traits.reducedPrecision.empty())
    traits.reducedPrecision = isHalfPrecision ? "f16" : (instruction.hasModifier("tf32") ? "TF32" : "");
}

void detectMemoryTraits(const PtxInstruction& instruction, KernelTraits& traits) {
  const std::string_view mnemonic = instruction.getMnemonic();
  traits.usesSharedMemory |= instruction.hasModifier("shared");
  traits.usesAtomics |= mnemonic == "atom" || mnemonic == "red";
  if (const auto access = findGlobalAccess(instruction)) {
    if (access->accessKind != recorder::load) traits.minStoreBytes = std::min(traits.minStoreBytes, access->bytes);
  } else if (mnemonic == "wmma" && hasAnyModifier(instruction, {"load", "store"}) &&
             !instruction.hasModifier("shared")) {
    (instruction.hasModifier("load") ? traits.untracedReads : traits.untracedWrites) =
        instruction.hasModifier("load") ? "wmma.load" : "wmma.store";
  } else if (mnemonic == "cp" && instruction.hasModifier("bulk") && instruction.hasModifier("global") &&
             !instruction.hasModifier("prefetch")) {
    const bool writes = instruction.opcode.find(".global") < instruction.opcode.find(".shared");
    (writes ? traits.untracedWrites : traits.untracedReads) = "cp.async.bulk";
  }
}

std::string instrumentInstruction(std::string_view ptx, const PtxInstruction& instruction, const GlobalAccess& access,
                                  std::string_view base, std::string_view barrierEpoch) {
  const std::size_t plusIndex = access.address.find('+');
  std::string text = fmt::format(
      "{{ .reg .b64 %bs_at; .reg .b32 %bs_bytes; .reg .pred %bs_is;\n"
      "add.s64 %bs_at, {}, {};\nmov.b32 %bs_bytes, {};\n",
      base,
      plusIndex == std::string_view::npos ? "0"
                                          : access.address.substr(plusIndex + 1, access.address.size() - plusIndex - 2),
      access.bytes);
  const bool limitIsPredicate = std::ranges::contains(instruction.predicateOperands, access.limit);
  if (limitIsPredicate) text += fmt::format("@{} mov.b32 %bs_bytes, 0;\n", access.limit);
  if (!limitIsPredicate && !access.limit.empty()) text += fmt::format("mov.b32 %bs_bytes, {};\n", access.limit);
  if (const std::string_view guard = instruction.guard; !guard.empty())
    text +=
        fmt::format("@{}{} mov.b32 %bs_bytes, 0;\n", guard[0] == '!' ? "" : "!", guard.substr(guard[0] == '!' ? 1 : 0));
  if (!instruction.hasModifier("global"))
    text +=
        "isspacep.global %bs_is, %bs_at;\n@!%bs_is mov.b32 %bs_bytes, 0;\n"
        "isspacep.const %bs_is, %bs_at;\n@%bs_is mov.b32 %bs_bytes, 0;\n";
  const auto addressOffset = static_cast<std::size_t>(access.address.data() - ptx.data());
  return text + fmt::format(
                    "{{ .param .b64 bs_at; .param .b32 bs_bytes; .param .b32 bs_site; .param .b32 bs_era; "
                    ".param .b64 bs_to;\n"
                    "st.param.b64 [bs_at], %bs_at; st.param.b32 [bs_bytes], %bs_bytes;\n"
                    "st.param.b32 [bs_site], {}; st.param.b32 [bs_era], {};\n"
                    "call (bs_to), blascopeRecord, (bs_at, bs_bytes, bs_site, bs_era);\n"
                    "ld.param.b64 %bs_at, [bs_to]; }}\n{}[%bs_at]{} }}",
                    recorder::packSite(instruction.line, access.accessKind, access.bytes), barrierEpoch,
                    Span{instruction.span.begin, addressOffset}.getText(ptx),
                    Span{addressOffset + access.address.size(), instruction.span.end}.getText(ptx));
}

KernelTraits detectKernelTraits(const PtxModule& module) {
  KernelTraits traits;
  for (const PtxInstruction& instruction : module.instructions) {
    detectOrderingTraits(instruction, traits);
    detectArithmeticTraits(instruction, traits);
    detectMemoryTraits(instruction, traits);
    for (const std::string_view operand : instruction.operands) {
      const std::string_view base = getAddressBase(operand);
      traits.usesDynamicSharedMemory |= std::ranges::contains(module.dynamicShared, base);
    }
  }
  return traits;
}

}  // namespace

KernelTraits detectKernelTraits(std::string_view ptx, const std::vector<std::string>& entries) {
  return detectKernelTraits(parsePtx(ptx, entries));
}

std::string instrumentPtx(std::string_view ptx, const std::vector<std::string>& entries) {
  const PtxModule module = parsePtx(ptx, entries);
  const bool areEpochsKnown = !detectKernelTraits(module).hasCustomBarriers;
  std::vector<std::pair<Span, std::string>> edits{
      {{module.headerEnd, module.headerEnd},
       "\n.extern .func (.param .b64 to) blascopeRecord(.param .b64 at, .param .b32 bytes, .param .b32 site, "
       ".param .b32 era);"}};
  for (const std::size_t body : module.entryBodies)
    edits.emplace_back(Span{body, body}, "\n.reg .b32 %bs_era; mov.b32 %bs_era, 1;");
  for (const PtxInstruction& instruction : module.instructions) {
    const bool tracksEpoch = areEpochsKnown && instruction.inEntry;
    if (tracksEpoch && isBarrier(instruction))
      edits.emplace_back(Span{instruction.span.end, instruction.span.end}, " add.u32 %bs_era, %bs_era, 1;");
    const auto access = findGlobalAccess(instruction);
    if (!access) continue;
    const std::string_view base = getAddressBase(access->address);
    if (std::ranges::contains(module.variables, base)) continue;
    edits.emplace_back(instruction.span,
                       instrumentInstruction(ptx, instruction, *access, base,
                                             tracksEpoch ? "%bs_era" : std::to_string(recorder::unknownEpoch)));
  }
  return replaceSpans(ptx, std::move(edits));
}

}  // namespace blascope
