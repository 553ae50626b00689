"""Tell apart the causes that share a message, and find what the message leaves out.

A diagnosis takes what a pattern of `errors.json` matched. It returns the wording that fits, with
the user's names and numbers and the line to mend, or None if this is another mistake after all.
"""

import difflib
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping

from tilebook.adapter.pass_names import INSERTS_BARRIERS
from tilebook.core.arch import find_arch
from tilebook.core.model import Listing, Origin
from tilebook.core.trace import Declaration, Operation, Trace
from tilebook.report.findings.clues import Clue, line_at
from tilebook.report.findings.user_code import (
    appending_loop,
    buffer_alias,
    ended_launch,
    plain_function,
)

WARP, WARPGROUP = 32, 128
MMA_ROWS, WGMMA_ROWS = 16, 64
MMA_DEPTH_BITS = 256
TMA_ALIGNMENT_BITS = 128
FRAGMENT = "local.fragment"
ACCUMULATORS = {
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float32",
    "float64": "float64",
    "int8": "int32",
    "uint8": "int32",
}
_BRANCH = re.compile(r"\s*(?:el)?if\b\s*(.*?):?\s*$")


def _line_quoting(text: str, trace: Trace) -> Origin | None:
    """The first line that has `text` as a string, or as a keyword of `dict`."""
    text = re.escape(text)
    quoted = re.compile(rf"""[^#]*(?:["']{text}["']|\bdict\(.*\b{text}=)""")
    for file, source in enumerate(trace.explanation.sources):
        for number, line in enumerate(source.text.split("\n"), 1):
            if quoted.match(line):
                return file, number
    return None


def _origins_of(pattern: str, listing: Listing | None) -> list[Origin]:
    lines = zip(listing.text.split("\n"), listing.origins, strict=True) if listing else ()
    return [origin for line, origin in lines if origin and re.match(pattern, line.strip())]


def _enclosing(headers: Iterable[Origin], statement: Origin | None) -> Origin | None:
    """The last of these loops or branches that starts above a statement."""
    above = (
        each for each in headers if statement and each[0] == statement[0] and each <= statement
    )
    return max(above, default=None)


def _at(origin: Origin | None, trace: Trace) -> list[Operation]:
    return [each for each in trace.facts.operations if origin and each.origin == origin]


def _gemms(trace: Trace) -> list[Operation]:
    return [op for op in trace.facts.operations if "gemm" in op.name and len(op.operands) >= 3]


