#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <boost/multiprecision/gmp.hpp>
#include <boost/version.hpp>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <ios>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "teralimb/error.hpp"
#include "teralimb/gmp.hpp"
#include "teralimb/integer.hpp"

// `boost_int`, `from_boost` and `to_boost` are at the end. The namespace `boost_backend` is what
// Boost calls, and is not for direct use.

namespace teralimb::boost_backend {

namespace mp = boost::multiprecision;

#if BOOST_VERSION < 107600
template <class... T>
using TypeList = boost::mpl::list<T...>;
#else
template <class... T>
using TypeList = std::tuple<T...>;
#endif

__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;
/// Only 32 bits in older Boosts.
using BitIndex = decltype(mp::msb(std::declval<const mp::cpp_int&>()));

template <class T>
concept BuiltIn = std::integral<T> || std::same_as<T, Wide> || std::same_as<T, SignedWide>;

template <class T>
inline constexpr bool kIsCppInt = false;
template <auto Least, auto Most, mp::cpp_integer_type Sign, mp::cpp_int_check_type Check, class A>
inline constexpr bool kIsCppInt<mp::cpp_int_backend<Least, Most, Sign, Check, A>> = true;

/// `cpp_int` and its relatives, but for the narrow ones that have no 64-bit limbs.
template <class T>
concept CppInt = kIsCppInt<T> && sizeof(*std::declval<T&>().limbs()) == sizeof(std::uint64_t);

[[noreturn]] inline void refuse(const std::string& why) {
  throw Error(ErrorCode::invalid_argument, why);
}

inline Integer with_sign(Integer magnitude, bool negative) {
  return negative ? -std::move(magnitude) : magnitude;
}

template <BuiltIn T>
Integer from_built_in(T x) {
  if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    return x;
  } else {
    return (Integer(
                static_cast<std::conditional_t<std::same_as<T, Wide>, std::uint64_t, std::int64_t>>(
                    x >> 64))
            << 64) +
           static_cast<std::uint64_t>(x);
  }
}

/// 128 bits of the magnitude.
inline Wide bits_from(const Integer& x, std::uint64_t first_bit) {
  std::array<std::uint64_t, 3> limbs{};
  x.to_limbs(limbs, first_bit / 64);
  const Wide low = (Wide{limbs[1]} << 64 | limbs[0]) >> first_bit % 64;
  return low | Wide{limbs[2]} << 64 << (64 - first_bit % 64);
}

/// Shows `visit` each limb of the magnitude and its first bit, until it returns false.
template <class Visit>
void scan_limbs(const Integer& x, const Visit& visit) {
  std::vector<std::uint64_t> chunk;
  for (std::uint64_t from = 0; from < x.limbs(); from += chunk.size()) {
    chunk.resize(std::min(std::clamp<std::uint64_t>(from, 8, 1 << 16), x.limbs() - from));
    x.to_limbs(chunk, from);
    for (std::uint64_t i = 0; i < chunk.size(); ++i) {
      if (!visit(chunk[i], 64 * (from + i))) return;
    }
  }
}

inline std::uint64_t trailing_zeros(const Integer& x) {
  std::uint64_t zeros = 0;
  scan_limbs(x, [&](std::uint64_t limb, std::uint64_t first_bit) {
    zeros = first_bit + static_cast<std::uint64_t>(std::countr_zero(limb));
    return limb == 0;
  });
  return zeros;
}

inline Integer parse_octal(std::string_view digits) {
  std::vector<std::uint64_t> limbs(3 * digits.size() / 64 + 2);
  for (std::uint64_t bit = 0; !digits.empty(); bit += 3, digits.remove_suffix(1)) {
    if (digits.back() < '0' || digits.back() > '7') {
      throw Error(ErrorCode::format, "the text starts with 0 and so must be octal, but is not");
    }
    const Wide moved = static_cast<Wide>(digits.back() - '0') << bit % 64;
    limbs[bit / 64] |= static_cast<std::uint64_t>(moved);
    limbs[bit / 64 + 1] |= static_cast<std::uint64_t>(moved >> 64);
  }
  return Integer::from_limbs(limbs);
}

