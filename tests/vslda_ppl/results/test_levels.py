import numpy as np
import pandas as pd
import pytest

from vslda_ppl.results.levels import divide

DAYS = pd.to_datetime(["2023-12-05", "2024-03-04", "2024-03-14"])


def levels_of(cells, name="x", bins=None):
    return divide(pd.Series(cells, name=name), np.arange(len(cells)), bins)


@pytest.mark.parametrize(
    "cells",
    [
        *(
            list(DAYS.strftime(form))
            for form in [
                *("%Y-%m-%d", "%Y/%m/%d 17:30", "%Y-%m-%dT23:30:00-08:00", "%d.%m.%y", "%d-%b-%y"),
                *(
                    "%d/%m/%Y",
                    "%m/%d/%y 1:05 PM",
                    "%A, %B %d, %Y",
                    "%dth %B %Y",
                    "%a %b %d 11:35:52 +0000 %Y",
                ),
            ]
        ),
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.date,
        [20231205, 20240304, 20240314],
        [45265, 45355.5, 45365],
    ],
)
def test_dates_as_spreadsheets_give_them(cells):
    levels = levels_of(cells, name="Date")
    assert (levels.kind, list(levels.values)) == ("date", list(DAYS))


def test_dates_that_read_two_ways_are_refused():
    with pytest.raises(ValueError, match="day or the month first"):
        levels_of(["05/12/2023", "04/03/2024"])
    assert levels_of(["05.12.2023", "04.03.2024"]).labels == ["2023-12-05", "2024-03-04"]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pd.date_range("2024-01-03", periods=60), "week of 2024-01-01"),
        (pd.date_range("2024-01-03", periods=400), "2024-01"),
        (pd.date_range("2021-02-03", periods=1500), "2021 Q1"),
        (pd.date_range("1951-02-03", periods=600, freq="MS"), "1950 to 1951"),
        (["Mar-24", "Jan-24"], "2024-01"),
        (np.arange(1946, 2000), "1945 to 1949"),
        (np.linspace(0.03, 0.99, 100), "0 to 0.1"),
        ([*range(100), 10**9], "0 to 9"),
        ([5, 1, 3, None, np.inf], "1"),
        (["1991", "unknown", *["1990"] * 9], "1990"),
        (pd.Series(["a\ud800", "b"], dtype=object), "a\\ud800"),
        (["Mar 24", "Jan 24", " "], "Jan 24"),
        (["b", "a", 3, None], "3"),
        (pd.Categorical(["high", "low"], ["low", "mid", "high"]), "low"),
        ([True, None, False], "False"),
    ],
)
def test_levels_are_few_round_and_in_order(cells, first):
    levels = levels_of(cells)
    assert levels.labels[0] == first
    assert len(levels.labels) == levels.codes.max() + 1 <= 30


def test_a_bin_starts_at_its_value_and_empty_cells_have_none():
    years = np.r_[1946:2006, np.nan]
    levels = levels_of(years, bins=7)
    assert levels.codes[-1] == -1
    np.testing.assert_array_equal(levels.values[levels.codes[:-1]], years[:-1] // 10 * 10)
