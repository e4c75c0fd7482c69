"""The explorer's second view: what partial credit and what selection add, with sliders for β and γ."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from islands.arrays import Runs
from islands.plots.colours import action_colours
from islands.plots.explorer import Board, Explorer, Paint, menu, slider
from islands.plots.style import BLUE, GREEN, ORANGE
from islands.plots.timelines import RIGHT, SHALLOWS, WRONG

BETAS = [percent / 100 for percent in range(0, 101, 5)]
GAMMAS = [half / 2 for half in range(-1, 9)]
WIDTH, ROW = 100, 20  # percent, pixels


class Earned(NamedTuple):
    """A selector's weighted accuracy is `fine + β * coarse`, in percent."""

    fine: float
    coarse: float


class Study(NamedTuple):
    """The selectors of one data set, and their answers for one of its videos."""

    title: str
    classes: Sequence[str]
    hierarchy: Mapping[str, str]
    always_fine: float
    always_coarse: float  # at β = 1
    earned: Mapping[float, Earned]  # by γ
    truth: Runs  # the video's future
    answers: Mapping[float, Runs]  # by γ. The coarse labels are numbered after the classes.
    coarse_names: Sequence[str]


def _scores(board: Board, when: Mapping[str, float], study: Study) -> None:
    """Three bars, each of which starts where the last one ends, and their sum."""

    def bar(when: Mapping[str, float], row: int, ends: tuple[float, float], colour: str, text: str) -> None:
        board.caption(when, (0, WIDTH), 44 * row, text)
        board.box(when, sorted(ends), (44 * row + 18, 44 * row + 18 + ROW), Paint.of(colour))

    for row in range(4):
        board.box(when, (0, WIDTH), (44 * row + 18, 44 * row + 18 + ROW), Paint.of("#f4f4f4"))
    bar(when, 0, (0, study.always_fine), BLUE, f"Always fine: {study.always_fine:.1f}%")
    for beta in BETAS:
        better = max(study.always_fine, beta * study.always_coarse)
        text = f"Partial credit, without any choosing: {better - study.always_fine:+.1f}"
        bar({**when, "beta": beta}, 1, (study.always_fine, better), ORANGE, text)
        for gamma, (fine, coarse) in study.earned.items():
            both, total = {**when, "beta": beta, "gamma": gamma}, fine + beta * coarse
            bar(both, 2, (better, total), GREEN if total >= better else WRONG, f"Selection: {total - better:+z.1f}")
            bar(both, 3, (0, total), "#555555", f"The selector's score, or weighted accuracy: {total:.1f}%")


def _example(board: Board, when: Mapping[str, float], study: Study) -> None:
    paints = [*map(Paint.of, action_colours(study.classes, study.hierarchy), study.classes, strict=True)]
    paints += [Paint.of(SHALLOWS, f"{name} (coarse)") for name in study.coarse_names]
    parents = np.array([len(study.classes) + study.coarse_names.index(study.hierarchy[c]) for c in study.classes])
    marks = [Paint.of(WRONG, "wrong", False), Paint.of(RIGHT, "right", False)]

    def row(when: Mapping[str, float], runs: Runs, y: tuple[float, float], paints: Sequence[Paint]) -> None:
        runs = runs.stretched(WIDTH / study.truth.ends[-1])
        for number, start, end in zip(runs.actions, runs.starts, runs.ends, strict=True):
            board.box(when, (start, end), y, paints[number])

    board.caption(when, (0, WIDTH), 196, "One video's future: the selector's answers")
    for gamma, answers in study.answers.items():
        ends = np.union1d(answers.ends, study.truth.ends)
        given, true = answers.at(ends - 0.5), study.truth.at(ends - 0.5)
        right = Runs.merged((given == true) | (given == parents[true]), ends)
        row({**when, "gamma": gamma}, answers, (214, 214 + ROW), paints)
        row({**when, "gamma": gamma}, right, (235, 240), marks)
    board.caption(when, (0, WIDTH), 246, "What happened")
    row(when, study.truth, (264, 264 + ROW), paints)


def selection_explorer(studies: Sequence[Study]) -> Explorer:
    board = Board(
        [
            menu("study", "Data set", [study.title for study in studies]),
            slider("beta", "β, coarse credit", BETAS, 0.5),
            slider("gamma", "γ, boldness", GAMMAS, 2),
        ]
    )
    for number, study in enumerate(studies):
        _scores(board, {"study": number}, study)
        _example(board, {"study": number}, study)
    description = "A selector's weighted accuracy, split into always fine, partial credit and selection."
    return board.explorer(description, 264 + ROW, None)
