// The portable layer for kernels: one spelling for NVRTC, hipRTC and the host backend. docs/gpuvet-h.md lists
// it. It is C++14 and includes nothing, because a node may have a compiler and no headers. Its names are
// whole words, because suites define macros such as T and N.
#ifndef GPUVET_H
#define GPUVET_H

#if defined(__GPUVET_HOST__)
#define GPUVET_HOST 1
#elif defined(__AMDGCN__)
#define GPUVET_HIP 1
#elif defined(__CUDA_ARCH__)
#define GPUVET_CUDA 1
#else
#error "gpuvet.h is for device code"
#endif

#define GPUVET_INLINE __device__ inline

// A typedef may be repeated, so these are the types that each vendor's own headers choose.
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
#ifdef GPUVET_HOST
typedef __INT64_TYPE__ int64_t;
typedef __UINT64_TYPE__ uint64_t;
#else
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif

namespace gpuvet {

// clang-format off
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
// clang-format on

namespace detail {

GPUVET_INLINE void copy_bytes(void* to, const void* from, size_t size) {
#ifdef GPUVET_CUDA
  memcpy(to, from, size);
#else
  __builtin_memcpy(to, from, size);
#endif
}

}  // namespace detail

template <class To, class From>
GPUVET_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs two types of one size");
  To to;
  detail::copy_bytes(&to, &from, sizeof(To));
  return to;
}

// ---- Half, bfloat16 and FP8 ----

