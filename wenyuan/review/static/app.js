// Routing and the keyboard. A view is { nodes, help, key(event), enter(readings), shown(), isReady() }.
// The entry field keeps the focus, so that an input method can start at any time; keys are commands while it is empty.

import { ask, byId, element, link, notify, send, showProgress } from "./common.js";
import { differenceView, doubtView } from "./doubt.js";
import { characterView, imageView, shapeView } from "./grids.js";
import { pageView } from "./page.js";
import { searchView } from "./search.js";
import { teamView, worstView } from "./team.js";
import { readings } from "./typing.js";

const VIEWS = {
  doubt: doubtView,
  character: characterView,
  page: pageView,
  worst: worstView,
  difference: differenceView,
  team: teamView,
  search: searchView,
  shape: shapeView,
  image: imageView,
};
const COMMANDS = /^(Arrow.*|Page.*|Enter|Delete|Escape|[ 1-5*+=?@])$/;
const entry = byId("entry");
let view = {};
let queue = Promise.resolve();

// Actions run in order, so that fast typing never acts on a view that is out of date.
function act(action) {
  queue = queue.then(action).catch(async (error) => {
    if (error.isStale) await show().catch(() => {});
    notify(error.message, true);
  });
}

async function show() {
  const [name, query] = (location.hash.slice(1) || "doubt").split("?");
  const given = new URLSearchParams(query);
  view = await (VIEWS[name] ?? doubtView)({ ...Object.fromEntries(given), also: given.getAll("also") }, { show, act });
  byId("view").replaceChildren(...view.nodes);
  byId("keys").textContent = view.help ?? "";
  for (const tab of document.querySelectorAll("nav a")) tab.classList.toggle("current", tab.hash === `#${name}`);
  view.shown?.();
  // A view that arrives late must not take the keys from someone who has begun a search.
  if (document.activeElement !== byId("query")) entry.focus();
}

async function retrace(direction) {
  const progress = await send(direction);
  await show();
  showProgress(progress);
  notify(progress.undone ? "Undone" : progress.redone ? "Redone" : `Nothing to ${direction}`);
}

function submit() {
  const typed = entry.value;
  entry.value = "";
  act(() => view.enter?.(readings(typed)));
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return;
  const tab = event.altKey && document.querySelectorAll("nav a")[Number(event.code.replace("Digit", "")) - 1];
  const isFree = event.target === document.body || (event.target === entry && !entry.value);
  const control = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  const isReady = view.isReady?.(event) ?? true;
  if (tab) location.hash = tab.hash;
  else if (event.target === entry && entry.value && event.key === "Enter") isReady && submit();
  else if (!isFree) return;
  else if (control === "z" || control === "y") act(() => retrace(event.shiftKey || control === "y" ? "redo" : "undo"));
  else if (event.key === "/") byId("query").focus();
  else if (COMMANDS.test(event.key) && !control && !event.altKey) isReady && act(() => view.key?.(event));
  else return;
  event.preventDefault();
});

byId("view").addEventListener("click", (event) => event.target.closest("select, input") || entry.focus());
for (const direction of ["undo", "redo"]) {
  byId(direction).onclick = () => {
    entry.focus(); // at once: a key pressed on the button would be lost
    act(() => retrace(direction));
  };
}
byId("find").onsubmit = (event) => {
  event.preventDefault();
  location.hash = link("search", { query: byId("query").value });
  entry.focus();
};
byId("image").onchange = () => (location.hash = link("image", { chosen: Date.now() }));
byId("book").onchange = () =>
  act(() => {
    if (location.hash.startsWith("#page")) history.replaceState(null, "", "#page");
    return show();
  });
// An action that was still running may have rewritten the address since.
window.onhashchange = ({ newURL }) =>
  act(() => {
    history.replaceState(null, "", newURL);
    return show();
  });

act(async () => {
  const { name, user, books } = await ask("books");
  byId("archive").textContent = user ? `${name} · ${user}` : name;
  byId("book").append(...books.map(({ book }) => element("option", { value: book }, book)));
  showProgress(await ask("progress"));
});
act(show);
