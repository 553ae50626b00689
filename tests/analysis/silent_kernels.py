"""Kernels with one silent mistake each, and correct kernels that look like them.

Each is the body of a launch, unless it defines `kernel` itself. A line `---` ends what comes before
the kernel. `# HERE` marks the line on which the finding is expected: with none, it is correct.
"""

HEADER = """\
import tilelang
import tilelang.language as T
from silent_helpers import far_load

F = "float32"
INF = T.infinity(F)
n = T.dynamic("n")
"""
HELPERS = """\
import tilelang.language as T

def far_load(source, tile):
    T.copy(source, tile)
"""
LAUNCH = """
@T.prim_func
def kernel(
    X: T.Tensor((256,), F), Y: T.Tensor((256,), F),
    A: T.Tensor((16, 128), F), B: T.Tensor((16, 128), F),
    Ragged: T.Tensor((16, 100), F), Dynamic: T.Tensor((16, n), F),
    Q: T.Tensor((128, 4, 64), F), H: T.Tensor((100, 64), "float16"),
):
    with T.Kernel(2, threads=128) as bx:
"""


def _split(text):
    """`=== name` starts each kernel."""
    return dict(part.split("\n", 1) for part in text.split("\n=== ")[1:])


def _after(start, text):
    return {name: body if "---" in body else start + body for name, body in _split(text).items()}


VECTOR = "x = T.alloc_fragment((256,), F)\n"
ROWS = "x = T.alloc_fragment((16, 128), F)\nr = T.alloc_fragment((16,), F)\n"
STREAM = "row = T.alloc_shared((128,), F)\nt = T.alloc_fragment((128,), F)\nT.clear(t)\n"
PRODUCT = """\
h = T.alloc_shared((64, 64), "float16")
c = T.alloc_fragment((64, 64), F)
d = T.alloc_fragment((64, 64), F)
T.copy(H[0, 0], h)
"""

KERNELS = {}

KERNELS["frag-serial-read"] = _after(VECTOR, """
=== range
T.copy(X, x)
for i in range(256):
    Y[i] = x[i]  # HERE
=== unrolled
T.copy(X, x)
for i in T.unroll(8):
    Y[i] = x[i]  # HERE
=== write
for i in T.serial(256):
    x[i] = X[i]  # HERE
T.copy(x, Y)
=== sum into a variable
T.copy(X, x)
total = T.alloc_var(F, init=0)
for i in T.serial(256):
    total += x[i]  # HERE
Y[0] = total
=== while
T.copy(X, x)
i = T.alloc_var("int32", init=0)
while i < 256:
    Y[i] = x[i]  # HERE
    i += 1
=== replicated for a condition
T.copy(X, x)
for i in T.serial(256):
    if x[i] > 0:
        Y[0] = i
=== only ever serial, so replicated
for i in range(256):
    x[i] = X[i]
for i in range(256):
    Y[i] = x[i]
=== replicated by annotation
T.annotate_layout({x: tilelang.layout.make_fully_replicated_layout_fragment(x, 128)})
T.copy(X, x)
for i in range(256):
    Y[i] = x[i]
=== cleared serially
for i in range(256):
    x[i] = 0
for i in T.Parallel(256):
    x[i] += X[i]
T.copy(x, Y)
=== stored by its holder
a = T.alloc_fragment((16, 128), F)
r = T.alloc_fragment((16,), F)
T.copy(A, a)
T.reduce_sum(a, r, dim=1)
for i in range(16):
    Y[i] = r[i]
=== one element
r = T.alloc_fragment((1,), F)
T.copy(X, x)
T.reduce_sum(x, r, dim=0)
Y[bx] = r[0]
""")  # fmt: skip

