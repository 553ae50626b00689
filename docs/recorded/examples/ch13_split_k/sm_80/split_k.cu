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

extern "C" __global__ void split_k_kernel(const half_t* __restrict__ A, const half_t* __restrict__ B, float* __restrict__ Partial, int K_vectors, int M, int N_vectors, int splits);
extern "C" __global__ void __launch_bounds__(128, 1) split_k_kernel(const half_t* __restrict__ A, const half_t* __restrict__ B, float* __restrict__ Partial, int K_vectors, int M, int N_vectors, int splits) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* A_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* B_shared = ((void*)((char*)buf_dyn_shmem + 49152));
  float acc[128];
  #pragma unroll
  for (int i = 0; i < 32; ++i) {
    float broadcast_var = 0x0p+0f/*0.000000e+00*/;
    *(float4*)(acc + (i * 4)) = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
  }
  int rmod = (((K_vectors * 8) - 1) % (splits * 64));
  int rdiv = (((K_vectors * 8) - 1) / (splits * 64));
  if (-1 < ((((0 <= splits) && (0 <= rmod)) || ((splits < 0) && (rmod <= 0))) ? rdiv : (rdiv - 1))) {
    #pragma unroll
    for (int i_1 = 0; i_1 < 8; ++i_1) {
      int64_t rmod_1 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_1 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_2 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_2 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_3 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_3 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_4 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_4 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)A_shared)[(((((i_1 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A[((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_2)) || ((((int64_t)splits) < (int64_t)0) && (rmod_2 <= (int64_t)0))) ? rdiv_2 : (rdiv_2 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_1) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8))])), (((((((((int)blockIdx.y) * 128) + (i_1 * 16)) + (((int)threadIdx.x) >> 3)) < M) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_3)) || ((splits < 0) && (rmod_3 <= 0))) ? rdiv_3 : (rdiv_3 - 1)) + 1)) * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < 0)) && ((((((int)blockIdx.y) * 128) + (i_1 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_4)) || ((splits < 0) && (rmod_4 <= 0))) ? rdiv_4 : (rdiv_4 - 1)) + 1)) * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < 0)));
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 8; ++i_2) {
      int64_t rmod_5 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_5 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_6 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_6 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_7 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_7 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_8 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_8 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)B_shared)[((((((((((int)threadIdx.x) & 15) >> 3) * 4096) + (i_2 * 512)) + ((((int)threadIdx.x) >> 4) * 64)) + ((((((int)threadIdx.x) >> 6) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B[(((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_6)) || ((((int64_t)splits) < (int64_t)0) && (rmod_6 <= (int64_t)0))) ? rdiv_6 : (rdiv_6 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((int64_t)i_2) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8))])), ((((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_7)) || ((splits < 0) && (rmod_7 <= 0))) ? rdiv_7 : (rdiv_7 - 1)) + 1)) * 8) + i_2) - K_vectors) < 0) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_8)) || ((splits < 0) && (rmod_8 <= 0))) ? rdiv_8 : (rdiv_8 - 1)) + 1)) * 8) + i_2) - K_vectors) < 0)) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)));
    }
    tl::cp_async_commit();
  }
  int rmod_9 = (((K_vectors * 8) - 1) % (splits * 64));
  int rdiv_9 = (((K_vectors * 8) - 1) / (splits * 64));
  if (0 < ((((0 <= splits) && (0 <= rmod_9)) || ((splits < 0) && (rmod_9 <= 0))) ? rdiv_9 : (rdiv_9 - 1))) {
    #pragma unroll
    for (int i_3 = 0; i_3 < 8; ++i_3) {
      int64_t rmod_10 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_10 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_11 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_11 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_12 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_12 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_13 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_13 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)A_shared)[((((((i_3 * 1024) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8)) + 8192)])), (&(A[(((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_11)) || ((((int64_t)splits) < (int64_t)0) && (rmod_11 <= (int64_t)0))) ? rdiv_11 : (rdiv_11 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_3) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)64)])), (((((((((int)blockIdx.y) * 128) + (i_3 * 16)) + (((int)threadIdx.x) >> 3)) < M) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_12)) || ((splits < 0) && (rmod_12 <= 0))) ? rdiv_12 : (rdiv_12 - 1)) + 1)) * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -8)) && ((((((int)blockIdx.y) * 128) + (i_3 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_13)) || ((splits < 0) && (rmod_13 <= 0))) ? rdiv_13 : (rdiv_13 - 1)) + 1)) * 8) + (((int)threadIdx.x) & 7)) - K_vectors) < -8)));
    }
    #pragma unroll
    for (int i_4 = 0; i_4 < 8; ++i_4) {
      int64_t rmod_14 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_14 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_15 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_15 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_16 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_16 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_17 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_17 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)B_shared)[(((((((((((int)threadIdx.x) & 15) >> 3) * 4096) + (i_4 * 512)) + ((((int)threadIdx.x) >> 4) * 64)) + ((((((int)threadIdx.x) >> 6) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8)) + 8192)])), (&(B[(((((int64_t)((int)blockIdx.x)) * (int64_t)128) + (((((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_15)) || ((((int64_t)splits) < (int64_t)0) && (rmod_15 <= (int64_t)0))) ? rdiv_15 : (rdiv_15 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((int64_t)i_4) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) + (int64_t)64) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8))])), ((((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_16)) || ((splits < 0) && (rmod_16 <= 0))) ? rdiv_16 : (rdiv_16 - 1)) + 1)) * 8) + i_4) - K_vectors) < -8) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)) && (((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_17)) || ((splits < 0) && (rmod_17 <= 0))) ? rdiv_17 : (rdiv_17 - 1)) + 1)) * 8) + i_4) - K_vectors) < -8)) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)));
    }
    tl::cp_async_commit();
  }
  int rmod_18 = (((K_vectors * 8) - 1) % (splits * 64));
  int rdiv_18 = (((K_vectors * 8) - 1) / (splits * 64));
  for (int k = 0; k < (((((0 <= splits) && (0 <= rmod_18)) || ((splits < 0) && (rmod_18 <= 0))) ? rdiv_18 : (rdiv_18 - 1)) - 1); ++k) {
    __syncthreads();
    #pragma unroll
    for (int i_5 = 0; i_5 < 8; ++i_5) {
      int64_t rmod_19 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_19 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_20 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_20 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_21 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_21 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_22 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_22 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)A_shared)[((((((((k + 2) % 3) * 8192) + (i_5 * 1024)) + ((((int)threadIdx.x) >> 3) * 64)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 31) >> 4) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 15) >> 3) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A[((((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_20)) || ((((int64_t)splits) < (int64_t)0) && (rmod_20 <= (int64_t)0))) ? rdiv_20 : (rdiv_20 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((int64_t)k) * (int64_t)64)) + (((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((int64_t)i_5) * (int64_t)16)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)K_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)8)) + (int64_t)128)])), (((((((((int)blockIdx.y) * 128) + (i_5 * 16)) + (((int)threadIdx.x) >> 3)) < M) && ((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_21)) || ((splits < 0) && (rmod_21 <= 0))) ? rdiv_21 : (rdiv_21 - 1)) + 1)) * 8) + (k * 8)) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)) && ((((((int)blockIdx.y) * 128) + (i_5 * 16)) + (((int)threadIdx.x) >> 3)) < M)) && ((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_22)) || ((splits < 0) && (rmod_22 <= 0))) ? rdiv_22 : (rdiv_22 - 1)) + 1)) * 8) + (k * 8)) + (((int)threadIdx.x) & 7)) - K_vectors) < -16)));
    }
    #pragma unroll
    for (int i_6 = 0; i_6 < 8; ++i_6) {
      int64_t rmod_23 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_23 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
      int64_t rmod_24 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) % (((int64_t)splits) * (int64_t)64));
      int64_t rdiv_24 = (((((int64_t)K_vectors) * (int64_t)8) - (int64_t)1) / (((int64_t)splits) * (int64_t)64));
            int rmod_25 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_25 = (((K_vectors * 8) - 1) / (splits * 64));
      int rmod_26 = (((K_vectors * 8) - 1) % (splits * 64));
      int rdiv_26 = (((K_vectors * 8) - 1) / (splits * 64));
