// Short messages and questions for the operator.
import { call, explain } from "./api.js";
import { $ } from "./dom.js";

/** @type {number | undefined} */
let hiding;

/** @param {string} text */
export function toast(text, seconds = 3) {
  $("#toast").textContent = text;
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("#toast").textContent = ""), seconds * 1000);
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} action
 * @returns {Promise<boolean>}
 */
export function confirmed(title, text, action) {
  const dialog = $("#confirm");
  $("h2", dialog).textContent = title;
  $(".prose", dialog).textContent = text;
  $(".primary", dialog).textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/**
 * Give the server's answer, or show why there is none and give null.
 * @template {Method} M
 * @template {string} P
 * @param {M} method
 * @param {P} path
 * @param {object} [body]
 */
export async function attempt(method, path, body) {
  if (method !== "GET") toast(""); // an error from the last try no longer holds
  try {
    const answer = await call(method, path, body);
    if (method !== "GET") dispatchEvent(new Event("changed"));
    return answer;
  } catch (error) {
    toast(explain(error), 10);
    return null;
  }
}
