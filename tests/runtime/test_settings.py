import json
import logging
from urllib.parse import quote

import pytest
from django.db import DataError, IntegrityError, connection
from hypothesis import given
from hypothesis import strategies as st

from wakeline_server import logs
from wakeline_server.errors import SetupError
from wakeline_server.settings import addresses


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_password_survives_a_url(password):
    login = f"me:{quote(password, safe='')}"
    assert addresses.database(f"postgres://{login}@db/app", 1)["PASSWORD"] == password
    assert addresses.mail(f"smtp://{login}@mail")["password"] == password


def test_database_options_reach_the_driver():
    database = addresses.database("postgresql://me@db:6432/app?sslmode=verify-full", 1)
    assert (database["HOST"], database["PORT"], database["OPTIONS"]["sslmode"]) == ("db", "6432", "verify-full")


@pytest.mark.parametrize(
    ("url", "port", "ssl", "starttls"),
    [
        ("smtp://relay", 25, False, False),
        ("smtp://me:secret@relay:587", 587, False, True),
        ("smtp://me:secret@relay:465", 465, True, False),
        ("smtp://me:secret@127.0.0.1:1025", 1025, False, False),
        ("smtps://relay", 465, True, False),
        ("smtp+starttls://relay", 587, False, True),
    ],
)
def test_a_mail_password_never_crosses_a_network_in_the_clear(url, port, ssl, starttls):
    mail = addresses.mail(url)
    assert (mail["port"], mail["use_ssl"], mail["use_tls"]) == (port, ssl, starttls)


def test_the_base_url_is_written_as_browsers_write_an_origin():
    assert addresses.base_url("HTTPS://Traces.Example.com:443/").geturl() == "https://traces.example.com"


@pytest.mark.parametrize(
    ("read", "url"),
    [
        (addresses.base_url, "traces.example.com"),
        (addresses.base_url, "https://example.com/wakeline"),
        (addresses.redis_url, "localhost:6379"),
        (addresses.mail, "smtp://me:hunter2/x@relay"),
        (lambda url: addresses.database(url, 1), "mysql://me:hunter2@db/app"),
        (lambda url: addresses.database(url, 1), "postgres://me:hunter2@db"),
        (lambda url: addresses.database(url, 1), "postgres://me:p@hunter2@db/app"),
        (lambda url: addresses.database(url, 1), "postgres://me:hunter2/x@db/app"),
    ],
)
def test_a_bad_url_names_its_variable_but_not_its_password(read, url):
    with pytest.raises(SetupError, match=r"WAKELINE_\w+_URL") as raised:
        read(url)
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO wakeline_secret VALUES (%(prompt)s), (%(prompt)s)",
        "SELECT %(prompt)s::jsonb",
        "SELECT %(prompt)s::integer",
    ],
)
def test_the_log_hides_keys_and_the_data_that_postgres_quotes(server, statement):
    prompt, key = "my private\nzebra", f"wl_{'0f' * 24}"
    with pytest.raises((DataError, IntegrityError)) as raised, connection.cursor() as cursor:
        cursor.execute(statement, {"prompt": prompt})
    message = f"key {key} failed: {raised.value!r}"
    record = logging.makeLogRecord({"msg": message, "exc_info": (raised.type, raised.value, raised.tb)})
    line = logs.JsonFormatter().format(record)
    assert raised.type.__name__ in json.loads(line)["error"]
    assert not any(secret in line for secret in ("private", "zebra", key))


def test_a_repeated_failure_is_logged_once_a_period():
    def record(at, cause):
        return logging.makeLogRecord({"msg": "failed", "created": at, "exc_info": (OSError, OSError(cause), None)})

    records = [record(0, "redis"), record(1, "redis"), record(2, "disk"), record(logs.REPEAT_AFTER_S, "redis")]
    assert list(map(logs.SkipRepeats().filter, records)) == [True, False, True, True]
