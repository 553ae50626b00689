# The terms of Appendix C, by group. `see` is where the book teaches one. A page's first use of a
# term, or of a spelling in `also`, gets a tooltip. `ambiguous` spares the term's own spelling.
# The Chinese edition writes `zh` for a term, or with `keep` the English, as engineers say it.

gpu:
  - term: Ampere
    zh: Ampere 架构
    keep: true
    see: 00_start_here.md#check-the-machine
    meaning: NVIDIA's GPU generation of the A100. The book compiles for it as `sm_80`.
    zh_meaning: A100 所属的那一代 NVIDIA GPU。本书为它编译时使用 `sm_80`。
  - term: architecture
    ambiguous: true
    zh: 架构
    see: 00_start_here.md#check-the-machine
    meaning: A family of GPUs with one instruction set, named like `sm_80`. A final `a`, as in `sm_90a`, allows instructions that no other family runs.
    zh_meaning: 使用同一指令集的一类 GPU，名称形如 `sm_80`。以 `a` 结尾（如 `sm_90a`）表示可以使用其他架构都不能运行的指令。
  - term: async proxy
    zh: 异步代理
    see: 17_hopper.md#the-way-out
    meaning: The path by which TMA and WGMMA reach shared memory. A thread's ordinary stores need a fence before that path is sure to see them.
    zh_meaning: TMA 和 WGMMA 访问共享内存的通路。线程做了普通写入之后，要执行 fence（栅栏）才能保证这些写入对这条通路可见。
  - term: atomic
    zh: 原子操作
    see: 04_control_flow.md#atomics
    meaning: An update of memory, such as an addition, that no other thread's update can interrupt.
    zh_meaning: 不会被其他线程的更新打断的内存更新，例如原子加。
  - term: bank
    ambiguous: true
    zh: 存储体
    keep: true
    see: 08_layouts.md#banks
    meaning: One of the 32 parts of shared memory. Successive 4-byte words lie in successive banks, and a bank serves one word at a time.
    zh_meaning: 共享内存的 32 个组成部分之一。相邻的 4 字节字位于相邻的 bank，每个 bank 一次只能提供一个字。
  - term: bank conflict
    zh: bank 冲突
    see: 08_layouts.md#banks
    meaning: Threads of a warp want different words from one bank of shared memory, and must take turns.
    zh_meaning: 同一 warp 中的线程要访问共享内存同一个 bank 里的不同字，只能轮流进行。
  - term: barrier
    zh: 屏障
    see: 02_how_a_gpu_runs_a_kernel.md#warps
    meaning: A point that no thread of a group passes until all of them have reached it.
    zh_meaning: 一个同步点：一组线程全部到达之后，其中的线程才能继续执行。
  - term: Blackwell
    zh: Blackwell 架构
    keep: true
    see: 17_hopper.md#what-else-the-chip-can-do
    meaning: NVIDIA's GPU generation after Hopper. The book compiles for it as `sm_100a`, and has run nothing on it.
    zh_meaning: Hopper 之后的一代 NVIDIA GPU。本书为它编译时使用 `sm_100a`，但没有在它上面运行过任何程序。
  - term: block
    also: [CTA, thread block]
    ambiguous: true
    zh: 线程块
    see: 01_from_python_to_cubin.md#a-first-kernel
    meaning: Threads that run on one SM and can cooperate through shared memory. NVIDIA also calls it a CTA, or cooperative thread array.
    zh_meaning: 在同一个 SM 上运行、可以通过共享内存协作的一组线程。NVIDIA 也称之为 CTA（协作线程阵列）。
  - term: cluster
    zh: 线程块簇
    see: 17_hopper.md#rung-8-clusters-and-multicast
    meaning: From Hopper on, a few blocks that run at the same time and can reach one another's shared memory.
    zh_meaning: 自 Hopper 起支持：同时运行、并且可以互相访问共享内存的几个线程块。
  - term: coalescing
    also: [coalesced]
    zh: 合并访存
    see: 02_how_a_gpu_runs_a_kernel.md#memory-comes-in-sectors
    meaning: A warp's threads touch neighbouring addresses of global memory, so that few sectors serve them all.
    zh_meaning: 同一 warp 中的线程访问全局内存的相邻地址，因而少量扇区就能满足所有线程。
  - term: compute-sanitizer
    zh: CUDA 正确性检查工具
    keep: true
    see: 19_debugging.md#7-which-access
    meaning: NVIDIA's tool that runs a program and reports bad addresses, and races in shared memory.
    zh_meaning: NVIDIA 的工具，在程序运行时报告非法地址和共享内存中的数据竞争。
  - term: divergence
    zh: 分支分化
    see: 02_how_a_gpu_runs_a_kernel.md#warps
    meaning: Threads of one warp take different branches, so the warp runs one branch after the other.
    zh_meaning: 同一 warp 中的线程进入不同的分支，warp 只能逐个执行这些分支。
  - term: global memory
    also: [HBM]
    zh: 全局内存
    see: 02_how_a_gpu_runs_a_kernel.md#four-places-for-a-number
    meaning: The GPU's large, slow memory, where tensors live. Every thread can reach it.
    zh_meaning: GPU 上容量大、速度慢的内存，张量存放于此，所有线程都能访问。
  - term: grid
    ambiguous: true
    zh: 网格
    see: 01_from_python_to_cubin.md#a-first-kernel
    meaning: All the blocks of one launch.
    zh_meaning: 一次启动中的全部线程块。
  - term: Hopper
    zh: Hopper 架构
    keep: true
    see: 01_from_python_to_cubin.md#the-same-python-on-another-gpu
    meaning: NVIDIA's GPU generation of the H100 and H200. The book compiles for it as `sm_90a`.
    zh_meaning: H100 和 H200 所属的那一代 NVIDIA GPU。本书为它编译时使用 `sm_90a`。
  - term: host
    zh: 主机端
    see: 01_from_python_to_cubin.md#2-lower
    meaning: The CPU, and the code that runs on it to launch a kernel. The GPU is the device.
    zh_meaning: CPU，以及在 CPU 上运行、负责启动 kernel 的代码。GPU 则称为设备端。
  - term: kernel
    ambiguous: true
    zh: 内核
    keep: true
    see: 01_from_python_to_cubin.md#a-first-kernel
    meaning: A function that runs on a GPU, on many threads at once.
    zh_meaning: 在 GPU 上由大量线程同时执行的函数。
  - term: L2 cache
    also: [L2]
    zh: L2 缓存
    see: 12_measuring.md#3-a-warm-cache
    meaning: The cache in front of global memory, shared by all the SMs.
    zh_meaning: 位于全局内存之前、由所有 SM 共用的缓存。
  - term: lane
    zh: 通道
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#warps
    meaning: A thread's place in its warp, from 0 to 31. In TIR, also one element of a vector value.
    zh_meaning: 线程在所属 warp 中的位置，取值 0 到 31。在 TIR 中也指向量值的一个元素。
  - term: local memory
    zh: 局部内存
    see: 10_codegen.md#reading-the-gemm
    meaning: Memory private to one thread but kept in global memory. What does not fit in registers goes there.
    zh_meaning: 线程私有、但实际位于全局内存中的存储。寄存器放不下的数据存放在这里。
  - term: mbarrier
    zh: 异步屏障
    keep: true
    see: 09_pipelining.md#full-and-empty
    meaning: A barrier kept in shared memory, on which arriving and waiting are separate acts. It can also count the bytes that a copy delivers.
    zh_meaning: 存放在共享内存中的屏障，“到达”和“等待”是两个独立的操作，还可以统计拷贝已送达的字节数。
  - term: MMA
    zh: 矩阵乘累加
    keep: true
    see: 08_layouts.md#who-holds-the-accumulator
    meaning: 'Matrix multiply and accumulate: the instruction by which a warp uses the tensor cores.'
    zh_meaning: warp 使用 Tensor Core 时所用的指令，把矩阵相乘并累加。
  - term: multicast
    zh: 多播
    see: 17_hopper.md#rung-8-clusters-and-multicast
    meaning: One TMA load that delivers the same tile to several blocks of a cluster.
    zh_meaning: 一次 TMA 加载把同一个 tile 送到线程块簇中的多个线程块。
  - term: occupancy
    zh: 占用率
    see: 02_how_a_gpu_runs_a_kernel.md#hiding-the-wait
    meaning: How many warps an SM holds at once, as a share of the most that it could.
    zh_meaning: 一个 SM 上同时驻留的 warp 数与其上限之比。
  - term: register
    ambiguous: true
    zh: 寄存器
    see: 02_how_a_gpu_runs_a_kernel.md#four-places-for-a-number
    meaning: 'The fastest storage: 32 bits that belong to one thread.'
    zh_meaning: 速度最快的存储。每个寄存器有 32 位，归单个线程所有。
  - term: register pressure
    zh: 寄存器压力
    see: 16_flash_attention.md#fewer-warps
    meaning: A kernel's need for nearly all the registers that a thread may have. It lowers occupancy, and leads to spills.
    zh_meaning: kernel 需要的寄存器接近每个线程的上限。它会降低占用率，并导致寄存器溢出。
  - term: sector
    zh: 扇区
    see: 02_how_a_gpu_runs_a_kernel.md#memory-comes-in-sectors
    meaning: The 32 aligned bytes that are the least that global memory delivers.
    zh_meaning: 全局内存传输的最小单位，即对齐的 32 个字节。
  - term: shared memory
    zh: 共享内存
    see: 02_how_a_gpu_runs_a_kernel.md#four-places-for-a-number
    meaning: Small, fast memory on an SM, which the threads of one block share and the kernel manages.
    zh_meaning: SM 上容量小、速度快的内存，由同一线程块的线程共用，由 kernel 自行管理。
  - term: shuffle
    zh: 线程束洗牌指令
    keep: true
    see: 04_control_flow.md#reductions
    meaning: An instruction that passes values between the registers of a warp's threads.
    zh_meaning: 在同一 warp 各线程的寄存器之间传递数值的指令。
  - term: SM
    also: [streaming multiprocessor]
    zh: 流式多处理器
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#the-machine
    meaning: 'A streaming multiprocessor: one of the GPU''s many cores, with its own registers, shared memory and tensor cores. A block runs on one.'
    zh_meaning: GPU 的众多核心之一，拥有自己的寄存器、共享内存和 Tensor Core。一个线程块在一个 SM 上运行。
  - term: spill
    zh: 寄存器溢出
    see: 02_how_a_gpu_runs_a_kernel.md#what-goes-wrong
    meaning: A value that is put in slow local memory because the thread has run out of registers.
    zh_meaning: 线程的寄存器不够用时，把数值存入很慢的局部内存。
  - term: stream
    ambiguous: true
    zh: 流
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#the-machine
    meaning: A queue of work for the GPU. Its items run in order, while Python carries on.
    zh_meaning: GPU 的任务队列。其中的任务按顺序执行，Python 则继续往下运行。
  - term: streaming store
    zh: 流式写入
    see: 20_writing_a_pass.md#20-writing-a-pass
    meaning: A store that marks its data as the first for the cache to evict.
    zh_meaning: 一种写入，把所写的数据标记为最先从缓存中逐出。
  - term: tensor core
    zh: 张量核心
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: The unit of an SM that multiplies small matrices, many times faster than ordinary arithmetic can.
    zh_meaning: SM 中做小矩阵乘法的单元，速度是普通算术运算的许多倍。
  - term: tensor map
    zh: 张量描述符
    keep: true
    see: 17_hopper.md#rung-2-tma
    meaning: 'The description from which TMA copies: a tensor''s address, sizes and strides, and the tile''s shape and swizzle.'
    zh_meaning: TMA 拷贝所依据的描述，包括张量的地址、尺寸和步长，以及 tile 的形状和 swizzle。
  - term: tensor memory
    also: [TMEM]
    zh: 张量内存
    keep: true
    see: 17_hopper.md#what-else-the-chip-can-do
    meaning: Storage on a Blackwell SM that holds the tensor cores' accumulators, in place of registers.
    zh_meaning: Blackwell 的 SM 上的一种存储，代替寄存器来存放 Tensor Core 的累加器。
  - term: thread
    ambiguous: true
    zh: 线程
    see: 01_from_python_to_cubin.md#a-first-kernel
    meaning: One running copy of a kernel's program, with registers of its own.
    zh_meaning: kernel 程序的一个执行实例，拥有自己的寄存器。
  - term: TMA
    also: [Tensor Memory Accelerator]
    zh: 张量内存加速器
    keep: true
    see: 17_hopper.md#rung-2-tma
    meaning: 'The Tensor Memory Accelerator: Hopper''s engine that copies a whole tile between global and shared memory when one thread asks.'
    zh_meaning: Hopper 的拷贝引擎，只需一个线程发起，就能在全局内存与共享内存之间拷贝整个 tile。
  - term: warp
    zh: 线程束
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#warps
    meaning: 32 threads that the GPU schedules together, and that run one instruction at a time.
    zh_meaning: GPU 一起调度的 32 个线程，每次执行一条指令。
  - term: warpgroup
    zh: 线程束组
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#warps
    meaning: Four consecutive warps, or 128 threads. They issue a WGMMA together.
    zh_meaning: 四个连续的 warp，即 128 个线程。它们共同发出一条 WGMMA 指令。
  - term: WGMMA
    zh: 线程束组矩阵乘累加
    keep: true
    see: 17_hopper.md#rung-1-wgmma
    meaning: Hopper's tensor-core instruction. A warpgroup starts it and may do other work until it waits for the result.
    zh_meaning: Hopper 的 Tensor Core 指令。warpgroup 发起之后可以先做别的工作，再等待结果。

