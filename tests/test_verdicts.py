"""The rule behind the verdicts, and each claim's use of it."""

import numpy as np
import pandas as pd
import pytest

from islands.evaluation.results import pick
from islands.files import COMMITTED
from islands.reproduce.claims import CLAIMS, NEED_FEATURES
from islands.reproduce.effects import effects
from islands.reproduce.lab import stored
from islands.reproduce.verdicts import judged, verdict, verdicts


@pytest.mark.parametrize(
    ("low", "high", "margin", "seeds", "expected"),
    [
        ([0.1], [2], 0, 3, "reproduced"),
        ([-1], [2], 0, 3, "inconclusive"),
        ([-2], [-0.1], 0, 3, "not reproduced on this input"),
        ([-0.9], [-0.1], 1, 3, "reproduced"),
        ([1, -3], [2, -2], 1, 3, "not reproduced on this input"),
        ([1, -3], [2, 2], 1, 3, "inconclusive"),
        ([np.nan], [np.nan], 0, 3, "inconclusive"),
        ([5], [6], 0, 1, "inconclusive"),
        ([-6], [-5], 0, 2, "inconclusive"),
    ],
)
def test_the_rule(low, high, margin, seeds, expected):
    assert verdict(pd.DataFrame({"low": low, "high": high, "seeds": seeds}), margin) == expected


# Written from the papers, and not from `CLAIMS`: the score, who should have more of it, who less, and the margin.
WEAK_SWEEP = "MoC", "Paper's settings"
EXPECTED = [
    ("Attention helps", "BLEU-1", "Attention", "No attention", 0),
    ("The encoder beats the mean input", "BLEU-1", "Attention", "Mean+GRU", 0),
    ("The encoder-decoder beats the MLP", "next accuracy", "Encoder-decoder", "MLP", 0),
    ("The encoder-decoder beats the LSTM", "next accuracy", "Encoder-decoder", "LSTM", 0),
    ("The MLP beats the LSTM", "next accuracy", "MLP", "LSTM", 0),
    ("The past factor helps", "BLEU-1", "Past only", "Cross-entropy", 0),
    ("The future factor helps", "BLEU-1", "Future only", "Cross-entropy", 0),
    ("The future factor helps item accuracy", "item accuracy", "Future only", "Cross-entropy", 0),
    ("Both factors beat each alone", "BLEU-1", "Past and future", "Past only|Future only", 0),
    ("Transport helps item accuracy", "item accuracy", "Transport alone", "Cross-entropy", 0),
    ("The losses are complementary", "BLEU-1", "Transport + future", "Future only|Transport alone", 0),
    ("Three actions of context are too few", "next accuracy", "All actions", "Three actions", 0),
    ("Transport helps with three actions", "next accuracy", "Three actions + transport", "Three actions", 0),
    ("The supervised model beats the RNN", "MoC", "Supervised", "RNN", 0),
    ("Attention aligns the actions with time", "MoC", "Weak", "Weak, uniform attention", 0),
    ("Weak is close to supervised", "MoC", "Weak", "Supervised", 1.4),
    ("Weak is close to supervised", "MoC", "Weak", "Supervised", 6.05),
    ("γ = 2 is best in Eq. 16", *WEAK_SWEEP, "γ = 1|γ = 5|γ = 10", 0),
    ("Eq. 16's first term helps", *WEAK_SWEEP, "No first term", 0),
    ("The bidirectional encoder helps", *WEAK_SWEEP, "One direction", 0),
    ("The input's width is the best width", *WEAK_SWEEP, "Half the width|Twice the width", 0),
    *[
        (f"{text}, for {whose}", *rest)
        for text, *rest in [
            ("Most of the future is sea", "share of frames", "sea", "", -50),
            ("Over 1% of the future is in detached islands", "share of frames", "detached", "", -1),
            ("Detached islands are right more often than the sea", "frames right", "detached", "sea", 0),
        ]
        for whose in ("their predictor", "ours")
    ],
    ("Selection never loses to always fine", "weighted accuracy", "TCN, γ = 1/β", "always fine", 1),
    ("The Bayesian predictor gains most", "weighted accuracy", "Bayesian", "Cycle Consistency|Temporal Aggregates", 0),
    ("The TCN beats the MLP", "weighted accuracy", "TCN, γ = 1/β", "MLP, γ = 1/β", 0),
    ("The best γ grows with 1/β", "weighted accuracy", "high γ for low β", "high γ for high β", 0),
    ("Fine frames grow with γ", "coarse frames", "γ = 0", "γ = 4", 0),
    *[
        (f"{text}, with {durations} durations", *rest, 0)
        for text, *rest in [
            ("The Bayesian predictor is the surest", "NLL of own choice", "Ensemble|Dropout", "Bayesian, mean logits"),
            ("The Bayesian predictor has the lowest NLL of the truth", "NLL", "Ensemble|Dropout", "Bayesian"),
            ("The ensemble is closest to the data", "Eq. 10", "Bayesian, mean logits|Dropout", "Ensemble"),
        ]
        for durations in ("mean", "sampled")
    ],
]


