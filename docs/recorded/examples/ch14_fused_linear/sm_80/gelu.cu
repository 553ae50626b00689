#if defined(_MSC_VER) && !defined(__clang__) && _MSC_VER < 1940
#define _tl_orig_alignas alignas
#define alignas(N) _tl_orig_alignas((N) <= 64 ? (N) : 64)
#include <cuda.h>
#undef alignas
#define alignas _tl_orig_alignas
#endif
#include <tl_templates/cuda/instruction/mma.h>
#include <tl_templates/cuda/copy.h>
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void fused_linear_kernel(const half_t* __restrict__ Bias, const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int K_vectors, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(128, 1) fused_linear_kernel(const half_t* __restrict__ Bias, const half_t* __restrict__ W, const half_t* __restrict__ X, half_t* __restrict__ Y, int K_vectors, int M, int N_vectors) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* W_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* Y_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* X_shared = ((void*)((char*)buf_dyn_shmem + 49152));
  float acc[128];
  const dim3 blockIdx = tl::rasterization2DRow<8>();
  #pragma unroll
  for (int i = 0; i < 64; ++i) {
    half_t Bias_local_cast[2];
    half_t broadcast_var = half_t(0x0p+0f/*0.000000e+00*/);
    uint1 condval;
    if ((((((((int)blockIdx.x) * 16) + ((((int)threadIdx.x) >> 6) * 8)) + ((i & 15) >> 1)) - N_vectors) < 0)) {
      condval = *(uint1*)(Bias + ((((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((((int64_t)((int)threadIdx.x)) >> (int64_t)6) * (int64_t)64)) + (((((int64_t)i) & (int64_t)15) >> (int64_t)1) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)3) * (int64_t)2)));
    } else {
      condval = make_uint1(__pack_half2(broadcast_var, broadcast_var));
    }
    *(uint1*)(Bias_local_cast + 0) = condval;
    float2 __1;
    uint1 v_ = *(uint1*)(Bias_local_cast + 0);
    ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
    *(float2*)(acc + (i * 2)) = __1;
  }
  if (0 < K_vectors) {
    #pragma unroll
    for (int i_1 = 0; i_1 < 8; ++i_1) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)X_shared)[(((((i_1 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(X[((((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_1) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8))])), (((((((((int)blockIdx.y) * 128) + (i_1 * 16)) + (((int)threadIdx.x) >> 3)) < M) && (((((int)threadIdx.x) & 7) - K_vectors) < 0)) && ((((((int)blockIdx.y) * 128) + (i_1 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && (((((int)threadIdx.x) & 7) - K_vectors) < 0)));
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 8; ++i_2) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)W_shared)[(((((i_2 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(W[((((((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((int64_t)i_2) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8))])), (((((((((int)blockIdx.x) * 128) + (i_2 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8)) && (((((int)threadIdx.x) & 7) - K_vectors) < 0)) && ((((((int)blockIdx.x) * 128) + (i_2 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8))) && (((((int)threadIdx.x) & 7) - K_vectors) < 0)));
    }
    tl::cp_async_commit();
  }
  if (8 < K_vectors) {
    #pragma unroll
    for (int i_3 = 0; i_3 < 8; ++i_3) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)X_shared)[((((((i_3 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8)) + 8192)])), (&(X[(((((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_3) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)64)])), (((((((((int)blockIdx.y) * 128) + (i_3 * 16)) + (((int)threadIdx.x) >> 3)) < M) && (((((int)threadIdx.x) & 7) - K_vectors) < -8)) && ((((((int)blockIdx.y) * 128) + (i_3 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && (((((int)threadIdx.x) & 7) - K_vectors) < -8)));
    }
    #pragma unroll
    for (int i_4 = 0; i_4 < 8; ++i_4) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)W_shared)[((((((i_4 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8)) + 8192)])), (&(W[(((((((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((int64_t)i_4) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)64)])), (((((((((int)blockIdx.x) * 128) + (i_4 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8)) && (((((int)threadIdx.x) & 7) - K_vectors) < -8)) && ((((((int)blockIdx.x) * 128) + (i_4 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8))) && (((((int)threadIdx.x) & 7) - K_vectors) < -8)));
    }
    tl::cp_async_commit();
  }
  for (int k = 0; k < (((K_vectors + 7) >> 3) - 2); ++k) {
    __syncthreads();
    #pragma unroll
    for (int i_5 = 0; i_5 < 8; ++i_5) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)X_shared)[((((((((k + 2) % 3) * 8192) + (i_5 * 1024)) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(X[((((((int64_t)k) * (int64_t)64) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_5) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)128)])), (((((((((int)blockIdx.y) * 128) + (i_5 * 16)) + (((int)threadIdx.x) >> 3)) < M) && ((((k * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)) && ((((((int)blockIdx.y) * 128) + (i_5 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && ((((k * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)));
    }
    #pragma unroll
    for (int i_6 = 0; i_6 < 8; ++i_6) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)W_shared)[((((((((k + 2) % 3) * 8192) + (i_6 * 1024)) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(W[((((((int64_t)k) * (int64_t)64) + (((((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((int64_t)i_6) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)128)])), (((((((((int)blockIdx.x) * 128) + (i_6 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8)) && ((((k * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)) && ((((((int)blockIdx.x) * 128) + (i_6 * 16)) + (((int)threadIdx.x) >> 3)) < (N_vectors * 8))) && ((((k * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)));
    }
    tl::cp_async_commit();
    tl::cp_async_wait<2>();
    __syncthreads();
    {
      half_t A_local[32];
      half_t B_local[32];
      for (int ki = 0; ki < 4; ++ki) {
        #pragma unroll
        for (int i_7 = 0; i_7 < 4; ++i_7) {
          tl::ptx_ldmatrix_x4((&(((half_t*)X_shared)[((((((((k % 3) * 8192) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_7 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local[(i_7 * 8)])));
        }
        #pragma unroll
        for (int i_8 = 0; i_8 < 4; ++i_8) {
          tl::ptx_ldmatrix_x4((&(((half_t*)W_shared)[(((((((((k % 3) * 8192) + ((((int)threadIdx.x) >> 6) * 4096)) + (i_8 * 1024)) + (((((int)threadIdx.x) & 31) >> 4) * 512)) + ((((int)threadIdx.x) & 7) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local[(i_8 * 8)])));
        }
        for (int i_9 = 0; i_9 < 4; ++i_9) {
          for (int j = 0; j < 4; ++j) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + ((i_9 * 32) + (j * 8))), reinterpret_cast<const unsigned*>(A_local + (i_9 * 8)), reinterpret_cast<const unsigned*>(B_local + (j * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + (((i_9 * 32) + (j * 8)) + 4)), reinterpret_cast<const unsigned*>(A_local + (i_9 * 8)), reinterpret_cast<const unsigned*>(B_local + ((j * 8) + 4)));
          }
        }
      }
    }
  }
  tl::cp_async_wait<1>();
  __syncthreads();
  if (8 < K_vectors) {
    {
      half_t A_local_1[32];
      half_t B_local_1[32];
      for (int ki_1 = 0; ki_1 < 4; ++ki_1) {
        #pragma unroll
        for (int i_10 = 0; i_10 < 4; ++i_10) {
          tl::ptx_ldmatrix_x4((&(((half_t*)X_shared)[(((((((((((K_vectors + 7) >> 3) + 1) % 3) * 8192) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_10 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_1 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_1 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local_1[(i_10 * 8)])));
        }
        #pragma unroll
        for (int i_11 = 0; i_11 < 4; ++i_11) {
          tl::ptx_ldmatrix_x4((&(((half_t*)W_shared)[((((((((((((K_vectors + 7) >> 3) + 1) % 3) * 8192) + ((((int)threadIdx.x) >> 6) * 4096)) + (i_11 * 1024)) + (((((int)threadIdx.x) & 31) >> 4) * 512)) + ((((int)threadIdx.x) & 7) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_1 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_1 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local_1[(i_11 * 8)])));
        }
        for (int i_12 = 0; i_12 < 4; ++i_12) {
          for (int j_1 = 0; j_1 < 4; ++j_1) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + ((i_12 * 32) + (j_1 * 8))), reinterpret_cast<const unsigned*>(A_local_1 + (i_12 * 8)), reinterpret_cast<const unsigned*>(B_local_1 + (j_1 * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + (((i_12 * 32) + (j_1 * 8)) + 4)), reinterpret_cast<const unsigned*>(A_local_1 + (i_12 * 8)), reinterpret_cast<const unsigned*>(B_local_1 + ((j_1 * 8) + 4)));
          }
        }
      }
    }
  }
  tl::cp_async_wait<0>();
  __syncthreads();
  if (0 < K_vectors) {
    {
      half_t A_local_2[32];
      half_t B_local_2[32];
      for (int ki_2 = 0; ki_2 < 4; ++ki_2) {
        #pragma unroll
        for (int i_13 = 0; i_13 < 4; ++i_13) {
          tl::ptx_ldmatrix_x4((&(((half_t*)X_shared)[(((((((((((K_vectors + 7) >> 3) + 2) % 3) * 8192) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_13 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_2 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_2 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local_2[(i_13 * 8)])));
        }
        #pragma unroll
        for (int i_14 = 0; i_14 < 4; ++i_14) {
          tl::ptx_ldmatrix_x4((&(((half_t*)W_shared)[((((((((((((K_vectors + 7) >> 3) + 2) % 3) * 8192) + ((((int)threadIdx.x) >> 6) * 4096)) + (i_14 * 1024)) + (((((int)threadIdx.x) & 31) >> 4) * 512)) + ((((int)threadIdx.x) & 7) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_2 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_2 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local_2[(i_14 * 8)])));
        }
        for (int i_15 = 0; i_15 < 4; ++i_15) {
          for (int j_2 = 0; j_2 < 4; ++j_2) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + ((i_15 * 32) + (j_2 * 8))), reinterpret_cast<const unsigned*>(A_local_2 + (i_15 * 8)), reinterpret_cast<const unsigned*>(B_local_2 + (j_2 * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + (((i_15 * 32) + (j_2 * 8)) + 4)), reinterpret_cast<const unsigned*>(A_local_2 + (i_15 * 8)), reinterpret_cast<const unsigned*>(B_local_2 + ((j_2 * 8) + 4)));
          }
        }
      }
    }
  }
  #pragma unroll
  for (int i_16 = 0; i_16 < 32; ++i_16) {
    float broadcast_var_1 = 0x1p-1f/*5.000000e-01*/;
    float broadcast_var_2 = 0x1p+0f/*1.000000e+00*/;
    float broadcast_var_3 = 0x1.9884533d43651p-1f/*7.978846e-01*/;
    float broadcast_var_4 = 0x1.6e4e26d4801f7p-5f/*4.471500e-02*/;
    float4 __2;
      float4 __3;
        float4 v__1 = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
        float4 v__2 = *(float4*)(acc + (i_16 * 4));
        __3.x = (v__1.x*v__2.x);
        __3.y = (v__1.y*v__2.y);
        __3.z = (v__1.z*v__2.z);
        __3.w = (v__1.w*v__2.w);
      float4 __4;
        float4 v__3 = make_float4(broadcast_var_2, broadcast_var_2, broadcast_var_2, broadcast_var_2);
        float4 __5;
        float4 __6;
          float4 v__4 = make_float4(broadcast_var_3, broadcast_var_3, broadcast_var_3, broadcast_var_3);
          float4 __7;
            float4 v__5 = *(float4*)(acc + (i_16 * 4));
            float4 __8;
              float4 __9;
                float4 __10;
                  float4 v__6 = make_float4(broadcast_var_4, broadcast_var_4, broadcast_var_4, broadcast_var_4);
                  __10.x = (v__6.x*v__5.x);
                  __10.y = (v__6.y*v__5.y);
                  __10.z = (v__6.z*v__5.z);
                  __10.w = (v__6.w*v__5.w);
                __9.x = (__10.x*v__5.x);
                __9.y = (__10.y*v__5.y);
                __9.z = (__10.z*v__5.z);
                __9.w = (__10.w*v__5.w);
              __8.x = (__9.x*v__5.x);
              __8.y = (__9.y*v__5.y);
              __8.z = (__9.z*v__5.z);
              __8.w = (__9.w*v__5.w);
            __7.x = (v__5.x+__8.x);
            __7.y = (v__5.y+__8.y);
            __7.z = (v__5.z+__8.z);
            __7.w = (v__5.w+__8.w);
          __6.x = (v__4.x*__7.x);
          __6.y = (v__4.y*__7.y);
          __6.z = (v__4.z*__7.z);
          __6.w = (v__4.w*__7.w);
        __5.x = tanhf(__6.x);
        __5.y = tanhf(__6.y);
        __5.z = tanhf(__6.z);
        __5.w = tanhf(__6.w);
        __4.x = (v__3.x+__5.x);
        __4.y = (v__3.y+__5.y);
        __4.z = (v__3.z+__5.z);
        __4.w = (v__3.w+__5.w);
      __2.x = (__3.x*__4.x);
      __2.y = (__3.y*__4.y);
      __2.z = (__3.z*__4.z);
      __2.w = (__3.w*__4.w);
    *(float4*)(acc + (i_16 * 4)) = __2;
  }
  __syncthreads();
  #pragma unroll
  for (int i_17 = 0; i_17 < 64; ++i_17) {
    half_t Y_shared_local_cast_1[2];
    uint1 __11;
    float2 v__7 = *(float2*)(acc + (i_17 * 2));
    ((half2*)(&__11))[0] = __float22half2_rn(((float2*)(&v__7))[0]);
    *(uint1*)(Y_shared_local_cast_1 + 0) = __11;
    *(uint1*)(((half_t*)Y_shared) + (((((((((((int)threadIdx.x) & 63) >> 5) * 8192) + ((i_17 >> 4) * 2048)) + ((i_17 & 1) * 1024)) + (((((int)threadIdx.x) & 31) >> 2) * 128)) + ((((int)threadIdx.x) >> 6) * 64)) + (((i_17 & 15) >> 1) * 8)) + ((((int)threadIdx.x) & 3) * 2))) = *(uint1*)(Y_shared_local_cast_1 + 0);
  }
  __syncthreads();
  #pragma unroll
  for (int i_18 = 0; i_18 < 16; ++i_18) {
    if (((((((int)blockIdx.y) * 128) + (i_18 * 8)) + (((int)threadIdx.x) >> 4)) < M) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)) {
      *(uint4*)(Y + (((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_18) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8))) = *(uint4*)(((half_t*)Y_shared) + ((i_18 * 1024) + (((int)threadIdx.x) * 8)));
    }
  }
}

