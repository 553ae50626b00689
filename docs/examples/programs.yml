# The whole programs that the chapters print, by the name of the file that a reader saves.
#
#   example  The script that holds the kernel.
#   take     Its definitions to show. What they use comes with them. `outer.inner` is a nested one,
#            which must use no name of its script's.
#   given    Build-time arguments to settle and remove, if there are any.
#   call     The call and the check, for a GPU. Make each input with `, device="cuda"`, which the
#            form for no GPU drops. The tests run these lines, so keep the sizes small.

add_vectors:
  example: ch01_vector_add
  take: [vector_add]
  call: |
    a = torch.randn(5000, device="cuda")
    b = torch.randn(5000, device="cuda")
    kernel = vector_add(5000)  # compile it for this length
    c = kernel(a, b)  # run it
    torch.testing.assert_close(c, a + b)

column_axpy:
  example: ch02_coalescing
  take: [column_axpy]
  call: |
    x = torch.randn(4096, 8, device="cuda")
    y = torch.randn(4096, device="cuda")
    z = column_axpy(N=4096, width=8, a=2.0)(x, y)
    torch.testing.assert_close(z, 2.0 * x[:, 0] + y)

leaky_relu:
  example: ch03_tracing
  take: [leaky_relu]
  call: |
    x = torch.randn(128, device="cuda")
    y = leaky_relu(128)(x)
    torch.testing.assert_close(y, torch.where(x < 0, 0.1 * x, x))

first_negative:
  example: ch04_control_flow
  take: [first_negative]
  call: |
    x = torch.randn(128, 8, device="cuda")
    at = first_negative(128, 8)(x)
    expected = torch.where((x < 0).any(1), (x < 0).int().argmax(1), -1)
    torch.testing.assert_close(at, expected.int())

twice:
  example: ch05_tir
  take: [twice]
  call: |
    x = torch.randn(1000, device="cuda")
    torch.testing.assert_close(twice(1000)(x), 2 * x)

normalize:
  example: ch06_passes
  take: [normalize]
  call: |
    pixels = 255 * torch.rand(4096, device="cuda")
    kernel = tilelang.compile(normalize(4096), out_idx=[1])
    torch.testing.assert_close(kernel(pixels), (pixels / 255 - 0.45) / 0.225)

copy_rows:
  example: ch07_lowering
  take: [copy_rows]
  call: |
    x = torch.randn(3, 1000, device="cuda")
    kernel = tilelang.compile(copy_rows(3, 1000), out_idx=[1])
    torch.testing.assert_close(kernel(x), x)

row_sums:
  example: ch08_layouts
  take: [replication.row_sums]
  call: |
    x = torch.randn(8, 16, device="cuda")
    kernel = tilelang.compile(row_sums, out_idx=[1])
    torch.testing.assert_close(kernel(x), x.sum(1))

pipelined_gemm:
  example: ch09_stages
  take: [gemm_relu]
  call: |
    a = torch.randn(128, 160, dtype=torch.float16, device="cuda")
    b = torch.randn(160, 128, dtype=torch.float16, device="cuda")
    kernel = tilelang.compile(gemm_relu(128, 128, 160, stages=3), out_idx=[2])
    expected = torch.relu(a.float() @ b.float())
    torch.testing.assert_close(kernel(a, b).float(), expected, rtol=1e-2, atol=1e-2)

sigmoid:
  example: ch10_codegen
  take: [sigmoid]
  call: |
    x = torch.randn(4096, device="cuda")
    kernel = tilelang.compile(sigmoid(4096), out_idx=[1])
    torch.testing.assert_close(kernel(x), torch.sigmoid(x))

scale:
  example: ch11_cache
  take: [scale]
  call: |
    x = torch.randn(1024, device="cuda")
    jitted = tilelang.jit(scale, out_idx=[1])  # the same as writing the decorator
    torch.testing.assert_close(jitted(1024)(x), 2 * x)

add_halves:
  example: ch12_timing
  take: [add]
  call: |
    a, b = torch.randn(2, 4096, dtype=torch.float16, device="cuda")
    c = torch.empty_like(a)
    kernel = add()
    kernel(a, b, c)  # with no out_idx, the caller passes the output
    torch.testing.assert_close(c, a + b)

naive_gemm:
  example: ch13_gemm_ladder
  take: [naive]
  call: |
    a = torch.randn(100, 64, dtype=torch.float16, device="cuda")
    b = torch.randn(64, 200, dtype=torch.float16, device="cuda")
    c = a.new_empty(100, 200)
    naive()(a, b, c)
    torch.testing.assert_close(c.float(), a.float() @ b.float(), rtol=1e-2, atol=1e-2)

tunable_gemm:
  example: ch14_autotune
  take: [gemm]
  call: |
    N = K = 256  # smaller, for a quick check
    a = torch.randn(64, K, dtype=torch.float16, device="cuda")
    b = torch.randn(K, N, dtype=torch.float16, device="cuda")
    config = {"block_M": 64, "block_N": 64, "threads": 128, "stages": 2}
    c = tilelang.compile(gemm(**config), out_idx=[2])(a, b)
    torch.testing.assert_close(c.float(), a.float() @ b.float(), rtol=1e-2, atol=1e-2)

three_passes:
  example: ch15_softmax_passes
  take: [three_pass_kernel]
  call: |
    x = torch.randn(4, 10000, dtype=torch.float16, device="cuda")
    y = three_pass_kernel(4, 10000)(x)
    torch.testing.assert_close(y.float(), torch.softmax(x.float(), -1), rtol=1e-2, atol=1e-7)

