"""The rule that judges a claim, and the table of verdicts."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from islands.evaluation.results import formatted, pick
from islands.reproduce.claims import CLAIMS, NEED_FEATURES, Claim
from islands.reproduce.lab import stored

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced on this input", "inconclusive"
UNINFORMATIVE, NEEDS_FEATURES = "uninformative", "needs the original features"
MIN_SEEDS = 3
NAMES = ["claim", "source", "dataset", "input", "metric", "beta"]


def verdict(differences: pd.DataFrame, margin: float) -> str:
    """A claim is reproduced if every 95% interval lies above -margin, and is not if any lies wholly below.

    With fewer than three seeds the intervals leave out the luck of the training, and settle nothing.
    """
    if (differences["seeds"] < MIN_SEEDS).any():
        return INCONCLUSIVE
    if (differences["high"] < -margin).any():
        return NOT_REPRODUCED
    return REPRODUCED if (differences["low"] > -margin).all() else INCONCLUSIVE


def judged(claim: Claim, results: pd.DataFrame) -> Iterator[dict[str, str]]:
    """A row per data set, input and β. Where the claim covers several differences, the weakest is shown."""
    differences = pick(results, method=claim.methods, minus=claim.others, **claim.where)
    differences = differences.assign(beta=differences.get("beta", ""))
    for _, rows in differences.groupby(["dataset", "input", "beta"], sort=False):
        found = verdict(rows, claim.margin)
        weakest = rows.sort_values("high" if found == NOT_REPRODUCED else "low", kind="stable").iloc[0]
        reasons = [why for dataset, why in claim.uninformative if dataset in (None, weakest["dataset"])]
        notes = reasons or [claim.note, "One seed only." if weakest["seeds"] == 1 else ""]
        style = "{value:z.2f} ({low:z.2f} to {high:z.2f})".replace("2", "4" if abs(weakest["value"]) < 0.02 else "2")
        yield {
            "claim": claim.text,
            "source": claim.source,
            **weakest[NAMES[2:]],
            "difference": f"{weakest['method']} − {weakest['minus']}",
            "effect (95% interval)": formatted(style, weakest).replace("-", "−"),
            "margin": f"{claim.margin:g}",
            "verdict": UNINFORMATIVE if reasons else found,
            "note": " ".join(notes).strip(),
        }


def verdicts(folder: Path) -> pd.DataFrame:
    results = {name: stored(folder, name) for name in {claim.experiment for claim in CLAIMS}}
    rows = [row for claim in CLAIMS for row in judged(claim, results[claim.experiment])]
    rows += [{"claim": text, "source": source, "verdict": NEEDS_FEATURES} for text, source in NEED_FEATURES.items()]
    return pd.DataFrame(rows).fillna("").set_index(NAMES)
