#include <algorithm>
#include <numeric>

#include "gemm/engine/cost.h"

namespace kb::native {
namespace {

// In slots, each the time of one multiply-add instruction.
constexpr double kSumsInFlight = 9;  // A tile with fewer sums waits for its own results.
constexpr double kLoadSlots = 1.3;
constexpr double kWeaveSlots = 0.7;

// In cycles: setting out a block, calling a kernel, and beginning and ending a tile.
constexpr double kBlockCycles = 200;
constexpr double kCallCycles = 15;
constexpr double kTileCycles = 16;
// For each vector of sums that is folded, or loaded and stored, and for each row that is copied.
constexpr double kFoldCycles = 0.8;
constexpr double kRevisitCycles = 1.4;
constexpr double kRowCycles = 2.5;

// Against the measured rate of the plainest such copy.
constexpr double kTurning = 1.8;
constexpr double kNarrowPacking = 1.5;
constexpr double kPacking = 1.2;

class WorkCounter {
 public:
  WorkCounter(const Piece& piece, const FamilyRates& rates)
      : piece_(piece),
        plan_(piece.plan),
        product_(plan_.product),
        family_(plan_.family()),
        rates_(rates),
        size_(piece.size) {}

  double multiplying() const {
    double total = 0;
    for (int64_t rows = size_.rows; rows > 0;) {
      const auto [height, count] = next_strips(rows, plan_.heights());
      total += count * (plan_.route == Route::axpy ? axpy_strip(height) : strip(height)) +
               2 * piece_.blocks() * kCallCycles;
      rows -= height * count;
    }
    return total;
  }

  double copying() const {
    return kBlockCycles * piece_.blocks() + staging_a() + packing_b() + merging() + ragged_edges();
  }

 private:
  int64_t vectors_of(int64_t words) const { return divide_up(words, family_.lanes); }
  double sum_vectors() const { return 1.0 * size_.rows * vectors_of(size_.columns); }
  double steps() const { return divide_up(size_.depth, plan_.step_depth()); }

  // The share of loads that straddle two cache lines, in rows of this length.
  double straddling(int64_t row_elements) const {
    const int64_t vector_bytes = family_.lanes * family_.word_bytes;
    const int64_t alignment = std::gcd(row_elements * family_.element_bytes, vector_bytes);
    return 1.0 * (vector_bytes - alignment) / kCacheLine;
  }

  double step_slots(int64_t height, int64_t vectors) const {
    double loads = height + vectors;
    if (plan_.route == Route::dot) loads += height * straddling(product_.k);
    if (!plan_.packs_b()) loads += vectors * straddling(product_.n);
    return std::max({1.0 * height * vectors, kSumsInFlight, kLoadSlots * loads});
  }

  double axpy_strip(int64_t height) const {
    const int64_t vectors = family_.axpy_vectors;
    // The rate was measured on a full strip, whose rows share the weaving of B into words.
    const double weaving =
        kWeaveSlots * vectors * (family_.word_depth - 1) * (kTileRows - height) / kTileRows;
    const double panel = steps() * (step_slots(height, vectors) + weaving) / rates_.axpy +
                         piece_.sweeps() * (kRevisitCycles * height * vectors + kTileCycles / 2);
    return divide_up(size_.columns, plan_.panel_columns()) * panel +
           piece_.sweeps() * 2 * kCallCycles;
  }

  double tile(int64_t height, int64_t vectors) const {
    const double slots = steps() * step_slots(height, vectors);
    if (plan_.is_wide()) return slots / rates_.wide + piece_.depth_blocks() * kTileCycles;
    const double tail = size_.depth % plan_.step_depth() != 0 ? kRowCycles * height : 0;
    return slots / (plan_.route == Route::dot ? rates_.dot : rates_.skinny) + tail +
           piece_.depth_blocks() * (kTileCycles + kFoldCycles * height * (vectors + 1));
  }

