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
  const limit = (name: keyof WorkerLimits) => Number(integer(name, changes[name], 1) ?? limits[name]);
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

/** Runs calls on a folder, which the worker reaches itself, or on a store, which stays on this thread. */
export function inWorkers(
  place: string | Store,
  { seconds, ...settings }: { seconds: number } & Pick<Task, "meaningDir" | "hasClock">,
): Runtime {
  return async (call, serve, signal) => {
    const [dir, store] = typeof place === "string" ? [place] : [undefined, new StoreCall(place)];
    const answer = (question: Question) =>
      "args" in question ? (store as StoreCall).answer(question) : serve(question);
    const turns = call.model && call.isStep && call.name !== "hook" ? withModel : undefined;
    await turns?.enter(signal);
    try {
      return await run({ call, dir, ...settings }, seconds, answer, signal);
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
  let thread = idle.pop();
  try {
    if (!thread?.alive) thread = await Thread.start();
    return await thread.run(task, seconds, async (question) => {
      if (question.ask !== "complete") return answer(question);
      // A call that waits for the model gives up its turn: models are slow, and may use memory too.
      running.leave();
      try {
        return await answer(question);
      } finally {
        // It holds a lock that those who are running may be waiting for.
        running.barge();
      }
    });
  } finally {
    if (thread?.alive && idle.length < limits.running) idle.push(thread);
    else await thread?.stop();
    running.leave();
  }
}
