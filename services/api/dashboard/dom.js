// Building elements. A string always becomes a text node, so crawled text cannot become markup.

/** @typedef {Node|string|number|false|null|undefined} Leaf @typedef {Leaf|Leaf[]|Leaf[][]} Child */
/** @typedef {Record<string, string|number|boolean|undefined|((event: Event) => unknown)>} Attributes */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  for (const child of children.flat(2)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child));
  }
  return element;
}

/** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag @param {Attributes} attributes @param {Child[]} children */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} classes @param {Child[]} children */
export const div = (classes, ...children) => h('div', { class: classes }, ...children);

/** @param {string} classes @param {Child[]} children */
export const span = (classes, ...children) => h('span', { class: classes }, ...children);

/** Gives parent these children, keeping the nodes it can, so that focus, selection and scrolling outlast a refresh. @param {Element} parent @param {Child[]} children */
export const show = (parent, ...children) => patchChildren(parent, h('div', {}, ...children));

/** @param {Element} old @param {Element} wanted */
function patchChildren(old, wanted) {
  const nodes = [...wanted.childNodes];
  while (old.childNodes.length > nodes.length) old.lastChild?.remove();
  nodes.forEach((node, i) => (old.childNodes[i] ? patch(old.childNodes[i], node) : old.append(node)));
}

/** @param {ChildNode} old @param {ChildNode} wanted */
function patch(old, wanted) {
  if (!(old instanceof Element && wanted instanceof Element) || old.nodeName !== wanted.nodeName) {
    if (!old.isEqualNode(wanted)) old.replaceWith(wanted);
    return;
  }
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old instanceof HTMLElement && wanted instanceof HTMLElement) old.onclick = wanted.onclick;
  patchChildren(old, wanted);
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
