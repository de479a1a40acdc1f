"""CPU that masking adds to a span, on the ingest benchmark's traffic."""

import os
import time

import django

from benchmarks.ingest import DAY, make_load, midnight

SPANS = 5000
CHOICES: dict[str, dict[str, object]] = {
    "credentials (the default)": {},
    "and emails and cards": {"mask_emails": True, "mask_cards": True},
    "and two custom patterns": {"mask_emails": True, "mask_cards": True, "mask_patterns": [r"ACCT-\d+", r"\bA\d{8}\b"]},
}


def main() -> None:
    load = make_load("agents", 1, SPANS, midnight() - DAY, midnight())
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeline_server.settings"
    os.environ["WAKELINE_SECRET_KEY"] = "for the benchmark"
    django.setup()
    from ingest.masking import mask
    from ingest.protocols import otlp
    from tenants.models import Project

    print(f"{load.spans:,} spans of {load.size / load.spans / 1000:.1f} KB")
    for name, settings in CHOICES.items():
        taken_s = 0.0
        for request in load.requests:
            delivery = otlp.decode(request.body, "application/x-protobuf")
            project, began = Project(pk=1, **settings), time.thread_time()
            mask(delivery, project)
            taken_s += time.thread_time() - began
        print(f"{name}: {taken_s / load.spans * 1e6:.1f} µs a span")


if __name__ == "__main__":
    main()
