// Names from files reach the document through these helpers, and so only ever as text.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}

/** @param {string} id */
export const input = (id) => byId(id, HTMLInputElement);
/** @param {string} id */
export const button = (id) => byId(id, HTMLButtonElement);
/** @param {string} id */
export const select = (id) => byId(id, HTMLSelectElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...children);
  return element;
}

/** A name, cut short if it does not fit. @param {string} text */
export const nameTag = (text) => make("span", { className: "name", title: text }, text);

/**
 * Makes a row of buttons a choice of one.
 * @param {string} id
 * @param {(value: string) => void} choose
 * @returns {(value: string) => void} Shows which is chosen.
 */
export function choice(id, choose) {
  const options = byId(id).querySelectorAll("button");
  const show = (/** @type {string} */ value) => {
    options.forEach((option) => (option.ariaPressed = String(option.value === value)));
  };
  for (const option of options) {
    option.onclick = () => {
      show(option.value);
      choose(option.value);
    };
  }
  return show;
}

/** Shows a message until it is closed or another file is opened. @param {string} text @param {string} kind */
export function notify(text, kind) {
  const notices = byId("notices");
  if ([...notices.querySelectorAll("span")].some((shown) => shown.textContent === text)) return;
  const close = make("button", { ariaLabel: "Close", onclick: () => notice.remove() }, "×");
  const notice = make("div", { className: `notice ${kind}` }, make("span", {}, text), close);
  notices.append(notice);
}

/** @param {unknown} error */
export const report = (error) => notify(error instanceof Error ? error.message : String(error), "error");

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
