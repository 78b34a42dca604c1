// Keeping what is shown true.

/**
 * Returns a function that loads, draws if the answer differs from the last one, and says whether it
 * did. An answer that a later question has overtaken is dropped.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(answer: T) => void} draw
 * @returns {() => Promise<boolean>}
 */
export function live(load, draw) {
  let asked = 0;
  let answered = 0;
  let shown = "";
  return async () => {
    const turn = ++asked;
    const answer = await load();
    if (turn < answered) return false;
    answered = turn;
    const text = JSON.stringify(answer);
    if (text === shown) return false;
    shown = text;
    draw(answer);
    return true;
  };
}

/**
 * Repeats a task while the page can be seen. The rest grows with the task's time, so that looking at
 * a large memory does not keep the machine busy.
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} task
 */
export async function repeat(milliseconds, task) {
  for (let rest = milliseconds; ;) {
    await new Promise((resolve) => setTimeout(resolve, rest));
    const start = performance.now();
    if (!document.hidden) await task();
    rest = Math.max(milliseconds, 5 * (performance.now() - start));
  }
}

/**
 * Waits for a pause in typing.
 * @param {() => unknown} task
 */
export function afterTyping(task) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, 120);
  };
}

/** Tells the shell and the open page that the memory has changed. */
export function announceChange() {
  dispatchEvent(new Event("memory-changed"));
}
