import { MemoryStore, Memwit } from "memwit/portable";

const element = (id) => document.getElementById(id);
const tell = (text) => (element("status").textContent = text);

let memory;
let reading;

async function read(file) {
  if (!file) return;
  reading?.abort();
  const { signal } = (reading = new AbortController());
  element("result").hidden = true;
  element("hits").replaceChildren();
  tell(`Reading ${file.name}…`);

  memory = new Memwit(new MemoryStore());
  try {
    const onProgress = ({ done, total }) =>
      total && tell(`Reading ${file.name}: ${Math.floor((done / total) * 100)}%`);
    const report = await memory.replay(file, { signal, onProgress });
    if (signal.aborted) return;
    tell([`${report.recorded} events from ${file.name}.`, ...report.warnings].join(" "));
    element("briefing").textContent = report.context || "There is nothing to tell.";
    element("result").hidden = false;
  } catch (error) {
    if (!signal.aborted) tell(error.message);
  }
}

async function search(query) {
  const { hits } = await memory.recall(query);
  const texts = hits.length > 0 ? hits.map((hit) => hit.text) : ["Nothing was found."];
  element("hits").replaceChildren(
    ...texts.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
}

element("file").addEventListener("change", (event) => read(event.target.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  read(event.dataTransfer.files[0]);
});
element("search").addEventListener("submit", (event) => {
  event.preventDefault();
  search(element("query").value).catch((error) => tell(error.message));
});
