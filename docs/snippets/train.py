"""Train a small Llama on the book's kernels, and then on PyTorch's in bfloat16 and in float32."""

import argparse
import json
import statistics
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tilebook import ops
from tilebook.core.paths import DOCS


def torch_rope(x: Tensor, positions: Tensor, frequencies: Tensor) -> Tensor:
    angle, (a, b) = positions[:, None, None] * frequencies, x.chunk(2, dim=-1)
    cos, sin = angle.cos(), angle.sin()
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1).to(x.dtype)


def torch_add_rms_norm(x: Tensor, update: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    return (total := x + update), F.rms_norm(total, weight.shape, weight, 1e-6)


def torch_attention(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)


PYTORCH = SimpleNamespace(
    embedding=F.embedding,
    linear=F.linear,
    add_rms_norm=torch_add_rms_norm,
    rope=torch_rope,
    attention=torch_attention,
    swiglu=lambda gate, up: F.silu(gate) * up,
    cross_entropy=F.cross_entropy,
)
VOCABULARY, D = 256, 64  # a token is a byte
TINY = {"layers": 2, "E": 128, "B": 4, "S": 64}
SMALL = {"layers": 8, "E": 768, "B": 16, "S": 1024}


def matrix(rows: int, columns: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(rows, columns))


class Layer(nn.Module):
    def __init__(self, E: int) -> None:
        super().__init__()
        self.heads = [E // D, E // D // 2, E // D // 2]  # of queries, keys and values
        self.norm_1, self.norm_2 = nn.Parameter(torch.ones(E)), nn.Parameter(torch.ones(E))
        self.qkv, self.out = matrix(2 * E, E), matrix(E, E)
        self.gate_up, self.down = matrix(6 * E, E), matrix(E, 3 * E)

    def forward(self, op: Any, x: Tensor, update: Tensor, rotation: Any, B: int) -> Any:
        x, h = op.add_rms_norm(x, update, self.norm_1)
        q, k, v = op.linear(h, self.qkv).unflatten(1, (-1, D)).split(self.heads, dim=1)
        q, k = op.rope(q, *rotation), op.rope(k, *rotation)
        q, k, v = (each.unflatten(0, (B, -1)).transpose(1, 2) for each in (q, k, v))
        attended = op.attention(q, k, v, causal=True).transpose(1, 2).reshape(x.shape)
        x, h = op.add_rms_norm(x, op.linear(attended, self.out), self.norm_2)
        return x, op.linear(op.swiglu(*op.linear(h, self.gate_up).chunk(2, dim=1)), self.down)


class Model(nn.Module):
    def __init__(self, layers: int, E: int) -> None:
        super().__init__()
        self.table, self.head = matrix(VOCABULARY, E), matrix(VOCABULARY, E)
        self.layers = nn.ModuleList(Layer(E) for _ in range(layers))
        self.norm = nn.Parameter(torch.ones(E))
        self.frequencies = nn.Buffer(10000 ** -(torch.arange(0, D, 2) / D))

    def forward(self, op: Any, text: Tensor) -> Tensor:
        """The loss of predicting each byte of `text`, (B, S + 1), from those before it."""
        B, tokens, targets = len(text), text[:, :-1], text[:, 1:]
        positions = torch.arange(tokens.shape[1], device=text.device).repeat(B)
        update = op.embedding(tokens.flatten(), self.table)
        x = torch.zeros_like(update)
        for layer in self.layers:
            x, update = layer(op, x, update, (positions, self.frequencies), B)
        _, h = op.add_rms_norm(x, update, self.norm)
        return op.cross_entropy(op.linear(h, self.head), targets.flatten())


def train(op: Any, mixed: bool, text: Tensor, device: str, steps: int, sizes: Any) -> Any:
    layers, E, B, S = sizes.values()
    torch.manual_seed(0)  # every run gets the same weights, and the same batches
    model, losses, seconds = Model(layers, E).to(device), [], []
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.4 / E, betas=(0.9, 0.95))
    warm_up = torch.optim.lr_scheduler.LinearLR(optimizer, 0.05, total_iters=20)
    for step in range(steps):
        batch = text[torch.randint(len(text) - S, (B, 1)) + torch.arange(S + 1)].to(device)
        if step == 1 and device == "cuda":  # the kernels have been compiled
            torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        with torch.autocast(device, torch.bfloat16, enabled=mixed):
            loss = model(op, batch)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        warm_up.step()
        losses.append(round(loss.item(), 4))  # this waits for the GPU
        seconds.append(time.perf_counter() - start)
    memory = torch.cuda.max_memory_allocated() if device == "cuda" else None
    return {"losses": losses, "seconds": round(statistics.median(seconds), 5), "bytes": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="train a tiny model with no GPU")
    parser.add_argument("--steps", type=int, default=200, help="default: %(default)s")
    parser.add_argument("--text", type=Path, metavar="FILE", help="default: this book's pages")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the results as JSON")
    args = parser.parse_args()
    sizes = TINY if args.cpu else SMALL
    if not (args.cpu or torch.cuda.is_available()):
        parser.error("PyTorch sees no GPU: add --cpu")
    if args.steps < 1:
        parser.error("--steps must be at least 1")
    if args.text and not args.text.is_file():
        parser.error(f"{args.text} is not a file")
    if args.save and (args.save.is_dir() or not args.save.parent.is_dir()):
        parser.error(f"{args.save} must be a file in a folder that exists")
    data = b"".join(map(Path.read_bytes, [args.text] if args.text else sorted(DOCS.glob("*.md"))))
    if len(data) <= sizes["S"]:
        parser.error(f"the text must be longer than {sizes['S']} bytes")

    text, runs = torch.tensor(list(data)), {}
    for name, op, mixed in [
        ("ours", ops, True),
        ("pytorch", PYTORCH, True),
        ("float32", PYTORCH, False),
    ]:
        run = runs[name] = train(op, mixed, text, "cpu" if args.cpu else "cuda", args.steps, sizes)
        (first, *_), last, ms = run["losses"], run["losses"][-1], 1000 * run["seconds"]
        cost = f"{ms:.1f} ms a step" + (f", in {run['bytes'] / 1e9:.1f} GB" if run["bytes"] else "")
        print(f"{name}: the loss went from {first:.3f} to {last:.3f}, at {cost}")
    if args.save:
        where = {"device": "CPU" if args.cpu else torch.cuda.get_device_name()}
        args.save.write_text(json.dumps(where | sizes | runs) + "\n")


if __name__ == "__main__":
    main()