  double strip(int64_t height) const {
    const int64_t vectors = vectors_of(size_.columns * plan_.tiles().spread);
    const int64_t panels = vectors / family_.tile_vectors;
    const int64_t rest = vectors % family_.tile_vectors;
    // Otherwise one call takes all strips.
    const bool staged = plan_.stages_a() && !plan_.stages_block_of_a();
    const bool alone = staged || (plan_.from_memory && panels > 0 && rest > 0);
    const int calls = alone ? staged + (panels > 0) + (rest > 0) : 0;
    return panels * tile(height, family_.tile_vectors) + (rest > 0 ? tile(height, rest) : 0) +
           calls * piece_.blocks() * kCallCycles;
  }

  // Lines that lie side by side become rows in whole squares.
  double turning(int64_t lines) const {
    return round_up(lines, family_.lanes) * vectors_of(piece_.words()) *
           (kTurning / rates_.turn + (family_.word_depth > 1 ? 1 / rates_.interlace : 0));
  }

  // Or they stay side by side, and only the elements of each word come together.
  double interlacing(int64_t lines) const {
    return kPacking * round_up(vectors_of(lines), family_.word_depth) * piece_.words() /
           rates_.interlace;
  }

  double staging_a() const {
    if (!plan_.stages_a()) return 0;
    if (plan_.stages_steps()) return interlacing(size_.rows) + kRowCycles * piece_.words();
    if (!product_.a_along_k) return turning(size_.rows);
    return size_.rows *
           (vectors_of(piece_.words()) / rates_.copy + piece_.depth_blocks() * kRowCycles);
  }

  double packing_b() const {
    if (plan_.route == Route::axpy) return 0;
    if (plan_.route == Route::direct) return interlacing(size_.columns % plan_.panel_columns());
    const int64_t spread = plan_.tiles().spread;
    const double vectors = plan_.padded_columns(size_.columns) * vectors_of(piece_.words());
    if (spread == 1) return product_.b_along_k ? vectors / rates_.turn : interlacing(size_.columns);
    return vectors * kNarrowPacking / rates_.copy +
           (product_.b_along_k ? 0 : turning(size_.columns));
  }

  // Without masks, each vector that a row of A, B or C does not fill takes a call.
  double ragged_edges() const {
    if (family_.masks) return 0;
    const int64_t vector_elements = family_.lanes * family_.word_depth;
    const auto partial = [&](bool along_k, int64_t lines) -> double {
      if (along_k) return size_.depth % vector_elements != 0 ? lines : 0;
      return lines % vector_elements != 0 ? size_.depth : 0;
    };
    double count = 0;
    if (plan_.stages_a() || !plan_.is_wide()) count += partial(product_.a_along_k, size_.rows);
    if (plan_.route != Route::axpy) count += partial(product_.b_along_k, size_.columns);
    const auto [c_rows, c_columns] = plan_.transposes_c() ? std::pair(size_.columns, size_.rows)
                                                          : std::pair(size_.rows, size_.columns);
    if (c_columns % family_.lanes != 0 && !plan_.dense_sums()) count += c_rows;
    return count * kCallCycles;
  }

  double merging() const {
    if (plan_.stores_to_c() || plan_.dense_sums()) return 0;
    // The sums of axpy begin as zeros in memory.
    const double zeroing =
        plan_.route == Route::axpy ? sum_vectors() + size_.rows * kCallCycles : 0;
    if (!plan_.transposes_c()) {
      return zeroing + sum_vectors() / rates_.merge + kRowCycles * size_.rows;
    }
    const double c_vectors = 1.0 * size_.columns * vectors_of(size_.rows);
    const double squares = vectors_of(size_.rows) * vectors_of(size_.columns);
    return zeroing + squares * family_.lanes / rates_.turn + c_vectors / rates_.merge +
           kRowCycles * size_.columns * divide_up(size_.rows, 3 * family_.lanes);
  }

  const Piece& piece_;
  const Plan& plan_;
  const Product& product_;
  const Family& family_;
  const FamilyRates& rates_;
  Extent size_;
};

}  // namespace

Work work_of(const Piece& piece, const FamilyRates& rates) {
  const WorkCounter counter(piece, rates);
  return {counter.multiplying(), counter.copying()};
}

}  // namespace kb::native
