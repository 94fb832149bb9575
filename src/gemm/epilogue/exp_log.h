#pragma once

#include "lanes.h"

// Powers and logarithms to base 2, without tables or branches. Every polynomial is a minimax fit
// by the Remez algorithm; the comments give its relative error.
namespace kb::lanes {
namespace {

enum class Accuracy { full, fast };

// log2(1 + u), for 1 + u from 1/sqrt(2) to sqrt(2).
template <Accuracy accuracy, class V>
KB_LANEWISE V log2_near_one(V u) {
  if constexpr (accuracy == Accuracy::fast) {  // 6e-5
    return u * polynomial(u, 1.44265584, -0.720462435, 0.484648219, -0.392461503, 0.261170935);
  } else if constexpr (!kIsDouble<V>) {  // 3e-8
    return u * polynomial(u, 1.442695, -0.721347199, 0.480910279, -0.360716273, 0.287939124,
                          -0.238675483, 0.215211738, -0.208935009, 0.129267236);
  } else {  // 4e-16
    return u * polynomial(u, 1.4426950408889634, -0.72134752044445916, 0.4808983469628606,
                          -0.36067376023334957, 0.28853900821664913, -0.24044917189951273,
                          0.20609928656232446, -0.18033698013344224, 0.16029977801356746,
                          -0.14426623406652359, 0.13114203399616256, -0.12028157984330279,
                          0.11122977595554213, -0.10258067809283544, 0.093199865264634071,
                          -0.090584827329123971, 0.10235332567945574, -0.097959100467968629,
                          0.045552940177569237);
  }
}

// 2^f, for f from -1/2 to 1/2.
template <Accuracy accuracy, class V>
KB_LANEWISE V exp2_near_zero(V f) {
  if constexpr (accuracy == Accuracy::fast) {  // 5e-6
    return polynomial(f, 1, 0.693137244, 0.240243229, 0.0558341668, 0.00956050761);
  } else if constexpr (!kIsDouble<V>) {  // 2e-7
    return polynomial(f, 1, 0.693147093, 0.240223582, 0.0555066554, 0.00966587793, 0.00132669666);
  } else {  // 1e-17
    return polynomial(f, 1, 0.69314718055994529, 0.24022650695910097, 0.05550410866482082,
                      0.0096181291076075353, 0.0013333558146665682, 0.00015403530440803739,
                      1.5252733550311259e-05, 1.321544308589223e-06, 1.017819054828913e-07,
                      7.07249731329795e-09, 4.4344242248455665e-10);
  }
}

// 2^n for a normal result; one further down gives 0, and one further up infinity.
template <class V>
KB_LANEWISE V power_of_two(Bits<V> n) {
  return from_bits<V>((n + kExponentBias<V>) << kMantissaBits<V>);
}

// For a result that is a normal number.
template <class V>
KB_LANEWISE V exp2_in_range(V x) {
  // Setting the last bit hides the sum that `x` came from, whose terms -ffast-math would otherwise
  // round one by one.
  const Bits<V> n = nearest_integer(from_bits<V>(bits_of(x) | 1));
  return exp2_near_zero<Accuracy::full>(x - convert<V>(n)) * power_of_two<V>(n);
}

// x^exponent for x >= 0 and an exponent up to 16. A result near the subnormals becomes 0.
template <Accuracy accuracy, class V>
KB_LANEWISE V power(V x, double exponent) {
  // x = 2^e (1 + u). A subnormal's bits are a whole number of the smallest step.
  const auto subnormal = x < splat<V>(kIsDouble<V> ? 0x1p-1022 : 0x1p-126);
  const Bits<V> bits = bits_of(select(subnormal, convert<V>(bits_of(x)), x));
  const Bits<V> centred = bits - bits_of(splat<V>(0.70710678118654752));
  const Bits<V> shift = centred >> kMantissaBits<V>;
  const V e = convert<V>(shift) - select(subnormal, splat<V>(kIsDouble<V> ? 1074 : 149), V{});
  const V logarithm =
      log2_near_one<accuracy>(from_bits<V>(bits - (shift << kMantissaBits<V>)) - splat<V>(1));

  // The exponent is split so that its product with e, which may be large, is exact.
  const double head =
      accuracy == Accuracy::fast ? exponent : from_bits<double>(bits_of(exponent) >> 40 << 40);
  const V whole = splat<V>(head) * e;
  V rest = splat<V>(exponent) * logarithm;
  if constexpr (accuracy == Accuracy::full) rest += splat<V>(exponent - head) * e;
  // At either limit the scale is 0 or infinity, and the fraction no longer matters.
  const Bits<V> n =
      nearest_integer(at_most(at_least(whole + rest, 1 - kExponentBias<V>), kExponentBias<V> + 2));
  const V fraction = exp2_near_zero<accuracy>((whole - convert<V>(n)) + rest);
  const V result = (fraction + fraction) * power_of_two<V>(n - 1);

  // Zero, infinity and NaN are their own powers.
  const Bits<V> infinity = bits_of(power_of_two<V>(splat<Bits<V>>(kExponentBias<V> + 1)));
  return select(bits_of(x) < infinity, select(bits_of(x) == 0, x, result), x);
}

}  // namespace
}  // namespace kb::lanes
