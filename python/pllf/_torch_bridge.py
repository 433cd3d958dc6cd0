"""The library's objectives as one PyTorch operator, which compiles without a graph break."""

import itertools
import weakref
from typing import Any

import numpy as np
import torch
from torch import Tensor

# An operator takes only tensors and numbers, so it finds its module by a number.
_modules: weakref.WeakValueDictionary[int, "Bridged"] = weakref.WeakValueDictionary()
_numbers = itertools.count()


class Bridged(torch.nn.Module):
    """A loss that may be worked out by the library, on the processor."""

    reduction: str
    _piecewise_linear = False  # Then its second derivative is known, and is 0.

    def __init__(self) -> None:
        super().__init__()
        self._register()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_memory": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._register()

    def _register(self) -> None:
        self._memory: Any = None  # What it keeps from call to call.
        self._key = next(_numbers)
        _modules[self._key] = self

    def _objective(self, shape: Any, labels: Any, weights: Any, rows: Any) -> tuple[Any, ...]:
        """For one call: the objective, its rows, a factor for the sum, and a mean's divisor."""
        raise NotImplementedError

    @staticmethod
    def _result_type(input: Tensor, usual: torch.dtype) -> torch.dtype:
        """Under autocast a float at least, as the built-in losses give."""
        device = input.device.type
        cast = device != "meta" and torch.is_autocast_enabled(device)
        return torch.promote_types(usual, torch.float32) if cast else usual

    def _bridge(
        self, input: Tensor, target: Any, weight: Any, rows: Any, random: bool
    ) -> tuple[Tensor, Tensor]:
        """The loss, and its gradient."""
        values = input.to(torch.promote_types(input.dtype, torch.float32))
        seed = torch.randint(2**62, (), device="cpu") if random else None
        rows = None if rows is None else torch.as_tensor(rows, device="cpu")
        target, weight = (None if t is None else t.detach() for t in (target, weight))
        traced = torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active()
        arguments = target, weight, rows, seed, self._key
        if self._piecewise_linear:  # The added term is 0, and carries all the derivatives.
            loss, gradient = (_operator if traced else _evaluate)(values.detach(), *arguments)
            loss = loss + ((values - values.detach()) * gradient).sum()
        else:
            differentiable: Any = _operator if traced else _Eager.apply
            loss, gradient = differentiable(values, *arguments)
        return loss.to(self._result_type(input, input.dtype)), gradient


def chosen_rows(rows: Tensor | None, count: int, wanted: int, among: str) -> list[int]:
    """Positions among `count` rows, or none for all of them."""
    if rows is None:
        return []
    # PyTorch's own indexing reads bytes as a mask, though they may be meant as numbers.
    if rows.is_floating_point() or rows.is_complex() or rows.dtype == torch.uint8:
        raise TypeError(f"`rows` is {rows.dtype}; give positions as int64, or a mask as bool")
    if rows.dim() != 1:
        raise ValueError(f"`rows` has the shape {tuple(rows.shape)}; give it one dimension")
    if rows.dtype == torch.bool:
        if len(rows) != count:
            raise ValueError(f"the mask has {len(rows)} entries for {count} rows of {among}")
        rows = rows.nonzero()[:, 0]
    chosen: list[int] = rows.tolist()
    if len(chosen) != wanted:
        raise ValueError(f"`rows` chooses {len(chosen)} rows for {wanted} predictions")
    if outside := [row for row in chosen if not 0 <= row < count]:
        raise ValueError(f"there is no row {outside[0]} among the {count} of {among}")
    return chosen


def _evaluate(
    input: Tensor,
    target: Tensor | None,
    weight: Tensor | None,
    rows: Tensor | None,
    seed: Tensor | None,
    key: int,
) -> tuple[Tensor, Tensor]:
    def doubles(tensor: Tensor | None) -> Any:
        return None if tensor is None else tensor.to("cpu", torch.float64).contiguous().numpy()

    module, predicted = _modules[key], doubles(input.detach())
    objective, chosen, factor, count = module._objective(
        predicted.shape, doubles(target), doubles(weight), rows
    )
    gradient, total = np.zeros_like(predicted), 0.0
    if objective is not None:
        total = objective.evaluate(predicted, chosen, gradient, 0 if seed is None else int(seed))
    factor /= (count or 1) if module.reduction == "mean" else 1
    return input.new_tensor(total * factor), torch.from_numpy(gradient * factor).to(input)


_operator = torch.library.custom_op("pllf_python::objective", _evaluate, mutates_args=())


@_operator.register_fake
def _(input: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return input.new_empty(()), input.new_empty(input.shape)


def _remember(ctx: Any, inputs: object, output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(output[1])
    ctx.set_materialize_grads(False)


def _backward(ctx: Any, outer: Tensor | None, second: Tensor | None) -> tuple[Tensor | None, ...]:
    if second is not None:
        raise RuntimeError("this loss has no second derivative; detach its gradient")
    return None if outer is None else outer * ctx.saved_tensors[0], None, None, None, None, None


_operator.register_autograd(_backward, setup_context=_remember)


class _Eager(torch.autograd.Function):
    """The same, without the operator's dispatch, which takes longer than a small batch's solves."""

    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> tuple[Tensor, Tensor]:
        _remember(ctx, inputs, output := _evaluate(*inputs))
        return output

    backward = staticmethod(_backward)
