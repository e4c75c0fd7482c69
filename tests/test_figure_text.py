"""Labels of any length and script in figures."""

import warnings
from pathlib import Path

import pytest

from islands import load_dataset
from islands.plots import fonts
from islands.plots.style import styled
from islands.plots.timelines import draw_timelines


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
