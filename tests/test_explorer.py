"""`model.explore`, driven in a real browser."""

import pandas as pd
import pytest
from browser import drawn_text, offline_page
from conftest import fitted

import islands
from islands.data.kitchen import simulate
from islands.plots.explorer import MIME_TYPE, NOTEBOOK_WIDTH, Explorer

ODD = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "$a$ & {{b}} 'c'"]


def test_the_sliders_show_what_the_model_forecasts(good_model, tmp_path):
    video = next(iter(simulate().folds[0].test))
    good_model.explore(video).save(tmp_path / "explorer.html")
    with offline_page() as page:
        page.goto((tmp_path / "explorer.html").as_uri())
        for percent, precision in [(20, 50), (20, 70), (65, 70)]:
            page.locator("input[name=cut]").fill(str(percent))
            page.locator("input[name=precision]").fill(str(precision))
            cut = percent * video.length // 100
            forecast = good_model.forecast(video.labels[:cut], int(1.15 * video.length) - cut)
            calls = forecast.islands(precision / 100).query("level != 'unknown'")
            called, left = (calls["end"] - calls["start"]).sum() / 5, forecast.remaining()["seconds"][0.5]
            text = drawn_text(page.locator(".explorer"))
            assert f"Islands at {precision}%: {called:.0f} s called" in text and f"Time left: {left:.0f} s" in text


def test_names_stay_text(tmp_path):
    rows = [(f"{ODD[0]}{v}", 40 * k, 40 * k + 40, label) for v in range(5) for k, label in enumerate(ODD)]
    data = islands.load_dataset(pd.DataFrame(rows, columns=["video", "start", "end", "label"]))
    islands.fit(data, "look_up").explore(next(iter(data))).save(tmp_path / "explorer.html")
    with offline_page() as page:
        page.goto((tmp_path / "explorer.html").as_uri())
        page.get_by_text(ODD[1]).first.hover(force=True)
        assert page.locator("#vg-tooltip-element").inner_text() == ODD[1]
        assert all(label in drawn_text(page.locator(".explorer")) for label in ODD)
        assert page.locator("img").count() == 0 and page.locator("option").inner_text() == f"{ODD[0]}0"


def test_the_picture_fills_a_page_and_has_its_own_width_in_a_notebook(kitchen, tmp_path):
    explorer = fitted("grammar").explore(next(iter(kitchen)))
    shown = explorer._repr_mimebundle_()[MIME_TYPE]
    assert shown["width"] == NOTEBOOK_WIDTH
    Explorer(shown).save(tmp_path / "explorer.html")  # as the book does with a notebook's output
    with offline_page(390) as page:
        page.goto((tmp_path / "explorer.html").as_uri())
        assert 350 < page.locator(".explorer svg").bounding_box()["width"] <= 390


def test_a_model_without_futures_shows_no_scenarios(kitchen):
    spec = fitted("grammar").explore(next(iter(kitchen))).to_json()
    assert "What happened" in spec and "scenarios, with weights" not in spec


def test_a_sequence_model_is_refused(kitchen):
    with pytest.raises(islands.DataError, match="without times"):
        fitted("seq2seq").explore(next(iter(kitchen)))
