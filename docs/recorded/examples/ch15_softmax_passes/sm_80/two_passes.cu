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

extern "C" __global__ void softmax_kernel(const half_t* __restrict__ X, half_t* __restrict__ Y);
extern "C" __global__ void __launch_bounds__(256, 1) softmax_kernel(const half_t* __restrict__ X, half_t* __restrict__ Y) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* workspace = ((void*)((char*)buf_dyn_shmem + 0));
  void* workspace_1 = ((void*)((char*)buf_dyn_shmem + 1024));
  float row_max[1];
  float row_sum[1];
  float x[32];
  float old_max[1];
  float row_max_clear[1];
  float row_sum_clear[1];
  row_max[0] = -0x1.fffffep+127f/*-3.402823e+38*/;
  row_sum[0] = 0x0p+0f/*0.000000e+00*/;
  for (int n = 0; n < 2; ++n) {
    #pragma unroll
    for (int i = 0; i < 4; ++i) {
      half_t X_local_cast[8];
      *(uint4*)(X_local_cast + 0) = *(uint4*)(X + ((((((int)blockIdx.x) * 16384) + (n * 8192)) + (i * 2048)) + (((int)threadIdx.x) * 8)));
      for (int vec = 0; vec < 2; ++vec) {
        float4 __1;
        uint2 v_ = *(uint2*)(X_local_cast + (vec * 4));
        ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
        ((float2*)(&__1))[1] = __half22float2(((half2*)(&v_))[1]);
        *(float4*)(x + ((i * 8) + (vec * 4))) = __1;
      }
    }
    old_max[0] = row_max[0];
    row_max_clear[0] = -CUDART_INF_F;
    #pragma unroll
    for (int rv = 0; rv < 32; ++rv) {
      row_max_clear[0] = max(row_max_clear[0], x[(((rv & 3) * 8) + (rv >> 2))]);
    }
    __syncthreads();
    row_max_clear[0] = tl::AllReduce<tl::MaxOp, 256, 1, 0, tl::NamedBarrier<256>>::run(row_max_clear[0], (&(((float*)workspace_1)[0])));
    row_max[0] = max(row_max[0], row_max_clear[0]);
    row_sum[0] = (row_sum[0] * exp2f(((old_max[0] - row_max[0]) * 0x1.71547652b82fep+0f/*1.442695e+00*/)));
    #pragma unroll
    for (int i_1 = 0; i_1 < 8; ++i_1) {
      float broadcast_var = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      float4 __2;
      float4 __3;
        float4 __4;
          float4 v__1 = *(float4*)(x + (i_1 * 4));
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
      *(float4*)(x + (i_1 * 4)) = __2;
    }
    row_sum_clear[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int rv_1 = 0; rv_1 < 32; ++rv_1) {
      row_sum_clear[0] = (row_sum_clear[0] + x[(((rv_1 & 3) * 8) + (rv_1 >> 2))]);
    }
    row_sum_clear[0] = tl::AllReduce<tl::SumOp, 256, 1, 0, tl::NamedBarrier<256>>::run(row_sum_clear[0], (&(((float*)workspace)[0])));
    row_sum[0] = (row_sum[0] + row_sum_clear[0]);
  }
  for (int n_1 = 0; n_1 < 2; ++n_1) {
    #pragma unroll
    for (int i_2 = 0; i_2 < 4; ++i_2) {
      half_t X_local_cast_1[8];
      *(uint4*)(X_local_cast_1 + 0) = *(uint4*)(X + ((((((int)blockIdx.x) * 16384) + (n_1 * 8192)) + (i_2 * 2048)) + (((int)threadIdx.x) * 8)));
      for (int vec_1 = 0; vec_1 < 2; ++vec_1) {
        float4 __5;
        uint2 v__4 = *(uint2*)(X_local_cast_1 + (vec_1 * 4));
        ((float2*)(&__5))[0] = __half22float2(((half2*)(&v__4))[0]);
        ((float2*)(&__5))[1] = __half22float2(((half2*)(&v__4))[1]);
        *(float4*)(x + ((i_2 * 8) + (vec_1 * 4))) = __5;
      }
    }
    #pragma unroll
    for (int i_3 = 0; i_3 < 8; ++i_3) {
      float broadcast_var_1 = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      float4 __6;
        float4 __7;
        float4 __8;
          float4 __9;
            float4 v__5 = *(float4*)(x + (i_3 * 4));
            float4 v__6 = make_float4(row_max[0], row_max[0], row_max[0], row_max[0]);
            __9.x = (v__5.x-v__6.x);
            __9.y = (v__5.y-v__6.y);
            __9.z = (v__5.z-v__6.z);
            __9.w = (v__5.w-v__6.w);
          float4 v__7 = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
          __8.x = (__9.x*v__7.x);
          __8.y = (__9.y*v__7.y);
          __8.z = (__9.z*v__7.z);
          __8.w = (__9.w*v__7.w);
        __7.x = exp2f(__8.x);
        __7.y = exp2f(__8.y);
        __7.z = exp2f(__8.z);
        __7.w = exp2f(__8.w);
        float4 v__8 = make_float4(row_sum[0], row_sum[0], row_sum[0], row_sum[0]);
        __6.x = (__7.x/v__8.x);
        __6.y = (__7.y/v__8.y);
        __6.z = (__7.z/v__8.z);
        __6.w = (__7.w/v__8.w);
      *(float4*)(x + (i_3 * 4)) = __6;
    }
    #pragma unroll
    for (int i_4 = 0; i_4 < 4; ++i_4) {
      half_t Y_local_cast_2[8];
      for (int vec_2 = 0; vec_2 < 2; ++vec_2) {
        uint2 __10;
        float4 v__9 = *(float4*)(x + ((i_4 * 8) + (vec_2 * 4)));
        ((half2*)(&__10))[0] = __float22half2_rn(((float2*)(&v__9))[0]);
        ((half2*)(&__10))[1] = __float22half2_rn(((float2*)(&v__9))[1]);
        *(uint2*)(Y_local_cast_2 + (vec_2 * 4)) = __10;
      }
      *(uint4*)(Y + ((((((int)blockIdx.x) * 16384) + (n_1 * 8192)) + (i_4 * 2048)) + (((int)threadIdx.x) * 8))) = *(uint4*)(Y_local_cast_2 + 0);
    }
  }
}

