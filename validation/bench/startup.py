"""What the command line costs before and around its sampling, in CPU seconds of new processes."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import process_time
from typing import Any

import vslda_ppl as vs
from validation.study import Options, Outcome

ROOT = Path(__file__).parents[2]
LIBRARIES = ("pymc", "arviz", "matplotlib")
OVER_IMPORTS = 2  # the target: the demo, less its sampling, as a multiple of the imports
COMPILING = 15  # seconds
MANY_TOPICS = (
    "import vslda_ppl as vs; "
    "vs.fit(vs.paper_corpus(0).corpus, 300, alpha=0.01, chains=1, tune=10, draws=4)"
)
LARGER = (
    "import vslda_ppl as vs; "
    "vs.fit(vs.paper_corpus(0, n_documents=1000).corpus, 10, chains=1, tune=10, draws=4)"
)
DEMO = "from validation.bench.startup import timed_demo; timed_demo()"


@contextmanager
def clocked(
    owner: Any, name: str, clock: Callable[[], float] = process_time
) -> Iterator[list[float]]:
    """Collect the seconds of each call of a method or of a module's function."""
    usual, seconds = getattr(owner, name), []

    def timed(*arguments: Any, **keywords: Any) -> Any:
        started = clock()
        result = usual(*arguments, **keywords)
        seconds.append(clock() - started)
        return result

    setattr(owner, name, timed)
    try:
        yield seconds
    finally:
        setattr(owner, name, usual)


def timed_demo() -> None:
    """Be the `vslda` command, and print last the seconds that its chains spent on their draws."""
    from vslda_ppl.cli import main

    draws: list[float] = []

    def fit(*arguments: Any, **keywords: Any) -> Any:
        from vslda_ppl import sampling  # No sooner than the command itself would import it.
        from vslda_ppl.chains import Runner

        with clocked(Runner, "draw") as seconds:
            result = sampling.fit(*arguments, **keywords)
        draws.extend(seconds)
        return result

    vs.fit = fit  # type: ignore[assignment]
    status = main()
    print(sum(draws))
    sys.exit(status)


def run_python(*arguments: str, **environment: str) -> tuple[float, str, str]:
    """The CPU seconds, the output and the error output of a new interpreter."""
    before = os.times()
    command, variables = [sys.executable, *arguments], os.environ | environment
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, done.stdout, done.stderr


def libraries_imported(*arguments: str) -> set[str]:
    """Those of `LIBRARIES` that a new interpreter imports."""
    _, _, log = run_python("-X", "importtime", *arguments)
    modules = (line.rpartition("|")[2].strip() for line in log.splitlines())
    return {module.partition(".")[0] for module in modules}.intersection(LIBRARIES)


def check_startup(options: Options) -> Outcome:
    """Medians of alternating runs, after a first one with empty numba and PyTensor caches."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {
            "NUMBA_CACHE_DIR": f"{folder}/numba",
            "PYTENSOR_FLAGS": f"base_compiledir={folder}/pytensor",
        }
        demo = "-c", DEMO, "demo", "--cores", "1", "--out", f"{folder}/demo", "--overwrite"
        first, _, told = run_python(*demo, **caches)
        runs = []
        for _ in range(1 if options.quick else 3):
            imports = run_python("-c", f"import {', '.join(LIBRARIES)}", **caches)[0]
            whole, printed, told_again = run_python(*demo, **caches)
            sampling = float(printed.split()[-1])
            helping = run_python("-m", "vslda_ppl", "--help")[0]
            runs.append((helping, imports, whole, sampling, whole - sampling))
        compiled = set(Path(folder).glob("numba/**/*.nbc"))
        run_python("-c", MANY_TOPICS, **caches)
        many_topics = set(Path(folder).glob("numba/**/*.nbc"))
        caches["NUMBA_CACHE_DIR"] = f"{folder}/afresh"
        cold, warm = (run_python("-c", LARGER, **caches)[0] for _ in range(2))
    helping, imports, whole, sampling, rest = map(statistics.median, zip(*runs, strict=True))
    seconds = {
        "vslda --help": helping,
        "importing PyMC, ArviZ and matplotlib": imports,
        "vslda demo": whole,
        "its sampling": sampling,
        "all but its sampling": rest,
        "the first vslda demo": first,
        "its compiling": first - whole,
        "compiling for over 30,000 tokens, with no moves between modes": cold - warm,
    }
    heavy = libraries_imported("-m", "vslda_ppl", "--help")
    checks = {
        f"the demo takes at most {OVER_IMPORTS} times the imports, plus its sampling": (
            rest <= OVER_IMPORTS * imports
        ),
        f"it compiles in {COMPILING} seconds": first - whole <= COMPILING,
        "and so does a larger corpus": cold - warm <= COMPILING,
        "a fit with 300 topics compiles nothing more": many_topics == compiled,
        "--help imports none of PyMC, ArviZ and matplotlib": not heavy,
        "the first run alone says that it compiles": "Compiling" in told
        and "Compiling" not in told_again,
    }
    return Outcome([{"what": what, "seconds": x} for what, x in seconds.items()], checks)
