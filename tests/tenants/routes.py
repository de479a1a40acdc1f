"""Who may use each route. `test_routes.py` holds the running server to this.

A `ProjectView` needs no entry while GET needs `read` and its other methods `manage`; nor does a `ProjectSocket` that
leaves admission to its base class. Everything else is listed here on purpose, so that opening a route is a decision.
"""

PROJECT = "api/v1/projects/<org>/<project>/"
ORGANISATION = "api/v1/organisations/<org>"

OWNERS = {"owner"}
MANAGERS = OWNERS | {"admin"}
MEMBERS = MANAGERS | {"member", "viewer", "member of another project"}
PEOPLE = MEMBERS | {"outsider", "operator"}
STRANGE_KEYS = {"key of another project", "key of another organisation"}  # these have every scope
KEYS = STRANGE_KEYS | {"ingest key", "read key", "manage key"}
EVERYONE = PEOPLE | KEYS | {"anonymous", "revoked key"}

READ = MANAGERS | {"member", "viewer", "read key"}
WRITE = MANAGERS | {"member", "manage key"}
MANAGE = MANAGERS | {"manage key"}
# Where the address names no project, a key works in its own.
ANY_INGEST_KEY = STRANGE_KEYS | {"ingest key"}
ANY_READ_KEY = STRANGE_KEYS | {"read key"}

INGEST = [
    *("v1/events", "v1/traces", "api/public/otel/v1/traces", "runs", "runs/batch", "runs/multipart", "feedback"),
    *("v3/segment", "v3/segments", "v3/logs", "v3/management/reportProperties", "v3/management/keepAlive"),
]

ALLOWED = {
    f"GET {PROJECT}keys": MANAGE,
    f"GET {PROJECT}data": MANAGE,
    f"GET {PROJECT}erasures": MANAGE,
    f"POST {PROJECT}forecast": READ,
    f"POST {PROJECT}thread-tokens": READ,
    f"POST {PROJECT}scores": WRITE,
    f"DELETE {PROJECT}scores/<score_id>": WRITE,
    f"POST {PROJECT}traces/<trace_id>/stop": WRITE,
    f"PATCH {PROJECT}findings/groups/<group_id>": WRITE,
    "GET api/status/<thread_id>": ANY_READ_KEY,
    "SOCKET ws/status/<thread_id>": ANY_READ_KEY,
    "GET api/metrics": set(),  # it takes a token of its own
    "GET info": ANY_INGEST_KEY,
    "PATCH runs/<run_id>": ANY_INGEST_KEY,
    **{f"POST {route}": ANY_INGEST_KEY for route in INGEST},
    f"PATCH {ORGANISATION}": MANAGERS,
    f"DELETE {ORGANISATION}": OWNERS,
    f"POST {ORGANISATION}/projects": MANAGERS,
    f"PATCH {ORGANISATION}/projects/<slug>": MANAGERS,
    f"DELETE {ORGANISATION}/projects/<slug>": MANAGERS,
    f"GET {ORGANISATION}/members": MANAGERS,
    f"PUT {ORGANISATION}/members/<id>": MANAGERS,
    f"DELETE {ORGANISATION}/members/<id>": MEMBERS,  # to leave
    f"GET {ORGANISATION}/invitations": MANAGERS,
    f"POST {ORGANISATION}/invitations": MANAGERS,
    f"DELETE {ORGANISATION}/invitations/<id>": MANAGERS,
    f"GET {ORGANISATION}/audit": MANAGERS,
    "POST api/v1/organisations": {"owner", "outsider", "operator"},  # the outsider owns another
    "GET api/v1/me": EVERYONE,
    "GET api/schema": EVERYONE,
    "GET api/docs": EVERYONE,
    "GET admin": EVERYONE,  # a redirect
    "GET ": EVERYONE,  # the app's page, which holds no data
    # These judge a token or a password in the request, not who sends it. Their own tests try wrong ones.
    "POST api/v1/setup": EVERYONE,
    "GET api/v1/invitation": EVERYONE,
    "POST api/v1/invitation": EVERYONE,
    "GET api/auth/<provider_id>/callback": EVERYONE,
    "POST api/auth/browser/v1/auth/login": EVERYONE,
    "POST api/auth/browser/v1/auth/signup": EVERYONE,
    "POST api/auth/browser/v1/auth/password/request": EVERYONE,
    "GET api/auth/browser/v1/auth/password/reset": EVERYONE,
    "POST api/auth/browser/v1/auth/password/reset": EVERYONE,
    "POST api/auth/browser/v1/auth/provider/redirect": EVERYONE,
    "POST api/auth/browser/v1/auth/2fa/authenticate": set(),  # only halfway through a login
    "DELETE api/auth/browser/v1/auth/session": set(),  # logging out answers 401
    "GET api/auth/browser/v1/auth/session": PEOPLE,
    "POST api/auth/browser/v1/auth/reauthenticate": PEOPLE,
    "POST api/auth/browser/v1/account/password/change": PEOPLE,
    "GET api/auth/browser/v1/account/authenticators/totp": PEOPLE,
    "POST api/auth/browser/v1/account/authenticators/totp": PEOPLE,
    "DELETE api/auth/browser/v1/account/authenticators/totp": PEOPLE,
    "GET api/auth/browser/v1/account/authenticators/recovery-codes": PEOPLE,
    "POST api/auth/browser/v1/account/authenticators/recovery-codes": PEOPLE,
}
