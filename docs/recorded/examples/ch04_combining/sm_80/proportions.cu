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

extern "C" __global__ void proportions_kernel(const float* __restrict__ X, float* __restrict__ Y);
extern "C" __global__ void __launch_bounds__(128, 1) proportions_kernel(const float* __restrict__ X, float* __restrict__ Y) {
  float x[4];
  float total[1];
  *(float4*)(x + 0) = *(float4*)(X + ((((int)blockIdx.x) * 512) + (((int)threadIdx.x) * 4)));
  total[0] = 0x0p+0f/*0.000000e+00*/;
  #pragma unroll
  for (int rv = 0; rv < 4; ++rv) {
    total[0] = (total[0] + x[rv]);
  }
  total[0] = tl::AllReduce<tl::SumOp, 32, 1, 0, tl::NamedBarrier<128>>::run(total[0]);
  float4 __1;
    float4 v_ = *(float4*)(x + 0);
    float4 v__1 = make_float4(total[0], total[0], total[0], total[0]);
    __1.x = (v_.x/v__1.x);
    __1.y = (v_.y/v__1.y);
    __1.z = (v_.z/v__1.z);
    __1.w = (v_.w/v__1.w);
  *(float4*)(x + 0) = __1;
  *(float4*)(Y + ((((int)blockIdx.x) * 512) + (((int)threadIdx.x) * 4))) = *(float4*)(x + 0);
}

