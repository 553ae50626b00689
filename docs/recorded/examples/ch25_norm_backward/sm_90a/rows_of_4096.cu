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

extern "C" __global__ void norm_backward_kernel(bfloat16_t* __restrict__ DX, const bfloat16_t* __restrict__ DY, float* __restrict__ Partial, const bfloat16_t* __restrict__ W, const bfloat16_t* __restrict__ X, int M, int N_vectors, int dy_stride, float eps, int parts, int x_stride);
extern "C" __global__ void __launch_bounds__(256, 2) norm_backward_kernel(bfloat16_t* __restrict__ DX, const bfloat16_t* __restrict__ DY, float* __restrict__ Partial, const bfloat16_t* __restrict__ W, const bfloat16_t* __restrict__ X, int M, int N_vectors, int dy_stride, float eps, int parts, int x_stride) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* workspace = ((void*)((char*)buf_dyn_shmem + 0));
  void* workspace_1 = ((void*)((char*)buf_dyn_shmem + 1024));
  bfloat16_t w[16];
  float dw[16];
  float per_column = 0x0p+0f/*0.000000e+00*/;
  bfloat16_t next_x[16];
  bfloat16_t next_dy[16];
  float x[16];
  float dy[16];
  float terms[16];
  float r[1];
  float c[1];
  bfloat16_t dx[16];
  float dw_row[16];
  #pragma unroll
  for (int i = 0; i < 2; ++i) {
    bfloat16_t broadcast_var = bfloat16_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval;
    if (((((i * 256) + ((int)threadIdx.x)) - N_vectors) < 0)) {
      condval = *(uint4*)(W + ((i * 2048) + (((int)threadIdx.x) * 8)));
    } else {
      condval = make_uint4(__pack_nv_bfloat162(broadcast_var, broadcast_var), __pack_nv_bfloat162(broadcast_var, broadcast_var), __pack_nv_bfloat162(broadcast_var, broadcast_var), __pack_nv_bfloat162(broadcast_var, broadcast_var));
    }
    *(uint4*)(w + (i * 8)) = condval;
  }
  #pragma unroll
  for (int i_1 = 0; i_1 < 4; ++i_1) {
    float broadcast_var_1 = 0x0p+0f/*0.000000e+00*/;
    *(float4*)(dw + (i_1 * 4)) = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
  }
  per_column = (0x1p+0f/*1.000000e+00*/ / ((float)(N_vectors * 8)));
  #pragma unroll
  for (int i_2 = 0; i_2 < 2; ++i_2) {
    bfloat16_t broadcast_var_2 = bfloat16_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval_1;
    if ((((((i_2 * 256) + ((int)threadIdx.x)) - N_vectors) < 0) && (((int)blockIdx.x) < M))) {
      condval_1 = *(uint4*)(X + (((((int64_t)i_2) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + (((int64_t)((int)blockIdx.x)) * ((int64_t)x_stride))));
    } else {
      condval_1 = make_uint4(__pack_nv_bfloat162(broadcast_var_2, broadcast_var_2), __pack_nv_bfloat162(broadcast_var_2, broadcast_var_2), __pack_nv_bfloat162(broadcast_var_2, broadcast_var_2), __pack_nv_bfloat162(broadcast_var_2, broadcast_var_2));
    }
    *(uint4*)(next_x + (i_2 * 8)) = condval_1;
  }
  #pragma unroll
  for (int i_3 = 0; i_3 < 2; ++i_3) {
    bfloat16_t broadcast_var_3 = bfloat16_t(0x0p+0f/*0.000000e+00*/);
    uint4 condval_2;
    if ((((((i_3 * 256) + ((int)threadIdx.x)) - N_vectors) < 0) && (((int)blockIdx.x) < M))) {
      condval_2 = *(uint4*)(DY + (((((int64_t)i_3) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + (((int64_t)((int)blockIdx.x)) * ((int64_t)dy_stride))));
    } else {
      condval_2 = make_uint4(__pack_nv_bfloat162(broadcast_var_3, broadcast_var_3), __pack_nv_bfloat162(broadcast_var_3, broadcast_var_3), __pack_nv_bfloat162(broadcast_var_3, broadcast_var_3), __pack_nv_bfloat162(broadcast_var_3, broadcast_var_3));
    }
    *(uint4*)(next_dy + (i_3 * 8)) = condval_2;
  }
  int rmod = ((((M + parts) - ((int)blockIdx.x)) - 1) % parts);
  int rdiv = ((((M + parts) - ((int)blockIdx.x)) - 1) / parts);
  for (int step = 0; step < ((((0 <= parts) && (0 <= rmod)) || ((parts < 0) && (rmod <= 0))) ? rdiv : (rdiv - 1)); ++step) {
    #pragma unroll
    for (int i_4 = 0; i_4 < 4; ++i_4) {
      float4 __1;
      uint2 v_ = *(uint2*)(next_x + (i_4 * 4));
      ((float2*)(&__1))[0] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v_))[0]);
      ((float2*)(&__1))[1] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v_))[1]);
      *(float4*)(x + (i_4 * 4)) = __1;
    }
    #pragma unroll
    for (int i_5 = 0; i_5 < 4; ++i_5) {
      float4 __2;
      uint2 v__1 = *(uint2*)(next_dy + (i_5 * 4));
      ((float2*)(&__2))[0] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__1))[0]);
      ((float2*)(&__2))[1] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__1))[1]);
      *(float4*)(dy + (i_5 * 4)) = __2;
    }
    #pragma unroll
    for (int i_6 = 0; i_6 < 2; ++i_6) {
      bfloat16_t broadcast_var_4 = bfloat16_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval_3;
      if ((((((i_6 * 256) + ((int)threadIdx.x)) - N_vectors) < 0) && ((((step * parts) + ((int)blockIdx.x)) + parts) < M))) {
        condval_3 = *(uint4*)(X + (((((int64_t)i_6) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((((int64_t)step) * ((int64_t)parts)) + ((int64_t)((int)blockIdx.x))) + ((int64_t)parts)) * ((int64_t)x_stride))));
      } else {
        condval_3 = make_uint4(__pack_nv_bfloat162(broadcast_var_4, broadcast_var_4), __pack_nv_bfloat162(broadcast_var_4, broadcast_var_4), __pack_nv_bfloat162(broadcast_var_4, broadcast_var_4), __pack_nv_bfloat162(broadcast_var_4, broadcast_var_4));
      }
      *(uint4*)(next_x + (i_6 * 8)) = condval_3;
    }
    #pragma unroll
    for (int i_7 = 0; i_7 < 2; ++i_7) {
      bfloat16_t broadcast_var_5 = bfloat16_t(0x0p+0f/*0.000000e+00*/);
      uint4 condval_4;
      if ((((((i_7 * 256) + ((int)threadIdx.x)) - N_vectors) < 0) && ((((step * parts) + ((int)blockIdx.x)) + parts) < M))) {
        condval_4 = *(uint4*)(DY + (((((int64_t)i_7) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((((int64_t)step) * ((int64_t)parts)) + ((int64_t)((int)blockIdx.x))) + ((int64_t)parts)) * ((int64_t)dy_stride))));
      } else {
        condval_4 = make_uint4(__pack_nv_bfloat162(broadcast_var_5, broadcast_var_5), __pack_nv_bfloat162(broadcast_var_5, broadcast_var_5), __pack_nv_bfloat162(broadcast_var_5, broadcast_var_5), __pack_nv_bfloat162(broadcast_var_5, broadcast_var_5));
      }
      *(uint4*)(next_dy + (i_7 * 8)) = condval_4;
    }
    #pragma unroll
    for (int i_8 = 0; i_8 < 4; ++i_8) {
      float4 __3;
        float4 v__2 = *(float4*)(x + (i_8 * 4));
        __3.x = (v__2.x*v__2.x);
        __3.y = (v__2.y*v__2.y);
        __3.z = (v__2.z*v__2.z);
        __3.w = (v__2.w*v__2.w);
      *(float4*)(terms + (i_8 * 4)) = __3;
    }
    r[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int rv = 0; rv < 16; ++rv) {
      r[0] = (r[0] + terms[(((rv & 1) * 8) + (rv >> 1))]);
    }
    __syncthreads();
    r[0] = tl::AllReduce<tl::SumOp, 256, 1, 0, tl::NamedBarrier<256>>::run(r[0], (&(((float*)workspace_1)[0])));
    #pragma unroll
    for (int i_9 = 0; i_9 < 4; ++i_9) {
      float4 __4;
        float4 __5;
          float4 v__3 = *(float4*)(dy + (i_9 * 4));
          float4 __6;
          uint2 v__4 = *(uint2*)(w + (i_9 * 4));
          ((float2*)(&__6))[0] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__4))[0]);
          ((float2*)(&__6))[1] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__4))[1]);
          __5.x = (v__3.x*__6.x);
          __5.y = (v__3.y*__6.y);
          __5.z = (v__3.z*__6.z);
          __5.w = (v__3.w*__6.w);
        float4 v__5 = *(float4*)(x + (i_9 * 4));
        __4.x = (__5.x*v__5.x);
        __4.y = (__5.y*v__5.y);
        __4.z = (__5.z*v__5.z);
        __4.w = (__5.w*v__5.w);
      *(float4*)(terms + (i_9 * 4)) = __4;
    }
    c[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int rv_1 = 0; rv_1 < 16; ++rv_1) {
      c[0] = (c[0] + terms[(((rv_1 & 1) * 8) + (rv_1 >> 1))]);
    }
    c[0] = tl::AllReduce<tl::SumOp, 256, 1, 0, tl::NamedBarrier<256>>::run(c[0], (&(((float*)workspace)[0])));
    float condval_5;
    if ((((step * parts) + ((int)blockIdx.x)) < M)) {
      condval_5 = rsqrtf(((r[0] * per_column) + eps));
    } else {
      condval_5 = 0x0p+0f/*0.000000e+00*/;
    }
    r[0] = condval_5;
    c[0] = ((c[0] * per_column) * r[0]);
    #pragma unroll
    for (int i_10 = 0; i_10 < 4; ++i_10) {
      float4 __7;
        float4 v__6 = *(float4*)(x + (i_10 * 4));
        float4 v__7 = make_float4(r[0], r[0], r[0], r[0]);
        __7.x = (v__6.x*v__7.x);
        __7.y = (v__6.y*v__7.y);
        __7.z = (v__6.z*v__7.z);
        __7.w = (v__6.w*v__7.w);
      float4 n = __7;
      float4 __8;
        float4 v__8 = *(float4*)(dw + (i_10 * 4));
        float4 __9;
          float4 v__9 = *(float4*)(dy + (i_10 * 4));
          __9.x = (v__9.x*n.x);
          __9.y = (v__9.y*n.y);
          __9.z = (v__9.z*n.z);
          __9.w = (v__9.w*n.w);
        __8.x = (v__8.x+__9.x);
        __8.y = (v__8.y+__9.y);
        __8.z = (v__8.z+__9.z);
        __8.w = (v__8.w+__9.w);
      *(float4*)(dw + (i_10 * 4)) = __8;
      float4 __10;
        float4 v__10 = make_float4(r[0], r[0], r[0], r[0]);
        float4 __11;
          float4 __12;
            float4 v__11 = *(float4*)(dy + (i_10 * 4));
            float4 __13;
            uint2 v__12 = *(uint2*)(w + (i_10 * 4));
            ((float2*)(&__13))[0] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__12))[0]);
            ((float2*)(&__13))[1] = tl::__tl_cvt_bf16x2_to_f32x2((reinterpret_cast<__nv_bfloat162*>(&v__12))[1]);
            __12.x = (v__11.x*__13.x);
            __12.y = (v__11.y*__13.y);
            __12.z = (v__11.z*__13.z);
            __12.w = (v__11.w*__13.w);
          float4 __14;
            float4 v__13 = make_float4(c[0], c[0], c[0], c[0]);
            __14.x = (n.x*v__13.x);
            __14.y = (n.y*v__13.y);
            __14.z = (n.z*v__13.z);
            __14.w = (n.w*v__13.w);
          __11.x = (__12.x-__14.x);
          __11.y = (__12.y-__14.y);
          __11.z = (__12.z-__14.z);
          __11.w = (__12.w-__14.w);
        __10.x = (v__10.x*__11.x);
        __10.y = (v__10.y*__11.y);
        __10.z = (v__10.z*__11.z);
        __10.w = (v__10.w*__11.w);
      float4 through_norm = __10;
      uint2 __15;
      (reinterpret_cast<__nv_bfloat162*>(&__15))[0] = __float22bfloat162_rn(((float2*)(&through_norm))[0]);
      (reinterpret_cast<__nv_bfloat162*>(&__15))[1] = __float22bfloat162_rn(((float2*)(&through_norm))[1]);
      *(uint2*)(dx + (i_10 * 4)) = __15;
    }
    if (((step * parts) + ((int)blockIdx.x)) < M) {
      #pragma unroll
      for (int i_11 = 0; i_11 < 2; ++i_11) {
        if ((((i_11 * 256) + ((int)threadIdx.x)) - N_vectors) < 0) {
          *(uint4*)(DX + (((((int64_t)i_11) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((((int64_t)step) * ((int64_t)parts)) + ((int64_t)((int)blockIdx.x))) * ((int64_t)N_vectors)) * (int64_t)8))) = *(uint4*)(dx + (i_11 * 8));
        }
      }
    }
  }
  #pragma unroll
  for (int i_12 = 0; i_12 < 16; ++i_12) {
    dw_row[i_12] = 0x0p+0f/*0.000000e+00*/;
    dw_row[i_12] = (dw_row[i_12] + dw[i_12]);
  }
  #pragma unroll
  for (int i_13 = 0; i_13 < 4; ++i_13) {
    if (((((i_13 >> 1) * 256) + ((int)threadIdx.x)) - N_vectors) < 0) {
      *(float4*)(Partial + (((((((int64_t)i_13) >> (int64_t)1) * (int64_t)2048) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + ((((int64_t)((int)blockIdx.x)) * ((int64_t)N_vectors)) * (int64_t)8)) + ((((int64_t)i_13) & (int64_t)1) * (int64_t)4))) = *(float4*)(dw_row + (i_13 * 4));
    }
  }
}

