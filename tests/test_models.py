"""What must hold for every model."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from conftest import BRIEF, DENSE, SEQUENCE, fitted, write_folder

import islands
from islands.arrays import Runs
from islands.data.dataset import spans_of
from islands.data.kitchen import simulate
from islands.data.prefix import between_actions, observe, sequence_examples
from islands.evaluation.predictions import predict_dataset
from islands.models.alignment import frame_scores, in_order
from islands.models.base import Predictor
from islands.models.catalogue import MODELS
from islands.models.seq2seq import as_steps
from islands.training import tensors

LEARNED = [name for name, made in MODELS.items() if made.kind.learn is not Predictor.learn]


def same_weights(a, b):
    pairs = zip(a.predictor.state_dict().values(), b.predictor.state_dict().values(), strict=True)
    return all(torch.equal(x, y) for x, y in pairs)


def with_other_future(video, cut):
    """The same video up to the cut, and something else after it."""
    labels = np.repeat(video.runs.actions, video.runs.lengths)
    labels[cut:] = (labels[cut:][::-1] + 3) % len(video.classes)
    rows = video.features.copy()
    rows[cut:] = 100
    return replace(video, spans=spans_of(Runs.of(labels)), source=replace(video.source, rows=partial(np.asarray, rows)))


@pytest.mark.parametrize("input", ["true", "features"])
@pytest.mark.parametrize("model", DENSE)
def test_nothing_after_the_cut_changes_a_forecast(kitchen, model, input):
    test = kitchen.folds[0].test
    other = replace(test, videos={v.id: with_other_future(v, int(0.3 * v.length)) for v in test})
    first, second = (
        predict_dataset(fitted(model, input).predictor, data, input).probabilities for data in (test, other)
    )
    assert np.array_equal(first, second)
    assert np.allclose(first.sum(-1), 1, atol=1e-4) and (first >= 0).all()


@pytest.mark.parametrize("input", ["true", "features"])
def test_nothing_after_the_cut_changes_a_sequence_forecast(kitchen, input):
    video = next(iter(kitchen))
    cut = between_actions(video)[2].cut
    other = with_other_future(video, cut)
    made = [fitted("seq2seq", input).predictor.decode(list(observe(v, [cut], input)))[0] for v in (video, other)]
    assert torch.equal(*made)


def test_an_overlapping_future_action_is_not_shown(kitchen):
    video = replace(next(iter(kitchen)), spans=np.array([[0, 50, 1], [0, 20, 2], [10, 60, 3]]))
    prefixes, futures, _ = sequence_examples(replace(kitchen, videos={"v": video}), "true")
    assert [p.runs.actions.tolist() for p in prefixes] == [[1], [1, 2]]
    assert [future.tolist() for future in futures] == [[2, 3], [3]]


@pytest.mark.parametrize("model", [name for name in DENSE if name != "dropout"])
def test_a_forecast_does_not_depend_on_its_batch(kitchen, model):
    prefixes = [p for video in kitchen.folds[0].test for p in observe(video, [30, video.length // 2], "true")]
    times = np.tile(np.arange(5.0, 150, 10), (len(prefixes), 1))
    together = fitted(model).predictor.predict(prefixes, times)
    alone = np.concatenate([fitted(model).predictor.predict([p], times[:1]) for p in prefixes])
    assert np.abs(together - alone).max() < 0.01  # rounding may tip one sampled future
    assert np.abs(together - alone).mean() < 1e-5


@pytest.mark.parametrize("encoder", ["attention", "plain", "mean"])
def test_padding_changes_nothing(kitchen, encoder):
    network = islands.fit(kitchen, "seq2seq", encoder=encoder, effort=BRIEF, device="cpu").predictor
    prefixes = sequence_examples(kitchen, "true")[0][:8]
    logits, weights, _ = network.decode(prefixes)
    for i, prefix in enumerate(prefixes):
        alone = network.decode([prefix])[0][0]
        assert torch.allclose(logits[i, : len(alone)], alone, atol=1e-5)
        assert not weights[i, :, len(prefix.runs.actions) :].any()


def test_padding_changes_nothing_for_the_lstm(kitchen):
    network = islands.fit(kitchen, "next_action", recurrent=True, effort=BRIEF, device="cpu").predictor
    prefixes = sequence_examples(kitchen, "true")[0][:8]
    alone = torch.cat([network(tensors(as_steps([p], 20))) for p in prefixes])
    assert torch.allclose(network(tensors(as_steps(prefixes, 20))), alone, atol=1e-5)


@pytest.mark.parametrize("model", LEARNED)
def test_one_seed_gives_one_result(kitchen, model):
    state = torch.get_rng_state()
    again = partial(islands.fit, kitchen.folds[0].train, model, effort=BRIEF, calibrated=False, device="cpu")
    assert same_weights(fitted(model), again(seed=0))
    assert same_weights(fitted(model), again(seed=1)) == (not list(fitted(model).predictor.parameters()))
    assert torch.equal(state, torch.get_rng_state())


def test_the_weak_model_never_sees_a_boundary(kitchen):
    def shifted(video):
        spans = video.spans.copy()
        assert spans[-1, 0] - 9 > 0.8 * video.length or spans[-1, 0] < 0.8 * video.length
        spans[-1, 0] -= 9
        spans[-2, 1] -= 9
        return replace(video, spans=spans)

    train = kitchen.folds[0].train
    moved = replace(train, videos={video.id: shifted(video) for video in train})
    again = partial(islands.fit, moved, input="features", effort=BRIEF, device="cpu")
    assert same_weights(fitted("weak", "features"), again(model="weak"))
    assert not same_weights(fitted("supervised", "features"), again(model="supervised"))


def test_frame_scores_by_hand():
    alignment = torch.tensor([[[0.75, 0.25], [0.25, 0.75]]])
    actions = torch.tensor([[[1.0, 0.0], [0.2, 0.8]]])
    assert torch.allclose(frame_scores(alignment, actions), torch.tensor([[[0.8, 0.2], [0.4, 0.6]]]))


def test_the_monotonic_alignment_fills_the_future_in_order():
    alignment = in_order(
        torch.tensor([[0.25, 0.5, 0.1, 0.3]]),
        torch.tensor([[True, True, True, False]]),
        1e-3,
        (torch.arange(32) + 0.5) / 32,
    )[0]
    assert alignment.argmax(0).tolist() == [0] * 8 + [1] * 16 + [2] * 8
    assert torch.allclose(alignment.sum(0), torch.ones(32))


def test_strict_training_ignores_recognised_labels(kitchen):
    train = kitchen.folds[0].train
    bare = replace(train, videos={video.id: replace(video, recognised={}) for video in train})
    again = partial(islands.fit, input="recognised", effort=BRIEF, calibrated=False, device="cpu")
    assert same_weights(again(train), again(bare))
    assert not same_weights(again(train), again(train, cross_fit=True))


def test_our_forecaster_beats_the_baselines_in_the_kitchen(good_model):
    train, test = simulate().folds[0]
    for baseline in ("repeat_last", "grammar", "nearest_neighbour"):
        assert islands.score(good_model, test).moc.mean() > islands.score(islands.fit(train, baseline), test).moc.mean()


def test_baselines_by_hand(tmp_path):
    videos = {"a": list("xxxxyyyyzz"), "b": list("yyyyxxxxzz"), "c": list("xxxxyyyyzz")}
    train = islands.load_dataset(write_folder(tmp_path, videos)).folds[0].train
    expected = {
        "repeat_last": "yyyyyyyy",
        "grammar": "yyxxxxzz",
        "nearest_neighbour": "yyxxxxzz",
        "trigram": "yyxxxxzz",
    }
    for model, labels in expected.items():
        assert "".join(islands.fit(train, model).forecast(["y", "y"], 8, length=10).labels()) == labels
    assert islands.fit(train, "trigram").forecast_sequence(["x", "x"]) == ["y", "z"]


AWKWARD = {
    "five videos": {f"v{i}": ["a"] * (20 + i) + ["b"] * 30 + ["c"] * 9 for i in range(5)},
    "one person": {f"P01_{i}": ["a"] * (20 + i) + ["b"] * 30 for i in range(3)},
    "one class": {f"v{i}": ["a"] * (50 + i) for i in range(7)},
    "tiny videos": {f"v{i}": ["a", "b", "a"][: i % 3 + 1] for i in range(7)},
    "flicker": {f"v{i}": ["a", "b", "c"] * (150 + i) for i in range(7)},
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_works_or_says_what_is_too_little(tmp_path, case):
    data = islands.load_dataset(write_folder(tmp_path, AWKWARD[case]))
    for model in dict.fromkeys([*DENSE, *SEQUENCE]):
        try:
            made = islands.fit(data, model, effort=0.005, device="cpu")
        except islands.DataError as error:
            assert case == "one class" and "no video has two actions" in str(error) and model != "islands"
            continue
        if model in DENSE:
            assert np.allclose(made.forecast(["a"] * 5, 30).probabilities.sum(axis=1), np.ones(30), atol=1e-4)
        else:
            assert set(made.forecast_sequence(["a"] * 5)) <= set(data.classes)


def test_two_thousand_classes(tmp_path):
    videos = {f"v{v}": [f"c{v * 40 + i // 3}" for i in range(120)] for v in range(50)}
    model = islands.fit(islands.load_dataset(write_folder(tmp_path, videos)), effort=0.005, device="cpu")
    assert model.forecast(videos["v3"][:30], 50).probabilities.shape == (50, 2000)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("input", ["true", "features"])
@pytest.mark.parametrize("model", LEARNED)
def test_cuda_training_agrees_with_the_cpu(model, input):
    train, test = simulate().folds[0]
    column = "moc" if model in DENSE else "value"
    scores = [islands.score(islands.fit(train, model, input=input, device=d), test)[column] for d in ("cuda", "cpu")]
    assert scores[0].mean() == pytest.approx(scores[1].mean(), abs=8)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_runs_the_transport_loss(kitchen):
    model = islands.fit(kitchen, "seq2seq", transport=1, effort=BRIEF, device="cuda")
    assert all(weight.is_cpu and weight.isfinite().all() for weight in model.predictor.parameters())
