//===- Scalars.h - Floats that C++ cannot spell -----------------*- C++ -*-===//

namespace nsa_ascend {
namespace {

template <typename Float, typename Bits>
Float fromBits(Bits bits) {
  Float value;
  memcpy(&value, &bits, sizeof(value));
  return value;
}

/// The value of an f16, which has 10 bits of fraction, or a bf16, which has 7.
inline double widenHalf(uint16_t bits, int fractionBits) {
  int one = 1 << fractionBits, highest = 0x7fff >> fractionBits;
  int exponent = (bits & 0x7fff) >> fractionBits, fraction = bits & (one - 1);
  double size = exponent == highest
                    ? (fraction ? __builtin_nan("") : __builtin_inf())
                    : __builtin_ldexp(exponent ? one + fraction : 2 * fraction,
                                      exponent - highest / 2 - fractionBits);
  return bits >> 15 ? -size : size;
}

/// Rounds to nearest even.
inline uint16_t narrowToHalf(double value, int fractionBits) {
  int highest = 0x7fff >> fractionBits, bias = highest / 2;
  int sign = __builtin_signbit(value) ? 0x8000 : 0;
  double size = __builtin_fabs(value);
  if (!(size < __builtin_ldexp(2, bias)))
    return size != size ? 0x7fff : sign | highest << fractionBits;
  int exponent =
      size < __builtin_ldexp(1, 1 - bias) ? 1 - bias : __builtin_ilogb(size);
  // The leading bit, and a carry from rounding, add to the exponent.
  int digits = static_cast<int>(
      __builtin_rint(__builtin_ldexp(size, fractionBits - exponent)));
  return sign | (((exponent + bias - 1) << fractionBits) + digits);
}

} // namespace
} // namespace nsa_ascend
