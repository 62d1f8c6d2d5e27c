"""What the documents of all resources share."""

from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from yieldloop.design.base import Label, Name, printable

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$"
EXAMPLE_CAMPAIGN = "my-first-campaign"


def _prose(text: str) -> str:
    printable("".join(text.split()))
    return text


Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
PathId = Annotated[str, Path(pattern=ID_PATTERN)]
CampaignId = Annotated[str, Path(pattern=ID_PATTERN, openapi_examples={"tutorial": {"value": EXAMPLE_CAMPAIGN}})]
Notes = Annotated[str, StringConstraints(max_length=10_000), AfterValidator(_prose)]
References = Annotated[
    dict[Name, Label],
    Field(max_length=20, description="The lab's own, such as `barcode`, `sample_id`, `lot` or `raw_data`."),
]


class View(BaseModel):
    """An answer, read from a table's row."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)