inline std::string spell_octal(const Integer& x) {
  std::string text(std::max<std::uint64_t>((x.bits() + 2) / 3, 1), '0');
  scan_limbs(x, [&](std::uint64_t limb, std::uint64_t first_bit) {
    std::uint64_t place = text.size() - first_bit / 3;
    for (Wide rest = Wide{limb} << first_bit % 3; rest != 0; rest >>= 3) {
      char& digit = text[--place];
      digit = static_cast<char>(digit | static_cast<int>(rest & 7));
    }
    return true;
  });
  return text;
}

struct IntegerBackend {
  using signed_types = TypeList<long long, SignedWide>;
  using unsigned_types = TypeList<unsigned long long, Wide>;
  using float_types = TypeList<long double>;

  // NOLINTBEGIN(google-explicit-constructor): Boost makes `number`'s conversions as these are.
  IntegerBackend() = default;
  template <BuiltIn T>
  IntegerBackend(T x) : value(from_built_in(x)) {}
  template <CppInt T>
  IntegerBackend(const T& x)
      : value(Integer::from_limbs({reinterpret_cast<const std::uint64_t*>(x.limbs()), x.size()},
                                  x.sign())) {}
  template <std::same_as<mp::gmp_int> T>
  IntegerBackend(const T& x) : value(from_mpz(x.data())) {}
  template <std::same_as<Integer> T>
  explicit IntegerBackend(T x) : value(std::move(x)) {}
  // NOLINTEND(google-explicit-constructor)

  template <std::floating_point T>
  IntegerBackend& operator=(T x) {
    if (!std::isfinite(x)) refuse("an infinity or a NaN has no integer value");
    int exponent = 0;
    const T fraction = std::frexp(std::abs(x), &exponent);
    const Integer top = from_built_in(static_cast<Wide>(std::ldexp(fraction, 127)));
    const auto shift = static_cast<std::uint64_t>(std::abs(exponent - 127));
    value = with_sign(exponent > 127 ? top << shift : top >> shift, x < 0);
    return *this;
  }

  IntegerBackend& operator=(const char* text) {
    const std::string_view all = text != nullptr && *text != '\0' ? text : "0";
    const std::string_view digits = all.substr(all[0] == '-' || all[0] == '+' ? 1 : 0);
    if (digits.starts_with("0x") || digits.starts_with("0X")) {
      value = Integer(all, 16);
    } else {
      value =
          digits.starts_with('0') ? with_sign(parse_octal(digits), all[0] == '-') : Integer(all);
    }
    return *this;
  }

  [[nodiscard]] std::string str(std::streamsize /*digits*/, std::ios_base::fmtflags flags) const {
    const auto has = [&](std::ios_base::fmtflags flag) { return (flags & flag) == flag; };
    const bool octal = has(std::ios_base::oct);
    const bool hex = !octal && has(std::ios_base::hex);
    std::string text = octal ? spell_octal(value) : abs(value).to_string(hex ? 16 : 10);
    if ((octal || hex) && has(std::ios_base::showbase)) text.insert(0, "0x", hex ? 2 : 1);
    if (hex && has(std::ios_base::uppercase)) {
      for (char& c : text) c = c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
    }
    if (value.sign() < 0 || (!octal && !hex && has(std::ios_base::showpos))) {
      text.insert(text.begin(), value.sign() < 0 ? '-' : '+');
    }
    return text;
  }

  void swap(IntegerBackend& other) noexcept { std::swap(value, other.value); }
  void negate() noexcept { value = -std::move(value); }
  [[nodiscard]] int compare(const IntegerBackend& other) const {
    const std::strong_ordering order = value <=> other.value;
    return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
  }

  Integer value;
};

using In = const IntegerBackend&;
using Out = IntegerBackend&;

inline bool eval_is_zero(In x) { return x.value.sign() == 0; }
inline int eval_get_sign(In x) { return x.value.sign(); }
inline void eval_abs(Out out, In x) { out.value = abs(x.value); }
inline void eval_add(Out x, In y) { x.value += y.value; }
inline void eval_subtract(Out x, In y) { x.value -= y.value; }
inline void eval_multiply(Out x, In y) { x.value *= y.value; }
inline void eval_divide(Out x, In y) { x.value /= y.value; }
inline void eval_modulus(Out x, In y) { x.value %= y.value; }
inline void eval_bitwise_and(Out x, In y) { x.value &= y.value; }
inline void eval_bitwise_or(Out x, In y) { x.value |= y.value; }
inline void eval_bitwise_xor(Out x, In y) { x.value ^= y.value; }
inline void eval_complement(Out out, In x) { out.value = ~x.value; }
inline void eval_left_shift(Out x, std::uint64_t bits) { x.value <<= bits; }
inline void eval_right_shift(Out x, std::uint64_t bits) { x.value >>= bits; }
inline void eval_gcd(Out out, In a, In b) { out.value = gcd(a.value, b.value); }
inline void eval_lcm(Out out, In a, In b) { out.value = lcm(a.value, b.value); }

