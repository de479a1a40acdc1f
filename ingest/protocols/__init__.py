"""Pure translators from a request's bytes to a `traces.records.Delivery`."""