language:
  - term: accumulator
    zh: 累加器
    see: 03_tile_language.md#multiplying-tiles
    meaning: The tile to which a kernel adds each partial result, usually a fragment of float32.
    zh_meaning: kernel 用来累加各个部分结果的 tile，通常是 float32 的 fragment。
  - term: broadcasting
    zh: 广播
    see: G_python_and_pytorch.md#broadcasting
    meaning: Using one value for every position along an axis that it lacks.
    zh_meaning: 一个值缺少某一维时，在该维的每个位置上都使用这个值。
  - term: build time
    also: [trace time]
    zh: 构建期
    see: 03_tile_language.md#build-time-and-run-time
    meaning: When Python runs a kernel's body to build its IR. Run time is when the GPU runs the result.
    zh_meaning: Python 执行 kernel 的函数体以构建 IR 的时期。GPU 执行编译结果的时期称为运行期。
  - term: closure
    zh: 闭包
    see: G_python_and_pytorch.md#closures-are-the-templates
    meaning: An inner function that keeps the variables of the function around it. It is how a kernel gets its sizes.
    zh_meaning: 保留了外层函数变量的内层函数。kernel 正是这样得到各个尺寸的。
  - term: contiguous
    zh: 连续存储
    see: G_python_and_pytorch.md#strides-and-views
    meaning: Stored in row-major order with no gaps.
    zh_meaning: 按行优先顺序存放，且中间没有空隙。
  - term: dtype
    zh: 数据类型
    keep: true
    see: 03_tile_language.md#tensors-and-the-grid
    meaning: The type of a tensor's elements, such as float16.
    zh_meaning: 张量元素的类型，例如 float16。
  - term: dynamic shape
    also: [dynamic size]
    zh: 动态形状
    see: 04_control_flow.md#sizes-that-change
    meaning: A size that the kernel learns when it is called, so that one compilation serves every value of it.
    zh_meaning: kernel 在调用时才得知的尺寸，因此编译一次就适用于它的所有取值。
  - term: eager style
    zh: eager 风格
    see: F_eager_and_cute_dsl.md#two-styles
    meaning: A way to write a kernel as one function that takes tensors. In the lazy style, a function takes sizes and returns a kernel.
    zh_meaning: 把 kernel 写成直接接收张量的单个函数。在 lazy 风格中，则是函数接收尺寸，返回 kernel。
  - term: fragment
    zh: 片段
    keep: true
    see: 01_from_python_to_cubin.md#a-kernel-that-needs-tiles
    meaning: A tile that is spread over the registers of a block's threads, so that each thread holds only a part.
    zh_meaning: 分散存放在线程块各线程寄存器中的 tile，每个线程只持有其中一部分。
  - term: guard
    also: [bounds check]
    ambiguous: true
    zh: 越界保护
    see: 04_control_flow.md#the-ragged-edge
    meaning: A test around a load or a store that keeps it inside the tensor.
    zh_meaning: 包在加载或写入外面的判断，保证访问不越出张量的范围。
  - term: lazy style
    zh: lazy 风格
    see: F_eager_and_cute_dsl.md#two-styles
    meaning: 'The book''s way to write a kernel: a function takes sizes, and returns a kernel to call later.'
    zh_meaning: 本书编写 kernel 的方式：函数接收尺寸，返回一个供之后调用的 kernel。
  - term: macro
    zh: 宏
    see: 03_tile_language.md#functions
    meaning: A function marked `T.macro`, whose body is traced into the kernel at each call. In C++, a name that the preprocessor replaces with text.
    zh_meaning: 用 `T.macro` 标记的函数，每次调用都会追踪它的函数体，并把结果并入 kernel。在 C++ 中，指由预处理器替换为一段文本的名字。
  - term: race
    also: [data race, race checker]
    ambiguous: true
    zh: 数据竞争
    see: 04_control_flow.md#what-goes-wrong
    meaning: Two threads touch one address in no fixed order, and at least one writes. The result depends on timing.
    zh_meaning: 两个线程以不确定的先后顺序访问同一地址，且至少有一个在写入，结果因时序而异。
  - term: ragged
    zh: 不整齐边缘
    see: 04_control_flow.md#the-ragged-edge
    meaning: 'Of a size or an edge: not a multiple of the tile, so that the last tile hangs over the end.'
    zh_meaning: 指尺寸或边缘不是 tile 大小的整数倍，因而最后一个 tile 超出了末端。
  - term: reducer
    zh: 归约器
    keep: true
    see: 04_control_flow.md#rows-longer-than-a-tile
    meaning: A buffer in which each thread gathers a partial result, to be combined across threads once at the end.
    zh_meaning: 一种缓冲区：各线程先各自累积部分结果，最后再跨线程合并一次。
  - term: reduction
    zh: 归约
    see: 04_control_flow.md#reductions
    meaning: Combining the values along an axis into one, as a sum or a maximum does.
    zh_meaning: 把某一维上的所有值合并为一个，例如求和或求最大值。
  - term: scan
    also: [prefix sum]
    zh: 扫描
    see: 04_control_flow.md#scans
    meaning: 'A running reduction: each output combines all the inputs up to its own position.'
    zh_meaning: 逐步累积的归约：每个输出都合并了截至该位置的全部输入。
  - term: stride
    zh: 步长
    see: G_python_and_pytorch.md#strides-and-views
    meaning: How many elements apart in memory two neighbours along an axis are.
    zh_meaning: 某一维上相邻的两个元素在内存中相距多少个元素。
  - term: tile
    ambiguous: true
    zh: 分块
    keep: true
    see: 01_from_python_to_cubin.md#a-first-kernel
    meaning: A piece of a tensor, of a size fixed at build time, that one block works on.
    zh_meaning: 张量的一部分，大小在构建期确定，由一个线程块处理。
  - term: tile operation
    also: [tile operator]
    zh: tile 操作
    see: 01_from_python_to_cubin.md#a-kernel-that-needs-tiles
    meaning: An operation on whole tiles, such as `T.copy` or `T.gemm`, that the compiler divides among the threads.
    zh_meaning: 作用于整个 tile 的操作，如 `T.copy` 或 `T.gemm`，由编译器分配给各个线程。
  - term: tracing
    zh: 追踪
    see: 01_from_python_to_cubin.md#1-trace
    meaning: Running a kernel's Python so that each statement is written down as IR instead of being carried out. Tracing the passes means something else, keeping the IR after each.
    zh_meaning: 运行 kernel 的 Python 代码，把每条语句记录为 IR，而不是真正执行。跟踪 pass（英文同为 tracing）是另一回事，指保存每个 pass 之后的 IR。

