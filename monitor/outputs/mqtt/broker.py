"""The embedded MQTT broker: `python -m monitor.outputs.mqtt.broker PORT`, on 127.0.0.1 only."""

import asyncio
import logging
import os
import sys

from amqtt.broker import Broker
from amqtt.session import Session

PARTING_S = 0.3  # lets the last will of a monitor that was killed reach its subscribers


class _Broker(Broker):  # type: ignore[misc]  # amqtt has no types
    """Stops amqtt from sending a new client the retained messages of everyone's subscriptions.

    One that only publishes and leaves does not read them, so its connection is reset, and its
    message can be lost.
    """

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        if any(own is session for own, _ in self._subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


async def serve(port: int) -> None:
    """Serve until stdin closes, which it does when the monitor ends in any way."""
    logging.disable(logging.CRITICAL)
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    await _Broker(config).start()
    print("ready", flush=True)
    await asyncio.to_thread(os.read, 0, 1)
    await asyncio.sleep(PARTING_S)
    os._exit(0)  # amqtt's own shutdown waits for every client


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
