"""The picture of a training."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from islands.plots.style import BLUE, styled


def loss_curve(losses: Sequence[float], window: int = 20) -> Figure:
    """Each update's loss, and their running mean."""
    with styled(5.5, 2.6) as figure:
        ax = figure.subplots()
        ax.plot(losses, color=BLUE, alpha=0.3, linewidth=0.8, label="one batch")
        ax.plot(pd.Series(losses).rolling(window, center=True).mean(), color=BLUE, label=f"mean of {window}")
        ax.set(xlabel="update", ylabel="loss", ylim=(min(0, *losses), None))
        ax.legend()
    return figure
