"""The base class and the types that all models share."""

from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetJsonSchemaHandler

T = TypeVar("T")


class StrictModel(BaseModel):
    model_config = ConfigDict(
        strict=True,
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. Pydantic alone would ignore a misspelt name."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)


def _as_list(value: object) -> object:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


class _OneStringOrNothing:
    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [handler(core), {"type": "string", "minLength": 1}, {"type": "null"}]}


Several = Annotated[list[T], BeforeValidator(_as_list), _OneStringOrNothing()]
"""A list as people write it: one string stands for a list of one, and a bare key for an empty list."""

Text = Annotated[str, Field(min_length=1)]
Usd = Annotated[float, Field(ge=0)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
TaskId = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$")]
