"""Whatever ends `tune`, the last model is whole, and the same command then finishes the job."""

import functools
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import BIN, CHOICE, ROUTES, pllf, run, wide, write

ITEMS = ["time_a", "time_b", "time_c"]
JOURNAL = Path(".model.pllf-resume")
MPIRUN = [Path(sys.prefix) / "bin/mpirun", "--allow-run-as-root", "--oversubscribe"]
SEARCHES = {"default": CHOICE, "paper": [*CHOICE, "--method", "paper", "--model", "mlp"]}


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder): file.read_bytes() for file in files}


def prepare(options):
    """An old model in `model`, and the command that makes the one in `expected`."""
    pllf("tune", write("old.csv", wide(ITEMS, seed=7)), *ROUTES, "--out", "model")
    words = ["tune", write("train.csv", wide(ITEMS, 300)), *options, "--out"]
    summary = pllf(*words, "expected").replace("expected", "model")
    return [*words, "model"], summary


def start(words):
    return subprocess.Popen(
        [BIN / "pllf", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def interrupt(words, how, journal_bytes=3000):
    process = start([*words, "--threads", "1"])
    while not JOURNAL.exists() or JOURNAL.stat().st_size < journal_bytes:
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(how)
    assert process.wait() == -how


@pytest.mark.parametrize(("search", "how"), [("default", signal.SIGKILL), ("paper", signal.SIGINT)])
def test_an_interrupted_search_resumes_and_ends_with_the_same_model(search, how):
    words, summary = prepare(SEARCHES[search])
    old = contents("model")
    interrupt(words, how)
    assert contents("model") == old
    JOURNAL.write_bytes(JOURNAL.read_bytes()[:-13])  # As a cut in power would leave it.
    interrupt(words, how, 6000)
    done = run(*words)
    assert "Resuming after" in done.stderr
    assert done.stdout == summary
    assert contents("model") == contents("expected")
    assert not list(Path().glob(".*"))


def test_another_run_neither_takes_up_the_record_nor_removes_it():
    words, _ = prepare(CHOICE)
    interrupt([*words, "--seed", "1"], signal.SIGKILL)
    assert "Resuming" not in run(*words).stderr
    assert contents("model") == contents("expected")
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert "Resuming after" in run(*words, "--seed", "1").stderr
    assert not list(Path().glob(".*"))


def test_a_full_disk_leaves_the_last_model():
    words, _ = prepare(CHOICE)
    old = contents("model")

    # First the model's own files meet the limit, and then the search's record does.
    refit = ["tune", "train.csv", "--recipe", "expected", "--out", "model"]
    for command, room in ((refit, 2000), (words, 50_000)):
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        done = subprocess.run(
            [BIN / "pllf", *command], capture_output=True, text=True, preexec_fn=limit
        )
        assert done.returncode == 1
        assert "cannot write" in done.stderr
        assert contents("model") == old
    assert "Resuming after" in run(*words).stderr
    assert contents("model") == contents("expected")


def test_kills_at_random_moments_damage_no_model():
    """`make kills` runs 100. Every other one comes while the folder is being written."""
    words, _ = prepare(ROUTES)
    started = time.perf_counter()
    pllf(*words[:-1], "timed")
    whole, rng = time.perf_counter() - started, random.Random(0)
    for count in range(int(os.environ.get("PLLF_KILLS", 6))):
        pllf("tune", "old.csv", *ROUTES, "--out", "model")
        old = contents("model")
        process = start(words)
        while count % 2 and process.poll() is None and not any(Path().glob(".model.pllf-new-*")):
            pass
        time.sleep(rng.uniform(0, 0.004 if count % 2 else whole))
        process.kill()
        process.wait()
        assert contents("model") in (old, contents("expected"))
        pllf(*words)
        assert contents("model") == contents("expected")
        assert not list(Path().glob(".*"))


@pytest.mark.skipif(not any(BIN.parent.glob("lib/*pllf_mpi*")), reason="built without MPI")
class TestRanks:
    @pytest.mark.parametrize(("search", "ranks"), [("default", "3"), ("paper", "2")])
    def test_they_resume_and_give_the_single_process_model(self, search, ranks):
        words, summary = prepare(SEARCHES[search])
        interrupt(words, signal.SIGKILL)
        done = subprocess.run(
            [*MPIRUN, "-n", ranks, BIN / "pllf", *words], capture_output=True, text=True
        )
        assert done.stdout == summary
        assert contents("model") == contents("expected")

    def test_they_refuse_to_mix_different_searches(self):
        words, _ = prepare(ROUTES)
        one = ["-n", "1", BIN / "pllf", *words]
        done = subprocess.run(
            [*MPIRUN, *one, ":", *one, "--seed", "1"], capture_output=True, text=True
        )
        assert done.returncode != 0
        assert "different tables or options" in done.stderr
