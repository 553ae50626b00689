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

extern "C" __global__ void gemm_kernel(const half_t* __restrict__ A, const half_t* __restrict__ B, half_t* __restrict__ C, int K_vectors, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(256, 1) gemm_kernel(const half_t* __restrict__ A, const half_t* __restrict__ B, half_t* __restrict__ C, int K_vectors, int M, int N_vectors) {
  float acc[1];
  acc[0] = 0x0p+0f/*0.000000e+00*/;
  for (int k = 0; k < (K_vectors * 8); ++k) {
    half_t condval;
    if ((((((int)blockIdx.y) * 8) + (((int)threadIdx.x) >> 5)) < M)) {
      condval = A[(((((((int64_t)((int)blockIdx.y)) * (int64_t)8) + (((int64_t)((int)threadIdx.x)) >> (int64_t)5)) * ((int64_t)K_vectors)) * (int64_t)8) + ((int64_t)k))];
    } else {
      condval = half_t(0x0p+0f/*0.000000e+00*/);
    }
    half_t a = condval;
    half_t condval_1;
    if (((((((int)blockIdx.x) * 4) + ((((int)threadIdx.x) & 31) >> 3)) - N_vectors) < 0)) {
      condval_1 = B[(((((int64_t)((int)blockIdx.x)) * (int64_t)32) + ((((int64_t)k) * ((int64_t)N_vectors)) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) & (int64_t)31))];
    } else {
      condval_1 = half_t(0x0p+0f/*0.000000e+00*/);
    }
    half_t b = condval_1;
    acc[0] = (acc[0] + (((float)a) * ((float)b)));
  }
  if ((((((int)blockIdx.y) * 8) + (((int)threadIdx.x) >> 5)) < M) && ((((((int)blockIdx.x) * 4) + ((((int)threadIdx.x) & 31) >> 3)) - N_vectors) < 0)) {
    C[(((((int64_t)((int)blockIdx.x)) * (int64_t)32) + ((((((int64_t)((int)blockIdx.y)) * (int64_t)8) + (((int64_t)((int)threadIdx.x)) >> (int64_t)5)) * ((int64_t)N_vectors)) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) & (int64_t)31))] = ((half_t)acc[0]);
  }
}

