MIB = 1 << 20

# The most that OpenTelemetry's Python exporter sends. LangSmith's clients stop at 20 MiB.
MAX_BODY_BYTES = 64 * MIB
# Exporters count their limit before they compress.
MAX_DECOMPRESSED_BYTES = 64 * MIB
# The OpenTelemetry Collector's default batch is 8,192.
MAX_SPANS = 20_000
# Parsed, a two-byte value takes up to a hundred. A full body of real spans holds about two million.
MAX_VALUES = 5_000_000
# One input, output, error or set of attributes: a million-token prompt, or a few photographs. The rest is cut.
MAX_VALUE_BYTES = 8 * MIB
# Lists and maps within an OTLP attribute; deeper ones are cut. Protobuf's own parser stops soon after.
MAX_NESTING = 32
# Tags, and metadata keys, that a span can be filtered by. The rest stay in its attributes.
MAX_LABELS = 64
# Far above any context window, and low enough for picodollar costs to fit 64 bits. More is taken as unknown.
MAX_TOKENS = 100_000_000
MAX_COST_USD = 10_000
# The year 2100. A later time is in the wrong unit, or a clock that wrapped round.
MAX_TIME_US = 4_102_444_800_000_000
