import asyncio
import json
import socket

import pytest
from websockets.asyncio.client import connect

from monitor.contract.kinds import TYPES
from monitor.contract.messages import encode
from monitor.live.demo.simulated import simulate
from monitor.outputs.hub import QUEUE_LENGTH
from tests.running import PATIENCE_S

pytestmark = pytest.mark.anyio


async def subscriber(desk, **options):
    client = await connect(f"ws://127.0.0.1:{desk.port}/ws", proxy=None, **options)
    assert json.loads(await client.recv())["kind"] == "status"
    return client


async def test_each_frame_is_one_message_as_text_with_the_feeds_bytes(desk):
    sent = []
    desk.live.feed.listeners.append(lambda message, payload: sent.append(payload.decode()))
    client = await subscriber(desk)
    desk.wear(simulate(20))
    await desk.wait(12)
    assert [await client.recv() for _ in sent] == sent
    assert (
        {"stress", "felt", "perceived"} <= {json.loads(text)["kind"] for text in sent} <= {*TYPES}
    )
    assert (await desk.ask("GET", "state"))["signals"]["t"] > 10
    assert (await desk.http.get("/healthz")).json()["status"] == "ok"
    assert 'affect_messages_total{kind="stress"' in (await desk.http.get("/metrics")).text


async def test_of_fifty_browsers_one_that_never_reads_holds_up_nobody(desk):
    # Small buffers, so that the one that never reads is truly stuck long before the end.
    desk.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", desk.port))
    stuck = await subscriber(desk, sock=narrow)
    stuck.transport.pause_reading()
    readers = [await subscriber(desk) for _ in range(49)]
    total = 2 * QUEUE_LENGTH
    async with asyncio.timeout(PATIENCE_S):
        for seq in range(total):
            message = {"kind": "signals", "seq": seq, "reason": "x" * 1000}
            desk.live.feed.publish(message, encode(message))
            for reader in readers:
                assert json.loads(await reader.recv())["seq"] == seq
        stuck.transport.resume_reading()
        late = [json.loads(await stuck.recv())["seq"]]
        while late[-1] < total - 1:
            late.append(json.loads(await stuck.recv())["seq"])
    assert QUEUE_LENGTH <= len(late) < total
