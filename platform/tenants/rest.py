"""What DRF's settings point at. It stands apart from `api`, because DRF's views import these while they load."""

from collections.abc import Iterator, Mapping
from typing import IO, Any

import msgspec
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import APIException, AuthenticationFailed, ParseError
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from tenants.access import KeyGrant, key_for, secret_from, user_of
from tenants.models import User

MAX_BODY_BYTES = 2_500_000  # settings, budgets and described graphs; spans come by other routes

# The hook turns DRF's error strings and Django's lazy ones into plain text.
_encoder = msgspec.json.Encoder(enc_hook=lambda text: "".join(text))


class TooLarge(APIException):
    status_code = 413
    default_detail = f"The body is larger than {MAX_BODY_BYTES:,} bytes."


class Renderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else _encoder.encode(data)


class Parser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge
        try:
            return msgspec.json.decode(body.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise ParseError(f"The body is not valid JSON: {error}") from error


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[KeyGrant, None] | None:
        secret = secret_from(request.headers)
        if secret is None:
            return None
        if grant := key_for(secret):
            return grant, None
        if request._request.user.is_authenticated:
            return None  # a browser behind a proxy that asks for a Basic password of its own
        raise AuthenticationFailed("This API key is unknown or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class LoginAuthentication(SessionAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        user = user_of(request.session)
        if user is None:
            return None
        self.enforce_csrf(request)
        return user, None

    def enforce_csrf(self, request: Request) -> None:
        # Given DRF's request, the check would parse the body, which some views read for themselves.
        super().enforce_csrf(request._request)  # type: ignore[arg-type]


def faults(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Flattens a serializer's errors to (dotted field, sentence). The field is empty where no one field is at fault."""
    if isinstance(detail, Mapping):
        for key, inner in detail.items():
            yield from faults(inner, path if key in ("non_field_errors", "__all__") else (*path, str(key)))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from faults(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        yield ".".join(path), str(detail)
