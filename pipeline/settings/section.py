"""What every table of `site.toml` shares. Each field's description becomes its comment there."""

from pydantic import BaseModel, ConfigDict, field_validator


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,  # a source may hold a password
    )

    @field_validator("*")
    @classmethod
    def _has_no_escapes(cls, value: object) -> object:
        if isinstance(value, str) and any(letter < " " for letter in value):
            raise ValueError("a backslash was read as an escape; put the path in single quotes")
        return value
