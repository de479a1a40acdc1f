"""The one door to a tenant's data, for HTTP and sockets alike."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from typing import Literal

from django.contrib.auth import get_user
from django.contrib.sessions.backends.base import SessionBase
from django.db.models import Q, QuerySet
from django.utils import timezone
from rest_framework.exceptions import NotAuthenticated, NotFound, PermissionDenied

from tenants.models import MANAGERS, ApiKey, Member, Project, Role, User
from tenants.recent import Recent

Need = Literal["read", "write", "manage", "ingest"]

ROLE_ALLOWS: dict[str, tuple[Need, ...]] = {
    Role.OWNER: ("read", "write", "manage"),
    Role.ADMIN: ("read", "write", "manage"),
    Role.MEMBER: ("read", "write"),
    Role.VIEWER: ("read",),
}
KEY_PREFIX = "wl_"
LAST_USED_GRAIN = timedelta(minutes=1)  # so that a busy key is not a write every two seconds


@dataclass(frozen=True, slots=True)
class KeyGrant:
    """What a valid key may do. `project` carries the settings; other requests share it, so never change it."""

    key_id: int
    label: str
    project_id: int
    organisation_id: int
    scopes: frozenset[str]
    project: Project

    is_authenticated = True


Actor = User | KeyGrant

_grants: Recent[KeyGrant] = Recent()
_seats: Recent[tuple[Project, str]] = Recent()
_logins: Recent[User] = Recent()


def forget_decisions() -> None:
    """Makes a change of access or settings hold at once in this process. The others follow within `TRUST_S`."""
    _grants.clear()
    _seats.clear()
    _logins.clear()


def fingerprint(secret: str) -> str:
    """Keys and invitation tokens are long and random, so a fast hash protects them as well as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def secret_from(headers: Mapping[str, str]) -> str | None:
    """The key in a request's headers, which must be found under lower-case names."""
    scheme, _, value = headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer":
        return value.strip() or None
    # Before Basic, which a proxy in front may be using for a password of its own.
    if secret := headers.get("x-api-key", "").strip():
        return secret
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2].strip() or None
        except ValueError:
            return None
    return None


def cached_key(secret: str) -> KeyGrant | None:
    """Never touches the database. `None` means "ask `key_for`"."""
    return _grants.get(secret)


def key_for(secret: str) -> KeyGrant | None:
    if grant := _grants.get(secret):
        return grant
    if not secret.startswith(KEY_PREFIX):
        return None
    key = ApiKey.objects.select_related("project__organisation").filter(secret_hash=fingerprint(secret)).first()
    if key is None:
        return None
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_GRAIN:
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    project = key.project
    grant = KeyGrant(key.pk, f"key {key}", project.pk, project.organisation_id, frozenset(key.scopes), project)
    return _grants.put(secret, grant)


def user_of(session: SessionBase) -> User | None:
    """Who is logged in. Other requests share the result, so never change it."""
    session.accessed = True  # so that the reply varies by cookie, even when the answer is remembered
    key = session.session_key
    if key is None:
        return None
    if user := _logins.get(key):
        return user
    found = get_user(SimpleNamespace(session=session))  # type: ignore[arg-type]
    return _logins.put(key, found) if isinstance(found, User) else None


def members_of(project: Project) -> QuerySet[Member]:
    """Everyone who may see a project."""
    reaches = Q(role__in=MANAGERS) | Q(all_projects=True) | Q(pk__in=_chosen(project).values("member_id"))
    return Member.objects.filter(reaches, organisation_id=project.organisation_id, user__is_active=True)


def _chosen(project: Project) -> QuerySet:
    return Member.projects.through.objects.filter(project=project)


def access_project(actor: Actor | None, org: str, project: str, need: Need) -> Project:
    """Raises 401 for nobody, 404 where the actor can't see the project, and 403 where it may not do this.

    Other requests share the result: fetch your own copy to change it.
    """
    if actor is None:
        raise NotAuthenticated("Log in, or send an API key.")
    if isinstance(actor, KeyGrant):
        if (actor.project.organisation.slug, actor.project.slug) != (org, project):
            raise NotFound("No such project.")
        scope = "manage" if need == "write" else need
        if scope not in actor.scopes:
            raise PermissionDenied(f"This key lacks the {scope} scope.")
        return actor.project
    found, role = _seats.get((actor.pk, org, project)) or _find_seat(actor, org, project)
    if need not in ROLE_ALLOWS[role]:
        raise PermissionDenied(f"Your role ({role}) does not allow this.")
    return found


def _find_seat(user: User, org: str, slug: str) -> tuple[Project, str]:
    project = Project.objects.select_related("organisation").filter(organisation__slug=org, slug=slug).first()
    role = project and members_of(project).filter(user=user).values_list("role", flat=True).first()
    if not project or not role:
        raise NotFound("No such project.")
    return _seats.put((user.pk, org, slug), (project, role))


def access_organisation(actor: Actor | None, org: str, roles: tuple[str, ...] = tuple(Role)) -> Member:
    """The same door for what belongs to a whole organisation. A key belongs to one project, so it never passes."""
    if actor is None:
        raise NotAuthenticated("Log in first.")
    if isinstance(actor, KeyGrant):
        raise PermissionDenied("An API key can't do this. Log in instead.")
    member = Member.objects.select_related("organisation", "user").filter(organisation__slug=org, user=actor).first()
    if member is None:
        raise NotFound("No such organisation.")
    if member.role not in roles:
        raise PermissionDenied(f"Your role ({member.role}) does not allow this.")
    return member
