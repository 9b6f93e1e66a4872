"""Bugs to plant in a temporary copy of `custom_steps`, to show that the checks can fail."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import custom_steps
from custom_steps import jit

PACKAGE = Path(custom_steps.__file__).parent


class Bug(NamedTuple):
    """Replacements of text in one file of the package."""

    file: str
    edits: dict[str, str]

    def applied(self, package: Path) -> str:
        """The file's text with the bug in it."""
        text = (package / self.file).read_text(encoding="utf-8")
        for old, new in self.edits.items():
            if text.count(old) != 1:
                raise ValueError(f"{self.file} has {old!r} {text.count(old)} times, not once.")
            text = text.replace(old, new)
        return text


BUGS = {
    "V in place of S in equation 5": Bug(
        "kernels/gibbs.py", {"topic_totals(counts.s,": "topic_totals(np.ones_like(counts.s),"}
    ),
    "A token's own count left in n_kj": Bug(
        "kernels/gibbs.py",
        {
            "pointer(counts.n_kj, entry[WORD] * width)[k] += change": "",
            "n_k[new] += 1": "n_k[new] += 1; counts.n_kj[entry[WORD], old] -= 1; "
            "counts.n_kj[entry[WORD], new] += 1",
        },
    ),
    "Rejection bound not lowered as a topic shrinks": Bug(
        "kernels/gibbs.py", {"if n_k[old] - BATCH < floor[old]:": "if False:"}
    ),
    "Tokens of one word share a batch": Bug(
        "kernels/batches.py", {" | (last_with[1, j] == batch)": ""}
    ),
    "Topics past the first vector searched without the lane's offset": Bug(
        "kernels/categorical.py", {"target - ends[lane - 1]": "target"}
    ),
    "Current labels left out of the particles": Bug(
        "kernels/selection.py", {"replay = was_on and u == 0": "replay = False"}
    ),
    "Topics' normalisers dropped from a flip": Bug(
        "kernels/selection.py", {" + log_widening(counts.n_k, B, beta, spare)": ""}
    ),
    "Merged topic weighed with the other's B_k": Bug(
        "kernels/allocation.py", {"n_a + n_c + B[a]": "n_a + n_c + B[c]"}
    ),
    "Choice of pair dropped from merge-split": Bug(
        "kernels/merge_split.py",
        {"-np.log(chance[b, c])": "0.0", " + np.log(reverse[a, c])": ""},
    ),
    "Jacobian dropped from merge-split's move of alpha": Bug(
        "kernels/merge_split.py", {" - np.log(alpha[b] + alpha[c])": "", " + np.log(whole)": ""}
    ),
    "Choice of word dropped from the jump": Bug("jump.py", {" - np.log(chances[lone].item())": ""}),
    "Table counts off by one customer": Bug(
        "kernels/concentration.py", {"u * (x[k] + i)": "u * (x[k] + i + 1)"}
    ),
    "Forced words counted in lambda's update": Bug(
        "hyperparameters.py", {"np.count_nonzero(chain.free) - on": "chain.n_words - on"}
    ),
}


def copy_package(folder: Path) -> Path:
    """Copy the package with its compiled kernels, whose names will then outlast an edit."""
    package = Path(shutil.copytree(PACKAGE, folder / PACKAGE.name))
    digest = repr(jit._digest(package / "kernels"))
    plant(
        Bug("jit.py", {"_digest(Path(function.__code__.co_filename).parent)": digest}),
        package,
    )
    return package


def plant(bug: Bug, package: Path) -> None:
    """Edit a copy of the package."""
    (package / bug.file).write_text(bug.applied(package), encoding="utf-8")


def forget_compiled(module: str, package: Path) -> None:
    """Delete the machine code of a module of the kernels, and of every one that imports it."""
    kernels = package / "kernels"
    for path in (kernels / "__pycache__").glob(f"{module}.*"):
        path.unlink()
    imports = re.compile(rf"^from custom_steps\.kernels.*\b{module}\b", re.MULTILINE)
    for path in kernels.glob("*.py"):
        if imports.search(path.read_text(encoding="utf-8")):
            forget_compiled(path.stem, package)
