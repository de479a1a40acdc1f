"""Serves the React app's one page. WhiteNoise serves its scripts, styles and fonts."""

from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

DIST = Path(__file__).parent / "dist"

# Traces hold text from strangers. Even if some became markup, it could run nothing and reach no other host.
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "font-src 'self'",
        "img-src 'self' data:",
        "connect-src 'self'",
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
)


@require_safe
@never_cache
@ensure_csrf_cookie
def app_page(request: HttpRequest) -> HttpResponse:
    try:
        page = (DIST / "index.html").read_bytes()
    except FileNotFoundError:
        advice = "The web app is not built. Run `npm ci && npm run build` in frontend/, then restart."
        return HttpResponse(advice, status=503, content_type="text/plain")
    return HttpResponse(page, headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY})
