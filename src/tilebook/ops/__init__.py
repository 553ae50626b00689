"""The book's kernels as PyTorch operators.

Each kernel is written once, in its chapter's script. A module here registers the script's function
with PyTorch, and says what shape its result has. Importing this package compiles nothing.
"""

from tilebook.ops._attention import attention, attention_varlen
from tilebook.ops._cross_entropy import cross_entropy
from tilebook.ops._layers import (
    add_rms_norm,
    argmax,
    embedding,
    rms_norm,
    rope,
    rope_and_cache,
    softmax,
    swiglu,
)
from tilebook.ops._linear import linear
from tilebook.ops._paged import paged_attention

__all__ = [
    "add_rms_norm",
    "argmax",
    "attention",
    "attention_varlen",
    "cross_entropy",
    "embedding",
    "linear",
    "paged_attention",
    "rms_norm",
    "rope",
    "rope_and_cache",
    "softmax",
    "swiglu",
]
