// Building elements. Strings become text nodes, so nothing that a user typed is read as markup.

/**
 * @template {string} S
 * @param {S} selector
 * @param {ParentNode} root
 */
export const $ = (selector, root = document) =>
  /** @type {Found<S>} */ (root.querySelector(selector));

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on"))
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * @param {Child[]} children
 * @returns {Node[]}
 */
const present = (children) =>
  children.flatMap((child) => {
    if (Array.isArray(child)) return present(child);
    if (child instanceof Node) return child;
    return child || child === 0 ? new Text(String(child)) : [];
  });

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Make `parent` hold `children`, touching only what differs, so that focus and selection last.
 * @param {Node} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  const wanted = present(children);
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.appendChild(node);
    else if (old.isEqualNode(node)) return;
    else if (old.cloneNode().isEqualNode(node.cloneNode())) show(old, ...node.childNodes);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * `show` keeps a button whose attributes are unchanged, so `key` must name what it acts on.
 * @param {string} label
 * @param {string} key
 * @param {() => unknown} onclick
 * @param {Attributes} attributes
 */
export const button = (label, key, onclick, attributes = {}) =>
  h("button", { type: "button", "data-key": key, onclick, ...attributes }, label);

/**
 * @param {Tone} tone
 * @param {string} text
 * @param {string} [title]
 */
export const chip = (tone, text, title) => h("span", { class: `chip ${tone}`, title }, text);
/** @param {...Child} text */
export const hint = (...text) => h("p", { class: "hint" }, text);
/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(2)}%`;

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {string} whenEmpty
 */
export function table(headings, rows, whenEmpty) {
  if (!rows.length) return hint(whenEmpty);
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => h("th", {}, text)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          {},
          row.map((cell, index) => h("td", { "data-heading": headings[index] || null }, cell)),
        ),
      ),
    ),
  );
}

/** @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
