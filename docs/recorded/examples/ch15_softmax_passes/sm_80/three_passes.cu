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
  void* workspace_1 = ((void*)((char*)buf_dyn_shmem + 0));
  float row_max[1];
  float row_sum[1];
  float x[32];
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
    row_max_clear[0] = -CUDART_INF_F;
    #pragma unroll
    for (int rv = 0; rv < 32; ++rv) {
      row_max_clear[0] = max(row_max_clear[0], x[(((rv & 3) * 8) + (rv >> 2))]);
    }
    __syncthreads();
    row_max_clear[0] = tl::AllReduce<tl::MaxOp, 256, 1, 0, tl::NamedBarrier<256>>::run(row_max_clear[0], (&(((float*)workspace_1)[0])));
    row_max[0] = max(row_max[0], row_max_clear[0]);
  }
  for (int n_1 = 0; n_1 < 2; ++n_1) {
    #pragma unroll
    for (int i_1 = 0; i_1 < 4; ++i_1) {
      half_t X_local_cast_1[8];
      *(uint4*)(X_local_cast_1 + 0) = *(uint4*)(X + ((((((int)blockIdx.x) * 16384) + (n_1 * 8192)) + (i_1 * 2048)) + (((int)threadIdx.x) * 8)));
      for (int vec_1 = 0; vec_1 < 2; ++vec_1) {
        float4 __2;
        uint2 v__1 = *(uint2*)(X_local_cast_1 + (vec_1 * 4));
        ((float2*)(&__2))[0] = __half22float2(((half2*)(&v__1))[0]);
        ((float2*)(&__2))[1] = __half22float2(((half2*)(&v__1))[1]);
        *(float4*)(x + ((i_1 * 8) + (vec_1 * 4))) = __2;
      }
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 8; ++i_2) {
      float broadcast_var = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      float4 __3;
      float4 __4;
        float4 __5;
          float4 v__2 = *(float4*)(x + (i_2 * 4));
          float4 v__3 = make_float4(row_max[0], row_max[0], row_max[0], row_max[0]);
          __5.x = (v__2.x-v__3.x);
          __5.y = (v__2.y-v__3.y);
          __5.z = (v__2.z-v__3.z);
          __5.w = (v__2.w-v__3.w);
        float4 v__4 = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
        __4.x = (__5.x*v__4.x);
        __4.y = (__5.y*v__4.y);
        __4.z = (__5.z*v__4.z);
        __4.w = (__5.w*v__4.w);
      __3.x = exp2f(__4.x);
      __3.y = exp2f(__4.y);
      __3.z = exp2f(__4.z);
      __3.w = exp2f(__4.w);
      *(float4*)(x + (i_2 * 4)) = __3;
    }
    row_sum_clear[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int rv_1 = 0; rv_1 < 32; ++rv_1) {
      row_sum_clear[0] = (row_sum_clear[0] + x[(((rv_1 & 3) * 8) + (rv_1 >> 2))]);
    }
    __syncthreads();
    row_sum_clear[0] = tl::AllReduce<tl::SumOp, 256, 1, 0, tl::NamedBarrier<256>>::run(row_sum_clear[0], (&(((float*)workspace)[0])));
    row_sum[0] = (row_sum[0] + row_sum_clear[0]);
  }
  for (int n_2 = 0; n_2 < 2; ++n_2) {
    #pragma unroll
    for (int i_3 = 0; i_3 < 4; ++i_3) {
      half_t X_local_cast_2[8];
      *(uint4*)(X_local_cast_2 + 0) = *(uint4*)(X + ((((((int)blockIdx.x) * 16384) + (n_2 * 8192)) + (i_3 * 2048)) + (((int)threadIdx.x) * 8)));
      for (int vec_2 = 0; vec_2 < 2; ++vec_2) {
        float4 __6;
        uint2 v__5 = *(uint2*)(X_local_cast_2 + (vec_2 * 4));
        ((float2*)(&__6))[0] = __half22float2(((half2*)(&v__5))[0]);
        ((float2*)(&__6))[1] = __half22float2(((half2*)(&v__5))[1]);
        *(float4*)(x + ((i_3 * 8) + (vec_2 * 4))) = __6;
      }
    }
    #pragma unroll
    for (int i_4 = 0; i_4 < 8; ++i_4) {
      float broadcast_var_1 = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      float4 __7;
        float4 __8;
        float4 __9;
          float4 __10;
            float4 v__6 = *(float4*)(x + (i_4 * 4));
            float4 v__7 = make_float4(row_max[0], row_max[0], row_max[0], row_max[0]);
            __10.x = (v__6.x-v__7.x);
            __10.y = (v__6.y-v__7.y);
            __10.z = (v__6.z-v__7.z);
            __10.w = (v__6.w-v__7.w);
          float4 v__8 = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
          __9.x = (__10.x*v__8.x);
          __9.y = (__10.y*v__8.y);
          __9.z = (__10.z*v__8.z);
          __9.w = (__10.w*v__8.w);
        __8.x = exp2f(__9.x);
        __8.y = exp2f(__9.y);
        __8.z = exp2f(__9.z);
        __8.w = exp2f(__9.w);
        float4 v__9 = make_float4(row_sum[0], row_sum[0], row_sum[0], row_sum[0]);
        __7.x = (__8.x/v__9.x);
        __7.y = (__8.y/v__9.y);
        __7.z = (__8.z/v__9.z);
        __7.w = (__8.w/v__9.w);
      *(float4*)(x + (i_4 * 4)) = __7;
    }
    #pragma unroll
    for (int i_5 = 0; i_5 < 4; ++i_5) {
      half_t Y_local_cast_3[8];
      for (int vec_3 = 0; vec_3 < 2; ++vec_3) {
        uint2 __11;
        float4 v__10 = *(float4*)(x + ((i_5 * 8) + (vec_3 * 4)));
        ((half2*)(&__11))[0] = __float22half2_rn(((float2*)(&v__10))[0]);
        ((half2*)(&__11))[1] = __float22half2_rn(((float2*)(&v__10))[1]);
        *(uint2*)(Y_local_cast_3 + (vec_3 * 4)) = __11;
      }
      *(uint4*)(Y + ((((((int)blockIdx.x) * 16384) + (n_2 * 8192)) + (i_5 * 2048)) + (((int)threadIdx.x) * 8))) = *(uint4*)(Y_local_cast_3 + 0);
    }
  }
}

