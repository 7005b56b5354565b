"""Open compressed files and zip archives, within the limits on their uncompressed size."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from wedge_core.data import limits
from wedge_core.errors import WedgeError
from wedge_core.executors import check_resources

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_DECOMPRESSION_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Every Office Open XML or OpenDocument file has one of these.
_WORKBOOK_MEMBERS = ("[Content_Types].xml", "mimetype", "xl/")


def _open_zstd(stream: BinaryIO) -> BinaryIO:
    """Decompress into memory, up to just over the limit, because Arrow's stream cannot seek."""
    compressed = stream.read()
    max_size = limits.get_max_uncompressed_size(len(compressed))
    content = io.BytesIO()
    with pa.CompressedInputStream(pa.BufferReader(compressed), "zstd") as source:
        while content.tell() <= max_size and (block := source.read(2**20)):
            content.write(block)
    content.seek(0)
    return content


# The name and the opener of each codec, by the pattern of its magic number.
_CODECS: dict[bytes, tuple[str, Callable[[BinaryIO], Any]]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d1AY&SY": ("bzip2", bz2.open),
    rb"\xfd7zXZ\x00": ("xz", lzma.open),
    rb"\x28\xb5\x2f\xfd": ("Zstandard", _open_zstd),
}


def read_magic(stream: BinaryIO) -> bytes:
    """Return the first bytes of `stream`, and rewind it."""
    stream.seek(0)
    magic = stream.read(16)
    stream.seek(0)
    return magic


@contextmanager
def open_decompressed(
    stream: BinaryIO, file_name: str, is_preview: bool = False
) -> Iterator[tuple[BinaryIO, int]]:
    """Yield the content of `stream`, decompressed if it has a codec's magic number, and its size.

    Args:
        is_preview: Whether only the start is read. The size is then the compressed one.
    """
    size = stream.seek(0, io.SEEK_END)
    magic = read_magic(stream)
    codec = next((codec for pattern, codec in _CODECS.items() if re.match(pattern, magic)), None)
    if codec is None:
        yield stream, size
        return
    codec_name, open_codec = codec
    try:
        with open_codec(stream) as content:
            if not is_preview:
                max_size = limits.get_max_uncompressed_size(size)
                while content.tell() <= max_size and content.read(2**20):
                    pass
                limits.check_uncompressed_size(file_name, size, content.tell())
                size = content.tell()
            yield content, size
    except _DECOMPRESSION_ERRORS as error:
        raise WedgeError(
            f"{file_name} is not a valid {codec_name} file. Copy or export it again."
        ) from error


def extract_archive(
    stream: BinaryIO, file_name: str, select_members: Callable[[list[str]], list[str]]
) -> dict[str, BinaryIO] | None:
    """Return the selected members of a zip archive by path, or None if `stream` is no archive."""
    if not read_magic(stream).startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    try:
        with zipfile.ZipFile(stream) as archive:
            paths = sorted(path for path in archive.namelist() if not path.endswith("/"))
            if any(path.startswith(_WORKBOOK_MEMBERS) for path in paths):
                return None
            paths = select_members(paths)
            size = sum(archive.getinfo(path).file_size for path in paths)
            limits.check_uncompressed_size(file_name, stream.seek(0, io.SEEK_END), size)
            check_resources(f"Extracting {file_name}", size)
            return {path: io.BytesIO(archive.read(path)) for path in paths}
    except (*_DECOMPRESSION_ERRORS, RuntimeError) as error:  # a password or an unknown codec
        raise WedgeError(
            f"{file_name} is not a zip archive or a workbook that can be read ({error}). Extract "
            "it, or export it again without a password."
        ) from error
