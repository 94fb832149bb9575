#include "analysis/report/text_width.h"

#include <algorithm>

namespace kb {
namespace {

// Of the character that starts with this byte of UTF-8; 0 for its further bytes.
double byte_width(unsigned char byte) {
  // From ' ' to '~' in Helvetica and Arial, in thousandths of the font's size.
  constexpr short kAscii[] = {278, 278, 355, 556, 556,  889, 667, 191, 333, 333, 389, 584, 278, 333,
                              278, 278, 556, 556, 556,  556, 556, 556, 556, 556, 556, 556, 278, 278,
                              584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278,
                              500, 667, 556, 833, 722,  778, 667, 778, 722, 667, 611, 722, 667, 944,
                              667, 667, 611, 278, 278,  278, 469, 556, 333, 556, 556, 500, 556, 556,
                              278, 556, 556, 222, 222,  500, 222, 833, 556, 556, 556, 556, 333, 500,
                              278, 556, 500, 722, 500,  500, 500, 334, 260, 334, 584};
  const int width = byte >= 0xE0   ? 1000
                    : byte >= 0xC0 ? 584
                    : byte >= 0x80 ? 0
                                   : kAscii[std::clamp<int>(byte, ' ', '~') - ' '];
  return width * kFontSize / 1000.0;
}

}  // namespace

double text_width(std::string_view text) {
  double width = 0;
  for (const char byte : text) width += byte_width(byte);
  return width;
}

std::string shortened(std::string_view text, double pixels) {
  if (text_width(text) <= std::max(0.0, pixels)) return std::string(text);
  const double room = std::max(0.0, pixels - text_width("…"));
  double used = 0;
  size_t head = 0;
  while (used + byte_width(text[head]) <= room / 3) used += byte_width(text[head++]);
  size_t tail = text.size();
  for (size_t at = tail; at > head && used + byte_width(text[at - 1]) <= room; --at) {
    used += byte_width(text[at - 1]);
    if (byte_width(text[at - 1]) > 0) tail = at - 1;
  }
  return std::string(text.substr(0, head)).append("…").append(text.substr(tail));
}

}  // namespace kb
