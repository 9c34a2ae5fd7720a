#include <cstdio>

#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

constexpr std::size_t maxStringLength = 1 << 16;

std::string loadString(BlockState& block, Warp& warp, int lane, Address address) {
  std::string text;
  while (text.size() < maxStringLength) {
    const Word character = loadScalar(block, warp, lane, address + text.size(), 1).value_or(0);
    if (character == 0) break;
    text += static_cast<char>(character);
  }
  return text;
}

/// One thread's printf. The host's snprintf gets one validated conversion at a time, with a value of its
/// type.
class PrintFormatter {
 public:
  PrintFormatter(BlockState& block, Warp& warp, int lane, Address arguments)
      : block_(block), warp_(warp), lane_(lane), nextArgument_(arguments) {}

  std::string format(std::string_view text) {
    std::string output;
    for (std::size_t start = 0; (start = text.find('%')) != std::string_view::npos && output.size() < maxOutputBytes;) {
      const std::size_t end = text.find_first_not_of("-+ #0123456789.*hlzjt", start + 1);
      if (end == std::string_view::npos) break;
      output.append(text, 0, start).append(formatConversion(text.substr(start, end - start), text[end]));
      text.remove_prefix(end + 1);
    }
    return output.append(text);
  }

  int getArgumentCount() const { return argumentCount_; }

 private:
  Word loadArgument(int byteCount) {
    const Address address = (nextArgument_ + byteCount - 1) / byteCount * byteCount;
    nextArgument_ = address + byteCount;
    ++argumentCount_;
    return loadScalar(block_, warp_, lane_, address, byteCount).value_or(0);
  }

  /// `%[flags][width][.precision]`, with numbers of up to three digits. Empty if `prefix` is not that.
  std::string makeSpecification(std::string_view prefix) {
    std::string specification;
    for (const char character : prefix.substr(0, prefix.find_first_of("hlzjt")))
      specification += character == '*' ? std::to_string(static_cast<int>(loadArgument(4))) : std::string(1, character);
    const auto skipDigits = [&](std::size_t start) {
      return std::min({specification.find_first_not_of("0123456789", start), start + 3, specification.size()});
    };
    std::size_t end = skipDigits(std::min(specification.find_first_not_of("-+ #0", 1), specification.size()));
    if (specification[end] == '.') end = skipDigits(end + 1);
    return end == specification.size() ? specification : "";
  }

  template <class T>
  static std::string formatValue(const std::string& specification, T value) {
    std::string text(std::max(std::snprintf(nullptr, 0, specification.c_str(), value), 0), ' ');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
    return text;
  }

  std::string formatConversion(std::string_view prefix, char conversion) {
    if (conversion == '%') return "%";
    const std::string specification = makeSpecification(prefix);
    if (specification.empty() || !std::string_view("diouxXcspeEfFgGaA").contains(conversion))
      throw UnsupportedError(fmt::format("the printf conversion {}{}", prefix, conversion),
                             block_.program.locations[block_.getSite(warp_, lane_).location]);
    if (conversion == 'c') return formatValue(specification + 'c', static_cast<int>(loadArgument(4)));
    if (conversion == 's')
      return formatValue(specification + 's', loadString(block_, warp_, lane_, loadArgument(8)).c_str());
    if (conversion == 'p') return fmt::format("{:#x}", loadArgument(8));
    if (std::string_view("eEfFgGaA").contains(conversion))
      return formatValue(specification + conversion, std::bit_cast<double>(loadArgument(8)));
    const bool isLong = prefix.find_first_of("lzjt") != std::string_view::npos;
    const int bitCount = isLong ? 64 : (prefix.ends_with("hh") ? 8 : (prefix.ends_with('h') ? 16 : 32));
    const IntegerExtension extend({bitCount, conversion == 'd' || conversion == 'i'});
    return formatValue(specification + "ll" + conversion,
                       static_cast<unsigned long long>(extend(loadArgument(isLong ? 8 : 4))));
  }

  BlockState& block_;
  Warp& warp_;
  int lane_;
  Address nextArgument_;
  int argumentCount_ = 0;
};

}  // namespace

void executePrint(BlockState& block, Warp& warp, const Instruction& instruction) {
  std::string& output = block.result.output;
  for (const int lane : Lanes{warp.active}) {
    PrintFormatter formatter(block, warp, lane, warp.values[instruction.inputs[1]][lane]);
    const std::string text = formatter.format(loadString(block, warp, lane, warp.values[instruction.inputs[0]][lane]));
    output.append(text, 0, maxOutputBytes - output.size());
    warp.values[instruction.outputs[0]][lane] = formatter.getArgumentCount();
    block.propagate(warp, lane, instruction.outputs[0], {});
  }
}

void executeAssertionFailure(BlockState& block, Warp& warp, const Instruction& instruction) {
  const int lane = getFirstLane(warp.active);
  block.abortLaunch({.kind = FaultKind::assertion,
                     .site = block.getSite(warp, lane),
                     .detail = loadString(block, warp, lane, warp.values[instruction.inputs[0]][lane])});
}

}  // namespace blascope::simulator