KERNELS["frag-short-loop"] = _after(VECTOR, """
=== read
T.copy(X, x)
for i in T.Parallel(80):  # HERE
    A[0, i] = x[i]
T.copy(x, Y)
=== offset
T.copy(X, x)
for i in T.Parallel(80):  # HERE
    x[i + 100] = 0
T.copy(x, Y)
=== rows
a = T.alloc_fragment((16, 128), F)
T.copy(A, a)
for i, j in T.Parallel(8, 128):  # HERE
    a[i, j] = 0
T.copy(a, B)
=== the rest is never read
T.copy(X, x)
for i in T.Parallel(80):
    Y[i] = x[i]
=== the rest is beyond the tensor
a = T.alloc_fragment((128,), F)
T.copy(Ragged[0, 0], a)
for i in T.Parallel(100):
    a[i] += 1
T.copy(a, Ragged[1, 0])
=== the rest pads a reduction
r = T.alloc_fragment((1,), F)
T.clear(x)
for i in T.Parallel(128):
    x[i] = X[i]
T.reduce_sum(x, r, dim=0)
T.copy(r, Y[0])
=== a slice is filled
T.copy(X, x)
T.clear(x[0:80])
T.copy(x, Y)
=== shared memory
s = T.alloc_shared((256,), F)
T.copy(X, s)
for i in T.Parallel(80):
    s[i] = 0
T.copy(s, Y)
""")  # fmt: skip

KERNELS["tail-zero-max"] = _after(ROWS, """
=== minimum
T.copy(Ragged[0, 0], x)
T.reduce_min(x, r, dim=1)  # HERE
=== dynamic size
T.fill(r, -INF)
for k in T.serial(T.ceildiv(n, 128)):
    T.copy(Dynamic[0, k * 128], x)
    T.reduce_max(x, r, dim=1, clear=False)  # HERE
=== through shared memory and a cast
s = T.alloc_shared((16, 128), "float16")
T.copy(Ragged[:, 0:128], s)
for i, j in T.Parallel(16, 128):
    x[i, j] = T.cast(s[i, j], F) * 0.5
T.reduce_max(x, r)  # HERE
=== in shared memory
s = T.alloc_shared((16, 128), F)
T.copy(Ragged[0, 0], s)
T.reduce_max(s, r)  # HERE
=== sum of exponentials
T.copy(Ragged[0, 0], x)
T.copy(X[0], r)
for i, j in T.Parallel(16, 128):
    shifted = x[i, j] - r[i]
    x[i, j] = T.exp(shifted)
T.reduce_sum(x, r, dim=1)  # HERE
=== variance
T.copy(Ragged[0, 0], x)
T.reduce_sum(x, r, dim=1)
for i, j in T.Parallel(16, 128):
    x[i, j] = (x[i, j] - r[i] / 100) * (x[i, j] - r[i] / 100)
T.reduce_sum(x, r, dim=1)  # HERE
=== loaded by a loop
for i, j in T.Parallel(16, 128):
    x[i, j] = Ragged[i, j]
T.reduce_max(x, r)  # HERE
=== masked with zero
for i, j in T.Parallel(16, 128):
    x[i, j] = T.if_then_else(j < 100, Ragged[i, j], 0)
T.reduce_max(x, r)  # HERE
=== guarded by an if
T.clear(x)
for i, j in T.Parallel(16, 128):
    if j < 100:
        x[i, j] = Ragged[i, j]
T.reduce_max(x, r)  # HERE
=== the other axis is masked
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    x[i, j] = T.if_then_else(i < 10, x[i, j], -INF)
T.reduce_max(x, r)  # HERE
=== part of a cleared tile
T.clear(x)
T.copy(Ragged[:, 0:100], x[:, 0:100])
T.reduce_max(x, r)  # HERE
=== filled before the copy
T.fill(x, -INF)
T.copy(Ragged[0, 0], x)
T.reduce_max(x, r)  # HERE
=== written as a loop
s = T.alloc_shared((16, 128), F)
T.copy(Ragged[0, 0], s)
T.fill(r, -INF)
for i in T.Parallel(16):
    for j in T.serial(128):
        r[i] = T.max(r[i], s[i, j])  # HERE
=== running elementwise maximum
best = T.alloc_fragment((16, 128), F)
T.fill(best, -INF)
for k in T.Pipelined(T.ceildiv(n, 128)):
    T.copy(Dynamic[0, k * 128], x)
    for i, j in T.Parallel(16, 128):
        best[i, j] = T.max(best[i, j], x[i, j])
T.reduce_max(best, r)  # HERE
=== attention scores
q = T.alloc_shared((16, 64), "float16")
keys = T.alloc_shared((128, 64), "float16")
T.copy(H[0, 0], q)
T.copy(H[0, 0], keys)
T.gemm(q, keys, x, transpose_B=True, clear_accum=True)
T.reduce_max(x, r)  # HERE
=== attention scores that start from a mask
q = T.alloc_shared((16, 64), "float16")
keys = T.alloc_shared((128, 64), "float16")
T.copy(H[0, 0], q)
T.copy(H[0, 0], keys)
for i, j in T.Parallel(16, 128):
    x[i, j] = T.if_then_else(j < 100, 0, -INF)
T.gemm(q, keys, x, transpose_B=True)
T.reduce_max(x, r)
=== divisible
T.copy(A[0, 0], x)
T.reduce_max(x, r)
=== promised to be divisible
T.assume(n % 128 == 0)
for k in T.serial(T.ceildiv(n, 128)):
    T.copy(Dynamic[0, k * 128], x)
    T.reduce_max(x, r)
=== checked by the caller
def run(tensor):
    n = tensor.shape[1]
    if n % 128:
        raise ValueError("not a multiple of the tile")
---
x = T.alloc_fragment((16, 128), F)
r = T.alloc_fragment((16,), F)
for k in T.serial(T.ceildiv(n, 128)):
    T.copy(Dynamic[0, k * 128], x)
    T.reduce_max(x, r)
=== whole tiles only
for k in T.serial(n // 128):
    T.copy(Dynamic[0, k * 128], x)
    T.reduce_max(x, r)
=== ragged along the other axis
T.copy(A[bx * 10, 0], x)
T.reduce_max(x, r)
=== absmax and sum
T.copy(Ragged[0, 0], x)
T.reduce_absmax(x, r)
T.reduce_sum(x, r)
=== maximum of magnitudes
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    x[i, j] = T.abs(x[i, j])
T.reduce_max(x, r)
=== sum of what keeps a zero
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    x[i, j] = x[i, j] * T.sigmoid(x[i, j]) + T.exp(x[i, j]) - 1
T.reduce_sum(x, r)
=== masked under an if
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    if j >= 100:
        x[i, j] = -INF
T.reduce_max(x, r)
=== masked in the last tile only
for k in T.serial(T.ceildiv(n, 128)):
    T.copy(Dynamic[0, k * 128], x)
    if k * 128 + 128 > n:
        for i, j in T.Parallel(16, 128):
            x[i, j] = x[i, j] if k * 128 + j < n else -1e30
    T.reduce_max(x, r)
=== masked by a fill
T.copy(Ragged[0, 0], x)
T.fill(x[:, 100:128], -INF)
T.reduce_max(x, r)
=== masked by a tensor
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    x[i, j] += X[j]
T.reduce_max(x, r)
=== exponentials masked
T.copy(Ragged[0, 0], x)
for i, j in T.Parallel(16, 128):
    x[i, j] = T.if_then_else(j < 100, T.exp(x[i, j]), 0)
T.reduce_sum(x, r)
=== another safe value
T.annotate_safe_value({Ragged: -1e30})
T.copy(Ragged[0, 0], x)
T.reduce_max(x, r)
""")  # fmt: skip

