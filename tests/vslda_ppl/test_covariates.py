import numpy as np
import pandas as pd
import pytest

import vslda_ppl as vs
from vslda_ppl.covariates import Design, response_values

FRAME = pd.DataFrame(
    {
        "id": list("abcdefgh"),
        "text": "some words",
        "desk": ["news", "arts", "sport", "news"] * 2,
        "year": [1990, 1991, 1995, 2000, 2001, 2005, 2010, 2020],
        "größe (cm)": np.arange(8.0),
        "paid": [True, False] * 4,
        "log": [1, 2, 3, 3] * 2,
    }
)


def corpus(**changes):
    return vs.Corpus.from_frame(FRAME.assign(**changes))


def test_categories_and_numbers_are_centred_and_have_a_scale():
    design = Design("~ desk + year + paid", corpus())
    assert design.names == ["desk[T.news]", "desk[T.sport]", "year", "paid"]
    raw = np.c_[FRAME["desk"] == "news", FRAME["desk"] == "sport", FRAME["year"], FRAME["paid"]]
    np.testing.assert_allclose(design(corpus()), raw - raw.mean(axis=0))
    np.testing.assert_allclose(design.scale, [0.5, 0.5, FRAME["year"].std(ddof=0), 0.5])


@pytest.mark.parametrize(
    ("formula", "n"),
    [
        ("desk * paid + bs(year, df=4)", 9),
        ("cr(year, df=3) + cc(log, df=2)", 5),
        ("poly(`größe (cm)`, 2) + np.log(year) + log(log)", 4),
        ("C(log) + I(year ** 2 / 1.5) + center(year):paid", 4),
    ],
)
def test_new_documents_get_the_training_levels_knots_and_centres(formula, n):
    design = Design(formula, corpus())
    assert len(design.names) == n
    np.testing.assert_allclose(design(corpus().take([6, 1])), design(corpus())[[6, 1]], atol=1e-9)


def test_a_spline_stays_level_beyond_the_training_range():
    design = Design("bs(year, df=4)", corpus())
    np.testing.assert_allclose(design(corpus(year=2050))[0], design(corpus())[-1])


def test_columns_are_read_as_people_keep_them():
    desks = pd.Categorical(FRAME["desk"], ["sport", "unused", "news", "arts"])
    assert Design("desk", corpus(desk=desks)).names == ["desk[T.news]", "desk[T.arts]"]
    years = Design("year", corpus())(corpus())
    for column in (
        FRAME["year"].astype(str),
        pd.to_datetime(FRAME["year"].astype(str), format="%Y"),
    ):
        np.testing.assert_allclose(Design("year", corpus(year=column))(corpus(year=column)), years)
    codes = Design("C(log)", corpus())
    np.testing.assert_array_equal(codes(corpus(log=FRAME["log"] * 1.0)), codes(corpus()))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("year", None, "'year' has no value in document 'c'"),
        ("desk", " ", "'desk' has no value in document 'c'"),
        ("year", "n/a", "'year' holds numbers, but 'n/a' in document 'c'"),
        ("year", 0, r"'log\(year\)' is not finite in document 'c'"),
        ("desk", "food", "'desk' has a level that the fit never saw, 'food', in document 'c'"),
    ],
)
def test_a_bad_value_names_its_column_and_document(column, value, message):
    bad = corpus(**{column: [value if i == 2 else x for i, x in enumerate(FRAME[column])]})
    with pytest.raises(ValueError, match=message):
        Design("desk + log(year)", corpus())(bad)
    if value != "food":
        with pytest.raises(ValueError, match=message):
            Design("desk + log(year)", bad)


@pytest.mark.parametrize(
    "formula",
    [
        "open('{file}', 'w')",
        "{{open('{file}', 'w')}}",
        "I(__import__('pathlib').Path('{file}').touch())",
        "np.save('{file}', year)",
        "year.to_csv('{file}')",
        "I(year.to_csv)('{file}')",
        "I((year).to_csv('{file}'))",
        "bs(year, df=open('{file}', 'w'))",
        "C(desk, levels=[open('{file}', 'w')])",
        "I(`open('{file}', 'w')`)",
        "I((lambda: year)())",
        "I(year.__class__)",
        "I(9 ** 9 ** 9)",
        "bs(year, df=999999999)",
        "(desk + year + paid) ** 99",
        "paid ~ year",
        "year | desk",
        "log(desk)",
        "year +",
        "1",
        "",
    ],
)
def test_a_formula_can_do_nothing_but_make_covariates(formula, tmp_path):
    with pytest.raises(ValueError, match=r"formula|column called"):
        Design(formula.format(file=tmp_path / "made"), corpus())
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("formula", ["a * b", "a:bs(year, df=30)", "poly(year, 30):C(b)"])
def test_too_many_covariates_are_refused_before_they_are_built(formula, monkeypatch):
    monkeypatch.setattr("vslda_ppl.covariates.model_matrix", None)
    levels = [f"level {i}" for i in range(40)]
    frame = pd.DataFrame({"text": "word", "a": levels, "b": levels, "year": range(40)})
    with pytest.raises(ValueError, match="from 1 to 500"):
        Design(formula, vs.Corpus.from_frame(frame))


def test_a_columns_name_is_never_evaluated(tmp_path):
    name = f"\") or open('{tmp_path / 'made'}', 'w') or (\""
    design = Design(f"bs(`{name}`, df=3)", corpus(**{name: FRAME["year"]}))
    assert name in design.names[0] and not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("column", "expected", "classes"),
    [
        (["yes", "no", "", None], [1, 0, np.nan, np.nan], ["no", "yes"]),
        ([True, False, None, True], [1, 0, np.nan, 1], [0, 1]),
        ([10, 2, 2, np.nan], [1, 0, 0, np.nan], [2, 10]),
        (pd.Categorical(["low", "high"] * 2, ["low", "high"]), [0, 1, 0, 1], ["low", "high"]),
        ([3, 1.5, None, 2], [3, 1.5, np.nan, 2], None),
    ],
)
def test_a_response_has_two_classes_or_numbers(column, expected, classes):
    documents = vs.Corpus.from_frame(pd.DataFrame({"text": "word", "y": column}))
    values, found = response_values(documents, "y")
    np.testing.assert_array_equal(values, expected)
    assert found == classes


@pytest.mark.parametrize("column", [FRAME["desk"], 1, None])
def test_any_other_response_is_refused(column):
    with pytest.raises(ValueError, match="two classes or is a number, but the column 'y'"):
        response_values(corpus(y=column), "y")
