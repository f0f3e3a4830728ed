"""Tables as LaTeX, with users' text escaped. They need only booktabs and longtable."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product

from pipeline.report.layout import Section, Table
from pipeline.report.wording import one_line

LATEX_WIDTH = 80  # characters of \footnotesize that fit the text of the article class
LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    # A row that began with one of these would be read as an option of the \\ before it.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "†": r"$\dagger$",
    }
)
# Each size's name, and how many digits across and lines down fit a page of the article class.
SIZES = [("small", 73, 34), ("footnotesize", 80, 40), ("scriptsize", 85, 48), ("tiny", 100, 65)]


def latex(sections: Sequence[Section]) -> str:
    parts = [r"% For \input, in a document with \usepackage{booktabs,longtable}."]
    for section in sections:
        parts.append(rf"\subsection*{{{_latex_text(section.title)}}}")
        parts += map(_latex_text, section.verdicts + section.notes)
        for table in section.tables + section.details:
            parts += map(_latex_table, table.blocks(LATEX_WIDTH, folded=False))
    return "\n\n".join(parts) + "\n"


def latex_float(section: Section) -> str:
    """The section's table in one piece, in the largest type that fits, with long names folded."""
    [table] = section.tables
    if len(table.rows) > SIZES[-1][2]:  # no page holds it
        return latex([section])
    size, folded = _fitted(table)
    header, *rows = _lines(folded)
    caption = _latex_text(" ".join([f"{table.title}.", *section.notes, *section.verdicts]))
    return "\n".join(
        [
            r"% For \input, in a document with \usepackage{booktabs}.",
            *(f"% {_latex_text(remark)}" for remark in section.remarks),
            r"\begin{table}[htbp]\centering",
            rf"\caption{{{caption}}}\medskip",
            rf"\{size}\setlength{{\tabcolsep}}{{{0.5 if size == 'tiny' else 4}pt}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            rf"\toprule {header} \midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _fitted(table: Table) -> tuple[str, Table]:
    """A size of type, and the escaped cells. If nothing fits, the smallest and most folded."""
    legible = product((60, 20, 16, 12, 9), SIZES[:-1])
    for longest, (size, across, down) in chain(legible, product((16, 12, 9, 7, 5), SIZES[-1:])):
        head = [_folded(name, longest) for name in table.header]
        names = [_folded(row[0], 2 * longest) for row in table.rows]
        widths = [max(_digits(line) for lines in [head[0], *names] for line in lines)]
        cells = list(zip(*table.rows, strict=True))
        widths += [max(map(_digits, [*head[at], *cells[at]])) for at in range(1, len(head))]
        height = sum(map(len, names)) + max(map(len, head))
        gutter = 0.5 if size == "tiny" else 2
        if sum(widths) + gutter * len(head) <= across and height <= down:
            break
    scores = table.with_cells(_latex_text, r"\textbf{{{}}}".format).rows
    header = [_stacked(lines, r"\shortstack[r]{{{}}}", r"\\\strut {}") for lines in head]
    rows = [
        [_stacked(lines, r"\vtop{{{}}}", r"\hbox{{\strut {}}}"), *row[1:]]
        for lines, row in zip(names, scores, strict=True)
    ]
    return size, replace(table, header=header, rows=rows)


def _folded(name: str, length: int) -> list[str]:
    """After punctuation where that will do, and else anywhere."""
    lines = [""]
    for piece in re.findall(rf"[^ _/.=-]{{1,{length}}}[ _/.=-]?|.", one_line(name)):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > length:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _digits(text: str) -> float:
    """About how many digits wide it is set."""
    widths = dict.fromkeys("mwMW%&@=+", 1.7) | dict.fromkeys("fijlrt._- ", 0.75)
    return sum(widths.get(letter, 1.5 if letter.isupper() else 1.05) for letter in text)


def _stacked(lines: list[str], whole: str, each: str) -> str:
    lines = list(map(_latex_text, lines))
    return lines[0] if len(lines) == 1 else whole.format("".join(map(each.format, lines)))


def _latex_text(text: str) -> str:
    escaped = one_line(text).translate(LATEX_ESCAPES)
    escaped = re.sub(r"(?<!\S)-(?=\d+\.\d+\b)", "$-$", escaped)
    return re.sub("-(?=-)", "-{}", escaped).replace("–", "--")  # only a real dash becomes one


def _lines(table: Table) -> list[str]:
    lines = [" & ".join(row) + r" \\" for row in [table.header, *table.rows]]
    if table.footer:
        lines.insert(-table.footer, r"\midrule")
    return lines


def _latex_table(table: Table) -> str:
    table = table.with_cells(_latex_text)
    header, *rows = _lines(table)
    columns = "".join("l" if column in table.words else "r" for column in range(len(table.header)))
    return "\n".join(
        [
            rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{table.title}}} \\",
            rf"\toprule {header} \midrule \endfirsthead",
            rf"\toprule {header} \midrule \endhead",
            *rows,
            r"\bottomrule",
            r"\end{longtable}}",
        ]
    )
