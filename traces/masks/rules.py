"""What can be masked. Patterns are RE2's, whose time is linear in the text whatever the pattern."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2

# RE2's slowest mode takes time in proportion to this. A class such as \pL alone needs about 1,200.
MAX_PROGRAM_SIZE = 4000

# Where a word begins, also straight after an escape: "\nsk-..." has no word boundary before "sk".
_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|\\u[0-9a-f]{4}|%[23][0-9A-F])"
_NAMES = r"(?i:secret[_-]?access[_-]?key|api[_-]?key|client[_-]?secret|accountkey)"
_TOKENS = "|".join(
    [
        r"sk-(?:proj|svcacct|admin|ant|or|lf)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}[\w-]*",  # OpenAI and its like
        r"(?:gsk_|xai-|pplx-|hf_|r8_|npm_|gh[pousr]_|wl_)[A-Za-z0-9]{30,}",
        r"(?:lsv2_(?:pt|sk)_|github_pat_|glpat-|tvly-|pypi-AgE|nvapi-|GOCSPX-|ya29\.)[\w-]{20,}",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9+/]{16,}=*",  # Stripe
        r"(?:AKIA|ASIA)[A-Z0-9]{16,}",  # AWS
        r"AIza[\w-]{35,}",  # Google
        r"(?:xox[abeprs]|xapp)-[\w-]{10,}",  # Slack
        r"hooks\.slack\.com/services/[\w/]{20,}",
        r"SG\.[\w-]{20,}\.[\w-]{20,}",  # SendGrid
        r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",  # JSON Web Tokens
    ]
)
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
_USER_IN_URL = r"://[^\s:/@\"'\\]*:"
_PASSWORD_IN_URL = r"[^\s/\"'\\]+"
_SCHEME = r"(?:[Bb]earer|Basic) "
_TOKEN = r"[\w.~+/-]{16,}=*"
_CARD = r"[2-6]\d{12,18}|[2-6]\d{3}(?:[ \x{a0}-]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5}"


class Rule(NamedTuple):
    name: str
    pattern: Any  # a built-in one has a group, for the part that is masked
    confirm: Callable[[bytes], bool] = bool


def _compile(pattern: str, *, raw: bool = False) -> Any:
    options = re2.Options()
    options.log_errors = False
    if raw:  # matches any byte, so that text which is not UTF-8 hides nothing
        options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(pattern.encode(), options)


def _is_random(token: bytes) -> bool:
    """Tells a token from the words in "Basic responsibilities" or "api_key=YOUR_API_KEY_GOES_HERE"."""
    capitals = sum(65 <= byte <= 90 for byte in token)
    return any(48 <= byte <= 57 for byte in token) or 0.2 < capitals / len(token) < 0.7


def _passes_luhn(number: bytes) -> bool:
    digits = [byte - 48 for byte in reversed(number) if 48 <= byte <= 57]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


CREDENTIALS = (
    Rule("credential", _compile(rf"({_PRIVATE_KEY}(?:(?s:.*?)-----END [A-Z ]*-----|[\w\s+/=\\]*))")),
    Rule("credential", _compile(f"{_START}({_TOKENS})")),
    Rule("credential", _compile(f"{_USER_IN_URL}({_PASSWORD_IN_URL})@")),
    Rule("credential", _compile(f"{_SCHEME}({_TOKEN})"), confirm=_is_random),
    Rule("credential", _compile(rf"{_NAMES}[\\\"' ]*[:=][\\\"' ]*([\w~+/-]{{20,}}=*)"), confirm=_is_random),
)
_LETTER = r"A-Za-z0-9\x{c0}-\x{52f}"  # Latin, Greek and Cyrillic: scripts without spaces would give up whole sentences
EMAIL = Rule(
    "email",
    _compile(rf"(?:\\[nrt])?([{_LETTER}_](?:'?[{_LETTER}._%+-])*(?:@|%40)(?:[{_LETTER}-]+\.)+[{_LETTER}]{{2,}})"),
)
# Not the digits of a fraction, a UUID or a longer run, a tenth of which would pass the check.
CARD = Rule("card", _compile(rf"(?:^|[^\w.-]|\D\.|[^0-9a-f]-|\\[nrt])({_CARD})(?:$|[^\w-]|-\W)"), confirm=_passes_luhn)
CREDENTIAL_NAME = re.compile(f"{_NAMES}$")

# Looser forms of the rules, for one quick pass over JSON text as it came. Most traffic matches none of them.
_SIGNS = {
    "credential": (
        rf"{_START}(?:{_TOKENS})|{_PRIVATE_KEY}|{_USER_IN_URL}{_PASSWORD_IN_URL}@|{_SCHEME}{_TOKEN}"
        rf"|{_NAMES}[\\\"' ]*[:=][\\\"' ]*[\w~+/-]{{20}}"
    ),
    "email": r"[^\s\"](?:@|%40)[^\s\"]+\.",
    "card": r"[^0-9][2-6]\d{12}|^[2-6]\d{12}|\d{4}[^\d\"]{1,8}\d{4}[^\d\"]{1,8}\d{4}|\d{4}[ -]\d{6}[ -]\d{4}",
}
# Some encoders escape plain characters, which would hide a match from the quick pass.
_NEEDLESS_ESCAPE = r"\\/|\\u00(?:2[0257bdefBDEF]|3[0-9adAD]|[4-7])"


class Rules(NamedTuple):
    built_in: tuple[Rule, ...]
    custom: tuple[Rule, ...]
    signs: Any  # of the built-in rules


@lru_cache(maxsize=256)
def rules_for(credentials: bool, emails: bool, cards: bool, patterns: Sequence[str]) -> Rules:
    built_in = (*CREDENTIALS * credentials, *[EMAIL] * emails, *[CARD] * cards)
    signs = [_NEEDLESS_ESCAPE, *(_SIGNS[name] for name in dict.fromkeys(rule.name for rule in built_in))]
    return Rules(built_in, tuple(map(custom_rule, patterns)), _compile("|".join(signs), raw=True))


def custom_rule(pattern: str) -> Rule:
    """Raises ValueError with a sentence for whoever typed it."""
    try:
        compiled = _compile(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"This is no RE2 pattern ({reason}). RE2 has no lookaround or backreferences.") from None
    if compiled.programsize > MAX_PROGRAM_SIZE:
        raise ValueError("This pattern is too large. Use smaller counts, or split it into several.")
    if compiled.search(b""):
        raise ValueError("This pattern matches empty text. Use + in place of *.")
    return Rule("masked", compiled)
