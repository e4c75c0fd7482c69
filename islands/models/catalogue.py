"""The names that `islands.fit(model=...)` takes."""

from typing import Any

from islands.errors import DataError, unknown
from islands.models.baselines import Grammar, MostFrequent, NearestNeighbour, RepeatLast
from islands.models.bayesian import Bayesian, Recurrent
from islands.models.cycle_consistency import CycleConsistency
from islands.models.format1.blend import Blend
from islands.models.look_up import LookUp
from islands.models.next_action import NextAction
from islands.models.ours.forecaster import Forecaster
from islands.models.rnn import RNN
from islands.models.seq2seq import Seq2Seq
from islands.models.spec import ModelSpec
from islands.models.supervised import Supervised
from islands.models.temporal_aggregates import TemporalAggregates
from islands.models.trigram import Random, Trigram
from islands.models.weak import Weak
from islands.models.weak_clocked import ClockedWeak

MODELS = {
    "islands": ModelSpec(Forecaster),
    "look_up": ModelSpec(LookUp),
    "repeat_last": ModelSpec(RepeatLast),
    "most_frequent": ModelSpec(MostFrequent),
    "trigram": ModelSpec(Trigram),
    "grammar": ModelSpec(Grammar),
    "nearest_neighbour": ModelSpec(NearestNeighbour),
    "random": ModelSpec(Random),
    "next_action": ModelSpec(NextAction),
    "seq2seq": ModelSpec(Seq2Seq),
    "rnn": ModelSpec(RNN),
    "weak": ModelSpec(Weak),
    "weak_clocked": ModelSpec(ClockedWeak),
    "supervised": ModelSpec(Supervised),
    "bayesian": ModelSpec(Bayesian),
    "ensemble": ModelSpec(Recurrent, members=3),
    "dropout": ModelSpec(Recurrent, {"sampling": True}),
    "cycle_consistency": ModelSpec(CycleConsistency, members=3),
    "temporal_aggregates": ModelSpec(TemporalAggregates, members=3),
}
RETIRED = {"islands_0.1": ModelSpec(Blend)}  # saved files may hold these


def model_spec(model: str, **settings: Any) -> ModelSpec:
    """A named model, with some of its settings changed."""
    if not isinstance(model, str) or model not in MODELS:
        raise DataError(unknown("model", model, MODELS))
    try:
        return MODELS[model].but(**settings)
    except DataError as error:
        raise DataError(f"{model}: {error}") from None
