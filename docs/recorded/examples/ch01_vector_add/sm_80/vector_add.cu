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

extern "C" __global__ void vector_add_kernel(const float* __restrict__ A, const float* __restrict__ B, float* __restrict__ C);
extern "C" __global__ void __launch_bounds__(256, 1) vector_add_kernel(const float* __restrict__ A, const float* __restrict__ B, float* __restrict__ C) {
  if (((((int)blockIdx.x) * 128) + (((int)threadIdx.x) >> 1)) < 625) {
    float4 __1;
      float4 v_ = *(float4*)(A + ((((int)blockIdx.x) * 1024) + (((int)threadIdx.x) * 4)));
      float4 v__1 = *(float4*)(B + ((((int)blockIdx.x) * 1024) + (((int)threadIdx.x) * 4)));
      __1.x = (v_.x+v__1.x);
      __1.y = (v_.y+v__1.y);
      __1.z = (v_.z+v__1.z);
      __1.w = (v_.w+v__1.w);
    *(float4*)(C + ((((int)blockIdx.x) * 1024) + (((int)threadIdx.x) * 4))) = __1;
  }
}

