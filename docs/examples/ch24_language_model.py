"""A Llama language model, with every layer on the book's kernels.

With --prompt it loads a model and streams the answer, on the GPU or with --cpu. Without --prompt
it downloads nothing, and checks a small model with random weights against plain PyTorch. --bench
times random weights in Llama 3 8B's shape beside transformers, and needs 20 GB of GPU memory.
"""

from _harness import (
    MISSING,
    NO_GPU,
    PASSED,
    PIP_INSTALL,
    Case,
    Example,
    cpu_runner,
    parse_arguments,
    preflight,
    stop,
    use_gpu,
)

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPTIONS: dict[str, dict[str, object]] = {
    "--prompt": {"metavar": "TEXT", "help": "load a model, and write its answer to this"},
    "--model": {"metavar": "NAME", "help": f"a Hub name or a folder; default: {DEFAULT_MODEL}"},
    "--raw": {"action": "store_true", "help": "continue the prompt, with no chat template"},
    "--max-tokens": {"type": int, "default": 200, "metavar": "N", "help": "default: 200"},
    "--temperature": {"type": float, "default": 0.0, "help": "default: 0, the likeliest token"},
    "--top-k": {"type": int, "default": 50, "metavar": "K", "help": "draw from K; default: 50"},
    "--seed": {"type": int, "help": "makes the draws repeatable"},
}
preflight(__name__, __doc__, OPTIONS)

import argparse
import contextlib
import gc
import importlib.util
import itertools
import math
import os
import statistics
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from ch21_linear import linear
from ch22_attention import attention
from ch23_paged_attention import paged_attention
from ch24_checkpoint.config import GATE_UP, QKV, Config, parse_config
from ch24_checkpoint.files import CheckpointError, Files
from ch24_checkpoint.text import Text
from ch24_checkpoint.weights import EMBEDDING, read_weights
from ch24_layers import (
    add_rms_norm,
    argmax,
    embedding,
    rope_and_cache,
    softmax,
    swiglu,
    torch_rope,
)
from torch import Tensor

# ---- The model ---------------------------------------------------------------------------------

PAGE = 64  # the tokens in a page of the KV cache
Read = Callable[[str], Tensor]  # gives a weight by its name, in the model's dtype and on its device


