/**
 * Runs the component on the caller's own thread, which must never block.
 *
 * The imports are synchronous, and a model or a store may answer with a promise. The component is then
 * stopped where it stands, and its locks stay held. Once the promise has settled, the call runs again
 * from its start in a new instance, which is given the answers so far from a log. The component has no
 * other input, so it asks the same questions again, and nothing is done twice.
 */

import { loadModules } from "#modules";

import { Component, type Modules } from "../core/component.js";
import { MemwitError } from "../core/errors.js";
import type { Running } from "../core/imports.js";
import { type Answer, isPromise, type Question, type Runtime } from "../core/questions.js";
import { StoreCall } from "../store/call.js";
import type { Awaitable, Store } from "../store/store.js";

let modules: Promise<Modules> | undefined;
let idle: Component | undefined;

export function onThisThread(stores: { own: Store; meaning?: Store; global?: Store }): Runtime {
  const { own, meaning, global } = stores;
  const offered = { meaning: Boolean(meaning), global: Boolean(global), distant: Boolean(own.distant) };
  return async (call, serve) => {
    const areas = new Map(Object.entries(stores).map(([area, store]) => [area, new StoreCall(store)]));
    try {
      return await run({ call, offered }, (question) =>
        "area" in question ? (areas.get(question.area) as StoreCall).answer(question) : serve(question),
      );
    } finally {
      await Promise.all([...areas.values()].map((area) => area.end()));
    }
  };
}

async function run(
  task: Omit<Running, "answer">,
  serve: (question: Question) => Awaitable<Answer>,
): Promise<unknown> {
  const compiled = await (modules ??= loadModules());
  const log: { question: Question; answer: Answer }[] = [];
  for (;;) {
    let asked = 0;
    let pause: { question: Question; answer: PromiseLike<Answer> } | undefined;
    const component = Component.for(task.call, compiled, idle);
    idle = undefined;
    const replay = (question: Question) => {
      const earlier = log[asked++];
      if (earlier) {
        if (outline(earlier.question) !== outline(question))
          throw new Error("it did not repeat its own steps");
        return earlier.answer;
      }
      const answer = promising(() => serve(question));
      if (isPromise(answer)) {
        pause = { question, answer };
        throw new Error("it waits for an answer");
      }
      log.push({ question, answer });
      return answer;
    };
    const outcome = component.run({ ...task, answer: replay });
    if (component.reusable) idle = component;

    if (pause) log.push({ question: pause.question, answer: await pause.answer });
    else if ("error" in outcome) throw new MemwitError(outcome.error.kind, outcome.error.message);
    else return outcome.value;
  }
}

/** Turns a throw into a rejection, so that the caller gets the error itself instead of a crash. */
function promising(serve: () => Awaitable<Answer>): Awaitable<Answer> {
  try {
    return serve();
  } catch (reason) {
    return Promise.reject(reason as Error);
  }
}

function outline(question: Question): string {
  return JSON.stringify(question, (_key, value: unknown) =>
    value instanceof Uint8Array ? value.length : value,
  );
}
