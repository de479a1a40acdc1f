"""What each tracing convention's attributes mean. `translate.py` applies them to an OpenTelemetry span."""
