"""Losses for PyTorch, which work with autograd, `torch.compile` and any device."""

import copy
import itertools
import weakref
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _arrays, _core
from ._problems import Problem


def _require_same_shape(input: Tensor, target: Tensor) -> None:
    if not isinstance(input, Tensor) or not isinstance(target, Tensor):
        raise TypeError("the predictions and the labels must be tensors")
    if not input.is_floating_point():
        raise TypeError(f"the predictions must be floating point, not {input.dtype}")
    if input.shape != target.shape:
        raise ValueError(
            f"the predictions have the shape {tuple(input.shape)} and the labels "
            f"{tuple(target.shape)}; they must be equal, as broadcasting would compare every pair"
        )


def _reduction(name: str, *allowed: str) -> str:
    if name not in allowed:
        raise ValueError(f"reduction must be one of {allowed}, not {name!r}")
    return name


class _Fused(torch.autograd.Function):
    """The C++ kernel, which gives the loss and its gradient in one pass."""

    @staticmethod
    def forward(
        ctx: Any, input: Tensor, target: Tensor, module: "PLLFLoss", reduction: str
    ) -> Tensor:
        predictions, labels = (
            input.detach().contiguous().numpy(),
            target.detach().contiguous().numpy(),
        )
        gradient = torch.empty(input.shape, dtype=input.dtype)
        each = torch.empty_like(gradient) if reduction == "none" else None
        values = None if each is None else each.numpy()
        total = _core.evaluate(
            module.losses, predictions, labels, values, gradient.numpy(), module.skip_missing
        )
        ctx.save_for_backward(gradient)
        ctx.share = 1 / input.numel() if reduction == "mean" else 1
        return torch.scalar_tensor(total * ctx.share, dtype=input.dtype) if each is None else each

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        gradient = ctx.saved_tensors[0] * (outer if ctx.share == 1 else outer * ctx.share)
        return gradient, -gradient if ctx.needs_input_grad[1] else None, None, None


