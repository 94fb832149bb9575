#pragma once

#include <string_view>

#include "problems/import/workload.h"

// oneDNN's primitives as GEMMs, in the notation that its verbose log and benchdnn share.
namespace kb {

struct OnednnTensor {
  std::string_view type;
  std::string_view layout;  // A format tag: "ab", "acb", "BA16a64b4a", "any".
};

struct OnednnPrimitive {
  OnednnTensor source;
  OnednnTensor weights;
  OnednnTensor destination;
  Call call;           // The tag, count and approximations so far.
  int64_t summed = 1;  // Products that a batch-reduce kernel adds into one result.
};

enum class Propagation { forward, backward_data, backward_weights };

// Both return false if `sizes` is not of their form.
// "[Bx]MxK:[Bx]KxN", perhaps followed by the sizes of the result; or, up to 2.0, "[bB]mMnNkK".
bool add_matmul(std::string_view sizes, OnednnPrimitive primitive, Workload& workload);
// "mb8ic16ih7iw7oc24". A `minibatch` above 0 replaces the one there.
bool add_inner_product(std::string_view sizes, Propagation propagation, int64_t minibatch,
                       OnednnPrimitive primitive, Workload& workload);

// Notes what an attribute such as "attr-post-ops:sum" asks for.
void approximate_attribute(std::string_view attribute, Call& call);

}  // namespace kb
