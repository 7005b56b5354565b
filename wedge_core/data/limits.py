"""Input size limits. Each is far above real use, and is checked before the input is processed."""

from wedge_core.errors import WedgeError

MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 100_000_000
MAX_XML_BYTES = 2**30
# In characters.
MAX_CELL_LENGTH = 100_000
MAX_ID_LENGTH = 500
MAX_LINE_LENGTH = 16 * 2**20

_MAX_COMPRESSION_RATIO = 100
_MAX_UNCOMPRESSED_BYTES = 8 * 2**30
# Up to this uncompressed size, any compression ratio is accepted.
_RATIO_EXEMPT_BYTES = 256 * 2**20


def get_max_uncompressed_size(compressed_size: int) -> int:
    """Return the bytes to which a file of `compressed_size` bytes may expand."""
    size = max(_RATIO_EXEMPT_BYTES, _MAX_COMPRESSION_RATIO * compressed_size)
    return min(_MAX_UNCOMPRESSED_BYTES, size)


def check_uncompressed_size(file_name: str, compressed_size: int, uncompressed_size: int) -> None:
    max_size = get_max_uncompressed_size(compressed_size)
    if uncompressed_size > max_size:
        raise WedgeError(
            f"{file_name} decompresses to more than {max_size / 2**20:,.0f} MiB, the limit for a "
            f"file of {compressed_size:,} bytes. Load it uncompressed, or as Parquet."
        )


def check_column_count(table_name: str, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise WedgeError(
            f"{table_name} has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. Export "
            "fewer, or give wide attributes as a sparse matrix in a .npz file."
        )
