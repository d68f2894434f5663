"""The cases are those that llama.cpp 9222 refused, or could not make a grammar of."""

import json

import pytest

from switchboard.agents.model.tools.schemas import compilable

TEXT = {"type": "string"}


def arguments(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    "constraint",
    [
        {"pattern": "\\S"},
        {"pattern": "^a"},
        {"pattern": "^\\d+$"},
        {"pattern": "^(?=a)a+$"},
        {"maxLength": 2000},
        {"maxItems": 5000},
    ],
    ids=json.dumps,
)
def test_a_constraint_that_makes_no_grammar_is_put_in_words_at_any_depth(constraint):
    def nested(inner):
        return arguments(a={"anyOf": [{"type": "array", "items": inner}]}) | {"$defs": {"b": inner}}

    original = nested(TEXT | constraint | {"description": "A name."})
    before = json.dumps(original)
    in_words = TEXT | {"description": f"A name. It must fit {json.dumps(constraint)}."}
    assert compilable(original) == nested(in_words)
    assert json.dumps(original) == before


def test_other_constraints_and_data_that_looks_like_one_are_kept():
    schema = arguments(
        name=TEXT | {"pattern": "^[a-z]+$", "maxLength": 1999},
        pattern={"type": "object", "default": {"pattern": "*.py"}},
    )
    assert compilable(schema) == schema


def test_a_schema_that_is_true_becomes_an_empty_one():
    schema = arguments(a=True, b={"type": "array", "items": True})
    assert compilable(schema) == arguments(a={}, b={"type": "array", "items": {}})
