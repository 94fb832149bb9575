#include "check/overread.h"

#include <unistd.h>

#include <algorithm>

#include "check/fence.h"
#include "support/rounding.h"
#include "support/text.h"

namespace kb {

OverreadSearch::OverreadSearch(Harness& harness) : harness_(harness) {
  for (const OperandPool::Slot input : OperandPool::kInputs) {
    if (harness.pool().region(input).bytes.empty()) continue;
    reaches_.push_back({input, Region::Side::after});
    reaches_.push_back({input, Region::Side::before});
  }
}

void OverreadSearch::call_against_pages(Region::Side side,
                                        const std::function<double()>& make_call) {
  probe(side, 0, make_call);
}

void OverreadSearch::probe(Region::Side side, int64_t gap,
                           const std::function<double()>& make_call) {
  OperandPool& pool = harness_.pool();
  pool.move_to_page_boundaries(side, gap);
  harness_.fill();
  std::vector<std::span<std::byte>> guards(reaches_.size());
  std::ranges::transform(reaches_, guards.begin(), [&](const Reach& reach) {
    return pool.region(reach.input).guard(reach.side);
  });
  {
    const Fence fence(guards);
    harness_.call(make_call);
    for (size_t i = 0; i < reaches_.size(); ++i) {
      Reach& reach = reaches_[i];
      const Fence::Zone& zone = fence.zone(i);
      const bool after = reach.side == Region::Side::after;
      const auto distance = [&](const std::byte* at) {
        return after ? at - guards[i].data() + 1 : &guards[i].back() - at + 1;
      };
      const int64_t clear = distance(after ? &zone.pages.front() : &zone.pages.back()) - 1;
      const std::byte* const fault = after ? zone.highest : zone.lowest;
      // The rest of the farthest page that faulted may have been read too.
      const int64_t seen = fault != nullptr ? distance(fault) : 0;
      const int64_t depth = seen > 0 ? round_up(seen - clear, getpagesize()) : 0;
      reach.least = std::max(reach.least, seen);
      if (depth < std::ssize(zone.pages)) reach.most = std::min(reach.most, clear + depth);
      if (reach.most < reach.least) reach.most = INT64_MAX;
    }
  }
  pool.check_guards();
}

void OverreadSearch::narrow_down(double deadline) {
  constexpr int64_t kLine = OperandPool::kCacheLine;
  for (const Reach& reach : reaches_) {
    const bool after = reach.side == Region::Side::after;
    const int64_t rest = after ? std::ssize(harness_.pool().region(reach.input).rest_of_line()) : 0;
    while (reach.least > 0 && reach.most < INT64_MAX && reach.most - reach.least >= kLine &&
           harness_.can_call_before(deadline)) {
      // A page boundary is put half way between the bounds.
      const int64_t middle = (reach.least + reach.most) / 2 - rest;
      probe(reach.side, (middle + kLine / 2 - 1) / kLine * kLine % getpagesize());
    }
  }
}

void OverreadSearch::search_last_lines(double deadline) {
  // The output when `input` is followed by so many plain bytes and then by NaN, and the other
  // inputs by plain bytes alone.
  const auto output_with = [&](OperandPool::Slot input, int64_t plain_bytes) {
    for (const OperandPool::Slot other : OperandPool::kInputs) {
      const Region region = harness_.pool().region(other);
      const std::span<std::byte> rest = region.rest_of_line();
      for (int64_t i = 0; i < std::ssize(rest); ++i) {
        rest[i] = other != input || i < plain_bytes ? std::byte{0x01} : region.filler;
      }
    }
    harness_.mark_weights_changed();
    harness_.reset_c();
    harness_.call();
    return harness_.hash_of_c();
  };
  if (!harness_.can_call_before(deadline)) return;
  const std::string plain = output_with(OperandPool::kC, 0);
  const Dtype dtype = harness_.problem().dtype();
  for (Reach& reach : reaches_) {
    if (reach.side == Region::Side::before || reach.least > 0) continue;
    const int64_t size = size_of(reach.input == OperandPool::kBias ? accumulator_of(dtype) : dtype);
    int64_t elements = std::ssize(harness_.pool().region(reach.input).rest_of_line()) / size;
    int64_t read = 0;
    while (read < elements) {
      if (!harness_.can_call_before(deadline)) return;
      const int64_t middle = read == 0 ? 0 : (read + elements) / 2;
      output_with(reach.input, middle * size) == plain ? elements = middle : read = middle + 1;
    }
    // An output that differs from call to call proves nothing.
    if (read > 0 && output_with(OperandPool::kC, 0) == plain &&
        output_with(reach.input, 0) != plain) {
      reach.least = reach.most = read * size;
    }
  }
}

std::string OverreadSearch::note() const {
  std::vector<std::string> reads;
  for (const auto& [input, side, least, most] : reaches_) {
    if (least == 0) continue;
    const std::string distance = most == least       ? counted(least, "byte")
                                 : most == INT64_MAX ? "at least " + counted(least, "byte")
                                                     : fmt::format("{} to {} bytes", least, most);
    reads.push_back(fmt::format("{} of {} by {}",
                                side == Region::Side::after ? "past the end" : "before the start",
                                harness_.pool().region(input).name, distance));
  }
  return reads.empty() ? "" : "the kernel reads " + join(reads, ", and ");
}

}  // namespace kb
