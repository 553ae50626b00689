"""Try a statement on a sample of the iterations, blocks, threads and sizes that reach it."""

from contextlib import suppress

import numpy as np

from tilebook.adapter import ir
from tilebook.adapter.ir import Node, callee, tirx
from tilebook.analysis.evaluate import NotAnIndex, Values, evaluate
from tilebook.analysis.mistakes.guards import checked_for_divisibility
from tilebook.analysis.mistakes.subject import Place, Subject

COUNT = 512
ROUND_SIZE = 1 << 16
DYNAMIC_SIZES = (5, 37, 1009, ROUND_SIZE)


def _only_loads(place: Place) -> bool:
    """Whether a statement writes what a tensor holds, or the zero that a variable starts with."""
    if place.operator == "copy":
        return bool(place.accesses[0].buffer.scope() == "global")
    value = place.statement.value
    is_load = isinstance(value, tirx.BufferLoad) and value.buffer.scope() == "global"
    return is_load or ir.constant(value) == 0


class Trials:
    """Each value has one entry for each trial. Evaluation may raise NotAnIndex.

    With `data`, every integer that comes from a tensor is taken to have that value.
    """

    def __init__(
        self, subject: Subject, place: Place, count: int = COUNT, data: int | None = None
    ) -> None:
        self._subject, self._place, self._data = subject, place, data
        self.count = count
        self._chance = np.random.default_rng(0)
        self._values: dict[Node, Values] = {}
        self._entered = np.ones(self.count, bool)  # false where a loop has no iterations
        self.size = self._chance.choice(DYNAMIC_SIZES, self.count)  # of every dynamic axis
        self._ranges = {loop.loop_var: (loop.min, loop.extent, loop.step) for loop in place.loops}
        self.thread: Node | None = None  # threadIdx.x, once the launch is explicit
        for launch in filter(ir.is_launch, place.around):
            self._ranges[launch.node.var] = (None, launch.value, None)
            if launch.node.thread_tag == "threadIdx.x":
                self.thread = launch.node.var

    def __call__(self, expression: Node) -> Values:
        return np.broadcast_to(evaluate(expression, self._value_of, other=self._load), self.count)

    def given(self, expression: Node, values: dict[Node, Values]) -> Values:
        """With some variables set otherwise, to whatever broadcasts against the trials."""

        def value_of(var: Node) -> Values:
            if var in values:
                return values[var]
            if var in self._subject.bound and self._subject.variables(var) & values.keys():
                return evaluate(self._subject.bound[var], value_of, other=self._load)
            return self._value_of(var)

        return evaluate(expression, value_of, other=self._load) * np.ones(self.count, np.int64)

    def _load(self, node: Node, _: object = None) -> Values:
        if self._data is None or not isinstance(node, tirx.BufferLoad) or "float" in node.dtype:
            raise NotAnIndex(type(node).__name__)
        if node.buffer.scope() != "global":
            writers = (place for place, at in self._subject.accesses(node.buffer) if at.writes)
            if not all(map(_only_loads, writers)):
                raise NotAnIndex("a value that the kernel computes")
        return np.int64(self._data)

    def below(self, extent: Values) -> Values:
        """Numbers from 0 up to `extent`. Mistakes show at the edges, so those come most often."""
        last = np.maximum(np.broadcast_to(extent, self.count), 1) - 1
        choices = (0, np.minimum(last, 1), last, last, self._chance.integers(0, last + 1))
        return np.choose(self._chance.integers(0, len(choices), self.count), choices)

    def _threads(self, axis: int) -> int:
        for block in self._place.around:
            if isinstance(block, tirx.SBlock) and "tl.launch_threads" in block.annotations:
                return ir.constant(block.annotations["tl.launch_threads"][axis]) or 1
        raise NotAnIndex("the number of threads is not known")

    def _choose(self, var: Node) -> Values:
        if var in self._ranges:
            start, extent, step = self._ranges[var]
            if step is not None and ir.constant(step) != 1:
                raise NotAnIndex("a loop with a step")
            self._entered = (self(extent) > 0) & self._entered
            return self.below(self(extent)) + (0 if start is None else self(start))
        if (value := self._subject.bound.get(var)) is not None:
            is_thread = callee(value) == "launch_thread_idx"
            return self.below(self._threads(value.args[0].value)) if is_thread else self(value)
        if var in self._subject.sizes:
            files = self._subject.sources.files
            is_round = any(var.name in checked_for_divisibility(file.text) for file in files)
            return ROUND_SIZE if is_round else self.size
        raise NotAnIndex("a value that is known only at launch")

    def _value_of(self, var: Node) -> Values:
        if var not in self._values:
            self._values[var] = self._choose(var)
        return self._values[var]

    def reached(self, *, surely: bool) -> Values:
        """The trials in which the statement runs. Ask after evaluating all else.

        A condition that depends on data is taken to hold, unless `surely` is true.
        """
        holds = np.ones(self.count, bool)
        for condition in self._place.conditions if surely else ():
            holds &= self(condition).astype(bool)
        for condition in (*(() if surely else self._place.conditions), *self._subject.promises):
            with suppress(NotAnIndex):
                holds &= self(condition).astype(bool)
        return holds & self._entered

    def values(self, expression: Node) -> set[int]:
        """Some of the values that an index takes."""
        return set(self(expression)[self.reached(surely=False)].tolist())
