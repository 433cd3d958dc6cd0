"""Imports the named packages in that order, and uses pllf with each."""

import importlib
import pickle
import sys
from pathlib import Path

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}
pllf, np = modules["pllf"], importlib.import_module("numpy")
assert Path(pllf.__file__).is_relative_to(Path.cwd())

rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
costs = 5 + np.sign(X) + rng.normal(0, 0.2, X.shape)
model = pickle.loads(pickle.dumps(pllf.DecisionRegressor(pllf.Choice()).fit(X[:400], costs[:400])))
assert model.score(X[400:], costs[400:]) > -0.3
learner = "xgboost" if "xgboost" in modules else "auto"
single = pllf.DecisionRegressor(pllf.Choice(), model=learner, single=True).fit(X, costs)
assert ("xgboost" in single.summary_) == ("xgboost" in modules)
Path("p.lp").write_text("Maximize\n a\nSubject To\n a + b <= 1\nEnd\n")
assert pllf.LinearProgram("p.lp", ["a", "b"]).solve([1, 2]).tolist() == [0, 1]

loss = pllf.Loss.quantile(0.9)
if xgboost := modules.get("xgboost"):
    trees = xgboost.XGBRegressor(max_depth=1, callbacks=[pllf.xgboost.Objective(loss)])
    assert 0.85 < np.mean(trees.fit(X, costs[:, 0]).predict(X) > costs[:, 0]) < 0.95
if torch := modules.get("torch"):
    guess = torch.zeros(2, requires_grad=True)
    pllf.torch.PLLFLoss(loss, "sum")(guess, torch.tensor([1.0, -1.0])).backward()
    assert torch.allclose(guess.grad, torch.tensor([-0.9, 0.1]))
