"""The searches beside their Python baselines, on one thread."""

from pathlib import Path

from timing import Setup, best, header, options, row, run


def paper(setup: Setup) -> None:
    header("Case", "Model", "Python's search, s", "pllf, s", "Ratio")
    for case in (setup.bench / "paper-sized", setup.cases / "la-routes-1"):
        for model in ("mlp", "xgboost", "linear"):
            words = ("paper_python.py", str(case), "--model", model, "--jobs", "1")
            runs = 5 if model == "linear" else 2
            theirs = min(float(setup.baseline(*words).split()[-1]) for _ in range(runs))
            if model == "linear":
                ours = float(run([setup.bin / "pllf-speed", case], case).output)
            else:
                command = setup.tune(case, "--method", "paper", "--model", model)
                ours = min(run(command, case) for _ in range(runs)).seconds
            row(case.name, model, theirs, ours, theirs / ours)


def peers(setup: Setup, cases: list[Path], *only: str) -> dict[str, list[tuple[float, float]]]:
    """Per case, each peer's regret and seconds. The first case runs twice, to pay for imports."""
    words = [cases[0], *cases, "--only", *only] if only else cases
    results: dict[str, dict[str, tuple[float, float]]] = {}
    for line in setup.baseline("peers.py", *words).splitlines():
        if line.endswith(" s"):
            case, peer, regret, seconds, _ = line.split()
            results.setdefault(case, {})[peer] = (float(regret), float(seconds))
    return {case: list(each.values()) for case, each in results.items()}


def spo_plus(setup: Setup) -> None:
    header("Case", "PyEPO's regret", "pllf's regret", "PyEPO, s", "pllf, s", "Ratio")
    cases = [c for c in setup.case_folders() if c.name.startswith("grid") or "group" in options(c)]
    theirs = peers(setup, cases, "pyepo-spo+")
    for case in cases:
        [(regret, seconds)] = theirs[case.name]
        ours = best(setup.tune(case, "--model", "linear", "--loss", "spo+"), case).seconds
        row(case.name, regret, setup.test_regret(case), seconds, ours, seconds / ours)


def default(setup: Setup) -> None:
    header("Case", "All peers, s", "Search, s", "Ratio", "Refit, s", "Search / refit")
    theirs = peers(setup, setup.case_folders())
    times = {}
    for case in setup.case_folders():
        search = run(setup.tune(case), case).seconds
        refit = best(setup.tune(case, "--recipe", str(setup.scratch / "model")), case).seconds
        times[case.name] = (sum(seconds for _, seconds in theirs[case.name]), search, refit)
    first, second, third = map(sum, zip(*times.values(), strict=True))
    for name, (all_peers, search, refit) in {**times, "All": (first, second, third)}.items():
        row(name, all_peers, search, all_peers / search, refit, search / refit)
