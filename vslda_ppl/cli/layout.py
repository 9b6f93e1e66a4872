"""The title and the columns that ``vslda report`` chose, kept for whatever rewrites the folder."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vslda_ppl.fitted import Fit

FILE = "report_options.json"


def read_layout(folder: Path, fit: Fit) -> tuple[str | None, dict[str, Any]]:
    """Return the title, and ``by`` and ``leave_out`` without the columns that `fit` lacks."""
    file = folder / FILE
    try:
        saved = json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ValueError(f"{file} is damaged: {error}. Remove it, and choose again.") from None
    present = {str(name).casefold() for name in fit.corpus.metadata}
    by, leave_out = (
        [name for name in saved.get(key) or () if name.casefold() in present]
        for key in ("by", "leave_out")
    )
    return saved.get("title"), {"by": by if saved.get("by") else None, "leave_out": leave_out}


def write_layout(folder: Path, title: str | None, columns: dict[str, Any]) -> None:
    """Keep what `read_layout` returns."""
    from vslda_ppl.results.atomic import replacing

    with replacing(folder / FILE) as temporary:
        temporary.write_text(json.dumps({"title": title, **columns}, indent=1))