compiler:
  - term: ABI
    zh: 应用二进制接口
    keep: true
    see: E_compiler_background.md#calling-the-result
    meaning: 'An application binary interface: how compiled code expects to be given its arguments.'
    zh_meaning: 编译后的代码要求以何种方式向它传递参数。
  - term: analysis
    ambiguous: true
    zh: 分析
    see: 20_writing_a_pass.md#the-analysis
    meaning: A pass that learns a fact about a program without changing what it does.
    zh_meaning: 一种 pass，只获取程序的某种性质，不改变程序的行为。
  - term: analyzer
    zh: 算术分析器
    see: 06_passes.md#asking-about-values
    meaning: The part of TVM that simplifies integer expressions and proves facts about them. Also called the prover.
    zh_meaning: TVM 中化简整数表达式并证明其性质的部分，也称证明器。
  - term: AST
    also: [abstract syntax tree]
    zh: 抽象语法树
    keep: true
    see: E_compiler_background.md#a-program-is-a-tree
    meaning: 'An abstract syntax tree: source code parsed into nested nodes.'
    zh_meaning: 源代码经过解析得到的、由节点层层嵌套而成的树。
  - term: back end
    zh: 后端
    see: D_ecosystem.md#other-hardware
    meaning: The part of a compiler that knows one kind of hardware, such as CUDA or ROCm. An execution back end is something else, a way to launch a kernel.
    zh_meaning: 编译器中针对某一类硬件（如 CUDA 或 ROCm）的部分。执行后端是另一回事，指启动 kernel 的方式。
  - term: buffer
    ambiguous: true
    zh: 缓冲区
    see: 05_tir.md#a-buffer-describes-memory
    meaning: 'In TIR, a description of some memory: its shape, dtype, strides and scope.'
    zh_meaning: TIR 中对一段内存的描述，包括形状、dtype、步长和存储作用域。
  - term: code generation
    also: [codegen, code generator]
    zh: 代码生成
    see: 10_codegen.md#from-ir-to-cuda
    meaning: The last step of TileLang's compiler, which prints the lowered IR as source code such as CUDA C++.
    zh_meaning: TileLang 编译器的最后一步，把 lower 之后的 IR 输出为 CUDA C++ 等源代码。
  - term: constant folding
    zh: 常量折叠
    see: E_compiler_background.md#simplifying
    meaning: Doing arithmetic on known numbers while compiling.
    zh_meaning: 在编译时就算出已知数值之间的运算结果。
  - term: cubin
    zh: CUDA 二进制文件
    keep: true
    see: 01_from_python_to_cubin.md#4-compile
    meaning: A file of machine code for one family of NVIDIA GPUs.
    zh_meaning: 存放某一类 NVIDIA GPU 机器码的文件。
  - term: CuTe
    zh: CuTe 布局库
    keep: true
    see: D_ecosystem.md#cutlass-and-cute
    meaning: The layout library inside NVIDIA's CUTLASS. The CuTe DSL is its Python form.
    zh_meaning: NVIDIA CUTLASS 中的布局库。CuTe DSL 是它的 Python 形式。
  - term: CUTLASS
    zh: CUTLASS 模板库
    keep: true
    see: D_ecosystem.md#cutlass-and-cute
    meaning: NVIDIA's library of C++ templates for building matrix kernels.
    zh_meaning: NVIDIA 用于构建矩阵运算 kernel 的 C++ 模板库。
  - term: dead code
    zh: 死代码
    see: E_compiler_background.md#simplifying
    meaning: Code whose result nothing uses, and which the compiler may remove.
    zh_meaning: 结果无处使用的代码，编译器可以删除它。
  - term: delta debugging
    zh: 差量调试
    see: 19_debugging.md#when-it-does-not-compile
    meaning: Shrinking a failing program by trying small cuts, and keeping each one after which it still fails.
    zh_meaning: 缩小出错程序的方法：不断尝试小的删减，删减之后仍然出错，就保留这次删减。
  - term: DLPack
    zh: DLPack 协议
    keep: true
    see: 11_jit.md#what-a-call-does
    meaning: A common description of a tensor, by which libraries pass one to each other with no copy.
    zh_meaning: 通用的张量描述格式，各个库借助它传递张量而无须拷贝。
  - term: DSL
    also: [domain-specific language]
    zh: 领域专用语言
    keep: true
    see: 00_start_here.md#what-tilelang-is-for
    meaning: 'A domain-specific language: a small language for one kind of task. TileLang is one, embedded in Python.'
    zh_meaning: 为某一类任务设计的小型语言。TileLang 就是一种嵌入在 Python 中的 DSL。
  - term: execution back end
    zh: 执行后端
    see: 11_jit.md#execution-back-ends
    meaning: A way to load a compiled kernel and launch it from Python.
    zh_meaning: 加载编译好的 kernel 并从 Python 启动它的一种方式。
  - term: fatbin
    zh: 胖二进制文件
    keep: true
    see: 10_codegen.md#other-compilers-other-chips
    meaning: A bundle of cubins or PTX for several architectures, from which the driver chooses.
    zh_meaning: 包含多种架构的 cubin 或 PTX 的文件，由驱动程序从中选用。
  - term: FFI
    also: [foreign function interface]
    zh: 外部函数接口
    keep: true
    see: 06_passes.md#running-a-pass
    meaning: 'A foreign function interface: the bridge by which Python and C++ call each other''s functions.'
    zh_meaning: Python 与 C++ 互相调用函数的桥梁。
  - term: host function
    zh: 主机端函数
    see: E_compiler_background.md#calling-the-result
    meaning: The compiled function that runs on the CPU, checks a kernel's arguments and launches it.
    zh_meaning: 编译生成的、在 CPU 上运行的函数，负责检查 kernel 的参数并启动它。
  - term: idempotent
    zh: 幂等
    see: 20_writing_a_pass.md#testing-a-pass
    meaning: 'Of a pass: running it on its own output changes nothing.'
    zh_meaning: 指 pass 作用于自己的输出时不再产生任何改动。
  - term: instrument
    zh: 插桩器
    keep: true
    see: 06_passes.md#watching-them-all
    meaning: An object that is called before and after every pass, to watch it or to skip it.
    zh_meaning: 在每个 pass 前后都会调用的对象，用来观察或跳过该 pass。
  - term: intrinsic
    zh: 内建函数
    keep: true
    see: 10_codegen.md#intrinsics-and-templates
    meaning: A call in the IR that the compiler itself knows how to turn into particular instructions.
    zh_meaning: IR 中的一种调用，编译器自己知道如何把它变成特定的指令。
  - term: IR
    also: [intermediate representation]
    zh: 中间表示
    keep: true
    see: 01_from_python_to_cubin.md#1-trace
    meaning: 'An intermediate representation: the program as a data structure, which the compiler reads and rewrites.'
    zh_meaning: 以数据结构形式表示的程序，供编译器读取和改写。
  - term: JIT
    zh: 即时编译
    keep: true
    see: E_compiler_background.md#running-a-tree
    meaning: 'Just in time: compiled when the running program first needs it.'
    zh_meaning: 等到运行中的程序第一次用到某段代码时，才编译这段代码。
  - term: layout
    zh: 布局
    see: 08_layouts.md#a-layout-is-a-function
    meaning: 'A function from an element''s index to its place: an offset in shared memory, or a thread and a register.'
    zh_meaning: 从元素下标到其存放位置的函数。位置可以是共享内存中的偏移，也可以是某个线程的某个寄存器。
  - term: layout inference
    zh: 布局推断
    see: 08_layouts.md#how-the-compiler-decides
    meaning: The pass that chooses a layout for each tile and parallel loop, so that all their uses agree.
    zh_meaning: 为每个 tile 和并行循环选择布局、使各处用法相互一致的 pass。
  - term: legalize
    also: [legalization]
    zh: 合法化
    see: 07_lowering_pipeline.md#5-legalizesafememoryaccess
    meaning: To rewrite what a later stage could not handle, or not safely, into what it can.
    zh_meaning: 把后续阶段无法处理或无法安全处理的写法，改写成可以处理的形式。
  - term: lowering
    zh: 降级
    keep: true
    see: 01_from_python_to_cubin.md#2-lower
    meaning: Rewriting a program into simpler operations that are closer to the machine. “The sm_80 lowering” is the result for that architecture.
    zh_meaning: 把程序改写为更简单、更接近机器的操作。“sm_80 版本”（sm_80 lowering）指针对该架构得到的结果。
  - term: miscompilation
    zh: 错误编译
    see: E_compiler_background.md#generating-code
    meaning: A compiler bug that turns a correct program into a wrong one, with no error.
    zh_meaning: 编译器的一类 bug：把正确的程序变成错误的程序，却不报错。
  - term: mutator
    zh: 改写器
    keep: true
    see: 06_passes.md#a-pass-that-rewrites
    meaning: A visitor that returns a node for each one that it visits, and so builds a changed tree.
    zh_meaning: 一种 visitor，每访问一个节点就返回一个节点，从而构建出改动后的树。
  - term: nvcc
    zh: CUDA 编译器
    keep: true
    see: 01_from_python_to_cubin.md#4-compile
    meaning: NVIDIA's compiler, which turns CUDA C++ into PTX and then into a cubin.
    zh_meaning: NVIDIA 的编译器，先把 CUDA C++ 编译为 PTX，再生成 cubin。
  - term: NVRTC
    zh: CUDA 运行时编译库
    keep: true
    see: 10_codegen.md#other-compilers-other-chips
    meaning: NVIDIA's CUDA compiler as a library, which runs inside the calling process.
    zh_meaning: 以库的形式提供的 NVIDIA CUDA 编译器，在调用方的进程内运行。
  - term: pass
    ambiguous: true
    zh: 编译遍
    keep: true
    see: 06_passes.md#running-a-pass
    meaning: 'One step of the compiler: a function from IR to IR.'
    zh_meaning: 编译器的一个步骤，即从 IR 到 IR 的函数。
  - term: pass option
    zh: pass 选项
    see: 06_passes.md#setting-options
    meaning: A named setting that passes read, given to `tilelang.jit` in `pass_configs`.
    zh_meaning: 供 pass 读取的具名设置，通过 `pass_configs` 传给 `tilelang.jit`。
  - term: pass trace
    zh: pass 跟踪记录
    see: 19_debugging.md#5-which-pass
    meaning: The IR as it stands after every pass, kept so that you can see which one made a change.
    zh_meaning: 把每个 pass 之后的 IR 保存下来，用来查明某处改动出自哪个 pass。
  - term: PrimFunc
    zh: 原语函数
    keep: true
    see: 01_from_python_to_cubin.md#1-trace
    meaning: One function in TIR, with its parameters, buffers, attributes and body. An IRModule holds one or more.
    zh_meaning: TIR 中的一个函数，包括参数、缓冲区、属性和函数体。一个 IRModule 包含一个或多个这样的函数。
  - term: PTX
    zh: 并行线程执行指令集
    keep: true
    see: 10_codegen.md#from-cuda-to-ptx
    meaning: NVIDIA's portable assembly language, between CUDA C++ and machine code.
    zh_meaning: NVIDIA 的可移植汇编语言，介于 CUDA C++ 与机器码之间。
  - term: ptxas
    zh: PTX 汇编器
    keep: true
    see: 10_codegen.md#from-ptx-to-sass
    meaning: The part of nvcc that turns PTX into machine code, and assigns the registers.
    zh_meaning: nvcc 中把 PTX 变成机器码并分配寄存器的部分。
  - term: reading view
    zh: 阅读视图
    see: 01_from_python_to_cubin.md#1-trace
    meaning: This book's way of printing IR, with bookkeeping folded away and long lines shortened.
    zh_meaning: 本书显示 IR 的方式：折叠辅助信息，缩短过长的行。
  - term: regression test
    zh: 回归测试
    see: 20_writing_a_pass.md#from-a-bug-to-a-fix
    meaning: A test that reproduces a fixed bug, so that it cannot come back unnoticed.
    zh_meaning: 复现已修复 bug 的测试，防止它再次出现而无人察觉。
  - term: replication
    also: [replicated]
    zh: 复制存放
    see: 08_layouts.md#replication
    meaning: Several threads each hold a copy of the same element of a fragment.
    zh_meaning: fragment 的同一个元素由多个线程各持有一份副本。
  - term: SASS
    zh: GPU 机器指令
    keep: true
    see: 10_codegen.md#from-ptx-to-sass
    meaning: The machine instructions that an NVIDIA GPU really runs, written as text.
    zh_meaning: NVIDIA GPU 实际执行的机器指令的文本形式。
  - term: scope
    ambiguous: true
    zh: 存储作用域
    see: 05_tir.md#a-buffer-describes-memory
    meaning: The kind of memory that a buffer is in, such as global, shared or local.
    zh_meaning: 缓冲区所在内存的种类，如 global、shared 或 local。
  - term: span
    ambiguous: true
    zh: 源码位置
    keep: true
    see: 05_tir.md#from-a-node-to-its-source
    meaning: The place in your Python that a statement of the IR came from.
    zh_meaning: IR 中的一条语句来自你的 Python 代码的哪个位置。
  - term: SSA
    zh: 静态单赋值
    keep: true
    see: E_compiler_background.md#one-name-one-value
    meaning: 'Static single assignment: a form of IR in which each variable is defined exactly once.'
    zh_meaning: IR 的一种形式，其中每个变量恰好只定义一次。
  - term: swizzle
    zh: 地址重排
    keep: true
    see: 08_layouts.md#the-gemms-swizzle
    meaning: 'A shuffling of a tile''s places in shared memory that avoids bank conflicts. `T.use_swizzle` means something else: the order in which blocks take tiles.'
    zh_meaning: 打乱 tile 的各个元素在共享内存中的存放位置，以避免 bank 冲突。`T.use_swizzle` 是另一回事，指线程块领取 tile 的顺序。
  - term: target
    ambiguous: true
    zh: 编译目标
    see: 01_from_python_to_cubin.md#2-lower
    meaning: 'What the compiler makes code for: a kind, such as CUDA, and an architecture.'
    zh_meaning: 编译器生成的代码所面向的平台，由种类（如 CUDA）和架构组成。
  - term: TIR
    zh: 张量中间表示
    keep: true
    see: 05_tir.md#why-a-compiler-needs-a-tree
    meaning: 'The IR that TileLang takes from TVM: a tree of loops, buffers and expressions.'
    zh_meaning: TileLang 沿用自 TVM 的 IR，是由循环、缓冲区和表达式构成的树。
  - term: Triton
    zh: Triton 语言
    keep: true
    see: D_ecosystem.md#triton
    meaning: Another language for GPU kernels that is embedded in Python, and in which you also write what one block does.
    zh_meaning: 另一种嵌入在 Python 中的 GPU kernel 语言，同样是描述一个线程块做什么。
  - term: TVM
    zh: TVM 编译器框架
    keep: true
    see: D_ecosystem.md#tvm-and-bitblas
    meaning: The open-source compiler for tensor programs on which TileLang is built.
    zh_meaning: 开源的张量程序编译器，TileLang 以它为基础。
  - term: TVMScript
    zh: TVMScript 文本格式
    keep: true
    see: 05_tir.md#reading-a-dump
    meaning: The Python-like text in which TIR is printed.
    zh_meaning: 打印 TIR 时使用的、形似 Python 的文本。
  - term: unrolling
    also: [unrolled]
    zh: 循环展开
    see: 10_codegen.md#reading-the-gemm
    meaning: Writing out a loop's body once for each trip, so that its index becomes a constant.
    zh_meaning: 把循环体按迭代次数逐一写出，使循环变量成为常量。
  - term: vectorizing
    also: [vectorized, vectorization]
    zh: 向量化
    see: 07_lowering_pipeline.md#7-vectorizeloop
    meaning: Handling several neighbouring elements in one instruction, such as a load of 16 bytes.
    zh_meaning: 用一条指令处理多个相邻元素，例如一次加载 16 个字节。
  - term: visitor
    zh: 访问者
    keep: true
    see: 06_passes.md#a-pass-that-reads
    meaning: An object that walks a tree of IR, with a method for each kind of node.
    zh_meaning: 遍历 IR 树的对象，每种节点对应它的一个方法。

