# Chapter 22: from causal attention on views to packed sequences, for sm_80.

views:
  text: |
    import math

    import tilelang
    import tilelang.language as T
    import torch

    FULL_ROW = T.GemmWarpPolicy.FullRow
    NEG_INF = -T.infinity("float32")


    def strided(name, shape):
        strides = [T.dynamic(f"{name}_stride_{axis}", "int64") for axis in range(3)]
        return T.StridedTensor(shape, (*strides, 1), "float16")


    def aligned(X):
        strides = [stride // 8 * 8 for stride in X.strides[:3]]
        return T.StridedTensor(X.shape, (*strides, 1), X.dtype, data=X.data)


    @tilelang.jit(pass_configs={"tl.enable_fast_math": True})
    def model_attention(D=128, block_M=64, block_N=64):
        B, H, S = T.dynamic("B"), T.dynamic("H"), T.dynamic("S")
        scale = math.log2(math.e) / math.sqrt(D)

        @T.prim_func
        def attention(
            Q: strided("q", (B, H, S, D)),
            K: strided("k", (B, H, S, D)),
            V: strided("v", (B, H, S, D)),
            Out: strided("out", (B, H, S, D)),
        ):
            with T.Kernel(T.ceildiv(S, block_M), H, B, threads=128) as (bx, head, b):
                Q_shared = T.alloc_shared((block_M, D), "float16")
                K_shared = T.alloc_shared((block_N, D), "float16")
                V_shared = T.alloc_shared((block_N, D), "float16")
                scores = T.alloc_fragment((block_M, block_N), "float32")
                probs = T.alloc_fragment((block_M, block_N), "float16")
                acc = T.alloc_fragment((block_M, D), "float32")
                row_max = T.alloc_fragment((block_M,), "float32")
                old_max = T.alloc_fragment((block_M,), "float32")
                rescale = T.alloc_fragment((block_M,), "float32")
                row_sum = T.alloc_fragment((block_M,), "float32")

                m0 = bx * block_M
                queries, outputs = aligned(Q), aligned(Out)
                keys, values = aligned(K), aligned(V)
                steps = T.ceildiv(m0 + block_M, block_N)

                T.copy(queries[b, head, m0 : m0 + block_M, :], Q_shared)
                T.fill(row_max, NEG_INF)
                T.clear(row_sum)
                T.clear(acc)
                for n in T.Pipelined(steps, num_stages=1):
                    n0 = n * block_N
                    T.copy(keys[b, head, n0 : n0 + block_N, :], K_shared)
                    T.clear(scores)
                    T.gemm(Q_shared, K_shared, scores, transpose_B=True, policy=FULL_ROW)
                    for i, j in T.Parallel(block_M, block_N):
                        behind = (m0 + i) - (n0 + j)
                        scores[i, j] = T.if_then_else(behind >= 0, scores[i, j], NEG_INF)

                    T.copy(row_max, old_max)
                    T.reduce_max(scores, row_max, dim=1, clear=False)
                    for i in T.Parallel(block_M):
                        rescale[i] = T.exp2((old_max[i] - row_max[i]) * scale)
                        row_sum[i] *= rescale[i]
                    for i, j in T.Parallel(block_M, block_N):
                        scores[i, j] = T.exp2(scores[i, j] * scale - row_max[i] * scale)
                    T.reduce_sum(scores, row_sum, dim=1, clear=False)
                    for i, d in T.Parallel(block_M, D):
                        acc[i, d] *= rescale[i]

                    T.copy(scores, probs)
                    T.copy(values[b, head, n0 : n0 + block_N, :], V_shared)
                    T.gemm(probs, V_shared, acc, policy=FULL_ROW)

                for i, d in T.Parallel(block_M, D):
                    acc[i, d] /= row_sum[i]
                T.copy(acc, outputs[b, head, m0 : m0 + block_M, :])

        return attention


    q = torch.randn(2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    k, v = torch.randn(2, 2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
    out = torch.empty_like(q)
    model_attention(D=64)(q, k, v, out)

    q, k, v = q.cpu().float(), k.cpu().float(), v.cpu().float()
    visible = torch.ones(150, 150).tril()
    weights = (q @ k.mT / math.sqrt(64)).exp() * visible
    expected = weights @ v / weights.sum(-1, keepdim=True)
    torch.testing.assert_close(out.cpu().float(), expected, rtol=1e-2, atol=2e-3)
    print("The kernel agrees with PyTorch.")

groups:
  change: |2
         B, H, S = T.dynamic("B"), T.dynamic("H"), T.dynamic("S")
    +    kv_heads = T.dynamic("kv_heads")
         scale = math.log2(math.e) / math.sqrt(D)
    @@
             Q: strided("q", (B, H, S, D)),
    -        K: strided("k", (B, H, S, D)),
    -        V: strided("v", (B, H, S, D)),
    +        K: strided("k", (B, kv_heads, S, D)),
    +        V: strided("v", (B, kv_heads, S, D)),
             Out: strided("out", (B, H, S, D)),
    @@

    +            kv_head = head // (H // kv_heads)
                 m0 = bx * block_M
    @@
                     n0 = n * block_N
    -                T.copy(keys[b, head, n0 : n0 + block_N, :], K_shared)
    +                T.copy(keys[b, kv_head, n0 : n0 + block_N, :], K_shared)
                     T.clear(scores)
    @@
                     T.copy(scores, probs)
    -                T.copy(values[b, head, n0 : n0 + block_N, :], V_shared)
    +                T.copy(values[b, kv_head, n0 : n0 + block_N, :], V_shared)
                     T.gemm(probs, V_shared, acc, policy=FULL_ROW)
    @@
     q = torch.randn(2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    -k, v = torch.randn(2, 2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
    +k, v = torch.randn(2, 2, 150, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
     out = torch.empty_like(q)
    @@
     q, k, v = q.cpu().float(), k.cpu().float(), v.cpu().float()
    +k, v = k.repeat_interleave(2, dim=1), v.repeat_interleave(2, dim=1)
     visible = torch.ones(150, 150).tril()

two_lengths:
  change: |2
         B, H, S = T.dynamic("B"), T.dynamic("H"), T.dynamic("S")
    -    kv_heads = T.dynamic("kv_heads")
    +    kv_heads, Sk = T.dynamic("kv_heads"), T.dynamic("Sk")
         scale = math.log2(math.e) / math.sqrt(D)
    @@
             Q: strided("q", (B, H, S, D)),
    -        K: strided("k", (B, kv_heads, S, D)),
    -        V: strided("v", (B, kv_heads, S, D)),
    +        K: strided("k", (B, kv_heads, Sk, D)),
    +        V: strided("v", (B, kv_heads, Sk, D)),
             Out: strided("out", (B, H, S, D)),
    @@
                 keys, values = aligned(K), aligned(V)
    -            steps = T.ceildiv(m0 + block_M, block_N)
    +            p0 = m0 + Sk - S
    +            steps = T.ceildiv(T.min(p0 + block_M, Sk), block_N)

    @@
                     for i, j in T.Parallel(block_M, block_N):
    -                    behind = (m0 + i) - (n0 + j)
    +                    behind = (p0 + i) - (n0 + j)
                         scores[i, j] = T.if_then_else(behind >= 0, scores[i, j], NEG_INF)
    @@
     q = torch.randn(2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    -k, v = torch.randn(2, 2, 150, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
    +k, v = torch.randn(2, 2, 200, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
     out = torch.empty_like(q)
    @@
     k, v = k.repeat_interleave(2, dim=1), v.repeat_interleave(2, dim=1)
    -visible = torch.ones(150, 150).tril()
    +visible = torch.ones(150, 200).tril(50)
     weights = (q @ k.mT / math.sqrt(64)).exp() * visible

empty_rows:
  change: |2
                 p0 = m0 + Sk - S
    -            steps = T.ceildiv(T.min(p0 + block_M, Sk), block_N)
    +            steps = T.max(T.ceildiv(T.min(p0 + block_M, Sk), block_N), 0)

                 T.copy(queries[b, head, m0 : m0 + block_M, :], Q_shared)
    -            T.fill(row_max, NEG_INF)
    +            T.fill(row_max, -1e30)
                 T.clear(row_sum)
    @@
                 for i, d in T.Parallel(block_M, D):
    -                acc[i, d] /= row_sum[i]
    +                acc[i, d] = T.if_then_else(row_sum[i] == 0, 0, acc[i, d] / row_sum[i])
                 T.copy(acc, outputs[b, head, m0 : m0 + block_M, :])
    @@
     q = torch.randn(2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    -k, v = torch.randn(2, 2, 200, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
    +k, v = torch.randn(2, 2, 80, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
     out = torch.empty_like(q)
    @@
     k, v = k.repeat_interleave(2, dim=1), v.repeat_interleave(2, dim=1)
    -visible = torch.ones(150, 200).tril(50)
    +visible = torch.ones(150, 80).tril(-70)
     weights = (q @ k.mT / math.sqrt(64)).exp() * visible
    -expected = weights @ v / weights.sum(-1, keepdim=True)
    +expected = (weights @ v / weights.sum(-1, keepdim=True)).nan_to_num(0)
     torch.testing.assert_close(out.cpu().float(), expected, rtol=1e-2, atol=2e-3)

window:
  change: |2
             Out: strided("out", (B, H, S, D)),
    +        window: T.int32,
         ):
    @@
                 p0 = m0 + Sk - S
    -            steps = T.max(T.ceildiv(T.min(p0 + block_M, Sk), block_N), 0)
    +            first = T.alloc_var("int32", init=T.max(p0 - window + 1, 0))
    +            steps = T.max(T.ceildiv(T.min(p0 + block_M, Sk) - first, block_N), 0)

    @@
                 for n in T.Pipelined(steps, num_stages=1):
    -                n0 = n * block_N
    +                n0 = first + n * block_N
                     T.copy(keys[b, kv_head, n0 : n0 + block_N, :], K_shared)
    @@
                         behind = (p0 + i) - (n0 + j)
    -                    scores[i, j] = T.if_then_else(behind >= 0, scores[i, j], NEG_INF)
    +                    seen = behind >= 0 and behind < window
    +                    scores[i, j] = T.if_then_else(seen, scores[i, j], NEG_INF)

    @@
     out = torch.empty_like(q)
    -model_attention(D=64)(q, k, v, out)
    +model_attention(D=64)(q, k, v, out, 30)

    @@
     k, v = k.repeat_interleave(2, dim=1), v.repeat_interleave(2, dim=1)
    -visible = torch.ones(150, 80).tril(-70)
    +visible = torch.ones(150, 80).tril(-70).triu(-70 - 29)
     weights = (q @ k.mT / math.sqrt(64)).exp() * visible

lse:
  change: |2
             Out: strided("out", (B, H, S, D)),
    +        Lse: T.Tensor((B, H, S), "float32"),
             window: T.int32,
    @@
                 T.copy(acc, outputs[b, head, m0 : m0 + block_M, :])
    +            for i in T.Parallel(block_M):
    +                Lse[b, head, m0 + i] = row_max[i] / math.sqrt(D) + T.log(row_sum[i])

    @@
     out = torch.empty_like(q)
    -model_attention(D=64)(q, k, v, out, 30)
    +lse = torch.empty(q.shape[:3], device="cuda")
    +model_attention(D=64)(q, k, v, out, lse, 30)

    @@
     torch.testing.assert_close(out.cpu().float(), expected, rtol=1e-2, atol=2e-3)
    +torch.testing.assert_close(lse.cpu(), weights.sum(-1).log(), rtol=1e-3, atol=1e-3)
     print("The kernel agrees with PyTorch.")

packed:
  change: |2

    -def aligned(X):
    +def up_to(X, end):
    +    B, H, _, D = X.shape
         strides = [stride // 8 * 8 for stride in X.strides[:3]]
    -    return T.StridedTensor(X.shape, (*strides, 1), X.dtype, data=X.data)
    +    return T.StridedTensor((B, H, end, D), (*strides, 1), X.dtype, data=X.data)

    @@
    -@tilelang.jit(pass_configs={"tl.enable_fast_math": True})
    +@tilelang.jit(pass_configs={"tl.enable_fast_math": True, "tl.disable_warp_specialized": True})
     def model_attention(D=128, block_M=64, block_N=64):
    -    B, H, S = T.dynamic("B"), T.dynamic("H"), T.dynamic("S")
    +    B, H, S = 1, T.dynamic("H"), T.dynamic("S")
    +    starts = T.dynamic("starts")
         kv_heads, Sk = T.dynamic("kv_heads"), T.dynamic("Sk")
    @@
             Lse: T.Tensor((B, H, S), "float32"),
    +        Q_starts: T.Tensor((starts,), "int32"),
    +        K_starts: T.Tensor((starts,), "int32"),
    +        longest: T.int32,
             window: T.int32,
         ):
    -        with T.Kernel(T.ceildiv(S, block_M), H, B, threads=128) as (bx, head, b):
    +        with T.Kernel(T.ceildiv(longest, block_M), H, starts - 1, threads=128) as (bx, head, s):
                 Q_shared = T.alloc_shared((block_M, D), "float16")
    @@
                 kv_head = head // (H // kv_heads)
    -            m0 = bx * block_M
    -            queries, outputs = aligned(Q), aligned(Out)
    -            keys, values = aligned(K), aligned(V)
    -            p0 = m0 + Sk - S
    -            first = T.alloc_var("int32", init=T.max(p0 - window + 1, 0))
    -            steps = T.max(T.ceildiv(T.min(p0 + block_M, Sk) - first, block_N), 0)
    +            b, q_end, k_end = 0, Q_starts[s + 1], K_starts[s + 1]
    +            m0 = Q_starts[s] + bx * block_M
    +            queries, outputs = up_to(Q, q_end), up_to(Out, q_end)
    +            keys, values = up_to(K, k_end), up_to(V, k_end)
    +            p0 = m0 + k_end - q_end
    +            first = T.alloc_var("int32", init=T.max(p0 - window + 1, K_starts[s]))
    +            stop = T.if_then_else(m0 < q_end, T.min(p0 + block_M, k_end), 0)
    +            steps = T.alloc_var("int32", init=T.max(T.ceildiv(stop - first, block_N), 0))

    @@
                 for i in T.Parallel(block_M):
    -                Lse[b, head, m0 + i] = row_max[i] / math.sqrt(D) + T.log(row_sum[i])
    +                if m0 + i < q_end:
    +                    Lse[b, head, m0 + i] = row_max[i] / math.sqrt(D) + T.log(row_sum[i])

    @@

    -q = torch.randn(2, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    -k, v = torch.randn(2, 2, 80, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
    +q = torch.randn(1, 150, 4, 64, dtype=torch.float16, device="cuda").transpose(1, 2)
    +k, v = torch.randn(2, 1, 180, 2, 64, dtype=torch.float16, device="cuda").transpose(2, 3)
     out = torch.empty_like(q)
     lse = torch.empty(q.shape[:3], device="cuda")
    -model_attention(D=64)(q, k, v, out, lse, 30)
    +starts = torch.tensor([[0, 100, 100, 150], [0, 100, 110, 180]], dtype=torch.int32, device="cuda")
    +model_attention(D=64)(q, k, v, out, lse, *starts, 100, 1000)

    @@
     k, v = k.repeat_interleave(2, dim=1), v.repeat_interleave(2, dim=1)
    -visible = torch.ones(150, 80).tril(-70).triu(-70 - 29)
    +visible = torch.block_diag(*(torch.ones(m, n).tril(n - m) for m, n in [(100, 100), (0, 10), (50, 70)]))
     weights = (q @ k.mT / math.sqrt(64)).exp() * visible
