"""The rule that judges a claim, and the table of verdicts."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import pandas as pd

from islands.evaluation.results import formatted, pick
from islands.reproduce.claims import CLAIMS, NEED_FEATURES, Claim
from islands.reproduce.lab import stored

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced on this input", "inconclusive"
UNINFORMATIVE, NEEDS_FEATURES = "uninformative", "needs the original features"
MIN_SEEDS = 3
NAMES = ["claim", "dataset", "input", "metric", "beta"]


def verdict(differences: pd.DataFrame, margin: float) -> str:
    """A claim is reproduced if every 95% interval lies above -margin, and is not if any lies wholly below.

    With fewer than three seeds the intervals leave out the luck of the training, and settle nothing.
    """
    if (differences["seeds"] < MIN_SEEDS).any():
        return INCONCLUSIVE
    if (differences["high"] < -margin).any():
        return NOT_REPRODUCED
    return REPRODUCED if (differences["low"] > -margin).all() else INCONCLUSIVE


def undertrained(claim: Claim, weakest: pd.Series, curves: pd.DataFrame) -> str:
    """Why a claim that seems to fail may owe that to too short a training, if it may."""
    if not claim.curve:
        return ""
    same = {name: claim.where[name] for name in ("metric", "cell", "rule") if name in claim.where}
    gain = pick(curves, dataset=weakest["dataset"], network=claim.curve[1], method="2", minus="1", **same)["value"]
    if gain.empty:
        return "There is no learning curve on this data set."
    if weakest["high"] + gain.iloc[0] >= -claim.margin:
        return f"Twice the training gains {gain.iloc[0]:.2f} on validation people, which could close the gap."
    return ""


def judged(claim: Claim, results: pd.DataFrame, curves: pd.DataFrame) -> Iterator[dict[str, str]]:
    """A row per data set, input and β. Where the claim covers several differences, the weakest is shown."""
    differences = pick(results, method=claim.methods, minus=claim.others, **claim.where)
    differences = differences.assign(beta=differences.get("beta", ""))
    for _, rows in differences.groupby(["dataset", "input"] + ["beta"] * (not claim.across_beta), sort=False):
        found = verdict(rows, claim.margin)
        weakest = rows.sort_values("high" if found == NOT_REPRODUCED else "low", kind="stable").iloc[0]
        reasons = [why for dataset, why in claim.uninformative if dataset == weakest["dataset"]]
        if found == NOT_REPRODUCED and not reasons and (why := undertrained(claim, weakest, curves)):
            reasons = [why]
        notes = reasons or [claim.note, "One seed only." if weakest["seeds"] == 1 else ""]
        if "predictor" in weakest and rows["predictor"].nunique() > 1:
            notes.append(f"The weakest is with {weakest['predictor']}.")
        style = "{value:z.2f} ({low:z.2f} to {high:z.2f})".replace("2", "4" if abs(weakest["value"]) < 0.02 else "2")
        yield {
            "claim": claim.text,
            **weakest[NAMES[1:]],
            "verdict": UNINFORMATIVE if reasons else found,
            "effect (95% interval)": formatted(style, weakest).replace("-", "−"),
            "must exceed": f"{-float(claim.margin):zg}".replace("-", "−"),
            "difference": " − ".join(filter(None, weakest[["method", "minus"]])),
            "source": claim.source,
            "note": " ".join(filter(None, notes)),
        }


def verdicts(folder: Path) -> pd.DataFrame:
    results = cache(partial(stored, folder))
    rows = [
        row
        for claim in CLAIMS
        for row in judged(claim, results(claim.experiment), results(claim.curve[0] if claim.curve else ""))
    ]
    rows += [{"claim": text, "source": source, "verdict": NEEDS_FEATURES} for text, source in NEED_FEATURES.items()]
    return pd.DataFrame(rows).fillna("").set_index(NAMES)
