"""Which broker to use, and how to be let in. The password is never shown, logged or recorded."""

import os
import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from monitor.config.section import Section
from monitor.config.study import Mqtt, read_toml
from monitor.errors import MonitorError, reading

USERNAME_VARIABLE, PASSWORD_VARIABLE = (
    "AFFECT_MONITOR_MQTT_USERNAME",
    "AFFECT_MONITOR_MQTT_PASSWORD",
)
_PORTS = {"mqtt": 1883, "mqtts": 8883}


class _Credentials(Section):
    username: str
    password: str


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: ssl.SSLContext | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{'mqtts' if self.tls else 'mqtt'}://{self.host}:{self.port}"


def broker_address(settings: Mqtt) -> Address:
    if settings.url is None:
        return Address("127.0.0.1", settings.embedded_port)
    if "@" in settings.url:
        raise MonitorError(
            "The broker's address must not hold a user name or password, which others could see.",
            f"Set {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}.",
        )
    try:
        url = urlsplit(settings.url)
        host, port = url.hostname, url.port or _PORTS[url.scheme]
        if not host or url.scheme not in _PORTS:
            raise ValueError
    except (ValueError, KeyError):
        raise MonitorError(
            f'"{settings.url}" is not a broker.', "Write mqtt://HOST:PORT, or mqtts:// for TLS."
        ) from None
    if settings.ca_file and url.scheme == "mqtt":
        raise MonitorError("[mqtt] has a ca_file, but mqtt:// does not encrypt.", "Write mqtts://.")
    tls = _tls(settings) if url.scheme == "mqtts" else None
    if settings.credentials_file:
        given = read_toml(settings.credentials_file, _Credentials)
        return Address(host, port, tls, given.username, given.password)
    return Address(host, port, tls, os.getenv(USERNAME_VARIABLE), os.getenv(PASSWORD_VARIABLE))


def _tls(settings: Mqtt) -> ssl.SSLContext:
    with reading(f"the certificates in {settings.ca_file}"):
        return ssl.create_default_context(cafile=settings.ca_file)
