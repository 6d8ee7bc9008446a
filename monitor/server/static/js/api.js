// Talking to the server. Pages ask; the server never pushes, so a stuck tab costs it nothing.
//
// Every request passes through `call`, so only this file decides whether the monitor is there and
// is still the same one. It says so in two events on the window: "connection" and "replaced".

const TIMEOUT_MS = 10_000;
const LOST_MS = 2500; // without any answer, though a question is out
export const NO_ANSWER = "The monitor does not answer. Is it still running?";

/** The monitor has answered, and has said no. Its `cause` is the HTTP status. */
export class Refusal extends Error {}
/** The monitor has not answered, which says nothing of what was asked about. */
export class NoAnswer extends Error {}

export const connection = { lost: false, heardAt: performance.now(), monitor: "" };
let watchdog = 0;

/** @param {boolean} lost */
function setLost(lost) {
  clearTimeout(watchdog);
  watchdog = 0;
  if (lost === connection.lost) return;
  connection.lost = lost;
  dispatchEvent(new Event("connection"));
}

/** @param {Response} response */
function hear(response) {
  const [before, monitor] = [connection.monitor, response.headers.get("monitor-id")];
  if (!monitor) throw new NoAnswer(); // a proxy speaks in its place
  Object.assign(connection, { monitor, heardAt: performance.now() });
  setLost(false);
  if (before && before !== monitor) dispatchEvent(new Event("replaced"));
}

/**
 * @template {Method} M
 * @template {string} P
 * @param {M} method
 * @param {P} path
 * @param {object} [body]
 * @returns {Promise<Answer<`${M} ${P}`>>}
 */
export async function call(method, path, body) {
  watchdog ||= setTimeout(setLost, LOST_MS, true);
  try {
    const response = await fetch(`/api/${path}`, {
      method,
      headers: body ? { "content-type": "application/json" } : {},
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    hear(response);
    if (!response.ok) throw new Refusal(await response.text(), { cause: response.status });
    return await response.json();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    // One slow answer is no lost monitor; the watchdog tells those apart.
    if (!(error instanceof DOMException)) setLost(true);
    throw new NoAnswer();
  }
}

/**
 * @template {string} P
 * @param {P} path
 */
export const get = (path) => call("GET", path);

/** @param {unknown} error */
export const explain = (error) => (error instanceof Refusal ? error.message : NO_ANSWER);

/**
 * Run `work` again and again, one run at a time, also if it got no answer. `wake` cuts the wait short.
 * @param {() => Promise<unknown>} work
 * @param {() => number} waitMs
 */
export function repeat(work, waitMs) {
  let endWait = () => {};
  let woken = false;
  (async () => {
    for (;;) {
      woken = false;
      if (!document.hidden)
        await work().catch((error) => error instanceof NoAnswer || reportError(error));
      if (woken) continue;
      await new Promise((resolve) => {
        endWait = () => resolve(null);
        setTimeout(resolve, waitMs());
      });
    }
  })();
  function wake() {
    woken = true;
    endWait();
  }
  document.addEventListener("visibilitychange", wake);
  return wake;
}

// The server has set a cookie by now; the token need not stay in the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
