import itertools
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pllf
import pytest

SUBSETS = np.array(list(itertools.product([0, 1], repeat=4)))
EDGES = [("s", "a"), ("a", "t"), ("s", "b"), ("b", "t")]
PROGRAM = (
    "Minimize\n a\nSubject To\n n: a + b + c + d = 1\nBounds\n a<=1\n b<=1\n c<=1\n d<=1\nEnd\n"
)


def program():
    Path("p.lp").write_text(PROGRAM)
    return pllf.LinearProgram("p.lp", list("abcd"), {"n": 3})


@pytest.mark.parametrize(
    ("make", "feasible", "sign"),
    [
        (pllf.Choice, SUBSETS.sum(1) == 1, 1),
        (lambda: pllf.TopK(2, maximize=True), SUBSETS.sum(1) == 2, -1),
        (lambda: pllf.Knapsack([1, 2, 3, 4], 5), SUBSETS @ [1, 2, 3, 4] <= 5, -1),
        (lambda: pllf.ShortestPath(EDGES, "s", "t"), [3, 12], 1),
        (program, SUBSETS.sum(1) == 3, 1),
    ],
)
def test_each_problem_matches_brute_force_after_pickling(make, feasible, sign):
    predicted, true = np.random.default_rng(0).normal(size=(2, 50, 4))
    problem, options = pickle.loads(pickle.dumps(make())), SUBSETS[feasible]
    best = options[(sign * predicted @ options.T).argmin(1)]
    np.testing.assert_allclose(problem.solve(predicted), best, atol=1e-9)
    expected = sign * (best * true).sum(1) - (sign * true @ options.T).min(1)
    np.testing.assert_allclose(problem.regret(predicted, true), expected, atol=1e-9)


def test_known_columns_give_each_decision_its_own_problem():
    known = pd.DataFrame({"k": [1, 2]})
    values = [[3, 1, 2], [3, 1, 2]]
    assert pllf.TopK("k").solve(values, known).tolist() == [[0, 1, 0], [0, 1, 1]]
    own = pllf.CustomProblem(lambda v, known: v.argsort().argsort() < known[0], known=["k"])
    assert own.solve(values, known).tolist() == [[0, 1, 0], [0, 1, 1]]


def test_a_portfolio_and_a_newsvendor():
    np.testing.assert_allclose(pllf.Portfolio(np.eye(2), 0.5).solve([3, 4]), [0.3, 0.4], atol=1e-6)
    assert pllf.Newsvendor([9, 2], 1).regret([5, 5], [7, 4]) == [9 * 2 + 1]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: pllf.TopK(5).solve([1, 2]), "only 2 items"),
        (lambda: pllf.Choice().solve([1, np.inf]), "infinite"),
        (lambda: pllf.Choice().regret([[1, 2, 3]], [[1, 2]]), "1 x 3"),
        (lambda: pllf.CustomProblem(lambda _: [1]).solve([1, 2]), "1 numbers for 2 items"),
        (lambda: pllf.Loss([0], [1, 1]), "must be negative"),
    ],
)
def test_bad_input_is_a_value_error(work, message):
    with pytest.raises(ValueError, match=message):
        work()