speed:
  - term: arithmetic intensity
    zh: 计算强度
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: The FLOPs that a kernel does for each byte that it moves to or from global memory.
    zh_meaning: kernel 每读写一个字节的全局内存所做的 FLOP 数。
  - term: autotuning
    also: [autotuner]
    zh: 自动调优
    see: 14_autotuning_and_fusion.md#autotuning
    meaning: Compiling and timing many configurations of a kernel, to keep the fastest.
    zh_meaning: 对 kernel 的多种配置逐一编译、计时，保留最快的一种。
  - term: bandwidth
    zh: 带宽
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: The bytes that a memory can deliver in a second.
    zh_meaning: 内存每秒能够传输的字节数。
  - term: Carver
    zh: Carver 分块推荐工具
    keep: true
    see: D_ecosystem.md#carver-or-the-autotuner
    meaning: TileLang's tool that suggests tile sizes from a model of the GPU, with no compiling or timing.
    zh_meaning: TileLang 的工具，依据 GPU 的模型推荐 tile 大小，无须编译或计时。
  - term: compute-bound
    zh: 计算受限
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: Limited by the speed of arithmetic, and not of memory.
    zh_meaning: 性能受限于运算速度，而不是访存速度。
  - term: cuBLAS
    zh: cuBLAS 库
    keep: true
    see: D_ecosystem.md#the-vendors-libraries-and-torchcompile
    meaning: NVIDIA's library of matrix multiplications, which `torch.matmul` calls.
    zh_meaning: NVIDIA 的矩阵乘法库，`torch.matmul` 调用的就是它。
  - term: CUDA graph
    zh: CUDA 图
    keep: true
    see: 11_jit.md#cuda-graphs
    meaning: A recorded series of launches that one call replays, with no Python in between.
    zh_meaning: 录制下来的一系列启动，一次调用即可重放，中间不经过 Python。
  - term: cuDNN
    zh: cuDNN 库
    keep: true
    see: 16_flash_attention.md#the-result
    meaning: NVIDIA's library of neural-network kernels, attention among them.
    zh_meaning: NVIDIA 的神经网络 kernel 库，其中包括注意力。
  - term: double buffering
    zh: 双缓冲
    see: 09_pipelining.md#09-pipelining-and-warp-specialization
    meaning: Loading the next tile into one buffer while computing with another. It is a pipeline of two stages.
    zh_meaning: 用一个缓冲区计算的同时，把下一个 tile 加载到另一个缓冲区，即两级流水线。
  - term: epilogue
    ambiguous: true
    zh: 收尾段
    keep: true
    see: 09_pipelining.md#the-rewrite
    meaning: Of a pipelined loop, the last trips, which load nothing. Of a GEMM, what is done to the accumulator before it is stored.
    zh_meaning: 对流水线循环而言，指不再加载数据的最后几次迭代；对 GEMM 而言，指写出之前对累加器所做的处理。
  - term: fast math
    zh: 快速数学
    see: 10_codegen.md#what-fast-math-changes
    meaning: A compiler option that trades the last bits of some functions for speed.
    zh_meaning: 一种编译选项：牺牲某些函数最后几位的精度来换取速度。
  - term: FLOP
    zh: 浮点运算
    keep: true
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: One floating-point operation. A multiplication with an addition counts as two.
    zh_meaning: 一次浮点运算。一次乘法连同一次加法计为两次。
  - term: fusion
    zh: 算子融合
    see: 14_autotuning_and_fusion.md#fusion
    meaning: Doing several operations in one kernel, so that what passes between them never goes to global memory.
    zh_meaning: 在一个 kernel 中完成多个操作，使中间结果不必经过全局内存。
  - term: GEMM
    zh: 通用矩阵乘法
    keep: true
    see: 01_from_python_to_cubin.md#a-kernel-that-needs-tiles
    meaning: 'General matrix multiplication: an M × K matrix times a K × N one.'
    zh_meaning: M × K 的矩阵与 K × N 的矩阵相乘。
  - term: latency
    zh: 延迟
    see: 02_how_a_gpu_runs_a_kernel.md#hiding-the-wait
    meaning: The time from asking for something, such as a load, to having it. A GPU hides it by doing other work meanwhile.
    zh_meaning: 从发出请求（如加载）到得到结果的时间。GPU 在此期间执行其他工作来隐藏它。
  - term: memory-bound
    zh: 访存受限
    see: 02_how_a_gpu_runs_a_kernel.md#two-counts-give-the-time
    meaning: Limited by the speed of memory, and not of arithmetic.
    zh_meaning: 性能受限于访存速度，而不是运算速度。
  - term: parity
    zh: 奇偶相位
    see: 09_pipelining.md#parity
    meaning: The one bit by which a thread says which phase of an mbarrier it is waiting for.
    zh_meaning: 一个二进制位，线程用它指明自己在等待 mbarrier 的哪一个相位。
  - term: persistent kernel
    also: [persistent]
    zh: 持久化 kernel
    see: 17_hopper.md#rung-7-persistence
    meaning: A kernel that launches only as many blocks as run at once, each of which loops over many tiles.
    zh_meaning: 一种 kernel，只启动能同时运行的那么多线程块，每个线程块循环处理多个 tile。
  - term: ping-pong
    zh: 乒乓调度
    keep: true
    see: 17_hopper_attention.md#ping-pong
    meaning: Two warpgroups take turns at the tensor cores, each doing its other work while the other multiplies.
    zh_meaning: 两个 warpgroup 轮流使用 Tensor Core，一方做乘法时，另一方做自己的其他工作。
  - term: producer and consumer
    also: [producer]
    ambiguous: true
    zh: 生产者与消费者
    see: 09_pipelining.md#hopper-one-team-copies-another-multiplies
    meaning: Under warp specialization, the producer's warps load tiles and the consumers' warps compute with them.
    zh_meaning: 在 warp 特化中，生产者的 warp 加载 tile，消费者的 warp 用这些 tile 做计算。
  - term: prologue
    zh: 序言段
    keep: true
    see: 09_pipelining.md#the-rewrite
    meaning: The loads that start before a pipelined loop, to fill its stages.
    zh_meaning: 流水线循环开始之前先发出的加载，用来填满各个流水级。
  - term: roofline
    zh: 屋顶线模型
    keep: true
    see: 12_measuring.md#the-roofline
    meaning: A chart of the highest speed that a GPU allows at each arithmetic intensity.
    zh_meaning: 一种图，画出 GPU 在各种计算强度下所能达到的最高速度。
  - term: software pipelining
    also: [pipelining]
    zh: 软件流水线
    see: 09_pipelining.md#ampere-every-thread-looks-ahead
    meaning: Rewriting a loop so that it loads the tiles of later trips while it computes with this one's.
    zh_meaning: 改写循环，使它在用本次迭代的 tile 计算的同时，加载后续迭代的 tile。
  - term: split-K
    zh: K 维切分
    keep: true
    see: 13_gemm.md#split-k
    meaning: Dividing a GEMM's sum over K among several blocks, and adding their results.
    zh_meaning: 把 GEMM 沿 K 维的求和分给多个线程块，再把结果相加。
  - term: stage
    ambiguous: true
    zh: 流水级
    see: 09_pipelining.md#the-plan
    meaning: One of the copies of a buffer that a pipelined loop has in use at once. `num_stages` counts them.
    zh_meaning: 流水线循环同时使用的多份缓冲区之一，份数由 `num_stages` 指定。
  - term: warp specialization
    zh: warp 特化
    see: 09_pipelining.md#hopper-one-team-copies-another-multiplies
    meaning: 'Giving a block''s warps different jobs: some only load, and others only compute.'
    zh_meaning: 让线程块中的 warp 分工：一部分只负责加载，另一部分只负责计算。
  - term: wave
    zh: 波次
    keep: true
    see: 13_gemm.md#waves
    meaning: As many blocks as the GPU runs at once. A last wave that is partly empty leaves SMs idle.
    zh_meaning: GPU 能同时运行的一批线程块。最后一个 wave 不满时，会有 SM 空闲。

