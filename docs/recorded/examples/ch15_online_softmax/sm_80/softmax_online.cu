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

extern "C" __global__ void softmax_online_kernel(const half_t* __restrict__ X_flat, half_t* __restrict__ Y_flat, int M, int N);
extern "C" __global__ void __launch_bounds__(512, 2) softmax_online_kernel(const half_t* __restrict__ X_flat, half_t* __restrict__ Y_flat, int M, int N) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* stash = ((void*)((char*)buf_dyn_shmem + 0));
  void* workspace = ((void*)((char*)buf_dyn_shmem + 98304));
  void* workspace_1 = ((void*)((char*)buf_dyn_shmem + 98304));
  float edge[1];
  float my_max[1];
  float my_sum[1];
  half_t loaded[32];
  float x[32];
  float old_max[1];
  float my_max_clear[1];
  float my_sum_clear[1];
  float row_max[1];
  float row_sum[1];
  int condval_1;
  if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
    condval_1 = ((int)threadIdx.x);
  } else {
    condval_1 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
  }
  half_t condval;
  if ((condval_1 < N)) {
    int condval_2;
    if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
      condval_2 = ((int)threadIdx.x);
    } else {
      condval_2 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
    }
    int condval_3;
    if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
      condval_3 = ((int)threadIdx.x);
    } else {
      condval_3 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
    }
    condval = X_flat[((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + ((int64_t)condval_3))];
  } else {
    condval = (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/));
  }
  edge[0] = ((float)condval);
  my_max[0] = max(edge[0], -0x1.fffffep+127f/*-3.402823e+38*/);
  my_sum[0] = exp2f(((edge[0] - my_max[0]) * 0x1.71547652b82fep+0f/*1.442695e+00*/));
  for (int n = 0; n < ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) + 2047) >> 11); ++n) {
    #pragma unroll
    for (int i = 0; i < 4; ++i) {
      uint4 condval_4;
      if ((((i * 512) + ((int)threadIdx.x)) < (max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) - (n * 2048)))) {
        condval_4 = *(uint4*)(X_flat + ((((((int64_t)n) * (int64_t)16384) + (((int64_t)i) * (int64_t)4096)) + ((((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)));
      } else {
        condval_4 = make_uint4(__pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))));
      }
      *(uint4*)(loaded + (i * 8)) = condval_4;
    }
    if (n < 3) {
      #pragma unroll
      for (int i_1 = 0; i_1 < 4; ++i_1) {
        *(uint4*)(((half_t*)stash) + (((n * 16384) + (i_1 * 4096)) + (((int)threadIdx.x) * 8))) = *(uint4*)(loaded + (i_1 * 8));
      }
    }
    #pragma unroll
    for (int i_2 = 0; i_2 < 8; ++i_2) {
      float4 __1;
      uint2 v_ = *(uint2*)(loaded + (i_2 * 4));
      ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
      ((float2*)(&__1))[1] = __half22float2(((half2*)(&v_))[1]);
      *(float4*)(x + (i_2 * 4)) = __1;
    }
    old_max[0] = my_max[0];
    my_max_clear[0] = -CUDART_INF_F;
    #pragma unroll
    for (int rv = 0; rv < 32; ++rv) {
      my_max_clear[0] = max(my_max_clear[0], x[rv]);
    }
    my_max[0] = max(my_max[0], my_max_clear[0]);
    #pragma unroll
    for (int i_3 = 0; i_3 < 8; ++i_3) {
      float broadcast_var = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      float4 __2;
      float4 __3;
        float4 __4;
          float4 v__1 = *(float4*)(x + (i_3 * 4));
          float4 v__2 = make_float4(my_max[0], my_max[0], my_max[0], my_max[0]);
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
      *(float4*)(x + (i_3 * 4)) = __2;
    }
    my_sum[0] = (my_sum[0] * exp2f(((old_max[0] - my_max[0]) * 0x1.71547652b82fep+0f/*1.442695e+00*/)));
    my_sum_clear[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int rv_1 = 0; rv_1 < 32; ++rv_1) {
      my_sum_clear[0] = (my_sum_clear[0] + x[rv_1]);
    }
    my_sum[0] = (my_sum[0] + my_sum_clear[0]);
  }
  row_max[0] = -CUDART_INF_F;
  row_max[0] = max(row_max[0], my_max[0]);
  __syncthreads();
  row_max[0] = tl::AllReduce<tl::MaxOp, 512, 1, 0, tl::NamedBarrier<512>>::run(row_max[0], (&(((float*)workspace_1)[0])));
  my_sum[0] = (my_sum[0] * exp2f(((my_max[0] - row_max[0]) * 0x1.71547652b82fep+0f/*1.442695e+00*/)));
  row_sum[0] = 0x0p+0f/*0.000000e+00*/;
  row_sum[0] = (row_sum[0] + my_sum[0]);
  __syncthreads();
  row_sum[0] = tl::AllReduce<tl::SumOp, 512, 1, 0, tl::NamedBarrier<512>>::run(row_sum[0], (&(((float*)workspace)[0])));
  __syncthreads();
  for (int back = 0; back < ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) + 2047) >> 11); ++back) {
    if ((((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) + 2047) >> 11) - back) < 4) {
      #pragma unroll
      for (int i_4 = 0; i_4 < 4; ++i_4) {
        *(uint4*)(loaded + (i_4 * 8)) = *(uint4*)(((half_t*)stash) + (((((((max(((int64_t)((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3)))), (int64_t)0) + (int64_t)2047) >> (int64_t)11) * (int64_t)16384) + (((int64_t)i_4) * (int64_t)4096)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) - (((int64_t)back) * (int64_t)16384)) - (int64_t)16384));
      }
    } else {
      #pragma unroll
      for (int i_5 = 0; i_5 < 4; ++i_5) {
        uint4 condval_5;
        if ((((i_5 * 512) + ((int)threadIdx.x)) < ((((back * 2048) + max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0)) + 2048) - (((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) + 2047) >> 11) * 2048)))) {
          condval_5 = *(uint4*)(X_flat + ((((((((((int64_t)max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0)) + (int64_t)2047) >> (int64_t)11) * (int64_t)16384) + (((int64_t)i_5) * (int64_t)4096)) + ((((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) - (((int64_t)back) * (int64_t)16384)) - (int64_t)16384));
        } else {
          condval_5 = make_uint4(__pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))), __pack_half2((std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/)), (std::numeric_limits<half_t>::infinity() * half_t(-0x1p+0f/*-1.000000e+00*/))));
        }
        *(uint4*)(loaded + (i_5 * 8)) = condval_5;
      }
    }
    #pragma unroll
    for (int i_6 = 0; i_6 < 8; ++i_6) {
      float broadcast_var_1 = 0x1.71547652b82fep+0f/*1.442695e+00*/;
      uint2 __5;
      float4 __6;
        float4 __7;
        float4 __8;
          float4 __9;
            float4 __10;
            uint2 v__4 = *(uint2*)(loaded + (i_6 * 4));
            ((float2*)(&__10))[0] = __half22float2(((half2*)(&v__4))[0]);
            ((float2*)(&__10))[1] = __half22float2(((half2*)(&v__4))[1]);
            float4 v__5 = make_float4(row_max[0], row_max[0], row_max[0], row_max[0]);
            __9.x = (__10.x-v__5.x);
            __9.y = (__10.y-v__5.y);
            __9.z = (__10.z-v__5.z);
            __9.w = (__10.w-v__5.w);
          float4 v__6 = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
          __8.x = (__9.x*v__6.x);
          __8.y = (__9.y*v__6.y);
          __8.z = (__9.z*v__6.z);
          __8.w = (__9.w*v__6.w);
        __7.x = exp2f(__8.x);
        __7.y = exp2f(__8.y);
        __7.z = exp2f(__8.z);
        __7.w = exp2f(__8.w);
        float4 v__7 = make_float4((0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]), (0x1p+0f/*1.000000e+00*/ / row_sum[0]));
        __6.x = (__7.x*v__7.x);
        __6.y = (__7.y*v__7.y);
        __6.z = (__7.z*v__7.z);
        __6.w = (__7.w*v__7.w);
      ((half2*)(&__5))[0] = __float22half2_rn(((float2*)(&__6))[0]);
      ((half2*)(&__5))[1] = __float22half2_rn(((float2*)(&__6))[1]);
      *(uint2*)(loaded + (i_6 * 4)) = __5;
    }
    #pragma unroll
    for (int i_7 = 0; i_7 < 4; ++i_7) {
      if (((i_7 * 512) + ((int)threadIdx.x)) < ((((back * 2048) + max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0)) + 2048) - (((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) + 2047) >> 11) * 2048))) {
        *(uint4*)(Y_flat + ((((((((((int64_t)max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0)) + (int64_t)2047) >> (int64_t)11) * (int64_t)16384) + (((int64_t)i_7) * (int64_t)4096)) + ((((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3) * (int64_t)8)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) - (((int64_t)back) * (int64_t)16384)) - (int64_t)16384)) = *(uint4*)(loaded + (i_7 * 8));
      }
    }
  }
  int condval_6;
  if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
    condval_6 = ((int)threadIdx.x);
  } else {
    condval_6 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
  }
  if (condval_6 < N) {
    int condval_7;
    if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
      condval_7 = ((int)threadIdx.x);
    } else {
      condval_7 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
    }
    int condval_8;
    if (((((int)threadIdx.x) + ((int)(((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) & (int64_t)7))) < 7)) {
      condval_8 = ((int)threadIdx.x);
    } else {
      condval_8 = ((max(((int)((((((int64_t)((int)blockIdx.x)) + (int64_t)1) * ((int64_t)N)) >> (int64_t)3) - (((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + (int64_t)7) >> (int64_t)3))), 0) * 8) + ((int)threadIdx.x));
    }
    Y_flat[((((int64_t)((int)blockIdx.x)) * ((int64_t)N)) + ((int64_t)condval_8))] = ((half_t)(exp2f(((edge[0] - row_max[0]) * 0x1.71547652b82fep+0f/*1.442695e+00*/)) / row_sum[0]));
  }
}