tiled_attention:
  example: ch16_attention_steps
  take: [tiled_attention]
  given: {causal: false, skip: true}
  call: |
    q, k, v = torch.randn(3, 2, 128, 64, dtype=torch.float16, device="cuda")  # each (heads, S, D)
    out = tiled_attention(D=64)(q, k, v)
    expected = torch.softmax(q.float() @ k.float().mT / math.sqrt(64), -1) @ v.float()
    torch.testing.assert_close(out.float(), expected, rtol=1e-2, atol=2e-3)

ampere_gemm:
  example: ch17_hopper_ladder
  take: [pipelined]
  given: {wgmma: false, specialize: false}
  call: |
    a = torch.randn(128, 192, dtype=torch.float16, device="cuda")
    b = torch.randn(192, 256, dtype=torch.float16, device="cuda")
    c = a.new_empty(128, 256)
    pipelined(128, 256, 192)(a, b, c)
    torch.testing.assert_close(c.float(), a.float() @ b.float(), rtol=1e-2, atol=1e-2)

plain_w4a16:
  example: ch18_w4a16
  take: [pack_pairs, tile_gemm]
  call: |
    x = torch.randn(4, 512, dtype=torch.float16, device="cuda")
    q = torch.randint(16, (64, 512), dtype=torch.uint8, device="cuda")
    zeros = torch.randint(16, (64, 4), dtype=torch.uint8, device="cuda")  # one for each group
    scales = torch.rand(64, 4, dtype=torch.float16, device="cuda") / 100
    y = tile_gemm(N=64, K=512)(x, pack_pairs(q), scales, zeros)
    w = (q.view(64, 4, GROUP).float() - zeros[..., None]) * scales[..., None]
    torch.testing.assert_close(y.float(), x.float() @ w.view(64, 512).T, rtol=1e-2, atol=1e-2)

first_try:
  example: ch19_bug_hunt
  take: [first_try]
  given: {debug: false}
  call: |
    x = torch.randn(64, CLASSES, device="cuda")
    labels = torch.arange(64, device="cuda")
    losses = first_try()(x, labels.int())
    logits = CAP * torch.tanh(x / CAP)
    expected = torch.nn.functional.cross_entropy(logits, labels, reduction="none")
    torch.testing.assert_close(losses, expected, rtol=1e-4, atol=1e-4)

lookup:
  example: ch20_streaming
  take: [lookup]
  call: |
    table = torch.randn(100, 1024, device="cuda")
    ids = torch.randint(100, (64,), device="cuda")
    kernel = tilelang.compile(lookup(tokens=64, rows=100), out_idx=[2])
    torch.testing.assert_close(kernel(ids.int(), table), table[ids])

plain_linear:
  example: ch21_linear
  take: [tiled_linear]
  call: |
    x = torch.randn(16, 256, dtype=torch.bfloat16, device="cuda")
    weight = torch.randn(128, 256, dtype=torch.bfloat16, device="cuda")
    y, no_bias = x.new_empty(16, 128), x.new_empty(0)
    tiled_linear("bfloat16")(x, weight, no_bias, y)
    torch.testing.assert_close(y.float(), x.float() @ weight.float().T, rtol=1e-2, atol=1e-2)

decode_one_head:
  example: ch23_decode_ladder
  take: [one_head]
  call: |
    q = torch.randn(1, 2, 4, 64, dtype=torch.bfloat16, device="cuda")  # 8 heads, in 2 groups
    k, v = torch.randn(2, 1, 256, 2, 64, dtype=torch.bfloat16, device="cuda")  # room for 256
    lengths = torch.tensor([200], dtype=torch.int32, device="cuda")
    out = one_head(kv_heads=2, G=4, D=64)(q, k, v, lengths)
    k, v = k[:, :200].transpose(1, 2).float(), v[:, :200].transpose(1, 2).float()
    expected = torch.softmax(q.float() @ k.mT / math.sqrt(64), -1) @ v
    torch.testing.assert_close(out.float(), expected, rtol=1e-2, atol=1e-2)

gate_rows:
  example: ch24_layers
  take: [strided_rows, gate_rows]
  call: |
    gate, up = torch.randn(5, 2 * 1536, dtype=torch.bfloat16, device="cuda").chunk(2, dim=1)
    y = gate.new_empty(5, 1536)
    gate_rows("bfloat16", vector=8)(gate, up, y)
    torch.testing.assert_close(y, torch.nn.functional.silu(gate) * up)

gate_backward:
  example: ch25_layers_backward
  take: [gate_backward]
  call: |
    dy, gate, up = (torch.randn(5, 1536, device="cuda") for _ in range(3))
    dgate, dup = torch.empty_like(gate), torch.empty_like(up)
    gate_backward("float32", vector=4)(dy, gate, up, dgate, dup)
    y = torch.nn.functional.silu(gate.requires_grad_()) * up.requires_grad_()
    torch.testing.assert_close((dgate, dup), torch.autograd.grad(y, (gate, up), dy))

lazy_scale:
  example: ch11_eager
  take: [lazy_scale]
  call: |
    x = torch.randn(1000, device="cuda")
    kernel = lazy_scale(1000)
    torch.testing.assert_close(kernel(x, 3.0), 3.0 * x)

channel_norm:
  example: ch27_why_slow
  take: [per_image]
  call: |
    x = torch.randn(2, 128, 1000, device="cuda")
    y = per_image(B=2, C=128, P=1000)(x)
    torch.testing.assert_close(y, torch.nn.functional.rms_norm(x.mT, (128,), eps=1e-6))
