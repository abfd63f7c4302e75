// Everything that the reader chose is in the URL's fragment, so Back undoes a step and a link shares the view.
import { html, isGiven } from "./dom.js";

// The parts of the state that make up the selection, with what each is called. A place must pass them all.
export const FILTERS = {
  module: "Module",
  own: null,
  line: "Line",
  caller: "Called from",
  op: "Operator",
  backend: "Runs in",
  instruction: "Instruction",
  rest: "Part",
  advice: "Advice",
  q: "Search",
};

export const NO_FILTERS = Object.fromEntries(Object.keys(FILTERS).map((filter) => [filter, null]));

export const readState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// A change to null or "" takes the key away. `at` names a section to scroll to, and lasts for one step.
function fragmentWith(changes) {
  const entries = Object.entries({ ...readState(), at: null, ...changes });
  const kept = entries.filter(([, value]) => isGiven(value) && value !== "");
  return `#${new URLSearchParams(kept)}`.replaceAll("%3A", ":");
}

export function go(changes, { replaces = false } = {}) {
  const fragment = fragmentWith(changes);
  if (fragment !== (location.hash || "#")) {
    // The whole address, since in a notebook's frame a fragment alone would be taken for the notebook's.
    history[replaces ? "replaceState" : "pushState"](null, "", location.href.split("#")[0] + fragment);
  }
  dispatchEvent(new Event("statechange"));
}

// A real link, so that it can be copied or opened in another tab. It may outlive the state that it was made in.
export function link(changes, attributes, ...children) {
  const refresh = (event) => event.currentTarget.setAttribute("href", fragmentWith(changes));
  const onclick = (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      go(changes);
    }
  };
  return html(
    "a",
    { href: "#", onclick, onpointerenter: refresh, onfocus: refresh, ...attributes },
    ...children,
  );
}
