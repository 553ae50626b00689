"""When a statement of a lowered kernel runs: in which blocks, iterations and threads."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, tirx
from tilebook.analysis.evaluate import NotAnIndex, Values, evaluate

WARP = 32
ASSUMED_SIZE = 4096  # of a dynamic size or stride that the user did not give
ASSUMED_STEPS = 16  # of a loop whose length depends on data
SAMPLES, MOST_RUNS = 16, 2048
# Their square roots have no rational relation, so that the samples of two loops are independent.
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


@dataclass(frozen=True)
class Runs:
    """A sample of a statement's runs. Each row is one block at one iteration of every loop.

    A loop that some condition depends on is counted exactly, as long as `MOST_RUNS` rows hold it.
    Arrays have a row for each run and a column for each thread, or broadcast to that.
    """

    sizes: Mapping[str, int]  # the dynamic sizes that are known, by name
    threads: Mapping[Node, Values]
    weights: Values  # how many of the launch's runs each row stands for
    active: Values
    counters: Mapping[Node, Values] = field(default_factory=dict)  # of blocks and loops
    bound: Mapping[Node, Node] = field(default_factory=dict)  # a name, and its expression
    unrolled: tuple[Node, ...] = ()  # the enclosing loops that nvcc is expected to unroll
    guesses: frozenset[str] = frozenset()  # dynamic sizes, or "data", that the weights rest on

    def value(self, expression: Node, guesses: set[str], lane: int = 0) -> Values:
        """Adds to `guesses` what it took for granted. Data is a hash of its address."""

        def other(node: Node, visit: Callable[[Node], Values]) -> Values:
            if isinstance(node, tirx.Ramp):
                return visit(node.base) + lane * visit(node.stride)
            if isinstance(node, tirx.Broadcast):
                return visit(node.value)
            if isinstance(node, tirx.Let):
                inner = replace(self, bound={**self.bound, node.var: node.value})
                return inner.value(node.body, guesses, lane)
            if ir.callee(node) == "tl_shuffle_elect":  # one thread of so many, or of the block
                threads = self.active.shape[1]
                return np.arange(threads) % (int(node.args[0]) or threads) == 0
            if not isinstance(node, tirx.BufferLoad):
                raise NotAnIndex(type(node).__name__)
            if node.buffer.data in self.bound:
                return visit(self.bound[node.buffer.data])
            guesses.add("data")
            if node.buffer.scope() == "local":  # each thread has its own
                return _scattered(np.arange(self.active.shape[1]))
            return _scattered(visit(node.indices[-1]))

        def value_of(var: Node) -> Values:
            for known in (self.counters, self.threads):
                if var in known:
                    return known[var]
            if var in self.bound:
                return self.value(self.bound[var], guesses, lane)
            if (name := ir.text(var.name)) not in self.sizes:
                guesses.add(name)
            return np.int64(self.sizes.get(name, ASSUMED_SIZE))

        return evaluate(expression, value_of, other=other)

    def rows(self, chosen: Values) -> "Runs":
        counters = {var: values[chosen] for var, values in self.counters.items()}
        weights, active = self.weights[chosen], self.active[chosen]
        return replace(self, counters=counters, weights=weights, active=active)

    def where(self, condition: Node, holds: bool = True) -> "Runs":
        """A test of the data may let any thread through."""
        guesses: set[str] = set()
        try:
            passing = self.value(condition, guesses).astype(bool) == holds
        except NotAnIndex:
            guesses.add("data")
        if "data" in guesses:
            return replace(self, guesses=self.guesses | {"data"})
        runs = replace(self, active=self.active & passing, guesses=self.guesses | guesses)
        return runs.rows(runs.active.any(axis=1))

    def repeated(self, var: Node | None, first: Node, extent: Node, exactly: bool) -> "Runs":
        """The runs of a loop's body, or of a grid's blocks."""
        guesses: set[str] = set()
        try:
            start, count = (self.value(each, guesses) for each in (first, extent))
        except NotAnIndex:
            guesses.add("data")
        if "data" in guesses:
            start, count = np.int64(0), np.int64(ASSUMED_STEPS)
        shape = self.active.shape
        longest = np.broadcast_to(count, shape).max(axis=1, initial=0)
        copies = np.minimum(longest, max(MOST_RUNS // max(shape[0], 1), 1) if exactly else 1)
        parent = np.repeat(np.arange(shape[0]), copies)
        place = np.arange(len(parent)) - (np.cumsum(copies) - copies)[parent]
        jitter = (parent + 0.5) * math.sqrt(_PRIMES[len(self.counters) % len(_PRIMES)]) % 1
        step = ((place + jitter) * longest[parent] / copies[parent]).astype(np.int64)[:, None]

        def inherited(values: Values) -> Values:
            return values[parent] if np.ndim(values) == 2 else values

        runs = self.rows(parent)
        return replace(
            runs,
            counters={**runs.counters, var: inherited(start) + step},
            weights=runs.weights * longest[parent] / copies[parent],
            active=runs.active & (step < inherited(count)),
            guesses=self.guesses | guesses,
        )

    def by_warp(self, values: Values, idle: int = 0) -> Values:
        """As (runs, warps, lanes), with `idle` for the lanes that take no part."""
        whole = np.where(self.active, values, idle)
        padded = np.pad(whole, [(0, 0), (0, -whole.shape[1] % WARP)], constant_values=idle)
        return padded.reshape(len(padded), padded.shape[1] // WARP, WARP)

    def count(self) -> tuple[float, float]:
        """How often a thread runs it in the whole launch, and how often a warp does."""
        warps = np.logical_or.reduceat(self.active, range(0, self.active.shape[1], WARP), axis=1)
        return float(self.weights @ self.active.sum(1)), float(self.weights @ warps.sum(1))

    def sample(self) -> "Runs":
        """A few rows, each as likely as its weight."""
        shares = np.cumsum(self.weights) / self.weights.sum()
        return self.rows(np.searchsorted(shares, (np.arange(SAMPLES) + 0.5) / SAMPLES))


def _scattered(values: Values) -> Values:
    return (values + 1) * 2654435761 % 1_000_003


def _set_once(body: Node) -> dict[Node, Node]:
    """The value of each `T.alloc_var` that is assigned in one place."""
    stores: dict[Node, list[Node]] = {}
    for store in ir.walk(body):
        if isinstance(store, tirx.BufferStore) and store.buffer.scope() == "local.var":
            stores.setdefault(store.buffer.data, []).append(store.value)
    return {
        var: values[0]
        for var, values in stores.items()
        if len(values) == 1 and var not in _names(values[0])
    }


def _names(expression: Node) -> set[Node]:
    loads = ir.find(expression, tirx.BufferLoad)
    return {*ir.find(expression, tirx.Var), *(load.buffer.data for load in loads)}


def _deciding(body: Node, bound: Mapping[Node, Node]) -> set[Node]:
    """The variables on which a branch or a loop's length depends."""
    pending: list[Node] = []
    for each in ir.walk(body):
        if isinstance(each, tirx.IfThenElse):
            pending.append(each.condition)
        elif isinstance(each, tirx.For):
            pending.append(each.extent)
    found: set[Node] = set()
    while pending:
        new = _names(pending.pop()) - found
        found |= new
        pending += [bound[var] for var in new if var in bound]
    return found


