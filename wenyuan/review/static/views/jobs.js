// The runs and exports that the server carries out, and following them.

import { fail, save, stage } from "../actions.js";
import { box, button, element } from "../dom.js";
import { t, translated } from "../language.js";
import { send } from "../server.js";
import { session } from "../session.js";
import { uploading } from "./uploads.js";

const POLL_TIME = 1000;

/** @param {Job} job */
function progressOf(job) {
  const { what, done, total } = uploading.get(job.id) ?? job.progress ?? {};
  if (what === undefined) return job.state === "running" ? [element("progress")] : [];
  const bar = element("progress", total ? { max: total, value: done } : {});
  return [bar, `${translated(what)}: ${total ? t("{0} of {1}", done ?? 0, total) : done}`];
}

/** @param {Job} job */
function buttonsOf(job) {
  const own = uploading.get(job.id);
  /** @param {string} label @param {string} action */
  const control = (label, action) => button(label, () => save(() => send(`jobs/${job.id}/${action}`), ""));
  if (own) return [button(t("Cancel"), own.cancel)];
  if (!session.is_lead && job.kind !== "export") return [];
  if (["waiting", "running"].includes(job.state)) return [control(t("Cancel"), "cancel")];
  if (job.state === "uploading")
    return [control(t("Read what has arrived"), "start"), control(t("Discard"), "dismiss")];
  const hasFile = job.kind === "export" && ["done", "with failures"].includes(job.state);
  const download = hasFile
    ? [element("a", { href: `api/download/${job.id}`, className: "button" }, t("Download"))]
    : [];
  return [...download, ...(job.state === "done" ? [] : [control(t("Try again"), "start")]), control("×", "dismiss")];
}

/** Newest first. @param {Job[]} jobs */
export function jobNodes(jobs) {
  return jobs.toReversed().map((job) => {
    const title = element("b", {}, `${translated(job.kind)}: ${job.title}`);
    const state = element("span", { className: "state" }, translated(job.state));
    const messages = job.messages.map((text) => element("p", { className: "error" }, translated(text)));
    const node = box(
      "job",
      box("tools", title, state, ...progressOf(job), box("tools end", ...buttonsOf(job))),
      ...messages,
    );
    node.dataset.state = job.state;
    return node;
  });
}

/**
 * Draw what `load` gives, and again whenever it has changed, for as long as the node is shown. Returns the refresh.
 * @template Data @param {HTMLElement} node @param {() => Promise<Data>} load @param {(data: Data) => void} draw
 */
export async function following(node, load, draw) {
  let drawn = "";
  async function refresh() {
    const data = await load();
    const state = JSON.stringify([data, [...uploading]]);
    if (state === drawn) return;
    const isFirst = !drawn;
    drawn = state;
    draw(data);
    if (!isFirst) await stage.refreshFrame();
  }
  async function poll() {
    if (!node.isConnected) return;
    await refresh().catch(fail);
    setTimeout(poll, POLL_TIME);
  }
  await refresh();
  return { refresh, shown: () => void setTimeout(poll, POLL_TIME) };
}
