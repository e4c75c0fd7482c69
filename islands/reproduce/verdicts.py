"""The papers' claims, each as paired differences in the stored results, and the rule that judges them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from islands.evaluation.results import pick
from islands.reproduce.lab import stored

NEEDS_FEATURES = "needs the original features"
BLEU, ITEM, NEXT = ({"metric": metric} for metric in ("BLEU-1", "item accuracy", "next accuracy"))
MOC = {"metric": "MoC", "cell": "mean", "rule": "likeliest"}
SELECTED = {"metric": "weighted accuracy", "people": "test"}
PAPER_GAMMA = "TCN, γ = 1/β"


class Claim(NamedTuple):
    """`method` less each of `others` exceeds -margin, in every row of `experiment` that `where` picks."""

    text: str
    experiment: str
    method: str
    others: list[str]
    where: dict[str, Any]
    margin: float = 0


CLAIMS = [
    Claim("Attention helps", "sequences", "Attention", ["No attention"], BLEU),
    Claim("The encoder beats the mean input", "sequences", "Attention", ["Mean+GRU"], BLEU),
    Claim("The encoder-decoder beats the MLP on the next action", "sequences", "Attention", ["MLP"], NEXT),
    Claim("The encoder-decoder beats the LSTM on the next action", "sequences", "Attention", ["LSTM"], NEXT),
    Claim("The MLP beats the LSTM", "sequences", "MLP", ["LSTM"], NEXT),
    Claim("The past factor helps", "losses", "Past only", ["Cross-entropy"], BLEU),
    Claim("The future factor helps", "losses", "Future only", ["Cross-entropy"], BLEU),
    Claim("The future factor helps item accuracy", "losses", "Future only", ["Cross-entropy"], ITEM),
    Claim("Both factors beat each alone", "losses", "Past and future", ["Past only", "Future only"], BLEU),
    Claim("Transport helps item accuracy", "losses", "Transport alone", ["Cross-entropy"], ITEM),
    Claim("The losses are complementary", "losses", "Transport + future", ["Future only", "Transport alone"], BLEU),
    Claim("Three actions of context are too few", "context", "All actions", ["Three actions"], NEXT),
    Claim("Transport helps with three actions", "context", "Three actions + transport", ["Three actions"], NEXT),
    Claim(
        "The supervised model beats the RNN",
        "dense",
        "Supervised",
        ["RNN"],
        MOC | {"input": ["recognised", "features"]},
    ),
    # The margins are the paper's own gaps with Fisher vectors.
    Claim("Weak is close to supervised", "dense", "Weak", ["Supervised"], MOC | {"dataset": "breakfast"}, 1.4),
    Claim(
        "Weak is close to supervised",
        "dense",
        "Weak",
        ["Supervised"],
        MOC | {"dataset": ["50salads", "50salads_lea", "50salads_accelerometers"]},
        6.05,
    ),
    Claim(
        "γ = 2 is best in Eq. 16",
        "weak_sweep",
        "Paper's settings",
        ["γ = 1", "γ = 5", "γ = 10"],
        MOC | {"readout": "attention"},
    ),
    Claim(
        "Eq. 16's first term helps", "weak_sweep", "Paper's settings", ["No first term"], MOC | {"readout": "attention"}
    ),
    Claim(
        "The bidirectional encoder helps",
        "weak_sweep",
        "Paper's settings",
        ["One direction"],
        MOC | {"readout": "attention"},
    ),
    Claim(
        "The input's width is the best width",
        "weak_sweep",
        "Paper's settings",
        ["Half the width", "Twice the width"],
        MOC | {"readout": "attention"},
    ),
    Claim("Selection never hurts", "selectors", PAPER_GAMMA, ["always fine"], SELECTED, 1),
    Claim(
        "The Bayesian predictor gains most",
        "gains",
        "Bayesian",
        ["Cycle Consistency", "Temporal Aggregates"],
        SELECTED | {"beta": "0.5"},
    ),
    Claim("The TCN beats the MLP", "selectors", PAPER_GAMMA, ["MLP, γ = 1/β"], SELECTED | {"beta": "0.5"}),
    Claim("Fine frames grow with γ", "selectors", "γ = 0", ["γ = 4"], {"metric": "coarse frames", "beta": "0.5"}),
    Claim("γ = 1/β is best", "selectors", PAPER_GAMMA, ["TCN, γ tuned"], SELECTED, 1),
    Claim(
        "The Bayesian predictor has the lowest NLL",
        "probabilities",
        "Ensemble|Dropout",
        ["Bayesian"],
        {"metric": "NLL", "scaling": "none"},
    ),
    Claim(
        "The Bayesian predictor is the surest of its choice",
        "probabilities",
        "Ensemble|Dropout",
        ["Bayesian"],
        {"metric": "NLL of own choice", "scaling": "none"},
    ),
    Claim(
        "The ensemble is closest to the data by Eq. 10",
        "probabilities",
        "Bayesian|Dropout",
        ["Ensemble"],
        {"metric": "Eq. 10", "scaling": "none"},
    ),
]
UNTESTABLE = [
    "With Fisher vectors the supervised model beats the published record",
    "With Fisher vectors the weak model matches earlier supervised ones",
    "Fine-tuned I3D features beat Fisher vectors",
    "From features, the Bayesian predictor is level with the published record",
]


def verdict(differences: pd.DataFrame, margin: float) -> str:
    """It holds if every 95% interval lies above -margin, and does not if any lies wholly below."""
    if (differences["high"] < -margin).any():
        return "does not hold"
    return "holds" if (differences["low"] > -margin).all() else "inconclusive"


def with_seeds(differences: pd.DataFrame) -> pd.DataFrame:
    """Intervals over people, widened by the doubt about the mean over seeds where there are several."""
    value, seeds = differences["value"], differences["seeds"]
    doubt = (stats.t.ppf(0.975, seeds - 1) * differences["seed_sd"] / np.sqrt(seeds)).fillna(0)
    return differences.assign(
        low=value - np.hypot(value - differences["low"], doubt),
        high=value + np.hypot(differences["high"] - value, doubt),
    )


def _rows(claim: Claim, results: pd.DataFrame) -> Iterator[tuple[str, ...]]:
    differences = with_seeds(pick(results, method=claim.method.split("|"), minus=claim.others, **claim.where))
    for (dataset, input), rows in differences.groupby(["dataset", "input"], sort=False):
        weakest = rows.loc[rows["high" if verdict(rows, claim.margin) == "does not hold" else "low"].idxmin()]
        digits = 4 if weakest["metric"] == "Eq. 10" else 2
        measure = f"{weakest['metric']}: {weakest['method']} − {weakest['minus']}"
        effect = "{value:z.{0}f} ({low:z.{0}f} to {high:z.{0}f})".format(digits, **weakest).replace("-", "−")
        yield claim.text, str(dataset), str(input), measure, effect, f"{claim.margin:g}", verdict(rows, claim.margin)


def verdicts(folder: Path) -> pd.DataFrame:
    """A row per claim, data set and input. Where a claim covers several differences, the weakest is shown."""
    results = {name: stored(folder, name) for name in {claim.experiment for claim in CLAIMS}}
    rows = [row for claim in CLAIMS for row in _rows(claim, results[claim.experiment])]
    rows += [(text, "", "", "", "", "", NEEDS_FEATURES) for text in UNTESTABLE]
    columns = ["claim", "dataset", "input", "measure", "effect (95% interval)", "margin", "verdict"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3])
