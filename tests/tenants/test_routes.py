"""Walks every route and socket as every kind of caller."""

import re
import secrets
from inspect import getattr_static

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from tenants.api import ProjectView
from tenants.models import ApiKey, Member, User
from tenants.sockets import ProjectSocket
from tests.support.tenants import add_key, add_member, create_project, logged_in
from tests.tenants.routes import ALLOWED, EVERYONE, MANAGE, ORGANISATION, PROJECT, READ, STRANGE_KEYS
from tests.tenants.support import open_socket
from wakeline_server import urls

PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:(\w+):)?(\w+)>")
# Nothing has these names, so a caller who is let in changes nothing.
UNUSED = {"int": "0", "uuid": "00000000-0000-0000-0000-000000000000"}
MISSING = ("No such project.", "No such organisation.", "WAKELINE_METRICS_TOKEN")
# They would end the callers' access.
LAST = (f"DELETE {ORGANISATION}", "DELETE api/auth/browser/v1/auth/session")


def leaves(patterns, prefix=""):
    """Each route, with its regular expression's anchors and lookahead left out."""
    for pattern in patterns:
        route = prefix + re.sub(r"^\^(\(\?!.*)?|\\Z$|\$$", "", str(pattern.pattern))
        if hasattr(pattern, "url_patterns"):
            yield from leaves(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def name_of(method, route):
    return f"{method} {PARAMETER.sub(lambda found: f'<{found[1] or found[3]}>', route)}"


def address(route, project):
    def fill(found):
        return {"org": project.org, "project": project.slug}.get(found[3]) or UNUSED.get(found[2], "0" * 32)

    return "/" + PARAMETER.sub(fill, route)


def http_routes():
    for route, callback in leaves(urls.urlpatterns):
        if route.startswith("admin/"):
            continue
        view = getattr(callback, "view_class", None)
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        if view and route != "admin":
            methods = [method for method in methods if hasattr(view, method.lower())]
        else:  # a function doesn't tell which methods it takes
            methods = [method for method in methods if name_of(method, route) in ALLOWED] or ["GET"]
        for method in methods:
            allowed = ALLOWED.get(name_of(method, route))
            usual = view and issubclass(view, ProjectView) and name_of("", route).startswith(f" {PROJECT}")
            if allowed is None and usual:
                allowed = READ if method == "GET" else MANAGE
            yield method, route, allowed


def socket_routes():
    for route, callback in leaves(urls.socket_patterns):
        usual = getattr_static(callback.consumer_class, "admitted", None) is getattr_static(ProjectSocket, "admitted")
        yield route, ALLOWED.get(name_of("SOCKET", route), READ if usual else None)


@pytest.fixture
def callers(server, project):
    sibling, stranger = create_project(project.org, "other"), create_project()
    people = {role: add_member(project.org, role) for role in ("admin", "member", "viewer")}
    people |= {"outsider": stranger.owner_email, "member of another project": add_member(project.org, "member")}
    people |= {"operator": add_member(stranger.org, "viewer"), "owner": project.owner_email}
    User.objects.filter(email=people["operator"]).update(is_superuser=True)
    confined = Member.objects.get(user__email=people["member of another project"])
    confined.all_projects = False
    confined.save()
    confined.projects.set([sibling.id])

    keys = {"revoked key": add_key(project.id, "ingest", "read", "manage")}
    ApiKey.objects.filter(project_id=project.id).latest("id").delete()
    keys |= {f"{scope} key": add_key(project.id, scope) for scope in ("ingest", "read", "manage")}
    keys |= {"key of another project": sibling.key, "key of another organisation": stranger.key, "anonymous": None}

    clients = {}
    for name, key in keys.items():  # each passes the CSRF check, so that no refusal is down to that
        token = secrets.token_hex(16)
        headers = {"x-csrftoken": token} | ({"authorization": f"Bearer {key}"} if key else {})
        clients[name] = httpx.Client(base_url=server.url, headers=headers, cookies={"csrftoken": token}, verify=False)
    clients |= {name: logged_in(server.url, email) for name, email in people.items()}
    assert clients.keys() == EVERYONE
    return clients


def test_every_route_has_a_rule():
    rules = {name_of(method, route): allowed for method, route, allowed in http_routes()}
    rules |= {name_of("SOCKET", route): allowed for route, allowed in socket_routes()}
    uncovered = [name for name, allowed in rules.items() if allowed is None]
    assert not uncovered, f"Say in tests/tenants/routes.py who may use these: {uncovered}"
    stale = ALLOWED.keys() - rules.keys()
    assert not stale, f"These rules in tests/tenants/routes.py have no route: {stale}"


def is_refusal(reply):
    missing = reply.status_code == 404 and any(text in reply.text for text in MISSING)
    return missing or reply.status_code in (401, 403)


def refusal_for(caller, name):
    """The exact status where it matters: what someone can't see must look missing, not forbidden."""
    if PROJECT in name and caller in {"outsider", "operator", "member of another project", *STRANGE_KEYS}:
        return 404
    if ORGANISATION in name and caller in ("outsider", "operator"):
        return 404
    if PROJECT in name or ORGANISATION in name:
        return 401 if caller in ("anonymous", "revoked key") else 403
    return None


def test_each_route_admits_exactly_those_it_should(project, callers):
    faults = []
    routes = [each for each in http_routes() if each[2] is not None]
    for method, route, allowed in sorted(routes, key=lambda each: (name_of(*each[:2]) in LAST, "auth" in each[1])):
        name = name_of(method, route)
        for caller, client in callers.items():
            reply = client.request(method, address(route, project), json=None if method == "GET" else {}, timeout=60)
            if caller in allowed:
                right = not is_refusal(reply) and reply.status_code < 500
            else:
                right = is_refusal(reply) and refusal_for(caller, name) in (None, reply.status_code)
            if not right:
                faults.append(f"{name} gave the {caller} {reply.status_code} {reply.text[:80]!r}")
    assert not faults, "Mend the view or, if this is meant, list it in tests/tenants/routes.py:\n" + "\n".join(faults)


def test_each_socket_admits_exactly_those_it_should(server, project, callers):
    def admits(route, client, origin=None):
        try:
            with open_socket(server, address(route, project), client, origin):
                return True
        except InvalidStatus as refusal:
            assert refusal.response.status_code == 403
            return False

    routes = dict(socket_routes())
    assert routes
    for route, allowed in routes.items():
        assert {caller for caller, client in callers.items() if admits(route, client)} == allowed, route
        assert not admits(route, callers["owner"], origin="http://127.0.0.1:1"), route


def test_the_admin_site_is_for_the_operator_alone(project, callers):
    routes = [route for route, _ in leaves(urls.urlpatterns) if route.startswith("admin/")]
    for path in {address(route, project) for route in routes}:
        for caller in ("anonymous", "manage key", "owner"):
            reply = callers[caller].get(path)
            sent_away = reply.status_code == 302 and re.match(r"/(admin/)?login|/admin/$", reply.headers["location"])
            assert sent_away or reply.status_code == 403, (path, caller)
    for caller, client in callers.items():
        assert (client.get("/admin/tenants/project/").status_code == 200) == (caller == "operator"), caller
