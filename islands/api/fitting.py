"""`fit`: train a model, and measure the thresholds for its islands."""

from functools import partial
from typing import Any

from islands.api.model import Model
from islands.data.dataset import BACKGROUND, Dataset
from islands.data.extraction import FeatureSource
from islands.data.prefix import INPUTS, training_input
from islands.devices import pick_device
from islands.errors import DataError, positive, unknown
from islands.evaluation.calibration import COPY_EFFORT, Calibration, calibrate, can_calibrate
from islands.evaluation.leaks import TrainingVideos
from islands.evaluation.priors import priors_of
from islands.models.catalogue import model_spec
from islands.models.ensemble import Ensemble
from islands.models.look_up import LookUp
from islands.models.settings import FLAG, SEED, check, or_none
from islands.models.spec import train_predictor
from islands.spare_cores import meanwhile
from islands.training import showing_progress

WORTH_A_PROCESS = 0.5  # the effort from which a training takes longer than a process needs to start


def check_input(data: Dataset, input: str, training: bool = False) -> None:
    """Refuse anything but a data set that has this input or, for `training`, the one that it is learned from."""
    if not isinstance(data, Dataset) or not len(data):
        raise DataError("expected a data set with videos, from islands.load_dataset or one of its folds")
    if not isinstance(input, str) or input not in INPUTS:
        raise DataError(unknown("input", input, INPUTS))
    if (training_input(input, data) if training else input) not in data.inputs:
        raise DataError(f"{data.name} has no {input} input; it has {', '.join(data.inputs)}")


def check_folds(data: Dataset) -> None:
    if not data.folds:
        raise DataError(f"{data.name} has no folds: holding people out needs at least two, or split lists")


def check_frame_labels(test: Dataset) -> None:
    if not test.has_frame_labels:
        raise DataError(f"{test.name}: MoC needs a label for every frame of the test videos")


def background_is_action(data: Dataset) -> bool:
    """Whether `background` is annotated like any other action, and does not merely fill the gaps."""
    if BACKGROUND not in data.classes:
        return False
    return any(video.weak or data.classes.index(BACKGROUND) in video.spans[:, 2] for video in data)


def fit(
    data: Dataset,
    model: str = "islands",
    *,
    input: str = "true",
    seed: int = 0,
    device: str = "auto",
    effort: float = 1,
    calibrated: bool | None = None,
    progress: bool = True,
    **settings: Any,
) -> Model:
    """Train a model on all the videos of `data`.

    input: what it will be shown: "true" labels, "recognised" labels, or "features".
    effort: scales the number of training updates.
    calibrated: measure thresholds for islands. By default only ours, "bayesian" and the ensembles do. It takes
        three copies of the model, which each hold out a third of the people.
    progress: show a bar on stderr for each step that takes over a second.
    settings: the model's own, like `width=128`.

    >>> repeater = islands.fit(train, "repeat_last")
    >>> repeater.forecast(video.labels[:100], horizon=3).labels() == 3 * [video.labels[99]]
    True
    """
    spec, device = model_spec(model, **settings), pick_device(device)
    positive(effort, "effort")
    check("seed", seed, SEED)
    check("calibrated", calibrated, or_none(FLAG))
    check_input(data, input, training=True)
    check("progress", progress, FLAG)
    priors, calibration = priors_of(data), Calibration()
    dense, copies = spec.kind.forecasts_frames and data.has_frame_labels, spec.for_calibration()
    if calibrated is None:
        calibrated = spec.kind.calibrated_by_default or copies == spec  # an ensemble may be its own copies
    calibrated = calibrated and dense and can_calibrate(data, copies.members)
    with_copies = calibrated and copies != spec
    # The model trains beside its copies. But features would be read twice, and a GPU needs no help.
    worth_a_process = with_copies and effort >= WORTH_A_PROCESS and input != "features" and device == "cpu"
    training = partial(train_predictor, spec, data, input, seed, effort, device)
    with showing_progress(progress), meanwhile(training, worth_a_process) as trained:
        if with_copies:
            held_out = train_predictor(copies, data, input, seed, COPY_EFFORT * effort, device)
        else:
            held_out = trained()
        if calibrated:
            assert isinstance(held_out, Ensemble)
            calibration = calibrate(held_out, data, priors, effort)
        predictor = trained()
    return Model(
        name=model,
        spec=spec,
        predictor=predictor,
        classes=data.classes,
        hierarchy=data.hierarchy,
        fps=data.fps,
        input=input,
        background_is_action=background_is_action(data),
        priors=priors,
        calibrated=calibration,
        look_up=LookUp.of(data, predictor.shape) if dense else None,
        trained_on=TrainingVideos.of(data),
        features=FeatureSource.of(data) if input == "features" else FeatureSource(),
    )
