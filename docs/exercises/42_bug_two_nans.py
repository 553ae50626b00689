"""Find the bugs: a loss that is NaN on real data.

`Loss[m]` should be `-Weight[label] * LogP[m, label]`, where `label` is `Label[m]`. A row of padding
has the label -1, and its loss should be zero. A class that a row cannot have has a log-probability
of minus infinity, and is never its label. There are two bugs, and each fails one case.
"""

from _preflight import preflight

preflight(__name__, __file__, __doc__)

import tilelang
import tilelang.language as T
import torch

from tilebook.exercises import Cases, Exercise


@tilelang.jit
def weighted_loss(M: int = 32, classes: int = 64, rows: int = 16) -> T.PrimFunc:
    @T.prim_func
    def weighted_loss(
        LogP: T.Tensor((M, classes), "float32"),
        Label: T.Tensor((M,), "int32"),
        Weight: T.Tensor((classes,), "float32"),
        Loss: T.Tensor((M,), "float32"),
    ):
        with T.Kernel(M // rows, threads=64) as block:
            weight = T.alloc_shared((classes,), "float32")
            x = T.alloc_fragment((rows, classes), "float32")
            picked = T.alloc_fragment((rows,), "float32")
            m0 = block * rows
            T.copy(Weight, weight)
            T.copy(LogP[m0, 0], x)
            for i, j in T.Parallel(rows, classes):
                x[i, j] *= T.cast(j == Label[m0 + i], "float32")
            T.reduce_sum(x, picked, dim=1)
            for i in T.Parallel(rows):
                label = Label[m0 + i]
                Loss[m0 + i] = -weight[label] * picked[i]

    return weighted_loss


def reference(log_p: torch.Tensor, label: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.nll_loss(
        log_p, label.long(), weight, ignore_index=-1, reduction="none"
    )


def cases(M: int, classes: int) -> Cases:
    log_p, weight = torch.randn(M, classes).log_softmax(dim=1), torch.rand(classes) + 0.5
    label = torch.randint(classes - 1, (M,), dtype=torch.int32)
    label[0] = 0
    padded, ruled_out = label.clone(), log_p.clone()
    padded[-5:], ruled_out[:3, -1] = -1, -torch.inf
    return {
        "ordinary rows": (log_p, label, weight),
        "some rows are padding": (log_p, padded, weight),
        "a class is ruled out": (ruled_out, label, weight),
    }


exercise = Exercise(weighted_loss, reference, cases, tile=["rows"])

if __name__ == "__main__":
    raise SystemExit(exercise.main())
