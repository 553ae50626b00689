// What a rewritten kernel calls: number formats, guarded memory and the arithmetic of tiles.
// It follows `support.h`, and includes nothing, since headers take longer to compile than a kernel.
#define leave_loop() break
#define next_iteration() continue

extern "C" void kernel(void *run);

INLINE void require(void *run, bool holds, int64_t report) {
  if (!holds) stop(run, REPORTED, report);
}

INLINE void poll(void *run) {
  if (--((Run *)run)->patience < 0) look_for_signals(run);
}

// ---- Number formats. A 16-bit float is computed as a float, and rounded after each step. ----

// Scratch memory starts as this NaN. Arithmetic keeps its upper bits, so it can be recognised.
const uint32_t UNWRITTEN = 0x7ffa0000;

template <class T> struct Plain {
  using Stored = T;
  using Value = T;
  INLINE T pack(T value) { return value; }
  INLINE T unpack(T stored) { return stored; }
};

template <class T> struct Integer : Plain<T> {
  static constexpr T lowest = T(-1) < 0 ? T(uint64_t(1) << (8 * sizeof(T) - 1)) : 0;
  static constexpr T highest = T(~lowest);
  INLINE T unwritten() { return T(0x5a5a5a5a5a5a5a5a); }
  template <class From> INLINE T convert(From x) { return T(x); }
  // A GPU saturates, to 32 bits or more. NaN gives the top bit alone if either type has 64 bits.
  INLINE T convert(float x) { return x != x && sizeof(T) < 8 ? 0 : convert(double(x)); }
  INLINE T convert(double x) {
    if constexpr (sizeof(T) < 4)
      return lowest ? T(Integer<int32_t>::convert(x)) : T(Integer<uint32_t>::convert(x));
    if (x != x) return T(uint64_t(1) << (8 * sizeof(T) - 1));
    return x <= double(lowest) ? lowest : x >= double(highest) ? highest : T(x);
  }
};

template <class T> struct Float : Plain<T> {
  static constexpr T highest = __builtin_inff(), lowest = -highest;
  INLINE T unwritten() { return bits_as<float>(UNWRITTEN); }
  template <class From> INLINE T convert(From x) { return T(x); }
};

struct float16 : Float<float> {
  using Stored = uint16_t;
  INLINE float unpack(uint16_t half) { return from_float16(half); }
  static uint16_t pack(float value) {
    uint32_t bits = bits_as<uint32_t>(value), sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size > 0x7f800000) return sign | 0x7e00 | (size >> 13 & 0x3ff);
    if (size >= 0x477ff000) return sign | 0x7c00;  // 65520 and above round to infinity
    // Below 2^-14 the step is 2^-24, as it is for floats near one half: let an addition round.
    if (size < 0x38800000) return sign | (bits_as<uint32_t>(bits_as<float>(size) + 0.5f) & 0x7ff);
    return sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
  }
  template <class From> INLINE float convert(From x) { return unpack(pack(float(x))); }
};

