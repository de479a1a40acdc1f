"""Teaches drf-spectacular about msgspec Structs, API keys and who may call what."""

import re
from typing import Any, get_args, get_origin

import msgspec
from drf_spectacular import openapi
from drf_spectacular.authentication import SessionScheme
from drf_spectacular.drainage import warn
from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.plumbing import ComponentIdentity, ResolvedComponent

_PREFIX = re.compile(r"^/api/v1/(projects/\{org\}/\{project\}/)?")
_UNTYPED = re.compile(r"(?<!\?P)<(\w+)>")  # text, as it is for Django


def _holds_struct(hint: Any) -> bool:
    base = get_origin(hint) or hint
    return (isinstance(base, type) and issubclass(base, msgspec.Struct)) or any(map(_holds_struct, get_args(hint)))


def _name(hint: Any) -> str:
    """`Page[Trace]` is TracePage, and `list[Trace]` is TraceList."""
    base = getattr(get_origin(hint) or hint, "__name__", "")
    return "".join(map(_name, get_args(hint))) + base[:1].upper() + base[1:]


def _register(registry: Any, name: str, schema: dict[str, Any]) -> None:
    component = ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, ComponentIdentity(name))
    registry.register_on_missing(component)
    if registry[component].schema not in (None, schema):
        warn(f"Two different types are called {name}. Rename one.")


class StructExtension(OpenApiSerializerExtension):
    target_class = msgspec.Struct

    @classmethod
    def _matches(cls, target: Any) -> bool:
        return _holds_struct(target)

    def get_name(self, auto_schema: Any, direction: Any) -> str:
        return _name(self.target)

    def get_identity(self, auto_schema: Any, direction: Any) -> ComponentIdentity:
        return ComponentIdentity(_name(self.target) if get_origin(self.target) is None else self.target)

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        (schema,), parts = msgspec.json.schema_components([self.target], ref_template="#/components/schemas/{name}")
        if "$ref" in schema:
            schema = parts.pop(schema["$ref"].rpartition("/")[2])
        for name, part in parts.items():
            _register(auto_schema.registry, name, part)
        return schema


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "tenants.rest.KeyAuthentication"
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "Also taken as `x-api-key` or a Basic password."}


class LoginScheme(SessionScheme):
    target_class = "tenants.rest.LoginAuthentication"


class AutoSchema(openapi.AutoSchema):
    def _words(self) -> list[str]:
        return re.findall(r"\{?\w+", _PREFIX.sub("", self.path))

    def get_operation_id(self) -> str:
        return "_".join([self.method.lower(), *self._words()]).replace("{", "by_")

    def get_tags(self) -> list[str]:
        return [word for word in self._words() if word != "api"][:1]

    def get_operation(self, path: str, path_regex: str, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        from tenants.api import Problem, ProjectView  # DRF's views load this module first

        operation = super().get_operation(path, _UNTYPED.sub(r"<str:\1>", path_regex), *args, **kwargs)
        if operation is None:
            return None
        operation["responses"].setdefault(
            "4XX",
            {
                "description": "Refused. What belongs to another tenant looks missing.",
                "content": {"application/json": {"schema": self.resolve_serializer(Problem, "response").ref}},  # type: ignore[arg-type]
            },
        )
        if isinstance(self.view, ProjectView):
            need = self.view.need(self.method)
            operation["description"] = f"{operation.get('description', '')}\n\nNeeds `{need}`.".strip()
        return operation
