"""Describes what an agent asks in no framework's terms, and reads questions from a JSON Schema."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue
from pydantic_core import from_json

Answers = Iterator[bool | str | None]
"""The answers in the order of the questions. None is a choice that was declined or has expired."""


@dataclass(frozen=True)
class ToolCall:
    """Asks whether a tool may run. The answer is True or False."""

    name: str
    arguments: JsonValue
    hint: str = ""


@dataclass(frozen=True)
class YesOrNo:
    """Asks for an approval that names no tool. The answer is True or False."""

    text: str


@dataclass(frozen=True)
class Choice:
    """Asks for exactly one of the options."""

    text: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class OpenQuestion:
    """Asks for the person's own words."""

    text: str
    suggestions: tuple[str, ...] = ()


Question = ToolCall | YesOrNo | Choice | OpenQuestion


def described(value: JsonValue) -> str:
    """Returns text as it is, and any other value as a block of JSON."""
    if isinstance(value, str):
        return value
    shown = json.dumps(value, indent=2, ensure_ascii=False).replace("`", r"\u0060")
    return f"```json\n{shown}\n```"


def question_with(text: str, options: Any) -> Question:
    """Returns a choice if there is a list of options, and otherwise an open question."""
    if isinstance(options, list) and options:
        return Choice(text, tuple(map(_label, options)))
    return OpenQuestion(text)


def chosen(options: Any, answer: JsonValue) -> JsonValue:
    """Returns the option that an answer names, which need not be a string, or else the answer."""
    listed = options if isinstance(options, list) else []
    return next((option for option in listed if _label(option) == answer), answer)


def questions_for(schema: Any, text: str) -> list[Question]:
    """Returns the questions whose answers make up a value. An object has one for each property."""
    match schema:
        case {"properties": dict(properties)} if properties:
            return [
                question
                for name, each in properties.items()
                for question in questions_for(each, f"{text}\n\n{_title(name, each)}")
            ]
        case {"enum": options}:
            return [question_with(text, options)]
    return [YesOrNo(text) if _type(schema) == "boolean" else OpenQuestion(text)]


def value_for(schema: Any, answers: Answers) -> JsonValue:
    """Takes the answers to `questions_for` the schema, and returns the value that they make up."""
    match schema:
        case {"properties": dict(properties)} if properties:
            return {name: value_for(each, answers) for name, each in properties.items()}
        case {"enum": options}:
            return chosen(options, next(answers))
    answer = next(answers)
    if isinstance(answer, str) and _type(schema) in ("integer", "number", "array", "object"):
        with suppress(ValueError):  # The agent decides what to do with words in place of a value.
            parsed: JsonValue = from_json(answer, allow_inf_nan=False)
            return parsed
    return answer


def _type(schema: Any) -> str:
    match schema:
        case {"type": str(name)} | {"type": [str(name), "null"]}:
            return name.lower()  # Gemini's own schemas have their types in capitals.
        case {"anyOf": [optional, {"type": "null"}]}:
            return _type(optional)
    return ""


def _title(name: str, schema: Any) -> str:
    match schema:
        case {"description": str(title)} | {"title": str(title)}:
            return title
    return name


def _label(option: JsonValue) -> str:
    return option if isinstance(option, str) else json.dumps(option, ensure_ascii=False)