models:
  - term: activation
    zh: 激活
    see: 14_autotuning_and_fusion.md#a-linear-layer-in-one-kernel
    meaning: A function such as ReLU that is applied to each output of a layer. Also the values that pass between layers, as opposed to weights.
    zh_meaning: 作用于一层每个输出的函数，如 ReLU。也指在各层之间传递的数值（激活值），与权重相对。
  - term: attention
    ambiguous: true
    zh: 注意力
    see: H_attention_background.md#one-token-by-hand
    meaning: Each token takes a weighted average of the tokens' values, weighted by how well its query matches their keys.
    zh_meaning: 每个 token 对各 token 的 value 做加权平均，权重取决于它的 query 与各 token 的 key 有多匹配。
  - term: autocast
    zh: 自动混合精度
    keep: true
    see: 25_gradients.md#autocast
    meaning: PyTorch's mode in which weights stay in float32, and are converted to 16 bits for each product.
    zh_meaning: PyTorch 的一种模式：权重保持 float32，每次做矩阵乘法时才转换为 16 位。
  - term: autograd
    zh: 自动求导
    keep: true
    see: 25_gradients.md#the-vector-jacobian-product
    meaning: The part of PyTorch that records each operator as it runs, and later calls their backward functions in reverse order.
    zh_meaning: PyTorch 中记录每个算子的执行、随后按相反顺序调用其反向函数的部分。
  - term: backward pass
    zh: 反向传播
    see: 25_gradients.md#the-vector-jacobian-product
    meaning: The walk from the loss back through a model, which computes the gradient of each tensor.
    zh_meaning: 从损失出发逆向遍历模型、计算每个张量梯度的过程。
  - term: causal mask
    also: [causal]
    zh: 因果掩码
    see: H_attention_background.md#the-causal-mask
    meaning: The rule that a token attends only to itself and to earlier tokens.
    zh_meaning: 规定每个 token 只能关注自己和它之前的 token。
  - term: chat template
    zh: 对话模板
    see: 24_language_model.md#real-weights
    meaning: The program, saved with a model, that puts a conversation into the form that the model was trained on.
    zh_meaning: 随模型保存的一段程序，把对话整理成模型训练时所用的格式。
  - term: cross-entropy
    zh: 交叉熵
    see: 25_gradients.md#fused-cross-entropy
    meaning: 'A loss: minus the logarithm of the probability that softmax gives to the right class.'
    zh_meaning: 一种损失函数：正确类别的 softmax 概率的负对数。
  - term: decoder block
    zh: 解码器块
    see: H_attention_background.md#the-decoder-block
    meaning: 'The unit that a language model repeats: attention, then a feed-forward layer, each with a norm and a residual connection.'
    zh_meaning: 语言模型中反复堆叠的单元：先做注意力，再经过前馈层，二者各带归一化和残差连接。
  - term: embedding
    zh: 嵌入
    keep: true
    see: H_attention_background.md#from-words-to-vectors
    meaning: The vector that stands for a token.
    zh_meaning: 代表一个 token 的向量。
  - term: feed-forward layer
    zh: 前馈层
    see: H_attention_background.md#the-decoder-block
    meaning: The part of a decoder block that works on each token alone, with matrix products and an activation.
    zh_meaning: 解码器块中单独处理每个 token 的部分，由矩阵乘法和激活函数构成。
  - term: Flash-Decoding
    zh: Flash-Decoding 算法
    keep: true
    see: 23_decoding.md#flash-decoding-split-the-keys
    meaning: Attention for one query, in which several blocks each take a part of the keys, and a second kernel merges their results.
    zh_meaning: 针对单个 query 的注意力：多个线程块各处理一部分 key，再由第二个 kernel 合并结果。
  - term: FlashAttention
    zh: FlashAttention 算法
    keep: true
    see: 16_flash_attention.md#one-more-thing-to-rescale
    meaning: Attention computed a tile at a time with online softmax, so that the matrix of scores is never stored.
    zh_meaning: 借助 online softmax 逐个 tile 计算的注意力，因而从不存储分数矩阵。
  - term: gradient
    zh: 梯度
    see: 25_gradients.md#the-vector-jacobian-product
    meaning: A tensor that says how fast the loss changes with each element of another tensor, of the same shape.
    zh_meaning: 与某个张量形状相同的张量，表示损失随其每个元素变化的快慢。
  - term: greedy decoding
    zh: 贪心解码
    see: 24_language_model.md#choosing-a-token
    meaning: Writing text by always taking the token with the largest logit.
    zh_meaning: 每一步都选取 logit 最大的 token 来生成文本。
  - term: grouped-query attention
    also: [GQA]
    zh: 分组查询注意力
    see: 22_attention.md#grouped-query-attention
    meaning: Attention in which several query heads share one head of keys and values.
    zh_meaning: 多个 query 头共用一个 key/value 头的注意力。
  - term: head
    ambiguous: true
    zh: 注意力头
    see: H_attention_background.md#heads-and-batches
    meaning: One of several attentions that run side by side, each on its own part of the vectors.
    zh_meaning: 并行计算的多个注意力之一，各自处理向量的一部分。
  - term: KV cache
    zh: 键值缓存
    keep: true
    see: H_attention_background.md#the-kv-cache
    meaning: The keys and values of earlier tokens, kept so that each new token need not compute them again.
    zh_meaning: 把先前各 token 的 key 和 value 保存下来，使每个新 token 不必重新计算它们。
  - term: logit
    zh: 未归一化分数
    keep: true
    see: 19_debugging.md#the-hunt
    meaning: A model's score for one class, before softmax.
    zh_meaning: 模型在 softmax 之前为某个类别给出的分数。
  - term: online softmax
    zh: 在线 softmax
    keep: true
    see: 15_online_softmax.md#two-passes
    meaning: Softmax with a running maximum and sum. The sum is rescaled whenever the maximum grows.
    zh_meaning: 边读边更新最大值与总和的 softmax。每当最大值增大，就对总和做重缩放。
  - term: paged attention
    also: [page table]
    zh: 分页注意力
    see: 23_decoding.md#pages
    meaning: Attention over a KV cache that is handed out in pages. A page table lists each sequence's pages in order.
    zh_meaning: 在按页分配的 KV cache 上计算的注意力。页表按顺序列出每个序列的页。
  - term: prefill and decode
    also: [prefill]
    ambiguous: true
    zh: 预填充与解码
    see: H_attention_background.md#the-kv-cache
    meaning: Prefill runs a model on all of a prompt's tokens at once. Decode then makes one token at a time.
    zh_meaning: 预填充让模型一次处理提示词的全部 token，随后的解码每次生成一个 token。
  - term: query, key and value
    ambiguous: true
    zh: 查询、键与值
    see: H_attention_background.md#one-token-by-hand
    meaning: 'The three vectors that attention makes from each token: what it looks for, what it is found by, and what it hands over.'
    zh_meaning: 注意力从每个 token 得到的三个向量：query 是它要找什么，key 是它凭什么被找到，value 是它提供什么。
  - term: ReLU
    zh: 线性整流函数
    keep: true
    see: 01_from_python_to_cubin.md#a-kernel-that-needs-tiles
    meaning: The function max(x, 0).
    zh_meaning: 函数 max(x, 0)。
  - term: residual connection
    zh: 残差连接
    see: H_attention_background.md#the-decoder-block
    meaning: Adding a layer's input to its output.
    zh_meaning: 把一层的输入加到它的输出上。
  - term: RMSNorm
    zh: 均方根归一化
    keep: true
    see: 14_autotuning_and_fusion.md#rmsnorm
    meaning: Dividing each row by its root mean square, then multiplying by a weight for each column.
    zh_meaning: 把每一行除以它的均方根，再逐列乘以权重。
  - term: rotary embedding
    also: [RoPE]
    zh: 旋转位置编码
    see: 24_language_model.md#rotary-embeddings
    meaning: Turning pairs of a query's or a key's elements by an angle that grows with the token's position, so that a score depends on distance.
    zh_meaning: 把 query 或 key 中成对的元素旋转一个角度，角度随 token 的位置增大，从而使分数取决于距离。
  - term: sliding window
    zh: 滑动窗口
    see: 22_attention.md#a-sliding-window
    meaning: The rule that a query attends only to a fixed number of its latest keys.
    zh_meaning: 规定每个 query 只关注最近的固定数量的 key。
  - term: softmax
    zh: softmax 函数
    keep: true
    see: H_attention_background.md#one-token-by-hand
    meaning: 'Turns a row of scores into positive weights that sum to 1: each one''s exponential, over the sum of them all.'
    zh_meaning: 把一行分数变成总和为 1 的正权重：先对每个分数取指数，再除以这些指数值之和。
  - term: SwiGLU
    zh: SwiGLU 激活函数
    keep: true
    see: 24_language_model.md#swiglu
    meaning: The activation in Llama's feed-forward layer. It multiplies one product's result by the SiLU of another's.
    zh_meaning: Llama 前馈层的激活函数，把一次矩阵乘法的结果乘以另一次结果的 SiLU。
  - term: token
    zh: 词元
    keep: true
    see: H_attention_background.md#from-words-to-vectors
    meaning: 'A word or a piece of one: the unit in which a language model reads and writes.'
    zh_meaning: 一个词或词的一部分，是语言模型读写文本的单位。
  - term: vector-Jacobian product
    zh: 向量-雅可比积
    see: 25_gradients.md#the-vector-jacobian-product
    meaning: The gradient of an operator's input, computed from the gradient of its output.
    zh_meaning: 算子输入的梯度，由算子输出的梯度算出。

