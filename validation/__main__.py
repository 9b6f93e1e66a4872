"""`python -m validation NAME [--quick] ...` runs the study in validation/NAME."""

import importlib
import sys

STUDIES = {
    "sbc": "simulation-based calibration on the paper's 35-word setup",
    "recovery": "recovery of the paper's hand-made topics",
    "power": "which check catches which planted bug",
    "quality": "the default settings on raw text",
    "paper": "the paper's tables and figures, and older models on AP",
    "matching": "topic matching and the verdict, on real chains",
    "evaluate": "held-out likelihood and coherence, against other packages",
    "extensions": "the cost of NUTS on hyperparameters, and stock PyMC",
    "bench": "speed, against tomotopy, MALLET and topica",
    "reading": "tokenising, against scikit-learn",
    "prevalence": "topics by group and over time: coverage, BBC and the State of the Union",
    "covariates": "covariates and responses, against tomotopy and topica",
    "updating": "adding documents to a fit, against a fresh fit",
    "showcase": "the README's topics and picture, from the State of the Union",
    "manual": "copy the results into README.md and docs/",
}


def main(argv: list[str]) -> int:
    """Run one study, and return its exit code."""
    if not argv or argv[0] not in STUDIES:
        print("usage: python -m validation NAME [--quick] [--help]\n")
        print("\n".join(f"  {name:<12}{about}" for name, about in STUDIES.items()))
        return 0 if argv in (["-h"], ["--help"]) else 2
    return importlib.import_module(f"validation.{argv[0]}").main(argv[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
