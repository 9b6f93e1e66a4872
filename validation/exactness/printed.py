"""Print P(s_j = 1) on a tiny corpus: by enumeration, the exact move, and equation 7 as printed."""

import numpy as np

from validation.exactness import oracle
from validation.exactness.enumeration import BATCHES, CASES, run

DRAWS = 20_000


def main() -> None:
    """Print the table, with each row's largest standard error."""
    case = CASES["four words"]
    states, probabilities = oracle.posterior(*case)
    print("| Enumeration |", " | ".join(f"{p:.3f}" for p in probabilities @ states.s), "| |")
    for name, as_printed in {"Exact move": False, "As printed": True}.items():
        for particles in (1, 100):
            rng = np.random.default_rng(particles)
            s = run(case, DRAWS, rng, as_printed=as_printed, particles=particles).s
            errors = s.reshape(BATCHES, -1, 4).mean(1).std(0, ddof=1) / np.sqrt(BATCHES)
            cells = (f"{x:.3f}" for x in (*s.mean(0), errors.max()))
            print(f"| {name}, U = {particles} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
