# Chapter 16: from the plain FlashAttention kernel to the finished one, for sm_80.

tiled:
  program: tiled_attention

mask:
  change: |2
     import torch
    +from torch.nn.functional import scaled_dot_product_attention

     FULL_ROW = T.GemmWarpPolicy.FullRow
    +NEG_INF = -T.infinity("float32")

    @@
         D: int = 128,
    +    causal: bool = False,
         block_M: int = 128,
    @@
                     T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=policy)
    +                if causal:
    +                    for i, j in T.Parallel(block_M, block_N):
    +                        visible = n0 + j <= m0 + i
    +                        scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)

    @@
     q, k, v = torch.randn(3, 2, 128, 64, dtype=torch.float16, device="cuda")  # each (heads, S, D)
    -out = tiled_attention(D=64)(q, k, v)
    -expected = torch.softmax(q.float() @ k.float().mT / math.sqrt(64), -1) @ v.float()
    +out = tiled_attention(D=64, causal=True)(q, k, v)
    +expected = scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
     torch.testing.assert_close(out.float(), expected, rtol=1e-2, atol=2e-3)
  same:
    - tiled_attention(causal=True)
    - ch16_attention_steps.tiled_attention(causal=True, skip=False)

skip:
  change: |2
    -            steps = T.ceildiv(S, block_N)
    +            steps = T.ceildiv(m0 + block_M if causal else S, block_N)
  same:
    - tiled_attention(causal=True)
    - ch16_attention_steps.tiled_attention(causal=True)

four_warps:
  change: |2
    -    stages: int = 2,
    -    threads: int = 256,
    +    stages: int = 1,
    +    threads: int = 128,
  same:
    - tiled_attention()
    - ch16_attention_steps.tiled_attention(stages=1, threads=128)

any_length:
  change: |2
    -                if causal:
    +
    +                # Only a tile on the diagonal, or the last one, can hold a key that must be hidden.
    +                masked = n0 + block_N > m0 if causal else n == steps - 1
    +                if masked:
    @@
    -                        visible = n0 + j <= m0 + i
    +                        visible = j - i <= m0 - n0 if causal else j < S - n0
    @@
    -q, k, v = torch.randn(3, 2, 128, 64, dtype=torch.float16, device="cuda")  # each (heads, S, D)
    -out = tiled_attention(D=64, causal=True)(q, k, v)
    -expected = scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    +q, k, v = torch.randn(3, 2, 129, 64, dtype=torch.float16, device="cuda")  # each (heads, S, D)
    +out = tiled_attention(D=64, causal=False)(q, k, v)
    +expected = scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=False)

