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

extern "C" __global__ void silu_mul_kernel(const half_t* __restrict__ Gate, const half_t* __restrict__ Up, half_t* __restrict__ Y, int N_vectors);
extern "C" __global__ void __launch_bounds__(128, 1) silu_mul_kernel(const half_t* __restrict__ Gate, const half_t* __restrict__ Up, half_t* __restrict__ Y, int N_vectors) {
  half_t gate[8];
  half_t up[8];
  half_t broadcast_var = half_t(0x0p+0f/*0.000000e+00*/);
  uint4 condval;
  if (((((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
    condval = *(uint4*)(Gate + ((((int64_t)((int)blockIdx.x)) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)));
  } else {
    condval = make_uint4(__pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var));
  }
  *(uint4*)(gate + 0) = condval;
  half_t broadcast_var_1 = half_t(0x0p+0f/*0.000000e+00*/);
  uint4 condval_1;
  if (((((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
    condval_1 = *(uint4*)(Up + ((((int64_t)((int)blockIdx.x)) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)));
  } else {
    condval_1 = make_uint4(__pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1));
  }
  *(uint4*)(up + 0) = condval_1;
  #pragma unroll
  for (int i = 0; i < 2; ++i) {
    float4 __1;
    uint2 v_ = *(uint2*)(gate + (i * 4));
    ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
    ((float2*)(&__1))[1] = __half22float2(((half2*)(&v_))[1]);
    float4 g = __1;
    float broadcast_var_2 = 0x1p+0f/*1.000000e+00*/;
    float broadcast_var_3 = -0x1p+0f/*-1.000000e+00*/;
    uint2 __2;
    float4 __3;
      float4 __4;
        float4 __5;
          float4 v__1 = make_float4(broadcast_var_2, broadcast_var_2, broadcast_var_2, broadcast_var_2);
          float4 __6;
          float4 __7;
            float4 v__2 = make_float4(broadcast_var_3, broadcast_var_3, broadcast_var_3, broadcast_var_3);
            __7.x = (g.x*v__2.x);
            __7.y = (g.y*v__2.y);
            __7.z = (g.z*v__2.z);
            __7.w = (g.w*v__2.w);
          __6.x = expf(__7.x);
          __6.y = expf(__7.y);
          __6.z = expf(__7.z);
          __6.w = expf(__7.w);
          __5.x = (v__1.x+__6.x);
          __5.y = (v__1.y+__6.y);
          __5.z = (v__1.z+__6.z);
          __5.w = (v__1.w+__6.w);
        __4.x = (g.x/__5.x);
        __4.y = (g.y/__5.y);
        __4.z = (g.z/__5.z);
        __4.w = (g.w/__5.w);
      float4 __8;
      uint2 v__3 = *(uint2*)(up + (i * 4));
      ((float2*)(&__8))[0] = __half22float2(((half2*)(&v__3))[0]);
      ((float2*)(&__8))[1] = __half22float2(((half2*)(&v__3))[1]);
      __3.x = (__4.x*__8.x);
      __3.y = (__4.y*__8.y);
      __3.z = (__4.z*__8.z);
      __3.w = (__4.w*__8.w);
    ((half2*)(&__2))[0] = __float22half2_rn(((float2*)(&__3))[0]);
    ((half2*)(&__2))[1] = __float22half2_rn(((float2*)(&__3))[1]);
    *(uint2*)(up + (i * 4)) = __2;
  }
  if ((((((int)blockIdx.x) * 128) + ((int)threadIdx.x)) - N_vectors) < 0) {
    *(uint4*)(Y + ((((int64_t)((int)blockIdx.x)) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8))) = *(uint4*)(up + 0);
  }
}