def _listed(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _shape(sizes: Iterable[int | str]) -> str:
    return " × ".join(map(str, sizes))


def plain_sm90(trace: Trace) -> Clue | None:
    """nvcc would refuse the kernel for the target that the file names, though not for --arch."""
    cuda = trace.explanation.cuda
    needs_the_a = cuda and re.search(r"tl::(?:wgmma_|warpgroup_reg_)", cuda.text)
    if trace.facts.latent.names_plain_sm90 and needs_the_a:
        return Clue("plain_sm90", {}, _line_quoting("sm_90", trace) or trace.kernel_origin)
    return None


def no_configurations(trace: Trace) -> Clue:
    file, last = trace.kernel_origin or (0, 0)
    above = ((file, number) for number in range(last, 0, -1))
    decorator = next((each for each in above if "autotune(" in line_at(each, trace)), None)
    return Clue("autotune_all_fail/empty", {}, decorator or trace.kernel_origin)


def _is_before_hopper(trace: Trace) -> bool:
    return find_arch(trace.explanation.arch).capability < (9, 0)


def _two_indices(clue: Clue, _: Trace) -> Clue:
    indices = {name: clue.values[name].removesuffix(",") for name in ("first", "second")}
    return clue.but(first=indices["first"], second=indices["second"])


def _related_fragments(origin: Origin | None, trace: Trace) -> list[Declaration]:
    """The fragments on a line, and those that share a statement with them, and so a layout."""
    groups = [{b for b in op.operands if b.scope == FRAGMENT} for op in trace.facts.operations]
    related = {b for op in _at(origin, trace) for b in op.operands if b.scope == FRAGMENT}
    for _ in groups:
        related = related.union(*(group for group in groups if group & related))
    fragments = [each for each in trace.facts.buffers if each.scope == FRAGMENT]
    return [each for each in fragments if each in related] or fragments


def _fits(sizes: list[int], threads: int) -> bool:
    """Whether a fragment, and each row of it, can be dealt out evenly."""
    counts = (math.prod(sizes), sizes[-1])
    return all(count % threads == 0 or threads % count == 0 for count in counts)


def _reduced_twice(clue: Clue, trace: Trace) -> Clue | None:
    """One fragment takes the results of reductions along different axes."""
    axes: dict[Declaration, int | None] = {}
    for op in (op for op in trace.facts.operations if op.name == "reduce" and op.operands):
        result = op.operands[-1]
        if result.scope == FRAGMENT and axes.setdefault(result, op.axis) != op.axis:
            names = {"buffer": result.name, "first": axes[result], "second": op.axis}
            return Clue(
                "reduce_two_axes", {k: str(v) for k, v in names.items()}, op.origin or clue.origin
            )
    return None


def _no_layout(clue: Clue, trace: Trace) -> Clue:
    if twice := _reduced_twice(clue, trace):
        return twice
    uneven = []
    for buffer in _related_fragments(clue.origin, trace):
        sizes = [size for size in buffer.shape if isinstance(size, int) and size > 0]
        is_static = sizes and len(sizes) == len(buffer.shape)
        if is_static and buffer.threads and not _fits(sizes, buffer.threads):
            uneven.append((sizes, buffer.threads, buffer))
    if not uneven:
        return clue.but("unlisted/no_layout")
    sizes, threads, buffer = max(uneven, key=lambda each: math.prod(each[0]))
    width = next(n for n in itertools.count(sizes[-1]) if _fits([*sizes[:-1], n], threads))
    return clue.but(
        "frag_odd_width/uneven",
        buffer.origin,
        buffer=buffer.name,
        shape=_shape(sizes),
        threads=threads,
        padded=_shape([*sizes[:-1], width]),
    )


def _layout_conflict(clue: Clue, trace: Trace) -> Clue | None:
    names = list(dict.fromkeys(filter(None, (clue.values["first"], clue.values.get("second")))))
    if twice := _reduced_twice(clue, trace):
        return twice
    gemms = _gemms(trace)
    case = "gemm_chain_layout" if len(gemms) > 1 else "unlisted"
    lefts = [op.operands[0] for op in gemms if op.operands[0].scope == FRAGMENT]
    left = next((each for each in lefts if each.name in names), None)
    results = [name for name in names if any(op.operands[2].name == name for op in gemms)]
    if left is None or not results:
        if len(names) == 2:
            return clue if len(gemms) > 1 else clue.but("unlisted/two_fragments")
        is_fragment = any(b.name in names and b.scope == FRAGMENT for b in trace.facts.buffers)
        return clue.but(f"{case}/one_fragment") if is_fragment else None
    rows, warps = left.shape[-2], (left.threads or WARP) // WARP
    fits = isinstance(rows, int) and rows % (MMA_ROWS * max(warps, 1)) == 0
    rule = "gemm_chain_layout/policy" if fits else "gemm_chain_layout/too_many_warps"
    return clue.but(rule, result=results[0], left=left.name, rows=rows, warps=warps)


def _parallel_extent(clue: Clue, trace: Trace) -> Clue:
    variable = re.escape(clue.values["variable"])
    loops = _origins_of(rf"for {variable}(?:_\d+)? in T\.parallel\(", trace.explanation.traced)
    return clue.but(origin=_enclosing(loops, clue.origin))


def _dynamic_fragment(clue: Clue, trace: Trace) -> Clue | None:
    named = clue.values.get("buffer")
    dynamic = [
        buffer
        for buffer in trace.facts.buffers
        if buffer.scope in (FRAGMENT, "local") and any(isinstance(n, str) for n in buffer.shape)
    ]
    related = _related_fragments(clue.origin, trace)
    dynamic = [b for b in dynamic if b.name == named] or [b for b in dynamic if b in related]
    if not dynamic:
        return None if named else clue  # the messages that name a buffer have other causes too
    buffer = dynamic[0]
    shape = _shape(buffer.shape)
    return clue.but("dyn_fragment_shape/named", buffer.origin, buffer=buffer.name, shape=shape)


def _truth_value(clue: Clue, trace: Trace) -> Clue:
    line = line_at(clue.origin, trace)
    if calls := list(dict.fromkeys(re.findall(r"(?<![\w.])(max|min)\(", line))):
        instead = _listed(f"T.{name}" for name in calls)
        return clue.but("python_builtin_max/extreme", function=calls[-1], instead=instead)
    if call := re.search(r"(?<![\w.])(any|all|bool|sorted)\(", line):
        return clue.but("python_builtin_max/builtin", function=call[1])
    # Inside a kernel or a macro these words are rewritten, so they fail only outside.
    word = re.search(r"\b(if|elif|while|and|or|not|assert)\b", line)
    if word and "in" not in line.split():
        return clue.but("python_builtin_max/plain_function", word=word[1])
    return clue


def _tile_operator(clue: Clue, trace: Trace) -> Clue:
    call = re.match(r"\s*([\w.]+)\(", line_at(clue.origin, trace))
    return clue.but(operator=call[1] if call else f"T.{clue.values['name']}")


def _nested_loop(clue: Clue, trace: Trace) -> Clue:
    """Find the loop that the checker refuses, in the traced IR."""
    traced = trace.explanation.traced
    lines = list(zip(traced.text.split("\n"), traced.origins, strict=True)) if traced else []
    depths = [len(line) - len(line.lstrip()) for line, _ in lines]
    around: list[int] = []  # the parallel loops that are open
    for number, (line, origin) in enumerate(lines):
        around = [each for each in around if depths[each] < depths[number]]
        is_parallel = " in T.parallel(" in line
        if clue.rule.endswith("pipelined"):
            is_refused = bool(re.match(r"\s*for .*(?:num_stages|tl_pipeline_)", line))
        else:
            after = next((depth for depth in depths[number + 1 :] if depth <= depths[number]), 0)
            is_whole_body = around[-1:] == [number - 1] and after < depths[number]
            is_refused = is_parallel and not is_whole_body
        if around and is_refused:
            return clue.but(origin=origin)
        around += [number] * is_parallel
    return clue


def _tuned_argument(clue: Clue, trace: Trace) -> Clue | None:
    is_tuned = any(note.kind == "first_configuration" for note in trace.facts.assumptions)
    origin = _line_quoting(clue.values["key"], trace)
    return clue.but(origin=origin) if is_tuned and origin else None


def _out_of_scope(clue: Clue, trace: Trace) -> Clue:
    if line := ended_launch(clue.values["name"], clue.origin, trace):
        return clue.but("unlisted/after_kernel", line=line)
    line = buffer_alias(clue.values["name"], clue.origin, trace)
    return clue.but("value_out_of_scope/buffer", line=line) if line else clue


def _short_list(clue: Clue, trace: Trace) -> Clue | None:
    for name in re.findall(r"\w+", line_at(clue.origin, trace)):
        if line := appending_loop(name, clue.origin, trace):
            return clue.but(name=name, line=line)
    return None


def _plain_helper(clue: Clue, trace: Trace) -> Clue | None:
    """Python itself raises these, at a statement that TileLang would have rewritten."""
    name = plain_function(clue.origin, trace)
    return clue.but(helper=name) if name else None


def _escaped_variable(clue: Clue, trace: Trace) -> Clue | None:
    """The message also comes of a dynamic size that no tensor's shape gives."""
    for name in re.findall(r"\w+", clue.values["variables"]):
        if _origins_of(rf"for (?:\w+, )*{name}(?:, \w+)* in ", trace.explanation.traced):
            return clue.but(variable=name)
    return None


def _pass_option(clue: Clue, trace: Trace) -> Clue:
    key = clue.values["key"]
    clue = clue.but(origin=_line_quoting(key, trace))
    options = trace.facts.pass_options
    bare = key.lower().removeprefix("tl").lstrip("._")
    close = [each for each in options if bare and each.endswith((f".{bare}", f".enable_{bare}"))]
    close += difflib.get_close_matches(key, options, 1, cutoff=0.8)
    return clue.but("unknown_pass_config/misspelt", close=close[0]) if close else clue


def _target_string(clue: Clue, trace: Trace) -> Clue:
    arch = re.search(r"-arch[= ](\w+)", clue.values["target"])
    origin = _line_quoting(clue.values["target"], trace)
    return clue.but(origin=origin, arch=arch[1] if arch else clue.values["arch"])


def _tile_size(clue: Clue, _: Trace) -> Clue:
    size, multiple = int(clue.values["size"]), int(clue.values["multiple"])
    units = "rows" if clue.values["axis"] == "M" else "columns"
    # The next multiple would do for one warp. A power of two also splits among several.
    return clue.but(units=units, padded=max(multiple, 1 << (size - 1).bit_length()))


def _warp_split(clue: Clue, _: Trace) -> Clue:
    m, n, rows, columns = (int(clue.values[name]) for name in ("m", "n", "rows", "columns"))
    # WGMMA takes four warps at a time. With fewer, T.gemm uses mma.sync, which takes any number.
    group = WARPGROUP // WARP if clue.values["wgmma"] else 1
    fitting = {
        down * across
        for down in range(1, m // rows + 1)
        for across in range(1, n // columns + 1)
        if m % (down * rows) == 0 and n % (across * columns) == 0
        if down % group == 0 or down * across % group != 0
    }
    nearest = min(fitting, key=lambda warps: (abs(warps - int(clue.values["warps"])), warps))
    rule = "gemm_warp_split/wgmma" if clue.values["wgmma"] else clue.rule
    rule = "gemm_warp_split/no_warp" if clue.values["warps"] == "0" else rule
    return clue.but(rule, threads=nearest * WARP)


def _uninitialized(clue: Clue, _: Trace) -> Clue:
    reports = re.findall(r"\] `(\w+)` is read[^\n]*(\s+T\.gemm accumulates)?", clue.values["list"])
    rule = clue.rule if all(is_gemm for _, is_gemm in reports) else "gemm_no_clear/other"
    return clue.but(rule, buffers=_listed(name for name, _ in reports), first=reports[0][0])


def _divergent_branch(clue: Clue, trace: Trace) -> Clue:
    """Find the user's branch. The message has its condition as the passes have rewritten it."""
    ran = itertools.takewhile(lambda run: run.name != INSERTS_BARRIERS, trace.explanation.passes)
    listings = filter(None, [trace.explanation.traced, *(run.after for run in ran)])
    branches = {
        (match[1], origin): None
        for listing in listings
        for line, origin in zip(listing.text.split("\n"), listing.origins, strict=True)
        if origin and (match := _BRANCH.match(line)) and _BRANCH.match(line_at(origin, trace))
    }
    alike = difflib.get_close_matches(clue.values["condition"], [text for text, _ in branches], 1)
    origin = next((origin for text, origin in branches if [text] == alike), None)
    written = _BRANCH.match(line_at(origin, trace))
    return clue.but(origin=origin, condition=written[1]) if written else clue


def _hopper_feature(clue: Clue, trace: Trace) -> Clue:
    barriers = (each.origin for each in trace.facts.buffers if each.scope.endswith("barrier"))
    return clue.but(origin=next(barriers, None)) if "barrier" in clue.values["feature"] else clue


def _tma(clue: Clue, trace: Trace) -> Clue:
    names = [clue.values["source"], clue.values["target"]]
    copies = [
        (op, {buffer.name: buffer for buffer in op.operands})
        for op in trace.facts.operations
        if op.name == "tma_copy" and set(names) <= {buffer.name for buffer in op.operands}
    ]
    if copies and not any(op.origin == clue.origin for op, _ in copies):
        clue = clue.but(origin=copies[0][0].origin)
    if _is_before_hopper(trace):
        return clue.but("barrier_on_ampere", feature="T.tma_copy")
    ends = sorted((copies[0][1][name] for name in names), key=lambda b: b.scope) if copies else []
    if [each.scope.partition(".")[0] for each in ends] != ["global", "shared"]:
        return clue
    tensor, tile = ends
    clue = clue.but(tensor=tensor.name, tile=tile.name)
    if tensor.dtype != tile.dtype:
        return clue.but("tma_row_stride/dtype", tensor_dtype=tensor.dtype, tile_dtype=tile.dtype)
    multiple = max(TMA_ALIGNMENT_BITS // tensor.element_bits, 1)
    strides = tensor.strides[:-1] or tensor.shape[1:][-1:]
    for rule, sizes in (("stride", reversed(strides)), ("width", tile.shape[-1:])):
        for size in sizes:
            if isinstance(size, int) and size % multiple:
                padded = math.ceil(size / multiple) * multiple
                in_bytes = f"{size * tensor.element_bits / 8:g}"
                return clue.but(f"tma_row_stride/{rule}", size=size, bytes=in_bytes, padded=padded)
    return clue


def _wgmma(clue: Clue, trace: Trace) -> Clue:
    if _is_before_hopper(trace):
        return clue.but("barrier_on_ampere", feature="T.wgmma_gemm")
    if trace.explanation.arch != "sm_90a":
        return clue.but("wgmma_fp8_layout/arch")
    gemm = next((op for op in _gemms(trace) if op.origin == clue.origin), None)
    if gemm is None:
        return clue
    a, b, c = gemm.operands[:3]
    clue = clue.but(a=a.name, b=b.name, dtype=a.dtype)
    depth = MMA_DEPTH_BITS // a.element_bits
    if not b.scope.startswith("shared"):
        return clue.but("wgmma_fp8_layout/scope")
    if int(clue.values["m"]) < WGMMA_ROWS:
        return clue.but("wgmma_fp8_layout/rows")
    if c.threads and c.threads % WARPGROUP:
        return clue.but("wgmma_fp8_layout/threads", threads=c.threads)
    if int(clue.values["k"]) % depth:
        return clue.but("wgmma_fp8_layout/depth", depth=depth)
    accumulators = ("int32",) if "int" in a.dtype else ("float16", "float32")
    same_family = a.element_bits == b.element_bits == 8 and ("int" in a.dtype) == ("int" in b.dtype)
    if same_family and c.dtype in accumulators:
        return clue.but("wgmma_fp8_layout/transpose")
    return clue


def _gemm_dtypes(clue: Clue, _: Trace) -> Clue:
    a, b = clue.values["a"], clue.values["b"]
    sums = ACCUMULATORS.get(a)
    return (
        clue.but("bf16_accumulator", sums=sums)
        if a == b and sums not in (None, clue.values["c"])
        else clue
    )


def _shifted_index(clue: Clue, trace: Trace) -> Clue:
    """An index that wraps round, in a statement that uses a fragment."""
    names = {b.name for op in _at(clue.origin, trace) for b in op.operands if b.scope == FRAGMENT}
    for name in sorted(names):
        if re.search(rf"\b{name}\[[^\]]*[+-][^\]]*%", line_at(clue.origin, trace)):
            return clue.but("frag_roll", buffer=name)
    traced = trace.explanation.traced
    for line, origin in zip(traced.text.split("\n"), traced.origins, strict=True) if traced else ():
        if names and re.search(r"[+-] [^%]*\) %", line) and _is_near_above(origin, clue.origin):
            return clue.but("frag_roll", buffer=min(names))
    return clue


def _is_near_above(origin: Origin | None, below: Origin | None) -> bool:
    return bool(origin and below and origin[0] == below[0] and 0 <= below[1] - origin[1] <= 2)


def _reduced_slice(clue: Clue, trace: Trace) -> Clue:
    has_slice = any(each.pattern == "reduce_slice" for each in trace.facts.mistakes)
    return clue if has_slice else clue.but("unlisted/reduction_layout")


def _large_literal(clue: Clue, trace: Trace) -> Clue:
    for tensor in trace.facts.buffers:
        sizes = [size for size in tensor.shape if isinstance(size, int)]
        is_vast = math.prod(sizes) >= 2**31 or len(sizes) < len(tensor.shape)
        if tensor.scope == "global" and is_vast and len(tensor.shape) > 1:
            return clue.but("index_const_overflow")
    return clue


def _negative_index(clue: Clue, trace: Trace) -> Clue:
    """With no blocks, every statement about a block's index can be proved."""
    is_empty = any("0" in launch.grid for launch in trace.explanation.launches)
    return clue.but("grid_zero", trace.kernel_origin) if is_empty else clue


def _unaligned_copy(clue: Clue, trace: Trace) -> Clue:
    rows = (b.shape[-1] for b in trace.facts.buffers if b.scope == "global" and b.shape)
    return clue if any(isinstance(n, str) for n in rows) else clue.but("unlisted/async_copy")


DIAGNOSES: Mapping[str, Callable[[Clue, Trace], Clue | None]] = {
    "frag_two_indices": _two_indices,
    "frag_odd_width": _no_layout,
    "gemm_chain_layout": _layout_conflict,
    "dyn_parallel_extent": _parallel_extent,
    "dyn_fragment_shape": _dynamic_fragment,
    "python_counter/list": _short_list,
    "helper_not_macro/store": _plain_helper,
    "helper_not_macro/loop": _plain_helper,
    "value_out_of_scope": _out_of_scope,
    "value_out_of_scope/escaped": _escaped_variable,
    "python_builtin_max": _truth_value,
    "tile_op_in_parallel": _tile_operator,
    "tile_op_in_parallel/parallel": _nested_loop,
    "tile_op_in_parallel/pipelined": _nested_loop,
    "autotune_all_fail/unused_key": _tuned_argument,
    "unknown_pass_config": _pass_option,
    "target_string": _target_string,
    "gemm_small_m": _tile_size,
    "gemm_warp_split": _warp_split,
    "gemm_no_clear": _uninitialized,
    "sync_hoisted": _divergent_branch,
    "sync_in_branch/inserted": _divergent_branch,
    "barrier_on_ampere": _hopper_feature,
    "tma_row_stride": _tma,
    "wgmma_fp8_layout": _wgmma,
    "reduce_slice": _reduced_slice,
    "dyn_alignment": _unaligned_copy,
    "unlisted/gemm_dtypes": _gemm_dtypes,
    "unlisted/irregular_index": _shifted_index,
    "unlisted/large_literal": _large_literal,
    "unlisted/negative_index": _negative_index,
}
