"""Record P(s_j = 1) on a tiny corpus: by enumeration, the exact move, and equation 7 as printed."""

import json

import numpy as np

from validation.exactness import oracle
from validation.exactness.enumeration import BATCHES, CASES, run
from validation.study import RESULTS

DRAWS = 20_000


def main() -> None:
    """Print and save the table, with each chain's largest standard error."""
    case = CASES["four words"]
    states, probabilities = oracle.posterior(*case)
    rows = [{"method": "Enumeration", "inclusion": (probabilities @ states.s).round(6).tolist()}]
    for name, as_printed in {"Exact move": False, "As printed": True}.items():
        for particles in (1, 100):
            rng = np.random.default_rng(particles)
            s = run(case, DRAWS, rng, as_printed=as_printed, particles=particles).s
            errors = s.reshape(BATCHES, -1, 4).mean(1).std(0, ddof=1) / np.sqrt(BATCHES)
            row = {"method": f"{name}, U = {particles}", "inclusion": s.mean(0).tolist()}
            rows.append(row | {"error": errors.max().round(6)})
    print(text := json.dumps({"rows": rows}, indent=1))
    (RESULTS / "printed.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