KERNELS["copy-corner-axes"] = _after("tile = T.alloc_shared((64, 64), F)\n", """
=== tiles of a sequence
for head in T.serial(4):
    T.copy(Q[bx * 64, head, 0], tile)  # HERE
=== store
T.copy(tile, Q[bx * 64, 1, 0])  # HERE
=== atomic
T.atomic_add(Q[bx * 64, 0, 0], tile)  # HERE
=== column
column = T.alloc_fragment((16,), F)
for j in T.serial(128):
    T.copy(A[0, j], column)  # HERE
=== slices
T.copy(Q[bx * 64 : bx * 64 + 64, 1, :], tile)
=== a tile that is taller than its matrix
T.copy(Q[bx, 0, 0], tile)
=== sliding window
window = T.alloc_shared((8,), F)
for j in T.serial(100):
    T.copy(A[0, j], window)
=== every other row
row = T.alloc_shared((128,), F)
T.copy(Ragged[2 * bx, 0], row)
""")  # fmt: skip

KERNELS["copy-two-corners"] = _after("s = T.alloc_shared((256,), F)\n", """
=== global to global
T.copy(X[bx * 128], Y[bx * 128])  # HERE
=== store
T.copy(X, s)
T.copy(s[0], Y[bx * 128])  # HERE
=== store of a result
T.copy(X, s)
for i in T.Parallel(256):
    s[i] *= 2
T.copy(s[0], Y[0])  # HERE
=== with a cast
h = T.alloc_shared((64, 64), F)
T.copy(H[0, 0], h[0, 0])  # HERE
T.copy(h, Q[0:64, 0, :])
=== with an option
T.copy(X[0], s[0], coalesced_width=1)  # HERE
T.copy(s, Y)
=== the second half
T.copy(X[0], s[0:128])
T.copy(Y[0], s[128])  # HERE
T.copy(s, Y)
=== one element after a slice, in a cleared tile
T.clear(s)
T.copy(X[0], s[0:128])
T.copy(Y[0], s[128])
T.copy(s, Y)
=== a halo
halo = T.alloc_shared((132,), F)
T.copy(X[0], halo[0:128])
T.copy(X[128], halo[128])
for i in T.Parallel(128):
    Y[i] = halo[i] + halo[i + 1]
=== element by element
for i in T.serial(256):
    T.copy(X[i], s[i])
for i in T.Parallel(256):
    T.copy(s[i], Y[i])
=== one for each block
T.copy(A[bx, 0], Y[bx])
=== a scalar
T.copy(X[0], s[0])
for i in T.Parallel(256):
    Y[i] = X[i] * s[0]
=== one element patched
T.copy(X, s)
T.copy(A[0, 0], s[0])
T.copy(s, Y)
=== an assignment
Y[0] = X[0]
""")  # fmt: skip

