"""Learning curves on validation people: is a network trained long enough for a verdict?"""

from collections.abc import Callable

import pandas as pd

from islands.evaluation.results import summarise

EFFORTS = (0.25, 0.5, 1, 2)


def learning_curves(compare: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """Tidy results of `compare(effort=...)` for each effort, with each one's gain over the usual training.

    Each point is a training of its own, because the learning rate falls to zero at a training's end.
    """
    table = pd.concat([compare(effort=effort).assign(effort=f"{effort:g}") for effort in EFFORTS])
    by_effort = table.rename(columns={"method": "network", "effort": "method"})
    return summarise(by_effort, [("2", "1")])
