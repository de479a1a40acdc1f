from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from insights.forecast.answer import Forecast
from insights.forecast.question import Question, read_question
from insights.forecast.text import ForecastError
from tenants.api import ProjectView
lazy from insights.forecast.sources import forecast_for  # loads NumPy, which most processes never need


class ForecastView(ProjectView):
    needs = {"POST": "read"}

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # Before the CSRF check, which would hand the stream to the JSON parser.
        self.body = request.body
        super().initial(request, *args, **kwargs)

    @extend_schema(request=Question, responses=Forecast)
    def post(self, request: Request) -> Response:
        """Simulates an agent, described or learnt from its traces. The body may be JSON or YAML."""
        try:
            return Response(forecast_for(self.project.pk, read_question(self.body.decode())))
        except UnicodeDecodeError:
            raise ParseError("The body is not UTF-8 text.") from None
        except ForecastError as error:
            raise ParseError(str(error)) from None
