"""How fast and how reliable the scripted models and tools are. By default they are instant and never fail."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

# Seconds to the first token, and tokens a second after it: round figures of the order that hosted models show.
SPEEDS = {
    "gpt-4.1-nano": (0.3, 150),
    "gpt-4.1-mini": (0.45, 85),
    "gpt-4.1": (0.6, 65),
    "claude-sonnet-4-5": (1.4, 55),
    "claude-haiku-4-5": (0.6, 110),
    "gemini-2.5-flash": (0.5, 190),
}
PROMPT_TOKENS_PER_S = 25_000


class RateLimitError(Exception):
    pass


class APITimeoutError(Exception):
    pass


@dataclass
class Conditions:
    paced: bool = False  # models and tools take as long as real ones
    failure_rate: float = 0  # of each model call; tools fail four times as often
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    wait: Callable[[float], None] = time.sleep

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def sleep(self, seconds: float) -> None:
        if seconds:
            self.wait(seconds)

    def work(self, typical_s: float) -> None:
        """Spend about as long as a call to another service takes."""
        self.sleep(self._around(typical_s))

    def latency_s(self, model: str, input_tokens: int, output_tokens: int) -> tuple[float, float]:
        first_s, tokens_per_s = SPEEDS.get(model, SPEEDS["gpt-4.1"])
        return self._around(first_s + input_tokens / PROMPT_TOKENS_PER_S), self._around(output_tokens / tokens_per_s)

    def maybe_fail(self) -> None:
        if not self.chance(self.failure_rate):
            return
        if self.chance(0.75):
            self.work(0.2)
            raise RateLimitError("Error code: 429 - too many tokens a minute for this organisation. Try again shortly.")
        self.work(8)
        raise APITimeoutError("The request timed out.")

    def _around(self, seconds: float) -> float:
        return seconds * self.rng.lognormvariate(0, 0.3) if self.paced else 0
