"""`suggest`: what should be labelled next?"""

from pydantic import Field, NonNegativeInt

from pipeline.commands import RUN_FORMS, Reading, parse_options
from pipeline.commands.output import Writing, checked_format, write_table
from pipeline.utils.terminal import say


class Suggest(Reading, Writing):
    """Choose what to label next: python -m pipeline suggest input=FILE count=100 output=FILE"""

    run: str = Field("best", description=RUN_FORMS)
    input: str = Field(description="a file or folder of unlabelled documents")
    count: NonNegativeInt = Field(100, description="how many to choose")
    random: NonNegativeInt = Field(0, description="how many more to draw at random, as a test set")


def main(arguments: list[str]) -> None:
    options = parse_options(Suggest, arguments)
    output_format = checked_format(options, options.input)

    from pipeline.labelling.suggest import suggest

    table = suggest(options.run, options.input, options.count, options.random, **options.reading())
    write_table(table, options.output, output_format)
    if options.output != "-":
        say(
            f"Wrote {len(table['id']):,} documents to {options.output}. Fill in their column "
            "label, and add the file to data.path, as in data.path=[inbox.csv,next.csv]."
        )
