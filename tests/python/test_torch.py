import copy
import pickle

import pandas as pd
import pllf
import pyarrow as pa
import pytest
import torch
from pllf.torch import PLLFLoss, SPOPlusLoss

LOSS = pllf.Loss([-1, 0, 2], [-3, -1, 1, 4])
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def pair(device="cpu", dtype=torch.float64):
    torch.manual_seed(0)
    input, target = (2 * torch.randn(2, 30, 3)).to(device, dtype)
    return input.clone().requires_grad_(), target


def hinges(input, target):
    r = target - input
    return r.abs() + 2 * (-1 - r).relu() + 3 * (r - 2).relu()


def assert_same(ours, theirs, input):
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(v.sum(), input) for v in (ours, theirs)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_the_loss_is_a_sum_of_hinges(device, dtype, reduction):
    input, target = pair(device, dtype)
    reduce = {"none": torch.clone, "mean": torch.mean, "sum": torch.sum}[reduction]
    assert_same(
        PLLFLoss(LOSS, reduction)(input.T, target.T), reduce(hinges(input, target).T), input
    )


@pytest.mark.parametrize(
    "wrap", [lambda f: f, lambda f: torch.compile(f, fullgraph=True, backend="aot_eager")]
)
def test_weights_gaps_and_a_loss_per_column(wrap):
    input, target = pair()
    weight = torch.rand(30, dtype=torch.float64)
    each = torch.cat([hinges(input, target)[:, :2], (input - target).abs()[:, 2:]], 1)
    expected = (each * weight[:, None])[1:].sum() / (3 * weight[1:].sum())
    target = target.index_fill(0, torch.tensor(0), torch.nan)
    module = PLLFLoss([LOSS, LOSS, pllf.Loss.absolute()], skip_missing=True)
    assert_same(wrap(pickle.loads(pickle.dumps(module)))(input, target, weight), expected, input)
    assert wrap(PLLFLoss(LOSS))(input, target).isnan()


def test_the_default_compiler_function_transforms_and_other_types():
    input, target = pair(dtype=torch.float32)
    module = PLLFLoss(LOSS)
    assert_same(
        torch.compile(module, fullgraph=True)(input, target), hinges(input, target).mean(), input
    )
    rows = torch.func.vmap(torch.func.grad(module))(input, target)
    torch.testing.assert_close(rows, torch.autograd.grad(hinges(input, target).sum() / 3, input)[0])
    assert module.half()(input.half(), target.half()).dtype == torch.half
    assert module(input.to("meta"), target.to("meta")).is_meta


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "wrap", [copy.deepcopy, lambda f: torch.compile(f, fullgraph=True, backend="aot_eager")]
)
@pytest.mark.parametrize("problem", [pllf.Choice(), pllf.CustomProblem(lambda v: v == v.min())])
def test_spo_plus_is_its_definition(device, wrap, problem):
    input, target = pair(device)
    shifted = 2 * input - target
    expected = (shifted.gather(1, target.argmin(1, True))[:, 0] - shifted.min(1).values).mean()
    assert_same(wrap(SPOPlusLoss(problem))(input, target), expected, input)


def test_spo_plus_reads_each_rows_known_values():
    input, target = pair()
    module = SPOPlusLoss(pllf.TopK("k"), known=pd.DataFrame({"k": [1, 2]}))
    assert_same(
        module(input, target, torch.ones(30, dtype=int)),
        SPOPlusLoss(pllf.TopK(2))(input, target),
        input,
    )


def test_spo_plus_reads_a_mask_as_a_mask_and_refuses_what_is_no_position():
    input, target = (values[:2] for values in pair())
    module = SPOPlusLoss(pllf.TopK("k"), known=pd.DataFrame({"k": [1, 1, 2, 2]}))
    mask = torch.tensor([False, False, True, True])
    assert module(input, target, mask) == SPOPlusLoss(pllf.TopK(2))(input, target)
    for rows, message in [
        (mask[2:], "2 entries for 4"),
        (mask[2:].byte(), "uint8"),
        (torch.ones(2), "float32"),
        (torch.tensor([0, -1]), "no row -1"),
        (torch.tensor([0, 4]), "no row 4"),
        (torch.arange(0), "0 rows for 2"),
        (None, "4 rows"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            module(input, target, rows)
    with pytest.raises(ValueError, match="give the module that frame"):
        SPOPlusLoss(pllf.TopK(2))(input, target, torch.arange(2))
    with pytest.raises(ValueError, match="names no column"):
        SPOPlusLoss(pllf.TopK(2), known=module.known)(input, target, mask)


@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table])
@pytest.mark.parametrize("rows", [None, torch.arange(30)])
def test_spo_plus_follows_its_attributes(frame, rows):
    input, target = pair()
    one, two = (SPOPlusLoss(pllf.TopK(k))(input, target) for k in (1, 2))
    module = SPOPlusLoss(pllf.TopK("k"), known=frame({"k": [1] * 30, "j": [1] * 30}))
    assert module(input, target, rows) == one
    module.known = frame({"k": [2] * 30, "j": [1] * 30})
    assert module(input, target, rows) == two
    module.problem = pllf.TopK("j")
    assert module(input, target, rows) == one
    if frame is pd.DataFrame:
        module.known.loc[:, "j"] = 2
        assert module(input, target, rows) == two


@pytest.mark.parametrize(
    "wrap", [lambda f: f, lambda f: torch.compile(f, fullgraph=True, backend="aot_eager")]
)
def test_the_loss_follows_its_attributes(wrap):
    input, target = pair()
    module = PLLFLoss(pllf.Loss.absolute())
    call = wrap(module)
    call(input, target)
    module.losses, module.reduction = [LOSS], "sum"
    assert_same(call(input, target), hinges(input, target).sum(), input)
    with pytest.raises(ValueError, match="reduction"):
        module.reduction = "average"


@pytest.mark.parametrize("module", [PLLFLoss(LOSS), SPOPlusLoss(pllf.TopK(2))])
def test_derivatives_in_both_arguments_match_finite_differences(module):
    arguments = tuple(values[:4].detach().requires_grad_() for values in pair())
    assert torch.autograd.gradcheck(module, arguments)
    assert torch.autograd.gradgradcheck(lambda w, y: module(w**3, y) ** 2, arguments)


@pytest.mark.parametrize("module", [PLLFLoss(LOSS), SPOPlusLoss(pllf.Choice())])
def test_shapes_are_never_broadcast(module):
    with pytest.raises(ValueError, match="broadcasting"):
        module(torch.zeros(4, 1), torch.zeros(4))
    with pytest.raises(TypeError, match="floating point"):
        module(torch.zeros(4, 2, dtype=int), torch.zeros(4, 2))
