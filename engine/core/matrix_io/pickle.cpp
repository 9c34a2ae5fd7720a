#include "engine/core/matrix_io/pickle.h"

#include <cstring>
#include <unordered_map>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// The pickle stack machine. The comments give the opcode names of Python's `pickletools`.
class PickleParser {
 public:
  PickleParser(std::string_view bytes, std::deque<PickleObject>& objects) : remaining_(bytes), objects_(objects) {}

  const PickleObject* parse() {
    constexpr Index maxOpcodeCount = 4'000'000;
    for (Index opcodeCount = 0; opcodeCount < maxOpcodeCount; ++opcodeCount) {
      const auto opcode = readNumber<std::uint8_t>();
      if (opcode == '.') return pop();  // STOP
      if (!tryValueOpcode(opcode) && !tryContainerOpcode(opcode) && !tryObjectOpcode(opcode) && !tryStackOpcode(opcode))
        throw InputError("the pickle has the unsupported opcode {:#04x}: it is corrupt, or older than protocol 2",
                         opcode);
    }
    throw InputError("the pickle has more opcodes than the limit of {}", formatInteger(maxOpcodeCount));
  }

 private:
  using Kind = PickleObject::Kind;

  bool tryValueOpcode(int opcode) {
    switch (opcode) {
      case 'N': push({}); break;                                    // NONE
      case 0x88: pushInteger(1); break;                             // NEWTRUE
      case 0x89: pushInteger(0); break;                             // NEWFALSE
      case 'K': pushInteger(readNumber<std::uint8_t>()); break;     // BININT1
      case 'M': pushInteger(readNumber<std::uint16_t>()); break;    // BININT2
      case 'J': pushInteger(readNumber<std::int32_t>()); break;     // BININT
      case 0x8a: pushLong(readSizedBytes<std::uint8_t>()); break;   // LONG1
      case 0x8b: pushLong(readSizedBytes<std::uint32_t>()); break;  // LONG4
      case 'G': readBytes(sizeof(double)), push({}); break;         // BINFLOAT
      case 'U':                                                     // SHORT_BINSTRING
      case 'C':                                                     // SHORT_BINBYTES
      case 0x8c: pushText(readSizedBytes<std::uint8_t>()); break;   // SHORT_BINUNICODE
      case 'T':                                                     // BINSTRING
      case 'B':                                                     // BINBYTES
      case 'X': pushText(readSizedBytes<std::uint32_t>()); break;   // BINUNICODE
      case 0x8d:                                                    // BINUNICODE8
      case 0x8e:                                                    // BINBYTES8
      case 0x96: pushText(readSizedBytes<std::uint64_t>()); break;  // BYTEARRAY8
      default: return false;
    }
    return true;
  }

  bool tryContainerOpcode(int opcode) {
    switch (opcode) {
      case '}': push({Kind::dictionary}); break;                                           // EMPTY_DICT
      case ')':                                                                            // EMPTY_TUPLE
      case ']':                                                                            // EMPTY_LIST
      case 0x8f: push({Kind::sequence}); break;                                            // EMPTY_SET
      case 0x85:                                                                           // TUPLE1
      case 0x86:                                                                           // TUPLE2
      case 0x87: push({.kind = Kind::sequence, .items = popItems(opcode - 0x84)}); break;  // TUPLE3
      case 't':                                                                            // TUPLE
      case 0x91: push({.kind = Kind::sequence, .items = popMarkedItems()}); break;         // FROZENSET
      case 'a': appendItems(popItems(1)); break;                                           // APPEND
      case 's': appendItems(popItems(2)); break;                                           // SETITEM
      case 'e':                                                                            // APPENDS
      case 'u':                                                                            // SETITEMS
      case 0x90: appendItems(popMarkedItems()); break;                                     // ADDITEMS
      default: return false;
    }
    return true;
  }

