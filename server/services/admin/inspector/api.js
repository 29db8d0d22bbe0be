// Talking to the daemon. Paths are relative, so the page also works behind a proxy that adds a prefix.
import { find, setText } from "./dom.js";

const TOKEN_KEY = "troupe-admin-token";

export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const isNotFound = (error) => error instanceof ApiError && error.status === 404;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * It lasts as long as the tab.
 * @param {string} token
 */
export function setToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token.replace(/[^\x20-\x7e]/g, "").trim());
}

/** @type {Promise<void> | null} */
let asking = null;

/**
 * All refused requests wait for the one dialog.
 * @param {string | null} refused the token that was tried
 */
function askForToken(refused) {
  if (sessionStorage.getItem(TOKEN_KEY) !== refused) return Promise.resolve();
  asking ??= new Promise((resolve) => {
    const dialog = find("login", HTMLDialogElement);
    const input = find("token", HTMLInputElement);
    setText(find("login-problem", HTMLElement), refused ? "The daemon refused that token." : "");
    dialog.onclose = () => {
      setToken(input.value);
      input.value = "";
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<Response>} */
export async function send(method, path, body) {
  for (;;) {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const options = { method, headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
    const response = token ? await fetch(`v1/${path}`, options) : null;
    if (response?.ok) return response;
    if (response && response.status !== 401) throw new ApiError(response.status, (await response.json()).error);
    await askForToken(token);
  }
}

/** @param {string} path @returns {Promise<any>} */
export const get = async (path) => (await send("GET", path)).json();

/** @param {boolean} failed */
function showConnection(failed) {
  const banner = find("problem", HTMLElement);
  banner.hidden = !failed;
  setText(banner, "The daemon does not answer. Trying again…");
}

/**
 * Runs `step` again and again, never two at once, and not while the tab is hidden.
 * @param {number} periodMs
 * @param {() => Promise<void>} step
 * @returns {() => void} has it run as soon as it can
 */
export function poll(periodMs, step) {
  let hurried = false;
  let wake = () => {};
  (async () => {
    for (;;) {
      const started = performance.now();
      hurried = false;
      if (!document.hidden) await step().then(() => showConnection(false), noteFailure);
      if (hurried) continue;
      const took = performance.now() - started;
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(wake, Math.max(periodMs - took, took)); // a daemon that is slow to answer is asked less often
      });
    }
  })();
  return () => {
    hurried = true;
    wake();
  };
}

/**
 * What has just gone is no failure: the next round of polls leaves it out.
 * @param {unknown} error
 */
function noteFailure(error) {
  if (isNotFound(error)) return;
  showConnection(true);
  console.warn(error);
}
