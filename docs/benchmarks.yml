# What the GPU records leave unsaid. No figure belongs here.

# How to read each timed example's table. `axes` names the sizes of a case, and `meaning` says what
# is computed from them. In the name of a kernel, n stands for any number.
examples:
  ch01_gemm_relu:
    title: A first GEMM, with ReLU
    axes: M × N × K
    meaning: &product An M × K matrix multiplies a K × N one.
    kernels: { matmul_relu: the product and its ReLU in one kernel }
  ch01_vector_add:
    title: Vector add
    axes: Length
    meaning: Two vectors of that length are added.
    kernels: { add: the book's first kernel }
  ch02_coalescing:
    title: Strided reads
    axes: Rows × width
    meaning: The kernel reads the first column of a matrix, so the width is its stride.
    kernels: { axpy: "a·x + y, where x is that column" }
  ch04_lab_decoder_block:
    title: "Lab 3: a decoder block"
    axes: B × S × E
    meaning: There are B sequences of S tokens, and a token has E features.
    kernels:
      project: the first norm and the product that makes Q, K and V
      attend: attention and its output product
      feed_forward: the second norm and the SwiGLU layer
      decoder_block: all three in a row
  ch04_lab_first_kernel:
    title: "Lab 1: SwiGLU"
    axes: Rows × length
    meaning: Both inputs have that shape.
    kernels: { swiglu: "`silu(gate) * up`" }
  ch04_lab_fused_operator:
    title: "Lab 2: a residual and a norm"
    axes: Rows × length
    meaning: &rows Each row is normalized on its own.
    kernels: { the_norm: "`add_rms_norm`, which adds and normalizes in one kernel" }
  ch08_banks:
    title: Bank conflicts
    axes: M × N (× K)
    meaning: A transpose reads an M × N matrix. In a GEMM, an M × K matrix multiplies a K × N one.
    kernels:
      plain: a transpose through a plain shared tile
      padded_by_n: the same, with n words of padding in each row
      rotated: the same, with each row rotated
      swizzled: the same, with a swizzled tile
      gemm_swizzled: a GEMM with swizzled tiles
      gemm_plain: that GEMM with plain tiles
  ch09_stages:
    title: Pipeline stages
    axes: M × N × K
    meaning: *product
    kernels:
      stages_n: the GEMM with `num_stages=n`
      unspecialized: three stages, with warp specialization off
  ch10_own_instruction:
    title: An instruction of your own
    axes: M × N × K
    meaning: *product
    kernels:
      original: the GEMM with ReLU as the compiler writes it
      own_instruction: the same, with one instruction for the ReLU and the conversion
      four_resident: the original, made to spill by asking for four blocks on each SM
  ch12_roofline:
    title: Row sums against the roofline
    axes: Rows × length
    meaning: Each row is summed.
    kernels: { row_sum: the kernel whose time chapter 12 predicts }
  ch13_gemm:
    title: Plain GEMM
    axes: M × N × K
    meaning: *product
    kernels: { matmul: the top of the GEMM ladder }
  ch13_gemm_ladder:
    title: The GEMM ladder
    axes: M × N × K
    meaning: *product
    kernels:
      naive: rung 1, a thread for each output
      shared_tiles: rung 2, tiles in shared memory
      register_tiles: rung 3, many outputs for each thread
      tensor_cores: rung 4, `T.gemm`
      pipelined: rung 5, a software pipeline
      deep_k: rung 6, deeper steps along K
      staged_store: rung 7, a store through shared memory
      swizzled: rung 8, a new order of the blocks
      wide_tile: rung 9, a wider tile
      full_row: rung 10, the `FullRow` warp policy
      four_stages: rung 11, four stages
      spilling: rung 11 with 128 threads, too few to hold the tile in registers
  ch13_split_k:
    title: Split-K
    axes: M × N × K
    meaning: *product
    kernels: { splits_n: "K shared among n blocks for each tile, and their results added" }
  ch14_from_triton:
    title: Triton beside TileLang
    axes: Length, rows × length, or M × N × K
    meaning: The three forms are for vector add, softmax and GEMM. Triton compiles for the GPU at hand, whatever the lowering.
    kernels:
      add: chapter 01's vector add
      triton_add: the same in Triton
      softmax: chapter 15's softmax
      triton_softmax: a softmax in Triton, with its warps autotuned
      matmul: chapter 13's GEMM
      triton_matmul: an autotuned GEMM in Triton, which loads through pointers
  ch14_fused_linear:
    title: A fused linear layer
    axes: M × N × K
    meaning: M rows of K features become M rows of N, with a bias and the activation that is named.
    kernels:
      linear: the product, the bias and the activation in one kernel
      unfused: the same, with the activation left to a second kernel
  ch14_rmsnorm:
    title: RMSNorm
    axes: Rows × length
    meaning: *rows
    kernels:
      rms_norm: the function to import
      threads_n: its kernel with n threads in a block
  ch15_each_step:
    title: Softmax on long rows, step by step
    axes: Rows × length
    meaning: *rows
    kernels:
      three_passes: reads a row three times
      two_passes: finds the maximum and the sum together
      per_thread: adds a softmax in each thread
      any_alignment: adds whole vectors from any row
      backwards: adds a second pass in reverse
      stash: adds three tiles kept in shared memory
  ch15_online_softmax:
    title: Softmax
    axes: Rows × length
    meaning: *rows
    kernels: { softmax: "the function to import, which picks a kernel by the length of a row" }
  ch15_softmax_passes:
    title: Softmax in three, two and one pass
    axes: Rows × length
    meaning: *rows
    kernels:
      three_passes: reads a row for its maximum, for its sum and for the result
      two_passes: finds the maximum and the sum together
      one_pass: keeps the row in registers
  ch16_attention_steps:
    title: Steps to FlashAttention
    axes: B × H × S × D
    meaning: &heads There are B sequences of S tokens, with H heads of D features each.
    kernels:
      naive: PyTorch's operations, which store all the scores
      tiled: one kernel with an online softmax
      four_warps: the same, with four warps and one stage
      mask_only: the tiled kernel, masking the hidden tiles where it could skip them
  ch16_each_step:
    title: FlashAttention, step by step
    axes: B × H × S × D
    meaning: *heads
    kernels:
      tiled: the first kernel
      mask: adds the causal mask
      skip: skips the hidden tiles
      four_warps: has four warps and one stage
      any_length: masks only the tiles that need it
      partial_sums: adds partial sums in each thread
      slack: keeps the old maximum while it is safe
      vote: rescales only after a vote
      padding: pads the shared tiles
      longest_first: starts the longest blocks first
      async_queries: loads Q without waiting
      staged_store: stores through shared memory
      finished: takes the scale as a parameter, and clears in the product
  ch16_flash_attention:
    title: Plain FlashAttention
    axes: B × H × S × D
    meaning: *heads
    kernels: { flash_attention_forward: the function to import }
  ch17_each_step_attention:
    title: Attention on Hopper, step by step
    axes: B × H × S × D
    meaning: *heads
    kernels:
      in_order: the products and the softmax one after another
      lazy: adds lazy rescaling
      overlap: also runs the softmax during a product
      ping_pong: also has the warpgroups take turns
      three_consumers: the variant of that for D = 64
      causal: the ping-pong kernel with a causal mask
      sorted: that, with its tiles sorted by length
  ch17_each_step_gemm:
    title: The Hopper ladder, as printed
    axes: M × N × K
    meaning: *product
    kernels:
      ampere: Ampere's instructions
      wgmma: rung 1, WGMMA
      compiler: "`T.Pipelined`, left to the compiler"
      tma: rung 2, TMA
      empty_barriers: rung 3, barriers that say when a slot is empty
      producer: rung 4, a producer
      fourth_stage: rung 5, a fourth slot
      in_flight: rung 6, a product in flight
      persistent: rung 7, a persistent kernel
      multicast: rung 8, multicast
  ch17_hopper_attention:
    title: Attention by hand, for Hopper
    axes: B × H × S × D
    meaning: *heads
    kernels:
      flash_attention_forward: the function to import
      in_order: its kernel with the products and the softmax one after another
      lazy: adds lazy rescaling
      overlap: also runs the softmax during a product
      ping_pong: also has the warpgroups take turns
  ch17_hopper_gemm:
    title: GEMM by hand, for Hopper
    axes: M × N × K
    meaning: *product
    kernels: { matmul: "the function to import, which picks a persistent kernel by the shape" }
  ch17_hopper_ladder:
    title: The Hopper ladder
    axes: M × N × K
    meaning: *product
    kernels:
      ampere: Ampere's instructions
      wgmma: rung 1, WGMMA
      tma: rung 2, TMA
      mbarriers: rung 3, barriers that say when a slot is empty
      producer: rung 4, a producer
      fourth_stage: rung 5, a fourth slot
      in_flight: rung 6, a product in flight
      persistent: rung 7, a persistent kernel
      multicast: rung 8, multicast
      compiler: "`T.Pipelined`, left to the compiler"
  ch18_each_step:
    title: 4-bit weights, step by step
    axes: M × N × K
    meaning: &weights An M × K matrix multiplies N × K weights, transposed.
    kernels:
      plain: the first kernel, which unpacks a whole tile before it multiplies
      registers: decodes in registers, with one warp in a block
      split_k: adds eight warps that share K
      magic_number: adds the fast conversion
      prefetch: adds a prefetch into registers
  ch18_fp8_gemm:
    title: FP8 GEMM
    axes: M × N × K
    meaning: *weights
    kernels: { scaled_matmul: the function to import }
  ch18_mxfp4:
    title: MXFP4 weights
    axes: M × N × K
    meaning: *weights
    kernels: { mxfp4_matmul: the function to import }
  ch18_w4a16:
    title: 4-bit weights (W4A16)
    axes: M × N × K
    meaning: *weights
    kernels:
      fast: "`linear`, the function to import"
      plain: the first kernel, which unpacks a whole tile before it multiplies
  ch20_streaming:
    title: A pass of our own
    axes: Size of the table
    meaning: Rows are gathered from a table by their index.
    kernels: { streamed: the kernel compiled with chapter 20's pass }
  ch21_linear:
    title: A model's linear layers
    axes: M × N × K
    meaning: M rows of length K meet N × K weights, whose shape comes from the model named.
    kernels: { linear: "the function behind `tilebook.ops.linear`" }
  ch21_linear_ladder:
    title: A linear layer on a few rows
    axes: M × N × K
    meaning: M rows of length K meet N × K weights.
    kernels:
      copied: chapter 13's GEMM, on a transposed copy of the weights
      plain: the same tiles, with the weights left in place
      swapped: the weights as the first operand
      deep_steps: that, with steps four times as deep
      five_stages: that, with five stages
      split_k: five stages, with K split among the idle SMs
      sharing: blocks small enough to share an SM
      tall: a tile of 64 rows, whatever M is
  ch22_attention:
    title: Attention as models call it
    axes: B × H/key heads × Sq/Sk × D
    meaning: The tensors are views that have their tokens before their heads. Packed cases give the total lengths.
    kernels:
      attention: the function behind `tilebook.ops.attention`
      attention_varlen: the function behind `tilebook.ops.attention_varlen`
  ch22_attention_ladder:
    title: Attention, with and without copies
    axes: B × H/key heads × Sq/Sk × D
    meaning: The tensors are views that have their tokens before their heads. Packed cases give the total lengths.
    kernels:
      copied: chapter 16's kernel, on copies
      repeated: views, with the key heads repeated
      attention: views and grouped heads
      one_by_one: a call for each sequence
      attention_varlen: one call for all the sequences
  ch23_decode_ladder:
    title: Attention for one new token
    axes: B × length, H/key heads × D
    meaning: Each of B sequences has one query for each head, and a cache with no pages unless the case names them.
    kernels:
      each_head: a block for each query head
      each_group: a block for each key head
      each_split: that, with the keys split among blocks
      equal_shares: the paged kernel, with splits of equal length
      tapered_shares: the paged kernel, with the later splits shorter
  ch23_paged_attention:
    title: Paged attention
    axes: B × length, H/key heads × D
    meaning: Each of B sequences has one query for each head. Our pages are shuffled, and cuDNN reads a cache with none.
    kernels: { paged_attention: "the function behind `tilebook.ops.paged_attention`" }
  ch24_layers:
    title: A model's small layers
    axes: Rows × width
    meaning: Each row is one token. PyTorch runs each formula as separate operations.
    kernels:
      embedding: the lookup of each token's row
      rms_norm: RMSNorm
      add_norm: an addition and RMSNorm
      rope_and_cache: the rotary embedding, and the writes to the KV cache
      swiglu: SwiGLU
      softmax: softmax over the vocabulary
      argmax: the best token
  ch25_cross_entropy:
    title: Cross-entropy, forward and backward
    axes: Rows × vocabulary
    meaning: The logits are read twice, and their gradient is written. The copy moves as many bytes.
    kernels: { both_passes: "the kernels behind `tilebook.ops.cross_entropy`" }
  ch25_layers_backward:
    title: The small layers in training
    axes: Rows × width
    meaning: Each row is one token. The copy moves as many bytes as the kernel.
    kernels:
      swiglu_dgate: both gradients of SwiGLU
      embedding_dweight: "the gradient of a table of 128,256 rows, with its sort"
      rope: the rotary embedding
  ch25_linear_backward:
    title: A linear layer's backward pass
    axes: M × N × K
    meaning: M rows of length K met N × K weights.
    kernels: { both_products: the gradients of the rows and of the weights }
  ch25_norm_backward:
    title: RMSNorm's backward pass
    axes: Rows × width
    meaning: Two tensors are read, and one is written. The copy moves as many bytes.
    kernels: { norm_dx: "both gradients, with the sum over rows" }
  ch26_attention_backward:
    title: Attention's backward pass
    axes: B × H/key heads × Sq/Sk × D
    meaning: The tensors are views that have their tokens before their heads. Every launch is counted.
    kernels: { backward: the gradients behind `tilebook.ops.attention` }
  ch26_each_step:
    title: Attention's backward pass, step by step
    axes: B × H/key heads × Sq/Sk × D
    meaning: Ours are given δ and contiguous tensors. Clearing and rounding dQ are counted.
    kernels:
      plain: the first kernel
      causal: starts at the diagonal
      transposed: has a row of scores for each key
      groups: has one block for a group of heads
  ch27_why_slow:
    title: A slow kernel, mended
    axes: B × C × P
    meaning: There are B images of P pixels. Each pixel's C channels are normalized, and written last.
    kernels:
      per_image: a block for each image
      per_tile: a block for each 128 pixels
      staged: a tile of 256 pixels, through shared memory
      padded: that, with padded rows
      small_tile: that, with 32 pixels
      in_registers: a tile of 512 pixels in a fragment

# The functions to import, by operator. An operator's baseline is not chosen here: it is the one that
# the records show to be fastest. `groups` sorts the cases by regular expressions, and a case goes
# to the first that fits, so that none is left out. The first group is the headline.
operators:
  gemm:
    title: GEMM
    functions:
      - function: ch17_hopper_gemm.matmul
        label: By hand
        taught: 17_hopper.md#a-gemm-to-import
        groups:
          large shapes: (2048|4096|8192)x.*
          thin shapes: (16|128)x.*
          odd sizes: 4095x.*
          other shapes: .*
      - function: ch13_gemm.matmul
        label: Plain
        taught: 13_gemm.md
        groups: { large cubes: .* }
  linear:
    title: A model's linear layer
    functions:
      - function: ch21_linear.linear
        taught: 21_linear.md
        groups:
          Llama 3 8B, 1 to 8,192 rows: .* llama
          models that it was not tuned on: .* (qwen|gemma)
          an odd N: .* gpt2
  fused_linear:
    title: GEMM with a bias and an activation
    functions:
      - function: ch14_fused_linear.linear
        taught: 14_autotuning_and_fusion.md#a-linear-layer-in-one-kernel
        groups: { large layers: .* }
  attention:
    title: Attention
    functions:
      - function: ch17_hopper_attention.flash_attention_forward
        label: By hand
        taught: 17_hopper_attention.md
        groups: &sequences
          sequences of 1k, 4k and 16k: .*x(1024|4096|16384)x\d+ .*
          other lengths: .*
      - function: ch16_flash_attention.flash_attention_forward
        label: Plain
        taught: 16_flash_attention.md
        groups: *sequences
  softmax:
    title: Softmax
    functions:
      - function: ch15_online_softmax.softmax
        taught: 15_online_softmax.md#a-softmax-to-keep
        groups:
          rows of 1k, 4k and 16k: .*x(1024|4096|16384) .*
          only 4 rows: 4x.*
          rows of 50k to 128k: .*x(50257|128256|131072) .*
          other lengths: .*
  rms_norm:
    title: RMSNorm
    functions:
      - function: ch14_rmsnorm.rms_norm
        taught: 14_autotuning_and_fusion.md#rmsnorm
        groups:
          rows of 4k and 8k: .*x(4096|8192) .*
          rows of 64k: .*x65536 .*
          other lengths: .*
  w4a16:
    title: 4-bit weights (W4A16)
    functions:
      - function: ch18_w4a16.linear
        timed_as: fast
        taught: 18_quantization.md#w4a16-four-bit-weights
        groups:
          1 to 8 rows: "[1-8]x.*"
          16 and 32 rows: (16|32)x.*
          64 rows and more: .*
  mxfp4:
    title: MXFP4 weights
    functions:
      - function: ch18_mxfp4.mxfp4_matmul
        taught: 18_quantization.md#mxfp4
        groups:
          1 and 16 rows: (1|16)x.*
          256 rows: .*
  fp8:
    title: FP8 GEMM
    functions:
      - function: ch18_fp8_gemm.scaled_matmul
        taught: 18_quantization.md#fp8-on-the-tensor-cores
        groups:
          large cubes: (2048|4096|8192)x.*
          a thin shape: .*

# The same for the kernels behind `tilebook.ops`, on the tensors that a model gives them.
calls:
  linear:
    title: ops.linear
    functions:
      - function: ch21_linear.linear
        taught: 21_linear.md
        groups:
          Llama 3 8B, 1 to 8,192 rows: .* llama
          models that it was not tuned on: .* (qwen|gemma)
          an odd N: .* gpt2
  attention:
    title: ops.attention
    functions:
      - function: ch22_attention.attention
        taught: 22_attention.md
        groups:
          Llama 3 8B, 512 to 32k tokens: .*x32/8x.*
          heads of 256: .*x256 .*
          other models: .*
  attention_varlen:
    title: ops.attention_varlen
    functions:
      - function: ch22_attention.attention_varlen
        taught: 22_attention.md
        groups: { 16k tokens of mixed prompts: .* }
  paged_attention:
    title: ops.paged_attention
    functions:
      - function: ch23_paged_attention.paged_attention
        taught: 23_decoding.md
        groups:
          Llama 3 8B, pages of 16: .* 32/8x.*
          other models: .*
  linear_backward:
    title: ops.linear, backward
    functions:
      - function: ch25_linear_backward.both_products
        taught: 25_gradients.md
        groups: { "Llama 3 8B, 8,192 rows": .* }
  attention_backward:
    title: ops.attention, backward
    functions:
      - function: ch26_attention_backward.backward
        taught: 26_attention_backward.md
        groups:
          sequences of 1k, 4k and 16k: .*x(32/32|16/16)x.*
          grouped heads: .*
  rms_norm_backward:
    title: ops.rms_norm, backward
    functions:
      - function: ch25_norm_backward.norm_dx
        taught: 25_gradients.md
        groups: { rows of 4k and 8k: .* }
  cross_entropy:
    title: ops.cross_entropy, both passes
    functions:
      - function: ch25_cross_entropy.both_passes
        taught: 25_gradients.md
        groups: { rows of 50k and 128k: .* }
