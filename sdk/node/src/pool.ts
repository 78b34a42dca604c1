/** The workers that every workspace in the process shares. */

import type { Call, Question } from "./protocol.js";
import { Thread } from "./thread.js";

const MOST_RUNNING = 4;

const idle: Thread[] = [];
const waiting: (() => void)[] = [];
let running = 0;

async function enter(): Promise<void> {
  if (running < MOST_RUNNING) running += 1;
  else await new Promise<void>((resume) => waiting.push(resume));
}

function leave(): void {
  const resume = running <= MOST_RUNNING ? waiting.shift() : undefined;
  if (resume) resume();
  else running -= 1;
}

export async function run(
  call: Call,
  seconds: number,
  serve: (question: Question) => unknown,
): Promise<unknown> {
  await enter();
  let thread = idle.pop();
  try {
    if (!thread?.alive) thread = await Thread.start();
    return await thread.run(call, seconds, async (question) => {
      if (question.ask !== "complete") return serve(question);
      // A call that waits for the model gives up its turn: models are slow, and may use memory too.
      leave();
      try {
        return await serve(question);
      } finally {
        running += 1;
      }
    });
  } finally {
    if (thread?.alive && idle.length < MOST_RUNNING) idle.push(thread);
    else void thread?.stop();
    leave();
  }
}
