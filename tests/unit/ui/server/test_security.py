import pytest
import streamlit as st

from wedge_core.ui.server import security

LOCAL_OPTIONS = {"server.address": "127.0.0.1", "browser.serverAddress": "localhost"}
LOCAL_HEADERS = {"host": "localhost:8501"}


@pytest.fixture
def options(monkeypatch):
    options = dict(LOCAL_OPTIONS)
    monkeypatch.setattr(st, "get_option", options.__getitem__)
    monkeypatch.setattr(security, "is_sign_in_configured", lambda: False)
    return options


@pytest.mark.parametrize("host", ["localhost:8501", "127.0.0.1:8501", "[::1]:8501"])
def test_request_to_a_loopback_server_is_local(options, host):
    assert security.is_local_request({"host": host})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("server.address", "0.0.0.0"),
        ("server.address", None),
        ("browser.serverAddress", "192.0.2.1"),
    ],
)
def test_another_address_requires_sign_in(options, name, value):
    options[name] = value
    assert not security.is_local_request(LOCAL_HEADERS)


@pytest.mark.parametrize(
    "name",
    ["host", "forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"],
)
def test_remote_host_or_proxy_header_requires_sign_in(options, name):
    assert not security.is_local_request(LOCAL_HEADERS | {name: "192.0.2.1"})


def test_public_url_requires_sign_in(options, monkeypatch):
    monkeypatch.setenv("WEDGE_PUBLIC_URL", "https://wedge.example.org")
    assert not security.is_local_request(LOCAL_HEADERS)


def test_sign_in_settings_require_sign_in(options, monkeypatch):
    monkeypatch.setattr(security, "is_sign_in_configured", lambda: True)
    assert not security.is_local_request(LOCAL_HEADERS)
