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

extern "C" __global__ void add_norm_kernel(const half_t* __restrict__ Residual, half_t* __restrict__ Sum, const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(128, 1) add_norm_kernel(const half_t* __restrict__ Residual, half_t* __restrict__ Sum, const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors) {
  half_t h[32];
  half_t residual[32];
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
    *(uint4*)(h + (i * 8)) = condval;
  }
  #pragma unroll
  for (int i_1 = 0; i_1 < 4; ++i_1) {
    half_t broadcast_var_1 = half_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval_1;
    if (((((i_1 * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval_1 = *(uint4*)(Residual + (((((int64_t)i_1) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)));
    } else {
      condval_1 = make_uint4(__pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1));
    }
    *(uint4*)(residual + (i_1 * 8)) = condval_1;
  }
  #pragma unroll
  for (int i_2 = 0; i_2 < 8; ++i_2) {
    uint2 __1;
    float4 __2;
      float4 __3;
      uint2 v_ = *(uint2*)(h + (i_2 * 4));
      ((float2*)(&__3))[0] = __half22float2(((half2*)(&v_))[0]);
      ((float2*)(&__3))[1] = __half22float2(((half2*)(&v_))[1]);
      float4 __4;
      uint2 v__1 = *(uint2*)(residual + (i_2 * 4));
      ((float2*)(&__4))[0] = __half22float2(((half2*)(&v__1))[0]);
      ((float2*)(&__4))[1] = __half22float2(((half2*)(&v__1))[1]);
      __2.x = (__3.x+__4.x);
      __2.y = (__3.y+__4.y);
      __2.z = (__3.z+__4.z);
      __2.w = (__3.w+__4.w);
    ((half2*)(&__1))[0] = __float22half2_rn(((float2*)(&__2))[0]);
    ((half2*)(&__1))[1] = __float22half2_rn(((float2*)(&__2))[1]);
    *(uint2*)(h + (i_2 * 4)) = __1;
  }
  #pragma unroll
  for (int i_3 = 0; i_3 < 4; ++i_3) {
    if ((((i_3 * 128) + ((int)threadIdx.x)) - N_vectors) < 0) {
      *(uint4*)(Sum + (((((int64_t)i_3) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(h + (i_3 * 8));
    }
  }
  #pragma unroll
  for (int i_4 = 0; i_4 < 8; ++i_4) {
    float4 __5;
      float4 __6;
      uint2 v__2 = *(uint2*)(h + (i_4 * 4));
      ((float2*)(&__6))[0] = __half22float2(((half2*)(&v__2))[0]);
      ((float2*)(&__6))[1] = __half22float2(((half2*)(&v__2))[1]);
      float4 __7;
      ((float2*)(&__7))[0] = __half22float2(((half2*)(&v__2))[0]);
      ((float2*)(&__7))[1] = __half22float2(((half2*)(&v__2))[1]);
      __5.x = (__6.x*__7.x);
      __5.y = (__6.y*__7.y);
      __5.z = (__6.z*__7.z);
      __5.w = (__6.w*__7.w);
    *(float4*)(squares + (i_4 * 4)) = __5;
  }
  scale[0] = 0x0p+0f/*0.000000e+00*/;
  #pragma unroll
  for (int rv = 0; rv < 32; ++rv) {
    scale[0] = (scale[0] + squares[(((rv & 3) * 8) + (rv >> 2))]);
  }
  scale[0] = tl::AllReduce<tl::SumOp, 128, 1, 0, tl::NamedBarrier<128>>::run(scale[0], (&(workspace[0])));
  scale[0] = rsqrtf(((scale[0] / ((float)(N_vectors * 8))) + 0x1.0c6f7a0b5ed8dp-20f/*1.000000e-06*/));
  #pragma unroll
  for (int i_5 = 0; i_5 < 4; ++i_5) {
    half_t W_local_cast[8];
    half_t broadcast_var_2 = half_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval_2;
    if (((((i_5 * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval_2 = *(uint4*)(W + ((i_5 * 1024) + (((int)threadIdx.x) * 8)));
    } else {
      condval_2 = make_uint4(__pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2));
    }
    *(uint4*)(W_local_cast + 0) = condval_2;
    for (int vec = 0; vec < 2; ++vec) {
      uint2 __8;
      float4 __9;
        float4 __10;
          float4 __11;
          uint2 v__3 = *(uint2*)(h + ((i_5 * 8) + (vec * 4)));
          ((float2*)(&__11))[0] = __half22float2(((half2*)(&v__3))[0]);
          ((float2*)(&__11))[1] = __half22float2(((half2*)(&v__3))[1]);
          float4 v__4 = make_float4(scale[0], scale[0], scale[0], scale[0]);
          __10.x = (__11.x*v__4.x);
          __10.y = (__11.y*v__4.y);
          __10.z = (__11.z*v__4.z);
          __10.w = (__11.w*v__4.w);
        float4 __12;
        uint2 v__5 = *(uint2*)(W_local_cast + (vec * 4));
        ((float2*)(&__12))[0] = __half22float2(((half2*)(&v__5))[0]);
        ((float2*)(&__12))[1] = __half22float2(((half2*)(&v__5))[1]);
        __9.x = (__10.x*__12.x);
        __9.y = (__10.y*__12.y);
        __9.z = (__10.z*__12.z);
        __9.w = (__10.w*__12.w);
      ((half2*)(&__8))[0] = __float22half2_rn(((float2*)(&__9))[0]);
      ((half2*)(&__8))[1] = __float22half2_rn(((float2*)(&__9))[1]);
      *(uint2*)(h + ((i_5 * 8) + (vec * 4))) = __8;
    }
  }
  #pragma unroll
  for (int i_6 = 0; i_6 < 4; ++i_6) {
    if ((((i_6 * 128) + ((int)threadIdx.x)) - N_vectors) < 0) {
      *(uint4*)(Y + (((((int64_t)i_6) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(h + (i_6 * 8));
    }
  }
}