KERNELS["const-in-if"] = _split("""
=== both branches
for i in T.Parallel(256):
    if X[i] > 0:
        sign = 1
    else:
        sign = -1  # HERE
    Y[i] = sign
=== flag
found = False
for i in T.serial(256):
    if X[i] > 0:
        found = True  # HERE
Y[0] = 1 if found else 0
=== augmented
scale = 1.0
if bx == 0:
    scale *= 2  # HERE
Y[bx] = scale
=== an expression added to a number
total = 0.0
if bx == 0:
    total += X[0]  # HERE
Y[bx] = total
=== item
scales = {"x": 1.0}
if bx == 0:
    scales["x"] = 2.0  # HERE
Y[bx] = scales["x"]
=== in a macro
@T.macro
def clamp(source, target, limit):
    if source[0] < 0:
        limit = 0  # HERE
    target[0] = limit
---
clamp(X, Y, 6)
=== decided by Python
slope = 1.0
if X.shape[0] > 128:
    slope = 0.1
Y[bx] = slope
=== used within each branch
if bx == 0:
    step = 1
    Y[0] = step
else:
    step = 2
    Y[1] = step
=== the same in both
step = 1
if bx == 0:
    step = 2
    Y[0] = step
    step = 1
Y[1] = step
=== set again before it is used
step = 1
if bx == 0:
    step = 2
    Y[0] = step
step = 3
Y[1] = step
=== used under the same condition
step = 1
if bx == 0:
    step = 2
Y[1] = 0
if bx == 0:
    Y[0] = step
=== a variable
step = T.alloc_var("int32", init=1)
if bx == 0:
    step = 2
Y[bx] = step
""")

