"""`evaluate`: is a saved model still good?"""

from pathlib import Path

from pydantic import Field

from pipeline.commands import RUN_FORMS, Reading, parse_options


class Evaluate(Reading):
    """Check a model on new documents: python -m pipeline evaluate run=MODEL input=FILE"""

    run: str = Field("best", description=RUN_FORMS)
    input: Path = Field(description="a file or folder of documents, with labels, a few or none")
    by: str | None = Field(None, description="month, year or a column, for the findings on each")
    time: str | None = Field(None, description="the column of dates, if there are several")
    date_order: str | None = Field(None, description="dmy, mdy or ymd, where it can't be told")
    label: str | None = Field(None, description="the label column, 0/1 columns as [a,b], or none")
    label_path: str | None = Field(None, description="labels in a file of their own")
    label_separator: str | None = Field(None, description="what parts labels in a cell, or none")
    empty_labels: str | None = Field(None, description="what [] means: no_class or unlabelled")
    group: str | None = Field(None, description="a column, such as a customer, that ties documents")


def main(arguments: list[str]) -> None:
    options = parse_options(Evaluate, arguments)

    from pipeline.production.evaluate import evaluate

    reading = options.model_dump(exclude={"run", "input"}, exclude_none=True)
    evaluate(options.run, options.input, **reading)
