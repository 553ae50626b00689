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

extern "C" __global__ void column_axpy_kernel(const float* __restrict__ X, const float* __restrict__ Y, float* __restrict__ Z);
extern "C" __global__ void __launch_bounds__(256, 1) column_axpy_kernel(const float* __restrict__ X, const float* __restrict__ Y, float* __restrict__ Z) {
  #pragma unroll
  for (int i = 0; i < 4; ++i) {
    Z[(((((int)blockIdx.x) * 1024) + (i * 256)) + ((int)threadIdx.x))] = ((0x1p+1f/*2.000000e+00*/ * X[(((((int)blockIdx.x) * 8192) + (i * 2048)) + (((int)threadIdx.x) * 8))]) + Y[(((((int)blockIdx.x) * 1024) + (i * 256)) + ((int)threadIdx.x))]);
  }
}

