"""The options of the commands that read a file for a trained model."""

from typing import Any

from pydantic import Field

from pipeline.commands import Options


class Reading(Options):
    text: str | None = Field(None, description="the text column, or several as [title,body]")
    id: str | None = Field(None, description="the id column")
    format: str | None = Field(None, description="the input's format, where it can't be told")
    encoding: str | None = Field(None, description="the input's encoding, likewise")
    separator: str | None = Field(None, description="the input's separator, likewise")
    header: int | bool | None = Field(None, description="true, false or its line number, likewise")
    sheet: str | None = Field(None, description="the workbook's sheet, likewise")

    def reading(self) -> dict[str, Any]:
        return self.model_dump(include=set(Reading.model_fields), exclude_none=True)