namespace detail {

// Rounds to nearest, ties to even, in integers, so that no compiler option changes the answer.
// What is too large gets the code Overflow.
template <int Width, int FractionBits, uint64_t Overflow>
GPUVET_INLINE uint16_t round_to_format(double value) {
  constexpr int bias = (1 << (Width - 2 - FractionBits)) - 1;
  const uint64_t bits = bit_cast<uint64_t>(value);
  const uint64_t sign = bits >> 63 << (Width - 1);
  if (bits << 1 > 0x7ffull << 53) return (1 << (Width - 1)) - 1;
  const int exponent = int(bits >> 52 & 0x7ff) - 1023 + bias;
  const int dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 53) return uint16_t(sign);
  const uint64_t significand = (bits << 12 >> 12) | 1ull << 52;
  const uint64_t rounded =
      (significand + (1ull << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  // The significand's leading one adds the last 1 to the exponent, and a carry out of it one more.
  const uint64_t size = (exponent < 1 ? 0 : uint64_t(exponent - 1) << FractionBits) + rounded;
  return uint16_t(sign | (size < Overflow ? size : Overflow));
}

// A double that rounds to a small type as `value` does: the bits of a long integer that it cannot hold are
// folded into one that it can.
template <class Number>
GPUVET_INLINE double widen(Number value) {
  if (sizeof(Number) < 8 || double(Number(0.5)) != 0) return double(value);
  const bool negative = double(value) < 0;
  uint64_t size = negative ? 0 - uint64_t(value) : uint64_t(value);
  if (size >> 53 != 0) size = (size >> 11 | uint64_t((size & 0x7ff) != 0)) << 11;
  return negative ? -double(size) : double(size);
}

struct HalfFormat {
#ifdef GPUVET_CUDA
  static GPUVET_INLINE uint16_t encode(float value) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
  static GPUVET_INLINE uint16_t encode(double value) {
    uint16_t bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
  }
  static GPUVET_INLINE float decode(uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
#elif defined(GPUVET_HIP)
  static GPUVET_INLINE uint16_t encode(float value) { return bit_cast<uint16_t>(_Float16(value)); }
  static GPUVET_INLINE uint16_t encode(double value) { return round_to_format<16, 10, 0x7c00>(value); }
  static GPUVET_INLINE float decode(uint16_t bits) { return float(bit_cast<_Float16>(bits)); }
#else
  static GPUVET_INLINE uint16_t encode(float value) { return round_to_format<16, 10, 0x7c00>(double(value)); }
  static GPUVET_INLINE uint16_t encode(double value) { return round_to_format<16, 10, 0x7c00>(value); }
  static GPUVET_INLINE float decode(uint16_t bits) {
    const uint32_t size = bits & 0x7fffu;
    const uint32_t wide = size < 0x400    ? bit_cast<uint32_t>(float(size) / 16777216)
                          : size < 0x7c00 ? (size << 13) + ((127u - 15u) << 23)
                                          : size << 13 | 0x7f800000;
    return bit_cast<float>((bits & 0x8000u) << 16 | wide);
  }
#endif
};

struct BfloatFormat {
  static GPUVET_INLINE uint16_t encode(float value) {
#if defined(GPUVET_CUDA) && __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const uint32_t bits = bit_cast<uint32_t>(value);
    return uint16_t(bits << 1 > 0xff000000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
  }
  static GPUVET_INLINE uint16_t encode(double value) {
#if defined(GPUVET_CUDA) && __CUDA_ARCH__ >= 900
    uint16_t bits;
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
#else
    return round_to_format<16, 7, 0x7f80>(value);
#endif
  }
  static GPUVET_INLINE float decode(uint16_t bits) { return bit_cast<float>(uint32_t(bits) << 16); }
};

// The two formats of the Open Compute Project. E4M3 has no infinity, and overflows to NaN.
struct E4m3Format {
  static GPUVET_INLINE uint8_t encode(double value) { return uint8_t(round_to_format<8, 3, 0x7f>(value)); }
  static GPUVET_INLINE float decode(uint8_t bits) {
    const int size = bits & 0x7f;
    return 256 * HalfFormat::decode(uint16_t((bits & 0x80) << 8 | (size == 0x7f ? 0x7e00 : size << 7)));
  }
};

struct E5m2Format {
  static GPUVET_INLINE uint8_t encode(double value) { return uint8_t(round_to_format<8, 2, 0x7c>(value)); }
  static GPUVET_INLINE float decode(uint8_t bits) { return HalfFormat::decode(uint16_t(bits << 8)); }
};

struct FromBits {};

// Names Result when the operands are of one small type. Any other mixture converts to float, as do
// comparisons.
template <class Left, class Right>
struct Alike {};
template <class Value>
struct Alike<Value, Value> {
  using Result = typename Value::SmallFloat;
};

}  // namespace detail

#define GPUVET_SMALL_FLOAT(Name, Bits, Format)                                                             \
  struct Name {                                                                                            \
    using SmallFloat = Name;                                                                               \
    Bits bits;                                                                                             \
    Name() = default;                                                                                      \
    __device__ Name(float value) : bits(Format::encode(value)) {}                                          \
    template <class Number, class = decltype(double(*static_cast<Number*>(nullptr)))>                      \
    __device__ Name(Number value) : bits(Format::encode(detail::widen(value))) {}                          \
    __device__ constexpr Name(detail::FromBits, Bits pattern) : bits(pattern) {}                           \
    static __device__ constexpr Name from_bits(Bits pattern) { return Name(detail::FromBits(), pattern); } \
    __device__ operator float() const { return Format::decode(bits); }                                     \
    __device__ constexpr Name operator-() const {                                                          \
      return from_bits(Bits(bits ^ 1 << (8 * sizeof(Bits) - 1)));                                          \
    }                                                                                                      \
  };
GPUVET_SMALL_FLOAT(half, uint16_t, detail::HalfFormat)
GPUVET_SMALL_FLOAT(bfloat16, uint16_t, detail::BfloatFormat)
GPUVET_SMALL_FLOAT(fp8_e4m3, uint8_t, detail::E4m3Format)
GPUVET_SMALL_FLOAT(fp8_e5m2, uint8_t, detail::E5m2Format)
#undef GPUVET_SMALL_FLOAT

// A float has more than twice their digits, so rounding through it gives the correctly rounded result.
#define GPUVET_OPERATOR(symbol, assignment)                                                           \
  template <class Left, class Right>                                                                  \
  GPUVET_INLINE typename detail::Alike<Left, Right>::Result operator symbol(Left left, Right right) { \
    return float(left) symbol float(right);                                                           \
  }                                                                                                   \
  template <class Left, class Right>                                                                  \
  GPUVET_INLINE typename Left::SmallFloat& operator assignment(Left & left, Right right) {            \
    return left = left symbol right;                                                                  \
  }
GPUVET_OPERATOR(+, +=)
GPUVET_OPERATOR(-, -=)
GPUVET_OPERATOR(*, *=)
GPUVET_OPERATOR(/, /=)
#undef GPUVET_OPERATOR

// ---- Numeric limits ----

template <class Value>
struct numeric_limits {
  static constexpr bool is_specialized = false;
};
template <class Value>
struct numeric_limits<const Value> : numeric_limits<Value> {};

namespace detail {

#ifdef GPUVET_CUDA  // NVRTC has keywords for these, and not the built-in functions
constexpr float infinite = __INFINITY__, not_a_number = __NAN__;
#else
constexpr float infinite = __builtin_huge_valf(), not_a_number = __builtin_nanf("0");
#endif

// Rounds count * log10(2) down.
GPUVET_INLINE constexpr int decimal_digits(int count) { return int(count * 301029996ll / 1000000000); }

template <class Value, bool Signed = (Value(-1) < Value(1)), int Digits = int(8 * sizeof(Value)) - Signed>
struct IntegerLimits {
  static constexpr bool is_specialized = true, is_signed = Signed, is_integer = true, is_exact = true;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int radix = 2, digits = Digits, digits10 = decimal_digits(Digits), max_digits10 = 0;
  static constexpr int min_exponent = 0, max_exponent = 0;
  static __device__ constexpr Value max() { return Value(~0ull >> (64 - Digits)); }
  static __device__ constexpr Value min() { return Value(Signed ? -1 - int64_t(max()) : 0); }
  static __device__ constexpr Value lowest() { return min(); }
  static __device__ constexpr Value epsilon() { return Value(); }
  static __device__ constexpr Value denorm_min() { return Value(); }
  static __device__ constexpr Value infinity() { return Value(); }
  static __device__ constexpr Value quiet_NaN() { return Value(); }
};

template <int Digits, int MaxExponent>
struct RealLimits {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  // Only E4M3 has an odd MaxExponent: it spends on numbers the exponent that others keep for infinity.
  static constexpr bool has_infinity = MaxExponent % 2 == 0, has_quiet_NaN = true;
  static constexpr int radix = 2, digits = Digits, digits10 = decimal_digits(Digits - 1);
  static constexpr int max_digits10 = decimal_digits(Digits) + 2;
  static constexpr int min_exponent = 3 - MaxExponent + !has_infinity, max_exponent = MaxExponent;
};

}  // namespace detail

#define GPUVET_INTEGER(Value) \
  template <>                 \
  struct numeric_limits<Value> : detail::IntegerLimits<Value> {};
// clang-format off
GPUVET_INTEGER(char) GPUVET_INTEGER(signed char) GPUVET_INTEGER(unsigned char)
GPUVET_INTEGER(wchar_t) GPUVET_INTEGER(char16_t) GPUVET_INTEGER(char32_t)
GPUVET_INTEGER(short) GPUVET_INTEGER(int) GPUVET_INTEGER(long) GPUVET_INTEGER(long long)
GPUVET_INTEGER(unsigned short) GPUVET_INTEGER(unsigned) GPUVET_INTEGER(unsigned long)
GPUVET_INTEGER(unsigned long long)
#ifdef __cpp_char8_t
GPUVET_INTEGER(char8_t)
#endif
#undef GPUVET_INTEGER
template <>
struct numeric_limits<bool> : detail::IntegerLimits<bool, false, 1> {};
// clang-format on

#define GPUVET_REAL(Value, make, digits, max_exponent, least, most, step, tiny, infinite, not_a_number) \
  template <>                                                                                           \
  struct numeric_limits<Value> : detail::RealLimits<digits, max_exponent> {                             \
    static __device__ constexpr Value min() { return make(least); }                                     \
    static __device__ constexpr Value max() { return make(most); }                                      \
    static __device__ constexpr Value lowest() { return -max(); }                                       \
    static __device__ constexpr Value epsilon() { return make(step); }                                  \
    static __device__ constexpr Value denorm_min() { return make(tiny); }                               \
    static __device__ constexpr Value infinity() { return make(infinite); }                             \
    static __device__ constexpr Value quiet_NaN() { return make(not_a_number); }                        \
  };
GPUVET_REAL(half, half::from_bits, 11, 16, 0x0400, 0x7bff, 0x1400, 1, 0x7c00, 0x7e00)
GPUVET_REAL(bfloat16, bfloat16::from_bits, 8, 128, 0x0080, 0x7f7f, 0x3c00, 1, 0x7f80, 0x7fc0)
GPUVET_REAL(fp8_e4m3, fp8_e4m3::from_bits, 4, 9, 0x08, 0x7e, 0x20, 1, 0, 0x7f)
GPUVET_REAL(fp8_e5m2, fp8_e5m2::from_bits, 3, 16, 0x04, 0x7b, 0x34, 1, 0x7c, 0x7e)
GPUVET_REAL(float, float, 24, 128, 1.17549435e-38f, 3.40282347e38f, 1.19209290e-7f, 1.40129846e-45f,
            detail::infinite, detail::not_a_number)
GPUVET_REAL(double, double, 53, 1024, 2.2250738585072014e-308, 1.7976931348623157e308, 2.220446049250313e-16,
            4.9406564584124654e-324, detail::infinite, detail::not_a_number)
#ifdef GPUVET_HOST
GPUVET_REAL(long double, , __LDBL_MANT_DIG__, __LDBL_MAX_EXP__, __LDBL_MIN__, __LDBL_MAX__, __LDBL_EPSILON__,
            __LDBL_DENORM_MIN__, detail::infinite, detail::not_a_number)
#else
// A GPU computes long double as double.
template <>
struct numeric_limits<long double> : numeric_limits<double> {};
#endif
#undef GPUVET_REAL

// ---- Where a thread is ----

// Indices count x fastest, then y, then z.
GPUVET_INLINE uint32_t threads_per_block() { return blockDim.x * blockDim.y * blockDim.z; }
GPUVET_INLINE uint32_t thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
GPUVET_INLINE uint64_t block_index() {
  return (uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
GPUVET_INLINE uint64_t global_index() { return block_index() * threads_per_block() + thread_in_block(); }
GPUVET_INLINE uint64_t global_size() {
  return uint64_t(gridDim.x) * gridDim.y * gridDim.z * threads_per_block();
}

// Tells multiprocessors apart. The ids may have gaps, and so exceed the number of multiprocessors.
GPUVET_INLINE uint32_t multiprocessor_id() {
#ifdef GPUVET_CUDA
  uint32_t id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
#elif defined(GPUVET_HIP)
  // HIP's __smid leaves fields out on some targets, so that two units share an id, and on RDNA may tell apart
  // the halves of the workgroup processor that the runtime counts as one. These read whole registers.
  constexpr int whole = 31 << 11;
#if defined(__GFX12__)
  const uint32_t place = __builtin_amdgcn_s_getreg(whole | 23);  // HW_ID1; the engine comes by a message
  return (__builtin_amdgcn_s_sendmsg_rtn(0x87) & 15) << 5 | (place >> 16 & 1) << 4 | (place >> 10 & 15);
#elif defined(__GFX10__) || defined(__GFX11__) || \
    (defined(__AMDGCN_WAVEFRONT_SIZE) && __AMDGCN_WAVEFRONT_SIZE == 32)
  const uint32_t place = __builtin_amdgcn_s_getreg(whole | 23);  // HW_ID1: engine, array, processor
  return (place >> 18 & 7) << 5 | (place >> 16 & 1) << 4 | (place >> 10 & 15);
#elif defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
  const uint32_t die = __builtin_amdgcn_s_getreg(whole | 20) & 15;  // XCC_ID
  return die << 8 | (__builtin_amdgcn_s_getreg(whole | 4) >> 8 & 255);
#else
  return __builtin_amdgcn_s_getreg(whole | 4) >> 8 & 255;  // HW_ID: engine, array, unit
#endif
#else
  return __smid();
#endif
}

// ---- Warps. Every lane that has not exited must make the same call. ----

#ifdef GPUVET_HOST
constexpr int warp_size = warpSize;
#elif defined(GPUVET_HIP) && defined(__AMDGCN_WAVEFRONT_SIZE)
constexpr int warp_size = __AMDGCN_WAVEFRONT_SIZE;
#elif defined(__GFX8__) || defined(__GFX9__)
constexpr int warp_size = 64;
#else
constexpr int warp_size = 32;
#endif

namespace detail {

constexpr uint64_t all_lanes = ~0ull >> (64 - warp_size);

GPUVET_INLINE int shuffle_word(int word, int source) {
#ifdef GPUVET_HIP
  return __shfl(word, source, warp_size);
#else
  return __shfl_sync(all_lanes, word, source);
#endif
}

}  // namespace detail

GPUVET_INLINE int lane() { return int(thread_in_block() % warp_size); }
GPUVET_INLINE int warp_in_block() { return int(thread_in_block() / warp_size); }

// Also orders the lanes' accesses to memory.
GPUVET_INLINE void sync_warp() {
#ifdef GPUVET_HIP
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
  __syncwarp();
#endif
}

GPUVET_INLINE uint64_t ballot(bool predicate) {
#ifdef GPUVET_HIP
  return __ballot(predicate) & detail::all_lanes;
#else
  return __ballot_sync(detail::all_lanes, predicate);
#endif
}

GPUVET_INLINE bool any(bool predicate) { return ballot(predicate) != 0; }
GPUVET_INLINE bool all(bool predicate) { return ballot(!predicate) == 0; }

// Moves any type that can be copied as bytes. What comes from a lane that has exited is undefined.
template <class Value>
GPUVET_INLINE Value shuffle(Value value, int source) {
  int words[(sizeof(Value) + 3) / 4] = {};
  detail::copy_bytes(words, &value, sizeof(Value));
  for (int& word : words) word = detail::shuffle_word(word, source & (warp_size - 1));
  detail::copy_bytes(&value, words, sizeof(Value));
  return value;
}

// A lane whose source is off the end of the warp keeps its own value.
template <class Value>
GPUVET_INLINE Value shuffle_up(Value value, int distance) {
  return gpuvet::shuffle(value, lane() >= distance ? lane() - distance : lane());
}
template <class Value>
GPUVET_INLINE Value shuffle_down(Value value, int distance) {
  return gpuvet::shuffle(value, lane() + distance < warp_size ? lane() + distance : lane());
}
template <class Value>
GPUVET_INLINE Value shuffle_xor(Value value, int flip) {
  return gpuvet::shuffle(value, lane() ^ flip);
}

// Every lane gets the same sum, over the lanes that have not exited.
template <class Value>
GPUVET_INLINE Value warp_sum(Value value) {
  const uint64_t present = ballot(true);
  if (present == detail::all_lanes) {
    for (int flip = warp_size / 2; flip > 0; flip /= 2)
      value = Value(value + gpuvet::shuffle_xor(value, flip));
    return value;
  }
  Value sum = Value();
  for (int source = 0; source < warp_size; ++source) {
    if ((present >> source & 1) != 0) sum = Value(sum + gpuvet::shuffle(value, source));
  }
  return sum;
}

// ---- Unrolling ----

template <int Position>
struct Index {
  static constexpr int value = Position;
  __device__ constexpr operator int() const { return Position; }
};

namespace detail {

// Halving keeps the depth of instantiation small.
template <int First, class Body>
GPUVET_INLINE void unroll(Body&, Index<0>) {}
template <int First, class Body>
__device__ __forceinline__ void unroll(Body& body, Index<1>) {
  body(Index<First>());
}
template <int First, class Body, int Count>
__device__ __forceinline__ void unroll(Body& body, Index<Count>) {
  detail::unroll<First>(body, Index<Count / 2>());
  detail::unroll<First + Count / 2>(body, Index<Count - Count / 2>());
}

}  // namespace detail

// Calls body(Index<0>()) up to body(Index<Count - 1>()), with no loop in the code.
template <int Count, class Body>
__device__ __forceinline__ void unroll(Body body) {
  constexpr bool in_range = Count >= 0 && Count <= 1024;
  static_assert(in_range, "gpuvet::unroll takes a count from 0 to 1024");
  detail::unroll<0>(body, Index<(in_range ? Count : 0)>());
}

// ---- Random numbers ----

struct Words4 {
  uint32_t word[4];
};

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key's low half is its first word.
GPUVET_INLINE Words4 philox(Words4 counter, uint64_t key) {
  uint32_t key_low = uint32_t(key), key_high = uint32_t(key >> 32);
  for (int step = 0; step < 10; ++step, key_low += 0x9e3779b9, key_high += 0xbb67ae85) {
    const uint64_t first = uint64_t(0xd2511f53) * counter.word[0],
                   second = uint64_t(0xcd9e8d57) * counter.word[2];
    counter = {{uint32_t(second >> 32) ^ counter.word[1] ^ key_low, uint32_t(second),
                uint32_t(first >> 32) ^ counter.word[3] ^ key_high, uint32_t(first)}};
  }
  return counter;
}

// In [0, 1), from the highest 24 and 53 bits.
GPUVET_INLINE float uniform_float(uint32_t bits) { return float(bits >> 8) * (1.0f / 16777216); }
GPUVET_INLINE double uniform_double(uint64_t bits) { return double(bits >> 11) * (1.0 / 9007199254740992.0); }

// The words of philox({position, stream}, seed) in turn, for position 0, 1, ...: the same on every backend.
class Random {
 public:
  __device__ Random(uint64_t seed, uint64_t stream) : seed_(seed), stream_(stream) {}

  __device__ uint32_t next_u32() {
    if (drawn_ % 4 == 0) {
      const uint64_t position = drawn_ / 4;
      held_ =
          philox({{uint32_t(position), uint32_t(position >> 32), uint32_t(stream_), uint32_t(stream_ >> 32)}},
                 seed_);
    }
    ++drawn_;
    // Shifting, unlike indexing, keeps the words in registers.
    const uint32_t next = held_.word[0];
    held_ = {{held_.word[1], held_.word[2], held_.word[3], 0}};
    return next;
  }
  __device__ uint64_t next_u64() {
    const uint64_t low = next_u32();
    return uint64_t(next_u32()) << 32 | low;
  }
  __device__ float next_float() { return uniform_float(next_u32()); }
  __device__ double next_double() { return uniform_double(next_u64()); }

 private:
  uint64_t seed_, stream_, drawn_ = 0;
  Words4 held_ = {};
};

}  // namespace gpuvet

#undef GPUVET_INLINE

#endif
