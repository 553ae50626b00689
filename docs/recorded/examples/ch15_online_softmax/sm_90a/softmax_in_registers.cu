#if defined(_MSC_VER) && !defined(__clang__) && _MSC_VER < 1940
#define _tl_orig_alignas alignas
#define alignas(N) _tl_orig_alignas((N) <= 64 ? (N) : 64)
#include <cuda.h>
#undef alignas
#define alignas _tl_orig_alignas
#endif
#include <math_constants.h>
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void softmax_in_registers_kernel(const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(128, 6) softmax_in_registers_kernel(const half_t* __restrict__ X, half_t* __restrict__ Y, int M, int N_vectors) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* workspace = ((void*)((char*)buf_dyn_shmem + 0));
  void* workspace_1 = ((void*)((char*)buf_dyn_shmem + 0));
  half_t loaded[32];
  float x[32];
  float row_max[1];
  float row_sum[1];
  #pragma unroll
  for (int i = 0; i < 4; ++i) {
    uint4 condval;
    if (((((i * 128) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval = *(uint4*)(X + (((((int64_t)i) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)));
    } else {
      condval = make_uint4(__pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))));
    }
    *(uint4*)(loaded + (i * 8)) = condval;
  }
  #pragma unroll
  for (int i_1 = 0; i_1 < 8; ++i_1) {
    float4 __1;
    uint2 v_ = *(uint2*)(loaded + (i_1 * 4));
    ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
    ((float2*)(&__1))[1] = __half22float2(((half2*)(&v_))[1]);
    *(float4*)(x + (i_1 * 4)) = __1;
  }
  row_max[0] = -CUDART_INF_F;
  #pragma unroll
  for (int rv = 0; rv < 32; ++rv) {
    row_max[0] = max(row_max[0], x[(((rv & 3) * 8) + (rv >> 2))]);
  }
  row_max[0] = tl::AllReduce<tl::MaxOp, 128, 1, 0, tl::NamedBarrier<128>>::run(row_max[0], (&(((float*)workspace_1)[0])));
  #pragma unroll
  for (int i_2 = 0; i_2 < 8; ++i_2) {
    float broadcast_var = 0x1.71547652b82fep+0f/*1.442695e+00*/;
    float4 __2;
    float4 __3;
      float4 __4;
        float4 v__1 = *(float4*)(x + (i_2 * 4));
        float4 v__2 = make_float4(row_max[0], row_max[0], row_max[0], row_max[0]);
        __4.x = (v__1.x-v__2.x);
        __4.y = (v__1.y-v__2.y);
        __4.z = (v__1.z-v__2.z);
        __4.w = (v__1.w-v__2.w);
      float4 v__3 = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
      __3.x = (__4.x*v__3.x);
      __3.y = (__4.y*v__3.y);
      __3.z = (__4.z*v__3.z);
      __3.w = (__4.w*v__3.w);
    __2.x = exp2f(__3.x);
    __2.y = exp2f(__3.y);
    __2.z = exp2f(__3.z);
    __2.w = exp2f(__3.w);
    *(float4*)(x + (i_2 * 4)) = __2;
  }
  row_sum[0] = 0x0p+0f/*0.000000e+00*/;
  #pragma unroll
  for (int rv_1 = 0; rv_1 < 32; ++rv_1) {
    row_sum[0] = (row_sum[0] + x[(((rv_1 & 3) * 8) + (rv_1 >> 2))]);
  }
  __syncthreads();
  row_sum[0] = tl::AllReduce<tl::SumOp, 128, 1, 0, tl::NamedBarrier<128>>::run(row_sum[0], (&(((float*)workspace)[0])));
  #pragma unroll
  for (int i_3 = 0; i_3 < 8; ++i_3) {
    float4 __5;
      float4 v__4 = *(float4*)(x + (i_3 * 4));
      float4 v__5 = make_float4((0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]));
      __5.x = (v__4.x*v__5.x);
      __5.y = (v__4.y*v__5.y);
      __5.z = (v__4.z*v__5.z);
      __5.w = (v__4.w*v__5.w);
    *(float4*)(x + (i_3 * 4)) = __5;
  }
  #pragma unroll
  for (int i_4 = 0; i_4 < 4; ++i_4) {
    half_t Y_local_cast[8];
    if ((((i_4 * 128) + ((int)threadIdx.x)) - N_vectors) < 0) {
      for (int vec = 0; vec < 2; ++vec) {
        uint2 __6;
        float4 v__6 = *(float4*)(x + ((i_4 * 8) + (vec * 4)));
        ((half2*)(&__6))[0] = __float22half2_rn(((float2*)(&v__6))[0]);
        ((half2*)(&__6))[1] = __float22half2_rn(((float2*)(&v__6))[1]);
        *(uint2*)(Y_local_cast + (vec * 4)) = __6;
      }
      *(uint4*)(Y + (((((int64_t)i_4) * (int64_t)1024) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(Y_local_cast + 0);
    }
  }
}

