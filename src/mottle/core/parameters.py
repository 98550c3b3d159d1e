"""One definition of each option, for Python keywords, command-line flags and TOML keys."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
)
from pydantic.fields import FieldInfo

from mottle.core.errors import OptionError, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])

IN_MEMORY = "(in memory)"


def _text_for_path(value: Any) -> Any:
    if isinstance(value, str) and not value.strip():
        raise ValueError("name a file, or leave the option out")
    return os.path.expanduser(value) if isinstance(value, str | os.PathLike) else value  # noqa: PTH111


def _recorded(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else IN_MEMORY


_FILE_MARK = BeforeValidator(_text_for_path)

# An option that names a file. It holds a str, or from Python the data itself. `api` reads it.
Source = Annotated[Any, _FILE_MARK, PlainSerializer(_recorded)]


def words_of(field: FieldInfo) -> list[str]:
    """The fixed choices of an option. For a file option, they are the values that name no file."""
    literals = [kind for kind in kinds_in(field.annotation) if isinstance(kind, str)]
    return literals + (field.examples or [])


def kinds_in(hint: Any) -> list[Any]:
    """Every type and literal value that `hint` mentions."""
    arguments = get_args(hint)[:1] if get_origin(hint) is Annotated else get_args(hint)
    return [get_origin(hint) or hint, *(kind for each in arguments for kind in kinds_in(each))]


class Options(BaseModel):
    """A group of options. Each field needs a default and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    heading: ClassVar[str] = "Options"
    """The title of this class's own fields in `--help`."""

    @classmethod
    def parse(cls, given: Mapping[str, Any], config: str | os.PathLike[str] | None = None) -> Self:
        """Check the options in `given`, laid over those in the TOML file `config`."""
        from_file = {}
        if config is not None:
            from mottle.core.config import read_config

            from_file = read_config(Path(config).expanduser(), cls)
        try:
            return cls.model_validate(cls._with_plain_words({**from_file, **given}))
        except ValidationError as error:
            name, message = cls._explain(error)
            blamed = config if name in from_file and name not in given else None
            raise OptionError(message, blamed) from None

    @classmethod
    def _with_plain_words(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Take a choice in any letter case, such as "CSS", and never `true` for the number 1."""
        for name in options.keys() & cls.model_fields.keys():
            field, value = cls.model_fields[name], options[name]
            if isinstance(value, bool) and bool not in kinds_in(field.annotation):
                options[name] = str(value)
            elif isinstance(value, str) and value.strip().lower() in words_of(field):
                options[name] = value.strip().lower()
        return options

    @classmethod
    def names_file(cls, name: str, value: Any) -> bool:
        field = cls.model_fields.get(name)
        if not (field and _FILE_MARK in field.metadata and isinstance(value, str)):
            return False
        return value.strip().lower() not in ["", *words_of(field)]

    @classmethod
    def _explain(cls, error: ValidationError) -> tuple[str, str]:
        first, *others = error.errors()
        if not first["loc"]:
            return "", first["msg"].removeprefix("Value error, ")
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            return name, f"there is no option {name!r}.{suggestion(name, cls.model_fields)}"
        # A union reports one failure for each of its members.
        reasons = [
            each["msg"].removeprefix("Value error, ").removeprefix("Input should be ")
            for each in (first, *others)
            if each["loc"][:1] == (name,)
        ]
        verb = "should be " if first["msg"].startswith("Input should be") else "is not valid: "
        return name, f"{name} = {first['input']!r} {verb}{'; or '.join(reasons)}."

    def is_set(self, name: str) -> bool:
        """Whether an option differs from its default."""
        value, default = getattr(self, name), type(self).model_fields[name].default
        return hasattr(value, "shape") or value != default

    @property
    def files(self) -> dict[str, str]:
        """The options that name a file, each with its path."""
        return {name: value for name, value in self if self.names_file(name, value)}

    @classmethod
    def heading_of(cls, name: str) -> str:
        owner = next(each for each in cls.__mro__ if name in inspect.get_annotations(each))
        return owner.heading  # type: ignore[attr-defined]


def file_option(description: str, words: tuple[str, ...] = ()) -> Any:
    """The field for a `Source`. `words` are values that name no file; the first is the default."""
    default = words[0] if words else None
    return Field(default, description=description, examples=list(words))


class RunOptions(Options):
    """What every analysis takes."""

    heading: ClassVar[str] = "Run"

    seed: int = Field(
        0,
        ge=0,
        description="Seed of random choices. The default methods need none, unless k is given.",
    )
    threads: int = Field(0, ge=0, description="Threads to use; 0 means every core.")


def show_keywords(function: Function, keywords: Mapping[str, tuple[Any, Any]]) -> Function:
    """Put `keywords`, each an annotation and a default, in place of a function's `**options`."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    shown = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=hint, default=default)
        for name, (hint, default) in keywords.items()
    ]
    function.__signature__ = signature.replace(parameters=own + shown)  # type: ignore[attr-defined]
    function.__annotations__ |= {name: hint for name, (hint, _) in keywords.items()}
    return function


def keywords_from(options: type[Options]) -> Callable[[Function], Function]:
    """Show the fields of `options` in a function's signature and docstring."""
    fields = options.model_fields

    def decorate(function: Function) -> Function:
        entries = (f"{name}\n    {field.description}" for name, field in fields.items())
        heading = "Other Parameters\n----------------"
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", heading, *entries])
        return show_keywords(function, {n: (f.annotation, f.default) for n, f in fields.items()})

    return decorate
