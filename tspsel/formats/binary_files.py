"""Recognises zip files by their members, and unsupported binary formats by their first bytes."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError

from tspsel.formats.files import FormatError, UnknownFormatError, check_bytes

_AS_CSV = "Save the table as CSV."
_UNSUPPORTED = {
    rb"%PDF-": ("a PDF file", _AS_CSV),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a picture", "Give the cities' coordinates as CSV."),
    rb"\xd0\xcf\x11\xe0": ("an .xls workbook, or another old or encrypted Office file", "Save it as .xlsx or CSV."),
    rb"PAR1": ("a Parquet file", _AS_CSV),
    rb"ARROW1": ("an Arrow or Feather file", _AS_CSV),
    rb"SQLite format 3": ("a SQLite database or GeoPackage", "Export the table as CSV or GeoJSON."),
    rb"\x00\x00\x27\x0a": ("a shapefile", "Export the points as GeoJSON."),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Save the array with numpy.save."),
    rb"\x89HDF": ("an HDF5 file", "Save the array with numpy.save."),
    rb"MATLAB \d": ("a MATLAB file", "Save the array with writematrix."),
    rb"RD[XA]\d\n|X\n\x00\x00\x00": ("an R data file", "Save the table with write.csv."),
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": ("a bzip2, xz, zstd, 7z or RAR file", "Unpack it."),
    rb"\{\\rtf": ("an RTF document", "Save it as plain text."),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table)": ("an HTML page", _AS_CSV),
}
_UNSUPPORTED_ZIPS = {
    "content.xml": ("an OpenDocument file", "Save it as .xlsx or CSV."),
    "xl/workbook.bin": ("an .xlsb workbook", "Save it as .xlsx or CSV."),
    "word/document.xml": ("a Word document", _AS_CSV),
    "data.pkl": ("a PyTorch file", "Save the array with numpy.save."),
    ".shp": ("a zipped shapefile", "Export the points as GeoJSON."),
    "": ("a zip archive", "Unpack it. Commands that take many files also take it if its name ends in .zip."),
}


def zip_members(content: bytes) -> list[str]:
    """The names of the members, or [] if this is not a zip file. Checks the size without decompressing anything."""
    if not content.startswith(b"PK\x03\x04"):
        return []
    with refusing_damage("the file"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(info.file_size for info in archive.infolist()))
        return archive.namelist()


def zip_member(content: bytes, name: str) -> bytes:
    with refusing_damage("the file"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read(name)


def refuse_unsupported_formats(content: bytes, members: list[str]) -> None:
    found = [named for pattern, named in _UNSUPPORTED.items() if re.match(pattern, content[:100])]
    found += [named for ending, named in _UNSUPPORTED_ZIPS.items() if any(name.endswith(ending) for name in members)]
    for what, advice in found:
        raise UnknownFormatError(f"this is {what}, which tspsel does not read. {advice}")


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Turns what zipfile and NumPy raise for a damaged file into an error for the user."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, TokenError, ValueError) as error:
        raise FormatError(f"{what} is damaged or cut short ({error}). Get a complete copy.") from None