class PLLFLoss(torch.nn.Module):
    """Like `torch.nn.L1Loss`, for a loss or one for each index of the last dimension.

    With `skip_missing` a NaN label is left out; otherwise it makes the loss NaN.
    """

    def __init__(
        self, loss: _arrays.Losses, reduction: str = "mean", skip_missing: bool = False
    ) -> None:
        super().__init__()
        self.losses = tuple(_arrays.loss_list(loss))
        self.reduction, self.skip_missing = reduction, skip_missing

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "losses":
            value = tuple(_arrays.loss_list(value))
            # Plain numbers and not buffers, which `.half()` would round.
            self._tables = [(one.breakpoints, one.slopes, one.intercepts) for one in value]
        elif name == "reduction":
            value = _reduction(value, "none", "mean", "sum")
        super().__setattr__(name, value)

    def forward(self, input: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        """`weight` has one number for each index of the first dimension."""
        _require_same_shape(input, target)
        count = len(self._tables)
        if count > 1 and input.shape[-1:] != (count,):
            raise ValueError(f"there are {count} losses for the shape {tuple(input.shape)}")
        result = torch.promote_types(input.dtype, target.dtype)
        working = torch.promote_types(result, torch.float32)
        input, target = input.to(working), target.to(working)
        if weight is None and not self.skip_missing:
            return self._losses(input, target, self.reduction).to(result)

        counted = torch.ones_like(target)
        if weight is not None:
            if weight.shape != input.shape[:1] or weight.dim() != 1:
                raise ValueError(f"the weights are {tuple(weight.shape)}; give one for each row")
            counted = counted * weight.reshape(-1, *[1] * (input.dim() - 1))
        if self.skip_missing:
            counted = torch.where(target.isnan(), 0, counted)
        each = counted * self._losses(input, target, "none")
        if self.reduction == "mean":
            each = each / torch.where(counted.sum() == 0, 1, counted.sum())
        return (each if self.reduction == "none" else each.sum()).to(result)

    def extra_repr(self) -> str:
        return ", ".join(map(repr, self.losses))

    def _losses(self, input: Tensor, target: Tensor, reduction: str) -> Tensor:
        traced = torch.compiler.is_compiling() or torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        if (
            not traced
            and input.is_cpu
            and input.numel()
            and not torch._C._are_functorch_transforms_active()
        ):
            return _Fused.apply(input, target, self, reduction)  # type: ignore[no-any-return, no-untyped-call]
        residual = target - input
        if len(self._tables) == 1:
            each = _composed(residual, *self._tables[0])
        else:
            pairs = zip(residual.unbind(-1), self._tables, strict=True)
            each = torch.stack([_composed(column, *table) for column, table in pairs], -1)
        if self.skip_missing:
            each = torch.where(target.isnan(), 0, each)
        return each if reduction == "none" else each.sum() if reduction == "sum" else each.mean()


def _composed(residual: Tensor, *tables: list[float]) -> Tensor:
    """From PyTorch's own operators, which stay on the device and which a compiler can fuse."""
    breakpoints, slopes, intercepts = (
        torch.tensor(table, dtype=residual.dtype, device=residual.device) for table in tables
    )
    flat = residual.reshape(-1)
    interval = torch.bucketize(flat.detach().contiguous(), breakpoints)
    slope = torch.where(flat.abs() > 0, slopes.gather(0, interval), 0)
    return (slope * flat + intercepts.gather(0, interval)).view_as(residual)


def _chosen_rows(rows: Tensor | None, known: Any, decisions: int) -> list[int]:
    """Positions in `known`, or none for all of its rows."""
    if rows is None:
        return []
    if known is None:
        raise ValueError("`rows` chooses among the rows of `known`; give the module that frame")
    # PyTorch's own indexing reads bytes as a mask, though they may be meant as numbers.
    if rows.is_floating_point() or rows.is_complex() or rows.dtype == torch.uint8:
        raise TypeError(f"`rows` is {rows.dtype}; give positions as int64, or a mask as bool")
    if rows.dim() != 1:
        raise ValueError(f"`rows` has the shape {tuple(rows.shape)}; give it one dimension")
    if rows.dtype == torch.bool:
        if len(rows) != len(known):
            raise ValueError(f"the mask has {len(rows)} entries for {len(known)} rows of `known`")
        rows = rows.nonzero()[:, 0]
    chosen: list[int] = rows.tolist()
    if len(chosen) != decisions:
        raise ValueError(f"`rows` chooses {len(chosen)} rows for {decisions} decisions")
    if outside := [row for row in chosen if not 0 <= row < len(known)]:
        raise ValueError(f"there is no row {outside[0]} among the {len(known)} of `known`")
    return chosen


class _Posed:
    """A solver with a copy of what it was made from, since a frame can change in place."""

    def __init__(self, problem: Problem, known: Any, values: _arrays.Doubles) -> None:
        self.solver = problem._solver(values, known)
        self.problem, self.known = problem, copy.deepcopy(known)
        if known is None:
            return
        try:
            problem._solver(values, None)
        except _core.Error:
            return
        raise ValueError(f"{problem!r} names no column of `known`; name one, or leave it out")

    def serves(self, problem: Problem, known: Any, rows: list[int]) -> bool:
        if problem is not self.problem or type(known) is not type(self.known):
            return False
        if known is None or known.shape != self.known.shape:
            return known is None
        now, then = known, self.known
        if rows:  # Only these, so that a step costs no more with a longer frame.
            now, then = (t.take(rows) if hasattr(t, "take") else t[rows] for t in (now, then))
        return bool(now.equals(then))


# An operator takes only tensors and numbers, so it finds its module by a number.
_modules: weakref.WeakValueDictionary[int, "SPOPlusLoss"] = weakref.WeakValueDictionary()
_numbers = itertools.count()


@torch.library.custom_op("pllf_python::spo_plus", mutates_args=())
def _spo_plus(
    input: Tensor, target: Tensor, rows: Tensor | None, key: int
) -> tuple[Tensor, Tensor]:
    predicted, true = (t.to("cpu", torch.float64).contiguous().numpy() for t in (input, target))
    gradient = np.empty_like(predicted)
    module = _modules[key]
    chosen = _chosen_rows(rows, module.known, len(true))
    total = module._solver(true, chosen).spo_plus(predicted, true, chosen, gradient)
    return input.new_tensor(total), torch.from_numpy(gradient).to(input)


@_spo_plus.register_fake
def _(input: Tensor, target: Tensor, rows: Tensor | None, key: int) -> tuple[Tensor, Tensor]:
    return input.new_empty(()), input.new_empty(input.shape)


class SPOPlusLoss(torch.nn.Module):
    """Elmachtoub and Grigas's SPO+ of predicted against true values, both [decisions, items].

    The problem is solved on the processor. If it names columns, `known` is a data frame that has
    them, and each call gives its `rows` of that: their positions, or a mask.
    """

    def __init__(self, problem: Problem, reduction: str = "mean", known: Any = None) -> None:
        super().__init__()
        self.problem, self.reduction, self.known = problem, reduction, known
        self._register()

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "problem" and not isinstance(value, Problem):
            raise TypeError(f"expected a problem such as pllf.Choice(), not {value!r}")
        if name == "known" and not (value is None or _arrays.is_frame(value)):
            raise TypeError(f"known must be a data frame, not {type(value).__name__}")
        if name == "reduction":
            value = _reduction(value, "mean", "sum")
        super().__setattr__(name, value)

    def forward(self, input: Tensor, target: Tensor, rows: Tensor | None = None) -> Tensor:
        _require_same_shape(input, target)
        if input.dim() != 2:
            raise ValueError(f"the values must be [decisions, items], not {tuple(input.shape)}")
        rows = None if rows is None else torch.as_tensor(rows)
        values = input.to(torch.promote_types(input.dtype, torch.float32))
        total, gradient = _spo_plus(values.detach(), target.detach(), rows, self._key)
        loss: Tensor = total + ((values - values.detach()) * gradient).sum()  # That term is 0.
        if target.requires_grad:  # The loss depends on 2 * input - target.
            loss = loss - ((target - target.detach()).nan_to_num() * gradient).sum() / 2
        return (loss / len(input) if self.reduction == "mean" else loss).to(input.dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_solvers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._register()

    def _register(self) -> None:
        self._solvers: dict[int, _Posed] = {}
        self._key = next(_numbers)
        _modules[self._key] = self

    def _solver(self, values: _arrays.Doubles, rows: list[int]) -> _core.Solver:
        posed = self._solvers.get(values.shape[1])
        if posed is None or not posed.serves(self.problem, self.known, rows):
            posed = self._solvers[values.shape[1]] = _Posed(self.problem, self.known, values)
        return posed.solver
