"""`Model.forecast`, `score` and the experiments must tell one story."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import BRIEF, DENSE, fitted, write_folder, write_sheet
from sklearn.metrics import recall_score

import islands
from islands.data.prefix import INPUTS
from islands.evaluation.dense_scores import Scoring
from islands.evaluation.model_scores import score_predictor
from islands.evaluation.priors import RULES
from islands.files import PACKAGE
from islands.metrics import bleu, item_accuracy
from islands.models.catalogue import MODELS


def shown(video, input, share):
    if input == "recognised":
        runs = video.recognised[share]
        return np.repeat(np.array(video.classes)[runs.actions], runs.lengths)
    return (video.features if input == "features" else video.labels)[: int(share * video.length)]


@pytest.mark.parametrize("with_length", [True, False])
@pytest.mark.parametrize("input", INPUTS)
@pytest.mark.parametrize("name", DENSE)
def test_the_api_the_scorer_and_the_experiments_agree(kitchen, name, input, with_length):
    model, test = fitted(name, "features" if input == "features" else "true"), kitchen.folds[0].test
    test = test.subset(list(test.videos)[::2])
    scores = {rule: islands.score(model, test, input=input, rule=rule, with_length=with_length) for rule in RULES}
    table = score_predictor(model.predictor, model.priors, test, Scoring(input, with_length, RULES))
    table = table.set_index(["rule", "cell", "metric"])
    for observed, predicted, cell in ((0.2, 0.1, "20/10"), (0.3, 0.5, "30/50")):
        forecasts, truth = [], []
        for video in test:
            start, end = int(observed * video.length), int((observed + predicted) * video.length)
            length = video.length if with_length else None
            forecasts.append(model.forecast(shown(video, input, observed), end - start, length, input=input))
            truth += list(video.labels[start:end])
        for rule, scored in scores.items():
            labels = [label for forecast in forecasts for label in forecast.labels(rule)]
            moc = 100 * recall_score(truth, labels, labels=np.unique(truth), average="macro")
            row = scored.set_index(["observed", "predicted"]).loc[observed, predicted]
            assert row["moc"] == pytest.approx(moc, abs=0.01)
            assert row["frame_accuracy"] == pytest.approx(100 * np.mean(np.equal(truth, labels)), abs=0.01)
            assert table["estimate"][rule, cell, "MoC"].value == pytest.approx(row["moc"])


def test_without_the_length_the_balanced_rule_takes_the_whole_videos_shares(kitchen):
    frames = np.concatenate([video.labels for video in kitchen.folds[0].train])
    shares = [np.mean(frames == name) + 0.01 for name in kitchen.classes]
    assert fitted("repeat_last").forecast(["enter"] * 9, 40).shares == pytest.approx(shares, abs=1e-3)


def sequences_by_hand(model, test):
    """BLEU-1 and item accuracy of `forecast_sequence` before every action but the first."""
    rows = []
    for video in test:
        for m, segment in list(enumerate(video.segments))[1:]:
            seen = (video.features if model.input == "features" else video.labels)[: segment.start]
            truth, made = [later.label for later in video.segments[m:]], model.forecast_sequence(seen)
            rows.append([bleu(truth, made)[0], item_accuracy(truth, made)])
    return 100 * np.mean(rows, axis=0)


def sequences_scored(model, test):
    return islands.score(model, test).set_index("metric")["value"][["BLEU-1", "item accuracy"]].to_numpy()


@pytest.mark.parametrize("input", ["true", "features"])
@pytest.mark.parametrize("name", [name for name in MODELS if name not in DENSE])
def test_the_api_and_the_scorer_agree_on_sequences(kitchen, name, input):
    model, test = fitted(name, input), kitchen.folds[0].test
    assert sequences_by_hand(model, test) == pytest.approx(sequences_scored(model, test))


def test_an_annotated_background_is_an_action_and_a_gap_is_not(tmp_path, kitchen):
    videos = {f"v{i}": ["a"] * 9 + ["background"] * 9 + ["b"] * 9 + ["c"] * 9 for i in range(3)}
    annotated = islands.load_dataset(write_folder(tmp_path / "annotated", videos))
    islands.fit(annotated, "trigram").save(tmp_path / "model")
    assert islands.load_model(tmp_path / "model").forecast_sequence(videos["v0"][:12]) == ["b", "c"]

    (tmp_path / "gaps.csv").write_text("video,start,end,label\nv,0,9,a\nv,18,27,b\nv,27,36,c\nw,0,9,c\nw,9,18,c2\n")
    gaps = islands.load_dataset(tmp_path / "gaps.csv")
    assert islands.fit(gaps, "trigram").forecast_sequence(videos["v0"][:12]) == ["b", "c"]

    renamed = islands.load_dataset(
        write_sheet(tmp_path / "a.csv", kitchen, rename=lambda n: n.replace("enter", "background"))
    )
    model = islands.fit(renamed.folds[0].train, "seq2seq", effort=5 * BRIEF, device="cpu")
    assert sequences_by_hand(model, renamed.folds[0].test) == pytest.approx(
        sequences_scored(model, renamed.folds[0].test)
    )


def test_the_library_works_without_the_reproduction(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "islands", ignore=shutil.ignore_patterns("reproduce"))
    code = (
        "import islands; train, test = islands.load_dataset('kitchen').folds[0];"
        "model = islands.fit(train, 'grammar'); model.save('model'); model = islands.load_model('model');"
        "model.forecast(['enter'] * 9, 90).plot(); print(islands.__file__, len(islands.score(model, test)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.strip() == f"{tmp_path.resolve() / 'islands' / '__init__.py'} 8"
