"""The small kernels that run before and after the main one."""

import math

import tilelang
import tilelang.language as T
from ch16_flash_attention import strided, up_to

ROWS = 64  # of a block here. The buffers that these kernels share are padded to a multiple of it


@tilelang.jit
def prepare(D: int, dtype: str) -> T.PrimFunc:
    """Stats gets two numbers for each query, and Sums, which will collect dQ, is cleared."""
    B, H, S, room = T.dynamic("B"), T.dynamic("H"), T.dynamic("S"), T.dynamic("blocks") * ROWS
    width, lse_gradients = tilelang.cdiv(D, 64) * 64, T.dynamic("lse_gradients")
    span = tilelang.next_power_of_2(width)

    @T.prim_func
    def prepare(
        Out: strided("out", (B, H, S, D), dtype),
        dOut: strided("dout", (B, H, S, D), dtype),
        Lse: T.Tensor((B, H, S), "float32"),
        dLse: T.Tensor((lse_gradients, H, S), "float32"),  # B of them, or none
        Stats: T.Tensor((B, H, 2, room), "float32"),
        Sums: T.Tensor((B, H, room, width), "float32"),
    ):
        with T.Kernel(room // ROWS * H, B, threads=256) as (bx, b):
            out = T.alloc_fragment((ROWS, span), dtype)
            dout = T.alloc_fragment((ROWS, span), dtype)
            products = T.alloc_fragment((ROWS, span), "float32")
            delta = T.alloc_fragment((ROWS,), "float32")
            head = T.alloc_var("int32", init=T.truncmod(bx, H))
            m0 = T.alloc_var("int32", init=T.truncdiv(bx, H) * ROWS)

            T.copy(up_to(Out, S)[b, head, m0 : m0 + ROWS, :span], out)
            T.copy(up_to(dOut, S)[b, head, m0 : m0 + ROWS, :span], dout)
            for i, d in T.Parallel(ROWS, span):
                products[i, d] = T.float32(out[i, d]) * T.float32(dout[i, d])
            T.reduce_sum(products, delta, dim=1)
            for i in T.Parallel(ROWS):
                # A row that saw no key, or that is only padding, gets weights of 2**-inf = 0.
                lse = Lse[b, head, m0 + i] * math.log2(math.e)
                real = m0 + i < S and lse != -T.infinity("float32")
                Stats[b, head, 0, m0 + i] = T.if_then_else(real, lse, T.infinity("float32"))
                Stats[b, head, 1, m0 + i] = delta[i] - dLse[b, head, m0 + i]
            for i, d in T.Parallel(ROWS, width):
                Sums[b, head, m0 + i, d] = 0

    return prepare


def in_eights(Sums: T.Buffer) -> T.Buffer:
    """A view of Sums in which each eight rows are one long row."""
    B, H, room, width = Sums.shape
    return T.Tensor((B, H, room // 8, 8 * width), "float32", data=Sums.data)


def interleaved(row: int, d: int) -> int:
    """A place in that long row. A warp adds 8 columns of 4 alternate rows at once: 128 bytes."""
    return d // 8 * 64 + row % 2 * 32 + row % 8 // 2 * 8 + d % 8


@tilelang.jit
def round_sums(D: int, dtype: str, interleave: bool = False) -> T.PrimFunc:
    B, H, S, room = T.dynamic("B"), T.dynamic("H"), T.dynamic("S"), T.dynamic("blocks") * ROWS
    width = tilelang.cdiv(D, 64) * 64

    @T.prim_func
    def round_sums(
        Sums: T.Tensor((B, H, room, width), "float32"),
        dQ: strided("dq", (B, H, S, D), dtype),
        scale: T.float32,
    ):
        with T.Kernel(room // ROWS * H, B, threads=256) as (bx, b):
            head = T.alloc_var("int32", init=T.truncmod(bx, H))
            tile = T.alloc_var("int32", init=T.truncdiv(bx, H))
            m0 = tile * ROWS
            rows, eights = up_to(dQ, S), in_eights(Sums)
            for i, d in T.Parallel(ROWS, width):
                if interleave:
                    rows[b, head, m0 + i, d] = (
                        eights[b, head, (m0 + i) // 8, interleaved(i, d)] * scale
                    )
                else:
                    rows[b, head, m0 + i, d] = Sums[b, head, m0 + i, d] * scale

    return round_sums
