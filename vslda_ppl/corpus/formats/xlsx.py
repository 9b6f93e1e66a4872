"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from vslda_ppl.corpus.archives import check_zip, open_bytes
from vslda_ppl.corpus.columns import as_label, listing
from vslda_ppl.corpus.container import Corpus
from vslda_ppl.corpus.formats.grid import MAX_TITLES, Row, from_grid, position, unskipped, width
from vslda_ppl.corpus.formats.source import FORMAT_OPTION, Source

SHEET_OPTION = "sheet= (--sheet)"


def read_xlsx(source: Source) -> Corpus:
    """Read the one sheet that holds the documents."""
    from openpyxl import load_workbook

    with open_bytes(source.path) as stream:
        data = stream.read()
    try:
        check_zip(ZipFile(BytesIO(data)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            typed = load_workbook(BytesIO(data), read_only=True)
            computed = load_workbook(BytesIO(data), read_only=True, data_only=True)
            name = _choose_sheet(computed, source)
            return from_grid(source, unskipped(_rows(typed[name], computed[name]), source))
    except (BadZipFile, KeyError, OSError, ParseError, ZlibError) as error:
        mend = f"Save it as .xlsx without a password, or give its real format with {FORMAT_OPTION}."
        raise ValueError(f"This is not a readable xlsx workbook ({error}). {mend}") from None


def _choose_sheet(book: Any, source: Source) -> str:
    if source.sheet is None:
        heads = {s.title: _head(s) for s in book.worksheets if s.sheet_state == "visible"}
        sheets = [name for name, head in heads.items() if head] or book.sheetnames[:1]
        found = [n for n in sheets if position(heads.get(n, []), source.text_name) is not None]
        found = found or sheets
    else:
        sheets = book.sheetnames
        found = [name for name in sheets if name.casefold() == str(source.sheet).casefold()]
    if len(found) != 1:
        raise ValueError(f"The documents' sheet is one of {listing(sheets)}. Set {SHEET_OPTION}.")
    source.notes.extend([f"sheet: {found[0]!r}"] if len(sheets) > 1 else [])
    return found[0]


def _head(sheet: Any) -> list[str]:
    rows = ([_shown(cell) for cell in row] for row in _cells(sheet))
    return [cell for row in islice(filter(width, rows), MAX_TITLES) for cell in row]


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
            pairs = zip(cells, values, strict=True)
            cells = [f if v.value is None and v.data_type != "str" else v for f, v in pairs]
            unsaved += [cell.coordinate for cell in cells if cell.data_type == "f"]
        texts = [_shown(cell) for cell in cells]
        yield f"row {number}", texts if width(texts) else []
    if unsaved:
        message = f"Formulas with no saved result were read as typed: {listing(unsaved)}."
        warnings.warn(f"{message} Save the workbook from a spreadsheet program.", stacklevel=2)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):  # Excel writes control characters as _x000D_
        return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and re.fullmatch("00+", cell.number_format):
        return as_label(value).zfill(len(cell.number_format))
    return as_label(value)
