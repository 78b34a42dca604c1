/** Runs the component. Its imports are synchronous, so they block this thread instead of the caller's. */

import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";

import type { Area } from "../../generated/interfaces/memwit-memory-files.js";
import { systemClock, tellTime } from "../core/clock.js";
import { Component, type Modules } from "../core/component.js";
import type { Answer, FileQuestion, Outcome, Question } from "../core/questions.js";
import { StoreCall } from "../store/call.js";
import { Directory } from "./folder/directory.js";
import type { Allowance, Reply, Task } from "./protocol.js";
import type { Setup } from "./thread.js";

const { answers, answered } = workerData as Setup;
let modules: Modules | undefined;
let component: Component | undefined;

/** Sleeps until the main thread has answered. */
function askMainThread(question: Question): Answer {
  Atomics.store(answered, 0, 0);
  parentPort?.postMessage(question);
  // A wake-up meant for the last question can arrive late.
  while (Atomics.load(answered, 0) === 0) Atomics.wait(answered, 0, 0);
  const reply = receiveMessageOnPort(answers)?.message as Reply;
  if ("abandon" in reply) throw new Error("the call was abandoned");
  return reply;
}

/** A folder never answers with a promise. */
function askFolder(folder: StoreCall, question: FileQuestion): Answer {
  if (question.ask !== "lock") return folder.answer(question) as Answer;
  const [name, waitMs] = question.args;
  const atOnce = folder.answer({ ask: "lock", args: [name, 0] }) as Answer;
  if ("failure" in atOnce || atOnce.value === true) return atOnce;

  const tell = (allowance: Allowance) => parentPort?.postMessage(allowance);
  const deadline = performance.now() + waitMs;
  tell({ allowMs: waitMs, isWaiting: true });
  const answer = folder.answer(question) as Answer;
  tell({ allowMs: performance.now() - deadline, isWaiting: false });
  return answer;
}

async function run({ call, folders, distant, hasClock }: Task): Promise<Outcome> {
  const opened = new Map<Area, StoreCall>();
  const directory = (area: Area) => new Directory(folders[area] as string, area === "shared" ? 0o777 : 0o700);
  const answer = (question: Question): Answer => {
    if (question.ask === "complete") return askMainThread(question);
    if (!("area" in question)) return hasClock ? askMainThread(question) : tellTime(systemClock, question);
    const { area, targetArea = area } = question;
    if (folders[area] === undefined) return askMainThread(question);
    const folder = opened.get(area) ?? new StoreCall({ begin: () => directory(area) });
    opened.set(area, folder);
    if (targetArea === area) return askFolder(folder, question);
    return folder.answer(question, directory(targetArea)) as Answer;
  };
  const { own, shared } = folders;
  const split = own && shared ? { privateFolder: own, sharedFolder: shared } : undefined;
  const offered = { split, meaning: Boolean(folders.meaning), global: Boolean(folders.global), distant };

  modules ??= receiveMessageOnPort(answers)?.message as Modules;
  component = Component.for(call, modules, component);
  const outcome = component.run({ call, offered, answer });
  if (!component.reusable) component = undefined;
  for (const folder of opened.values()) await folder.end();
  return outcome;
}

parentPort?.on("message", (task: Task) => {
  void run(task).then((outcome) => parentPort?.postMessage(outcome));
});
