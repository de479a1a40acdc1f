"""The operator's view of organisations, people and quotas. It shows no traces."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from tenants import audit
from tenants.actions.members import is_last_owner
from tenants.actions.projects import change_settings, delete_tenant
from tenants.models import Member, Organisation, Project, User

# Not Django's default site, where libraries register pages that show, for one, people's second-factor secrets.
site = admin.AdminSite()
site.site_header = site.site_title = "Wakeline operator"


class NoAdding:
    """Things are created in the app or on the command line, which keep the rules and the audit log."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class Members(NoAdding, admin.TabularInline):
    model = Member
    fields = ["organisation", "user", "role"]
    readonly_fields = ["organisation", "user", "role"]
    can_delete = False


class TenantAdmin(NoAdding, admin.ModelAdmin):
    search_fields = ["slug", "name"]

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        changes = {field: form.cleaned_data[field] for field in form.changed_data}
        change_settings(self.model.objects.get(pk=obj.pk), changes, actor=request.user)

    def delete_model(self, request: Any, obj: Any) -> None:
        delete_tenant(obj, actor=request.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for each in queryset:
            self.delete_model(request, each)


@admin.register(Organisation, site=site)
class OrganisationAdmin(TenantAdmin):
    list_display = ["slug", "name", "created_at"]
    fields = ["slug", "name", "created_at"]
    readonly_fields = ["slug", "created_at"]
    inlines = [Members]


@admin.register(Project, site=site)
class ProjectAdmin(TenantAdmin):
    list_display = ["__str__", "name", "max_spans_per_minute", "max_backlog_mb", "retention_days"]
    list_select_related = ["organisation"]
    fields = ["organisation", "slug", "name", "max_spans_per_minute", "max_backlog_mb"]
    readonly_fields = ["organisation", "slug"]


@admin.register(User, site=site)
class UserAdmin(NoAdding, admin.ModelAdmin):
    list_display = ["email", "name", "is_active", "is_superuser", "last_login"]
    fields = ["email", "name", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]
    readonly_fields = ["email", "last_login"]
    search_fields = ["email", "name"]
    inlines = [Members]
    actions = None  # deleting several people at once could take all of an organisation's owners

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        doomed, counts, forbidden, protected = super().get_deleted_objects(objs, request)
        needed = filter(is_last_owner, Member.objects.filter(user__in=objs))
        return doomed, counts, forbidden, [*protected, *(f"The last owner of {each.organisation}" for each in needed)]

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        for member in obj.memberships.all():
            changes = {field: form.cleaned_data[field] for field in form.changed_data}
            audit.record(request.user, "account.changed", member.organisation, obj, **changes)

    def delete_model(self, request: Any, obj: User) -> None:
        for member in obj.memberships.all():
            audit.record(request.user, "account.deleted", member.organisation, obj)
        super().delete_model(request, obj)