inline void eval_qr(In a, In b, Out quotient, Out remainder) {
  Division result = divide(a.value, b.value);
  quotient.value = std::move(result.quotient);
  remainder.value = std::move(result.remainder);
}

inline void eval_integer_sqrt(Out root, Out remainder, In x) {
  Root result = sqrt_remainder(x.value);
  root.value = std::move(result.root);
  remainder.value = std::move(result.remainder);
}

template <BuiltIn T>
T eval_integer_modulus(In x, T modulus) {
  return static_cast<T>(bits_from(x.value % from_built_in(modulus), 0));
}

template <std::unsigned_integral T>
void eval_pow(Out out, In base, const T& exponent) {
  out.value = pow(base.value, exponent);
}

/// With the sign that `%` would give it.
inline void eval_powm(Out out, In base, In exponent, In modulus) {
  const bool negative = base.value.sign() < 0 && bits_from(exponent.value, 0) % 2 != 0;
  out.value = with_sign(pow_mod(abs(base.value), exponent.value, modulus.value), negative);
}
template <BuiltIn E>
void eval_powm(Out out, In base, E exponent, In modulus) {
  eval_powm(out, base, IntegerBackend(exponent), modulus);
}
template <BuiltIn M>
void eval_powm(Out out, In base, In exponent, M modulus) {
  eval_powm(out, base, exponent, IntegerBackend(modulus));
}
template <BuiltIn E, BuiltIn M>
void eval_powm(Out out, In base, E exponent, M modulus) {
  eval_powm(out, base, IntegerBackend(exponent), IntegerBackend(modulus));
}

inline BitIndex index_in(In x, std::uint64_t bit) {
  if (x.value.sign() <= 0) refuse("msb and lsb need a positive number");
  if (!std::in_range<BitIndex>(bit)) refuse("this Boost's bit indices end at 2^32 - 1");
  return static_cast<BitIndex>(bit);
}

inline BitIndex eval_msb(In x) { return index_in(x, x.value.bits() - 1); }
inline BitIndex eval_lsb(In x) { return index_in(x, trailing_zeros(x.value)); }

// As in `cpp_int`, single bits are those of the magnitude.

inline bool eval_bit_test(In x, BitIndex bit) { return bits_from(x.value, bit) % 2 != 0; }
inline void eval_bit_flip(Out x, BitIndex bit) {
  const Integer step = with_sign(Integer(1) << bit, x.value.sign() < 0);
  x.value += with_sign(step, eval_bit_test(x, bit));
}
inline void eval_bit_set(Out x, BitIndex bit) {
  if (!eval_bit_test(x, bit)) eval_bit_flip(x, bit);
}
inline void eval_bit_unset(Out x, BitIndex bit) {
  if (eval_bit_test(x, bit)) eval_bit_flip(x, bit);
}

/// A signed type saturates, and an unsigned one keeps the low bits.
template <BuiltIn T>
void eval_convert_to(T* out, In x) {
  const bool negative = x.value.sign() < 0;
  Wide magnitude = bits_from(x.value, 0);
  if constexpr (static_cast<T>(-1) < static_cast<T>(1)) {
    constexpr unsigned kBits = 8 * sizeof(T) - 1;
    if (x.value.bits() > kBits) magnitude = (Wide{1} << kBits) - (negative ? 0 : 1);
  } else if (negative) {
    refuse("a negative number does not convert to an unsigned type");
  }
  *out = static_cast<T>(negative ? 0 - magnitude : magnitude);
}

