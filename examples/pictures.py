"""Fit the three examples and draw the guide's pictures: `python -m examples.pictures DIR`."""

import argparse
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import vslda_ppl as vs
from examples import document_tau, hierarchical, word_features
from examples.planted import Planted

TOPICS = [f"topic {k}" for k in range(1, 5)]


def _quantiles(draws: xr.DataArray) -> np.ndarray:
    return draws.quantile([0.05, 0.5, 0.95], ("chain", "draw")).values.reshape(3, -1)


def _intervals(axes: Axes, draws: xr.DataArray, truth: np.ndarray, labels: list[str]) -> None:
    low, middle, high = _quantiles(draws)
    axes.errorbar(middle, labels, xerr=[middle - low, high - middle], fmt="o", label="90% interval")
    axes.plot(truth.ravel(), labels, "|", color="C3", markersize=16, mew=2, label="planted")
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.figure.legend(loc="outside right center", frameon=False)


def _hierarchical(axes: Axes, data: Planted, fit: vs.Fit) -> None:
    base = fit.idata["posterior"]["base"].isel(topic=data.order(fit))
    _intervals(axes, base, data.truth["base"], TOPICS)
    axes.set_xlabel("Base measure of alpha")


def _word_features(axes: Axes, data: Planted, fit: vs.Fit) -> None:
    effect = fit.idata["posterior"]["effect"]
    _intervals(axes, effect, data.truth["effect"], effect["feature"].values.tolist())
    axes.set_xlabel("Effect on the log odds of being informative")


def _document_tau(axes: Axes, data: Planted, fit: vs.Fit) -> None:
    low, middle, high = _quantiles(fit.idata["posterior"]["tau"])
    errors = [middle - low, high - middle]
    axes.errorbar(data.truth["tau"], middle, errors, fmt=".", ecolor="0.8", zorder=1)
    axes.axline((0, 0), slope=1, color="C3")
    axes.set(xlabel="Planted tau of each document", ylabel="Fitted, 90% interval")


PICTURES = {
    hierarchical: _hierarchical,
    word_features: _word_features,
    document_tau: _document_tau,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for example, draw in PICTURES.items():
        planted = example.generate()
        model = example.model(planted.corpus, paper_prior=True, **planted.arguments)
        result = vs.sample(model, chains=2, tune=200, draws=400, sweeps=3, random_seed=1)
        figure = Figure(figsize=(7, 2.6), layout="constrained")
        draw(figure.subplots(), planted, result)
        name = example.__name__.removeprefix("examples.").replace("_", "-")
        figure.savefig(folder / f"extending-{name}.png", dpi=100)
