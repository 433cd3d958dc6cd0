"""Losses for PyTorch, which work with autograd, `torch.compile` and any device."""

import copy
from typing import Any

import torch
from torch import Tensor

from . import _arrays, _core, _losses
from ._losses import AnyLoss, BoundLoss, DecisionLoss
from ._problems import Problem, as_problem
from ._torch_bridge import Bridged, chosen_rows
from ._torch_regressor import Regressor

__all__ = ["PLLFLoss", "Regressor", "SPOPlusLoss"]


def _require_same_shape(input: Tensor, target: Tensor | None) -> Tensor:
    if not isinstance(input, Tensor) or not isinstance(target, Tensor):
        raise TypeError("the predictions and the labels must be tensors")
    if not input.is_floating_point():
        raise TypeError(f"the predictions must be floating point, not {input.dtype}")
    if input.shape != target.shape:
        raise ValueError(
            f"the predictions have the shape {tuple(input.shape)} and the labels "
            f"{tuple(target.shape)}; they must be equal, as broadcasting would compare every pair"
        )
    return target


def _require_decisions(input: Tensor, target: Tensor) -> None:
    if input.dim() != 2:
        raise ValueError(f"the values must be [decisions, items], not {tuple(target.shape)}")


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
        gradient = torch.empty(input.shape, dtype=input.dtype, device="cpu")
        each = torch.empty_like(gradient) if reduction == "none" else None
        values = None if each is None else each.numpy()
        total = _core.evaluate(
            module.losses, predictions, labels, values, gradient.numpy(), module.skip_missing
        )
        ctx.save_for_backward(gradient, input)
        ctx.save_for_forward(gradient)
        ctx.share = 1 / input.numel() if reduction == "mean" else 1
        ctx.each = each is not None
        return input.new_full((), total * ctx.share) if each is None else each

    @staticmethod
    def jvp(ctx: Any, input: Tensor | None, target: Tensor | None, *_: None) -> Tensor:
        move = (0 if input is None else input) - (0 if target is None else target)
        change: Tensor = ctx.saved_tensors[0] * move
        return change if ctx.each else change.sum() * ctx.share

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        slope, input = ctx.saved_tensors
        if torch.is_grad_enabled():  # A second derivative is wanted, and it is 0.
            slope = slope + 0 * input.nan_to_num()
        gradient = slope * (outer if ctx.share == 1 else outer * ctx.share)
        return gradient, -gradient if ctx.needs_input_grad[1] else None, None, None


class PLLFLoss(Bridged):
    """Like `torch.nn.L1Loss`, for any loss of pllf.

    A piecewise loss, or one for each index of the last dimension, takes any shape. With
    `skip_missing` it leaves out a NaN label, which otherwise makes it NaN. A `DecisionLoss` takes
    [decisions, items], and a bound loss any of its rows; both leave out missing labels.
    """

    def __init__(self, loss: AnyLoss, reduction: str = "mean", skip_missing: bool = False) -> None:
        super().__init__()
        self.losses: Any = loss
        self.reduction, self.skip_missing = reduction, skip_missing

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "losses":
            value = _losses.normal(value)
            value = tuple(value) if isinstance(value, list) else value
            pieces = value if isinstance(value, tuple) else ()
            # Plain numbers and not buffers, which `.half()` would round.
            self._tables = [(one.breakpoints, one.slopes, one.intercepts) for one in pieces]
            self._squared = isinstance(value, DecisionLoss) and value.name == "squared"
            self._random = not pieces and _losses.named(value)._traits["random"]
            self._memory = None
        elif name == "reduction":
            value = _reduction(value, "none", "mean", "sum")
        super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.losses = self.losses

    def forward(
        self,
        input: Tensor,
        target: Tensor | None = None,
        weight: Tensor | None = None,
        *,
        rows: Any = None,
    ) -> Tensor:
        """`weight` has one number for each index of the first dimension. A bound loss has its own
        labels and weights, and `rows` says which of its rows the input is for."""
        if rows is not None and not isinstance(self.losses, BoundLoss):
            raise ValueError("`rows` chooses among a bound loss's rows; bind it with pllf.bind")
        if not self._tables and not self._squared:
            return self._through_library(input, target, weight, rows)
        target = _require_same_shape(input, target)
        count = len(self._tables)
        if count > 1 and input.shape[-1:] != (count,):
            raise ValueError(f"there are {count} losses for the shape {tuple(input.shape)}")
        result = self._result_type(input, torch.promote_types(input.dtype, target.dtype))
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
        return ", ".join(map(repr, self.losses)) if self._tables else repr(self.losses)

    def _through_library(self, input: Tensor, target: Any, weight: Any, rows: Any) -> Tensor:
        if self.reduction == "none":
            raise ValueError(f"{self.losses!r} takes the reduction 'mean' or 'sum'")
        if not isinstance(self.losses, BoundLoss):
            _require_decisions(input, _require_same_shape(input, target))
        elif weight is not None:
            raise ValueError("a bound loss has its own weights; give them to pllf.bind")
        elif target is not None:
            _require_same_shape(input, target)
        if target is not None and target.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{self.losses!r} has no gradient in the labels; detach them")
        return self._bridge(input, target, weight, rows, self._random)[0]

    def _objective(self, shape: Any, labels: Any, weights: Any, rows: Any) -> tuple[Any, ...]:
        loss = self.losses
        if not isinstance(loss, BoundLoss):
            if weights is not None and not weights.any():
                return None, [], 0, 1
            self._memory = self._memory or _core.Memory()
            unit = 1 if weights is None else weights.mean()
            return loss._on(labels, weights, self._memory), [], unit, unit * len(labels)
        chosen = chosen_rows(rows, len(loss.labels), shape[0], "the bound loss")
        own = loss.labels[chosen] if chosen else loss.labels
        if own.shape != (*shape, 1)[:2] or len(shape) > 2:
            raise ValueError(
                f"the predictions are {shape}, and the bound loss's labels {own.shape}; give each "
                "mini-batch's positions as `rows`"
            )
        if (
            labels is not None
            and (abs(labels.reshape(own.shape) - own) > 1e-2 * abs(own) + 1e-6).any()
        ):
            raise ValueError("the labels are not those that the loss is bound to at these `rows`")
        return loss._core, chosen, 1, loss._count(chosen)

    def _losses(self, input: Tensor, target: Tensor, reduction: str) -> Tensor:
        traced = torch.compiler.is_compiling() or torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        if (
            not traced
            and not self._squared
            and input.is_cpu
            and input.numel()
            and not torch._C._are_functorch_transforms_active()
        ):
            return _Fused.apply(input, target, self, reduction)  # type: ignore[no-any-return, no-untyped-call]
        residual = target - input
        if self._squared:
            each = torch.where(target.isnan(), 0, residual) if self.skip_missing else residual
            each = each.square() / 2
        elif len(self._tables) == 1:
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


