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

extern "C" __global__ void rms_norm_in_registers_kernel(const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors, float eps);
extern "C" __global__ void __launch_bounds__(128, 1) rms_norm_in_registers_kernel(const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors, float eps) {
  half_t x[32];
  float squares[32];
  float scale[1];
  extern __shared__ __align__(1024) float workspace[];
  #pragma unroll
  for (int i = 0; i < 4; ++i) {
    half_t broadcast_var = half_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval;
    if (((((i * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval = *(uint4*)(X + (((((int64_t)i) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)));
    } else {
      condval = make_uint4(__pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var));
    }
    *(uint4*)(x + (i * 8)) = condval;
  }
  #pragma unroll
  for (int i_1 = 0; i_1 < 8; ++i_1) {
    float4 __1;
      float4 __2;
      uint2 v_ = *(uint2*)(x + (i_1 * 4));
      ((float2*)(&__2))[0] = __half22float2(((half2*)(&v_))[0]);
      ((float2*)(&__2))[1] = __half22float2(((half2*)(&v_))[1]);
      float4 __3;
      ((float2*)(&__3))[0] = __half22float2(((half2*)(&v_))[0]);
      ((float2*)(&__3))[1] = __half22float2(((half2*)(&v_))[1]);
      __1.x = (__2.x*__3.x);
      __1.y = (__2.y*__3.y);
      __1.z = (__2.z*__3.z);
      __1.w = (__2.w*__3.w);
    *(float4*)(squares + (i_1 * 4)) = __1;
  }
  scale[0] = 0x0p+0f/*0.000000e+00*/;
  #pragma unroll
  for (int rv = 0; rv < 32; ++rv) {
    scale[0] = (scale[0] + squares[(((rv & 3) * 8) + (rv >> 2))]);
  }
  scale[0] = tl::AllReduce<tl::SumOp, 128, 1, 0, tl::NamedBarrier<128>>::run(scale[0], (&(workspace[0])));
  scale[0] = rsqrtf(((scale[0] / ((float)(N_vectors * 8))) + eps));
  #pragma unroll
  for (int i_2 = 0; i_2 < 4; ++i_2) {
    half_t W_local_cast[8];
    half_t broadcast_var_1 = half_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval_1;
    if (((((i_2 * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval_1 = *(uint4*)(W + ((i_2 * 1024) + (((int)threadIdx.x) * 8)));
    } else {
      condval_1 = make_uint4(__pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1));
    }
    *(uint4*)(W_local_cast + 0) = condval_1;
    for (int vec = 0; vec < 2; ++vec) {
      uint2 __4;
      float4 __5;
        float4 __6;
          float4 __7;
          uint2 v__1 = *(uint2*)(x + ((i_2 * 8) + (vec * 4)));
          ((float2*)(&__7))[0] = __half22float2(((half2*)(&v__1))[0]);
          ((float2*)(&__7))[1] = __half22float2(((half2*)(&v__1))[1]);
          float4 v__2 = make_float4(scale[0], scale[0], scale[0], scale[0]);
          __6.x = (__7.x*v__2.x);
          __6.y = (__7.y*v__2.y);
          __6.z = (__7.z*v__2.z);
          __6.w = (__7.w*v__2.w);
        float4 __8;
        uint2 v__3 = *(uint2*)(W_local_cast + (vec * 4));
        ((float2*)(&__8))[0] = __half22float2(((half2*)(&v__3))[0]);
        ((float2*)(&__8))[1] = __half22float2(((half2*)(&v__3))[1]);
        __5.x = (__6.x*__8.x);
        __5.y = (__6.y*__8.y);
        __5.z = (__6.z*__8.z);
        __5.w = (__6.w*__8.w);
      ((half2*)(&__4))[0] = __float22half2_rn(((float2*)(&__5))[0]);
      ((half2*)(&__4))[1] = __float22half2_rn(((float2*)(&__5))[1]);
      *(uint2*)(x + ((i_2 * 8) + (vec * 4))) = __4;
    }
  }
  #pragma unroll
  for (int i_3 = 0; i_3 < 4; ++i_3) {
    if ((((i_3 * 128) + ((int)threadIdx.x)) - N_vectors) < 0) {
      *(uint4*)(Y + (((((int64_t)i_3) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(x + (i_3 * 8));
    }
  }
}

