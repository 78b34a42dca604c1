/** The workers that every workspace in the process shares. */

import { integer } from "../core/arguments.js";
import { MemwitError } from "../core/errors.js";
import { known } from "../core/options.js";
import type { Answer, Question, Runtime } from "../core/questions.js";
import { StoreCall } from "../store/call.js";
import type { Awaitable, Store } from "../store/store.js";
import type { Task } from "./protocol.js";
import { Thread } from "./thread.js";
import { Turns } from "./turns.js";

export interface WorkerLimits {
  /** The most calls that run at once, not counting those that wait for a model. Default: 4. */
  running: number;
  /** The most workers in all. Those beyond `running` are for jobs that have a model. Default: 16. */
  total: number;
}

let limits: WorkerLimits = { running: 4, total: 16 };
const running = new Turns(limits.running);
/** Jobs with a model cannot take the last `running` workers, so slow models never hold up other calls. */
const withModel = new Turns(limits.total - limits.running);
const idle: Thread[] = [];

/** Changes the limits for the whole process. Calls beyond them wait their turn. */
export function setWorkerLimits(changes: Partial<WorkerLimits>): void {
  known("setWorkerLimits", changes, ["running", "total"]);
  const limit = (name: keyof WorkerLimits) => integer(name, changes[name], 1) ?? limits[name];
  const next = { running: limit("running"), total: limit("total") };
  if (next.total <= next.running) {
    throw new MemwitError(
      "invalid-input",
      `\`total\` must be above \`running\` (${String(next.running)}), to leave a worker for the model`,
    );
  }
  limits = next;
  running.setLimit(limits.running);
  withModel.setLimit(limits.total - limits.running);
  for (const thread of idle.splice(limits.running)) void thread.stop();
}

/** Runs calls on folders, which the worker reaches itself, and perhaps on a store, which stays on this thread. */
export function inWorkers(
  ownStore: Store | undefined,
  seconds: number,
  settings: Pick<Task, "folders" | "hasClock">,
): Runtime {
  return async (call, serve, signal) => {
    const store = ownStore && new StoreCall(ownStore);
    const answer = (question: Question) =>
      "area" in question ? (store as StoreCall).answer(question) : serve(question);
    const turns = call.mayAskModel ? withModel : undefined;
    await turns?.enter(signal);
    try {
      return await run({ call, distant: Boolean(ownStore?.distant), ...settings }, seconds, answer, signal);
    } finally {
      await store?.end();
      turns?.leave();
    }
  };
}

async function run(
  task: Task,
  seconds: number,
  answer: (question: Question) => Awaitable<Answer>,
  signal?: AbortSignal,
): Promise<unknown> {
  await running.enter(signal);
  let hasTurn = true;
  // A job gives up its turn while it waits for the model, or for a lock that it may share with one who does:
  // models are slow, and may use memory too. It goes on at once afterwards, since others may need its locks.
  const setWaiting = (isWaiting: boolean) => {
    if (!task.call.mayAskModel || hasTurn !== isWaiting) return;
    hasTurn = !isWaiting;
    if (hasTurn) running.barge();
    else running.leave();
  };
  const serve = async (question: Question) => {
    setWaiting(question.ask === "complete" || question.ask === "lock");
    try {
      return await answer(question);
    } finally {
      setWaiting(false);
    }
  };

  let thread = idle.pop();
  try {
    if (!thread?.alive) thread = await Thread.start();
    return await thread.run(task, seconds, serve, setWaiting);
  } finally {
    if (thread?.alive && idle.length < limits.running) idle.push(thread);
    else await thread?.stop();
    if (hasTurn) running.leave();
  }
}
