#pragma once

#include <string_view>

#include "problems/import/onednn_tensor.h"
#include "problems/import/workload.h"

// oneDNN's primitives as GEMMs, in the notation that its verbose log and benchdnn share.
namespace kb {

struct OnednnPrimitive {
  OnednnTensor source;
  OnednnTensor weights;
  OnednnTensor destination;
  Call call;                // The tag, count and approximations so far.
  int64_t summed = 1;       // Products that a batch-reduce kernel adds into one result.
  std::string_view groups;  // What follows "0:" in benchdnn's --grouped: "4:5+0+3+4".
  double lda = 0;           // Of gemm_api, where they are not dense.
  double ldb = 0;
};

enum class Propagation { forward, backward_data, backward_weights };

// Both return false if `sizes` is not of their form.
// "[Bx]MxK:[Bx]KxN", perhaps followed by the sizes of the result; or, up to 2.0, "[bB]mMnNkK".
bool add_matmul(std::string_view sizes, OnednnPrimitive primitive, Workload& workload);
// "mb8ic16ih7iw7oc24". A `minibatch` above 0 replaces the one there.
bool add_inner_product(std::string_view sizes, Propagation propagation, int64_t minibatch,
                       OnednnPrimitive primitive, Workload& workload);

// Takes alpha or beta from an attribute such as "attr-post-ops" with the value "sum:2", and notes
// what else it asks for.
void read_attribute(std::string_view name, std::string_view value, Call& call);

}  // namespace kb
