"""An agent that softens when the person is stressed.

Start `affect-monitor demo`, then: python examples/agent.py [ADDRESS [STATION]]
The address is one that the monitor prints, or the port of a broker on this computer.
"""

import sys

import monitor
from monitor.errors import MonitorError

EXPRESSIONS = {"neutral": "neutral", "gentle": "neutral", "lively": "happy"}
GIVE_UP_S = 10  # a monitor that is back within this time was only restarted


def manner_for(stress) -> str:
    if stress is None:  # unknown or stale, which is not the same as calm
        return "neutral"
    return "gentle" if stress["level"] == "high" else "lively"


def impression(perceived) -> str:
    """Each axis can be unknown by itself. Its number is then 0, which does not mean neutral."""
    labels = {axis: perceived[f"{axis}_label"] for axis in ("valence", "arousal")}
    known = [f"{label} {axis}" for axis, label in labels.items() if label != "unknown"]
    return ", ".join(known) or "I cannot tell"


def main(address: str | None = None, station: str | None = None) -> None:
    if address and address.isdecimal():
        address = f"mqtt://127.0.0.1:{address}"
    manner = told = None
    with monitor.connect(address, station) as affect:
        for message in affect.estimates(unknown=True, give_up_s=GIVE_UP_S):
            if message["kind"] == "perceived" and impression(message) != told:
                told = impression(message)
                print(f"I probably come across as: {told}", flush=True)

            if (fitting := manner_for(affect.latest("stress"))) != manner:
                manner = fitting
                print(f"My manner is now: {manner}", flush=True)
                try:  # saying what we express lets the monitor estimate how it is perceived
                    affect.mark("context", emotion=EXPRESSIONS[manner])
                except MonitorError as error:
                    print(error, flush=True)
    print("The monitor has stopped.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    except MonitorError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
