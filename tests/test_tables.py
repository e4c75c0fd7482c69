"""From tidy results to the tables that readers see."""

from itertools import product

import numpy as np
import pandas as pd

from islands.evaluation.published import ALL_CELLS
from islands.reproduce.tables import beside_published, by_rule, moc_table


def dense_results():
    """Every number is different: the tens tell the rule and the metric, and the units the cell."""
    names = product(["likeliest", "balanced"], ["MoC", "frame accuracy"])
    rows = [
        ("RNN", "", rule, cell, metric, 10 * (i + 1) + j)
        for i, (rule, metric) in enumerate(names)
        for j, cell in enumerate([*ALL_CELLS, "mean"])
    ]
    table = pd.DataFrame(rows, columns=["method", "minus", "rule", "cell", "metric", "value"])
    table = table.assign(
        low=table["value"] - 1, high=table["value"] + 2, seed_sd=0.5, dataset="breakfast", input="true"
    )
    return pd.concat([table.assign(minus="Grammar", value=-9), table])  # a difference is never shown as a score


def test_the_moc_table_shows_the_likeliest_rule_and_marks_quoted_rows():
    table = moc_table(dense_results(), ["RNN"]).loc["breakfast"]
    assert table.loc["true", "RNN"].tolist() == [*(f"{10 + j}.0" for j in range(9)), "17.0–20.0", "28.0"]
    assert list(table.index) == [("true", "RNN"), ("true", "RNN (quoted)"), ("recognised", "RNN (quoted)")]
    assert table.loc[:, "mean"].tolist() == ["18.0", "49.4", "18.5"]


def test_by_rule_stand_in_their_own_columns():
    assert by_rule(dense_results()).iloc[0].to_dict() == {
        "likeliest: MoC": "18.0 (17.0–20.0)",
        "likeliest: frame accuracy": "28.0",
        "balanced: MoC": "38.0 (37.0–40.0)",
        "balanced: frame accuracy": "48.0",
    }


def test_a_quoted_number_stands_beside_the_row_of_its_own_data_set_and_method():
    results = pd.DataFrame({"dataset": ["charades", "mpii"], "method": ["Attention", "Trigram"], "value": [1.0, 2]})
    results = results.assign(input="true", minus="", metric="BLEU-1", low=[0.5, np.nan], high=[1.5, np.nan])
    assert beside_published("I", results, ["BLEU-1"]).to_numpy().tolist() == [["1.0 (0.5–1.5)", "7.95"], ["2.0", ""]]
