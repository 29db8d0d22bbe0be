// The two messages over the map: a problem, which stays while it is true, and a notice of something that happened.
import { messageOf } from "./api.js";
import { find, setText } from "./dom.js";

const NOTICE_MS = 8000;

let timer = 0;

/** @param {string} text or "" when there is none */
export function showProblem(text) {
  const banner = find("problem", HTMLElement);
  banner.hidden = !text;
  setText(banner, text);
}

/**
 * An error stays until it is dismissed, or another notice comes.
 * @param {string} text
 */
export function showNotice(text, isError = false) {
  const notice = find("notice", HTMLElement);
  const hide = () => (notice.hidden = true);
  notice.hidden = false;
  notice.classList.toggle("error", isError);
  setText(notice.children[0], text);
  /** @type {HTMLElement} */ (notice.children[1]).onclick = hide;
  clearTimeout(timer);
  if (!isError) timer = setTimeout(hide, NOTICE_MS);
}

/** @param {unknown} error */
export const showError = (error) => showNotice(messageOf(error), true);
