from django.db.models import TextChoices


class Kind(TextChoices):
    LOOP = "loop", "Loop"
    TOKEN_GROWTH = "token_growth", "Token growth"
    STATE_GROWTH = "state_growth", "State growth"
    STUCK = "stuck", "Stuck"
    DEAD_PROCESS = "dead_process", "Dead process"
    LATENCY_OUTLIER = "latency_outlier", "Latency outlier"
    COST_OUTLIER = "cost_outlier", "Cost outlier"
    TOOL_ERROR = "tool_error", "Tool error"
    UNKNOWN_TOOL = "unknown_tool", "Unknown tool"
    RETRY_STORM = "retry_storm", "Retry storm"
    LOST_HISTORY = "lost_history", "Lost history"
    THREAD_PER_TURN = "thread_per_turn", "New thread each turn"