/// To the nearest. The lowest of the bits that are kept stands for all that are dropped.
template <std::floating_point T>
void eval_convert_to(T* out, In x) {
  const std::uint64_t dropped = std::max<std::uint64_t>(x.value.bits(), 127) - 127;
  const bool inexact = dropped != 0 && trailing_zeros(x.value) < dropped;
  const T magnitude = std::ldexp(static_cast<T>(bits_from(x.value, dropped) | (inexact ? 1 : 0)),
                                 static_cast<int>(std::min<std::uint64_t>(dropped, 1 << 20)));
  *out = x.value.sign() < 0 ? -magnitude : magnitude;
}

inline std::size_t hash_value(In x) {
  auto hash = static_cast<std::size_t>(x.value.sign());
  scan_limbs(x.value, [&](std::uint64_t limb, std::uint64_t /*first_bit*/) {
    hash = std::rotl((hash ^ limb) * 0x9e3779b97f4a7c15, 29);
    return true;
  });
  return hash;
}

// These take the place of Boost's own conversions between backends, which are quadratic.

template <CppInt To, class ToKind, class FromKind>
requires(!std::numeric_limits<mp::number<To>>::is_bounded) void generic_interconvert(
    To& to, In x, const ToKind& /*to_kind*/, const FromKind& /*from_kind*/) {
  // Past this, `resize` would truncate.
  if (x.value.bits() > mp::backends::max_precision<To>::value) {
    refuse("a number of " + std::to_string(x.value.bits()) + " bits does not fit a cpp_int");
  }
  To result;
  const auto limbs = static_cast<decltype(to.size())>(std::max<std::uint64_t>(x.value.limbs(), 1));
  result.resize(limbs, limbs);
  x.value.to_limbs({reinterpret_cast<std::uint64_t*>(result.limbs()), limbs});
  result.sign(x.value.sign() < 0);
  to.swap(result);
}

template <class ToKind, class FromKind>
void generic_interconvert(mp::gmp_int& to, In x, const ToKind& /*to_kind*/,
                          const FromKind& /*from_kind*/) {
  to_mpz(to.data(), x.value);
}

template <class To, class ToKind, class FromKind>
requires(ToKind::value == mp::number_kind_floating_point) void generic_interconvert(
    To& to, In x, const ToKind& /*to_kind*/, const FromKind& /*from_kind*/) {
  mp::number<To, mp::et_off> total = 0U;
  scan_limbs(x.value, [&](std::uint64_t limb, std::uint64_t first_bit) {
    total += ldexp(mp::number<To, mp::et_off>(limb), static_cast<std::int64_t>(first_bit));
    return true;
  });
  to = (x.value.sign() < 0 ? -total : total).backend();
}

}  // namespace teralimb::boost_backend

template <>
struct boost::multiprecision::number_category<teralimb::boost_backend::IntegerBackend>
    : number_category<cpp_int::backend_type> {};

template <>
struct boost::multiprecision::expression_template_default<teralimb::boost_backend::IntegerBackend> {
  static constexpr expression_template_option value = et_off;
};

/// Those of `cpp_int`: it has no bounds, and every function gives zero.
template <boost::multiprecision::expression_template_option Templates>
class std::numeric_limits<  // NOLINT(bugprone-std-namespace-modification)
    boost::multiprecision::number<teralimb::boost_backend::IntegerBackend, Templates>>
    : public std::numeric_limits<boost::multiprecision::cpp_int> {
  using Number = boost::multiprecision::number<teralimb::boost_backend::IntegerBackend, Templates>;

 public:
  static Number min() { return {}; }
  static Number max() { return {}; }
  static Number lowest() { return {}; }
  static Number epsilon() { return {}; }
  static Number round_error() { return {}; }
  static Number infinity() { return {}; }
  static Number quiet_NaN() { return {}; }
  static Number signaling_NaN() { return {}; }
  static Number denorm_min() { return {}; }
};

namespace teralimb {

/// An `Integer` that behaves as a `cpp_int`, but throws `teralimb::Error`.
using boost_int = boost::multiprecision::number<boost_backend::IntegerBackend>;

/// Takes a `cpp_int` or an `mpz_int` too, whose limbs it copies.
inline Integer from_boost(const boost_int& x) { return x.backend().value; }

/// To `boost_int`, `cpp_int` or `mpz_int`. A value that the type cannot hold throws.
template <class Number>
requires(std::numeric_limits<Number>::is_integer && !std::numeric_limits<Number>::is_bounded) Number
    to_boost(const Integer& x) {
  return Number(boost_int(x));
}

}  // namespace teralimb
