# Chapter 26: from a plain backward pass to one with grouped heads, for sm_80.

plain:
  text: |
    import math

    import tilelang
    import tilelang.language as T
    import torch


    @tilelang.jit(pass_configs={"tl.enable_fast_math": True, "tl.disable_warp_specialized": True})
    def attention_backward(D=64, block_M=64, block_N=64):
        H, S = T.dynamic("H"), T.dynamic("S")
        scale = 1 / math.sqrt(D)

        @T.prim_func
        def backward(
            Q: T.Tensor((H, S, D), "float16"),
            K: T.Tensor((H, S, D), "float16"),
            V: T.Tensor((H, S, D), "float16"),
            dOut: T.Tensor((H, S, D), "float16"),
            Lse: T.Tensor((H, S), "float32"),
            Delta: T.Tensor((H, S), "float32"),
            dQ: T.Tensor((H, S, D), "float32"),
            dK: T.Tensor((H, S, D), "float16"),
            dV: T.Tensor((H, S, D), "float16"),
        ):
            with T.Kernel(T.ceildiv(S, block_N), H, threads=128) as (bx, head):
                K_shared = T.alloc_shared((block_N, D), "float16")
                V_shared = T.alloc_shared((block_N, D), "float16")
                Q_shared = T.alloc_shared((block_M, D), "float16")
                dOut_shared = T.alloc_shared((block_M, D), "float16")
                P_shared = T.alloc_shared((block_M, block_N), "float16")
                dS_shared = T.alloc_shared((block_M, block_N), "float16")
                scores = T.alloc_fragment((block_M, block_N), "float32")
                dP = T.alloc_fragment((block_M, block_N), "float32")
                dq = T.alloc_fragment((block_M, D), "float32")
                dk = T.alloc_fragment((block_N, D), "float32")
                dv = T.alloc_fragment((block_N, D), "float32")
                n0 = bx * block_N

                T.copy(K[head, n0 : n0 + block_N, :], K_shared)
                T.copy(V[head, n0 : n0 + block_N, :], V_shared)
                T.clear(dk)
                T.clear(dv)
                for m in T.Pipelined(T.ceildiv(S, block_M), num_stages=2):
                    m0 = m * block_M
                    T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
                    T.copy(dOut[head, m0 : m0 + block_M, :], dOut_shared)

                    T.gemm(Q_shared, K_shared, scores, transpose_B=True, clear_accum=True)
                    T.gemm(dOut_shared, V_shared, dP, transpose_B=True, clear_accum=True)
                    for i, j in T.Parallel(block_M, block_N):
                        seen = n0 + j < S
                        p = T.Select(seen, T.exp(scores[i, j] * scale - Lse[head, m0 + i]), 0.0)
                        P_shared[i, j] = p
                        dS_shared[i, j] = p * (dP[i, j] - Delta[head, m0 + i]) * scale

                    T.gemm(P_shared, dOut_shared, dv, transpose_A=True)
                    T.gemm(dS_shared, Q_shared, dk, transpose_A=True)
                    T.gemm(dS_shared, K_shared, dq, clear_accum=True)
                    for i, d in T.Parallel(block_M, D):
                        T.atomic_add(dQ[head, m0 + i, d], dq[i, d])

                T.copy(dk, dK[head, n0 : n0 + block_N, :])
                T.copy(dv, dV[head, n0 : n0 + block_N, :])

        return backward


    q, dout = torch.randn(2, 4, 150, 64, dtype=torch.float16, device="cuda")
    k, v = torch.randn(2, 4, 150, 64, dtype=torch.float16, device="cuda")

    # PyTorch runs the forward pass, and its autograd gives the gradients that we expect.
    a, b, c = leaves = [x.float().requires_grad_() for x in (q, k, v)]
    scores = a @ b.mT / math.sqrt(64)
    out = scores.softmax(-1) @ c
    expected = torch.autograd.grad(out, leaves, dout.float())
    lse, delta = scores.logsumexp(-1).detach(), (out * dout).sum(-1).detach()

    dq, dk, dv = torch.zeros_like(a), torch.empty_like(k), torch.empty_like(v)
    attention_backward()(q, k, v, dout, lse, delta, dq, dk, dv)
    torch.testing.assert_close((dq, dk.float(), dv.float()), expected, rtol=1e-2, atol=1e-2)
    print("The kernel agrees with PyTorch.")

causal:
  change: |2
                 T.clear(dv)
    -            for m in T.Pipelined(T.ceildiv(S, block_M), num_stages=2):
    -                m0 = m * block_M
    +            for m in T.Pipelined(T.ceildiv(S - n0, block_M), num_stages=2):
    +                m0 = n0 + m * block_M
                     T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
    @@
                     for i, j in T.Parallel(block_M, block_N):
    -                    seen = n0 + j < S
    +                    seen = n0 + j <= m0 + i
                         p = T.Select(seen, T.exp(scores[i, j] * scale - Lse[head, m0 + i]), 0.0)
    @@
     scores = a @ b.mT / math.sqrt(64)
    +scores = scores + torch.full((150, 150), -math.inf, device="cuda").triu(1)
     out = scores.softmax(-1) @ c

