"""Feedback and notes."""

import math
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from tenants import audit
from tenants.api import Page, ProjectView, checked
from tenants.models import User
from traces import live, scores
from traces.api import paging
from traces.api.queries import PageQuery, text_field
from traces.api.shapes import ScoreOut, score_out
from traces.clock import microseconds
from traces.masks import Masker
from traces.models import Score
from traces.records import ScoreReport
from traces.store import Writer
from traces.text import MAX_LABEL, storable

MAX_TEXT = 10_000


@extend_schema_field({"type": ["number", "boolean", "string"]})
class ValueField(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str) and len(data) <= MAX_TEXT:
            return storable(data)
        if isinstance(data, int | float) and abs(data) < 1e300 and math.isfinite(data):
            return data
        raise serializers.ValidationError(f"Give a number, true or false, or a text of up to {MAX_TEXT:,} characters.")


class ScoreIn(serializers.Serializer):
    id = serializers.UUIDField(required=False, help_text="The same id again replaces the score.")
    trace_id = serializers.UUIDField()
    span_id = serializers.RegexField(r"^[0-9a-fA-F-]{16,36}\Z", required=False, allow_null=True)
    name = serializers.CharField(max_length=MAX_LABEL)
    value = ValueField(required=False, allow_null=True)
    comment = serializers.CharField(max_length=MAX_TEXT, required=False, allow_null=True, allow_blank=True)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("value") is None and not values.get("comment"):
            raise serializers.ValidationError({"value": "Give a value or a comment."})
        return values


class ScoreQuery(PageQuery):
    trace_id = serializers.UUIDField(required=False)
    name = text_field()


class ScoreList(ProjectView):
    needs = {"POST": "write"}

    @extend_schema(parameters=[ScoreQuery], responses=Page[ScoreOut])
    def get(self, request: Request) -> Response:
        """Scores, newest first."""
        query = checked(ScoreQuery, request.query_params)
        rows = Score.objects.filter(project=self.project, **{k: query[k] for k in ("trace_id", "name") if k in query})
        found, following = paging.page(request, query, rows, "-created_at", "score_id")
        return Response(Page([score_out(score) for score in found], following))

    @extend_schema(request=ScoreIn, responses={201: ScoreOut})
    def post(self, request: Request) -> Response:
        """Scores a trace or a span, which need not have arrived yet."""
        given = checked(ScoreIn, request.data)
        value, score_id = given.get("value"), given.get("id") or uuid4()
        report = ScoreReport(
            score_id.hex,
            given["name"],
            microseconds(timezone.now()),
            given["trace_id"].hex,
            (given.get("span_id") or "").lower().replace("-", "") or None,
            value=None if isinstance(value, str) else value,
            text=value if isinstance(value, str) else None,
            comment=given.get("comment") or None,
        )
        Masker(self.project).score(report)
        scores.save(Writer(self.project.pk), [report], self.actor.email if isinstance(self.actor, User) else None)
        score = Score.objects.filter(project=self.project, score_id=score_id).first()
        if score is None:
            raise NotFound("This trace was deleted.")
        live.announce(self.project.pk, "scores")
        return Response(score_out(score), status=201)


class ScoreDetail(ProjectView):
    needs = {"DELETE": "write"}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, score_id: str) -> Response:
        score = Score.objects.filter(project=self.project, score_id=UUID(score_id)).first()
        if score is None:
            raise NotFound("No such score.")
        audit.record(self.actor, "score.deleted", self.project, score.name, trace_id=score.trace_id.hex)
        Writer(self.project.pk).touch([score.trace_id])
        score.delete()
        live.announce(self.project.pk, "scores")
        return Response(status=204)
