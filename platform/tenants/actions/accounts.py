"""Creating people: by the operator's command, or through the first owner's link."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import connection, transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.text import slugify

from tenants import audit
from tenants.actions.projects import create_organisation, create_project, ensure_organisation
from tenants.models import Member, Organisation, Role, User


def create_account(email: str, password: str, name: str = "", *, verified: bool, operator: bool = False) -> User:
    email = email.strip().lower()
    try:
        validate_email(email)
    except ValidationError as error:
        raise ValidationError({"email": f"{email!r} is not an email address."}) from error
    if User.objects.filter(email=email).exists():
        raise ValidationError({"email": f"{email} has an account already. Log in instead."})
    try:
        validate_password(password)
    except ValidationError as error:
        raise ValidationError({"password": error.messages}) from error
    user = User.objects.create_user(email, password, name=name, is_superuser=operator)
    EmailAddress.objects.create(user=user, email=email, primary=True, verified=verified)
    return user


@transaction.atomic
def create_user(email: str, password: str, org: str, role: str, *, operator: bool = False) -> Member:
    """Creates the organisation if it is new. Someone who has an account joins with it, and keeps their password."""
    if role not in Role.values:
        raise ValidationError({"role": f"Choose one of these roles: {', '.join(Role)}."})
    user = User.objects.filter(email=email.strip().lower()).first() or create_account(email, password, verified=True)
    if operator:
        user.is_superuser = True
        user.save(update_fields=["is_superuser"])
    member, created = ensure_organisation(org).members.get_or_create(user=user, defaults={"role": role})
    if not created:
        raise ValidationError({"email": f"{user.email} is in {org} already."})
    audit.record(None, "member.added", member.organisation, user.email, role=role)
    return member


def may_create_organisation(user: User) -> bool:
    """Not just anyone: an owner can invite strangers and store data on the server."""
    return settings.OPEN_SIGNUP or user.is_superuser or user.memberships.filter(role=Role.OWNER).exists()


def _owner_token() -> str:
    return salted_hmac("first owner", "", algorithm="sha256").hexdigest()[:40]


def owner_link() -> str | None:
    """The link that creates the first account. It stops working once anyone has one."""
    return None if User.objects.exists() else f"{settings.BASE_URL}/setup?token={_owner_token()}"


@transaction.atomic
def create_first_owner(token: str, email: str, password: str, name: str = "", organisation: str = "") -> User:
    """The first owner is the operator too, and owns whatever the command line or the demo has created so far."""
    if not constant_time_compare(token, _owner_token()):
        raise ValidationError("This link is not valid. Use the one that the server printed when it started.")
    with connection.cursor() as cursor:  # two people may open the link at once
        cursor.execute("LOCK TABLE tenants_user IN SHARE ROW EXCLUSIVE MODE")
    if User.objects.exists():
        raise ValidationError("This link has been used. Log in instead.")
    user = create_account(email, password, name, verified=True, operator=True)
    existing = list(Organisation.objects.all())
    for each in existing:
        Member.objects.create(organisation=each, user=user, role=Role.OWNER)
        audit.record(user, "member.added", each, user.email, role=Role.OWNER)
    slug = slugify(organisation)[:50] or "main"
    if (organisation or not existing) and all(each.slug != slug for each in existing):
        create_organisation(slug, organisation, owner=user)
        create_project(slug, "default", "Default", actor=user)
    return user


@transaction.atomic
def recover_account(email: str, password: str) -> User:
    """For someone who lost their password or second factor. Their other sessions end."""
    user = User.objects.filter(email=email.strip().lower()).first()
    if user is None:
        raise ValidationError(f"{email} has no account.")
    validate_password(password)
    user.set_password(password)
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    for organisation in Organisation.objects.filter(members__user=user):
        audit.record(None, "account.recovered", organisation, user.email)
    return user