def launch_runs(function: Node, sizes: Mapping[str, int]) -> tuple[Runs, set[Node]]:
    """The runs of a kernel's first statement, and the variables that must be counted exactly."""
    statements = list(ir.walk(function.body))
    axes = {str(each.node.thread_tag): each for each in filter(ir.is_launch, statements)}
    bound = {each.var: each.value for each in statements if isinstance(each, tirx.Bind)}
    bound |= _set_once(function.body)
    deciding = _deciding(function.body, bound)
    sides = [axes[tag] for tag in sorted(axes) if tag.startswith("threadIdx")]
    thread, threads = np.arange(math.prod(int(each.value) for each in sides)), {}
    active = np.ones((SAMPLES, len(thread)), bool)
    for each in sides:
        thread, threads[each.node.var] = divmod(thread, int(each.value))
    runs = Runs(sizes, threads, np.full(SAMPLES, 1 / SAMPLES), active, bound=bound)
    for tag in sorted(axes):
        if tag.startswith("blockIdx"):
            var = axes[tag].node.var
            runs = runs.repeated(var, tirx.const(0), axes[tag].value, var in deciding)
    return runs, deciding


def grid(function: Node, sizes: Mapping[str, int]) -> tuple[int | None, ...]:
    """The blocks along each axis. None where that depends on a size which was not given."""
    launches = filter(ir.is_launch, ir.walk(function.body))
    extents = {str(each.node.thread_tag): each.value for each in launches}
    runs = Runs(sizes, {}, np.ones(1), np.ones((1, 1), bool))

    def side(extent: Node) -> int | None:
        guesses: set[str] = set()
        blocks = int(runs.value(extent, guesses))
        return None if guesses else blocks

    return tuple(side(extents.get(f"blockIdx.{axis}", tirx.const(1))) for axis in "xyz")


def executed(statement: Node, runs: Runs, deciding: set[Node]) -> Iterator[tuple[Node, Node, Runs]]:
    """Each simple statement and each branch's test: its statement, itself, and when it runs."""
    if not len(runs.weights):
        return
    children = ir.children(statement)
    if not children:
        yield statement, statement, runs
    elif isinstance(statement, tirx.IfThenElse):
        yield statement, statement.condition, runs
        for child, holds in zip(children, (True, False), strict=False):
            yield from executed(child, runs.where(statement.condition, holds), deciding)
    else:
        if isinstance(statement, tirx.For):
            var, extent = statement.loop_var, statement.extent
            runs = runs.repeated(var, statement.min, extent, var in deciding)
            if ir.constant(extent):
                runs = replace(runs, unrolled=(*runs.unrolled, statement))
        elif isinstance(statement, tirx.While):
            runs = runs.repeated(None, tirx.const(0), tirx.const(ASSUMED_STEPS), False)
            runs = replace(runs, guesses=runs.guesses | {"data"})
        for child in children:
            yield from executed(child, runs, deciding)