class _Posed:
    """A solver with a copy of what it was made from, since a frame can change in place."""

    def __init__(self, problem: Problem, known: Any, values: _arrays.Doubles) -> None:
        self.solver = problem._solver(values, known)
        self.problem, self.known, self.width = problem, copy.deepcopy(known), values.shape[1]
        if known is None:
            return
        try:
            problem._solver(values, None)
        except _core.Error:
            return
        raise ValueError(f"{problem!r} names no column of `known`; name one, or leave it out")

    def serves(
        self, problem: Problem, known: Any, values: _arrays.Doubles, rows: list[int]
    ) -> bool:
        if values.shape[1] != self.width:
            return False
        if problem is not self.problem or type(known) is not type(self.known):
            return False
        if known is None or known.shape != self.known.shape:
            return known is None
        now, then = known, self.known
        if rows:  # Only these, so that a step costs no more with a longer frame.
            now, then = (t.take(rows) if hasattr(t, "take") else t[rows] for t in (now, then))
        return bool(now.equals(then))


class SPOPlusLoss(Bridged):
    """Elmachtoub and Grigas's SPO+ of predicted against true values, both [decisions, items].

    The problem is solved on the processor. If it names columns, `known` is a data frame that has
    them, and each call gives its `rows` of that: their positions, or a mask.
    """

    _piecewise_linear = True

    def __init__(self, problem: Any, reduction: str = "mean", known: Any = None) -> None:
        super().__init__()
        self.problem, self.reduction, self.known = problem, reduction, known

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "problem":
            value = as_problem(value)
        if name == "known" and not (value is None or _arrays.is_frame(value)):
            raise TypeError(f"known must be a data frame, not {type(value).__name__}")
        if name == "reduction":
            value = _reduction(value, "mean", "sum")
        super().__setattr__(name, value)

    def forward(self, input: Tensor, target: Tensor, rows: Tensor | None = None) -> Tensor:
        _require_decisions(input, _require_same_shape(input, target))
        loss, gradient = self._bridge(input, target, None, rows, False)
        if target.requires_grad:  # The loss depends on 2 * input - target.
            moved = (target - target.detach()).nan_to_num()
            loss = loss - (moved * gradient.detach()).sum().to(loss.dtype) / 2
        return loss

    def _objective(self, shape: Any, labels: Any, weights: Any, rows: Any) -> tuple[Any, ...]:
        if rows is not None and self.known is None:
            raise ValueError("`rows` chooses among the rows of `known`; give the module that frame")
        chosen = [] if rows is None else chosen_rows(rows, len(self.known), shape[0], "`known`")
        posed = self._memory
        if posed is None or not posed.serves(self.problem, self.known, labels, chosen):
            posed = self._memory = _Posed(self.problem, self.known, labels)
        return (
            _core.bind(posed.solver, '{"name": "spo+"}', labels, chosen, {}, None),
            [],
            1,
            shape[0],
        )
