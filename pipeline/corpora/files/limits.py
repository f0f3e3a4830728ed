"""Limits on size and nesting, far above real use, so that a wrong file fails quickly."""

from pipeline.errors import PipelineError

# These bound what training holds in memory; a stream may be of any length.
MAX_BYTES = 2 * 1024**3
MAX_ROWS = 5_000_000
MAX_LINES = 50_000_000

MAX_FIELD = 50_000_000
MAX_COLUMNS = 20_000
MAX_DEPTH = 50
MAX_JSON_BRACKETS = 50_000_000

# Even one row repeated for ever deflates only some 300-fold.
MAX_EXPANSION = 500
EXPANSION_CHECKED_FROM = 64 * 1024**2

SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 4_000_000


def past_limit(limit: int, what: str, remedy: str = "Is this the right file?") -> PipelineError:
    return PipelineError(f"past the limit of {limit:,} {what}. {remedy}")


def too_deep() -> PipelineError:
    return past_limit(MAX_DEPTH, "levels of nesting", "Export flat records.")


def too_long() -> PipelineError:
    return past_limit(MAX_FIELD, "characters in one line, field or document")


def check_size(size: int = 0, rows: int = 0, lines: int = 0) -> None:
    if size > MAX_BYTES:
        raise past_limit(MAX_BYTES, "bytes, unpacked", "Train on a sample of it.")
    if rows > MAX_ROWS:
        raise past_limit(MAX_ROWS, "rows", "Train on a sample of it.")
    if lines > MAX_LINES:
        raise past_limit(MAX_LINES, "lines", "Train on a sample of it.")


def check_json(size: int, brackets: int) -> None:
    """JSON is held in memory even to label it, and a pair of brackets takes some 60 bytes."""
    if size > MAX_BYTES:
        raise past_limit(MAX_BYTES, "bytes of JSON", "Save it as JSON Lines.")
    if brackets > MAX_JSON_BRACKETS:
        raise past_limit(MAX_JSON_BRACKETS, "objects and arrays", "Save it as JSON Lines.")


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_CHECKED_FROM, MAX_EXPANSION * packed):
        raise past_limit(MAX_EXPANSION, "times its packed size", "If you trust it, unpack it.")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise past_limit(MAX_COLUMNS, "columns", "Keep only the text and the labels.")