class Linear:
    """Projections that take the same input, stacked so that one product computes them all."""

    def __init__(self, config: Config, read: Read, prefix: str, *names: str) -> None:
        self.weight = torch.cat([read(f"{prefix}{name}.weight") for name in names])
        biases = [read(f"{prefix}{name}.bias") for name in names if name in config.biased]
        self.bias = torch.cat(biases) if biases else None

    def __call__(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Layer:
    def __init__(self, config: Config, read: Read, prefix: str, pages: int) -> None:
        self.norm_1 = read(f"{prefix}input_layernorm.weight")
        self.qkv = Linear(config, read, f"{prefix}self_attn.", *QKV)
        self.out = Linear(config, read, f"{prefix}self_attn.", "o_proj")
        self.norm_2 = read(f"{prefix}post_attention_layernorm.weight")
        self.gate_up = Linear(config, read, f"{prefix}mlp.", *GATE_UP)
        self.down = Linear(config, read, f"{prefix}mlp.", "down_proj")
        k_cache, v_cache = self.norm_1.new_zeros(2, pages, PAGE, config.kv_heads, config.D)
        self.caches = k_cache, v_cache


def rope_frequencies(config: Config) -> Tensor:
    """The radians by which each pair of a head's elements turns, from one position to the next."""
    frequencies = 1 / config.rope_base ** (torch.arange(0, config.D, 2) / config.D)
    scaling = config.rope_scaling
    slowed = frequencies / scaling.get("factor", 1)
    if "low_freq_factor" not in scaling:
        return slowed
    # Llama 3.1 slows only the pairs that made few full turns in the context that it learned on.
    turns = frequencies * scaling["original_max_position_embeddings"] / (2 * math.pi)
    few, many = scaling["low_freq_factor"], scaling["high_freq_factor"]
    return slowed.lerp(frequencies, ((turns - few) / (many - few)).clamp(0, 1))


class Model:
    """The weights, and a KV cache with room for one sequence of `room` tokens."""

    def __init__(self, config: Config, read: Read, room: int) -> None:
        self.config, self.room, pages = config, room, math.ceil(room / PAGE)
        self.table = read(EMBEDDING)
        self.layers = [
            Layer(config, read, f"model.layers.{n}.", pages) for n in range(config.layers)
        ]
        self.norm = read("model.norm.weight")
        self.head = self.table if config.tied else read("lm_head.weight")

        self.device = self.table.device
        self.frequencies = rope_frequencies(config).to(self.device)
        self.positions = torch.arange(room, dtype=torch.int32, device=self.device)
        self.page_table = torch.arange(pages, dtype=torch.int32, device=self.device)[None]
        self.step = graphed(self.decode) if self.device.type == "cuda" else self.decode

    def forward(self, tokens: Tensor, positions: Tensor, attend: Callable[..., Tensor]) -> Tensor:
        """Add the tokens to the caches, and return the logits of the token that follows them."""
        c, slots = self.config, positions  # one sequence, whose pages lie in order
        update = embedding(tokens, self.table)
        x = torch.zeros_like(update)
        for layer in self.layers:
            x, h = add_rms_norm(x, update, layer.norm_1, c.eps)
            heads = layer.qkv(h).unflatten(1, (-1, c.D))
            q, k, v = heads.split([c.heads, c.kv_heads, c.kv_heads], dim=1)
            q = rope_and_cache(q, k, v, positions, self.frequencies, *layer.caches, slots)
            update = layer.out(attend(q, *layer.caches).flatten(1))

            x, h = add_rms_norm(x, update, layer.norm_2, c.eps)
            gate, up = layer.gate_up(h).chunk(2, dim=1)
            update = layer.down(swiglu(gate, up))
        _, h = add_rms_norm(x[-1:], update[-1:], self.norm, c.eps)
        return linear(h, self.head)

    def prefill(self, tokens: Tensor, start: int = 0) -> Tensor:
        """Read many tokens at once. The caches already hold the `start` that come before them."""
        if not start < (end := start + len(tokens)) <= self.room:
            raise ValueError(f"{len(tokens)} tokens after {start} do not fit 1 to {self.room}")

        def attend(q: Tensor, k_cache: Tensor, v_cache: Tensor) -> Tensor:
            k, v = k_cache.flatten(0, 1)[:end], v_cache.flatten(0, 1)[:end]
            q, k, v = (each.transpose(0, 1)[None] for each in (q, k, v))  # (1, heads, tokens, D)
            return attention(q, k, v, causal=True)[0].transpose(0, 1)

        return self.forward(tokens, self.positions[start:end], attend)

    def decode(self, token: Tensor, position: Tensor) -> Tensor:
        """Read one token. No shape here depends on its position."""
        length = position + 1

        def attend(q: Tensor, k_cache: Tensor, v_cache: Tensor) -> Tensor:
            return paged_attention(q, k_cache, v_cache, self.page_table, length)

        return self.forward(token, position, attend)


def graphed(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Capture the first call in a CUDA graph, and replay it. Each call overwrites the result."""
    graph, inputs, result = torch.cuda.CUDAGraph(), list[Tensor](), list[Tensor]()

    def replay(*arguments: Tensor) -> Tensor:
        if not result:
            inputs[:] = [each.clone() for each in arguments]
            function(*inputs)  # compiles the kernels, which must not happen during the capture
            with torch.cuda.graph(graph):
                result.append(function(*inputs))
        for fixed, each in zip(inputs, arguments, strict=True):
            fixed.copy_(each)
        graph.replay()
        return result[0]

    return replay


def sample(logits: Tensor, temperature: float, top_k: int) -> Tensor:
    """Draw one of the `top_k` likeliest tokens."""
    best, tokens = logits.float().topk(min(top_k, logits.shape[1]))
    chances = softmax((best - best[:, :1]) / max(temperature, 1e-6))
    return tokens[0, torch.multinomial(chances[0], 1)]


def generate(
    model: Model, prompt: list[int], choose: Callable[[Tensor], Tensor] = argmax
) -> Iterator[int]:
    """Yield the tokens that follow the prompt, until the cache is full."""
    token = choose(model.prefill(torch.tensor(prompt, device=model.device)))
    for n in range(len(prompt), model.room):
        yield int(token)
        token = choose(model.step(token, model.positions[n : n + 1]))
    yield int(token)


# ---- --prompt ----------------------------------------------------------------------------------


def load(files: Files, config: Config, room: int, device: str) -> Model:
    config, weights = read_weights(files, config)
    dtype = torch.float16 if weights[EMBEDDING].dtype == torch.float16 else torch.bfloat16
    if any(each.dtype == torch.float32 for each in weights.values()):
        print(
            f"The kernels take 16-bit weights, so float32 is rounded to {dtype}.", file=sys.stderr
        )
    # A copy, since a tensor in the file may not start on the 16-byte boundary that a kernel needs.
    return Model(config, lambda name: weights.pop(name).to(device, dtype, copy=True), room)


def answer(args: argparse.Namespace, device: str) -> None:
    """Print the model's answer as it comes. All else goes to standard error."""
    files = Files(DEFAULT_MODEL if args.model is None else args.model)
    config = parse_config(files.settings("config.json", required=True))
    text = Text(files)
    is_chat = bool(text.template) and not args.raw
    if not (text.template or args.raw):
        print("No chat template was found, so the model continues your text.", file=sys.stderr)
    if not (prompt := text.encode(args.prompt, is_chat)):
        raise CheckpointError("the prompt has no tokens")
    if max(prompt) >= config.vocabulary:
        raise CheckpointError(f"the tokenizer gives token {max(prompt)}, which the model lacks")
    if len(prompt) >= config.context:
        limit = f"max_position_embeddings or sliding_window allows {config.context}"
        raise CheckpointError(f"the prompt has {len(prompt)} tokens, and {limit} with the answer")
    most = min(args.max_tokens, config.context - len(prompt))
    model = load(files, config, len(prompt) + most - 1, device)  # the last token is never read
    times = [time.perf_counter()]

    def choose(logits: Tensor) -> Tensor:
        if not logits.isfinite().all():
            raise CheckpointError("a logit is not finite: a weight is NaN, or float16 overflowed")
        times.append(time.perf_counter())
        return sample(logits, args.temperature, args.top_k) if args.temperature else argmax(logits)

    def until_the_end() -> Iterator[int]:
        for token in generate(model, prompt, choose):
            if token in text.ends:
                return
            yield token
        limit = "--max-tokens" if most == args.max_tokens else "the model's context"
        notes.append(f"The answer was cut short by {limit}.")

    notes = list[str]()
    print(f"Reading {len(prompt)} tokens. Kernels compile on their first use.", file=sys.stderr)
    print("" if is_chat else args.prompt, end="", flush=True)
    for piece in text.decode(until_the_end(), after=() if is_chat else prompt):
        print(piece, end="", flush=True)
    print(flush=True)
    waits = [later - earlier for earlier, later in itertools.pairwise(times)]
    pace = f", and the rest at {1 / statistics.median(waits[2:]):.1f} a second" if waits[2:] else ""
    print(*notes, f"The first token came after {waits[0]:.1f} s{pace}.", file=sys.stderr)


def run_prompt(args: argparse.Namespace) -> int:
    for wrong, message in [
        (args.static_only or args.bench, "--prompt cannot go with --static-only or --bench"),
        (args.emit or args.report, "--prompt cannot go with --emit or --report"),
        (args.max_tokens < 1 or args.top_k < 1, "--max-tokens and --top-k must be at least 1"),
        (not 0 <= args.temperature < math.inf, "--temperature must be 0 or more"),
        (any("\ud800" <= each <= "\udfff" for each in args.prompt), "--prompt is not valid text"),
    ]:
        if wrong:
            stop(MISSING, f"{message}.")
    needed = ("huggingface_hub", "jinja2", "safetensors", "tokenizers")
    if absent := " ".join(name for name in needed if not importlib.util.find_spec(name)):
        stop(MISSING, f"Loading a model needs more packages: run `{PIP_INSTALL} {absent}`.")
    if not (args.cpu or torch.cuda.is_available()):
        stop(NO_GPU, "PyTorch sees no NVIDIA GPU: add --cpu to run the same kernels on the CPU.")
    if not args.cpu:
        use_gpu(args.arch, example.archs)
    os.environ.setdefault("TILELANG_PRINT_ON_COMPILATION", "0")
    torch.seed() if args.seed is None else torch.manual_seed(args.seed % 2**63)
    try:
        with cpu_runner().redirected() if args.cpu else contextlib.nullcontext():
            answer(args, "cpu" if args.cpu else "cuda")
    except (CheckpointError, torch.OutOfMemoryError) as error:
        stop(MISSING, f"Cannot run {args.model or DEFAULT_MODEL}: {error}.")
    return PASSED


# ---- The same model in PyTorch, and the checks -------------------------------------------------

SMALL = Config(vocabulary=512, layers=2, E=256, inside=512, heads=4, kv_heads=2, D=64)
LLAMA_3_8B = Config(vocabulary=128256, layers=32, E=4096, inside=14336, heads=32, kv_heads=8, D=128)


def reference(config: Config, read: Read, tokens: Tensor) -> Tensor:
    """The logits after every token, with no cache and nothing fused."""
    positions = torch.arange(len(tokens), device=tokens.device)
    frequencies = rope_frequencies(config).to(tokens.device)

    def norm(x: Tensor, name: str) -> Tensor:
        return F.rms_norm(x, (config.E,), read(f"{name}.weight"), config.eps)

    def project(x: Tensor, name: str) -> Tensor:
        return x @ read(f"{name}.weight").T

    x = read(EMBEDDING)[tokens]
    for layer in (f"model.layers.{n}" for n in range(config.layers)):
        h = norm(x, f"{layer}.input_layernorm")
        q, k, v = (project(h, f"{layer}.self_attn.{n}").unflatten(1, (-1, config.D)) for n in QKV)
        q, k = torch_rope(q, positions, frequencies), torch_rope(k, positions, frequencies)
        q, k, v = (each.transpose(0, 1)[None] for each in (q, k, v))
        heads = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + project(heads[0].transpose(0, 1).flatten(1), f"{layer}.self_attn.o_proj")

        h = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (project(h, f"{layer}.mlp.{name}") for name in GATE_UP)
        x = x + project(F.silu(gate) * up, f"{layer}.mlp.down_proj")
    return project(norm(x, "model.norm"), "lm_head")


def logits_along(model: Model, tokens: Tensor, prompt: int) -> Tensor:
    """The logits after the first `prompt` tokens, and then after each later one, fed singly."""
    rows = [model.prefill(tokens[:prompt])]
    for n in range(prompt, len(tokens)):
        rows.append(model.step(tokens[n : n + 1], model.positions[n : n + 1]).clone())
    return torch.cat(rows)


def random_weights(config: Config, device: Any = None) -> Read:
    """A weight is made when it is asked for, and is the same each time. All keep a row near 1."""
    shapes = config.shapes()

    def read(name: str) -> Tensor:
        torch.manual_seed(zlib.crc32(name.encode()))
        x = torch.randn(shapes[name], dtype=torch.bfloat16, device=device)
        return x.div_(10).add_(1) if x.ndim == 1 else x.div_(x.shape[1] ** 0.5)

    return read


def by_name(weights: tuple[Tensor, ...]) -> Read:
    return dict(zip(SMALL.shapes(), weights, strict=True)).__getitem__


def small_model(tokens: Tensor, *weights: Tensor, prompt: int) -> Tensor:
    model = Model(SMALL, by_name(weights), len(tokens))
    # The harness first compiles in several threads, and one's work would spoil another's capture.
    if threading.current_thread() is not threading.main_thread():
        model.step = model.decode
    return logits_along(model, tokens, prompt)


def small_reference(tokens: Tensor, *weights: Tensor, prompt: int) -> Tensor:
    return reference(SMALL, by_name(weights), tokens)[prompt - 1 :]


def sequence(prompt: int, more: int) -> Case:
    def make() -> list[Tensor]:
        tokens = torch.randint(SMALL.vocabulary, (prompt + more,))
        return [tokens, *map(random_weights(SMALL), SMALL.shapes())]

    return Case(f"a prompt of {prompt}, and {more} tokens one by one", make, {"prompt": prompt})


example = Example(__doc__)
example.check(small_model, small_reference, [sequence(1, 2), sequence(62, 4)])


def bytes_per_token(config: Config, length: int) -> dict[str, int]:
    """What must be read, in 16 bits, to decode one token when the caches hold `length`."""
    sizes = {name: 2 * math.prod(shape) for name, shape in config.shapes().items()}
    return {
        "Gate, up and down": sum(size for name, size in sizes.items() if ".mlp." in name),
        "Attention's matrices": sum(size for name, size in sizes.items() if "self_attn" in name),
        "Vocabulary matrix": sizes[EMBEDDING],
        "KV cache": 2 * 2 * config.layers * length * config.kv_heads * config.D,
        "Norms' weights": sum(size for name, size in sizes.items() if "norm" in name),
    }


@example.step()
def traffic() -> dict[str, Any]:
    """Llama 3 8B, after a prompt of 1,024."""
    assert sum(map(math.prod, LLAMA_3_8B.shapes().values())) == 8_030_261_248
    parts = bytes_per_token(LLAMA_3_8B, 1024)
    return {"megabytes": {k: size / 1e6 for k, size in parts.items()}, "total": sum(parts.values())}


@example.step()
def only_distance_counts() -> None:
    q, k = torch.arange(128.0).double().cos().view(2, 1, 1, 64)
    frequencies, scores = rope_frequencies(SMALL), []
    for places in [(3, 1), (103, 101), (103, 102), (103, 1)]:
        at_q, at_k = torch.tensor(places).view(2, 1)
        turned = torch_rope(q, at_q, frequencies) * torch_rope(k, at_k, frequencies)
        scores.append(float(turned.sum()))
        print(f"query at {places[0]:3}, key at {places[1]:3}: {scores[-1]:6.2f}")
    assert abs(scores[0] - scores[1]) < 1e-3 < abs(scores[1] - scores[2])


def as_saved(config: Config) -> dict[str, Any]:
    """The config.json of a model with no biases and no scaling."""
    return {
        "model_type": "llama",
        "vocab_size": config.vocabulary,
        "num_hidden_layers": config.layers,
        "hidden_size": config.E,
        "intermediate_size": config.inside,
        "num_attention_heads": config.heads,
        "num_key_value_heads": config.kv_heads,
        "max_position_embeddings": config.context,
        "rms_norm_eps": config.eps,
        "rope_theta": config.rope_base,
    }


@example.step()
def refusals() -> None:
    assert parse_config(as_saved(LLAMA_3_8B)) == LLAMA_3_8B
    changes: list[dict[str, Any]] = [
        {"model_type": "gemma2"},
        {"rope_scaling": {"rope_type": "yarn", "factor": 4.0}},
        {"quantization_config": {"quant_method": "awq"}},
        {"head_dim": 100},
    ]
    for change in changes:
        try:
            parse_config(as_saved(LLAMA_3_8B) | change)
        except CheckpointError as error:
            print(error)
        else:
            raise AssertionError(f"{change} was accepted")


# ---- --bench -----------------------------------------------------------------------------------


def tokens_per_second(write: Callable[[int], Any], count: int, rounds: int) -> float:
    """`write(n)` reads the prompt and writes n tokens. A run of two takes the prompt's time off."""

    def seconds(tokens: int) -> float:
        start = time.perf_counter()
        write(tokens)
        return time.perf_counter() - start

    for tokens in (count, count, 2):  # compiles and captures, with the cache at its full size
        write(tokens)
    return statistics.median((count - 2) / (seconds(count) - seconds(2)) for _ in range(rounds))


def time_ours(config: Config, prompt: Tensor, count: int, rounds: int) -> tuple[Tensor, Any]:
    model = Model(config, random_weights(config, prompt.device), len(prompt) + count)

    def write(tokens: int) -> list[int]:
        return list(itertools.islice(generate(model, prompt.tolist()), tokens))

    logits = logits_along(model, prompt, len(prompt) - 3)
    speeds = {"ours": tokens_per_second(write, count, rounds)}
    model.step = model.decode
    return logits, speeds | {"ours with no CUDA graph": tokens_per_second(write, count, rounds)}


def time_theirs(config: Config, prompt: Tensor, count: int, rounds: int) -> tuple[Tensor, Any]:
    import transformers

    settings = transformers.AutoConfig.for_model(**as_saved(config), eos_token_id=None)
    models: Any = transformers.AutoModelForCausalLM
    with torch.device(prompt.device):
        model = models.from_config(settings, dtype=torch.bfloat16)
    read = random_weights(config, prompt.device)
    for name, weight in model.eval().requires_grad_(False).named_parameters():
        weight.copy_(read(name))

    def write(tokens: int) -> list[int]:
        # On a GPU, a static cache makes it decode with torch.compile and CUDA graphs.
        options = {"cache_implementation": "static", "max_cache_len": len(prompt) + count}
        written = model.generate(prompt[None], max_new_tokens=tokens, do_sample=False, **options)
        assert written.shape == (1, len(prompt) + tokens)
        return list(written[0].tolist())

    logits = model(prompt[None], logits_to_keep=4).logits[0]
    return logits, {"transformers": tokens_per_second(write, count, rounds)}


def time_both(config: Config, device: str, length: int, count: int, rounds: int) -> dict[str, Any]:
    """Tokens a second, by the wall clock. One model is freed before the other is made."""
    torch.manual_seed(0)
    prompt = torch.randint(config.vocabulary, (length,), device=device)
    ours, speeds = time_ours(config, prompt, count, rounds)
    gc.collect()  # a model and its graph refer to each other
    theirs, more = time_theirs(config, prompt, count, rounds)
    # Both round to bfloat16 in every layer. Logits that had nothing in common would differ by 1.4.
    difference = float((ours.float() - theirs.float()).norm() / theirs.float().norm())
    assert difference < 0.1, f"the logits differ from transformers' by {difference:.0%}"
    return {"tokens_per_s": speeds | more, "difference": difference}


@example.step(needs="bench")
def llama_3_8b() -> dict[str, Any]:
    """One sequence: 200 tokens after a prompt of 1,024."""
    if not importlib.util.find_spec("transformers"):
        stop(MISSING, f"--bench times transformers too: run `{PIP_INSTALL} transformers`.")
    if (free := torch.cuda.mem_get_info()[0]) < 20e9:
        stop(NO_GPU, f"--bench needs 20 GB of GPU memory, and {free / 1e9:.0f} GB is free.")
    results = time_both(LLAMA_3_8B, "cuda", length=1024, count=200, rounds=5)
    gigabytes = sum(bytes_per_token(LLAMA_3_8B, 1124).values()) / 1e9
    for name, speed in results["tokens_per_s"].items():
        print(f"{name}: {speed:.0f} tokens a second, {speed * gigabytes:.0f} GB/s")
    return results


def main() -> int:
    args = parse_arguments(__doc__)
    if args.prompt is not None:
        return run_prompt(args)
    for flag, settings in OPTIONS.items():
        default = settings.get("default", False if "action" in settings else None)
        if getattr(args, flag[2:].replace("-", "_")) != default:
            stop(MISSING, f"{flag} needs --prompt.")
    return example.main()


if __name__ == "__main__":
    raise SystemExit(main())
