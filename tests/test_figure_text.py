"""Labels of any length and script in figures."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

from islands import load_dataset
from islands.plots import fonts
from islands.plots.matrices import matrix
from islands.plots.style import styled
from islands.plots.timelines import draw_distributions, draw_timelines


def figure_with(label):
    with styled(2, 1) as figure:
        figure.subplots().set(title=label, yticks=[0], yticklabels=[label])
    return figure


def test_a_letter_that_the_font_lacks_comes_from_another():
    figure = figure_with("の")  # DejaVu Sans lacks it, and STIX, which comes with matplotlib, has it
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for text in figure.axes[0].get_yticklabels():
            text.get_window_extent()  # warns of a missing letter
            assert fonts.family_with("の") in text.get_fontfamily()


def test_the_user_is_told_once_which_font_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "family_with", lambda letter: None)
    monkeypatch.setattr(fonts, "advised", set())
    with pytest.warns(UserWarning, match="Noto Sans CJK and Noto Sans Devanagari") as told:
        for suffix in ("png", "pdf"):
            figure_with("切菜 नमस्ते").savefig(tmp_path / f"figure.{suffix}")
    assert len(told) == 1


@pytest.mark.filterwarnings("ignore:No installed font", "error:.*constrained_layout")
def test_a_very_long_name_is_shortened():
    data = load_dataset(Path(__file__).with_name("inputs") / "odd_names.csv")
    video, longest = data.videos["v1"], max(data.classes, key=len)
    certain = np.eye(len(data.classes))[[data.classes.index(longest)]]
    figures = [
        draw_timelines(data, {longest: {longest: (0, video.runs)}}),
        draw_distributions(data, np.array([0, 9]), {"a model": certain}),
        matrix(np.eye(2), [longest, "a"], [longest, "b"], "true", "forecast", "share"),
    ]
    for figure in figures:
        figure.draw_without_rendering()
        texts = [text.get_text() for text in figure.findobj(Text)]
        assert max(map(len, texts)) <= 120 and any("x…x" in text for text in texts)
