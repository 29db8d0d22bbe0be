// Talking to the daemon. Paths are relative, so the page also works behind a proxy that adds a prefix.
import { find, setText } from "./dom.js";

const TOKEN_KEY = "troupe-admin-token";
const READ_TIMEOUT_MS = 10000;

export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
const isNotFound = (error) => error instanceof ApiError && error.status === 404;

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

export const isAskingForToken = () => asking !== null;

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

let refusesChanges = false;

/**
 * A change that was sent to a frozen daemon would be made whenever it wakes, to a world that nobody has seen.
 * @param {boolean} refuses
 */
export function refuseChanges(refuses) {
  refusesChanges = refuses;
}

/**
 * Only a read is given up: a change may rightly take long, and would be made all the same.
 * @param {string} method
 * @param {string} path
 * @param {string} token
 * @param {unknown} body
 */
async function request(method, path, token, body) {
  const isRead = method === "GET";
  if (!isRead && refusesChanges) throw new Error("The daemon does not answer, so nothing was sent.");
  const signal = isRead ? /** @type {any} */ (AbortSignal).timeout(READ_TIMEOUT_MS) : null; // newer than tsc's library
  const options = { method, signal, headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
  try {
    return await fetch(`v1/${path}`, options);
  } catch {
    throw new Error(
      isRead ? "The daemon did not answer." : "The daemon did not answer, so this may have been done or not.",
    );
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<Response>} */
export async function send(method, path, body) {
  for (;;) {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const response = token ? await request(method, path, token, body) : null;
    if (response?.ok) return response;
    if (response && response.status !== 401) {
      const answer = await response.json().catch(() => ({})); // a proxy's own errors are not JSON
      throw new ApiError(response.status, answer.error ?? `The answer was ${response.status}.`);
    }
    await askForToken(token);
    if (method !== "GET") throw new Error("The token had changed, so nothing was done. Try again.");
  }
}

/** @param {string} path @returns {Promise<any>} */
export const get = async (path) => (await send("GET", path)).json();

/**
 * For a catch: what has gone is an answer, and no failure.
 * @param {unknown} error
 */
export function nullIfGone(error) {
  if (!isNotFound(error)) throw error;
  return null;
}