partial_sums:
  change: |2
     NEG_INF = -T.infinity("float32")
    +
    +
    +def column(part, j):
    +    """The j-th column that thread `part` holds, of the four threads that share a row."""
    +    return j // 2 * 8 + part * 2 + j % 2

    @@
                 rescale = T.alloc_fragment((block_M,), "float32")
    +            part_sum = T.alloc_fragment((block_M, 4), "float32")
                 row_sum = T.alloc_fragment((block_M,), "float32")
    @@
                 T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
    -            T.fill(row_max, -T.infinity("float32"))
    -            T.clear(row_sum)
                 T.clear(acc)
    +            T.clear(part_sum)
    +            T.fill(row_max, NEG_INF)

    @@
                         rescale[i] = T.exp2((old_max[i] - row_max[i]) * scale)
    -                    row_sum[i] *= rescale[i]
    +                for i, part in T.Parallel(block_M, 4):
    +                    part_sum[i, part] *= rescale[i]
                     for i, j in T.Parallel(block_M, block_N):
                         scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i] * scale)
    -                T.reduce_sum(scores, row_sum, dim=1, clear=False)
    +                for i, part in T.Parallel(block_M, 4):
    +                    for j in T.unroll(block_N // 4):
    +                        part_sum[i, part] += scores[i, column(part, j)]
                     for i, j in T.Parallel(block_M, D):
    @@

    +            T.reduce_sum(part_sum, row_sum, dim=1)
                 for i, j in T.Parallel(block_M, D):

slack:
  change: |2
     FULL_ROW = T.GemmWarpPolicy.FullRow
     NEG_INF = -T.infinity("float32")
    +SLACK = 8  # a row keeps its old maximum until a weight would pass 2**SLACK


    @@
                 acc = T.alloc_fragment((block_M, D), "float32")
                 row_max = T.alloc_fragment((block_M,), "float32")
    -            old_max = T.alloc_fragment((block_M,), "float32")
    +            tile_max = T.alloc_fragment((block_M,), "float32")
                 rescale = T.alloc_fragment((block_M,), "float32")
                 part_sum = T.alloc_fragment((block_M, 4), "float32")
    @@
                             scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)

    -                T.copy(row_max, old_max)
    -                T.reduce_max(scores, row_max, dim=1, clear=False)
    +                T.reduce_max(scores, tile_max, dim=1)
                     for i in T.Parallel(block_M):
    -                    rescale[i] = T.exp2((old_max[i] - row_max[i]) * scale)
    +                    top = tile_max[i] * scale
    +                    new_max = T.if_then_else(top - row_max[i] > SLACK, top, row_max[i])
    +                    rescale[i] = T.exp2(row_max[i] - new_max)
    +                    row_max[i] = new_max
                     for i, part in T.Parallel(block_M, 4):
                         part_sum[i, part] *= rescale[i]
    +                for i, j in T.Parallel(block_M, D):
    +                    acc[i, j] *= rescale[i]
    +
                     for i, j in T.Parallel(block_M, block_N):
    -                    scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i] * scale)
    +                    scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i])
                     for i, part in T.Parallel(block_M, 4):
                         for j in T.unroll(block_N // 4):
                             part_sum[i, part] += scores[i, column(part, j)]
    -                for i, j in T.Parallel(block_M, D):
    -                    acc[i, j] *= rescale[i]

                     T.copy(scores, probs)

vote:
  change: |2
                 tile_max = T.alloc_fragment((block_M,), "float32")
                 rescale = T.alloc_fragment((block_M,), "float32")
    +            part_max = T.alloc_fragment((block_M, 4), "float32")
                 part_sum = T.alloc_fragment((block_M, 4), "float32")
                 row_sum = T.alloc_fragment((block_M,), "float32")
    +            excess = T.alloc_local((1,), "float32")

                 m0 = bx * block_M
    @@
                     T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=policy)

    +                # Has any score outgrown its row's maximum? Each thread looks at its own.
    +                T.fill(part_max, NEG_INF)
    +                excess[0] = 0.0
    +                for i, part in T.Parallel(block_M, 4):
    +                    for j in T.unroll(block_N // 4):
    +                        part_max[i, part] = T.max(part_max[i, part], scores[i, column(part, j)])
    +                    excess[0] = T.max(excess[0], part_max[i, part] * scale - row_max[i])
    +
                     # Only a tile on the diagonal, or the last one, can hold a key that must be hidden.
                     masked = n0 + block_N > m0 if causal else n == steps - 1
    -                if masked:
    -                    for i, j in T.Parallel(block_M, block_N):
    -                        visible = j - i <= m0 - n0 if causal else j < S - n0
    -                        scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)
    -
    -                T.reduce_max(scores, tile_max, dim=1)
    -                for i in T.Parallel(block_M):
    -                    top = tile_max[i] * scale
    -                    new_max = T.if_then_else(top - row_max[i] > SLACK, top, row_max[i])
    -                    rescale[i] = T.exp2(row_max[i] - new_max)
    -                    row_max[i] = new_max
    -                for i, part in T.Parallel(block_M, 4):
    -                    part_sum[i, part] *= rescale[i]
    -                for i, j in T.Parallel(block_M, D):
    -                    acc[i, j] *= rescale[i]
    +                if T.any_sync(masked or excess[0] > SLACK) != 0:
    +                    if masked:
    +                        for i, j in T.Parallel(block_M, block_N):
    +                            visible = j - i <= m0 - n0 if causal else j < S - n0
    +                            scores[i, j] = T.if_then_else(visible, scores[i, j], NEG_INF)
    +                    T.reduce_max(scores, tile_max, dim=1)
    +                    for i in T.Parallel(block_M):
    +                        top = tile_max[i] * scale
    +                        new_max = T.if_then_else(top - row_max[i] > SLACK, top, row_max[i])
    +                        rescale[i] = T.exp2(row_max[i] - new_max)
    +                        row_max[i] = new_max
    +                    for i, part in T.Parallel(block_M, 4):
    +                        part_sum[i, part] *= rescale[i]
    +                    for i, j in T.Parallel(block_M, D):
    +                        acc[i, j] *= rescale[i]

                     for i, j in T.Parallel(block_M, block_N):