transposed:
  change: |2
     import torch
    +
    +FULL_ROW = T.GemmWarpPolicy.FullRow

    @@
                 dOut_shared = T.alloc_shared((block_M, D), "float16")
    -            P_shared = T.alloc_shared((block_M, block_N), "float16")
    -            dS_shared = T.alloc_shared((block_M, block_N), "float16")
    -            scores = T.alloc_fragment((block_M, block_N), "float32")
    -            dP = T.alloc_fragment((block_M, block_N), "float32")
    +            dS_shared = T.alloc_shared((block_N, block_M), "float16")
    +            scores = T.alloc_fragment((block_N, block_M), "float32")
    +            dP = T.alloc_fragment((block_N, block_M), "float32")
    +            P = T.alloc_fragment((block_N, block_M), "float16")
    +            dS = T.alloc_fragment((block_N, block_M), "float16")
                 dq = T.alloc_fragment((block_M, D), "float32")
    @@

    -                T.gemm(Q_shared, K_shared, scores, transpose_B=True, clear_accum=True)
    -                T.gemm(dOut_shared, V_shared, dP, transpose_B=True, clear_accum=True)
    -                for i, j in T.Parallel(block_M, block_N):
    +                T.gemm(K_shared, Q_shared, scores, transpose_B=True, policy=FULL_ROW, clear_accum=True)
    +                T.gemm(V_shared, dOut_shared, dP, transpose_B=True, policy=FULL_ROW, clear_accum=True)
    +                for j, i in T.Parallel(block_N, block_M):
                         seen = n0 + j <= m0 + i
    -                    p = T.Select(seen, T.exp(scores[i, j] * scale - Lse[head, m0 + i]), 0.0)
    -                    P_shared[i, j] = p
    -                    dS_shared[i, j] = p * (dP[i, j] - Delta[head, m0 + i]) * scale
    +                    p = T.Select(seen, T.exp(scores[j, i] * scale - Lse[head, m0 + i]), 0.0)
    +                    P[j, i] = p
    +                    dS[j, i] = p * (dP[j, i] - Delta[head, m0 + i]) * scale

    -                T.gemm(P_shared, dOut_shared, dv, transpose_A=True)
    -                T.gemm(dS_shared, Q_shared, dk, transpose_A=True)
    -                T.gemm(dS_shared, K_shared, dq, clear_accum=True)
    +                T.gemm(P, dOut_shared, dv, policy=FULL_ROW)
    +                T.gemm(dS, Q_shared, dk, policy=FULL_ROW)
    +                T.copy(dS, dS_shared)
    +                T.gemm(dS_shared, K_shared, dq, transpose_A=True, clear_accum=True)
                     for i, d in T.Parallel(block_M, D):

groups:
  change: |2
     @tilelang.jit(pass_configs={"tl.enable_fast_math": True, "tl.disable_warp_specialized": True})
    -def attention_backward(D=64, block_M=64, block_N=64):
    -    H, S = T.dynamic("H"), T.dynamic("S")
    +def attention_backward(D=64, group=2, block_M=64, block_N=64):
    +    kv_heads, S = T.dynamic("kv_heads"), T.dynamic("S")
    +    H = kv_heads * group
         scale = 1 / math.sqrt(D)
    @@
             Q: T.Tensor((H, S, D), "float16"),
    -        K: T.Tensor((H, S, D), "float16"),
    -        V: T.Tensor((H, S, D), "float16"),
    +        K: T.Tensor((kv_heads, S, D), "float16"),
    +        V: T.Tensor((kv_heads, S, D), "float16"),
             dOut: T.Tensor((H, S, D), "float16"),
    @@
             dQ: T.Tensor((H, S, D), "float32"),
    -        dK: T.Tensor((H, S, D), "float16"),
    -        dV: T.Tensor((H, S, D), "float16"),
    +        dK: T.Tensor((kv_heads, S, D), "float16"),
    +        dV: T.Tensor((kv_heads, S, D), "float16"),
         ):
    -        with T.Kernel(T.ceildiv(S, block_N), H, threads=128) as (bx, head):
    +        with T.Kernel(T.ceildiv(S, block_N), kv_heads, threads=128) as (bx, kv_head):
                 K_shared = T.alloc_shared((block_N, D), "float16")
    @@

    -            T.copy(K[head, n0 : n0 + block_N, :], K_shared)
    -            T.copy(V[head, n0 : n0 + block_N, :], V_shared)
    +            T.copy(K[kv_head, n0 : n0 + block_N, :], K_shared)
    +            T.copy(V[kv_head, n0 : n0 + block_N, :], V_shared)
                 T.clear(dk)
                 T.clear(dv)
    -            for m in T.Pipelined(T.ceildiv(S - n0, block_M), num_stages=2):
    -                m0 = n0 + m * block_M
    +            for m in T.Pipelined(T.ceildiv(S - n0, block_M) * group, num_stages=2):
    +                head, m0 = kv_head * group + m % group, n0 + m // group * block_M
                     T.copy(Q[head, m0 : m0 + block_M, :], Q_shared)
    @@

    -            T.copy(dk, dK[head, n0 : n0 + block_N, :])
    -            T.copy(dv, dV[head, n0 : n0 + block_N, :])
    +            T.copy(dk, dK[kv_head, n0 : n0 + block_N, :])
    +            T.copy(dv, dV[kv_head, n0 : n0 + block_N, :])

    @@
     q, dout = torch.randn(2, 4, 150, 64, dtype=torch.float16, device="cuda")
    -k, v = torch.randn(2, 4, 150, 64, dtype=torch.float16, device="cuda")
    +k, v = torch.randn(2, 2, 150, 64, dtype=torch.float16, device="cuda")

    @@
     a, b, c = leaves = [x.float().requires_grad_() for x in (q, k, v)]
    +b, c = b.repeat_interleave(2, dim=0), c.repeat_interleave(2, dim=0)
     scores = a @ b.mT / math.sqrt(64)
