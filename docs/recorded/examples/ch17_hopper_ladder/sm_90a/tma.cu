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
#include <tl_templates/cuda/reduce.h>
#include <tl_templates/cuda/scan.h>
#include <tl_templates/cuda/ldsm.h>
#include <tl_templates/cuda/threadblock_swizzle.h>
#include <tl_templates/cuda/debug.h>
#ifdef ENABLE_BF16
#include <tl_templates/cuda/cuda_bf16_fallbacks.cuh>
#endif

extern "C" __global__ void gemm_kernel(__grid_constant__ const CUtensorMap A_desc, __grid_constant__ const CUtensorMap B_desc, __grid_constant__ const CUtensorMap C_desc);
extern "C" __global__ void __launch_bounds__(256, 1) gemm_kernel(__grid_constant__ const CUtensorMap A_desc, __grid_constant__ const CUtensorMap B_desc, __grid_constant__ const CUtensorMap C_desc) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* C_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* ring_A = ((void*)((char*)buf_dyn_shmem + 65536));
  void* ring_B = ((void*)((char*)buf_dyn_shmem + 114688));
  __shared__ __align__(16) uint64_t ring_full_mem[3];
  auto ring_full = reinterpret_cast<Barrier*>(ring_full_mem);
  __shared__ __align__(16) uint64_t ring_empty_mem[3];
  auto ring_empty = reinterpret_cast<Barrier*>(ring_empty_mem);
  float acc[128];
  half_t part[128];
  if (tl::tl_shuffle_elect<0>()) {
    tl::prefetch_tma_descriptor(A_desc);
    tl::prefetch_tma_descriptor(B_desc);
    tl::prefetch_tma_descriptor(C_desc);
  }
  if (tl::tl_shuffle_elect<0>()) {
    ring_full[0].init(1);
    ring_full[1].init(1);
    ring_full[2].init(1);
    ring_empty[0].init(8);
    ring_empty[1].init(8);
    ring_empty[2].init(8);
  }
  tl::fence_barrier_init();
  __syncthreads();
  if (((int)threadIdx.x) < 32) {
    if (tl::tl_shuffle_elect<32>()) {
      for (int it = 0; it < 2; ++it) {
        ring_full[it].expect_transaction(16384);
        tl::tma_load(A_desc, ring_full[it], (&(((half_t*)ring_A)[(it * 8192)])), (it * 64), (((((int)blockIdx.x) >> 8) * 2048) + ((((int)blockIdx.x) & 15) * 128)));
        ring_full[it].arrive_and_expect_tx(32768);
        #pragma unroll
        for (int i = 0; i < 4; ++i) {
          tl::tma_load(B_desc, ring_full[it], (&(((half_t*)ring_B)[((it * 16384) + (i * 4096))])), ((((((int)blockIdx.x) & 255) >> 4) * 256) + (i * 64)), (it * 64));
        }
      }
    }
  }
  for (int it_1 = 0; it_1 < 64; ++it_1) {
    if ((((int)threadIdx.x) < 32) && (it_1 < 62)) {
      if (tl::tl_shuffle_elect<32>()) {
        ring_full[((it_1 + 2) % 3)].expect_transaction(16384);
        tl::tma_load(A_desc, ring_full[((it_1 + 2) % 3)], (&(((half_t*)ring_A)[(((it_1 + 2) % 3) * 8192)])), ((it_1 * 64) + 128), (((((int)blockIdx.x) >> 8) * 2048) + ((((int)blockIdx.x) & 15) * 128)));
        ring_full[((it_1 + 2) % 3)].arrive_and_expect_tx(32768);
        #pragma unroll
        for (int i_1 = 0; i_1 < 4; ++i_1) {
          tl::tma_load(B_desc, ring_full[((it_1 + 2) % 3)], (&(((half_t*)ring_B)[((((it_1 + 2) % 3) * 16384) + (i_1 * 4096))])), ((((((int)blockIdx.x) & 255) >> 4) * 256) + (i_1 * 64)), ((it_1 * 64) + 128));
        }
      }
    }
    ring_full[(it_1 % 3)].wait(((it_1 % 6) / 3));
    {
      tl::GmmaDescriptor desc_a;
      tl::GmmaDescriptor desc_b;
      tl::initialize_wgmma_descriptor<1, 1, 64>(desc_a, (&(((half_t*)ring_A)[0])));
      tl::increase_descriptor_offset<int>(desc_a, ((it_1 % 3) * 16384));
      tl::initialize_wgmma_descriptor<1, 512, 64>(desc_b, (&(((half_t*)ring_B)[0])));
      tl::increase_descriptor_offset<int>(desc_b, ((it_1 % 3) * 32768));
      tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
      tl::warpgroup_arrive();
      #pragma unroll
      for (int ki = 0; ki < 4; ++ki) {
        tl::wgmma_ss<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 64, 256, 16, false, true, 1, 1>(uint64_t(desc_a + ((((((int)threadIdx.x) >> 7) * 8192) + (ki * 32)) >> 4)), uint64_t(desc_b + ((ki * 2048) >> 4)), ((uint32_t*)(acc + 0)), ((0 < ki) ? 1 : ((it_1 == 0) ? 0 : 1)));
      }
      tl::warpgroup_commit_batch();
      tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
    }
    tl::wait_wgmma<0>();
    __syncthreads();
  }
  tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 128);
  #pragma unroll
  for (int i_2 = 0; i_2 < 32; ++i_2) {
    uint2 __1;
    float4 v_ = *(float4*)(acc + (i_2 * 4));
    ((half2*)(&__1))[0] = __float22half2_rn(((float2*)(&v_))[0]);
    ((half2*)(&__1))[1] = __float22half2_rn(((float2*)(&v_))[1]);
    *(uint2*)(part + (i_2 * 4)) = __1;
  }
  tl::tma_store_wait<0, true>();
  tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
  #pragma unroll
  for (int i_3 = 0; i_3 < 16; ++i_3) {
    tl::ptx_stmatrix_m8n8_x4((&(((half_t*)C_shared)[((((((((((int)threadIdx.x) >> 7) * 16384) + ((i_3 >> 2) * 4096)) + (((((int)threadIdx.x) & 127) >> 5) * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + ((i_3 & 3) >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_3 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8))])), __pack_half2(part[(i_3 * 8)], part[((i_3 * 8) + 1)]), __pack_half2(part[((i_3 * 8) + 2)], part[((i_3 * 8) + 3)]), __pack_half2(part[((i_3 * 8) + 4)], part[((i_3 * 8) + 5)]), __pack_half2(part[((i_3 * 8) + 6)], part[((i_3 * 8) + 7)]));
  }
  tl::fence_proxy_async();
  tl::__sync_thread_partial(((((int)threadIdx.x) >> 7) + 1), 128);
  if (tl::tl_shuffle_elect<128>()) {
    #pragma unroll
    for (int i_4 = 0; i_4 < 4; ++i_4) {
      tl::tma_store(C_desc, (&(((half_t*)C_shared)[(((((int)threadIdx.x) >> 7) * 16384) + (i_4 * 4096))])), ((((((int)blockIdx.x) & 255) >> 4) * 256) + (i_4 * 64)), ((((((int)blockIdx.x) >> 8) * 2048) + ((((int)blockIdx.x) & 15) * 128)) + ((((int)threadIdx.x) >> 7) * 64)));
    }
    tl::tma_store_arrive();
  }
  tl::tma_store_wait<0, true>();
}

