#pragma once

#include <functional>
#include <string>
#include <vector>

#include "check/harness.h"

namespace kb {

// Finds out whether a kernel reads outside its inputs, and how far. It must work in place.
class OverreadSearch {
 public:
  explicit OverreadSearch(Harness& harness);

  // Moves the inputs up against inaccessible pages on one side, fills them and makes one call.
  // Throws WrongResult if it writes there.
  void call_against_pages(Region::Side side, const std::function<double()>& make_call = {});
  // Makes more such calls, until each distance is known to a cache line or the time is up.
  void narrow_down(double deadline);
  // No page can guard the rest of an input's last cache line. This finds the reads there that
  // reach C, and leaves the guard zones spoiled.
  void search_last_lines(double deadline);

  std::string note() const;  // Empty if no such read was seen.

 private:
  // Bounds on the distance of the farthest byte read. The operand's neighbour is at 1.
  struct Reach {
    OperandPool::Slot input;
    Region::Side side;
    int64_t least = 0;
    int64_t most = INT64_MAX;
  };

  void probe(Region::Side side, int64_t gap, const std::function<double()>& make_call = {});

  Harness& harness_;
  std::vector<Reach> reaches_;
};

}  // namespace kb
