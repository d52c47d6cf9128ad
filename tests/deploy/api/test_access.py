"""Who gets in, and to what."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from deploy.api import create_app, throttle
from pipeline import audit
from pipeline.accounts import Accounts
from pipeline.site import Site

PASSWORD, NEW_PASSWORD = "correct horse battery", "staple the other way"
LOGIN = {"POST /api/login", "POST /api/login/link", "POST /api/login/link/check"}
# Written out, so that a new route fails here until someone has decided who may use it.
ROUTES = {
    "viewer": """
        GET me, POST me/password, POST logout, GET tokens, POST tokens, DELETE tokens/1,
        GET cameras, GET cameras/1/preview, GET health, GET metrics, GET tracks, GET tracks/1,
        GET tracks/1/picture, GET crops/1, POST search, POST photos, GET people, GET people/1,
        GET watches, GET watches/1, GET watches/1/picture, GET alerts, GET alerts/stream""",
    "operator": """
        POST labels, POST tracks/1/false-detection, PATCH people/1, POST people/1/merge,
        POST people/1/split, POST edits/1/undo, GET people/1/sightings, POST watches,
        DELETE watches/1, GET labelling/proposals, GET labelling/progress, POST labelling/answer,
        POST labelling/false-detection, POST labelling/join, POST labelling/split,
        POST labelling/undo""",
    "admin": """
        GET accounts, POST accounts, PATCH accounts/1, DELETE accounts/1, POST accounts/1/link,
        GET audit, DELETE people/1""",
}
LEAST_ROLE = {
    route.strip().replace(" ", " /api/"): role
    for role, routes in ROUTES.items()
    for route in routes.split(",")
}


def private_routes(app):
    routes = {
        f"{method.upper()} {re.sub(r'{[a-z_]+}', '1', path)}": operation
        for path, operations in app.openapi()["paths"].items()
        for method, operation in operations.items()
    }
    return {key: routes[key] for key in routes if " /api/" in key and key not in LOGIN}


def test_without_a_login_no_route_gives_data(app, browser, site):
    ended = browser("admin")
    cookies = dict(ended.cookies)
    ended.post("/api/logout")
    link = Accounts(site).login_link("admin")
    stranger, copied, guessed, misused = (browser() for _ in range(4))
    copied.cookies.update(cookies)
    guessed.headers["Authorization"] = "Bearer retrace_guess"
    misused.headers["Authorization"] = f"Bearer {link}"
    for route in [*private_routes(app), "GET /api/not-a-route", "HEAD /api/tracks"]:
        for client in (stranger, copied, guessed, misused):
            answer = client.request(*route.split())
            assert answer.status_code == 401, route
            assert not answer.content or list(answer.json()) == ["detail"]
    for route in LOGIN:
        assert stranger.request(*route.split(), json={}).status_code == 400


@pytest.mark.parametrize("role", ROUTES)
def test_each_role_reaches_its_routes_and_no_others(app, browser, role):
    app.state.served.stopping.set()  # so that the stream ends by itself
    routes, client, order = private_routes(app), browser(role), list(ROUTES)
    assert set(routes) == set(LEAST_ROLE)
    for route in sorted(routes, key=lambda route: route.endswith("logout")):
        assert routes[route]["security"] == [{"token": [LEAST_ROLE[route]]}]
        answer = client.request(*route.split())
        if order.index(role) >= order.index(LEAST_ROLE[route]):
            assert answer.status_code not in (401, 403), route
        else:
            assert (answer.status_code, list(answer.json())) == (403, ["detail"]), route


def test_the_first_link_makes_an_admin_once(tmp_path):
    site = Site.create(tmp_path / "new")
    client = TestClient(create_app(site), "http://localhost")
    client.headers["X-Requested-With"] = "retrace"
    stale, secret = Accounts(site).first_link(), Accounts(site).first_link()
    assert client.post("/api/login/link/check", json={"secret": stale}).status_code == 401
    assert client.post("/api/login/link/check", json={"secret": secret}).json() == {"name": None}
    use = {"secret": secret, "name": "Ann", "password": PASSWORD}
    assert client.post("/api/login/link", json=use | {"password": "short"}).status_code == 400
    answer = client.post("/api/login/link", json=use)
    assert (answer.json()["name"], answer.json()["role"]) == ("ann", "admin")
    assert "httponly; samesite=strict" in answer.headers["set-cookie"]
    assert client.post("/api/login/link", json=use | {"name": "eve"}).status_code == 401
    assert Accounts(site).first_link() is None
    for path in ("tracks", "people", "watches", "alerts", "cameras", "health", "metrics"):
        assert client.get(f"/api/{path}").status_code == 200
    assert client.post("/api/search", json={"track": 1}).status_code == 404


def test_changes_to_an_account_hold_at_once(browser, site):
    admin, desk, phone, program = (
        browser("admin"),
        browser("operator"),
        browser("operator"),
        browser(),
    )
    program.headers["Authorization"] = (
        f"Bearer {desk.post('/api/tokens', json={}).json()['secret']}"
    )
    admin.patch("/api/accounts/operator", json={"role": "viewer"})
    assert [one.get("/api/people/1/sightings").status_code for one in (desk, program)] == [403, 403]
    change = {"current": "not the password", "new": NEW_PASSWORD}
    assert desk.post("/api/me/password", json=change).status_code == 403
    assert desk.post("/api/me/password", json=change | {"current": PASSWORD}).status_code == 204
    assert [one.get("/api/me").status_code for one in (desk, phone, program)] == [200, 401, 401]
    assert phone.log_in("operator").status_code == 401
    admin.delete("/api/accounts/operator")
    Accounts(site).add("operator", "admin", PASSWORD)
    assert desk.get("/api/me").status_code == 401


def test_sessions_and_links_expire(browser, site, monkeypatch):
    client, link, now = browser("admin"), Accounts(site).login_link("viewer"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
    assert client.get("/api/me").status_code == 401
    assert client.post("/api/login/link/check", json={"secret": link}).status_code == 401


def test_a_token_stays_within_its_role_and_its_account(app, browser):
    operator, viewer = browser("operator"), browser("viewer")
    assert operator.post("/api/tokens", json={"role": "admin"}).status_code == 400
    token = operator.post("/api/tokens", json={"label": "wall", "role": "viewer"}).json()
    program = TestClient(app, "http://localhost")
    program.headers["Authorization"] = f"Bearer {token.pop('secret')}"
    assert program.post("/api/search", json={"track": 1}).status_code == 200
    assert program.post("/api/watches", json={"track": 1}).status_code == 403
    assert program.post("/api/tokens", json={}).status_code == 403
    assert (viewer.get("/api/tokens").json(), operator.get("/api/tokens").json()) == ([], [token])
    assert viewer.delete(f"/api/tokens/{token['id']}").status_code == 404
    assert browser("admin").delete(f"/api/tokens/{token['id']}").status_code == 204
    assert program.get("/api/me").status_code == 401


def test_an_admin_invites_by_link_and_cannot_remove_the_last_admin(browser):
    admin, guest = browser("admin"), browser()
    link = admin.post("/api/accounts", json={"name": "Bo", "role": "admin"}).json()["link"]
    assert admin.delete("/api/accounts/admin").status_code == 400
    assert admin.patch("/api/accounts/admin", json={"role": "viewer"}).status_code == 400
    use = {"secret": link.removeprefix("/#link="), "password": PASSWORD, "name": "admin"}
    assert guest.post("/api/login/link", json=use).json()["name"] == "bo"
    assert guest.delete("/api/accounts/admin").status_code == 204


def test_failed_logins_are_limited_for_a_while_without_locking_others_out(browser, monkeypatch):
    guesser, owner = browser(address="2001:db8::1"), browser(address="192.0.2.9")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda name: guesser.log_in(name, "wrong"), ["admin", " ADMIN"] * 4)
        assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 3
    refused = browser(address="2001:db8::2").log_in("admin")
    assert (refused.status_code, 0 < int(refused.headers["retry-after"]) <= 900) == (429, True)
    assert owner.log_in("admin").status_code == 200
    statuses = [guesser.log_in(f"name{number}", "wrong").status_code for number in range(16)]
    assert statuses == [401] * 15 + [429]
    monkeypatch.setattr(throttle, "WINDOW", 0)
    assert guesser.log_in("admin").status_code == 200


def test_a_link_lets_a_locked_out_admin_back_in(browser, site, monkeypatch):
    monkeypatch.setattr(throttle, "PER_NAME", 3)
    for number in range(3):
        browser(address=f"198.51.100.{number}").log_in("admin", "wrong")
    client = browser()
    assert client.log_in("admin").status_code == 429
    use = {"secret": Accounts(site).login_link("admin"), "password": NEW_PASSWORD}
    assert client.post("/api/login/link", json=use).status_code == 200
    assert client.log_in("admin", NEW_PASSWORD).status_code == 200


def test_logins_are_audited_and_tell_no_names_or_passwords(browser, site):
    client = browser()
    wrong, unknown = client.log_in("admin", "wrong"), client.log_in(PASSWORD, "admin")
    assert (wrong.status_code, wrong.json()) == (unknown.status_code, unknown.json())
    assert PASSWORD not in client.post("/api/login", json={"password": PASSWORD}).text
    client.log_in("admin")
    assert [(entry["account"], entry["action"]) for entry in audit.entries(site, 3)] == [
        ("admin", "failed login"),
        ("(unknown)", "failed login"),
        ("admin", "login"),
    ]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.invalid"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_pages_cannot_use_a_session_or_log_in(browser, headers):
    client = browser("admin")
    client.headers.update(headers)
    answers = [client.get("/api/crops/1"), client.delete("/api/people/1"), client.log_in("admin")]
    assert [answer.status_code for answer in answers] == [403] * 3
    assert client.get("/").status_code == 200  # a link to the console still works


def test_a_change_needs_the_header_that_no_form_can_send(browser):
    client = browser("admin")
    del client.headers["X-Requested-With"]
    assert client.delete("/api/people/1").status_code == client.log_in("admin").status_code == 403
    assert client.get("/api/people/1").status_code == 200


def test_only_its_own_host_names_are_served(site):
    client = TestClient(create_app(site, "https://retrace.invalid"))
    own = ["retrace.invalid", "RETRACE.invalid:443", "localhost:1", "127.0.0.1", "[::1]:8750"]
    forged = ["elsewhere.invalid", "localhost.elsewhere.invalid", "x@localhost", "", "[::1"]
    for path in ("/", "/healthz", "/openapi.json"):
        statuses = [client.get(path, headers={"Host": host}).status_code for host in own + forged]
        assert statuses == [200] * len(own) + [400] * len(forged)


def test_pages_load_nothing_from_elsewhere_and_data_is_not_cached(browser):
    client = browser("viewer")
    policy = client.get("/").headers["content-security-policy"]
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert sources == {"'none'", "'self'", "blob:", "data:"}
    assert client.get("/api/crops/1").headers["cache-control"] == "no-store"
    for path in ("/docs", "/redoc", "/console/%2e%2e/cli.py"):
        assert client.get(path).status_code == 404
