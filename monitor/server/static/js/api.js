// Talking to the server. Pages ask; the server never pushes, so a stuck tab costs it nothing.

const TIMEOUT_MS = 10_000;

export class Refusal extends Error {}

/**
 * @template {Method} M
 * @template {string} P
 * @param {M} method
 * @param {P} path
 * @param {object} [body]
 * @returns {Promise<Answer<`${M} ${P}`>>}
 */
export async function call(method, path, body) {
  const response = await fetch(`/api/${path}`, {
    method,
    headers: body ? { "content-type": "application/json" } : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}

/**
 * @template {string} P
 * @param {P} path
 */
export const get = (path) => call("GET", path);

/** @param {unknown} error */
export const explain = (error) =>
  error instanceof Refusal ? error.message : "The monitor does not answer. Is it still running?";

/**
 * Run `work` again and again, one run at a time. `wake` cuts the wait short.
 * @param {() => Promise<unknown>} work
 * @param {() => number} waitMs
 */
export function repeat(work, waitMs) {
  let endWait = () => {};
  let woken = false;
  (async () => {
    for (;;) {
      woken = false;
      if (!document.hidden) await work().catch(reportError);
      if (woken) continue;
      await new Promise((resolve) => {
        endWait = () => resolve(null);
        setTimeout(resolve, waitMs());
      });
    }
  })();
  return function wake() {
    woken = true;
    endWait();
  };
}

// The server has set a cookie by now; the token need not stay in the address bar.
if (location.search) history.replaceState(null, "", location.pathname + location.hash);
