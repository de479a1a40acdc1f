"""Which names mean the model that a budget or rule names."""

import re
from functools import lru_cache

# A call asks for "gpt-4o" and is answered by "gpt-4o-2024-08-06", so both must count and both must be refused.
_PROVIDER = r"(?:.*/)?(?:[a-z]+\.)*"
_RELEASE = r"(?:[-@]\d{4}-?\d\d-?\d\d|-\d{4}|-latest)?(?:-v\d+:\d+)?"


@lru_cache(maxsize=1024)
def model_pattern(name: str) -> re.Pattern[str]:
    """Fully matches the model with any provider's prefix and any release date."""
    bare = re.sub(f"^{_PROVIDER}(.+?){_RELEASE}$", r"\1", name, flags=re.IGNORECASE)
    return re.compile(_PROVIDER + re.escape(bare) + _RELEASE, re.IGNORECASE)


def is_model(wanted: str, name: str) -> bool:
    """An empty `wanted` means any model."""
    return not wanted or model_pattern(wanted).fullmatch(name) is not None
