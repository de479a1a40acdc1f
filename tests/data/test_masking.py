import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.parcels import wrap
from ingest.protocols import events
from tenants.models import Project
from tests.data.support import chat, holding
from tests.support.spans import get, post, send
from traces.masks import Masker, masker


def token(length, alphabet=string.ascii_letters + string.digits):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(alphabet, k=length))


KEY = f"sk-proj-{token(60)}"
EMAIL, CARD = "zoë.o'neil+x@mail.example.co.uk", "4242 4242 4242 4242"
EVERYTHING = {"mask_emails": True, "mask_cards": True, "mask_patterns": [r"Müller-\d+"]}
CREDENTIALS = [
    KEY,
    f"sk-{token(48)}",
    f"sk-ant-api03-{token(90)}-_AA",
    f"AKIA{token(16, string.ascii_uppercase)}",
    f"AIza{token(35)}",
    f"ghp_{token(36)}",
    f"github_pat_{token(22)}_{token(59)}",
    f"xoxb-1234567890-{token(24)}",
    f"sk_live_{token(24)}",
    f"lsv2_pt_{token(32)}_{token(10)}",
    f"hf_{token(34)}",
    f"wl_{token(48, 'abcdef0123')}",
    f"eyJ{token(20)}.eyJ{token(40)}.{token(43)}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{token(64)}\n{token(30)}+/=\n-----END RSA PRIVATE KEY-----",
]


def masking(**settings):
    return Masker(Project(pk=1, **settings))


def masked(value, **settings):
    return json.loads(masking(**settings).document(json.dumps(value).encode()))


@pytest.mark.parametrize("secret", CREDENTIALS, ids=lambda secret: secret[:10])
def test_a_credential_is_masked_however_it_is_wrapped(secret):
    for before in ("", "key: ", "line\n", "é", '"', "key%3D"):
        assert masked({"a": [f"{before}{secret}, then"]}) == {"a": [f"{before}[credential], then"]}
    inner = masked(json.dumps({"log": f"use\n{secret}"}))
    assert json.loads(inner) == {"log": "use\n[credential]"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("postgres://app:p@ss!word@db/shop", "postgres://app:[credential]@db/shop"),
        (f"Authorization: Bearer {token(40)}", "Authorization: Bearer [credential]"),
        (f"AWS_SECRET_ACCESS_KEY={token(20)}/{token(19)}", "AWS_SECRET_ACCESS_KEY=[credential]"),
        ({"azure_api_key": token(32), "id": token(32)}, {"azure_api_key": "[credential]", "id": token(32)}),
        ({KEY: 1, f"{KEY}x": 2}, {"[credential]": 1, "[credential] 2": 2}),
        (f"{KEY} {KEY}", "[credential] [credential]"),
    ],
)
def test_a_credential_is_known_by_its_place(value, expected):
    assert masked(value) == expected


@pytest.mark.parametrize(
    "text",
    [
        "task-decomposition-and-planning-agent, a risk-ant-colony-optimisation-approach",
        "Basic responsibilities-of-a-manager; api_key=YOUR_API_KEY_GOES_RIGHT_HERE",
        "http://localhost:8000/a@b, @types/node@22.1.0",
        "0.4242424242424242 and 42424242424242421111111 and order 4242424242424241",
        "00000000-4242-4242-4242-424242424242 at 1798905007123456",
    ],
)
def test_lookalikes_stay(text):
    assert masked(text, **EVERYTHING) == text


def test_emails_cards_and_patterns_are_masked_by_choice():
    value = {"text": f"To:\n{EMAIL}, 请发给bob@x.cn。 {CARD},3782-822463-10005. Müller-12", "pan": 4111111111111111}
    assert masked(value) == value
    assert masked(value, **EVERYTHING) == {
        "text": "To:\n[email], 请发给[email]。 [card],[card]. [masked]",
        "pan": "[card]",
    }
    assert json.loads(masked(json.dumps(value), **EVERYTHING)) == masked(value, **EVERYTHING)
    assert masked(KEY, mask_credentials=False) == KEY


@pytest.mark.parametrize(
    "stored",
    [
        rb'"ada\u0040example.com"',
        rb'"{\"to\": \"ada\\u0040example.com\"}"',
        b"not JSON \xff: ada@example.com",
        b'{"cut": "ada@example.com',
        b'{"to": "ada@example.com", "to": 1}',
        b"[" * 900 + b'"ada@example.com"' + b"]" * 900,
        b"[NaN, " + b"9" * 5000 + b', "ada@example.com"]',
    ],
    ids=lambda stored: repr(stored[:20]),
)
def test_odd_json_hides_nothing(stored):
    assert b"example" not in masking(mask_emails=True).document(stored)


def test_numbers_keep_their_digits_beside_a_secret():
    stored = f'[0.10000000000000000001,12345678901234567890123,"{KEY}"]'.encode()
    assert masking().document(stored) == b'[0.10000000000000000001,12345678901234567890123,"[credential]"]'


