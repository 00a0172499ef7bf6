"""Tells binary files apart: zip files by their members, and formats that we do not read by their first bytes."""

import io
import re
import zipfile
import zlib

from tspsel.formats.files import FormatError, UnknownFormatError, check_bytes

_AS_CSV = "Save the table as CSV."
_UNREAD = {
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
_UNREAD_ZIPS = {
    "content.xml": ("an OpenDocument file", "Save it as .xlsx or CSV."),
    "xl/workbook.bin": ("an .xlsb workbook", "Save it as .xlsx or CSV."),
    "word/document.xml": ("a Word document", _AS_CSV),
    "data.pkl": ("a PyTorch file", "Save the array with numpy.save."),
    ".shp": ("a zipped shapefile", "Export the points as GeoJSON."),
    "": ("a zip archive", "Unpack it, or give it to `import`, `select`, `predict` or `inspect` with a .zip name."),
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def zip_members(content: bytes) -> list[str]:
    """Empty if this is no zip file. Its size is checked before anything is decompressed."""
    if not content.startswith(b"PK\x03\x04"):
        return []
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(sum(info.file_size for info in archive.infolist()))
            return archive.namelist()
    except _DAMAGE as error:
        raise _damaged(error) from None


def zip_member(content: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.read(name)
    except _DAMAGE as error:
        raise _damaged(error) from None


def refuse_unread_formats(content: bytes, members: list[str]) -> None:
    found = [named for pattern, named in _UNREAD.items() if re.match(pattern, content[:100])]
    found += [named for ending, named in _UNREAD_ZIPS.items() if any(name.endswith(ending) for name in members)]
    for what, advice in found:
        raise UnknownFormatError(f"this is {what}, which tspsel does not read. {advice}")


def _damaged(error: Exception) -> FormatError:
    return FormatError(f"the file is damaged or cut short ({error}). Get a complete copy.")