padding:
  change: |2
    -@tilelang.jit(out_idx=[3], pass_configs={"tl.enable_fast_math": True})
    +AMPERE_STYLE = {"tl.disable_wgmma": True, "tl.disable_warp_specialized": True}
    +
    +
    +@tilelang.jit(out_idx=[3], pass_configs={"tl.enable_fast_math": True, **AMPERE_STYLE})
    @@
                 row_sum = T.alloc_fragment((block_M,), "float32")
                 excess = T.alloc_local((1,), "float32")
    +
    +            tiles = (Q_shared, K_shared, V_shared)
    +            T.annotate_layout(dict.fromkeys(tiles, lambda i, j: i * (D + 8) + j))

                 m0 = bx * block_M

longest_first:
  change: |2
    -            m0 = bx * block_M
    +            m0 = (T.ceildiv(S, block_M) - 1 - bx) * block_M

async_queries:
  change: |2
    -            T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
    +            T.async_copy(Q[head, m0 : m0 + block_M, :], Q_shared)

staged_store:
  change: |2
                 K_shared = T.alloc_shared((block_N, D), "float16")
                 V_shared = T.alloc_shared((block_N, D), "float16")
    +            Out_shared = T.alloc_shared((block_M, D), "float16")
                 scores = T.alloc_fragment((block_M, block_N), "float32")
                 probs = T.alloc_fragment((block_M, block_N), "float16")
    @@
                 excess = T.alloc_local((1,), "float32")

    -            tiles = (Q_shared, K_shared, V_shared)
    +            tiles = (Q_shared, K_shared, V_shared, Out_shared)
                 T.annotate_layout(dict.fromkeys(tiles, lambda i, j: i * (D + 8) + j))

    @@
                 for i, j in T.Parallel(block_M, D):
                     acc[i, j] /= row_sum[i]
    -            T.copy(acc, Out[head, m0 : m0 + block_M, :])
    +            T.copy(acc, Out_shared)
    +            T.copy(Out_shared, Out[head, m0 : m0 + block_M, :], coalesced_width=4)

         return attention

finished:
  change: |2
    -@tilelang.jit(out_idx=[3], pass_configs={"tl.enable_fast_math": True, **AMPERE_STYLE})
    +@tilelang.jit(pass_configs={"tl.enable_fast_math": True, **AMPERE_STYLE})
     def tiled_attention(
         D: int = 128,
         causal: bool = False,
    @@
         policy: int = FULL_ROW,
     ) -> T.PrimFunc:
         heads, S = T.dynamic("heads"), T.dynamic("S")
    -    scale = math.log2(math.e) / math.sqrt(D)  # exp(x / sqrt(D)) is exp2(x * scale)

         @T.prim_func
         def attention(
    @@
             K: T.Tensor((heads, S, D), "float16"),
             V: T.Tensor((heads, S, D), "float16"),
             Out: T.Tensor((heads, S, D), "float16"),
    +        scale: T.float32,  # log2(e) / sqrt(D), for the usual attention
         ):
             with T.Kernel(T.ceildiv(S, block_M), heads, threads=threads) as (bx, head):
                 Q_shared = T.alloc_shared((block_M, D), "float16")
    @@
                 for n in T.Pipelined(steps, num_stages=stages):
                     n0 = n * block_N
                     T.copy(K[head, n0 : n0 + block_N, :], K_shared)
    -                T.clear(scores)
    -                T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=policy)
    +                T.gemm(
    +                    Q_shared, K_shared, scores, transpose_B=True, policy=policy, clear_accum=True
    +                )

                     # Has any score outgrown its row's maximum? Each thread looks at its own.
                     T.fill(part_max, NEG_INF)
    @@


     q, k, v = torch.randn(3, 2, 129, 64, dtype=torch.float16, device="cuda")  # each (heads, S, D)
    -out = tiled_attention(D=64, causal=False)(q, k, v)
    +out = torch.empty_like(q)
    +tiled_attention(D=64, causal=False)(q, k, v, out, math.log2(math.e) / math.sqrt(64))
     expected = scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=False)
     torch.testing.assert_close(out.float(), expected, rtol=1e-2, atol=2e-3)
     print("The kernel agrees with PyTorch.")
  but_for: |2
    -@tilelang.jit(pass_configs={"tl.enable_fast_math": True, **AMPERE_STYLE})
    +@tilelang.jit(pass_configs={"tl.enable_fast_math": True})
  same:
    - tiled_attention()
    - ch16_flash_attention.flash_attention(stages=1, threads=128, padding=8, async_q=True)
