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

extern "C" __global__ void first_draft_kernel(const float* __restrict__ Gate, const float* __restrict__ Up, float* __restrict__ Y);
extern "C" __global__ void __launch_bounds__(128, 1) first_draft_kernel(const float* __restrict__ Gate, const float* __restrict__ Up, float* __restrict__ Y) {
  #pragma unroll
  for (int i = 0; i < 2; ++i) {
    float broadcast_var = 0x0p+0f/*0.000000e+00*/;
    float4 condval;
    if (((((((int)blockIdx.x) * 128) + (i * 64)) + (((int)threadIdx.x) >> 1)) < 625)) {
      condval = *(float4*)(Gate + (((((int)blockIdx.x) * 1024) + (i * 512)) + (((int)threadIdx.x) * 4)));
    } else {
      condval = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
    }
    float4 g = condval;
    if ((((((int)blockIdx.x) * 128) + (i * 64)) + (((int)threadIdx.x) >> 1)) < 625) {
      float broadcast_var_1 = 0x1p+0f/*1.000000e+00*/;
      float broadcast_var_2 = -0x1p+0f/*-1.000000e+00*/;
      float4 __1;
        float4 __2;
          float4 __3;
            float4 v_ = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
            float4 __4;
            float4 __5;
              float4 v__1 = make_float4(broadcast_var_2, broadcast_var_2, broadcast_var_2, broadcast_var_2);
              __5.x = (g.x*v__1.x);
              __5.y = (g.y*v__1.y);
              __5.z = (g.z*v__1.z);
              __5.w = (g.w*v__1.w);
            __4.x = expf(__5.x);
            __4.y = expf(__5.y);
            __4.z = expf(__5.z);
            __4.w = expf(__5.w);
            __3.x = (v_.x+__4.x);
            __3.y = (v_.y+__4.y);
            __3.z = (v_.z+__4.z);
            __3.w = (v_.w+__4.w);
          __2.x = (g.x/__3.x);
          __2.y = (g.y/__3.y);
          __2.z = (g.z/__3.z);
          __2.w = (g.w/__3.w);
        float4 v__2 = *(float4*)(Up + (((((int)blockIdx.x) * 1024) + (i * 512)) + (((int)threadIdx.x) * 4)));
        __1.x = (__2.x*v__2.x);
        __1.y = (__2.y*v__2.y);
        __1.z = (__2.z*v__2.z);
        __1.w = (__2.w*v__2.w);
      *(float4*)(Y + (((((int)blockIdx.x) * 1024) + (i * 512)) + (((int)threadIdx.x) * 4))) = __1;
    }
  }
}

