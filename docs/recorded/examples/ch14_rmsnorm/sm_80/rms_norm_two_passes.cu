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

extern "C" __global__ void rms_norm_two_passes_kernel(const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors, float eps);
extern "C" __global__ void __launch_bounds__(512, 1) rms_norm_two_passes_kernel(const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors, float eps) {
  float squares[16];
  half_t x[16];
  float scale[1];
  extern __shared__ __align__(1024) float workspace[];
  #pragma unroll
  for (int i = 0; i < 4; ++i) {
    float broadcast_var = 0x0p+0f/*0.000000e+00*/;
    *(float4*)(squares + (i * 4)) = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
  }
  for (int n = 0; n < ((N_vectors + 1023) >> 10); ++n) {
    #pragma unroll
    for (int i_1 = 0; i_1 < 2; ++i_1) {
      half_t broadcast_var_1 = half_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval;
      if ((((((n * 1024) + (i_1 * 512)) + ((int)threadIdx.x)) - N_vectors) < 0)) {
        condval = *(uint4*)(X + ((((((int64_t)n) * (int64_t)8192) + (((int64_t)i_1) * (int64_t)4096)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)));
      } else {
        condval = make_uint4(__pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1));
      }
      *(uint4*)(x + (i_1 * 8)) = condval;
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 4; ++i_2) {
      float4 __1;
        float4 v_ = *(float4*)(squares + (i_2 * 4));
        float4 __2;
          float4 __3;
          uint2 v__1 = *(uint2*)(x + (i_2 * 4));
          ((float2*)(&__3))[0] = __half22float2(((half2*)(&v__1))[0]);
          ((float2*)(&__3))[1] = __half22float2(((half2*)(&v__1))[1]);
          float4 __4;
          ((float2*)(&__4))[0] = __half22float2(((half2*)(&v__1))[0]);
          ((float2*)(&__4))[1] = __half22float2(((half2*)(&v__1))[1]);
          __2.x = (__3.x*__4.x);
          __2.y = (__3.y*__4.y);
          __2.z = (__3.z*__4.z);
          __2.w = (__3.w*__4.w);
        __1.x = (v_.x+__2.x);
        __1.y = (v_.y+__2.y);
        __1.z = (v_.z+__2.z);
        __1.w = (v_.w+__2.w);
      *(float4*)(squares + (i_2 * 4)) = __1;
    }
  }
  scale[0] = 0x0p+0f/*0.000000e+00*/;
  #pragma unroll
  for (int rv = 0; rv < 16; ++rv) {
    scale[0] = (scale[0] + squares[(((rv & 1) * 8) + (rv >> 1))]);
  }
  scale[0] = tl::AllReduce<tl::SumOp, 512, 1, 0, tl::NamedBarrier<512>>::run(scale[0], (&(workspace[0])));
  scale[0] = rsqrtf(((scale[0] / ((float)(N_vectors * 8))) + eps));
  for (int n_1 = 0; n_1 < ((N_vectors + 1023) >> 10); ++n_1) {
    #pragma unroll
    for (int i_3 = 0; i_3 < 2; ++i_3) {
      half_t broadcast_var_2 = half_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval_1;
      if ((((((n_1 * 1024) + (i_3 * 512)) + ((int)threadIdx.x)) - N_vectors) < 0)) {
        condval_1 = *(uint4*)(X + ((((((int64_t)n_1) * (int64_t)8192) + (((int64_t)i_3) * (int64_t)4096)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)));
      } else {
        condval_1 = make_uint4(__pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2));
      }
      *(uint4*)(x + (i_3 * 8)) = condval_1;
    }
    #pragma unroll
    for (int i_4 = 0; i_4 < 2; ++i_4) {
      half_t W_local_cast[8];
      half_t broadcast_var_3 = half_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval_2;
      if ((((((n_1 * 1024) + (i_4 * 512)) + ((int)threadIdx.x)) - N_vectors) < 0)) {
        condval_2 = *(uint4*)(W + (((((int64_t)n_1) * (int64_t)8192) + (((int64_t)i_4) * (int64_t)4096)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)));
      } else {
        condval_2 = make_uint4(__pack_half2(broadcast_var_3, broadcast_var_3), __pack_half2(broadcast_var_3, broadcast_var_3), __pack_half2(broadcast_var_3, broadcast_var_3), __pack_half2(broadcast_var_3, broadcast_var_3));
      }
      *(uint4*)(W_local_cast + 0) = condval_2;
      for (int vec = 0; vec < 2; ++vec) {
        uint2 __5;
        float4 __6;
          float4 __7;
            float4 __8;
            uint2 v__2 = *(uint2*)(x + ((i_4 * 8) + (vec * 4)));
            ((float2*)(&__8))[0] = __half22float2(((half2*)(&v__2))[0]);
            ((float2*)(&__8))[1] = __half22float2(((half2*)(&v__2))[1]);
            float4 v__3 = make_float4(scale[0], scale[0], scale[0], scale[0]);
            __7.x = (__8.x*v__3.x);
            __7.y = (__8.y*v__3.y);
            __7.z = (__8.z*v__3.z);
            __7.w = (__8.w*v__3.w);
          float4 __9;
          uint2 v__4 = *(uint2*)(W_local_cast + (vec * 4));
          ((float2*)(&__9))[0] = __half22float2(((half2*)(&v__4))[0]);
          ((float2*)(&__9))[1] = __half22float2(((half2*)(&v__4))[1]);
          __6.x = (__7.x*__9.x);
          __6.y = (__7.y*__9.y);
          __6.z = (__7.z*__9.z);
          __6.w = (__7.w*__9.w);
        ((half2*)(&__5))[0] = __float22half2_rn(((float2*)(&__6))[0]);
        ((half2*)(&__5))[1] = __float22half2_rn(((float2*)(&__6))[1]);
        *(uint2*)(x + ((i_4 * 8) + (vec * 4))) = __5;
      }
    }
    #pragma unroll
    for (int i_5 = 0; i_5 < 2; ++i_5) {
      if (((((n_1 * 1024) + (i_5 * 512)) + ((int)threadIdx.x)) - N_vectors) < 0) {
        *(uint4*)(Y + ((((((int64_t)n_1) * (int64_t)8192) + (((int64_t)i_5) * (int64_t)4096)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(x + (i_5 * 8));
      }
    }
  }
}

