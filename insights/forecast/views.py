from functools import partial
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from insights.forecast.answer import Forecast
from insights.forecast.question import Description, Question, read_question
from insights.forecast.text import ForecastError
from tenants.api import ProjectView
from traces.prices import PriceBook


class ForecastView(ProjectView):
    needs = {"POST": "read"}

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # Before the CSRF check, which would hand the stream to the JSON parser.
        self.body = request.body
        super().initial(request, *args, **kwargs)

    @extend_schema(request=Question, responses=Forecast)
    def post(self, request: Request) -> Response:
        """Simulates an agent, described or learnt from its traces. The body may be JSON or YAML."""
        # These load NumPy, which a process that serves no forecast should not pay for.
        from insights.forecast.described import DescribedAgent
        from insights.forecast.learnt import LearntAgent
        from insights.forecast.predict import predict
        from insights.forecast.sources import find_tariff, load_history

        try:
            question = read_question(self.body.decode())
            agent = (
                DescribedAgent(question.graph)
                if isinstance(question.graph, Description)
                else LearntAgent(load_history(self.project.pk, question.agent or "", question.since, question.until))
            )
            return Response(predict(question, agent, partial(find_tariff, PriceBook.of(self.project.pk))))
        except UnicodeDecodeError:
            raise ParseError("The body is not UTF-8 text.") from None
        except ForecastError as error:
            raise ParseError(str(error)) from None
