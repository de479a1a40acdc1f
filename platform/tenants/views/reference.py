"""The OpenAPI schema and its browsable reference. They describe the product, not anyone's data, so they are public."""

from functools import cache

import msgspec
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerView


@cache
def _document() -> bytes:
    return msgspec.json.encode(SchemaGenerator().get_schema(public=True), enc_hook=str)


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


reference = SpectacularSwaggerView.as_view(url="/api/schema", title="Wakeline API")
