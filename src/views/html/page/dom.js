// Building elements. Text from a file only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

export const isGiven = (value) => value !== null && value !== undefined && value !== false;

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(isGiven));
  return node;
}

function configure(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      node.addEventListener(name.slice(2), value);
    } else if (name === "style") {
      Object.assign(node.style, value);
    } else if (isGiven(value)) {
      node.setAttribute(name, value);
    }
  }
  return fill(node, ...children);
}

export function html(tag, attributes = {}, ...children) {
  return configure(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return configure(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const swatch = (color) => html("span", { class: "swatch", style: { background: `var(--${color})` } });

// A name in bold, then whichever facts there are.
export function showDetail(node, name, ...facts) {
  fill(
    node,
    html("strong", {}, name),
    facts.filter(Boolean).flatMap((fact) => [" ", html("span", {}, fact)]),
  );
}

// Gives a handler that runs the action for the key that was pressed, and leaves other keys to the browser.
export function onKeys(actions) {
  return (event) => {
    if (Object.hasOwn(actions, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      actions[event.key]();
    }
  };
}
