// Routing and the keyboard. A view is { nodes, help, key(event), enter(text) }.
// The entry field keeps the focus, so that an input method can start at any time; keys are commands while it is empty.

import { ask, byId, link, notify, send, showProgress } from "./common.js";
import { doubtView } from "./doubt.js";
import { characterView, imageView, searchView, shapeView } from "./grids.js";
import { pageView } from "./page.js";

const VIEWS = { doubt: doubtView, character: characterView, page: pageView, search: searchView, shape: shapeView, image: imageView };
const entry = byId("entry");
const contents = await ask("contents");
let view = {};
let queue = Promise.resolve();

// Actions run in order, so that fast typing never acts on a view that is out of date.
function act(action) {
  queue = queue.then(action).catch((error) => notify(error.message, true));
}

async function show() {
  const [name, query] = (location.hash.slice(1) || "doubt").split("?");
  const parameters = Object.fromEntries(new URLSearchParams(query));
  view = await (VIEWS[name] ?? doubtView)(parameters, { contents, show, act });
  byId("view").replaceChildren(...view.nodes);
  byId("keys").textContent = view.help;
  for (const tab of document.querySelectorAll("nav a")) tab.classList.toggle("current", tab.hash === `#${name}`);
  byId("view").querySelector(".list .current")?.scrollIntoView({ block: "nearest" });
  // A view that arrives late must not take the keys from someone who has begun a search.
  if (document.activeElement !== byId("query")) entry.focus();
}

async function undo() {
  const progress = await send("undo");
  showProgress(progress);
  notify(progress.undone ? "Undone" : "Nothing to undo");
  await show();
}

const COMMANDS = /^(Arrow.*|Page.*|Enter|Delete|Escape|[ 1-5*+|=?@])$/;

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return;
  const tab = event.altKey && document.querySelectorAll("nav a")[Number(event.code.replace("Digit", "")) - 1];
  const free = event.target === document.body || (event.target === entry && !entry.value);
  if (tab) location.hash = tab.hash;
  else if (event.target === entry && entry.value && event.key === "Enter") {
    const text = entry.value.trim();
    entry.value = "";
    act(() => view.enter?.(text));
  } else if (!free) return;
  else if ((event.ctrlKey || event.metaKey) && event.key === "z") act(undo);
  else if (event.key === "/") byId("query").focus();
  else if (COMMANDS.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) act(() => view.key?.(event));
  else return;
  event.preventDefault();
});

byId("view").addEventListener("click", (event) => event.target.closest("select") || entry.focus());
byId("undo").onclick = () => {
  entry.focus(); // at once: a key pressed on the button would be lost
  act(undo);
};
byId("find").onsubmit = (event) => {
  event.preventDefault();
  location.hash = link("search", { query: byId("query").value });
  entry.focus();
};
byId("image").onchange = () => (location.hash = link("image", { chosen: Date.now() }));
// An action that was still running may have rewritten the address since.
window.onhashchange = ({ newURL }) =>
  act(() => {
    history.replaceState(null, "", newURL);
    return show();
  });
byId("archive").textContent = contents.name;
showProgress(await ask("progress"));
act(show);
