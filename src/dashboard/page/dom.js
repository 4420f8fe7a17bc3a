// Text reaches the page only as text nodes. The content security policy refuses HTML strings.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`#${id} is not a ${type.name}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Sets custom properties for the style sheet to use.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {Record<string, string | number>} variables
 */
export function styled(target, variables) {
  for (const [name, value] of Object.entries(variables)) {
    target.style.setProperty(`--${name}`, String(value));
  }
  return target;
}

/**
 * @param {string} label
 * @param {string} figure
 * @param {string} note
 */
export function tile(label, figure, note) {
  return element(
    "div",
    {},
    element("dt", {}, label),
    element("dd", { className: "figure" }, figure),
    element("dd", { className: "muted" }, note),
  );
}

/**
 * One line of a list with the class "rows".
 * @param {string} label
 * @param {string} value
 */
export function row(label, value) {
  const term = element("dt", { className: "name", title: label }, label);
  return element("div", {}, term, element("dd", {}, value));
}
