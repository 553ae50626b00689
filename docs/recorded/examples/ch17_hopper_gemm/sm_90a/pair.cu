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
#include <tl_templates/cuda/cluster.h>
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void hopper_gemm_kernel(__grid_constant__ const CUtensorMap A_desc, __grid_constant__ const CUtensorMap B_desc, __grid_constant__ const CUtensorMap C_desc, int K_vectors, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(384, 1) hopper_gemm_kernel(__grid_constant__ const CUtensorMap A_desc, __grid_constant__ const CUtensorMap B_desc, __grid_constant__ const CUtensorMap C_desc, int K_vectors, int M, int N_vectors) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* A_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* B_shared = ((void*)((char*)buf_dyn_shmem + 65536));
  void* C_shared = ((void*)((char*)buf_dyn_shmem + 196608));
  __shared__ __align__(16) uint64_t full_mem[4];
  auto full = reinterpret_cast<Barrier*>(full_mem);
  __shared__ __align__(16) uint64_t empty_mem[4];
  auto empty = reinterpret_cast<Barrier*>(empty_mem);
  int waves = 0;
  int tile = 0;
  int top = 0;
  int height = 0;
  int n = 0;
  int m = 0;
  float acc[128];
  int tile_1 = 0;
  int top_1 = 0;
  int height_1 = 0;
  int n_1 = 0;
  int m_1 = 0;
  half_t part[64];
  if (tl::tl_shuffle_elect<0>()) {
    tl::prefetch_tma_descriptor(A_desc);
    tl::prefetch_tma_descriptor(B_desc);
    tl::prefetch_tma_descriptor(C_desc);
  }
  if (tl::tl_shuffle_elect<0>()) {
    full[0].init(1);
    full[1].init(1);
    full[2].init(1);
    full[3].init(1);
    empty[0].init(16);
    empty[1].init(16);
    empty[2].init(16);
    empty[3].init(16);
  }
  tl::fence_barrier_init();
  tl::cluster_sync();
  waves = (((((((M + 255) >> 8) * ((N_vectors + 31) >> 5)) + 65) - (((int)blockIdx.x) >> 1)) / 66) + (((((((M + 255) >> 8) * ((N_vectors + 31) >> 5)) + 65) - (((int)blockIdx.x) >> 1)) % 66) >> 31));
  if (256 <= ((int)threadIdx.x)) {
    tl::warpgroup_reg_dealloc<40>();
    if (((int)threadIdx.x) < 288) {
      for (int wave = 0; wave < waves; ++wave) {
        tile = ((wave * 66) + (((int)blockIdx.x) >> 1));
        top = ((tile / (((N_vectors + 31) >> 5) * 8)) * 8);
        height = min(8, (((M + 255) >> 8) - top));
        tile = (tile - (top * ((N_vectors + 31) >> 5)));
        n = (tile / height);
        m = ((((top * 2) + (tile * 2)) + (((int)blockIdx.x) & 1)) - ((n * height) * 2));
        int m0 = (m * 128);
        int n0 = (n * 256);
        for (int k = 0; k < ((K_vectors + 7) >> 3); ++k) {
          empty[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)].wait((((((wave * ((K_vectors + 7) >> 3)) + k) >> 2) + 1) & 1));
          if (tl::tl_shuffle_elect<32>()) {
            full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)].expect_transaction(16384);
            tl::tma_load(A_desc, full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)], (&(((half_t*)A_shared)[((((wave * ((K_vectors + 7) >> 3)) + k) & 3) * 8192)])), (k * 64), m0);
            full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)].expect_transaction(32768);
            if (tl::block_rank_in_cluster() == 0) {
              #pragma unroll
              for (int i = 0; i < 4; ++i) {
                tl::tma_load_multicast(B_desc, full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)], (&(((half_t*)B_shared)[(((((wave * ((K_vectors + 7) >> 3)) + k) & 3) * 16384) + (i * 4096))])), (uint16_t)(3), ((i * 64) + n0), (k * 64));
              }
            } else {
              if (((3 >> tl::block_rank_in_cluster()) & 1) == 0) {
                #pragma unroll
                for (int i_1 = 0; i_1 < 4; ++i_1) {
                  tl::tma_load(B_desc, full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)], (&(((half_t*)B_shared)[(((((wave * ((K_vectors + 7) >> 3)) + k) & 3) * 16384) + (i_1 * 4096))])), ((i_1 * 64) + n0), (k * 64));
                }
              }
            }
            full[(((wave * ((K_vectors + 7) >> 3)) + k) & 3)].arrive();
          }
        }
      }
    }
  } else {
    tl::warpgroup_reg_alloc<232>();
    for (int wave_1 = 0; wave_1 < waves; ++wave_1) {
      for (int k_1 = 0; k_1 < ((K_vectors + 7) >> 3); ++k_1) {
        full[(((wave_1 * ((K_vectors + 7) >> 3)) + k_1) & 3)].wait(((((wave_1 * ((K_vectors + 7) >> 3)) + k_1) & 7) >> 2));
        {
          tl::GmmaDescriptor desc_a;
          tl::GmmaDescriptor desc_b;
          tl::initialize_wgmma_descriptor<1, 1, 64>(desc_a, (&(((half_t*)A_shared)[0])));
          tl::increase_descriptor_offset<int>(desc_a, ((((wave_1 * ((K_vectors + 7) >> 3)) + k_1) & 3) * 16384));
          tl::initialize_wgmma_descriptor<1, 512, 64>(desc_b, (&(((half_t*)B_shared)[0])));
          tl::increase_descriptor_offset<int>(desc_b, ((((wave_1 * ((K_vectors + 7) >> 3)) + k_1) & 3) * 32768));
          tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
          tl::warpgroup_arrive();
          #pragma unroll
          for (int ki = 0; ki < 4; ++ki) {
            tl::wgmma_ss<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 64, 256, 16, false, true, 1, 1>(uint64_t(desc_a + ((((((int)threadIdx.x) >> 7) * 8192) + (ki * 32)) >> 4)), uint64_t(desc_b + ((ki * 2048) >> 4)), ((uint32_t*)(acc + 0)), ((0 < ki) ? 1 : ((k_1 == 0) ? 0 : 1)));
          }
          tl::warpgroup_commit_batch();
          tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
        }
        tl::wait_wgmma<1>();
        if (0 < k_1) {
          if ((((int)threadIdx.x) & 31) < 2) {
            empty[((((wave_1 * ((K_vectors + 7) >> 3)) + k_1) + 3) & 3)].arrive((((int)threadIdx.x) & 31));
          }
        }
      }
      tile_1 = ((wave_1 * 66) + (((int)blockIdx.x) >> 1));
      top_1 = ((tile_1 / (((N_vectors + 31) >> 5) * 8)) * 8);
      height_1 = min(8, (((M + 255) >> 8) - top_1));
      tile_1 = (tile_1 - (top_1 * ((N_vectors + 31) >> 5)));
      n_1 = (tile_1 / height_1);
      m_1 = ((((top_1 * 2) + (tile_1 * 2)) + (((int)blockIdx.x) & 1)) - ((n_1 * height_1) * 2));
      int m0_1 = (m_1 * 128);
      int n0_1 = (n_1 * 256);
      tl::wait_wgmma<0>();
      tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 128);
      if ((((int)threadIdx.x) & 31) < 2) {
        empty[((((wave_1 + 1) * ((K_vectors + 7) >> 3)) + 3) & 3)].arrive((((int)threadIdx.x) & 31));
      }
      #pragma unroll
      for (int i_2 = 0; i_2 < 16; ++i_2) {
        uint2 __1;
        float4 v_ = *(float4*)(acc + (i_2 * 4));
        ((half2*)(&__1))[0] = __float22half2_rn(((float2*)(&v_))[0]);
        ((half2*)(&__1))[1] = __float22half2_rn(((float2*)(&v_))[1]);
        *(uint2*)(part + (i_2 * 4)) = __1;
      }
      tl::tma_store_wait<0, true>();
      tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
      #pragma unroll
      for (int i_3 = 0; i_3 < 8; ++i_3) {
        tl::ptx_stmatrix_m8n8_x4((&(((half_t*)C_shared)[((((((((((int)threadIdx.x) >> 7) * 8192) + ((i_3 >> 2) * 4096)) + (((((int)threadIdx.x) & 127) >> 5) * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + ((i_3 & 3) >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_3 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), __pack_half2(part[(i_3 * 8)], part[((i_3 * 8) + 1)]), __pack_half2(part[((i_3 * 8) + 2)], part[((i_3 * 8) + 3)]), __pack_half2(part[((i_3 * 8) + 4)], part[((i_3 * 8) + 5)]), __pack_half2(part[((i_3 * 8) + 6)], part[((i_3 * 8) + 7)]));
      }
      tl::fence_proxy_async();
      tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
      if (tl::tl_shuffle_elect<128>()) {
        #pragma unroll
        for (int i_4 = 0; i_4 < 2; ++i_4) {
          tl::tma_store(C_desc, (&(((half_t*)C_shared)[(((((int)threadIdx.x) >> 7) * 8192) + (i_4 * 4096))])), ((i_4 * 64) + n0_1), (((((int)threadIdx.x) >> 7) * 64) + m0_1));
        }
        tl::tma_store_arrive();
      }
      #pragma unroll
      for (int i_5 = 0; i_5 < 16; ++i_5) {
        uint2 __2;
        float4 v__1 = *(float4*)(acc + ((i_5 * 4) + 64));
        ((half2*)(&__2))[0] = __float22half2_rn(((float2*)(&v__1))[0]);
        ((half2*)(&__2))[1] = __float22half2_rn(((float2*)(&v__1))[1]);
        *(uint2*)(part + (i_5 * 4)) = __2;
      }
      tl::tma_store_wait<0, true>();
      tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
      #pragma unroll
      for (int i_6 = 0; i_6 < 8; ++i_6) {
        tl::ptx_stmatrix_m8n8_x4((&(((half_t*)C_shared)[((((((((((int)threadIdx.x) >> 7) * 8192) + ((i_6 >> 2) * 4096)) + (((((int)threadIdx.x) & 127) >> 5) * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + ((i_6 & 3) >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_6 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), __pack_half2(part[(i_6 * 8)], part[((i_6 * 8) + 1)]), __pack_half2(part[((i_6 * 8) + 2)], part[((i_6 * 8) + 3)]), __pack_half2(part[((i_6 * 8) + 4)], part[((i_6 * 8) + 5)]), __pack_half2(part[((i_6 * 8) + 6)], part[((i_6 * 8) + 7)]));
      }
      tl::fence_proxy_async();
      tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
      if (tl::tl_shuffle_elect<128>()) {
        #pragma unroll
        for (int i_7 = 0; i_7 < 2; ++i_7) {
          tl::tma_store(C_desc, (&(((half_t*)C_shared)[(((((int)threadIdx.x) >> 7) * 8192) + (i_7 * 4096))])), (((i_7 * 64) + n0_1) + 128), (((((int)threadIdx.x) >> 7) * 64) + m0_1));
        }
        tl::tma_store_arrive();
      }
    }
    tl::tma_store_wait<0, true>();
  }
  tl::cluster_sync();
}