KERNELS["python-counter"] = _split("""
=== spelled out
offset = 0
for k in T.serial(4):
    Y[offset] = X[k]
    offset = offset + 64  # HERE
=== from an expression
offset = bx * 128
for k in T.unroll(4):
    Y[offset] = X[k]
    offset += 32  # HERE
=== read afterwards
count = 0
for k in T.Pipelined(4):
    count += 1  # HERE
Y[0] = count
=== list
state = [0]
for k in range(4):
    Y[state[0]] = X[k]
    state[0] += 1  # HERE
=== append
starts = [0]
for k in range(4):
    Y[starts[-1]] = X[k]
    starts.append(starts[-1] + 4)  # HERE
=== append to an empty list
terms = []
for k in range(4):
    terms.append(X[0])  # HERE
Y[0] = sum(terms)
=== a list made in each iteration
for k in range(4):
    terms, at = [], [0]
    for step in (0, 1):
        terms.append(X[k + at[0]])
        at[0] += 8
    Y[k] = sum(terms)
=== a list that is only read
weights = [1, 2]
for k in range(4):
    Y[k] = sum(weights) * weights[1]
=== attribute
class Cursor:
    def __init__(self):
        self.at = 0
    def advance(self):
        self.at += 1
---
cursor = Cursor()
for k in range(4):
    Y[cursor.at] = X[k]
    cursor.advance()  # HERE
=== first-time flag
first = True
for k in range(4):
    if first:
        Y[0] = 0
    Y[0] += X[k]
    first = False  # HERE
=== while
k = 0
while k < n:
    Y[0] += 1
    k += 1  # HERE
=== swapped tiles
now = T.alloc_shared((256,), F)
then = T.alloc_shared((256,), F)
for k in range(4):
    T.copy(X, then)
    T.copy(now, Y)
    now, then = then, now  # HERE
=== eager
@tilelang.jit
def eager(X):
    N = T.const("N")
    X: T.Tensor((N,), F)
    Y = T.empty((N,), F)
    with T.Kernel(1):
        offset = 0
        for k in T.serial(N // 64):
            T.copy(X[offset : offset + 64], Y[offset : offset + 64])
            offset += 64  # HERE
    return Y

kernel = eager.get_tir(N=256)
=== a loop that Python runs
offset = 0
for width in (32, 64, 128):
    Y[offset] = width
    offset += width
=== reset in each iteration
for k in range(4):
    offset = 0
    for width in [1, 2]:
        Y[k * 4 + offset] = width
        offset += width
=== one iteration
offset = 0
for k in range(1):
    Y[offset] = 1
    offset += 1
=== shadowed in a parallel loop
start = bx * 128
for i in T.Parallel(128):
    start = start + i
    Y[start] = X[start]
=== a variable
offset = T.alloc_var("int32", init=0)
for k in range(4):
    Y[offset] = X[k]
    offset += 64
=== a list of this iteration's values
pair = [0, 0]
for k in range(4):
    pair[0] = X[k]
    pair[1] = pair[0] + 1
    Y[k] = pair[0] * pair[1]
""")

KERNELS["helper-not-macro"] = _split("""
=== nested
def zero(tile):
    T.clear(tile)  # HERE
def prepare(tile):
    zero(tile)
---
prepare(Y)
=== method
class Loader:
    def load(self, source, target):
        T.copy(source, target)  # HERE
---
Loader().load(X, Y)
=== only the last is returned
def both(source, target):
    T.fill(target, 1)  # HERE
    return T.copy(source, target)
---
both(X, Y)
=== atomic
def count(target):
    T.atomic_add(target[0], 1.0)  # HERE
---
count(Y)
=== barrier
def wait():
    T.sync_threads()  # HERE
---
wait()
=== one element
def move(source, target):
    T.copy(source[0], target[0])  # HERE
---
move(X, Y)
=== lambda
move = lambda source, target: T.copy(source, target) is None or None  # HERE
---
move(X, Y)
=== called by a macro
def load(source, target):
    T.copy(source, target)  # HERE
@T.macro
def step(source, target):
    load(source, target)
---
step(X, Y)
=== returned
def move(source, target):
    return T.copy(source, target)
again = lambda source, target: T.copy(source, target)
---
move(X, Y)
again(X, Y)
=== evaluated
def move(source, target):
    T.evaluate(T.copy(source, target))
---
move(X, Y)
=== operations that emit themselves
def top(source):
    out = T.alloc_fragment((1,), F)
    T.reduce_max(source, out, dim=0)
    T.cumsum(source)
    return out
---
x = T.alloc_fragment((256,), F)
T.copy(X, x)
best = top(x)
Y[0] = best[0]
=== an expression
def gelu(value):
    unused = T.exp(value)
    return value * T.sigmoid(1.702 * value)
---
Y[0] = gelu(X[0])
""")

KERNELS["shared-annotation"] = _split("""
=== two of three
Vector = T.Tensor((256,), F)
@T.prim_func
def kernel(X: Vector, Z: T.Tensor((256,), F), Y: Vector):  # HERE
    with T.Kernel(1):
        T.copy(X, Y)
=== one in each of two kernels
Vector = T.Tensor((256,), F)
@T.prim_func
def other(Y: Vector):
    with T.Kernel(1):
        T.clear(Y)
@T.prim_func
def kernel(X: Vector, Y: T.Tensor((256,), F)):
    with T.Kernel(1):
        T.copy(X, Y)
=== made by a function
Vector = lambda: T.Tensor((256,), F)
@T.prim_func
def kernel(X: Vector, Y: Vector):
    with T.Kernel(1):
        T.copy(X, Y)
""")

