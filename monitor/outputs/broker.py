"""The embedded MQTT broker: `python -m monitor.outputs.broker PORT`, on 127.0.0.1 only."""

import asyncio
import logging
import os
import sys

PARTING_S = 0.3  # lets the last will of a monitor that was killed reach its subscribers


async def serve(port: int) -> None:
    """Until stdin closes, which it does when the monitor ends in any way."""
    from amqtt.broker import Broker

    logging.disable(logging.CRITICAL)
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    await Broker(config).start()
    print("ready", flush=True)
    await asyncio.to_thread(os.read, 0, 1)
    await asyncio.sleep(PARTING_S)
    os._exit(0)  # amqtt's own shutdown waits for every client


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
