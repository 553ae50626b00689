"""Findings about silent mistakes: the kernel compiles, and computes the wrong thing."""

from collections.abc import Iterator
from typing import NamedTuple

from tilebook.core.model import Finding, Severity
from tilebook.core.trace import Trace
from tilebook.report.catalogue import entry_link
from tilebook.report.findings.scheduling import RACE_EVIDENCE


class Wording(NamedTuple):
    case: str  # its entry in the error catalogue
    message: str
    advice: str
    severity: Severity = "warning"


_TAIL = (
    "The load on line {line} reaches past the end of an axis of `{tensor}` whose size is {size}, "
    "and what lies beyond is read as zero. "
)
_MASK = "Before this line, use T.if_then_else to set the elements of `{tile}` past the end to "
_DROPPED = "This {operation} is not in the kernel. It only returns an expression, and "
_BLOCKS = " Blocks run in no fixed order, and none waits for another, so this is a race."
_EMPTY_ROW = (
    " `{maximum}` is then minus infinity too, and this line takes one infinity from the other, "
    "which gives NaN."
)
_FLOOR = (
    "Give the maximum a finite floor, as with T.max(…, -1e30) or by starting it there, and guard "
    "the division by the row's sum, which is then zero."
)

# By the pattern that `tilebook.analysis.mistakes` names. The fields are that mistake's names.
WORDINGS = {
    "frag_serial_read": Wording(
        "frag_serial_read",
        "The fragment `{fragment}` is indexed outside a T.Parallel loop. Each thread holds only "
        "part of it, and uses that part whatever the index.",
        "Use T.Parallel, or a tile operation such as T.reduce_sum. To visit the elements in "
        "order, T.copy `{fragment}` to shared memory first.",
    ),
    "frag_short_loop": Wording(
        "frag_short_loop",
        "This loop covers only part of the fragment `{fragment}`, and the compiler took the "
        "fragment's layout from it. Only {kept} of its {size} elements exist, and every other use "
        "of it is cut down to those.",
        "Loop over the whole of `{fragment}`, and test the index inside the loop.",
    ),
    "tail_max": Wording(
        "tail_zero_max",
        _TAIL + "That padding takes part in this maximum of `{tile}`, and wins when the real "
        "values are all smaller.",
        _MASK + "-T.infinity(dtype).",
    ),
    "tail_min": Wording(
        "tail_zero_max",
        _TAIL + "That padding takes part in this minimum of `{tile}`, and wins when the real "
        "values are all larger.",
        _MASK + "T.infinity(dtype).",
    ),
    "tail_sum": Wording(
        "tail_zero_max",
        _TAIL + "Arithmetic has since made that padding something other than zero, and this sum "
        "of `{tile}` adds it in.",
        _MASK + "0.",
    ),
    "copy_corner_axes": Wording(
        "copy_corner_axes",
        "The tile `{tile}` is laid over {extent} elements of axis {spanned} of `{tensor}`, and "
        "only one of axis {meant}, though the indices suggest the reverse. Given only a corner, a "
        "copy spans the tensor's last axes.",
        "Name the axes with slices: `start : start + {extent}` on axis {meant} of `{tensor}`, and "
        "a single index on axis {spanned}.",
    ),
    "copy_two_corners": Wording(
        "copy_two_corners",
        "This copies a single element of `{source}` to `{target}`. Both arguments are corners, so "
        "neither gives the copy an extent.",
        "Give one side as a slice or as a whole buffer. If one element is meant, write an "
        "assignment.",
    ),
    "const_in_if": Wording(
        "const_in_if",
        "`{name}` is a Python value, assigned under an `if` that the GPU decides. Python runs "
        "every branch while it traces the kernel, so line {line} gets this value whatever the "
        "condition.",
        "Choose the value with T.if_then_else, or keep it in a variable made by T.alloc_var "
        "before the `if`.",
    ),
    "python_counter": Wording(
        "python_counter",
        "`{name}` is a Python value, updated in the loop on line {line}, which the GPU runs. "
        "Python traces the body once, so the update never reaches the next iteration.",
        "Compute it from the loop's variable, or keep it in a variable made by T.alloc_var "
        "before the loop. Or loop over a tuple, as in `for k in (0, 1, 2)`, which Python runs.",
    ),
    "helper_not_macro": Wording(
        "helper_not_macro",
        _DROPPED + "`{helper}` is a plain Python function, which throws that away.",
        "Decorate `{helper}` with @T.macro.",
    ),
    "value_dropped": Wording(
        "helper_not_macro",
        _DROPPED + "nothing makes a statement of that.",
        "Write it as a statement of its own, in the kernel or in a function under @T.macro.",
    ),
    "shared_annotation": Wording(
        "shared_annotation",
        "The parameters {parameters} are annotated with one T.Tensor object. That is a buffer and "
        "not a type, so the kernel takes them all for the same tensor.",
        "Call T.Tensor(...) once for each parameter.",
    ),
    "parallel_count": Wording(
        "parallel_race",
        "Several iterations of a T.Parallel loop update one element of `{buffer}`. They run at "
        "once, so updates are lost.",
        "Use T.atomic_add, or store each iteration's term in a fragment and T.reduce_sum that.",
    ),
    "private_total": Wording(
        "parallel_race",
        "Each thread has its own `{variable}`, and runs only some iterations of this T.Parallel "
        "loop. What is stored afterwards is one thread's share, and not the result of them all.",
        "Store each iteration's term in a fragment and reduce that, as with T.reduce_sum.",
    ),
    "pipe_manual_prefetch": Wording(
        "pipe_manual_prefetch",
        "This loads `{tile}` for a later iteration of a T.Pipelined loop. The compiler made the "
        "load asynchronous, as if it were for this one, so line {line} may read the wrong data.",
        "Load `{tile}` and then use it, in the same iteration, and leave the overlap to "
        "num_stages. To prefetch by hand, use T.serial.",
    ),
    "pipe_reused_buffer": Wording(
        "pipe_reused_buffer",
        "This loads `{tile}` a second time in one step of a T.Pipelined loop. The load starts "
        "early, so it may overwrite what line {line} loaded before that has been read.",
        "Give this load a buffer of its own, or use T.serial.",
    ),
    "dyn_rows": Wording(
        "dyn_alignment",
        "TMA copies `{tensor}`, whose row length, {size}, is known only at run time. A call will "
        "fail unless that is a multiple of {multiple}, which makes 16 bytes.",
        'If it always is, declare it as a multiple, such as `T.dynamic("n") * {multiple}`. To '
        "accept any length, pass `disable_tma=True` to T.copy.",
        "note",
    ),
    "reduce_slice": Wording(
        "reduce_slice",
        "This reduction is given a slice of `{buffer}`, and ignores it: in registers it always "
        "works on the whole buffer, all {shape} elements.",
        "Keep the part in a fragment of its own, or take the slice from a buffer in shared memory.",
    ),
    "atomic_whole_buffer": Wording(
        "atomic_whole_buffer",
        "T.{operator} is given a whole buffer or a slice of `{buffer}`, so it is a tile operation "
        "on one element, which only thread 0 carries out. The other threads' terms are lost.",
        "Name the element, as in `T.{operator}({element}, …)`, and each thread makes its own call.",
    ),
    "block_adds": Wording(
        "split_clear_race",
        "Block {one} overwrites `{tensor}[{element}]` here, and block {another} updates it "
        "atomically on line {line}." + _BLOCKS + " What other blocks have added can be wiped out.",
        "Set `{tensor}` before the launch, in PyTorch or in a T.Kernel of its own, and let every "
        "block use only atomics on it.",
    ),
    "blocks_update": Wording(
        "split_clear_race",
        "Block {one} writes `{tensor}[{element}]` on this line, and block {another} reads it on "
        "the same line." + _BLOCKS,
        "To add up what the blocks computed, use T.atomic_add on a tensor that was zeroed before "
        "the launch. Otherwise write the result to another tensor.",
    ),
    "blocks_scatter": Wording(
        "split_clear_race",
        "Each block updates `{tensor}` at an index that it looks up. If two blocks get the same "
        "index, they race, and one update is lost.",
        "If an index can repeat, add with T.atomic_add.",
    ),
    "block_reads": Wording(
        "split_clear_race",
        "Block {one} writes `{tensor}[{element}]` here, and block {another} reads it on line "
        "{line}." + _BLOCKS,
        "If the read needs the new value, move it to a second T.Kernel, which starts when every "
        "block of this one has finished. If it needs the old one, write to another tensor. To add "
        "up what the blocks computed, use T.atomic_add.",
    ),
    "block_stores": Wording(
        "split_clear_race",
        "Block {one} writes `{tensor}[{element}]` here, and block {another} writes it too, on "
        "line {line}." + _BLOCKS + " Only the last store survives.",
        "Check that the index uses every axis of the grid. If the blocks hold parts of a sum, use "
        "T.atomic_add on a tensor that was zeroed before the launch.",
    ),
    "empty_row": Wording(
        "attention_empty_row",
        "For some row, the mask on line {line} sets all of `{tile}` to minus infinity before the "
        "row has seen any score." + _EMPTY_ROW,
        _FLOOR,
    ),
    "empty_row_from_data": Wording(
        "attention_empty_row",
        "The mask on line {line} comes from data, and may set a whole row of `{tile}` to minus "
        "infinity, as for a query with no keys." + _EMPTY_ROW,
        _FLOOR,
    ),
    "zero_times_padding": Wording(
        "bwd_padding_nan",
        "This masks the positions past a length by multiplying them by zero. If the padding of "
        "{tensors} was never written it may hold NaN or infinity, and zero times either is NaN.",
        "Choose with T.if_then_else(condition, value, 0) instead of multiplying.",
    ),
    "zero_times_infinity": Wording(
        "bwd_padding_nan",
        "This multiplies infinity by a mask. Wherever the mask is zero, the product is NaN.",
        "Choose with T.if_then_else instead of multiplying.",
    ),
    "wrapped_constant": Wording(
        "index_const_overflow",
        "The constant part of this offset into `{tensor}` is {meant} elements. TileLang multiplies "
        "constant indices out in 32 bits, where that overflows and wraps round to {got}.",
        "Make the index something that is known only at run time: pass it as a T.int32 parameter, "
        "or compute it from a T.dynamic size. A cast to int64 does not help. The first and last "
        "steps of a T.Pipelined loop have constant indices too, so use T.serial there.",
    ),
    "narrow_offset": Wording(
        "index_const_overflow",
        "This computes an offset into `{tensor}` in a 32-bit variable, and the axis has {size} "
        "elements. Past 2**31 the product overflows and wraps round, before the index is widened.",
        "Cast a factor to int64 before you multiply, and keep the result in an int64.",
    ),
    "invented_lengths": Wording(
        "autotune_random_lengths",
        "How much work this does depends on the integers in `{tensor}`. The autotuner is given no "
        "real inputs, so it makes up small random numbers, and times almost no work.",
        "Call the tuned function inside `with set_autotune_inputs(...)`, or pass `supply_prog`, "
        "with lengths like those that you will run with.",
    ),
    "strided_view": Wording(
        "strided_cache_view",
        "This call passes a view with the strides {strides} for `{parameter}`, which is declared "
        "with {declared}. T.Tensor means contiguous, so the launch will refuse it.",
        "Declare `{parameter}` as a T.StridedTensor with the view's strides, which may be "
        "T.dynamic. Or pass `.contiguous()`, which copies it.",
        "error",
    ),
    "wgmma_early_write": Wording(
        "wgmma_no_wait",
        "This overwrites `{buffer}` while a T.wgmma_gemm may still be reading it. Unlike T.gemm, "
        "that returns before it has finished.",
        "Call T.wait_wgmma(0) before this line.",
    ),
    "wgmma_early_read": Wording(
        "wgmma_no_wait",
        "This reads `{buffer}` with no wait for the T.wgmma_gemm that writes it. Unlike T.gemm, "
        "that returns before it has finished, so the result is right only if ptxas adds a wait.",
        "Call T.wait_wgmma(0) before this line.",
    ),
}


def silent_mistakes(trace: Trace) -> Iterator[Finding]:
    raced = {race.origin for race in trace.facts.races}
    for mistake in trace.facts.mistakes:
        origin = mistake.origin or trace.kernel_origin
        if mistake.pattern == "check_failed":
            yield Finding(
                "check-failed",
                "note",
                origin,
                "The search for {check} failed on this kernel ({error}).".format(**mistake.names),
                "The fault is in `tilebook explain`, and not in the kernel. A silent mistake may "
                "have gone unreported.",
            )
            continue
        if mistake.pattern in RACE_EVIDENCE:
            continue
        case, message, advice, severity = WORDINGS[mistake.pattern]
        kind = "race" if case == "parallel_race" else case.replace("_", "-")
        if kind != "race" or origin not in raced:
            message, advice = (text.format(**mistake.names) for text in (message, advice))
            yield Finding(kind, severity, origin, message, advice, entry_link(case))
