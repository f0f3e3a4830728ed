"""`audit`: which labels are wrong?"""

from pydantic import Field

from pipeline.commands import RUN_FORMS, parse_options
from pipeline.commands.output import Writing, checked_format, write_table
from pipeline.utils.terminal import say


class Audit(Writing):
    """Rank labels by how likely they are wrong: python -m pipeline audit output=FILE"""

    run: str = Field("best", description=RUN_FORMS)


def main(arguments: list[str]) -> None:
    options = parse_options(Audit, arguments)
    output_format = checked_format(options)

    from pipeline.labelling.audit import audit

    write_table(audit(options.run), options.output, output_format)
    if options.output != "-":
        say(f"Wrote {options.output}, with the likeliest mistakes first. No label was changed.")
