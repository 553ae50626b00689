"""What every kernel needs to work out where its tiles lie."""

from typing import Any

import tilelang.language as T

LONGEST = 2**29  # of an axis, so that a position plus or minus a length fits an int32
LOWEST = -1e30  # the maximum of a row that has seen no key; -inf would give -inf - -inf, a NaN


def variable(value: int) -> Any:
    """Work a value out once. The compiler pastes a plain name's formula into each of its uses."""
    return T.alloc_var("int32", init=value)


@T.macro
def find_sequence(Starts: T.Buffer, tile: int, block_M: int) -> Any:
    """Sequence s owns the tiles from Starts[s] // block_M + s on. This is a binary search."""
    low = variable(0)
    high = variable(Starts.shape[0])
    middle = T.alloc_var("int32")
    while high - low > 1:
        middle = (low + high) // 2
        if Starts[middle] // block_M + middle <= tile:
            low = middle
        else:
            high = middle
    return low
