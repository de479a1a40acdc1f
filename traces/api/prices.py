"""A project's own prices, and the models that have none."""

from decimal import Decimal
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants import audit
from tenants.api import Page, ProjectView, checked
from traces import rollups
from traces.api.queries import RangeQuery
from traces.clock import microseconds
from traces.models import Price
from traces.prices import PriceBook
from traces.tally import CALL

# Every digest reads them all.
MAX_PRICES = 500
_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "reasoning")


class PriceForm(serializers.ModelSerializer):
    """Dollars per million tokens. A rate left out is that of plain input, or of output for reasoning."""

    class Meta:
        model = Price
        fields = ["id", "pattern", "above_input_tokens", *_RATES]
        extra_kwargs = {name: {"min_value": Decimal(0), "normalize_output": True} for name in _RATES} | {
            "pattern": {"help_text": "A model's name, in which * stands for anything. Case is ignored."},
            "above_input_tokens": {"help_text": "Makes this a tier: the price of a whole call with more input."},
        }

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        others = Price.objects.filter(project=self.context["project"]).exclude(pk=getattr(self.instance, "pk", 0))
        above = values.setdefault("above_input_tokens", 0)
        if others.filter(pattern__iexact=values["pattern"], above_input_tokens=above).exists():
            raise serializers.ValidationError({"pattern": "This pattern has a price already. Change that one."})
        if others.count() >= MAX_PRICES:
            raise serializers.ValidationError(f"A project can have {MAX_PRICES} prices. Use * to cover several models.")
        return dict.fromkeys(_RATES) | values


class PricePage(serializers.Serializer):
    results = PriceForm(many=True)
    next = serializers.CharField(allow_null=True)


class PriceView(ProjectView):
    def save(self, request: Request, price: Price | None) -> Any:
        form = PriceForm(price, data=request.data, context={"project": self.project})
        form.is_valid(raise_exception=True)
        saved = form.save(project=self.project)
        audit.record(self.actor, "price.set", self.project, saved.pattern)
        return form.data


class PriceList(PriceView):
    @extend_schema(responses=PricePage)
    def get(self, request: Request) -> Response:
        prices = Price.objects.filter(project=self.project).order_by("pattern", "above_input_tokens")
        return Response(Page(list(PriceForm(prices, many=True).data)))

    @extend_schema(request=PriceForm, responses={201: PriceForm})
    def post(self, request: Request) -> Response:
        """Sets a price for calls from now on. `POST reprice` applies it to the past."""
        return Response(self.save(request, None), status=201)


class PriceDetail(PriceView):
    @extend_schema(request=PriceForm, responses=PriceForm)
    def put(self, request: Request, price_id: int) -> Response:
        return Response(self.save(request, get_object_or_404(Price, project=self.project, pk=price_id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, price_id: int) -> Response:
        price = get_object_or_404(Price, project=self.project, pk=price_id)
        audit.record(self.actor, "price.deleted", self.project, price.pattern)
        price.delete()
        return Response(status=204)


class UnpricedModel(Struct):
    model: str
    calls: int
    has_price: bool  # it has one now, so repricing will give these calls a cost


class UnpricedList(ProjectView):
    @extend_schema(parameters=[RangeQuery], responses=Page[UnpricedModel])
    def get(self, request: Request) -> Response:
        """Models whose calls gave their usage but have no cost."""
        query = checked(RangeQuery, request.query_params)
        book, now = PriceBook.of(self.project.pk), microseconds(timezone.now())
        during = rollups.Range(self.project.pk, query.get("from"), query.get("to"))
        models = [
            UnpricedModel(model, calls, book.tiers(model, None, now) is not None)
            for (model,), sums in during.read(CALL, by=["key"]).items()
            if model and (calls := sums.unpriced_calls - sums.calls_without_usage) > 0
        ]
        return Response(Page(sorted(models, key=lambda model: -model.calls)))
