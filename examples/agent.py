"""An agent that softens when the person is stressed.

Start `affect-monitor demo`, then: python examples/agent.py [PORT [STATION]]
"""

import asyncio
import json
import sys
import time

import aiomqtt


def manner_for(stress: dict | None) -> str:
    """Act on an estimate only while it is known and still valid."""
    if not stress or stress["state"] != "ok":
        return "neutral"
    if time.time() > stress["unix"] + stress["valid_for_s"]:
        return "neutral"
    return "gentle" if stress["level"] == "high" else "lively"


EXPRESSIONS = {"neutral": "neutral", "gentle": "neutral", "lively": "happy"}


async def main(port: int = 1883, station: str = "default") -> None:
    topics = f"affect/v1/{station}"
    stress = manner = perceived = None
    async with aiomqtt.Client("127.0.0.1", port) as client:
        await client.subscribe(f"{topics}/+")
        async for received in client.messages:
            kind, message = received.topic.value.rpartition("/")[2], json.loads(received.payload)
            if kind == "stress":
                stress = message
            elif kind == "status" and not message["online"]:
                stress = None
            elif kind == "perceived" and message["valence_label"] != perceived:
                perceived = message["valence_label"]
                print(f"I probably come across as: {perceived}", flush=True)

            if (fitting := manner_for(stress)) != manner:
                manner = fitting
                print(f"My manner is now: {manner}", flush=True)
                # Saying what we express lets the monitor estimate how it is perceived.
                context = {"event": "context", "emotion": EXPRESSIONS[manner]}
                await client.publish(f"{topics}/context", json.dumps(context))


if __name__ == "__main__":
    # On Windows, aiomqtt needs the selector loop.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(main(*map(int, sys.argv[1:2]), *sys.argv[2:3]))
