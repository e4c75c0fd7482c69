"""A second core changes how long a call takes, and nothing else."""

import os
import warnings

import pandas as pd
import pytest
from conftest import small_kitchen

import islands
from islands.spare_cores import meanwhile
from islands.training import with_threads


def test_a_fit_on_two_cores_saves_the_same_file_as_on_one(monkeypatch, tmp_path):
    monkeypatch.setattr("islands.api.fitting.WORTH_A_PROCESS", 0)
    for threads in (1, 2):
        with with_threads(threads):
            islands.fit(small_kitchen().folds[0].train, effort=0.03, device="cpu").save(tmp_path / str(threads))
    one, two = (islands.api.storage.read_checked(tmp_path / name) for name in "12")
    assert one[0] == two[0] and all(array.tobytes() == two[1][name].tobytes() for name, array in one[1].items())


def test_a_backtest_on_two_cores_is_that_on_one(good_model):
    tables, test = [], islands.load_dataset("kitchen").folds[0].test
    for threads in (1, 2):
        with with_threads(threads):
            tables.append(islands.backtest(good_model, test.subset(list(test.videos)[::8])))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


@pytest.mark.parametrize(("threads", "wanted", "elsewhere"), [(2, True, True), (2, False, False), (1, True, False)])
def test_another_process_works_only_if_it_is_wanted_and_has_a_core(threads, wanted, elsewhere):
    with with_threads(threads), meanwhile(os.getpid, wanted) as result:
        assert (result() != os.getpid()) == elsewhere and result() == result()


def test_an_error_in_the_caller_comes_through_alone():
    with warnings.catch_warnings(action="error"), with_threads(2), pytest.raises(KeyError), meanwhile(os.getpid, True):
        raise KeyError
