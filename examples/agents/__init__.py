"""The agents of an online shop. Each builder returns a compiled, watched graph that takes `{"messages": [...]}`."""

from examples.agents.orders import order_tracker
from examples.agents.refunds import refunds
from examples.agents.research import research
from examples.agents.stock import stock_sync
from examples.agents.support import support

__all__ = ["order_tracker", "refunds", "research", "stock_sync", "support"]
