"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile
from zlib import error as ZlibError

from vslda_ppl.corpus.columns import as_label, listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.grid import MAX_TITLE_ROWS, Row, filled, from_grid, names_text
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source

SHEET_OPTION = "sheet= (--sheet)"


def read_xlsx(source: Source) -> Corpus:
    """Read the one sheet that holds the documents."""
    from openpyxl import load_workbook

    with source.open() as stream:
        data = stream.read()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            typed, computed = (
                load_workbook(BytesIO(data), read_only=True, data_only=values)
                for values in (False, True)
            )
            name = _choose_sheet(computed, source)
            return from_grid(source, _rows(typed[name], computed[name]))
    except (BadZipFile, KeyError, OSError, ParseError, ZlibError) as error:
        raise ValueError(
            f"This is not a readable xlsx workbook ({error}). Save it as .xlsx without a "
            f"password, or give its real format with {FORMAT_OPTION}."
        ) from None


def _choose_sheet(book: Any, source: Source) -> str:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if source.sheet is not None:
        found = [name for name in sheets if name.casefold() == str(source.sheet).casefold()]
        if not found:
            raise ValueError(
                f"There is no sheet {source.sheet!r}. Set {SHEET_OPTION} to one of "
                f"{listing(list(sheets))}."
            )
        return found[0]
    heads = {name: _head(sheet) for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    used = [name for name, head in heads.items() if head] or list(sheets)[:1]
    named = [name for name in used if names_text(heads.get(name, []), source)] or used
    if len(named) != 1:
        raise ValueError(
            f"Several sheets could hold the documents: {listing(named)}. "
            f"Name one with {SHEET_OPTION}."
        )
    if len(used) > 1:
        source.notes.append(f"sheet: {named[0]!r}")
    return named[0]


def _head(sheet: Any) -> list[str]:
    rows = ([_shown(cell) for cell in row] for row in _cells(sheet))
    return [cell for row in islice(filter(filled, rows), MAX_TITLE_ROWS) for cell in row]


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
    return sheet.iter_rows()


def _rows(typed: Any, computed: Any) -> Iterator[Row]:
    """Yield the rows as text. The computed sheet is read only as far as there are formulas."""
    results = enumerate(_cells(computed), 1)
    unsaved = []
    for number, cells in enumerate(_cells(typed), 1):
        if any(cell.data_type == "f" for cell in cells):
            values = next(row for at, row in results if at == number)
            cells = [_result(*pair) for pair in zip(cells, values, strict=True)]
            unsaved += [cell.coordinate for cell in cells if cell.data_type == "f"]
        texts = [_shown(cell) for cell in cells]
        yield Row(f"row {number}", texts if filled(texts) else [])
    if unsaved:
        warnings.warn(
            f"Formulas with no saved result were read as typed: {listing(unsaved)}. To get "
            "their results, open the workbook in a spreadsheet program and save it.",
            stacklevel=2,
        )


def _result(typed: Any, computed: Any) -> Any:
    return typed if computed.value is None and computed.data_type != "str" else computed


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):  # Excel writes control characters as _x000D_
        return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and re.fullmatch("00+", cell.number_format):
        return as_label(value).zfill(len(cell.number_format))
    return as_label(value)
