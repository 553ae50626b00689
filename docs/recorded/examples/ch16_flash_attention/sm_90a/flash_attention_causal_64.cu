#if defined(_MSC_VER) && !defined(__clang__) && _MSC_VER < 1940
#define _tl_orig_alignas alignas
#define alignas(N) _tl_orig_alignas((N) <= 64 ? (N) : 64)
#include <cuda.h>
#undef alignas
#define alignas _tl_orig_alignas
#endif
#include <tl_templates/cuda/instruction/wgmma.h>
#include <tl_templates/cuda/intrin.h>
#include <tl_templates/cuda/barrier.h>
#include <tl_templates/cuda/copy_sm90.h>
#include <math_constants.h>
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void flash_attention_kernel(__grid_constant__ const CUtensorMap K_desc, __grid_constant__ const CUtensorMap Out_desc, __grid_constant__ const CUtensorMap Q_desc, __grid_constant__ const CUtensorMap V_desc, int S, int heads, float scale);
extern "C" __global__ void __launch_bounds__(384, 1) flash_attention_kernel(__grid_constant__ const CUtensorMap K_desc, __grid_constant__ const CUtensorMap Out_desc, __grid_constant__ const CUtensorMap Q_desc, __grid_constant__ const CUtensorMap V_desc, int S, int heads, float scale) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* Out_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* queries = ((void*)((char*)buf_dyn_shmem + 0));
  void* K_shared = ((void*)((char*)buf_dyn_shmem + 16384));
  void* V_shared = ((void*)((char*)buf_dyn_shmem + 49152));
  __shared__ __align__(16) uint64_t mbarrier_mem[9];
  auto mbarrier = reinterpret_cast<Barrier*>(mbarrier_mem);
  float acc[32];
  float part_sum[2];
  float row_max[2];
  float row_sum[2];
  float scores[64];
  float part_max[2];
  float excess[1];
  float tile_max[2];
  float rescale[2];
  bfloat16_t probs[64];
  if (tl::tl_shuffle_elect<0>()) {
    tl::prefetch_tma_descriptor(Q_desc);
    tl::prefetch_tma_descriptor(K_desc);
    tl::prefetch_tma_descriptor(V_desc);
    tl::prefetch_tma_descriptor(Out_desc);
  }
  if (tl::tl_shuffle_elect<0>()) {
    mbarrier[0].init(1);
    mbarrier[1].init(1);
    mbarrier[2].init(1);
    mbarrier[3].init(1);
    mbarrier[4].init(256);
    mbarrier[5].init(256);
    mbarrier[6].init(256);
    mbarrier[7].init(256);
    mbarrier[8].init(1);
  }
  tl::fence_barrier_init();
  __syncthreads();
  if (tl::tl_shuffle_elect<384>()) {
    mbarrier[8].arrive_and_expect_tx(16384);
    tl::tma_load(Q_desc, mbarrier[8], (&(((bfloat16_t*)queries)[0])), 0, (((((S + 127) >> 7) * 128) - (((int)blockIdx.x) * 128)) - 128), ((int)blockIdx.y));
  }
  __syncthreads();
  if (((int)threadIdx.x) < 128) {
    tl::warpgroup_reg_dealloc<24>();
    if (((int)threadIdx.x) < 32) {
      for (int n = 0; n < (((S + 127) >> 7) - ((int)blockIdx.x)); ++n) {
        mbarrier[((n & 1) + 4)].wait((((n & 3) >> 1) ^ 1));
        if (tl::tl_shuffle_elect<32>()) {
          mbarrier[(n & 1)].arrive_and_expect_tx(16384);
          tl::tma_load(K_desc, mbarrier[(n & 1)], (&(((bfloat16_t*)K_shared)[((n & 1) * 8192)])), 0, (n * 128), ((int)blockIdx.y));
        }
        mbarrier[((n & 1) + 6)].wait((((n & 3) >> 1) ^ 1));
        if (tl::tl_shuffle_elect<32>()) {
          mbarrier[((n & 1) + 2)].arrive_and_expect_tx(16384);
          tl::tma_load(V_desc, mbarrier[((n & 1) + 2)], (&(((bfloat16_t*)V_shared)[((n & 1) * 8192)])), 0, (n * 128), ((int)blockIdx.y));
        }
      }
    }
  } else {
    tl::warpgroup_reg_alloc<240>();
    #pragma unroll
    for (int i = 0; i < 8; ++i) {
      float broadcast_var = 0x0p+0f/*0.000000e+00*/;
      *(float4*)(acc + (i * 4)) = make_float4(broadcast_var, broadcast_var, broadcast_var, broadcast_var);
    }
    float broadcast_var_1 = 0x0p+0f/*0.000000e+00*/;
    *(float2*)(part_sum + 0) = make_float2(broadcast_var_1, broadcast_var_1);
    float broadcast_var_2 = -CUDART_INF_F;
    *(float2*)(row_max + 0) = make_float2(broadcast_var_2, broadcast_var_2);
    for (int n_1 = 0; n_1 < (((S + 127) >> 7) - ((int)blockIdx.x)); ++n_1) {
      if (n_1 == 0) {
        mbarrier[8].wait(0);
      }
      mbarrier[(n_1 & 1)].wait(((n_1 & 3) >> 1));
      {
        tl::GmmaDescriptor desc_a;
        tl::GmmaDescriptor desc_b;
        tl::initialize_wgmma_descriptor<1, 1, 64>(desc_a, (&(((bfloat16_t*)queries)[0])));
        tl::initialize_wgmma_descriptor<1, 1, 64>(desc_b, (&(((bfloat16_t*)K_shared)[0])));
        tl::increase_descriptor_offset<int>(desc_b, ((n_1 & 1) * 16384));
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(scores + 0), 128);
        tl::warpgroup_arrive();
        #pragma unroll
        for (int ki = 0; ki < 4; ++ki) {
          tl::wgmma_ss<tl::DataType::kBFloat16, tl::DataType::kBFloat16, tl::DataType::kFloat32, 64, 128, 16, false, false, 1, 1>(uint64_t(desc_a + ((((((((int)threadIdx.x) >> 7) + 1) & 1) * 8192) + (ki * 32)) >> 4)), uint64_t(desc_b + ((ki * 32) >> 4)), ((uint32_t*)(scores + 0)), ((0 < ki) ? 1 : 0));
        }
        tl::warpgroup_commit_batch();
        tl::warpgroup_wait<0>();
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(scores + 0), 128);
      }
      mbarrier[((n_1 & 1) + 4)].arrive();
      float broadcast_var_3 = -CUDART_INF_F;
      *(float2*)(part_max + 0) = make_float2(broadcast_var_3, broadcast_var_3);
      excess[0] = 0x0p+0f/*0.000000e+00*/;
      #pragma unroll
      for (int i_1 = 0; i_1 < 2; ++i_1) {
        #pragma unroll
        for (int j = 0; j < 32; ++j) {
          part_max[i_1] = max(part_max[i_1], scores[((((j >> 1) * 4) + (i_1 * 2)) + (j & 1))]);
        }
        excess[0] = max(excess[0], ((part_max[i_1] * scale) - row_max[i_1]));
      }
      bool if_condition = (__any_sync((uint)4294967295, ((((((S + 127) >> 7) - ((int)blockIdx.x)) - n_1) < 2) || (0x1p+3f/*8.000000e+00*/ < excess[0]))) != 0);
      if (if_condition) {
        if (((((S + 127) >> 7) - ((int)blockIdx.x)) - n_1) < 2) {
          #pragma unroll
          for (int i_2 = 0; i_2 < 64; ++i_2) {
            float condval;
            if ((((((((((i_2 >> 2) * 8) + ((((int)threadIdx.x) & 3) * 2)) + (i_2 & 1)) + 192) - ((((int)threadIdx.x) & 31) >> 2)) - (((i_2 & 3) >> 1) * 8)) - ((((int)threadIdx.x) >> 5) * 16)) <= (((((S + 127) >> 7) * 128) - (((int)blockIdx.x) * 128)) - (n_1 * 128)))) {
              condval = scores[i_2];
            } else {
              condval = -CUDART_INF_F;
            }
            scores[i_2] = condval;
          }
        }
        #pragma unroll
        for (int i_3 = 0; i_3 < 2; ++i_3) {
          tile_max[i_3] = -CUDART_INF_F;
          #pragma unroll
          for (int rv = 0; rv < 32; ++rv) {
            tile_max[i_3] = max(tile_max[i_3], scores[((((rv & 15) * 4) + (i_3 * 2)) + (rv >> 4))]);
          }
          tile_max[i_3] = tl::AllReduce<tl::MaxOp, 4, 1, 128, tl::NamedBarrier<256>>::run(tile_max[i_3]);
        }
        #pragma unroll
        for (int i_4 = 0; i_4 < 2; ++i_4) {
          float top = (tile_max[i_4] * scale);
          float condval_1;
          if ((0x1p+3f/*8.000000e+00*/ < (top - row_max[i_4]))) {
            condval_1 = top;
          } else {
            condval_1 = row_max[i_4];
          }
          float new_max = condval_1;
          rescale[i_4] = exp2f((row_max[i_4] - new_max));
          row_max[i_4] = new_max;
        }
        float2 __1;
          float2 v_ = *(float2*)(part_sum + 0);
          float2 v__1 = *(float2*)(rescale + 0);
          __1.x = (v_.x*v__1.x);
          __1.y = (v_.y*v__1.y);
        *(float2*)(part_sum + 0) = __1;
        #pragma unroll
        for (int i_5 = 0; i_5 < 16; ++i_5) {
          float2 __2;
            float2 v__2 = *(float2*)(acc + (i_5 * 2));
            float2 v__3 = make_float2(rescale[(i_5 & 1)], rescale[(i_5 & 1)]);
            __2.x = (v__2.x*v__3.x);
            __2.y = (v__2.y*v__3.y);
          *(float2*)(acc + (i_5 * 2)) = __2;
        }
      }
      #pragma unroll
      for (int i_6 = 0; i_6 < 32; ++i_6) {
        float2 __3;
        float2 __4;
          float2 __5;
            float2 v__4 = *(float2*)(scores + (i_6 * 2));
            float2 v__5 = make_float2(scale, scale);
            __5.x = (v__4.x*v__5.x);
            __5.y = (v__4.y*v__5.y);
          float2 v__6 = make_float2(row_max[(i_6 & 1)], row_max[(i_6 & 1)]);
          __4.x = (__5.x-v__6.x);
          __4.y = (__5.y-v__6.y);
        __3.x = exp2f(__4.x);
        __3.y = exp2f(__4.y);
        *(float2*)(scores + (i_6 * 2)) = __3;
      }
      #pragma unroll
      for (int i_7 = 0; i_7 < 2; ++i_7) {
        #pragma unroll
        for (int j_1 = 0; j_1 < 32; ++j_1) {
          part_sum[i_7] = (part_sum[i_7] + scores[((((j_1 >> 1) * 4) + (i_7 * 2)) + (j_1 & 1))]);
        }
      }
      #pragma unroll
      for (int i_8 = 0; i_8 < 16; ++i_8) {
        uint2 __6;
        float4 v__7 = *(float4*)(scores + (i_8 * 4));
        (reinterpret_cast<__nv_bfloat162*>(&__6))[0] = __float22bfloat162_rn(((float2*)(&v__7))[0]);
        (reinterpret_cast<__nv_bfloat162*>(&__6))[1] = __float22bfloat162_rn(((float2*)(&v__7))[1]);
        *(uint2*)(probs + (i_8 * 4)) = __6;
      }
      mbarrier[((n_1 & 1) + 2)].wait(((n_1 & 3) >> 1));
      {
        tl::GmmaDescriptor desc_b_1;
        tl::initialize_wgmma_descriptor<1, 0, 64>(desc_b_1, (&(((bfloat16_t*)V_shared)[0])));
        tl::increase_descriptor_offset<int>(desc_b_1, ((n_1 & 1) * 16384));
        tl::warpgroup_fence_operand(reinterpret_cast<uint32_t*>(probs + 0), 32);
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 64);
        tl::warpgroup_arrive();
        #pragma unroll
        for (int ki_1 = 0; ki_1 < 8; ++ki_1) {
          tl::wgmma_rs<tl::DataType::kBFloat16, tl::DataType::kBFloat16, tl::DataType::kFloat32, 64, 64, 16, false, true, 1, 1>(reinterpret_cast<const uint32_t*>(probs + (ki_1 * 8)), uint64_t(desc_b_1 + ((ki_1 * 2048) >> 4)), reinterpret_cast<uint32_t*>(acc + 0), 1);
        }
        tl::warpgroup_commit_batch();
        tl::warpgroup_wait<0>();
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 64);
        tl::warpgroup_fence_operand(reinterpret_cast<uint32_t*>(probs + 0), 32);
      }
      mbarrier[((n_1 & 1) + 6)].arrive();
    }
    #pragma unroll
    for (int i_9 = 0; i_9 < 2; ++i_9) {
      row_sum[i_9] = 0x0p+0f/*0.000000e+00*/;
      row_sum[i_9] = (row_sum[i_9] + part_sum[i_9]);
      row_sum[i_9] = tl::AllReduce<tl::SumOp, 4, 1, 128, tl::NamedBarrier<256>>::run(row_sum[i_9]);
    }
    #pragma unroll
    for (int i_10 = 0; i_10 < 16; ++i_10) {
      float2 __7;
        float2 v__8 = *(float2*)(acc + (i_10 * 2));
        float2 v__9 = make_float2(row_sum[(i_10 & 1)], row_sum[(i_10 & 1)]);
        __7.x = (v__8.x/v__9.x);
        __7.y = (v__8.y/v__9.y);
      *(float2*)(acc + (i_10 * 2)) = __7;
    }
    tl::__sync_thread_partial(3, 256);
    #pragma unroll
    for (int i_11 = 0; i_11 < 4; ++i_11) {
      tl::ptx_stmatrix_m8n8_x4((&(((bfloat16_t*)Out_shared)[(((((((((int)threadIdx.x) >> 5) * 1024) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + (i_11 >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_11 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8)) - 4096)])), __pack_half2(((bfloat16_t)acc[(i_11 * 8)]), ((bfloat16_t)acc[((i_11 * 8) + 1)])), __pack_half2(((bfloat16_t)acc[((i_11 * 8) + 2)]), ((bfloat16_t)acc[((i_11 * 8) + 3)])), __pack_half2(((bfloat16_t)acc[((i_11 * 8) + 4)]), ((bfloat16_t)acc[((i_11 * 8) + 5)])), __pack_half2(((bfloat16_t)acc[((i_11 * 8) + 6)]), ((bfloat16_t)acc[((i_11 * 8) + 7)])));
    }
    tl::__sync_thread_partial(3, 256);
    if (tl::tl_shuffle_elect<256>()) {
      tl::fence_proxy_async();
      tl::tma_store(Out_desc, (&(((bfloat16_t*)Out_shared)[0])), 0, (((((S + 127) >> 7) * 128) - (((int)blockIdx.x) * 128)) - 128), ((int)blockIdx.y));
      tl::tma_store_arrive();
      tl::tma_store_wait<0, true>();
    }
  }
}

