#include "gemm/routes/panel_stream.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "gemm/routes/loop.h"

namespace kb::gemm {
namespace {

// Copies `lines` x `depth` units into steps, in which each line has `together` successive units.
template <size_t kUnit>
void gather(const char* from, int64_t line_stride, int64_t unit_stride, int64_t lines,
            int64_t depth, int64_t together, Rows steps) {
  // Few lines at a time, as lines far apart may share a set of the cache.
  const int64_t at_once = line_stride == kUnit ? lines : 8;
  for (int64_t first = 0; first < lines; first += at_once) {
    const int64_t end = std::min(first + at_once, lines);
    for (int64_t k = 0; k < depth; ++k) {
      char* const to =
          steps.data + units_within(k, together) * steps.stride + (k & (together - 1)) * kUnit;
      for (int64_t line = first; line < end; ++line) {
        std::memcpy(to + line * together * kUnit, from + line * line_stride + k * unit_stride,
                    kUnit);
      }
    }
  }
}

// The tile itself adds up what the offset contributes, from a row of A that holds nothing else.
void write_correction(const PanelStream& stream, char* panel) {
  const TileKernel& kernel = stream.kernel;
  const std::vector<uint32_t> offsets(stream.steps, kTopBits);
  TileCall call = {
      .strips = 1,
      .panels = 1,
      .steps = stream.steps,
      .a = {reinterpret_cast<const char*>(offsets.data())},
      .b = panel + stream.header_bytes,
      .output = {.rows = {panel}, .type = Dtype::i32, .last_lanes = stream.plan.family().lanes}};
  kernel.multiply[0][kernel.vectors - 1](call);
  for (uint32_t& excess : std::span(reinterpret_cast<uint32_t*>(panel), kernel.nr)) {
    excess = -excess;
  }
}

}  // namespace

PanelStream::PanelStream(const Plan& of)
    : plan(of),
      kernel(static_cast<const TileKernel&>(of.kernel())),
      steps(of.words(of.size.depth)),
      step_bytes(of.product.b.format.bytes_of(kernel.nr * kernel.kr)),
      header_bytes(of.offset_for(of.product.a) == 0 ? 0 : kernel.nr * of.family().word_bytes),
      panel_bytes(header_bytes + steps * step_bytes),
      panels(divide_up(of.product.b.rows, kernel.nr)),
      panels_apart(of.product.b.matrices == 1 ? 0 : panels),
      bytes(of.product.b.matrices * panels * panel_bytes) {}

void PanelStream::pack(const char* b, char* packed) const {
  const Factor& factor = plan.product.b;
  const ByteStrides strides(factor);
  const auto [nr, kr] = std::pair(kernel.nr, kernel.kr);
  // Whole words can be copied where their elements lie together.
  const int64_t elements = factor.along_k() && factor.columns % kr == 0 ? kr : 1;
  const int64_t unit = factor.format.bytes_of(elements);
  const auto copy = unit == 1   ? gather<1>
                    : unit == 2 ? gather<2>
                    : unit == 4 ? gather<4>
                                : gather<8>;
  for (int64_t matrix = 0; matrix < factor.matrices; ++matrix) {
    for (int64_t i = 0; i < panels; ++i) {
      char* const panel = packed + offset(matrix, i);
      const int64_t lines = std::min<int64_t>(nr, factor.rows - i * nr);
      if (lines < nr || factor.columns % kr != 0) std::memset(panel, 0, panel_bytes);
      copy(b + strides.offset({matrix, i * nr, 0}), strides.row, strides.column * elements, lines,
           factor.columns / elements, kr / elements, {panel + header_bytes, step_bytes});
      if (header_bytes > 0) write_correction(*this, panel);
    }
  }
}

}  // namespace kb::gemm
