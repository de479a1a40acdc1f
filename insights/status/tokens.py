"""Tokens that let an end user's browser follow one thread's status, and nothing else."""

import time
from typing import NamedTuple

from django.core import signing
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, NotFound

from tenants.access import Actor, KeyGrant, access_project, key_for, members_of
from tenants.models import ApiKey, Project
from tenants.recent import Recent
from traces.text import label

PREFIX = "wlt_"
DEFAULT_LIFE_S = 15 * 60
MAX_LIFE_S = 24 * 3600


class Claims(NamedTuple):
    project_id: int
    thread_id: str
    expires: int
    # Who minted it. It ends with their access, so revoking a leaked key also revokes what it minted.
    key_id: int | None
    user_id: int | None


_vouched: Recent[Project] = Recent()


def _signer() -> signing.Signer:
    return signing.Signer(salt="thread token", sep="~")


def mint(project: Project, actor: Actor, thread_id: str, life_s: int) -> tuple[str, int]:
    """The token, and when it expires in epoch seconds."""
    minter = (actor.key_id, None) if isinstance(actor, KeyGrant) else (None, actor.pk)
    claims = Claims(project.pk, label(thread_id), int(time.time()) + 1 + life_s, *minter)
    return PREFIX + _signer().sign_object(claims), claims.expires


def is_token(secret: str | None) -> bool:
    return secret is not None and secret.startswith(PREFIX)


def access_thread(secret: str | None, query_token: str | None, thread_id: str) -> Project:
    """The project whose thread a `read` key or a token may follow. A key is never taken from a URL."""
    if query_token or is_token(secret):
        return _by_token(query_token or secret or "", thread_id)
    if secret is None:
        raise NotAuthenticated("Send a thread token, or an API key with the read scope.")
    grant = key_for(secret)
    if grant is None:
        raise AuthenticationFailed("This API key is unknown or revoked.")
    return access_project(grant, grant.project.organisation.slug, grant.project.slug, "read")


def _by_token(token: str, thread_id: str) -> Project:
    try:
        claims = Claims(*_signer().unsign_object(token.removeprefix(PREFIX)))
    except signing.BadSignature:
        raise AuthenticationFailed("This is not a thread token.") from None
    if claims.expires <= time.time():
        raise AuthenticationFailed("This thread token has expired. Ask your back end for a new one.")
    if claims.thread_id != label(thread_id):
        raise NotFound("This token is for another thread.")
    minter = claims.project_id, claims.key_id, claims.user_id
    return _vouched.get(minter) or _vouched.put(minter, _vouch(claims))


def _vouch(claims: Claims) -> Project:
    project = Project.objects.filter(pk=claims.project_id).first()
    if project and claims.key_id and ApiKey.objects.filter(pk=claims.key_id).exists():
        return project
    if project and claims.user_id and members_of(project).filter(user_id=claims.user_id).exists():
        return project
    raise AuthenticationFailed("The key that minted this thread token was revoked.")
