"""The dashboard in Chromium on a two-hour recording, and the server under fifty open tabs."""

import asyncio
import os
import random
import shutil
import statistics
import time
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.measure import ROOT, Row, show
from monitor.live.demo.simulated import simulate
from monitor.store.recorder import FLUSH_S
from tests.recording import write_recording
from tests.running import Monitor

DATA_DIR = ROOT / ".cache" / "benchmarks" / "dashboard"
RECORDING, LENGTH_S = "P1/two-hours", 7200
TABS, TABS_FOR_S = 50, 20

# Each seek is timed from the slider's event to the clock showing the new position.
SCRUB = """async (times) => {
  const [seek, clock] = ["#seek", "#clock"].map((id) => document.querySelector(id));
  const took = [];
  for (const t of times) {
    const began = performance.now();
    await new Promise((resolve) => {
      const watcher = new MutationObserver(() => (watcher.disconnect(), resolve()));
      watcher.observe(clock, { childList: true, subtree: true });
      seek.value = t;
      seek.dispatchEvent(new Event("input"));
    });
    took.push(performance.now() - began);
  }
  return took;
}"""


def review_rows() -> list[Row]:
    path = DATA_DIR / "recordings" / f"{RECORDING}.xdf"
    if not path.exists():
        write_recording(path, simulate(LENGTH_S), "P1", step_s=FLUSH_S)
    with Monitor("run", DATA_DIR) as monitor, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"http://127.0.0.1:{monitor.port}/#recordings")
        page.wait_for_selector(f"[href='#review/{RECORDING}']")
        began, began_cpu_s = time.perf_counter(), cpu_so_far_s(monitor)
        page.evaluate(f"location.hash = 'review/{RECORDING}'")
        page.wait_for_selector("#clock:has-text('0:00 of')")
        opened_s, opened_cpu_s = time.perf_counter() - began, cpu_so_far_s(monitor) - began_cpu_s
        page.wait_for_selector("#clock:not(:has-text('reading'))", timeout=120_000)
        read_cpu_s = cpu_so_far_s(monitor) - began_cpu_s
        tools, heaps_mb, took_ms = page.context.new_cdp_session(page), [], []
        for seeks in (100, 400):
            took_ms += page.evaluate(SCRUB, random.Random(seeks).sample(range(1, LENGTH_S), seeks))
            tools.send("HeapProfiler.collectGarbage")
            heaps_mb.append(tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6)
        monitor.stop()
    return [
        Row("Review of two hours: click to first view", "s", opened_s),
        Row("Review of two hours: the server's CPU until then", "s", opened_cpu_s),
        Row("Review of two hours: the server's CPU until every trace is read", "s", read_cpu_s),
        Row("Review of two hours: one seek, median", "ms", statistics.median(took_ms)),
        Row("The tab's heap after 100 seeks", "MB", heaps_mb[0]),
        Row("The tab's heap after 500 seeks", "MB", heaps_mb[1]),
    ]


def cpu_so_far_s(monitor: Monitor) -> float:
    fields = Path(f"/proc/{monitor.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


async def keep_tabs_open(port: int, count: int) -> None:
    """Ask as the live view does: a frame twice a second, the desk once."""

    async def tab(http: httpx.AsyncClient) -> None:
        await asyncio.sleep(random.random())
        for _ in range(TABS_FOR_S):
            for path in ("/api/frame?span_s=120", "/api/frame?span_s=120"):
                await asyncio.gather(http.get(path), asyncio.sleep(0.5))
            await http.get("/api/desk")

    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
        await asyncio.gather(*(tab(http) for _ in range(count)), asyncio.sleep(TABS_FOR_S))


def tab_rows() -> list[Row]:
    rows = []
    with Monitor("demo", DATA_DIR / "demo") as monitor:
        monitor.next("stress")
        for count in (0, 1, TABS):
            began, began_cpu_s = time.perf_counter(), cpu_so_far_s(monitor)
            asyncio.run(keep_tabs_open(monitor.port, count))
            share = (cpu_so_far_s(monitor) - began_cpu_s) / (time.perf_counter() - began)
            rows.append(Row(f"`demo` with {count} live views open", "% of a core", 100 * share))
        monitor.stop()
    shutil.rmtree(DATA_DIR / "demo")
    return rows


def rows() -> list[Row]:
    return review_rows() + tab_rows()


if __name__ == "__main__":
    show(rows())
