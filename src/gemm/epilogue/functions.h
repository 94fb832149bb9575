#pragma once

#include "exp_log.h"
#include "steps.h"

// The epilogue functions. V is float, double or int, or a GCC or Clang vector of one of them.
namespace kb::lanes {
namespace {

template <class V>
KB_LANEWISE V relu(V x) {
  return at_least(x, 0);
}

// gelu(x) = relu(x) - |x| Q(|x|), where Q is the normal distribution's tail. The polynomials fit
// log2 Q, weighted by its effect on the result, up to where that effect is lost in rounding.
template <class V>
KB_LANEWISE V gelu(V x) {
  const V a = at_most(magnitude(x), kIsDouble<V> ? 8.5 : 6);
  if constexpr (kIsDouble<V>) {
    return relu(x) -
           a * exp2_in_range(polynomial(
                   a, -0.99999999999964884, -1.1511040991250368, -0.45922409287645771,
                   -0.052421208108079285, 0.0068992131835742473, 5.3056937927934187e-05,
                   -0.00030520101473893155, 7.412700213692733e-05, -9.976019874630349e-07,
                   -5.2919373937441224e-06, 2.1249754997433525e-06, -5.020994474851624e-07,
                   8.1937700068534891e-08, -9.3907810979788678e-09, 7.2618373623042885e-10,
                   -3.4096388451474622e-11, 7.3414861977774522e-13));
  } else {
    return relu(x) -
           a * exp2_in_range(polynomial(a, -0.999998855, -1.15114588, -0.458939152, -0.0531908352,
                                        0.00794010455, -0.000727064554, 2.83395772e-05));
  }
}

template <class V>
KB_LANEWISE V relu3_mask(V x) {
  const V cubic = x * x * x * splat<V>(1.0 / 3);
  return select(x < V{}, V{}, select(x < splat<V>(1), cubic, x - splat<V>(2.0 / 3)));
}

template <class V>
KB_LANEWISE V relu3_branch(V values) {
  using T = Lane<V>;
  return each_lane(values, [](T x) {
    if (x < 0) return T{0};
    if (x < 1) return x * x * x * static_cast<T>(1.0 / 3);
    return x - static_cast<T>(2.0 / 3);
  });
}

template <class V>
KB_LANEWISE V pow_libm(V values, double exponent) {
  return each_lane(magnitude(values), [exponent](Lane<V> x) {
    if constexpr (kIsDouble<V>) {
      return __builtin_pow(x, exponent);
    } else {
      return __builtin_powf(x, static_cast<float>(exponent));
    }
  });
}

template <class V>
struct FloatsLike {
  using Type = float;
};
template <Vector V>
struct FloatsLike<V> {
  using Type [[gnu::vector_size(sizeof(V))]] = decltype(Lane<V>{} + 0.0F);
};

// The result is from -128 to 127, still in i32.
template <class V>
KB_LANEWISE V requantize(V x, double scale) {
  using Floats = typename FloatsLike<V>::Type;
  return nearest_integer(at_most(at_least(convert<Floats>(x) * splat<Floats>(scale), -128), 127));
}

}  // namespace
}  // namespace kb::lanes

namespace kb {
namespace {

// Calls `use` once, with the step as a callable (V x, V bias) -> V. A loop inside `use` is then
// compiled for each function, and the choice stays outside of it.
template <class V, class Use>
KB_LANEWISE void with_step(FusedStep step, Use use) {
  using namespace lanes;
  const double parameter = step.parameter;
#define KB_CASE(name, value)                                          \
  if (step.function == FusedFunction::name) {                         \
    return use([&](V x, [[maybe_unused]] V bias)                      \
                   __attribute__((always_inline)) { return value; }); \
  }
  KB_CASE(bias, x + bias)
  KB_CASE(relu, relu(x))
  if constexpr (kIsInteger<V>) {
    KB_CASE(requantize, requantize(x, parameter))
  } else {
    KB_CASE(gelu, gelu(x))
    KB_CASE(relu3_mask, relu3_mask(x))
    KB_CASE(relu3_branch, relu3_branch(x))
    KB_CASE(pow_accurate, power<Accuracy::full>(magnitude(x), parameter))
    KB_CASE(pow_fast, power<Accuracy::fast>(magnitude(x), parameter))
    KB_CASE(pow_libm, pow_libm(x, parameter))
  }
#undef KB_CASE
}

// `bias` holds the bias of each lane's column.
template <class V>
KB_LANEWISE V apply_step(FusedStep step, V x, V bias) {
  with_step<V>(
      step, [&](auto function) __attribute__((always_inline)) { x = function(x, bias); });
  return x;
}

template <class V>
KB_LANEWISE V apply_steps(const FusedSteps& steps, V x, V bias) {
  for (int i = 0; i < steps.count; ++i) x = apply_step(steps.steps[i], x, bias);
  return x;
}

}  // namespace
}  // namespace kb
