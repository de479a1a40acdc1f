"""Applies a project's rules to the texts of one request."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from time import thread_time
from typing import Any

import msgspec
from django.utils.crypto import salted_hmac

from tenants.models import Project
from traces import values
from traces.masks.rules import CREDENTIAL_NAME, Rule, rules_for
from traces.records import ScoreReport
from traces.text import MAX_EXCERPT, label, storable

# One search is linear, but a pattern such as `a.*z|a` needs a search of all the text for each match, and a very large
# one is slow for each byte. So custom patterns see a window at a time, and get a share of time ten times what
# ordinary ones use. Once that is spent, texts are hidden whole.
WINDOW_BYTES = 256_000
OVERLAP_BYTES = 64_000  # a match up to this long is found wherever it lies
SPARE_S = 1.0
S_PER_BYTE = 2e-7
UNSEARCHED = "[masked: a custom pattern took too long]"

_PLAIN_ESCAPE = re.compile(r"\\\\|\\/|\\u00(?!22|5[cC])[2-7][0-9a-fA-F]")
_CUT_WORD = re.compile(r"\S*(?:@|%40)\S*…$|(?:\d[ -]?){6,}…$")
_exact = msgspec.json.Decoder(float_hook=msgspec.Raw)  # numbers keep their digits


class Masker:
    def __init__(self, project: Project) -> None:
        self._project_id = project.pk
        self._rules = rules_for(
            project.mask_credentials, project.mask_emails, project.mask_cards, tuple(project.mask_patterns)
        )
        self._store_content = project.store_content
        self._credentials = project.mask_credentials
        self._personal = project.mask_emails or project.mask_cards
        # Each span repeats the history so far, so most texts have been seen before.
        self._texts: dict[str, str] = {}
        self._documents: dict[bytes, bytes] = {}
        self._secrets: set[str] = set()
        self._sorted: list[str] = []
        self._spare_s = SPARE_S

    @property
    def out_of_time(self) -> bool:
        return self._spare_s < 0

    def may_match(self, document: bytes) -> bool:
        """A quick look at JSON text as it came. False is certain."""
        rules = self._rules
        return bool(rules.custom or (rules.built_in and rules.signs.search(document)))

    def document(self, stored: bytes | None) -> bytes | None:
        """Masks each key, string and number of JSON text by itself, so that no pattern can break the JSON."""
        if not stored or not self.may_match(stored):
            return stored
        if stored not in self._documents:
            try:
                masked = self._value(_exact.decode(values.as_json(stored) or b""))
            except RecursionError, msgspec.DecodeError:  # too deep, or a number with thousands of digits
                masked = self.text(stored.decode(errors="replace"))
            self._documents[stored] = msgspec.json.encode(masked)
        return self._documents[stored]

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._value(item) for item in value]
        if isinstance(value, dict):
            masked: dict[str, Any] = {}
            for key, item in value.items():
                name = self.text(key)
                while name in masked:  # two keys that were masked alike
                    name += f" {len(masked) + 1}"
                masked[name] = self.named(key, item) if isinstance(item, str) else self._value(item)
            return masked
        if type(value) in (int, msgspec.Raw):
            digits = msgspec.json.encode(value).decode()
            return value if self.text(digits) == digits else self.text(digits)
        return value

    def named(self, name: str, text: str) -> str:
        """Some credentials look like any random string, and are known only by the name before them."""
        if self._credentials and len(text) >= 20 and CREDENTIAL_NAME.search(name):
            return self.text(f"api_key={self.text(text)}").removeprefix("api_key=")
        return self.text(text)

    def text(self, text: str) -> str:
        if text not in self._texts:
            self._texts[text] = self._inner_json(text) or self._mask(text)
        return self._texts[text]

    def _inner_json(self, text: str) -> str | None:
        """Tool calls and results are often JSON inside a string, which should still parse afterwards."""
        if not text.startswith(("{", "[", '"')) or not self.may_match(text.encode(errors="replace")):
            return None
        try:
            value = _exact.decode(text)
            masked = self._value(value)
            return None if masked == value else msgspec.json.encode(masked).decode()
        except RecursionError, UnicodeError, msgspec.DecodeError:
            return None

    def _mask(self, text: str) -> str:
        plain = text
        if "\\" in text:
            plain = _PLAIN_ESCAPE.sub(_unescaped, values.unescape(text))
        data = storable(plain).encode()
        places = []
        if self._rules.built_in and self._rules.signs.search(data):
            places += [place for rule in self._rules.built_in for place in _built_in_places(rule, data)]
        self._spare_s += len(data) * S_PER_BYTE
        for rule in self._rules.custom:
            places += self._custom_places(rule, data)
        if self.out_of_time:
            return UNSEARCHED
        return self._hide(data, places) if places else text

    def _custom_places(self, rule: Rule, data: bytes) -> Iterator[tuple[int, int, str]]:
        position = 0
        while position < len(data) and not self.out_of_time:
            end = min(position + WINDOW_BYTES, len(data))
            began = thread_time() if len(data) > 200 else 0  # reading the clock costs more than a short search
            found = rule.pattern.search(data, position, end)
            self._spare_s -= thread_time() - began if began else 0
            if found and (end == len(data) or found.start() < end - OVERLAP_BYTES):
                if found.end() > found.start():
                    yield found.start(), found.end(), rule.name
                position = max(found.end(), found.start() + 1)
            else:
                position = end if end == len(data) else end - OVERLAP_BYTES

    def _hide(self, data: bytes, places: list[tuple[int, int, str]]) -> str:
        """Overlapping matches become one, so that none leaves part of another showing."""
        parts, done = [], 0
        for start, end, name in sorted(places, key=lambda place: (place[0], -place[1])):
            if start >= done:
                parts += [data[done:start], f"[{name}]".encode()]
            if start < MAX_EXCERPT * 16:  # an excerpt may reach this far
                self._secrets.add(" ".join(data[start:end][: MAX_EXCERPT * 4].decode(errors="replace").split()))
            done = max(done, end)
        return b"".join([*parts, data[done:]]).decode(errors="replace")

    def excerpt(self, text: str | None) -> str | None:
        """An excerpt may have been cut in the middle of a secret. Mask the whole texts first, to make those known."""
        if text is None:
            return None
        text = self.text(text)
        if not text.endswith("…"):
            return text
        if len(self._sorted) != len(self._secrets):
            self._sorted = sorted(self._secrets)
        for start in range(len(text) - 3 if self._sorted else 0):
            tail = text[start:-1]
            index = bisect_left(self._sorted, tail)
            if index < len(self._sorted) and self._sorted[index].startswith(tail):
                return text[:start] + "…"
        return _CUT_WORD.sub("…", text) if self._personal else text

    def identifier(self, name: str) -> str:
        """A masked id gets a keyed hash, so that two users or threads stay two."""
        masked = self.text(name)
        if masked == name:
            return name
        digest = salted_hmac(f"masked id {self._project_id}", name, algorithm="sha256").hexdigest()
        return f"{masked[:100]}-{digest[:16]}"

    def score(self, score: ScoreReport) -> None:
        """In place."""
        score.name, score.text = self.identifier(score.name), self.excerpt(score.text)
        score.comment = self.excerpt(score.comment) if self._store_content else None


def _unescaped(found: re.Match[str]) -> str:
    return found[0] if found[0] == "\\\\" else json.loads(f'"{found[0]}"')


def _built_in_places(rule: Rule, data: bytes) -> Iterator[tuple[int, int, str]]:
    position = 0
    while found := rule.pattern.search(data, position):
        start, position = found.span(1)  # not the match's end: what follows one may lead up to the next
        if rule.confirm(data[start:position]):
            yield start, position, rule.name


def stored_id(project: Project, name: str) -> str:
    """The name under which a client's user or thread id is stored."""
    return Masker(project).identifier(label(name))
