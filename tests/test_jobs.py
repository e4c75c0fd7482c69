"""The cache and the workers."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

from islands.evaluation import fingerprint
from islands.evaluation.jobs import Job, Runner, UncachedJob
from islands.evaluation.results import summarise
from islands.files import PACKAGE, atomically
from islands.models.catalogue import model_spec
from islands.reproduce.experiments import dense
from islands.reproduce.lab import Lab


def noted(log, value, pause=0):
    with Path(log).open("a") as file:
        file.write(f"{value}\n")
    time.sleep(pause)
    return 2 * value


def test_a_job_runs_once_and_a_damaged_entry_runs_again(tmp_path):
    log, runner = str(tmp_path / "log"), Runner(tmp_path / "cache", workers=1)
    inner = Job(noted, log, 1)
    jobs = [Job(noted, log, inner), inner, Job(noted, log, 1)]
    assert runner.run(jobs) == runner.run(jobs) == [4, 2, 2] and Path(log).read_text().split() == ["1", "2"]
    entry = runner.cache / inner.key
    for damaged in (b"", entry.read_bytes()[:-1], entry.read_bytes()[:40] + pickle.dumps(7)):
        entry.write_bytes(damaged)
        assert runner.run(jobs) == [4, 2, 2]
    assert Path(log).read_text().split() == ["1", "2", "1", "1", "1"]


def test_the_key_follows_settings_data_seed_and_device(kitchen):
    lab, model, train = Lab(device="cpu"), model_spec("rnn"), kitchen.folds[0].train
    video = next(iter(train))
    relabelled = replace(train, videos=train.videos | {video.id: replace(video, spans=video.spans[::-1])})
    key = lab.training(model, train).key
    others = [
        lab.training(model.but(width=9), train),
        lab.training(model, relabelled),
        lab.training(model, train, seed=1),
    ]
    others += [lab.training(model, train, effort=2), lab.training(model_spec("weak"), train)]
    assert key == lab.training(model_spec("rnn"), replace(train)).key and len({key, *(job.key for job in others)}) == 6
    lab.device = "cuda"
    assert lab.training(model, train).key != key


@pytest.mark.parametrize("library", ["torch", "POT", "nltk", "numpy"])
def test_the_key_follows_the_libraries(monkeypatch, library):
    before = fingerprint.fingerprint.__wrapped__(noted)
    monkeypatch.setattr(fingerprint, "version", lambda name: "0.1" if name == library else version(name))
    assert fingerprint.fingerprint.__wrapped__(noted) != before


def test_an_edit_or_a_move_retrains_its_users_and_editing_a_plot_nobody(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "islands", ignore=shutil.ignore_patterns("shipped"))
    code = (
        "import json, islands; from islands.reproduce.lab import Lab; from islands.models.catalogue import MODELS;"
        "data = islands.load_dataset('kitchen');"
        "print(json.dumps({name: Lab().training(MODELS[name], data).key for name in ('seq2seq', 'rnn', 'weak')}))"
    )
    keys = {}

    def retrained_by(*edits):
        for file, old, new in edits:
            text = (package / file).read_text(encoding="utf-8")
            assert old in text
            (package / file).write_text(text.replace(old, new), encoding="utf-8")
        before = dict(keys)
        keys.update(json.loads(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)))
        return [name for name in keys if keys[name] != before.get(name)]

    retrained_by(("models/rnn.py", "from islands.models.segment_network", "from .segment_network"))
    assert retrained_by(("plots/style.py", "#0072B2", "#000000"), ("losses.py", "over the batch", "somehow")) == []
    assert retrained_by(("models/segment_network.py", "MAX_SEGMENTS = 64", "MAX_SEGMENTS = 9")) == ["rnn"]
    assert retrained_by(("losses.py", "q.clamp(max=30)", "q.clamp(max=3)")) == ["seq2seq", "rnn", "weak"]
    (package / "models/rnn.py").rename(package / "models/moved.py")
    assert retrained_by(("models/catalogue.py", "models.rnn", "models.moved")) == ["rnn"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="No space"), atomically(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def wait_for(condition):
    deadline = time.time() + 120
    while not condition():
        assert time.time() < deadline
        time.sleep(0.02)


def test_a_killed_run_resumes(tmp_path):
    log, cache = str(tmp_path / "log"), tmp_path / "cache"
    code = (
        f"from test_jobs import *; Runner(Path({str(cache)!r}), 1).run([Job(noted, {log!r}, i, 0.2) for i in range(8)])"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parent) as run:
        wait_for(lambda: len(list(cache.glob("[!.]*"))) >= 2)
        run.kill()
    assert Runner(cache, 1).run([Job(noted, log, i, 0.2) for i in range(8)]) == list(range(0, 16, 2))
    assert Path(log).read_text().split().count("0") == 1


def results(kitchen, monkeypatch, cache, **settings):
    monkeypatch.setenv("ISLANDS_CACHE", str(cache))
    models = {name: model_spec(name) for name in ("rnn", "bayesian", "dropout", "supervised", "weak")}
    return summarise(dense.compare(Lab(effort=0.04, device="cpu", **settings), kitchen, models))


def test_workers_and_a_cluster_that_loses_one_give_the_local_results(tmp_path, kitchen, monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected = results(kitchen, monkeypatch, tmp_path / "alone", jobs=1)
    assert results(kitchen, monkeypatch, tmp_path / "local", jobs=2).equals(expected)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            wait_for(lambda: len(list((tmp_path / "cluster").glob("[!.]*"))) >= 2)
            busy = max(pids, key=lambda address: len(cluster.scheduler.workers[address].processing))
            os.kill(pids[busy], signal.SIGKILL)
            killed.append(busy)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert results(kitchen, monkeypatch, tmp_path / "cluster", scheduler=cluster.scheduler_address).equals(expected)
        assert killed


HOARD = []


def hoard(megabytes):
    HOARD.append(b"x" * (megabytes << 20))
    time.sleep(1.1)  # joblib looks at a worker's memory once a second
    return megabytes


def test_a_worker_that_grows_loses_no_job_and_raises_no_warning(recwarn):
    sizes = [0, 0, 400, 400, 1, 1]
    assert Runner(None, workers=2).run([UncachedJob(hoard, size) for size in sizes]) == sizes
    assert not [warning for warning in recwarn if "worker" in str(warning.message)]