tl::cp_async_gs_conditional<16>((&(((half_t*)B_shared)[(((((((((k + 2) % 3) * 8192) + (((((int)threadIdx.x) & 15) >> 3) * 4096)) + (i_6 * 512)) + ((((int)threadIdx.x) >> 4) * 64)) + ((((((int)threadIdx.x) >> 6) + ((((int)threadIdx.x) & 7) >> 2)) & 1) * 32)) + (((((((int)threadIdx.x) & 63) >> 5) + ((((int)threadIdx.x) & 3) >> 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B[(((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((((((((((int64_t)((int)blockIdx.z)) * ((((((int64_t)0 <= ((int64_t)splits)) && ((int64_t)0 <= rmod_24)) || ((((int64_t)splits) < (int64_t)0) && (rmod_24 <= (int64_t)0))) ? rdiv_24 : (rdiv_24 - (int64_t)1)) + (int64_t)1)) * (int64_t)64) + (((int64_t)k) * (int64_t)64)) + (((int64_t)i_6) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) >> (int64_t)4)) + (int64_t)128) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)15) * (int64_t)8))])), (((((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_25)) || ((splits < 0) && (rmod_25 <= 0))) ? rdiv_25 : (rdiv_25 - 1)) + 1)) * 8) + (k * 8)) + i_6) - K_vectors) < -16) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)) && ((((((((int)blockIdx.z) * (((((0 <= splits) && (0 <= rmod_26)) || ((splits < 0) && (rmod_26 <= 0))) ? rdiv_26 : (rdiv_26 - 1)) + 1)) * 8) + (k * 8)) + i_6) - K_vectors) < -16)) && ((((((int)blockIdx.x) * 16) + (((int)threadIdx.x) & 15)) - N_vectors) < 0)));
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
          tl::ptx_ldmatrix_x4((&(((half_t*)A_shared)[((((((((k % 3) * 8192) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_7 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local[(i_7 * 8)])));
        }
        #pragma unroll
        for (int i_8 = 0; i_8 < 4; ++i_8) {
          tl::ptx_ldmatrix_x4_trans((&(((half_t*)B_shared)[((((((((k % 3) * 8192) + ((((int)threadIdx.x) >> 6) * 4096)) + (ki * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (i_8 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_8 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local[(i_8 * 8)])));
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
  int rmod_27 = (((K_vectors * 8) - 1) % (splits * 64));
  int rdiv_27 = (((K_vectors * 8) - 1) / (splits * 64));
  if (1 <= ((((0 <= splits) && (0 <= rmod_27)) || ((splits < 0) && (rmod_27 <= 0))) ? rdiv_27 : (rdiv_27 - 1))) {
    {
      half_t A_local_1[32];
      half_t B_local_1[32];
      for (int ki_1 = 0; ki_1 < 4; ++ki_1) {
        #pragma unroll
        for (int i_10 = 0; i_10 < 4; ++i_10) {
          int rmod_28 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_28 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_29 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_29 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_30 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_30 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_31 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_31 = (((K_vectors * 8) - 1) / (splits * 64));
          tl::ptx_ldmatrix_x4((&(((half_t*)A_shared)[(((((((((3 & (((((((0 <= splits) && (0 <= rmod_30)) || ((splits < 0) && (rmod_30 <= 0))) ? rdiv_30 : (rdiv_30 - 1)) + 2) % 3) >> 31)) * 8192) + (((((((0 <= splits) && (0 <= rmod_31)) || ((splits < 0) && (rmod_31 <= 0))) ? rdiv_31 : (rdiv_31 - 1)) + 2) % 3) * 8192)) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_10 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_1 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_1 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local_1[(i_10 * 8)])));
        }
        #pragma unroll
        for (int i_11 = 0; i_11 < 4; ++i_11) {
          int rmod_32 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_32 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_33 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_33 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_34 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_34 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_35 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_35 = (((K_vectors * 8) - 1) / (splits * 64));
          tl::ptx_ldmatrix_x4_trans((&(((half_t*)B_shared)[(((((((((3 & (((((((0 <= splits) && (0 <= rmod_34)) || ((splits < 0) && (rmod_34 <= 0))) ? rdiv_34 : (rdiv_34 - 1)) + 2) % 3) >> 31)) * 8192) + (((((((0 <= splits) && (0 <= rmod_35)) || ((splits < 0) && (rmod_35 <= 0))) ? rdiv_35 : (rdiv_35 - 1)) + 2) % 3) * 8192)) + ((((int)threadIdx.x) >> 6) * 4096)) + (ki_1 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (i_11 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_11 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local_1[(i_11 * 8)])));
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
  int rmod_36 = (((K_vectors * 8) - 1) % (splits * 64));
  int rdiv_36 = (((K_vectors * 8) - 1) / (splits * 64));
  if (0 <= ((((0 <= splits) && (0 <= rmod_36)) || ((splits < 0) && (rmod_36 <= 0))) ? rdiv_36 : (rdiv_36 - 1))) {
    {
      half_t A_local_2[32];
      half_t B_local_2[32];
      for (int ki_2 = 0; ki_2 < 4; ++ki_2) {
        #pragma unroll
        for (int i_13 = 0; i_13 < 4; ++i_13) {
          int rmod_37 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_37 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_38 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_38 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_39 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_39 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_40 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_40 = (((K_vectors * 8) - 1) / (splits * 64));
          tl::ptx_ldmatrix_x4((&(((half_t*)A_shared)[(((((((((3 & ((((((0 <= splits) && (0 <= rmod_39)) || ((splits < 0) && (rmod_39 <= 0))) ? rdiv_39 : (rdiv_39 - 1)) % 3) >> 31)) * 8192) + ((((((0 <= splits) && (0 <= rmod_40)) || ((splits < 0) && (rmod_40 <= 0))) ? rdiv_40 : (rdiv_40 - 1)) % 3) * 8192)) + (((((int)threadIdx.x) & 63) >> 5) * 4096)) + (i_13 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (ki_2 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (ki_2 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(A_local_2[(i_13 * 8)])));
        }
        #pragma unroll
        for (int i_14 = 0; i_14 < 4; ++i_14) {
          int rmod_41 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_41 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_42 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_42 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_43 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_43 = (((K_vectors * 8) - 1) / (splits * 64));
          int rmod_44 = (((K_vectors * 8) - 1) % (splits * 64));
          int rdiv_44 = (((K_vectors * 8) - 1) / (splits * 64));
          tl::ptx_ldmatrix_x4_trans((&(((half_t*)B_shared)[(((((((((3 & ((((((0 <= splits) && (0 <= rmod_43)) || ((splits < 0) && (rmod_43 <= 0))) ? rdiv_43 : (rdiv_43 - 1)) % 3) >> 31)) * 8192) + ((((((0 <= splits) && (0 <= rmod_44)) || ((splits < 0) && (rmod_44 <= 0))) ? rdiv_44 : (rdiv_44 - 1)) % 3) * 8192)) + ((((int)threadIdx.x) >> 6) * 4096)) + (ki_2 * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (i_14 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_14 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), (&(B_local_2[(i_14 * 8)])));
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
  for (int i_16 = 0; i_16 < 64; ++i_16) {
    if (((((((((int)blockIdx.y) * 128) + (((((int)threadIdx.x) & 63) >> 5) * 64)) + ((i_16 >> 4) * 16)) + ((i_16 & 1) * 8)) + ((((int)threadIdx.x) & 31) >> 2)) < M) && (((((((int)blockIdx.x) * 16) + ((((int)threadIdx.x) >> 6) * 8)) + ((i_16 & 15) >> 1)) - N_vectors) < 0)) {
      *(float2*)(Partial + ((((((((int64_t)((int)blockIdx.x)) * (int64_t)128) + ((((int64_t)((int)threadIdx.x)) >> (int64_t)6) * (int64_t)64)) + (((((int64_t)i_16) & (int64_t)15) >> (int64_t)1) * (int64_t)8)) + (((((int64_t)((int)blockIdx.z)) * ((int64_t)N_vectors)) * ((int64_t)M)) * (int64_t)8)) + (((((((((int64_t)((int)blockIdx.y)) * (int64_t)128) + (((((int64_t)((int)threadIdx.x)) & (int64_t)63) >> (int64_t)5) * (int64_t)64)) + ((((int64_t)i_16) >> (int64_t)4) * (int64_t)16)) + ((((int64_t)i_16) & (int64_t)1) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)31) >> (int64_t)2)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)3) * (int64_t)2))) = *(float2*)(acc + (i_16 * 2));
    }
  }
}