@pytest.mark.parametrize(("claim", "expected"), list(zip(CLAIMS, EXPECTED, strict=True)), ids=[c.text for c in CLAIMS])
def test_a_claim_is_judged_on_its_own_differences(claim, expected):
    """The committed rows, with made-up numbers: only the expected differences may move the verdict."""
    text, metric, more, less, margin = expected
    results, claim = stored(COMMITTED, claim.experiment).assign(seeds=3), claim._replace(uninformative=(), curve=None)
    pairs = [(a, b) for a in more.split("|") for b in less.split("|")]
    own = [results.index.isin(pick(results, metric=metric, method=a, minus=b).index) for a, b in pairs]

    def verdicts_if(values):
        rows = judged(claim, results.assign(value=values, low=values - 0.01, high=values + 0.01), None)
        return {row["verdict"] for row in rows}

    just_above = np.where(np.any(own, axis=0), 0.02 - margin, -99)
    assert claim.text == text and verdicts_if(just_above) == {"reproduced"}
    assert verdicts_if(np.full(len(results), -margin, dtype=float)) == {"inconclusive"}
    for rows in own:
        assert "not reproduced on this input" in verdicts_if(np.where(rows, -0.02 - margin, 99))


def test_rows_that_cannot_tell_are_uninformative_whatever_their_numbers():
    results = stored(COMMITTED, "sequences").assign(value=5, low=4, high=6, seeds=3)
    rows = {row["dataset"]: row for row in judged(CLAIMS[0], results, None)}
    assert rows["mpii"]["verdict"] == "uninformative" and "loops" in rows["mpii"]["note"]
    assert rows["charades"]["verdict"] == "reproduced" and rows["charades"]["source"] == "Ng & Fernando, V-D"


@pytest.mark.parametrize(("gain", "expected"), [(0.9, "not reproduced on this input"), (1.1, "uninformative")])
def test_no_claim_fails_by_less_than_longer_training_gains(gain, expected):
    results = stored(COMMITTED, "sequences").assign(value=-2, low=-3, high=-1, seeds=3)
    curves = stored(COMMITTED, "sequences_curves").assign(value=gain)
    assert {row["verdict"] for row in judged(CLAIMS[1], results, curves) if row["dataset"] != "mpii"} == {expected}


def test_the_committed_verdicts_follow_from_the_committed_results():
    table = verdicts(COMMITTED).reset_index()
    assert set(table["claim"]) == {claim.text for claim in CLAIMS} | set(NEED_FEATURES)
    committed = pd.read_csv(COMMITTED / "verdicts.csv", dtype=str, keep_default_na=False)
    columns = ["claim", "input", "beta", "effect (95% interval)", "verdict"]
    assert committed[columns].to_numpy().tolist() == table[columns].to_numpy().tolist()


def test_the_forest_plot_has_the_papers_own_gaps():
    published = effects(COMMITTED).set_index("difference")["published"]
    assert published["Weak − Supervised: MoC, Breakfast"] == pytest.approx(-1.4, abs=0.01)
    assert published["Weak − Supervised: MoC, 50Salads"] == pytest.approx(-6.05, abs=0.01)
