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
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* A_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* B_shared = ((void*)((char*)buf_dyn_shmem + 8192));
  float acc[64];
  #pragma unroll
  for (int i = 0; i < 16; ++i) {
    float broadcast_var = 0x0p+0f/*0.000000e+00*/;
    *(float4*)(acc + (i * 4)) = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
  }
  for (int k = 0; k < ((K_vectors + 3) >> 2); ++k) {
    __syncthreads();
    #pragma unroll
    for (int i_1 = 0; i_1 < 2; ++i_1) {
      half_t broadcast_var_1 = half_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval;
      if ((((((((int)blockIdx.y) * 128) + (i_1 * 64)) + (((int)threadIdx.x) >> 2)) < M) && ((((k * 4) + (((int)threadIdx.x) & 3)) - K_vectors) < 0))) {
        condval = *(uint4*)(A + (((((int64_t)k) * (int64_t)32) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_1) * (int64_t)64)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)2)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)3) * (int64_t)8)));
      } else {
        condval = make_uint4(__pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1), __pack_half2(broadcast_var_1, broadcast_var_1));
      }
      *(uint4*)(((half_t*)A_shared) + ((i_1 * 2048) + (((int)threadIdx.x) * 8))) = condval;
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 2; ++i_2) {
      half_t broadcast_var_2 = half_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval_1;
      if ((((((k * 32) + (i_2 * 16)) + (((int)threadIdx.x) >> 4)) < (K_vectors * 8)) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0))) {
        condval_1 = *(uint4*)(B + (((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((((((int64_t)k) * (int64_t)32) + (((int64_t)i_2) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8)));
      } else {
        condval_1 = make_uint4(__pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2), __pack_half2(broadcast_var_2, broadcast_var_2));
      }
      *(uint4*)(((half_t*)B_shared) + ((i_2 * 2048) + (((int)threadIdx.x) * 8))) = condval_1;
    }
    __syncthreads();
    for (int kk = 0; kk < 32; ++kk) {
      #pragma unroll
      for (int i_3 = 0; i_3 < 8; ++i_3) {
        half_t A_shared_local_cast[8];
        half_t B_shared_local_cast_1[8];
        *(uint4*)(A_shared_local_cast + 0) = make_uint4(__pack_half2(((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)], ((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)]), __pack_half2(((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)], ((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)]), __pack_half2(((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)], ((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)]), __pack_half2(((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)], ((half_t*)A_shared)[(((i_3 * 512) + ((((int)threadIdx.x) >> 4) * 32)) + kk)]));
        *(uint4*)(B_shared_local_cast_1 + 0) = *(uint4*)(((half_t*)B_shared) + ((kk * 128) + ((((int)threadIdx.x) & 15) * 8)));
        for (int vec = 0; vec < 2; ++vec) {
          float4 __1;
            float4 v_ = *(float4*)(acc + ((i_3 * 8) + (vec * 4)));
            float4 __2;
              float4 __3;
              uint2 v__1 = *(uint2*)(A_shared_local_cast + (vec * 4));
              ((float2*)(&__3))[0] = __half22float2(((half2*)(&v__1))[0]);
              ((float2*)(&__3))[1] = __half22float2(((half2*)(&v__1))[1]);
              float4 __4;
              uint2 v__2 = *(uint2*)(B_shared_local_cast_1 + (vec * 4));
              ((float2*)(&__4))[0] = __half22float2(((half2*)(&v__2))[0]);
              ((float2*)(&__4))[1] = __half22float2(((half2*)(&v__2))[1]);
              __2.x = (__3.x*__4.x);
              __2.y = (__3.y*__4.y);
              __2.z = (__3.z*__4.z);
              __2.w = (__3.w*__4.w);
            __1.x = (v_.x+__2.x);
            __1.y = (v_.y+__2.y);
            __1.z = (v_.z+__2.z);
            __1.w = (v_.w+__2.w);
          *(float4*)(acc + ((i_3 * 8) + (vec * 4))) = __1;
        }
      }
    }
  }
  #pragma unroll
  for (int i_4 = 0; i_4 < 8; ++i_4) {
    half_t C_local_cast_2[8];
    if (((((((int)blockIdx.y) * 128) + (i_4 * 16)) + (((int)threadIdx.x) >> 4)) < M) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)) {
      for (int vec_1 = 0; vec_1 < 2; ++vec_1) {
        uint2 __5;
        float4 v__3 = *(float4*)(acc + ((i_4 * 8) + (vec_1 * 4)));
        ((half2*)(&__5))[0] = __float22half2_rn(((float2*)(&v__3))[0]);
        ((half2*)(&__5))[1] = __float22half2_rn(((float2*)(&v__3))[1]);
        *(uint2*)(C_local_cast_2 + (vec_1 * 4)) = __5;
      }
      *(uint4*)(C + (((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_4) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8))) = *(uint4*)(C_local_cast_2 + 0);
    }
  }
}