KERNELS["race"] = _split("""
=== count
for i in T.Parallel(256):
    if X[i] > 0:
        Y[0] += 1  # HERE
=== variable
total = T.alloc_var(F, init=0)
for i in T.Parallel(256):
    total += X[i]  # HERE
Y[0] = total
=== one iteration counts
for i in T.Parallel(256):
    if i == 0:
        Y[0] += 1
=== each has its own
for i in T.Parallel(16):
    total = T.alloc_var(F, init=0)
    for j in T.serial(128):
        total += A[i, j]
    Y[i] = total
=== shares combined
total = T.alloc_var(F, init=0)
for i in T.Parallel(256):
    total += X[i]
T.atomic_add(Y[0], total)
=== shares shuffled
total = T.alloc_var(F, init=0)
for i in T.Parallel(32):
    total += X[i]
Y[0] = T.warp_reduce_sum(total)
""")

KERNELS["pipe-manual-prefetch"] = _after(STREAM, """
=== by a loop
T.copy(A[0, :], row)
for k in T.Pipelined(15, num_stages=3):
    for i in T.Parallel(128):
        t[i] += row[i]
    for i in T.Parallel(128):
        row[i] = A[k + 1, i]  # HERE
T.copy(t, Y[0])
=== two slots
two = T.alloc_shared((2, 128), F)
T.copy(A[0, :], two[0, :])
for k in T.Pipelined(15, num_stages=2):
    T.copy(A[k + 1, :], two[(k + 1) % 2, :])  # HERE
    for i in T.Parallel(128):
        t[i] += two[k % 2, i]
T.copy(t, Y[0])
=== serial
T.copy(A[0, :], row)
for k in T.serial(15):
    for i in T.Parallel(128):
        t[i] += row[i]
    T.copy(A[k + 1, :], row)
T.copy(t, Y[0])
=== the load stays synchronous
T.copy(A[0, :], row)
for k in T.Pipelined(15, num_stages=2):
    for i in T.Parallel(128):
        t[i] += row[i]
    if k < 14:
        T.copy(A[k + 1, :], row)
T.copy(t, Y[0])
=== loaded once before the loop
other = T.alloc_shared((128,), F)
T.copy(X[0], other)
for k in T.Pipelined(15, num_stages=2):
    T.copy(A[k, :], row)
    for i in T.Parallel(128):
        t[i] += row[i] * other[i]
T.copy(t, Y[0])
""")  # fmt: skip

KERNELS["wgmma-no-wait"] = _after(PRODUCT, """
=== no wait
T.wgmma_gemm(h, h, c, clear_accum=True)
T.copy(c, Q[0:64, 0, :])  # HERE
=== the last is left in flight
T.clear(c)
for k in T.serial(4):
    T.wgmma_gemm(h, h, c)
    T.wait_wgmma(1)
for i, j in T.Parallel(64, 64):
    d[i, j] = c[i, j]  # HERE
=== the next iteration reads
T.clear(c)
for k in T.serial(4):
    for i, j in T.Parallel(64, 64):
        c[i, j] *= 0.5  # HERE
    T.wgmma_gemm(h, h, c)
T.wait_wgmma(0)
=== the next load overwrites the tile
T.clear(c)
for k in T.serial(4):
    T.copy(H[k * 8, 0], h)  # HERE
    T.wgmma_gemm(h, h, c)
T.wait_wgmma(0)
=== another slot is loaded
ring = T.alloc_shared((2, 64, 64), "float16")
T.wgmma_gemm(ring[0, :, :], h, c, clear_accum=True)
T.clear(ring[1, :, :])
T.wait_wgmma(0)
=== the older of two
T.wgmma_gemm(h, h, c, clear_accum=True)
T.wgmma_gemm(h, h, d, clear_accum=True)
T.wait_wgmma(1)
T.copy(c, Q[0:64, 0, :])
T.warpgroup_wait(0)
T.copy(d, Q[0:64, 1, :])
=== a wait in the last iteration
T.clear(c)
for k in T.serial(4):
    T.wgmma_gemm(h, h, c)
    if k == 3:
        T.wait_wgmma(0)
T.copy(c, Q[0:64, 0, :])
=== T.gemm waits
T.gemm(h, h, c, clear_accum=True)
T.copy(c, Q[0:64, 0, :])
""")  # fmt: skip

