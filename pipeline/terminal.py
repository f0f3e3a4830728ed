"""The one console. Markup is off, so users' text is printed as it is."""

import re
import sys

from rich.console import Console
from tqdm import tqdm

# Tables keep their full width in a pipe or a log file.
console = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
)


def say(message: str) -> None:
    """Progress and warnings go to standard error, which leaves standard output to results."""
    tqdm.write(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Without control characters, and without the credentials that a URI may hold."""
    text = re.sub(r"(?<=://)\S*@", "***@", text)
    text = re.sub(r"(?i)\b(password|pwd|token)=[^&\s'\"]+", r"\1=***", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
