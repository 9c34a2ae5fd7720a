#include "engine/core/matrix_io/text/lines.h"

#include <iconv.h>

#include <algorithm>
#include <cstring>

#include "engine/core/base/error.h"

namespace blascope {
namespace {

std::string fromUtf16(std::string bytes) {
  std::string text(bytes.size() * 3 / 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t inputBytesLeft = bytes.size();
  std::size_t outputBytesLeft = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &input, &inputBytesLeft, &output, &outputBytesLeft);
  iconv_close(converter);
  text.resize(text.size() - outputBytesLeft);
  if (inputBytesLeft > 0)
    throw InputError("line {}: the UTF-16 text is truncated or corrupt", std::ranges::count(text, '\n') + 1);
  return text;
}

void replaceWithByte(std::string& text, std::string_view pattern, char replacement) {
  std::size_t position = text.find(pattern);
  if (position == std::string::npos) return;
  std::size_t end = position;
  while (position < text.size()) {
    text[end++] = replacement;
    const std::size_t start = position + pattern.size();
    position = std::min(text.find(pattern, start), text.size());
    std::memmove(&text[end], &text[start], position - start);
    end += position - start;
  }
  text.resize(end);
}

}  // namespace

std::string decodeText(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) bytes = fromUtf16(std::move(bytes));
  if (bytes.starts_with("\ufeff")) bytes.erase(0, 3);
  replaceWithByte(bytes, "\r\n", '\n');
  replaceWithByte(bytes, "\r", '\n');
  return bytes;
}

std::string normalizeText(std::string bytes) {
  bytes = decodeText(std::move(bytes));
  if (bytes.contains('\0'))
    throw InputError(
        "it is neither a known matrix format nor text (UTF-16 needs a byte-order mark); a raw dump needs its "
        "type and shape");

  replaceWithByte(bytes, "\u2212", '-');
  replaceWithByte(bytes, "\u00a0", ' ');
  if (const std::size_t position = bytes.find('\x1b'); position != std::string::npos)
    throw InputError("line {} holds a terminal's colour codes: print it without colour",
                     std::count(bytes.begin(), bytes.begin() + position, '\n') + 1);
  return bytes;
}

void TextCursor::advance(std::size_t count) {
  line += std::count(remaining.begin(), remaining.begin() + count, '\n');
  remaining.remove_prefix(count);
}

}  // namespace blascope