words = st.text(st.characters(codec="utf-8", exclude_characters="\0\\"), max_size=20)
documents = st.recursive(
    words | st.booleans(), lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=8
)


@given(documents, words, words, st.sampled_from([KEY, EMAIL, CARD, "Müller-7"]), st.integers(0, 3), st.booleans())
def test_a_secret_never_survives_at_any_depth_and_its_neighbours_do(other, before, after, secret, depth, ascii_only):
    text = f"{before} {secret} {after}"
    for _ in range(depth):
        text = json.dumps([text], ensure_ascii=ascii_only)
    kept, hidden = masked([other, text], **EVERYTHING | {"mask_patterns": [r"Müller-\d+"] * ("Müller" in secret)})
    for _ in range(depth):
        (hidden,) = json.loads(hidden)
    assert kept == other
    assert secret[-7:] not in hidden


@pytest.mark.parametrize("secret", [KEY, EMAIL, CARD, "Müller-123456789"])
def test_an_excerpt_cut_inside_a_secret_shows_none_of_it(secret):
    run = chat(f"{'x' * 225} {secret} and more")
    delivery = events.decode(json.dumps({"events": run.events}).encode(), "application/json")
    root = wrap(delivery, Project(pk=1, **EVERYTHING)).arrivals[0].reports[0]
    assert root.question.startswith("xxx") and secret[:6] not in root.question


def test_no_pattern_hangs_and_one_that_is_too_slow_hides_everything(monkeypatch):
    text = "a" * 1_000_000
    assert masked(text + "!", mask_patterns=["(a+)+$"]) == text + "!"
    monkeypatch.setattr(masker, "SPARE_S", 0)
    assert masked(text, mask_patterns=["a.*z|a"]) == masker.UNSEARCHED


def test_a_match_is_found_across_the_edge_of_a_window():
    for start in (masker.WINDOW_BYTES - 5, masker.WINDOW_BYTES - masker.OVERLAP_BYTES - 5):
        text = masked(f"{' ' * start}Müller-123456789{' ' * masker.WINDOW_BYTES}", **EVERYTHING)
        assert text.strip() == "[masked]"


def test_what_is_masked_reaches_no_table_and_ids_stay_apart(project):
    assert project.api.patch("data", json=EVERYTHING).json()["mask_emails"] is True
    text = f"kept {KEY} {EMAIL} {CARD} Müller-12"
    labels = {"tags": [EMAIL], "metadata": {"contact": EMAIL, "api_key": token(32)}, "attributes": {"note": text}}
    runs = [chat(text, user_id=user, thread_id=f"t:{user}", **labels) for user in (EMAIL, "b@example.com", EMAIL)]
    post(
        project, [], scores=[{"id": "1" * 32, "trace_id": runs[0].id, "name": "note", "value": EMAIL, "comment": text}]
    )
    project.api.post("scores", json={"trace_id": runs[0].id, "name": "n", "comment": text}).raise_for_status()
    send(project, *runs)

    assert holding(project.id, KEY[10:30], token(32), "neil", "4242 4242", "müller-12") == set()
    assert {"traces_bundle"} <= holding(project.id, "kept")
    assert get(project, f"traces/{runs[0].id}")["question"] == "kept [credential] [email] [card] [masked]"
    assert sorted(user["traces"] for user in get(project, "users")["results"]) == [1, 2]
    assert len(get(project, "traces", user_id=EMAIL)["results"]) == 2
    assert project.http.get(f"/api/status/t:{EMAIL}").status_code == 200


def test_with_no_content_stored_steps_and_cost_remain(project):
    project.api.patch("data", json={"store_content": False})
    run = chat("confidential", user_id="u1", attributes={"note": "confidential"})
    send(project, run)
    assert holding(project.id, "confidential") == set()
    trace = get(project, f"traces/{run.id}")
    assert (trace["cost_usd"], trace["user_id"], trace["path"]) == ("0.0028", "u1", ["answer"])
    assert [span["message"] for span in trace["spans"] if span["name"] == "lookup"] == ["KeyError"]


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"mask_patterns": ["(?<=a)b"]}, "lookaround"),
        ({"mask_patterns": [r"\d*"]}, "empty text"),
        ({"mask_patterns": [r"\pL{50}"]}, "too large"),
        ({"mask_email": True}, "mask_emails"),
        ({"max_backlog_mb": 10_000}, "max_backlog_mb"),
        ({"retention_days": 0}, "retention_days"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(project, settings, says):
    reply = project.api.patch("data", json=settings)
    assert reply.status_code == 400 and says in reply.json()["detail"]


def test_a_preview_stores_nothing(project):
    assert project.api.post("data/preview", json={"text": EMAIL, "mask_emails": True}).json() == {"text": "[email]"}
    assert get(project, "data")["mask_emails"] is False
