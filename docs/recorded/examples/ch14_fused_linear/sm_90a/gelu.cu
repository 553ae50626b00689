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

extern "C" __global__ void fused_linear_kernel(const half_t* __restrict__ Bias, __grid_constant__ const CUtensorMap W_desc, __grid_constant__ const CUtensorMap X_desc, __grid_constant__ const CUtensorMap Y_desc, int K_vectors, int M, int N_vectors);
extern "C" __global__ void __launch_bounds__(384, 1) fused_linear_kernel(const half_t* __restrict__ Bias, __grid_constant__ const CUtensorMap W_desc, __grid_constant__ const CUtensorMap X_desc, __grid_constant__ const CUtensorMap Y_desc, int K_vectors, int M, int N_vectors) {
  extern __shared__ __align__(1024) uchar buf_dyn_shmem[];
  void* W_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* Y_shared = ((void*)((char*)buf_dyn_shmem + 0));
  void* X_shared = ((void*)((char*)buf_dyn_shmem + 131072));
  __shared__ __align__(16) uint64_t mbarrier_mem[8];
  auto mbarrier = reinterpret_cast<Barrier*>(mbarrier_mem);
  float acc[128];
  if (tl::tl_shuffle_elect<0>()) {
    tl::prefetch_tma_descriptor(X_desc);
    tl::prefetch_tma_descriptor(W_desc);
    tl::prefetch_tma_descriptor(Y_desc);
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
  }
  tl::fence_barrier_init();
  __syncthreads();
  const dim3 blockIdx = tl::rasterization2DRow<8>();
  if (((int)threadIdx.x) < 128) {
    tl::warpgroup_reg_dealloc<24>();
    if (((int)threadIdx.x) < 32) {
      for (int k = 0; k < ((K_vectors + 7) >> 3); ++k) {
        mbarrier[((k & 3) + 4)].wait((((k & 7) >> 2) ^ 1));
        if (tl::tl_shuffle_elect<32>()) {
          mbarrier[(k & 3)].expect_transaction(16384);
          tl::tma_load(X_desc, mbarrier[(k & 3)], (&(((half_t*)X_shared)[((k & 3) * 8192)])), (k * 64), (((int)blockIdx.y) * 128));
          mbarrier[(k & 3)].arrive_and_expect_tx(32768);
          tl::tma_load(W_desc, mbarrier[(k & 3)], (&(((half_t*)W_shared)[((k & 3) * 16384)])), (k * 64), (((int)blockIdx.x) * 256));
        }
      }
    }
  } else {
    tl::warpgroup_reg_alloc<240>();
    #pragma unroll
    for (int i = 0; i < 64; ++i) {
      half_t Bias_local_cast[2];
      half_t broadcast_var = half_t(0x0p+0f/*0.000000e+00*/);
      uint1 condval;
      if (((((((int)blockIdx.x) * 32) + (i >> 1)) - N_vectors) < 0)) {
        condval = *(uint1*)(Bias + (((((int64_t)((int)blockIdx.x)) * (int64_t)256) + ((((int64_t)i) >> (int64_t)1) * (int64_t)8)) + ((((int64_t)((int)threadIdx.x)) & (int64_t)3) * (int64_t)2)));
      } else {
        condval = make_uint1(__pack_half2(broadcast_var, broadcast_var));
      }
      *(uint1*)(Bias_local_cast + 0) = condval;
      float2 __1;
      uint1 v_ = *(uint1*)(Bias_local_cast + 0);
      ((float2*)(&__1))[0] = __half22float2(((half2*)(&v_))[0]);
      *(float2*)(acc + (i * 2)) = __1;
    }
    for (int k_1 = 0; k_1 < ((K_vectors + 7) >> 3); ++k_1) {
      mbarrier[(k_1 & 3)].wait(((k_1 & 7) >> 2));
      {
        tl::GmmaDescriptor desc_a;
        tl::GmmaDescriptor desc_b;
        tl::initialize_wgmma_descriptor<1, 1, 64>(desc_a, (&(((half_t*)X_shared)[0])));
        tl::increase_descriptor_offset<int>(desc_a, ((k_1 & 3) * 16384));
        tl::initialize_wgmma_descriptor<1, 1, 64>(desc_b, (&(((half_t*)W_shared)[0])));
        tl::increase_descriptor_offset<int>(desc_b, ((k_1 & 3) * 32768));
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
        tl::warpgroup_arrive();
        #pragma unroll
        for (int ki = 0; ki < 4; ++ki) {
          tl::wgmma_ss<tl::DataType::kFloat16, tl::DataType::kFloat16, tl::DataType::kFloat32, 64, 256, 16, false, false, 1, 1>(uint64_t(desc_a + ((((((((int)threadIdx.x) >> 7) + 1) & 1) * 8192) + (ki * 32)) >> 4)), uint64_t(desc_b + ((ki * 32) >> 4)), ((uint32_t*)(acc + 0)), 1);
        }
        tl::warpgroup_commit_batch();
        tl::warpgroup_wait<0>();
        tl::warpgroup_fence_operand(reinterpret_cast<float*>(acc + 0), 256);
      }
      mbarrier[((k_1 & 3) + 4)].arrive();
    }
    #pragma unroll
    for (int i_1 = 0; i_1 < 32; ++i_1) {
      float broadcast_var_1 = 0x1p-1f/*5.000000e-01*/;
      float broadcast_var_2 = 0x1p+0f/*1.000000e+00*/;
      float broadcast_var_3 = 0x1.9884533d43651p-1f/*7.978846e-01*/;
      float broadcast_var_4 = 0x1.6e4e26d4801f7p-5f/*4.471500e-02*/;
      float4 __2;
        float4 __3;
          float4 v__1 = make_float4(broadcast_var_1, broadcast_var_1, broadcast_var_1, broadcast_var_1);
          float4 v__2 = *(float4*)(acc + (i_1 * 4));
          __3.x = (v__1.x*v__2.x);
          __3.y = (v__1.y*v__2.y);
          __3.z = (v__1.z*v__2.z);
          __3.w = (v__1.w*v__2.w);
        float4 __4;
          float4 v__3 = make_float4(broadcast_var_2, broadcast_var_2, broadcast_var_2, broadcast_var_2);
          float4 __5;
          float4 __6;
            float4 v__4 = make_float4(broadcast_var_3, broadcast_var_3, broadcast_var_3, broadcast_var_3);
            float4 __7;
              float4 v__5 = *(float4*)(acc + (i_1 * 4));
              float4 __8;
                float4 __9;
                  float4 __10;
                    float4 v__6 = make_float4(broadcast_var_4, broadcast_var_4, broadcast_var_4, broadcast_var_4);
                    __10.x = (v__6.x*v__5.x);
                    __10.y = (v__6.y*v__5.y);
                    __10.z = (v__6.z*v__5.z);
                    __10.w = (v__6.w*v__5.w);
                  __9.x = (__10.x*v__5.x);
                  __9.y = (__10.y*v__5.y);
                  __9.z = (__10.z*v__5.z);
                  __9.w = (__10.w*v__5.w);
                __8.x = (__9.x*v__5.x);
                __8.y = (__9.y*v__5.y);
                __8.z = (__9.z*v__5.z);
                __8.w = (__9.w*v__5.w);
              __7.x = (v__5.x+__8.x);
              __7.y = (v__5.y+__8.y);
              __7.z = (v__5.z+__8.z);
              __7.w = (v__5.w+__8.w);
            __6.x = (v__4.x*__7.x);
            __6.y = (v__4.y*__7.y);
            __6.z = (v__4.z*__7.z);
            __6.w = (v__4.w*__7.w);
          __5.x = tanhf(__6.x);
          __5.y = tanhf(__6.y);
          __5.z = tanhf(__6.z);
          __5.w = tanhf(__6.w);
          __4.x = (v__3.x+__5.x);
          __4.y = (v__3.y+__5.y);
          __4.z = (v__3.z+__5.z);
          __4.w = (v__3.w+__5.w);
        __2.x = (__3.x*__4.x);
        __2.y = (__3.y*__4.y);
        __2.z = (__3.z*__4.z);
        __2.w = (__3.w*__4.w);
      *(float4*)(acc + (i_1 * 4)) = __2;
    }
    tl::__sync_thread_partial(3, 256);
    #pragma unroll
    for (int i_2 = 0; i_2 < 16; ++i_2) {
      tl::ptx_stmatrix_m8n8_x4((&(((half_t*)Y_shared)[((((((((i_2 >> 2) * 8192) + ((((int)threadIdx.x) >> 5) * 1024)) + ((((int)threadIdx.x) & 15) * 64)) + (((((((int)threadIdx.x) & 7) >> 2) + ((i_2 & 3) >> 1)) & 1) * 32)) + (((((((int)threadIdx.x) & 3) >> 1) + (i_2 & 1)) & 1) * 16)) + (((((((int)threadIdx.x) & 31) >> 4) + (((int)threadIdx.x) & 1)) & 1) * 8)) - 4096)])), __pack_half2(((half_t)acc[(i_2 * 8)]), ((half_t)acc[((i_2 * 8) + 1)])), __pack_half2(((half_t)acc[((i_2 * 8) + 2)]), ((half_t)acc[((i_2 * 8) + 3)])), __pack_half2(((half_t)acc[((i_2 * 8) + 4)]), ((half_t)acc[((i_2 * 8) + 5)])), __pack_half2(((half_t)acc[((i_2 * 8) + 6)]), ((half_t)acc[((i_2 * 8) + 7)])));
    }
    tl::__sync_thread_partial(3, 256);
    if (tl::tl_shuffle_elect<256>()) {
      tl::fence_proxy_async();
      #pragma unroll
      for (int i_3 = 0; i_3 < 4; ++i_3) {
        tl::tma_store(Y_desc, (&(((half_t*)Y_shared)[(i_3 * 8192)])), ((((int)blockIdx.x) * 256) + (i_3 * 64)), (((int)blockIdx.y) * 128));
      }
      tl::tma_store_arrive();
      tl::tma_store_wait<0, true>();
    }
  }
}

