"""An evaluated input's shares and drift, whole and part by part, in words and tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pipeline.evaluation.batch import Batch, Method, NewWord, Part
from pipeline.report import wording
from pipeline.report.layout import Section, Table
from pipeline.report.wording import GAP, percent
from pipeline.utils.csv_cells import csv_writer

CLASSES_BY_PART, MOST_EXAMPLES = 8, 15


def batch_findings(batch: Batch) -> list[str]:
    whole = batch.whole
    lines = [*_on_bias(whole), *_on_drift(whole), *_on_accepted(batch), *_on_shares(whole)]
    return [*lines, *_on_parts(batch)]


def batch_section(title: str, batch: Batch, most_rows: int | None = None) -> Section:
    """Of more than `most_rows`, it keeps the classes that moved most and the last parts."""
    tables = [_share_table(batch, most_rows)]
    if parts := batch.parts[-(most_rows or 0) :]:
        which = f", the last {len(parts)} of {len(batch.parts)}" * (len(parts) < len(batch.parts))
        tables += [_part_table(batch, parts, which), _shares_by_part(batch, parts, which)]
    examples = batch.whole.drift.examples if batch.whole.drift else []
    notes = [f"A new kind of text: {wording.shortened(text, 200)}" for text in examples]
    for part in batch.parts if most_rows is None else ():
        for text in part.drift.examples[:1] if part.drift else ():
            notes.append(f"New in {part.name}: {wording.shortened(text, 200)}")
    return Section(title, tables, batch.findings, [], notes[:MOST_EXAMPLES])


def moving_classes(batch: Batch) -> list[str]:
    """Those whose shares vary most over the parts, where a larger part counts for more."""
    sizes = [part.documents for part in batch.parts]

    def spread(name: str) -> float:
        shares = np.array([part.shares[name][0] for part in batch.parts])
        return float(np.average((shares - np.average(shares, weights=sizes)) ** 2, weights=sizes))

    return sorted(batch.whole.shares, key=lambda name: -spread(name))[:CLASSES_BY_PART]


def save_shares(batch: Batch, path: Path) -> None:
    """Every class in every part, as fractions. The whole input has an empty name."""
    with path.open("w", encoding="utf-8", newline="") as file:
        write_row = csv_writer(file)
        write_row(
            ["part", "documents", "labelled", "drift", "method", "class", "share", "low", "high"]
        )
        for part in (batch.whole, *batch.parts):
            about = [part.name, part.documents, part.labelled, part.drift_tag, str(part.method)]
            for name, values in part.shares.items():
                write_row([*about, name, *[*values, "", ""][:3]])


def _on_drift(part: Part) -> Iterator[str]:
    if not part.drift:
        yield "This model keeps no record of its training words. To test for drift, ship it again."
    elif not part.drift.signs:
        yield "The texts have not drifted from the training texts."
    else:
        yield f"The texts have drifted: {wording.listed(part.drift.signs)}."
        if part.drift.words:
            words = ", ".join(map(_new_word, part.drift.words))
            yield f"New words, with the share of the texts that hold them: {words}."


def _new_word(new: NewWord) -> str:
    before = f", from {new.before:.1%}" if new.before else ""
    return f"{new.word} ({new.share:.1%}{before})"


def _on_accepted(batch: Batch) -> Iterator[str]:
    if (accepted := batch.whole.accepted) is not None:
        usual = batch.expected_accepted
        before = f", where {usual:.1%} was expected" if usual else ""
        yield f"The model accepts {accepted:.1%} of the documents{before}."


def _on_bias(part: Part) -> Iterator[str]:
    if part.bias:
        yield (
            f"The {part.labelled:,} labelled documents are not a random sample: they differ from "
            f"the rest in {part.bias}. The shares leave their labels out, and the scores hold only "
            "for them."
        )
    elif part.labelled and part.method in (Method.CORRECTED, Method.COUNTED):
        yield f"With only {wording.counted(part.labelled, 'label')}, the shares use none."


def _on_shares(part: Part) -> Iterator[str]:
    if part.method is Method.SAMPLE:
        yield (
            f"The shares come from {part.labelled:,} labels and the model's scores for all "
            f"{part.documents:,} documents. Their intervals hold whatever has drifted, if the "
            "labelled documents were drawn at random."
        )
    elif part.method is Method.CORRECTED:
        yield (
            "The shares are corrected for the model's known confusions. That is right if only the "
            "shares have changed, and the texts show no sign of more."
        )
    elif part.method is Method.COUNTED:
        cause = "its confusions on such texts are not known"
        if part.has_drifted:
            cause = "its known confusions no longer hold"
        yield (
            "The shares only count the model's answers, and no interval is claimed, since "
            f"{cause}. Label about {part.to_label:,} rows, drawn at random, to know every "
            "share to within five points."
        )


def _on_parts(batch: Batch) -> Iterator[str]:
    if batch.parts and batch.whole.drift:
        drifted = [part.name for part in batch.parts if part.has_drifted]
        found = f"{len(drifted):,} of {len(batch.parts):,}: {wording.listed(drifted, 12)}"
        yield f"By {batch.by}, drift shows in {found if drifted else 'no part alone'}."


def _share_table(batch: Batch, most: int | None) -> Table:
    whole, before = batch.whole, batch.training_shares
    names = sorted(whole.shares, key=lambda it: -abs(whole.shares[it][0] - before.get(it, 0)))
    title = f"Shares of the {whole.documents:,} documents, %"
    if most and len(names) > most:
        title += f", for the {most} of {len(names):,} classes that moved most"
    rows = []
    for name in sorted(names[:most], key=lambda it: -whole.shares[it][0]):
        share, *ends = (percent(value, 1) for value in whole.shares[name])
        counted = percent(whole.counted.get(name, 0), 1)
        rows.append(
            [
                name,
                share,
                GAP if whole.method is Method.LABELS else "–".join(ends),
                GAP if whole.method is Method.COUNTED else counted,
                percent(before.get(name, 0), 1) if before else GAP,
            ]
        )
    header = ["class", "share", "95% interval", "the model's answers", "in training"]
    return Table(title, header, rows).without_empty_columns()


def _part_table(batch: Batch, parts: Sequence[Part], which: str) -> Table:
    rows = [
        [
            part.name,
            f"{part.documents:,}",
            f"{part.labelled:,}" if batch.whole.labelled else GAP,
            _bounded(part.score),
            GAP if part.accepted is None else percent(part.accepted, 1),
            str(part.method) + ", as its labels are not random" * bool(part.bias),
            f"{part.to_label:,}" if part.to_label else GAP,
            part.drift_tag if part.drift else GAP,
            ", ".join(new.word for new in part.drift.words[:5]) if part.drift else GAP,
        ]
        for part in parts
    ]
    header = [batch.by, "documents", "labelled", f"{wording.metric_title(batch.metric)}, %"]
    header += ["accepted, %", "shares", "to label", "drift", "new words"]
    return Table(f"By {batch.by}{which}", header, rows, (0, 5, 7, 8)).without_empty_columns()


def _shares_by_part(batch: Batch, parts: Sequence[Part], which: str) -> Table:
    names, title = moving_classes(batch), f"Shares by {batch.by}{which}, % (95% interval)"
    if len(names) < len(batch.whole.shares):
        title += f", for the {len(names)} classes that vary most"
    rows = [[part.name, *(_bounded(part.shares[name]) for name in names)] for part in parts]
    return Table(title, [batch.by, *names], rows)


def _bounded(values: Sequence[float]) -> str:
    cells = [percent(value, 1) for value in values]
    return f"{cells[0]} ({cells[1]}–{cells[2]})" if len({*cells}) > 1 else "".join(cells[:1])