KERNELS["reduce-slice"] = _after(ROWS + "T.copy(A, x)\n", """
=== the right half
T.reduce_max(x[:, 64:], r)  # HERE
=== some rows of both
T.reduce_min(x[8:16, :], r[8:16])  # HERE
=== a thread's own array
own, top = T.alloc_local((8,), F), T.alloc_local((1,), F)
T.reduce_max(own[0:4], top, dim=0)  # HERE
=== a slice of everything
T.reduce_max(x[:, 0:128], r[:])
=== a slice of shared memory
s = T.alloc_shared((16, 128), F)
T.reduce_max(s[:, 64:], r)
""")  # fmt: skip

KERNELS["atomic-whole-buffer"] = _after("t = T.get_thread_binding()\n", """
=== a slice of one element
T.atomic_max(Y[3:4], X[t])  # HERE
=== a count of the threads that pass a test
if X[t] > 0:
    T.atomic_add(Y[0:1], 1.0)  # HERE
=== each thread's own sum
mine = T.alloc_var(F)
for i in T.Parallel(256):
    mine += X[i]
T.atomic_add(Y[0:1], mine)  # HERE
=== one term for the block
T.atomic_add(Y[0:1], X[bx])
=== meant for the first thread
if t == 0:
    T.atomic_add(Y[0:1], X[t])
=== a tile
r = T.alloc_fragment((1,), F)
T.atomic_add(Y[0:1], r)
""")  # fmt: skip

HALF = "x = T.alloc_fragment((128,), F)\nT.copy(X[bx * 128], x)\n"
_SCATTER = """
@T.prim_func
def kernel(X: T.Tensor((16, 128), F), At: T.Tensor((16,), "int32"), Y: T.Tensor((16, 128), F)):
    with T.Kernel(16, threads=128) as bx:
        at = At[bx]
        for j in T.Parallel(128):
            {}
"""
KERNELS["split-clear-race"] = {
    "a sum at a looked-up row": _SCATTER.format("Y[at, j] += X[bx, j]  # HERE"),
    "an atomic at a looked-up row": _SCATTER.format("T.atomic_add(Y[at, j], X[bx, j])"),
    "a store at a looked-up row": _SCATTER.format("Y[at, j] = X[bx, j]"),
    "a looked-up column of the block's row": _SCATTER.format("if j == 0: Y[bx, at] += 1"),
}
KERNELS["split-clear-race"] |= _after(HALF, """
=== every block clears
T.clear(Y[0:128])  # HERE
T.atomic_add(Y[0], x)
=== the first stores and the rest add
if bx == 0:
    T.copy(x, Y[0])  # HERE
else:
    T.atomic_add(Y[0], x)
=== a plain sum
for i in T.Parallel(128):
    Y[i] += x[i]  # HERE
=== the index leaves out the block
T.copy(x, Y[0])  # HERE
=== a neighbour's result
T.copy(x, Y[bx * 128])  # HERE
T.copy(Y[(1 - bx) * 128], x)
=== a stencil in place
for i in T.Parallel(128):
    Y[bx * 128 + i] = Y[bx * 128 + i + 1]  # HERE
=== each clears its own part
T.clear(Y[bx * 128 : bx * 128 + 128])
T.atomic_add(Y[bx * 128], x)
=== in place
T.copy(x, X[bx * 128])
=== all store the same values
same = T.alloc_fragment((128,), F)
T.copy(A[bx // 2, :], same)
T.copy(same, Y[0])
=== tiles that overlap
T.copy(X[bx * 127 : bx * 127 + 128], Y[bx * 127 : bx * 127 + 128])
=== one block stores
if bx == 1:
    T.copy(x, Y[0])
=== the grid meets
T.copy(x, Y[bx * 128])
T.sync_grid()
T.copy(Y[(1 - bx) * 128], x)
=== past the edge
T.copy(x, Ragged[bx, 0])
""")  # fmt: skip

