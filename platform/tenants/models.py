"""Who may see what. These tables decide access, so they stand outside row security."""

from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.serializers.json import DjangoJSONEncoder
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models

check_slug = RegexValidator(
    r"\A[a-z0-9][a-z0-9_-]{0,49}\Z",
    "Use up to 50 lower-case letters, digits, hyphens and underscores, starting with a letter or digit.",
)


class Role(models.TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"
    VIEWER = "viewer"


MANAGERS = (Role.OWNER, Role.ADMIN)


class Scope(models.TextChoices):
    INGEST = "ingest"
    READ = "read"
    MANAGE = "manage"


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> User:
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> User:
        return self.create_user(email, password, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """A person. A superuser is the operator, who gets the admin site but no project's data."""

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    @property
    def is_staff(self) -> bool:
        return self.is_superuser

    def clean(self) -> None:
        self.email = self.email.lower()


class Organisation(models.Model):
    id = models.AutoField(primary_key=True)
    slug = models.CharField(max_length=50, unique=True, validators=[check_slug])
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.slug


class Project(models.Model):
    id = models.AutoField(primary_key=True)  # four bytes, because every tenant row and index carries it
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="projects", db_index=False)
    slug = models.CharField(max_length=50, validators=[check_slug])
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    # Chosen by the project's admins.
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    store_content = models.BooleanField(default=True)
    mask_credentials = models.BooleanField(default=True)
    mask_emails = models.BooleanField(default=False)
    mask_cards = models.BooleanField(default=False)
    mask_patterns = models.JSONField(default=list, blank=True)

    # Quotas, set by the operator.
    max_spans_per_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Leave empty for no limit."
    )
    max_backlog_mb = models.PositiveIntegerField(
        "max backlog (MB)",
        default=512,  # over a million typical spans, so an outage of the workers loses nothing for a long while
        validators=[MinValueValidator(1)],
        help_text="Compressed size of the batches that may wait to be digested.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "slug"], name="project_slug")]

    def __str__(self) -> str:
        return f"{self.organisation.slug}/{self.slug}"


class Seat(models.Model):
    """A role in an organisation, and the projects it reaches. Owners and admins always reach all."""

    role = models.CharField(max_length=10, choices=Role)
    all_projects = models.BooleanField(default=True)
    projects = models.ManyToManyField(Project, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Member(Seat):
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "user"], name="member_once")]

    def __str__(self) -> str:
        return self.user.email


class Invitation(Seat):
    """Good for one person. With no email, that is whoever holds the link."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="invitations")
    email = models.EmailField(blank=True)
    mailed = models.BooleanField(default=False)  # only the mailbox got the link, so using it proves the address
    token_hash = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email or f"link {self.pk}"


class ApiKey(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)  # enough to recognise the key, too little to use it
    secret_hash = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    created_by = models.CharField(max_length=254)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class AuditEntry(models.Model):
    """Holds names, not references, so that it outlives the people and projects it mentions."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="audit_entries", db_index=False)
    project = models.CharField(max_length=50, blank=True)
    actor = models.CharField(max_length=254)
    action = models.CharField(max_length=60)
    target = models.TextField()
    details = models.JSONField(encoder=DjangoJSONEncoder)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["organisation", "id"], name="audit_newest_first")]


class TenantModel(models.Model):
    """A row of one project. Protect its table with `ProtectRows`; erasing a project finds it by this base class."""

    # No constraint: it would cost a lookup for every row written, and tie the table to one database.
    project = models.ForeignKey(Project, models.DO_NOTHING, db_index=False, db_constraint=False, related_name="+")

    class Meta:
        abstract = True