  bool tryObjectOpcode(int opcode) {
    std::vector<const PickleObject*> operands;
    switch (opcode) {
      case 'c': {  // GLOBAL
        const std::string_view module = readLine();
        push({.kind = Kind::global, .text = readLine(), .module = module});
        break;
      }
      case 0x93:  // STACK_GLOBAL
        operands = popItems(2);
        push({.kind = Kind::global, .text = operands[1]->text, .module = operands[0]->text});
        break;
      case 'R':   // REDUCE
      case 0x81:  // NEWOBJ
      case 0x92:  // NEWOBJ_EX
        operands = popItems(opcode == 0x92 ? 3 : 2);
        push({.kind = Kind::call, .function = operands[0], .arguments = operands[1]});
        break;
      case 'b':  // BUILD
        operands = popItems(1);
        getTop()->state = operands[0];
        break;
      case 'Q': push({.kind = Kind::persistentId, .arguments = pop()}); break;  // BINPERSID
      default: return false;
    }
    return true;
  }

  bool tryStackOpcode(int opcode) {
    switch (opcode) {
      case 0x80: readBytes(1); break;                              // PROTO
      case 0x95: readBytes(8); break;                              // FRAME
      case '(': marks_.push_back(std::ssize(stack_)); break;       // MARK
      case '0': pop(); break;                                      // POP
      case '1': popMarkedItems(); break;                           // POP_MARK
      case 'q': memoizeTop(readNumber<std::uint8_t>()); break;     // BINPUT
      case 'r': memoizeTop(readNumber<std::uint32_t>()); break;    // LONG_BINPUT
      case 0x94: memoizeTop(std::ssize(memo_)); break;             // MEMOIZE
      case 'h': pushMemoized(readNumber<std::uint8_t>()); break;   // BINGET
      case 'j': pushMemoized(readNumber<std::uint32_t>()); break;  // LONG_BINGET
      default: return false;
    }
    return true;
  }

  std::string_view readBytes(std::uint64_t count) {
    if (count > remaining_.size()) throw InputError("the pickle is truncated");
    const std::string_view bytes = remaining_.substr(0, count);
    remaining_.remove_prefix(count);
    return bytes;
  }
  template <class Number>
  Number readNumber() {
    Number value;
    std::memcpy(&value, readBytes(sizeof value).data(), sizeof value);
    return value;
  }
  template <class Size>
  std::string_view readSizedBytes() {
    return readBytes(readNumber<Size>());
  }
  std::string_view readLine() {
    const std::string_view line = readBytes(remaining_.find('\n'));
    remaining_.remove_prefix(1);
    return line;
  }

  void push(PickleObject object) { stack_.push_back(&objects_.emplace_back(std::move(object))); }
  void pushInteger(Index value) { push({Kind::integer, value}); }
  void pushText(std::string_view text) { push({.kind = Kind::text, .text = text}); }
  /// `bytes` is little-endian two's complement.
  void pushLong(std::string_view bytes) {
    if (bytes.size() > sizeof(Index)) return push({});
    Index value = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    pushInteger(value);
  }
  void memoizeTop(Index key) { memo_[key] = getTop(); }
  void pushMemoized(Index key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) throw InputError("the pickle is corrupt: it refers to the undefined object {}", key);
    stack_.push_back(found->second);
  }

  void requireItems(Index count) const {
    if (count < 0 || count > std::ssize(stack_)) throw InputError("the pickle is corrupt: its stack underflows");
  }
  PickleObject* getTop() const {
    requireItems(1);
    return stack_.back();
  }
  const PickleObject* pop() { return popItems(1)[0]; }
  std::vector<const PickleObject*> popItems(Index count) {
    requireItems(count);
    std::vector<const PickleObject*> items(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  std::vector<const PickleObject*> popMarkedItems() {
    if (marks_.empty()) throw InputError("the pickle is corrupt: a mark is missing");
    const Index count = std::ssize(stack_) - marks_.back();
    marks_.pop_back();
    return popItems(count);
  }
  void appendItems(const std::vector<const PickleObject*>& items) { getTop()->items.append_range(items); }

  std::string_view remaining_;
  std::deque<PickleObject>& objects_;
  std::vector<PickleObject*> stack_;
  std::vector<Index> marks_;
  std::unordered_map<Index, PickleObject*> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes) : root_(PickleParser(bytes, objects_).parse()) {}

}  // namespace blascope
