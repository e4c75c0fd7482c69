"""Forecast what a person in a video will do next, and find the islands where that can be trusted.

The examples build on these lines. The kitchen is a simulated data set, and the model ships with the package.

>>> import islands
>>> data = islands.load_dataset("kitchen")
>>> train, test = data.folds[0]
>>> video = next(iter(test))
>>> baseline = islands.fit(train, "look_up")
>>> model = islands.load_model("breakfast")
>>> so_far = 30 * ["SIL"] + 90 * ["take_bowl"] + 60 * ["pour_cereals"]
>>> forecast = model.forecast(so_far, horizon=600)
"""

from islands.api.backtesting import backtest
from islands.api.comparing import compare
from islands.api.comparison import Comparison
from islands.api.fitting import fit
from islands.api.forecast import Forecast
from islands.api.model import Model, load_model
from islands.api.scoring import cross_validate, export_results, score
from islands.data.dataset import Dataset, Video
from islands.data.load import load_dataset
from islands.data.video import extract_features
from islands.errors import DataError

__all__ = [
    "Comparison",
    "DataError",
    "Dataset",
    "Forecast",
    "Model",
    "Video",
    "backtest",
    "compare",
    "cross_validate",
    "export_results",
    "extract_features",
    "fit",
    "load_dataset",
    "load_model",
    "score",
]
