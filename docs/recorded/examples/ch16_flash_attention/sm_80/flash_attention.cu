#if defined(_MSC_VER) && !defined(__clang__) && _MSC_VER < 1940
#define _tl_orig_alignas alignas
#define alignas(N) _tl_orig_alignas((N) <= 64 ? (N) : 64)
#include <cuda.h>
#undef alignas
#define alignas _tl_orig_alignas
#endif
#include <tl_templates/cuda/instruction/mma.h>
#include <tl_templates/cuda/copy.h>
#include <math_constants.h>
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void flash_attention_kernel(const half_t* __restrict__ K, half_t* __restrict__ Out, const half_t* __restrict__ Q, const half_t* __restrict__ V, int S, int heads, float scale);
extern "C" __global__ void __launch_bounds__(128, 1) flash_attention_kernel(const half_t* __restrict__ K, half_t* __restrict__ Out, const half_t* __restrict__ Q, const half_t* __restrict__ V, int S, int heads, float scale) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* Out_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* queries = ((void*)((char*)buf_dyn_shmem + 0));
  void* K_shared = ((void*)((char*)buf_dyn_shmem + 34800));
  void* V_shared = ((void*)((char*)buf_dyn_shmem + 52192));
  float acc[128];
  float part_sum[4];
  float row_max[4];
  float scores[64];
  float part_max[4];
  float excess[1];
  float tile_max[4];
  float rescale[4];
  half_t probs[64];
  float row_sum[4];
  #pragma unroll
  for (int i = 0; i < 16; ++i) {
    tl::cp_async_gs_conditional<16>((&(((half_t*)queries)[(((i * 1088) + ((((int)threadIdx.x) >> 4) * 136)) + ((((int)threadIdx.x) & 15) * 8))])), (&(Q[((((((((((int64_t)S) + (int64_t)127) >> (int64_t)7) * (int64_t)16384) + (((int64_t)i) * (int64_t)1024)) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) - (((int64_t)((int)blockIdx.x)) * (int64_t)16384)) - (int64_t)16384)])), ((((((((S + 127) >> 7) * 128) + (i * 8)) + (((int)threadIdx.x) >> 4)) - (((int)blockIdx.x) * 128)) < (S + 128)) && (((((((S + 127) >> 7) * 128) + (i * 8)) + (((int)threadIdx.x) >> 4)) - (((int)blockIdx.x) * 128)) < (S + 128))));
  }
  tl::cp_async_commit();
  #pragma unroll
  for (int i_1 = 0; i_1 < 32; ++i_1) {
    float broadcast_var = 0x0p+0f/*0.000000e+00*/;
    *(float4*)(acc + (i_1 * 4)) = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
  }
  float broadcast_var_1 = 0x0p+0f/*0.000000e+00*/;
  *(float4*)(part_sum + 0) = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
  float broadcast_var_2 = -CUDART_INF_F;
  *(float4*)(row_max + 0) = make_float4(broadcast_var_2, broadcast_var_2, broadcast_var_2, broadcast_var_2);
  if (0 < S) {
    #pragma unroll
    for (int i_2 = 0; i_2 < 8; ++i_2) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)K_shared)[(((i_2 * 1088) + ((((int)threadIdx.x) >> 4) * 136)) + ((((int)threadIdx.x) & 15) * 8))])), (&(K[(((((int64_t)i_2) * (int64_t)1024) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8))])), ((((i_2 * 8) + (((int)threadIdx.x) >> 4)) < S) && (((i_2 * 8) + (((int)threadIdx.x) >> 4)) < S)));
    }
    tl::cp_async_commit();
    #pragma unroll
    for (int i_3 = 0; i_3 < 8; ++i_3) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)V_shared)[(((i_3 * 1088) + ((((int)threadIdx.x) >> 4) * 136)) + ((((int)threadIdx.x) & 15) * 8))])), (&(V[(((((int64_t)i_3) * (int64_t)1024) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8))])), ((((i_3 * 8) + (((int)threadIdx.x) >> 4)) < S) && (((i_3 * 8) + (((int)threadIdx.x) >> 4)) < S)));
    }
    tl::cp_async_commit();
  }
  for (int n = 0; n < (((S + 63) >> 6) - 1); ++n) {
    tl::cp_async_wait<1>();
    __syncthreads();
    {
      half_t A_local[16];
      half_t B_local[32];
      #pragma unroll
      for (int i_4 = 0; i_4 < 16; ++i_4) {
        float broadcast_var_3 = 0x0p+0f/*0.000000e+00*/;
        *(float4*)(scores + (i_4 * 4)) = make_float4(broadcast_var_3, broadcast_var_3, broadcast_var_3, broadcast_var_3);
      }
      for (int ki = 0; ki < 8; ++ki) {
        #pragma unroll
        for (int i_5 = 0; i_5 < 2; ++i_5) {
          tl::ptx_ldmatrix_x4((&(((half_t*)queries)[((((((((int)threadIdx.x) >> 5) * 4352) + (i_5 * 2176)) + ((((int)threadIdx.x) & 15) * 136)) + (ki * 16)) + (((((int)threadIdx.x) & 31) >> 4) * 8))])), (&(A_local[(i_5 * 8)])));
        }
        #pragma unroll
        for (int i_6 = 0; i_6 < 4; ++i_6) {
          tl::ptx_ldmatrix_x4((&(((half_t*)K_shared)[(((((i_6 * 2176) + (((((int)threadIdx.x) & 31) >> 4) * 1088)) + ((((int)threadIdx.x) & 7) * 136)) + (ki * 16)) + (((((int)threadIdx.x) & 15) >> 3) * 8))])), (&(B_local[(i_6 * 8)])));
        }
        for (int i_7 = 0; i_7 < 2; ++i_7) {
          for (int j = 0; j < 4; ++j) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(scores + ((i_7 * 32) + (j * 8))), reinterpret_cast<const unsigned*>(A_local + (i_7 * 8)), reinterpret_cast<const unsigned*>(B_local + (j * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(scores + (((i_7 * 32) + (j * 8)) + 4)), reinterpret_cast<const unsigned*>(A_local + (i_7 * 8)), reinterpret_cast<const unsigned*>(B_local + ((j * 8) + 4)));
          }
        }
      }
    }
    __syncthreads();
    #pragma unroll
    for (int i_8 = 0; i_8 < 8; ++i_8) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)K_shared)[(((i_8 * 1088) + ((((int)threadIdx.x) >> 4) * 136)) + ((((int)threadIdx.x) & 15) * 8))])), (&(K[(((((((int64_t)n) * (int64_t)8192) + (((int64_t)i_8) * (int64_t)1024)) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + (int64_t)8192)])), ((((((n * 64) + (i_8 * 8)) + (((int)threadIdx.x) >> 4)) + 64) < S) && (((((n * 64) + (i_8 * 8)) + (((int)threadIdx.x) >> 4)) + 64) < S)));
    }
    tl::cp_async_commit();
    float broadcast_var_4 = -CUDART_INF_F;
    *(float4*)(part_max + 0) = make_float4(broadcast_var_4, broadcast_var_4, broadcast_var_4, broadcast_var_4);
    excess[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int i_9 = 0; i_9 < 4; ++i_9) {
      #pragma unroll
      for (int j_1 = 0; j_1 < 16; ++j_1) {
        part_max[i_9] = max(part_max[i_9], scores[(((((i_9 >> 1) * 32) + ((j_1 >> 1) * 4)) + ((i_9 & 1) * 2)) + (j_1 & 1))]);
      }
      excess[0] = max(excess[0], ((part_max[i_9] * scale) - row_max[i_9]));
    }
    bool if_condition = (__any_sync((uint)4294967295, (0x1p+3f/*8.000000e+00*/ < excess[0])) != 0);
    if (if_condition) {
      #pragma unroll
      for (int i_10 = 0; i_10 < 4; ++i_10) {
        tile_max[i_10] = -CUDART_INF_F;
        #pragma unroll
        for (int rv = 0; rv < 16; ++rv) {
          tile_max[i_10] = max(tile_max[i_10], scores[(((((i_10 >> 1) * 32) + ((rv & 7) * 4)) + ((i_10 & 1) * 2)) + (rv >> 3))]);
        }
        tile_max[i_10] = tl::AllReduce<tl::MaxOp, 4, 1, 0, tl::NamedBarrier<128>>::run(tile_max[i_10]);
      }
      #pragma unroll
      for (int i_11 = 0; i_11 < 4; ++i_11) {
        float top = (tile_max[i_11] * scale);
        float condval;
        if ((0x1p+3f/*8.000000e+00*/ < (top - row_max[i_11]))) {
          condval = top;
        } else {
          condval = row_max[i_11];
        }
        float new_max = condval;
        rescale[i_11] = exp2f((row_max[i_11] - new_max));
        row_max[i_11] = new_max;
      }
      float4 __1;
        float4 v_ = *(float4*)(part_sum + 0);
        float4 v__1 = *(float4*)(rescale + 0);
        __1.x = (v_.x*v__1.x);
        __1.y = (v_.y*v__1.y);
        __1.z = (v_.z*v__1.z);
        __1.w = (v_.w*v__1.w);
      *(float4*)(part_sum + 0) = __1;
      #pragma unroll
      for (int i_12 = 0; i_12 < 64; ++i_12) {
        float2 __2;
          float2 v__2 = *(float2*)(acc + (i_12 * 2));
          float2 v__3 = make_float2(rescale[(((i_12 >> 5) * 2) + (i_12 & 1))], rescale[(((i_12 >> 5) * 2) + (i_12 & 1))]);
          __2.x = (v__2.x*v__3.x);
          __2.y = (v__2.y*v__3.y);
        *(float2*)(acc + (i_12 * 2)) = __2;
      }
    }
    #pragma unroll
    for (int i_13 = 0; i_13 < 32; ++i_13) {
      float2 __3;
      float2 __4;
        float2 __5;
          float2 v__4 = *(float2*)(scores + (i_13 * 2));
          float2 v__5 = make_float2(scale, scale);
          __5.x = (v__4.x*v__5.x);
          __5.y = (v__4.y*v__5.y);
        float2 v__6 = make_float2(row_max[(((i_13 >> 4) * 2) + (i_13 & 1))], row_max[(((i_13 >> 4) * 2) + (i_13 & 1))]);
        __4.x = (__5.x-v__6.x);
        __4.y = (__5.y-v__6.y);
      __3.x = exp2f(__4.x);
      __3.y = exp2f(__4.y);
      *(float2*)(scores + (i_13 * 2)) = __3;
    }
    #pragma unroll
    for (int i_14 = 0; i_14 < 4; ++i_14) {
      #pragma unroll
      for (int j_2 = 0; j_2 < 16; ++j_2) {
        part_sum[i_14] = (part_sum[i_14] + scores[(((((i_14 >> 1) * 32) + ((j_2 >> 1) * 4)) + ((i_14 & 1) * 2)) + (j_2 & 1))]);
      }
    }
    #pragma unroll
    for (int i_15 = 0; i_15 < 16; ++i_15) {
      uint2 __6;
      float4 v__7 = *(float4*)(scores + (((((i_15 & 3) >> 1) * 32) + ((i_15 >> 2) * 8)) + ((i_15 & 1) * 4)));
      ((half2*)(&__6))[0] = __float22half2_rn(((float2*)(&v__7))[0]);
      ((half2*)(&__6))[1] = __float22half2_rn(((float2*)(&v__7))[1]);
      *(uint2*)(probs + (i_15 * 4)) = __6;
    }
    tl::cp_async_wait<1>();
    __syncthreads();
    {
      half_t B_local_1[64];
      for (int ki_1 = 0; ki_1 < 4; ++ki_1) {
        #pragma unroll
        for (int i_16 = 0; i_16 < 8; ++i_16) {
          tl::ptx_ldmatrix_x4_trans((&(((half_t*)V_shared)[((((ki_1 * 2176) + ((((int)threadIdx.x) & 15) * 136)) + (i_16 * 16)) + (((((int)threadIdx.x) & 31) >> 4) * 8))])), (&(B_local_1[(i_16 * 8)])));
        }
        for (int i_17 = 0; i_17 < 2; ++i_17) {
          for (int j_3 = 0; j_3 < 8; ++j_3) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + ((i_17 * 64) + (j_3 * 8))), reinterpret_cast<const unsigned*>(probs + ((ki_1 * 16) + (i_17 * 8))), reinterpret_cast<const unsigned*>(B_local_1 + (j_3 * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + (((i_17 * 64) + (j_3 * 8)) + 4)), reinterpret_cast<const unsigned*>(probs + ((ki_1 * 16) + (i_17 * 8))), reinterpret_cast<const unsigned*>(B_local_1 + ((j_3 * 8) + 4)));
          }
        }
      }
    }
    __syncthreads();
    #pragma unroll
    for (int i_18 = 0; i_18 < 8; ++i_18) {
      tl::cp_async_gs_conditional<16>((&(((half_t*)V_shared)[(((i_18 * 1088) + ((((int)threadIdx.x) >> 4) * 136)) + ((((int)threadIdx.x) & 15) * 8))])), (&(V[(((((((int64_t)n) * (int64_t)8192) + (((int64_t)i_18) * (int64_t)1024)) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)8)) + (int64_t)8192)])), ((((((n * 64) + (i_18 * 8)) + (((int)threadIdx.x) >> 4)) + 64) < S) && (((((n * 64) + (i_18 * 8)) + (((int)threadIdx.x) >> 4)) + 64) < S)));
    }
    tl::cp_async_commit();
  }
  tl::cp_async_wait<1>();
  __syncthreads();
  if (1 <= S) {
    {
      half_t A_local_1[16];
      half_t B_local_2[32];
      #pragma unroll
      for (int i_19 = 0; i_19 < 16; ++i_19) {
        float broadcast_var_5 = 0x0p+0f/*0.000000e+00*/;
        *(float4*)(scores + (i_19 * 4)) = make_float4(broadcast_var_5, broadcast_var_5, broadcast_var_5, broadcast_var_5);
      }
      for (int ki_2 = 0; ki_2 < 8; ++ki_2) {
        #pragma unroll
        for (int i_20 = 0; i_20 < 2; ++i_20) {
          tl::ptx_ldmatrix_x4((&(((half_t*)queries)[((((((((int)threadIdx.x) >> 5) * 4352) + (i_20 * 2176)) + ((((int)threadIdx.x) & 15) * 136)) + (ki_2 * 16)) + (((((int)threadIdx.x) & 31) >> 4) * 8))])), (&(A_local_1[(i_20 * 8)])));
        }
        #pragma unroll
        for (int i_21 = 0; i_21 < 4; ++i_21) {
          tl::ptx_ldmatrix_x4((&(((half_t*)K_shared)[(((((i_21 * 2176) + (((((int)threadIdx.x) & 31) >> 4) * 1088)) + ((((int)threadIdx.x) & 7) * 136)) + (ki_2 * 16)) + (((((int)threadIdx.x) & 15) >> 3) * 8))])), (&(B_local_2[(i_21 * 8)])));
        }
        for (int i_22 = 0; i_22 < 2; ++i_22) {
          for (int j_4 = 0; j_4 < 4; ++j_4) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(scores + ((i_22 * 32) + (j_4 * 8))), reinterpret_cast<const unsigned*>(A_local_1 + (i_22 * 8)), reinterpret_cast<const unsigned*>(B_local_2 + (j_4 * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(scores + (((i_22 * 32) + (j_4 * 8)) + 4)), reinterpret_cast<const unsigned*>(A_local_1 + (i_22 * 8)), reinterpret_cast<const unsigned*>(B_local_2 + ((j_4 * 8) + 4)));
          }
        }
      }
    }
    float broadcast_var_6 = -CUDART_INF_F;
    *(float4*)(part_max + 0) = make_float4(broadcast_var_6, broadcast_var_6, broadcast_var_6, broadcast_var_6);
    excess[0] = 0x0p+0f/*0.000000e+00*/;
    #pragma unroll
    for (int i_23 = 0; i_23 < 4; ++i_23) {
      #pragma unroll
      for (int j_5 = 0; j_5 < 16; ++j_5) {
        part_max[i_23] = max(part_max[i_23], scores[(((((i_23 >> 1) * 32) + ((j_5 >> 1) * 4)) + ((i_23 & 1) * 2)) + (j_5 & 1))]);
      }
      excess[0] = max(excess[0], ((part_max[i_23] * scale) - row_max[i_23]));
    }
  }
  bool condval_1;
  if ((1 <= S)) {
    condval_1 = (__any_sync((uint)4294967295, (bool)1) != 0);
  } else {
    condval_1 = (bool)0;
  }
  bool if_condition_1 = condval_1;
  if (1 <= S) {
    if (if_condition_1) {
      #pragma unroll
      for (int i_24 = 0; i_24 < 64; ++i_24) {
        float condval_2;
        if (((((((i_24 & 31) >> 2) * 8) + ((((int)threadIdx.x) & 3) * 2)) + (i_24 & 1)) <= ((S + 63) & 63))) {
          condval_2 = scores[i_24];
        } else {
          condval_2 = -CUDART_INF_F;
        }
        scores[i_24] = condval_2;
      }
      #pragma unroll
      for (int i_25 = 0; i_25 < 4; ++i_25) {
        tile_max[i_25] = -CUDART_INF_F;
        #pragma unroll
        for (int rv_1 = 0; rv_1 < 16; ++rv_1) {
          tile_max[i_25] = max(tile_max[i_25], scores[(((((i_25 >> 1) * 32) + ((rv_1 & 7) * 4)) + ((i_25 & 1) * 2)) + (rv_1 >> 3))]);
        }
        tile_max[i_25] = tl::AllReduce<tl::MaxOp, 4, 1, 0, tl::NamedBarrier<128>>::run(tile_max[i_25]);
      }
      #pragma unroll
      for (int i_26 = 0; i_26 < 4; ++i_26) {
        float top_1 = (tile_max[i_26] * scale);
        float condval_3;
        if ((0x1p+3f/*8.000000e+00*/ < (top_1 - row_max[i_26]))) {
          condval_3 = top_1;
        } else {
          condval_3 = row_max[i_26];
        }
        float new_max_1 = condval_3;
        rescale[i_26] = exp2f((row_max[i_26] - new_max_1));
        row_max[i_26] = new_max_1;
      }
      float4 __7;
        float4 v__8 = *(float4*)(part_sum + 0);
        float4 v__9 = *(float4*)(rescale + 0);
        __7.x = (v__8.x*v__9.x);
        __7.y = (v__8.y*v__9.y);
        __7.z = (v__8.z*v__9.z);
        __7.w = (v__8.w*v__9.w);
      *(float4*)(part_sum + 0) = __7;
      #pragma unroll
      for (int i_27 = 0; i_27 < 64; ++i_27) {
        float2 __8;
          float2 v__10 = *(float2*)(acc + (i_27 * 2));
          float2 v__11 = make_float2(rescale[(((i_27 >> 5) * 2) + (i_27 & 1))], rescale[(((i_27 >> 5) * 2) + (i_27 & 1))]);
          __8.x = (v__10.x*v__11.x);
          __8.y = (v__10.y*v__11.y);
        *(float2*)(acc + (i_27 * 2)) = __8;
      }
    }
    #pragma unroll
    for (int i_28 = 0; i_28 < 32; ++i_28) {
      float2 __9;
      float2 __10;
        float2 __11;
          float2 v__12 = *(float2*)(scores + (i_28 * 2));
          float2 v__13 = make_float2(scale, scale);
          __11.x = (v__12.x*v__13.x);
          __11.y = (v__12.y*v__13.y);
        float2 v__14 = make_float2(row_max[(((i_28 >> 4) * 2) + (i_28 & 1))], row_max[(((i_28 >> 4) * 2) + (i_28 & 1))]);
        __10.x = (__11.x-v__14.x);
        __10.y = (__11.y-v__14.y);
      __9.x = exp2f(__10.x);
      __9.y = exp2f(__10.y);
      *(float2*)(scores + (i_28 * 2)) = __9;
    }
    #pragma unroll
    for (int i_29 = 0; i_29 < 4; ++i_29) {
      #pragma unroll
      for (int j_6 = 0; j_6 < 16; ++j_6) {
        part_sum[i_29] = (part_sum[i_29] + scores[(((((i_29 >> 1) * 32) + ((j_6 >> 1) * 4)) + ((i_29 & 1) * 2)) + (j_6 & 1))]);
      }
    }
    #pragma unroll
    for (int i_30 = 0; i_30 < 16; ++i_30) {
      uint2 __12;
      float4 v__15 = *(float4*)(scores + (((((i_30 & 3) >> 1) * 32) + ((i_30 >> 2) * 8)) + ((i_30 & 1) * 4)));
      ((half2*)(&__12))[0] = __float22half2_rn(((float2*)(&v__15))[0]);
      ((half2*)(&__12))[1] = __float22half2_rn(((float2*)(&v__15))[1]);
      *(uint2*)(probs + (i_30 * 4)) = __12;
    }
  }
  tl::cp_async_wait<0>();
  __syncthreads();
  if (1 <= S) {
    {
      half_t B_local_3[64];
      for (int ki_3 = 0; ki_3 < 4; ++ki_3) {
        #pragma unroll
        for (int i_31 = 0; i_31 < 8; ++i_31) {
          tl::ptx_ldmatrix_x4_trans((&(((half_t*)V_shared)[((((ki_3 * 2176) + ((((int)threadIdx.x) & 15) * 136)) + (i_31 * 16)) + (((((int)threadIdx.x) & 31) >> 4) * 8))])), (&(B_local_3[(i_31 * 8)])));
        }
        for (int i_32 = 0; i_32 < 2; ++i_32) {
          for (int j_7 = 0; j_7 < 8; ++j_7) {
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + ((i_32 * 64) + (j_7 * 8))), reinterpret_cast<const unsigned*>(probs + ((ki_3 * 16) + (i_32 * 8))), reinterpret_cast<const unsigned*>(B_local_3 + (j_7 * 8)));
            tl::mma_sync<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 16, 8, 16, false, true>(reinterpret_cast<float*>(acc + (((i_32 * 64) + (j_7 * 8)) + 4)), reinterpret_cast<const unsigned*>(probs + ((ki_3 * 16) + (i_32 * 8))), reinterpret_cast<const unsigned*>(B_local_3 + ((j_7 * 8) + 4)));
          }
        }
      }
    }
  }
  #pragma unroll
  for (int i_33 = 0; i_33 < 4; ++i_33) {
    row_sum[i_33] = 0x0p+0f/*0.000000e+00*/;
    row_sum[i_33] = (row_sum[i_33] + part_sum[i_33]);
    row_sum[i_33] = tl::AllReduce<tl::SumOp, 4, 1, 0, tl::NamedBarrier<128>>::run(row_sum[i_33]);
  }
  #pragma unroll
  for (int i_34 = 0; i_34 < 64; ++i_34) {
    float2 __13;
      float2 v__16 = *(float2*)(acc + (i_34 * 2));
      float2 v__17 = make_float2(row_sum[(((i_34 >> 5) * 2) + (i_34 & 1))], row_sum[(((i_34 >> 5) * 2) + (i_34 & 1))]);
      __13.x = (v__16.x/v__17.x);
      __13.y = (v__16.y/v__17.y);
    *(float2*)(acc + (i_34 * 2)) = __13;
  }
  __syncthreads();
  #pragma unroll
  for (int i_35 = 0; i_35 < 64; ++i_35) {
    half_t Out_shared_local_cast[2];
    uint1 __14;
    float2 v__18 = *(float2*)(acc + (i_35 * 2));
    ((half2*)(&__14))[0] = __float22half2_rn(((float2*)(&v__18))[0]);
    *(uint1*)(Out_shared_local_cast + 0) = __14;
    *(uint1*)(((half_t*)Out_shared) + (((((((((int)threadIdx.x) >> 5) * 4352) + ((i_35 >> 5) * 2176)) + ((i_35 & 1) * 1088)) + (((((int)threadIdx.x) & 31) >> 2) * 136)) + (((i_35 & 31) >> 1) * 8)) + ((((int)threadIdx.x) & 3) * 2))) = *(uint1*)(Out_shared_local_cast + 0);
  }
  __syncthreads();
  #pragma unroll
  for (int i_36 = 0; i_36 < 32; ++i_36) {
    if (((((((S + 127) >> 7) * 128) + (i_36 * 4)) + (((int)threadIdx.x) >> 5)) - (((int)blockIdx.x) * 128)) < (S + 128)) {
      *(uint2*)(Out + ((((((((((int64_t)S) + (int64_t)127) >> (int64_t)7) * (int64_t)16384) + (((int64_t)i_36) * (int64_t)512)) + ((((int64_t)((int)blockIdx.y)) * ((int64_t)S)) * (int64_t)128)) + (((int64_t)((int)threadIdx.x)) * (int64_t)4)) - (((int64_t)((int)blockIdx.x)) * (int64_t)16384)) - (int64_t)16384)) = *(uint2*)(((half_t*)Out_shared) + (((i_36 * 544) + ((((int)threadIdx.x) >> 5) * 136)) + ((((int)threadIdx.x) & 31) * 4)));
    }
  }
}

