// Sending scans to the server. An upload goes on while other views are open.

import { fail } from "../actions.js";
import { t } from "../language.js";
import { Refusal } from "../notices.js";
import { HEADERS, parameters, ServerError, send } from "../server.js";
import { session } from "../session.js";

const SCAN = /\.(pdf|zip|cbz|djvu?|tiff?|gif|png|jpe?g|jfif|webp|avif|bmp|hei[cf]|jp[2xf]|j2k|p[bgp]m|toml)$/i;
const MEGABYTE = 2 ** 20;

/** @typedef {[string, File]} Given A file, after its path within what was dropped. */

/** @type {Map<string, { what: string, done: number, total: number, cancel(): void }>} By the id of each job. */
export const uploading = new Map();
window.addEventListener("beforeunload", (event) => uploading.size && event.preventDefault());

/** @param {FileSystemEntry} entry @returns {Promise<Given[]>} */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A folder is listed a batch at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    for (const each of batch) found.push(...(await filesIn(each)));
  }
}

/** @param {DataTransfer} transfer @returns {Promise<Given[]>} */
export async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  return entries.length ? (await Promise.all(entries.map(filesIn))).flat() : picked(transfer.files);
}

/** @param {FileList | null} files @returns {Given[]} */
export const picked = (files) => [...(files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]);

/** @param {XMLHttpRequest} request @param {string} id @param {Given} given */
function sendFile(request, id, [path, file]) {
  return new Promise((resolve, reject) => {
    request.open("PUT", `api/uploads/${id}?${parameters({ path })}`);
    for (const [name, value] of Object.entries(HEADERS)) request.setRequestHeader(name, value);
    request.onloadend = () =>
      request.status === 200 ? resolve(null) : reject(new ServerError(request.status, request.responseText));
    request.send(file);
  });
}

/** @param {Given[]} given */
function scansAmong(given) {
  const visible = given.filter(([path]) => !/(^|\/)(\.|__MACOSX)/.test(path));
  // Beside the scans in a folder there may be anything. A file that was named on its own must be one.
  const foreign = visible.find(([path]) => !SCAN.test(path) && !path.includes("/"));
  const scans = visible.filter(([path]) => SCAN.test(path));
  if (foreign || !scans.length) {
    throw new Refusal(t("{0} is no scan: give PDF, DjVu or ZIP files, or images", foreign?.[0] ?? given[0]?.[0] ?? ""));
  }
  const large = scans.find(([, file]) => file.size > session.largest_file);
  if (large)
    throw new Refusal(t("{0} is past the limit of {1} GB for one file", large[0], session.largest_file / 2 ** 30));
  return scans;
}

/** Send the files, and have them read. @param {Given[]} given */
export async function upload(given) {
  const scans = scansAmong(given);
  const tops = [...new Set(scans.map(([path]) => path.split("/")[0]))];
  const stem = tops[0].replace(SCAN, "");
  const title = tops.length > 1 ? `${stem} +${tops.length - 1}` : stem;
  const { id } = await send("uploads", null, { title: title.slice(0, 100) || "_" });
  const request = new XMLHttpRequest();
  let sent = 0;
  let isCancelled = false;
  const total = Math.ceil(scans.reduce((sum, [, file]) => sum + file.size, 0) / MEGABYTE);
  const cancel = () => {
    isCancelled = true;
    request.abort();
  };
  const own = { what: "MB", done: 0, total, cancel };
  request.upload.onprogress = ({ loaded }) => Object.assign(own, { done: Math.floor((sent + loaded) / MEGABYTE) });
  uploading.set(id, own);
  try {
    for (const each of scans) {
      await sendFile(request, id, each);
      sent += each[1].size;
    }
    await send(`jobs/${id}/start`);
  } catch (error) {
    if (isCancelled) await send(`jobs/${id}/dismiss`);
    else fail(error);
  } finally {
    uploading.delete(id);
  }
}
