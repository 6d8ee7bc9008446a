import subprocess
import sys

WARNS = """
import asyncio, sys
from monitor.live.lifetime import run_until_stopped
async def main(stop):
    assert sys.stderr.fileno() == 2
    for _ in range(100_000):
        print("A warning.", "." * 200, file=sys.stderr, flush=True)
    print("The loop went on.", flush=True)
run_until_stopped(main, None)
"""


def test_a_terminal_that_takes_nothing_holds_up_neither_the_run_nor_its_end():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WARNS], **pipes) as run:
        try:
            assert run.wait(30) == 0
        finally:
            run.kill()
        assert b"went on" in run.stdout.read() and run.stderr.read().startswith(b"A warning.")
