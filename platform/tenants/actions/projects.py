"""Organisations, projects and keys."""

import logging
import secrets
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from tenants import audit
from tenants.access import KEY_PREFIX, Actor, KeyGrant, fingerprint
from tenants.db import maintenance
from tenants.models import ApiKey, Member, Organisation, Project, Role, Scope, User, check_slug

log = logging.getLogger(__name__)


def _check_slug(slug: str) -> None:
    try:
        check_slug(slug)
    except ValidationError as error:
        raise ValidationError({"slug": f"{slug!r} won't do in an address. {error.messages[0]}"}) from error


@transaction.atomic
def create_organisation(slug: str, name: str = "", *, owner: User | None = None) -> Organisation:
    _check_slug(slug)
    organisation, created = Organisation.objects.get_or_create(slug=slug, defaults={"name": name or slug})
    if not created:
        raise ValidationError({"slug": f"An organisation called {slug} exists already."})
    if owner:
        Member.objects.create(organisation=organisation, user=owner, role=Role.OWNER)
    audit.record(owner, "organisation.created", organisation, slug)
    return organisation


def ensure_organisation(slug: str) -> Organisation:
    return Organisation.objects.filter(slug=slug).first() or create_organisation(slug)


@transaction.atomic
def create_project(org: str, slug: str, name: str = "", *, actor: Actor | None = None) -> Project:
    """Creates the organisation too, if it is new."""
    _check_slug(slug)
    project, created = ensure_organisation(org).projects.get_or_create(slug=slug, defaults={"name": name or slug})
    if not created:
        raise ValidationError({"slug": f"The project {project} exists already."})
    audit.record(actor, "project.created", project, slug)
    return project


def find_project(path: str) -> Project:
    """The project that the operator named as ORG/PROJECT."""
    org, _, slug = path.partition("/")
    project = Project.objects.select_related("organisation").filter(organisation__slug=org, slug=slug).first()
    if project is None:
        raise ValidationError(f"There is no project {path}. Create it with: wakeline project create ORG/PROJECT")
    return project


@transaction.atomic
def change_settings(subject: Project | Organisation, changes: dict[str, Any], *, actor: Actor | None) -> None:
    changed = {field: value for field, value in changes.items() if getattr(subject, field) != value}
    if not changed:
        return
    for field, value in changed.items():
        setattr(subject, field, value)
    subject.save(update_fields=list(changed))
    audit.record(actor, f"{subject._meta.model_name}.changed", subject, subject.slug, **changed)


@transaction.atomic
def create_key(
    project: Project, scopes: Iterable[str], name: str = "", *, actor: Actor | None = None
) -> tuple[ApiKey, str]:
    """Returns the key and its secret, which is stored nowhere."""
    wanted = set(scopes)
    if not wanted or not wanted <= set(Scope):
        raise ValidationError({"scopes": f"Choose one or more of these scopes: {', '.join(Scope)}."})
    if isinstance(actor, KeyGrant) and not wanted <= actor.scopes:
        raise ValidationError({"scopes": "A key can only create keys with scopes that it has itself."})
    secret = KEY_PREFIX + secrets.token_hex(24)
    ordered = [scope.value for scope in Scope if scope in wanted]
    key = ApiKey.objects.create(
        project=project,
        name=name or ", ".join(ordered),
        prefix=secret[:9],
        secret_hash=fingerprint(secret),
        scopes=ordered,
        created_by=audit.name_of(actor),
    )
    audit.record(actor, "key.created", project, key, scopes=ordered)
    return key, secret


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor | None) -> None:
    audit.record(actor, "key.revoked", key.project, key)
    key.delete()


def delete_tenant(subject: Project | Organisation, *, actor: Actor | None) -> None:
    """Access ends at once. The operations app hears of it, and erases the rows in the background."""
    with maintenance():
        if isinstance(subject, Project):
            audit.record(actor, "project.deleted", subject, subject.slug)
        else:  # its audit log goes with it
            log.warning("%s deleted the organisation %s", audit.name_of(actor), subject.slug)
        subject.delete()