_SOFTMAX = """
@T.prim_func
def kernel(
    S: T.Tensor(({rows}, 256), F), L: T.Tensor((256,), "int32"), W: T.Tensor(({rows}, 256), F)
):
    with T.Kernel(T.ceildiv({rows}, 16), threads=128) as bx:
        s, top = T.alloc_fragment((16, 64), F), T.alloc_fragment((16,), F)
        T.fill(top, {start})
        for k in T.serial({steps}):
            for i, j in T.Parallel(16, 64):
                q, key = bx * 16 + i, k * 64 + j
                s[i, j] = T.if_then_else({visible}, S[q, key], -INF)
            T.reduce_max(s, top, clear=False)
            for i, j in T.Parallel(16, 64):
                s[i, j] = T.exp2(s[i, j] * 1.44 - {top} * 1.44){mark}
            T.copy(s, W[bx * 16, k * 64])
"""


def _softmax(visible, wrong=False, rows=256, start="-INF", steps=4, top="top[i]"):
    return _SOFTMAX.format(**locals(), mark="  # HERE" * wrong)


KERNELS["attention-empty-row"] = {
    "a window that starts after the first tile": _softmax("key <= q and key > q - 32", True),
    "strictly causal": _softmax("key < q", True),
    "a length for each row": _softmax("key < L[q]", True),
    "unused slots": _softmax("L[key] != -1", True),
    "causal": _softmax("key <= q"),
    "a position for each row": _softmax("key <= L[q]"),
    "no steps for no keys": _softmax("key < L[bx]", steps="T.ceildiv(L[bx], 64)"),
    "only rows that pad the tile": _softmax("q < 250 and key <= q", rows=250),
    "a finite start": _softmax("key < L[q]", start="-1e30"),
    "a floor": _softmax("key < L[q]", top="T.max(top[i], -1e30)"),
    "a test": _softmax("key < L[q]", top="T.if_then_else(top[i] == -INF, 0, top[i])"),
}

KERNELS["bwd-padding-nan"] = _after('length = T.cast(X[0], "int32")\n', """
=== a mask in a fragment
keep, a = T.alloc_fragment((128,), F), T.alloc_fragment((128,), F)
T.copy(A[bx, :], a)
for i in T.Parallel(128):
    keep[i] = T.if_then_else(i >= length, 0.0, 1.0)
for i in T.Parallel(128):
    B[bx, i] = a[i] * keep[i]  # HERE
=== zero times infinity
for i in T.Parallel(128):
    B[bx, i] = A[bx, i] + (1 - T.cast(i <= bx, F)) * -INF  # HERE
=== the slope of a ReLU
for i in T.Parallel(128):
    B[bx, i] = A[bx, i] * T.cast(X[i] > 0, F)
=== a causal mask on real data
for i in T.Parallel(128):
    B[bx, i] = A[bx, i] * T.cast(i <= bx, F)
=== the padding is never loaded
for i in T.Parallel(128):
    B[bx, i] = T.if_then_else(i < length, A[bx, i], 0) * T.cast(i < length, F)
""")  # fmt: skip

_VAST = """
@T.prim_func
def kernel(C: T.Tensor({}, "int8"), I: T.Tensor((4,), "int32"), Y: T.Tensor((256,), "int8")):
    with T.Kernel(1, threads=128) as bx:
"""
KERNELS["index-const-overflow"] = {
    name: _VAST.format(shape) + "".join(f"        {line}\n" for line in body.split("; "))
    for name, shape, body in [
        ("a copy, past 31 bits", "(n, 65536)", "T.copy(C[40000, 0:256], Y)  # HERE"),
        ("a sum of two terms", "(2, 3, 2**29)", "C[bx + 1, 2, 0] = Y[0]  # HERE"),
        ("from the end", "(17, 2**28)", "Y[0] = C[-1, 0]  # HERE"),
        ("a named product", "(2**32,)", "at = I[0] * 65536  # HERE; Y[0] = C[at + 1]"),
        ("a wide product", "(2**32,)", 'at = T.cast(I[0], "int64") * 65536; Y[0] = C[at]'),
        ("a constant that fits", "(17, 2**28)", "Y[0] = C[7, 5]"),
        ("an index from data", "(17, 2**28)", "Y[0] = C[I[0], 5]"),
        ("a shape of 64 bits", "(4, 65536, 65536)", "Y[0] = C[3, 0, 0]"),
    ]
}
