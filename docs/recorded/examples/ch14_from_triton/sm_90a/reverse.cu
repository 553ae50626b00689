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

extern "C" __global__ void reverse_kernel(const float* __restrict__ X, float* __restrict__ Y);
extern "C" __global__ void __launch_bounds__(128, 1) reverse_kernel(const float* __restrict__ X, float* __restrict__ Y) {
  extern __shared__ __align__(1024) float row[];
  row[((int)threadIdx.x)] = X[((((int)blockIdx.x) * 128) + ((int)threadIdx.x))];
  __syncthreads();
  Y[((((int)blockIdx.x) * 128) + ((int)threadIdx.x))] = row[(127 - ((int)threadIdx.x))];
}

