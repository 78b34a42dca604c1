/** Runs the component. Its imports are synchronous, so they block this thread instead of the caller's. */

import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";

import { systemClock, tellTime } from "../core/clock.js";
import { Component } from "../core/component.js";
import type { Answer, FileQuestion, Outcome, Question } from "../core/questions.js";
import { forMeaning, StoreCall } from "../store/call.js";
import { Directory } from "./folder/directory.js";
import { SplitDirectory } from "./folder/split.js";
import type { Allowance, Reply, Setup, Task } from "./protocol.js";

const { modules, answers, answered } = workerData as Setup;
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

async function run({ call, dir, privateDir, meaningDir, hasClock }: Task): Promise<Outcome> {
  const open = (path: string, privatePath?: string) =>
    new StoreCall({
      begin: () => (privatePath ? new SplitDirectory(privatePath, path) : new Directory(path)),
    });
  const [workspace, meaning] = [dir === undefined ? undefined : open(dir, privateDir), open(meaningDir)];
  component = Component.for(call, modules, component);
  const outcome = component.run(call, (question) => {
    if (question.ask === "complete") return askMainThread(question);
    if (!("args" in question)) return hasClock ? askMainThread(question) : tellTime(systemClock, question);
    const ofMeaning = forMeaning(question);
    if (ofMeaning) return askFolder(meaning, ofMeaning);
    return workspace ? askFolder(workspace, question) : askMainThread(question);
  });
  if (!component.reusable) component = undefined;
  await workspace?.end();
  return outcome;
}

parentPort?.on("message", (task: Task) => {
  void run(task).then((outcome) => parentPort?.postMessage(outcome));
});