numbers:
  - term: bfloat16
    zh: bfloat16 格式
    keep: true
    see: G_python_and_pytorch.md#dtypes
    meaning: A 16-bit float with the range of float32, and three bits less precision than float16.
    zh_meaning: 16 位浮点格式，范围与 float32 相同，精度比 float16 少三位。
  - term: dequantization
    also: [dequantize, dequantizing]
    zh: 反量化
    see: 18_quantization.md#the-plain-kernel
    meaning: Turning quantized codes back into the numbers that they stand for.
    zh_meaning: 把量化后的编码还原为它们所代表的数值。
  - term: FP8
    zh: 8 位浮点
    keep: true
    see: 18_quantization.md#the-formats
    meaning: Floats of 8 bits. The format e4m3 has four bits of exponent and three of mantissa, and e5m2 has five and two.
    zh_meaning: 8 位的浮点格式。e4m3 有四位指数和三位尾数，e5m2 有五位指数和两位尾数。
  - term: granularity
    ambiguous: true
    zh: 量化粒度
    see: 18_quantization.md#scales
    meaning: How many values share one scale.
    zh_meaning: 多少个数值共用一个缩放因子。
  - term: magic number
    zh: 魔数
    see: 18_quantization.md#two-weights-with-each-instruction
    meaning: A float whose neighbours are exactly 1 apart, so that putting a small integer into its low bits adds that integer to it.
    zh_meaning: 一个与相邻浮点数恰好相差 1 的浮点数。把小整数填入它的低位，就等于加上了这个整数。
  - term: mantissa
    zh: 尾数
    see: 18_quantization.md#the-formats
    meaning: The bits of a float that give its precision. The exponent's bits give its range.
    zh_meaning: 浮点数中决定精度的那些位。决定范围的是指数位。
  - term: MXFP4
    zh: 微缩放 4 位浮点
    keep: true
    see: 18_quantization.md#mxfp4
    meaning: Floats of 4 bits, in blocks of 32 that share one scale, which is a power of two.
    zh_meaning: 4 位浮点格式，每 32 个数为一块，共用一个缩放因子，该因子是 2 的幂。
  - term: nibble
    zh: 半字节
    see: 18_quantization.md#packing
    meaning: 'Four bits: half a byte.'
    zh_meaning: 四个二进制位，即半个字节。
  - term: outlier
    zh: 离群值
    see: 18_quantization.md#scales
    meaning: A value far larger than the rest of its tensor. It sets the scale for all that share one with it.
    zh_meaning: 远大于所在张量中其余数值的值。凡是与它共用缩放因子的数值，缩放因子都由它决定。
  - term: promotion
    ambiguous: true
    zh: 累加精度提升
    see: 18_quantization.md#an-accumulator-that-is-not-float32
    meaning: Letting the tensor cores sum only a short stretch of an FP8 product, and adding that to a total in ordinary float32.
    zh_meaning: 只让 Tensor Core 累加 FP8 矩阵乘法的一小段，再用普通的 float32 把它加到总和上。
  - term: quantization
    zh: 量化
    see: 18_quantization.md#scales
    meaning: Storing numbers in fewer bits, by rounding each to one of a few levels.
    zh_meaning: 把每个数舍入到少数几个等级之一，从而用更少的位数存储。
  - term: scale
    ambiguous: true
    zh: 缩放因子
    see: 18_quantization.md#scales
    meaning: The number by which a quantized code is multiplied to get its value. A tensor, a row or a small group may share one.
    zh_meaning: 量化编码乘以它即得到实际数值。可以由整个张量、一行或一小组数共用一个。
  - term: sign extension
    zh: 符号扩展
    see: 18_quantization.md#packing
    meaning: Widening a signed integer by copying its top bit into all the new bits.
    zh_meaning: 加宽有符号整数时，把最高位复制到所有新增的高位。
  - term: TF32
    zh: TF32 格式
    keep: true
    see: I_error_catalogue.md#gemm-tf32
    meaning: 'The form in which tensor cores multiply float32: its range, but only 10 of its 23 bits of mantissa.'
    zh_meaning: Tensor Core 做 float32 乘法时使用的格式：范围不变，但 23 位尾数只保留 10 位。
  - term: ulp
    zh: 末位单位
    keep: true
    see: G_python_and_pytorch.md#dtypes
    meaning: 'A unit in the last place: the gap between a float and the next one. The ulp of 1 is called epsilon.'
    zh_meaning: 一个浮点数与下一个浮点数之间的间隔。1 的 ulp 称为 epsilon。
  - term: W4A16
    zh: 4 位权重、16 位激活
    keep: true
    see: 18_quantization.md#w4a16-four-bit-weights
    meaning: A multiplication whose weights have 4 bits and whose activations have 16.
    zh_meaning: 权重为 4 位、激活值为 16 位的乘法。
  - term: zero point
    zh: 零点
    see: 18_quantization.md#w4a16-four-bit-weights
    meaning: The integer code that stands for the value zero.
    zh_meaning: 代表数值零的那个整数编码。
