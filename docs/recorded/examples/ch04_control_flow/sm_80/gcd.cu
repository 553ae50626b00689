#if defined(_MSC_VER) && !defined(__clang__) && _MSC_VER < 1940
#define _tl_orig_alignas alignas
#define alignas(N) _tl_orig_alignas((N) <= 64 ? (N) : 64)
#include <cuda.h>
#undef alignas
#define alignas _tl_orig_alignas
#endif
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void gcd_kernel(const int* __restrict__ A, const int* __restrict__ B, int* __restrict__ G, int N);
extern "C" __global__ void __launch_bounds__(128, 1) gcd_kernel(const int* __restrict__ A, const int* __restrict__ B, int* __restrict__ G, int N) {
  int a = 0;
  int b = 0;
  int condval;
  if ((((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) < N)) {
    condval = A[((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((int64_t)((int)threadIdx.x)))];
  } else {
    condval = 0;
  }
  a = condval;
  int condval_1;
  if ((((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) < N)) {
    condval_1 = B[((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((int64_t)((int)threadIdx.x)))];
  } else {
    condval_1 = 0;
  }
  b = condval_1;
  while (1) {
    if (!((b != 0))) { break; }
    int rmod = (a % b);
    int remainder_1 = ((((0 <= b) && (0 <= rmod)) || ((b < 0) && (rmod <= 0))) ? rmod : (rmod + b));
    a = b;
    b = remainder_1;
  }
  if (((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) < N) {
    G[((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((int64_t)((int)threadIdx.x)))] = a;
  }
}

