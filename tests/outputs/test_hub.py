import asyncio

from monitor.outputs.hub import Hub


def test_a_slow_subscriber_gets_the_newest_valid_messages_only():
    async def read():
        hub = Hub()
        with hub.subscribe(length=3) as subscription:
            for seq, age_s in enumerate([0, 0, 99, 0]):
                hub.publish({"kind": "felt", "seq": seq, "valid_for_s": 60}, b"", age_s)
            return [(await anext(subscription))[0]["seq"] for _ in range(2)]

    assert asyncio.run(read()) == [1, 3]


def test_an_expired_message_is_not_the_latest():
    hub = Hub()
    hub.publish({"kind": "felt", "valid_for_s": 3}, b"", age_s=4)
    hub.publish({"kind": "status"}, b"", age_s=4)
    assert list(hub.latest) == ["status"]
