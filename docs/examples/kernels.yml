# The examples that have a function to import, and how to call it. The first line names the module
# that the site generates, and what that module offers. The tests run these lines.

ch04_lab_first_kernel: |
  from swiglu import swiglu
  gate, up = torch.randn(2, 4, 1000, dtype=torch.float16, device="cuda")
  y = swiglu(gate, up)

ch04_lab_fused_operator: |
  from add_rms_norm import add_rms_norm
  x, residual = torch.randn(2, 4, 1024, dtype=torch.float16, device="cuda")
  weight = torch.randn(1024, dtype=torch.float16, device="cuda")
  total, y = add_rms_norm(x, residual, weight)

ch11_operator: |
  from gemm_relu_operator import matmul_relu
  a = torch.randn(100, 1024, dtype=torch.float16, device="cuda")
  b = torch.randn(1024, 1024, dtype=torch.float16, device="cuda")
  y = matmul_relu(a, b)

ch13_gemm: |
  from gemm import matmul
  a = torch.randn(100, 64, dtype=torch.float16, device="cuda")
  b = torch.randn(64, 200, dtype=torch.float16, device="cuda")
  y = matmul(a, b)

ch14_fused_linear: |
  from fused_linear import linear
  x = torch.randn(100, 64, dtype=torch.float16, device="cuda")
  weight = torch.randn(200, 64, dtype=torch.float16, device="cuda")
  bias = torch.randn(200, dtype=torch.float16, device="cuda")
  y = linear(x, weight, bias, activation="gelu")

ch14_rmsnorm: |
  from rmsnorm import rms_norm
  x = torch.randn(4, 1024, dtype=torch.float16, device="cuda")
  weight = torch.randn(1024, dtype=torch.float16, device="cuda")
  y = rms_norm(x, weight)

ch15_online_softmax: |
  from online_softmax import softmax
  x = torch.randn(4, 1000, dtype=torch.float16, device="cuda")
  y = softmax(x)

ch16_flash_attention: |
  from flash_attention import flash_attention_forward
  q, k, v = torch.randn(3, 1, 2, 100, 64, dtype=torch.float16, device="cuda")  # each (B, H, S, D)
  y = flash_attention_forward(q, k, v, causal=True)

ch17_hopper_attention: |
  from hopper_attention import flash_attention_forward
  q, k, v = torch.randn(3, 1, 2, 100, 64, dtype=torch.float16, device="cuda")  # each (B, H, S, D)
  y = flash_attention_forward(q, k, v, causal=True)

ch17_hopper_gemm: |
  from hopper_gemm import matmul
  a = torch.randn(100, 64, dtype=torch.float16, device="cuda")
  b = torch.randn(64, 200, dtype=torch.float16, device="cuda")
  y = matmul(a, b)

ch18_fp8_gemm: |
  from fp8_gemm import quantize, scaled_matmul
  a, a_scale = quantize(torch.randn(100, 256, device="cuda"))
  b, b_scale = quantize(torch.randn(200, 256, device="cuda"))
  y = scaled_matmul(a, b, a_scale, b_scale)  # close to the first matrix @ the second.T

ch18_mxfp4: |
  from mxfp4 import dequantize, mxfp4_matmul, quantize
  codes, scales = quantize(torch.randn(128, 256, device="cuda"))  # once
  x = torch.randn(4, 256, dtype=torch.bfloat16, device="cuda")
  y = mxfp4_matmul(x, codes, scales)
  w = dequantize(codes, scales)  # y is close to x @ w.T

ch18_w4a16: |
  from w4a16 import linear, pack, quantize
  w = torch.randn(128, 256, dtype=torch.float16, device="cuda")
  weights = pack(*quantize(w))  # once
  x = torch.randn(4, 256, dtype=torch.float16, device="cuda")
  y = linear(x, weights)  # close to x @ w.T

ch21_linear: |
  from linear import linear
  x = torch.randn(2, 5, 64, dtype=torch.bfloat16, device="cuda")
  weight = torch.randn(200, 64, dtype=torch.bfloat16, device="cuda")
  y = linear(x, weight)

ch22_attention: |
  from attention import attention, attention_varlen
  q = torch.randn(1, 100, 8, 64, dtype=torch.bfloat16, device="cuda").transpose(1, 2)
  k, v = torch.randn(2, 1, 2, 300, 64, dtype=torch.bfloat16, device="cuda")  # fewer heads
  y = attention(q, k, v, causal=True)

ch23_paged_attention: |
  from paged_attention import paged_attention
  q = torch.randn(2, 8, 64, dtype=torch.bfloat16, device="cuda")  # one token of 2 sequences
  k_cache, v_cache = torch.randn(2, 5, 16, 2, 64, dtype=torch.bfloat16, device="cuda")
  page_table = torch.tensor([[4, 0, 2], [1, -1, -1]], device="cuda")
  y = paged_attention(q, k_cache, v_cache, page_table, torch.tensor([40, 3], device="cuda"))

ch24_layers: |
  from layers import add_rms_norm, argmax, embedding, rms_norm, rope_and_cache, softmax, swiglu
  x = torch.randn(2, 5, 128, dtype=torch.bfloat16, device="cuda")
  y = swiglu(*x.chunk(2, dim=-1))

ch25_norm_backward: |
  from norm_backward import rms_norm_backward
  dy, x = torch.randn(2, 5, 128, dtype=torch.bfloat16, device="cuda")
  weight = torch.ones(128, dtype=torch.bfloat16, device="cuda")
  y, dweight = rms_norm_backward(dy, x, weight)  # the gradients of x and of weight

ch25_cross_entropy: |
  from cross_entropy import cross_entropy, cross_entropy_backward
  logits = torch.randn(3, 50257, dtype=torch.bfloat16, device="cuda")
  target = torch.tensor([7, -100, 50256], device="cuda")
  loss, *saved = cross_entropy(logits, target)
  y = cross_entropy_backward(torch.ones_like(loss), logits, target, *saved)

ch26_attention_backward: |
  from attention_backward import attention_backward
  q, k, v, dout = torch.randn(4, 1, 2, 100, 64, dtype=torch.bfloat16, device="cuda")
  scores = q.float() @ k.float().mT / 8  # a forward kernel would give out and lse
  out, lse = scores.softmax(-1).bfloat16() @ v, scores.logsumexp(-1)
  y, dk, dv = attention_backward(dout, q, k, v, out, lse)  # y is dq
