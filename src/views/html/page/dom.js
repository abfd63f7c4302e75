// Building elements. Text from a file only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

export const isGiven = (value) => value !== null && value !== undefined && value !== false;

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter(isGiven));
  return node;
}

function configure(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") && value) {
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

// The first `most` items, and a button that shows the others. `show` makes an item's element.
export function someOf(items, most, show) {
  const shown = items.length > most + 1 ? most : items.length;
  const onclick = ({ currentTarget: button }) => {
    const others = items.slice(shown).map(show);
    const { parentElement } = button;
    button.replaceWith(...others);
    parentElement.tabIndex = -1;
    parentElement.focus({ preventScroll: true });
  };
  return [
    ...items.slice(0, shown).map(show),
    shown < items.length &&
      html("button", { type: "button", class: "plain", onclick }, `and ${items.length - shown} more`),
  ];
}

// The first `numbers` columns are right-aligned, and one with nothing in it is left out. Only `most` rows show at first.
export function plainTable(titles, numbers, rows, most = rows.length) {
  const kept = [...titles.keys()].filter((index) => rows.some((row) => row[index]));
  const line = (tag, cells) =>
    html("tr", {}, ...kept.map((index) => html(tag, { class: index < numbers && "number" }, cells[index])));
  const lines = (some) => some.map((row) => line("td", row));
  const body = html("tbody", {}, lines(rows.slice(0, most)));
  const onclick = ({ currentTarget: button }) => {
    const opens = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", opens);
    fill(button, opens ? "Show fewer" : `Show all ${rows.length}`);
    fill(body, lines(opens ? rows : rows.slice(0, most)));
  };
  return html(
    "div",
    { class: "listing" },
    html("div", { class: "scroller" }, html("table", {}, html("thead", {}, line("th", titles)), body)),
    rows.length > most &&
      html("button", { type: "button", "aria-expanded": "false", onclick }, `Show all ${rows.length}`),
  );
}

// Gives a <select> its options, each a value and a title.
export function fillChoices(select, choices, chosen) {
  const content = JSON.stringify(choices);
  if (select.content !== content) {
    select.content = content;
    fill(
      select,
      choices.map(([value, title]) => html("option", { value }, title)),
    );
  }
  select.value = chosen;
}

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
