#pragma once

// Arithmetic that reads the same for a number and for a GCC or Clang vector of any width. All of it
// has internal linkage and is always inlined, so files for different ISAs may each include it.
#define KB_LANEWISE [[gnu::always_inline]] inline

namespace kb::lanes {
namespace {

template <class V>
concept Vector = requires(V v) {
  v[0];
};

template <class V>
struct Traits {
  using Lane = V;
  using Bits = int;
};
template <class V>
requires(!Vector<V> && sizeof(V) == 8) struct Traits<V> {
  using Lane = V;
  using Bits = long long;
};
template <Vector V>
struct Traits<V> {
  using Lane = decltype(V{}[0] + 0);
  using Bits = decltype(V{} < V{});
};

template <class V>
using Lane = typename Traits<V>::Lane;  // float, double or int
template <class V>
using Bits = typename Traits<V>::Bits;  // Signed integers of the same size.

template <class V>
constexpr bool kIsInteger = Lane<V>(0.5) == 0;
template <class V>
constexpr bool kIsDouble = sizeof(Lane<V>) == 8;
template <class V>
constexpr int kMantissaBits = kIsDouble<V> ? 52 : 23;
template <class V>
constexpr int kExponentBias = kIsDouble<V> ? 1023 : 127;

template <class V>
KB_LANEWISE V splat(double value) {
  return static_cast<Lane<V>>(value) - V{};
}
template <class V>
KB_LANEWISE Bits<V> bits_of(V x) {
  return __builtin_bit_cast(Bits<V>, x);
}
template <class V>
KB_LANEWISE V from_bits(Bits<V> bits) {
  return __builtin_bit_cast(V, bits);
}

// By value, lane for lane.
template <class To, class From>
KB_LANEWISE To convert(From x) {
  if constexpr (Vector<From>) {
    return __builtin_convertvector(x, To);
  } else {
    return static_cast<To>(x);
  }
}

// Never a branch. For numbers it is spelled in bits: given a ?:, a compiler moves the arithmetic
// behind a branch, and then may not vectorise the loop around it.
template <class Condition, class V>
KB_LANEWISE V select(Condition condition, V if_true, V if_false) {
  if constexpr (Vector<V>) {
    return condition ? if_true : if_false;
  } else {
    const Bits<V> mask = -static_cast<Bits<V>>(condition);
    return from_bits<V>((bits_of(if_true) & mask) | (bits_of(if_false) & ~mask));
  }
}

// A NaN in `x` stays.
template <class V>
KB_LANEWISE V at_least(V x, double limit) {
  return select(x < splat<V>(limit), splat<V>(limit), x);
}
template <class V>
KB_LANEWISE V at_most(V x, double limit) {
  return select(x > splat<V>(limit), splat<V>(limit), x);
}

template <class V>
KB_LANEWISE V magnitude(V x) {
  constexpr auto kAllButSign = static_cast<Lane<Bits<V>>>(~0ULL >> (kIsDouble<V> ? 1 : 33));
  return from_bits<V>(bits_of(x) & kAllButSign);
}

// Rounds to nearest even, for magnitudes under 2^22. The sum's bits are read, not its value, so
// -ffast-math cannot cancel the addition.
template <class V>
KB_LANEWISE Bits<V> nearest_integer(V x) {
  const V shifter = splat<V>(kIsDouble<V> ? 0x1.8p52 : 0x1.8p23);
  return bits_of(x + shifter) - bits_of(shifter);
}

// The coefficients start with the constant term. Terms are taken in pairs, over powers of x^2,
// which halves the chain of steps that wait for each other: the limit on speed here.
template <class V, class... Higher>
KB_LANEWISE V polynomial(V x, double constant, double linear, Higher... higher) {
  const V pair = splat<V>(linear) * x + splat<V>(constant);
  if constexpr (sizeof...(higher) == 0) {
    return pair;
  } else if constexpr (sizeof...(higher) == 1) {
    return splat<V>(higher...) * (x * x) + pair;
  } else {
    return polynomial(x, higher...) * (x * x) + pair;
  }
}

template <class V, class Function>
KB_LANEWISE V each_lane(V x, Function function) {
  if constexpr (Vector<V>) {
    Lane<V> values[sizeof(V) / sizeof(Lane<V>)];
    __builtin_memcpy(values, &x, sizeof x);
    for (Lane<V>& value : values) value = function(value);
    __builtin_memcpy(&x, values, sizeof x);
    return x;
  } else {
    return function(x);
  }
}

}  // namespace
}  // namespace kb::lanes
