"""JSON or YAML text to plain data, without the guesses that make YAML misread a graph."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import yaml

MAX_CHARACTERS = 200_000  # a graph of 200 nodes takes about 30,000
MAX_VALUES = 50_000  # after YAML's aliases are expanded, which can multiply a short text
NUMBER = re.compile(r"\+?(\d[\d_]*\.?\d*|\.\d+)")


class ForecastError(Exception):
    """The question can't be answered. The message tells the user why."""


def parse(text: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise ForecastError(f"The description is longer than {MAX_CHARACTERS:,} characters.")
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise ForecastError("The description is empty.")
    try:
        try:
            data = json.loads(text, object_pairs_hook=_mapping, parse_int=str)
        except json.JSONDecodeError:
            data = _plain(yaml.compose(text, yaml.SafeLoader), count())
        json.dumps(data, ensure_ascii=False).encode()
    except yaml.MarkedYAMLError as error:
        raise ForecastError(f"This is neither JSON nor YAML: {error.problem}{_place(text, error)}.") from None
    except yaml.YAMLError, ValueError, OverflowError:
        raise ForecastError("The description holds a control character or a broken escape.") from None
    except RecursionError:
        raise ForecastError("The description is nested too deeply.") from None
    return data


def _place(text: str, error: yaml.MarkedYAMLError) -> str:
    """The fault often lies just before where it is noticed, and may be a character that can't be seen."""
    mark = error.problem_mark
    return f" on line {mark.line + 1}, near {text[max(0, mark.index - 40) : mark.index + 10]!r}" if mark else ""


def _mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ForecastError(f'"{key}" is given twice in one mapping.')
        mapping[key] = value
    return mapping


def _plain(node: yaml.Node | None, seen: Iterator[int]) -> Any:
    """Scalars stay text until a field asks for a number, so nodes may be called `no`, `on` or `1`."""
    if next(seen) > MAX_VALUES:
        raise ForecastError(f"The description holds more than {MAX_VALUES:,} values.")
    if node is None or node.tag.endswith(":null"):
        return None
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, seen) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return _spell_number(node.value) if node.tag.endswith((":int", ":float")) else node.value
    inherited: dict[str, Any] = {}
    own = []
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise ForecastError(f"The key on line {key.start_mark.line + 1} is not a name.")
        item = _plain(value, seen)
        if not key.tag.endswith(":merge"):
            own.append((key.value, item))
            continue
        for parent in item if isinstance(item, list) else [item]:
            if not isinstance(parent, dict):
                raise ForecastError(f'"<<" on line {key.start_mark.line + 1} must merge a mapping.')
            inherited = parent | inherited
    return inherited | _mapping(own)


def _spell_number(text: str) -> str:
    """YAML allows `10_000`, `+5`, `.5` and `1.`; msgspec reads only JSON's spellings."""
    if not NUMBER.fullmatch(text):
        return text
    text = text.replace("_", "").removeprefix("+").removesuffix(".")
    return "0" + text if text.startswith(".") else text
