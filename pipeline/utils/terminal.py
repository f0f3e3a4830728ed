"""The one console. Markup is off, so users' text is printed as it is."""

import io
import re
import sys

from rich.console import Console
from tqdm import tqdm

# Tables keep their full width in a pipe or a log file.
console = Console(markup=False, emoji=False, highlight=False)
if not (sys.stdout.isatty() or console.is_jupyter):
    console.width = 200


def say(*lines: str) -> None:
    """Progress and warnings go to standard error, which leaves standard output to results."""
    for line in lines:
        tqdm.write(printable(line), file=sys.stderr)


def survive_any_encoding() -> None:
    """A label that the console's encoding lacks is then spelled out, and ends nothing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def masked(text: str) -> str:
    """Without the credentials that an address may hold. Not for users' texts and labels."""
    text = re.sub(r"(?<=://)\S*@", "***@", text)
    return re.sub(r"(?i)\b(password|pwd|token)=[^&\s'\"]+", r"\1=***", text)
