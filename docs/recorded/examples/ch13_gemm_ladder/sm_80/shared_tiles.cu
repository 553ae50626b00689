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
  void* B_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* A_shared = ((void*)((char*)buf_dyn_shmem + 2048));
  float acc[1];
  acc[0] = 0x0p+0f/*0.000000e+00*/;
  for (int k = 0; k < ((K_vectors + 3) >> 2); ++k) {
    __syncthreads();
    half_t condval;
    if (((((((int)blockIdx.y) * 8) + (((int)threadIdx.x) >> 5)) < M) && ((((k * 4) + ((((int)threadIdx.x) & 31) >> 3)) - K_vectors) < 0))) {
      condval = A[(((((int64_t)k) * (int64_t)32) + ((((((int64_t)((int)blockIdx.y)) * (int64_t)8) + (((int64_t)((int)threadIdx.x)) >> (int64_t)5)) * ((int64_t)K_vectors)) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) & (int64_t)31))];
    } else {
      condval = half_t(0x0p+0f/*0.000000e+00*/);
    }
    ((half_t*)A_shared)[((int)threadIdx.x)] = condval;
    half_t broadcast_var = half_t(0x0p+0f/*0.000000e+00*/);
    uint2 condval_1;
    if (((((k * 32) + (((int)threadIdx.x) >> 3)) < (K_vectors * 8)) && ((((((int)blockIdx.x) * 4) + ((((int)threadIdx.x) & 7) >> 1)) - N_vectors) < 0))) {
      condval_1 = *(uint2*)(B + (((((int64_t)((int)blockIdx.x)) * (int64_t)32) + ((((((int64_t)k) * (int64_t)32) + (((int64_t)((int)threadIdx.x)) >> (int64_t)3)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)7) * (int64_t)4)));
    } else {
      condval_1 = make_uint2(__pack_half2(broadcast_var, broadcast_var), __pack_half2(broadcast_var, broadcast_var));
    }
    *(uint2*)(((half_t*)B_shared) + (((int)threadIdx.x) * 4)) = condval_1;
    __syncthreads();
    for (int kk = 0; kk < 32; ++kk) {
      half_t a = ((half_t*)A_shared)[(((((int)threadIdx.x) >> 5) * 32) + kk)];
      half_t b = ((half_t*)B_shared)[((kk * 32) + (((int)threadIdx.x) & 31))];
      acc[0] = (acc[0] + (((float)a) * ((float)b)));
    }
  }
  if ((((((int)blockIdx.y) * 8) + (((int)threadIdx.x) >> 5)) < M) && ((((((int)blockIdx.x) * 4) + ((((int)threadIdx.x) & 31) >> 3)) - N_vectors) < 0)) {
    C[(((((int64_t)((int)blockIdx.x)) * (int64_t)32) + ((((((int64_t)((int)blockIdx.y)) * (int64_t)8) + (((int64_t)((int)threadIdx.x)) >> (int64_t)5)) * ((int64_t)N_vectors)) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) & (int64_t)31))] = ((half_t)acc[0]);
  }
}

