"""Runs a snippet of docs/connect.md on a Pydantic AI agent with a scripted model."""

import sys

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage


def reply(messages, info):
    usage = RequestUsage(input_tokens=1000, output_tokens=100, cache_read_tokens=400)
    return ModelResponse([TextPart("It ships today.")], usage=usage)


if __name__ == "__main__":
    exec(sys.argv[1], {"agent": Agent(FunctionModel(reply, model_name="gpt-4.1"), name="support")})