struct bfloat16 : Float<float> {
  using Stored = uint16_t;
  INLINE float unpack(uint16_t half) { return from_bfloat16(half); }
  INLINE uint16_t pack(float value) {
    uint32_t bits = bits_as<uint32_t>(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  template <class From> INLINE float convert(From x) {
    // CUTLASS's type, which TileLang uses, cuts off an integer's low bits and does not round.
    if constexpr (sizeof(From) <= 4 && From(0.5) == 0)
      return unpack(bits_as<uint32_t>(float(x)) >> 16);
    return unpack(pack(float(x)));
  }
};

struct boolean {
  using Stored = uint8_t;
  using Value = bool;
  static constexpr bool lowest = false, highest = true;
  INLINE uint8_t pack(bool value) { return value; }
  INLINE bool unpack(uint8_t stored) { return stored; }
  INLINE bool unwritten() { return true; }
  template <class From> INLINE bool convert(From x) { return x != 0; }
};

using float32 = Float<float>;
using float64 = Float<double>;
using int8 = Integer<int8_t>;
using int16 = Integer<int16_t>;
using int32 = Integer<int32_t>;
using int64 = Integer<int64_t>;
using uint8 = Integer<uint8_t>;
using uint16 = Integer<uint16_t>;
using uint32 = Integer<uint32_t>;
using uint64 = Integer<uint64_t>;

template <class T> using Value = typename T::Value;
template <class T> using Stored = typename T::Stored;

template <class T, class From> INLINE Value<T> convert(From x) { return T::convert(x); }
template <class T> INLINE Value<T> unwritten() { return T::unwritten(); }
template <class T> INLINE Value<T> lowest() { return T::lowest; }
template <class T> INLINE Value<T> highest() { return T::highest; }
template <class To, class From> INLINE Value<To> reinterpret(Value<From> x) {
  return To::unpack(bits_as<Stored<To>>(From::pack(x)));
}

INLINE int64_t argument(void *run, int at) { return ((Run *)run)->launch->arguments[at]; }
INLINE void *pointer(int64_t address) { return (void *)address; }

// ---- Arithmetic where C++ and a GPU differ ----

// A GPU's maximum drops a NaN. The NaN of unwritten memory is kept, or a missing fill would pass.
template <class V> INLINE V with_nan(V a, V b) {
  auto is_unwritten = [](V x) { return (bits_as<uint32_t>(float(x)) & 0x7fff0000) == UNWRITTEN; };
  return is_unwritten(a) ? a : is_unwritten(b) || a != a ? b : a;
}

template <class V> INLINE V maximum(V a, V b) { return a >= b ? a : a < b ? b : with_nan(a, b); }
template <class V> INLINE V minimum(V a, V b) { return a <= b ? a : a > b ? b : with_nan(a, b); }
template <class V> INLINE V max_nan(V a, V b) { return a != a || a > b ? a : b; }
template <class V> INLINE V min_nan(V a, V b) { return a != a || a < b ? a : b; }
INLINE bool less_or_greater(float a, float b) { return a < b || a > b; }
template <class V> INLINE V magnitude(V x) { return x <= 0 ? V(0 - x) : x; }
template <class V> INLINE V add(V a, V b) { return a + b; }
template <class V> INLINE V subtract(V a, V b) { return a - b; }
template <class V> INLINE V multiply(V a, V b) { return a * b; }
template <class V> INLINE V divide(V a, V b) { return a / b; }
template <class V> INLINE V replace(V, V b) { return b; }
template <class V> INLINE V bitwise_and(V a, V b) { return a & b; }
template <class V> INLINE V bitwise_or(V a, V b) { return a | b; }
template <class V> INLINE V bitwise_xor(V a, V b) { return a ^ b; }
template <class V> INLINE V bitwise_not(V x) { return ~x; }
template <> inline bool bitwise_not(bool x) { return !x; }
template <class V> INLINE V shift_left(V x, uint64_t by) { return by < 64 ? uint64_t(x) << by : 0; }
template <class V> INLINE V shift_right(V x, uint64_t by) {
  return by < 8 * sizeof(V) ? x >> by : x < 0 ? -1 : 0;
}
template <class V> INLINE uint64_t own_bits(V x) { return uint64_t(x) << (64 - 8 * sizeof(V)); }
template <class V> INLINE int popcount(V x) { return __builtin_popcountll(own_bits(x)); }
template <class V> INLINE int clz(V x) { return x ? __builtin_clzll(own_bits(x)) : 8 * sizeof(V); }
template <class V> INLINE V rsqrt(V x) { return 1 / __builtin_sqrt(x); }
template <class V> INLINE V reciprocal(V x) { return 1 / x; }
template <class V> INLINE V power_of_ten(V x) { return __builtin_pow(10, x); }
template <class V> INLINE V sigmoid(V x) { return 1 / (1 + __builtin_exp(-x)); }
template <class V> INLINE V pow_of_int(V x, int power) {
  V product = 1;
  for (int i = 0; i < magnitude(power); i++) product *= x;
  return power < 0 ? V(1.0 / product) : product;
}

template <class T> INLINE int32_t fitting(void *run, int32_t value, int64_t report) {
  require(run, value == T::convert(value), report);
  return value;
}

// The CPU traps on a division by zero, and on the lowest integer divided by -1. A GPU goes on with
// some value, and correct kernels rely on that: they divide by a tile's padding and store nothing.
template <class V> INLINE V truncdiv(V a, V b) {
  return b == 0 ? Integer<V>::unwritten() : b < 0 && b == V(-1) ? V(0 - a) : a / b;
}
template <class V> INLINE V truncmod(V a, V b) {
  return b == 0 ? Integer<V>::unwritten() : a - truncdiv(a, b) * b;
}
template <class V> INLINE bool rounds_up(V a, V b) {
  return b != 0 && truncmod(a, b) != 0 && (a < 0) != (b < 0);
}
template <class V> INLINE V floordiv(V a, V b) { return truncdiv(a, b) - rounds_up(a, b); }
template <class V> INLINE V floormod(V a, V b) { return truncmod(a, b) + rounds_up(a, b) * b; }

// ---- Memory. An offset is negative once any index has been out of range. ----

INLINE int64_t along(int64_t offset, int64_t index, int64_t extent, int64_t stride) {
  return offset < 0 || index < 0 || index >= extent ? -1 : offset + index * stride;
}

template <class T> INLINE Value<T> load(void *data, int64_t offset, Value<T> otherwise) {
  return offset < 0 ? otherwise : T::unpack(((Stored<T> *)data)[offset]);
}

template <class T> INLINE bool store(void *data, int64_t offset, Value<T> value) {
  if (offset >= 0) ((Stored<T> *)data)[offset] = T::pack(value);
  return offset >= 0;
}

template <class T, Value<T> combine(Value<T>, Value<T>)>
INLINE Value<T> update(void *data, int64_t offset, Value<T> value, Value<T> otherwise) {
  Value<T> before = load<T>(data, offset, otherwise);
  store<T>(data, offset, combine(before, value));
  return before;
}

INLINE int64_t checked(void *run, int64_t offset, int64_t report) {
  require(run, offset >= 0, report);
  return offset;
}

template <class T> INLINE uint64_t stored_bits(Value<T> value) {
  Stored<T> stored = T::pack(value);
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &stored, sizeof stored);
  return bits;
}

// `count` is a double so that a product of sizes cannot wrap around.
template <class T> INLINE void *reserve(void *run, int slot, double count) {
  return reserve_bytes(run, slot, count * sizeof(Stored<T>));
}

template <class T> INLINE void *allocate(void *run, int slot, double count, Value<T> first) {
  void *data = reserve<T>(run, slot, count);
  repeat(data, count, sizeof(Stored<T>), stored_bits<T>(first));
  return data;
}

INLINE Axis axis(int64_t first, int64_t extent, int64_t stride) { return {first, extent, stride}; }
INLINE Window window(void *data, int64_t offset, Axis down, Axis across) {
  return {(char *)data, offset, down, across};
}

template <class To, Widening widening>
INLINE void copy(Window to, Window from, int64_t rows, int64_t columns, Value<To> padding) {
  copy_window(to, from, rows, columns, sizeof(Stored<To>), widening, stored_bits<To>(padding));
}

// ---- Tiles, which the kernel has first copied into dense arrays ----

// C += A B, where `gemm_float32` does not apply. The tensor cores round a 16-bit accumulator
// after each 16 steps of K.
template <class T> static void gemm(void *A, void *B, void *C, int64_t M, int64_t N, int64_t K) {
  using V = Value<T>;
  typedef V Lanes __attribute__((vector_size(16), aligned(sizeof(V))));
  const int64_t lanes = sizeof(Lanes) / sizeof(V);
  for (int64_t i = 0; i < M; i++)
    for (int64_t k = 0; k < K; k++) {
      V a = ((V *)A)[i * K + k], *b = (V *)B + k * N, *c = (V *)C + i * N;
      int64_t j = 0;
      for (; j + lanes <= N; j += lanes) *(Lanes *)(c + j) += a * *(Lanes *)(b + j);
      for (; j < N; j++) c[j] += a * b[j];
      if (sizeof(Stored<T>) < sizeof(V) && k % 16 == 15)
        for (j = 0; j < N; j++) c[j] = T::convert(c[j]);
    }
}

// In place, along an axis of `length` whose neighbours are `stride` apart.
template <class V, V combine(V, V)>
static void scan(void *data, int64_t count, int64_t length, int64_t stride, bool reverse) {
  V *cells = (V *)data;
  for (int64_t i = 0; i < count; i++) {
    int64_t at = reverse ? count - 1 - i : i, from = reverse ? at + stride : at - stride;
    if (i / stride % length) cells[at] = combine(cells[from], cells[at]);
  }
}
