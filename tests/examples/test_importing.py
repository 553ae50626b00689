"""What holds for a program that imports an example, as far as no GPU can tell."""

import ast
import importlib
import os
import sys

import pytest
import tilelang
import torch

from tilebook.core.examples import all_scripts

each_script = pytest.mark.parametrize("script", all_scripts(), ids=lambda script: script.name)


@each_script
def test_importing_compiles_nothing_and_changes_nothing(script, monkeypatch, capsys):
    monkeypatch.setattr(tilelang.JITKernel, "__init__", None)
    monkeypatch.setattr(tilelang, "lower", None)
    monkeypatch.delitem(sys.modules, script.name, raising=False)
    before = dict(os.environ)
    importlib.import_module(script.name)
    assert {
        k: v for k, v in os.environ.items() if "TILELANG" in k or "CUDA" in k
    }.items() <= before.items()
    assert capsys.readouterr().out == ""


@each_script
def test_it_imports_only_what_a_reader_has(script):
    allowed = {"torch", "tilelang", "tvm", "tvm_ffi", "_harness", *sys.stdlib_module_names}
    allowed |= {sibling.name for sibling in script.siblings}
    allowed |= {part.path.parent.name for part in script.files}
    if script.name == "ch24_language_model":  # only --prompt and --bench import these
        allowed |= {"huggingface_hub", "jinja2", "safetensors", "tokenizers", "transformers"}
    if script.name == "ch14_from_triton":  # only a run on a GPU imports it
        allowed.add("triton")
    for node in (node for file in (script, *script.parts) for node in ast.walk(file.tree)):
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            assert {name.split(".")[0] for name in names} <= allowed


def half(*shape):
    return torch.zeros(shape, dtype=torch.float16)


Q = half(1, 2, 8, 64)
REFUSED = {
    "matmul": [
        ((half(8, 8).float(), half(8, 8)), TypeError, "a has dtype torch.float32"),
        ((half(8, 8), half(8, 8).bfloat16()), TypeError, "one dtype.*b is torch.bfloat16"),
        ((half(8, 8), [1]), TypeError, "b must be a torch.Tensor, not list"),
        ((half(8, 8).to_sparse(), half(8, 8)), TypeError, "a must be dense"),
        ((half(2, 8, 8), half(8, 8)), ValueError, r"a must have 2 dim.*\(2, 8, 8\)"),
        ((half(8, 4), half(8, 8)), ValueError, "inner sizes differ"),
        ((half(1, 8).expand(2**31, 8), half(8, 8)), ValueError, r"no axis may exceed 2\*\*30"),
        ((half(8, 8), half(8, 8)), ValueError, "CUDA device, but a is on cpu"),
    ],
    "softmax": [
        ((torch.zeros(4, dtype=torch.int32),), TypeError, "dtype torch.int32"),
        ((torch.zeros(4).double(),), TypeError, "dtype torch.float64"),
        ((half(),), ValueError, "at least 1 dimension"),
        ((half(4, 4),), ValueError, "x is on cpu"),
    ],
    "flash_attention_forward": [
        ((Q, Q.float(), Q), TypeError, "k has dtype torch.float32"),
        ((Q[0], Q[0], Q[0]), ValueError, "q must have 4 dim"),
        ((Q, Q, Q[:, :1]), ValueError, r"one shape.*v \(1, 1, 8, 64\)"),
        ((half(1, 2, 8, 96),) * 3, ValueError, "head size D must be 64 or 128, not 96"),
        ((Q, Q, Q, False, float("nan")), ValueError, "sm_scale must be finite"),
        ((Q, Q, Q), ValueError, "q is on cpu"),
    ],
}
PUBLIC = [
    ("ch13_gemm", "matmul"),
    ("ch15_online_softmax", "softmax"),
    ("ch16_flash_attention", "flash_attention_forward"),
    ("ch17_hopper_gemm", "matmul"),
    ("ch17_hopper_attention", "flash_attention_forward"),
]


@pytest.mark.parametrize(
    ("module", "name", "arguments", "error", "message"),
    [(module, name, *refusal) for module, name in PUBLIC for refusal in REFUSED[name]],
)
def test_bad_input_is_named(module, name, arguments, error, message):
    with pytest.raises(error, match=message):
        getattr(importlib.import_module(module), name)(*arguments)


def test_the_compiler_chapters_follow_one_gemm():
    from tilebook.core.examples import source_hash

    copies = {
        script.name: source_hash(script.text_of("gemm_relu"))
        for script in all_scripts()
        if script.name.startswith("ch01") and "def gemm_relu" in script.source
    }
    assert len(copies) > 1
    assert len(set(copies.values())) == 1, copies
