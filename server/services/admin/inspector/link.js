// The page's address, whose fragment holds what is chosen. So a reload comes back to it, and it can be sent to someone.
import { setToken } from "./api.js";
import { chosen, watch } from "./state.js";

/** @type {("world" | "client" | "actor" | "property")[]} */
const KEYS = ["world", "client", "actor", "property"];

/** @param {URLSearchParams} link */
const writeLink = (link) => history.replaceState(null, "", `${location.pathname}#${link}`);

/** A fragment never reaches a server. A token in it is taken out, so that it is not shown or kept. */
export function readLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const token = link.get("token");
  if (token) setToken(token);
  link.delete("token");
  writeLink(link);
  return link;
}

/**
 * A name outlasts a restart, and an id may not.
 * @param {string} name
 */
export function linkActorByName(name) {
  const link = new URLSearchParams(location.hash.slice(1));
  link.set("actor", name);
  writeLink(link);
}

export function keepLinkCurrent() {
  for (const key of KEYS) {
    watch([key], () => {
      const link = new URLSearchParams(location.hash.slice(1));
      const value = chosen[key];
      if (value) link.set(key, value);
      else link.delete(key);
      writeLink(link);
    });
  }
  window.onhashchange = () => location.reload();
}
