// Times each page on generated sessions: node tests/viewer/bench.js [SESSIONS...]
// A time runs from asking for the address in a new tab until its content is in the document.

import fs from "node:fs";

import { launch, NOW, Project } from "./support.js";

const RUNS = 5;
const HOUR = 3_600_000;
const AREAS = [
  "loans",
  "fines",
  "holds",
  "catalogue",
  "notices",
  "members",
  "branches",
  "reports",
  "imports",
];
const VERBS = ["Fix", "Test", "Speed up", "Document", "Simplify", "Translate", "Log"];

function session(number, total) {
  const [area, verb] = [AREAS[number % AREAS.length], VERBS[number % VERBS.length]];
  const file = `src/${area}/part${number % 50}.ts`;
  const work = Array.from({ length: 9 }, (_, step) => [
    { kind: "tool", text: `Read src/${area}/part${(number + step) % 50}.ts`, status: "ok" },
    {
      kind: "assistant",
      text: `Step ${step} of case ${number} shows that the ${area} page reads its rows twice.`,
    },
    { kind: "file", text: file },
    { kind: "tool", text: "pnpm test", status: "ok" },
  ]);
  const events = [
    { kind: "user", text: `${verb} the ${area} page for case ${number}`, branch: `${area}-${number % 40}` },
    ...work.flat(),
    { kind: "tool", text: "pnpm lint", status: "ok" },
    { kind: "tool", text: `git commit -m "${verb} ${area} for case ${number}"`, status: "ok" },
    { kind: "assistant", text: `Case ${number} is done.` },
  ];
  const start = Date.parse(NOW) - (total - number) * 2 * HOUR;
  return events
    .map((event, line) => JSON.stringify({ ...event, at: new Date(start + line * 9000) }))
    .join("\n");
}

function generate(total) {
  const project = new Project();
  fs.mkdirSync(project.file("sessions"), { recursive: true });
  for (let number = 0; number < total; number++) {
    fs.writeFileSync(project.file(`sessions/case-${number}.jsonl`), `${session(number, total)}\n`);
  }
  const facts = Array.from({ length: total / 10 }, (_, n) => ({ text: `Shelf ${n} holds series ${n * 7}` }));
  project.run(["remember", "--jsonl"], JSON.stringify(facts));
  project.run(["maintain"]);
  project.run(["recall", "fines"]);
  const listed = project.run(["list", "--kind", "session"]).total;
  if (listed !== total) throw new Error(`${listed} of ${total} sessions have a card`);
  return project;
}

const PAGES = [
  ["Briefing", "briefing", ".row"],
  ["Facts", "facts", ".row"],
  ["Sessions", "sessions", ".row"],
  ["Sessions of one file", "sessions?file=src/loans/part0.ts", ".row"],
  ["The oldest session", "sessions/case-0", ".message"],
  ["Search", "search?q=fines+rows+twice", ".row"],
  ["Health", "health", ".chart"],
];

async function time(browser, address, selector) {
  const page = await browser.newPage();
  await page.addInitScript((selector) => {
    window.shown = new Promise((resolve) => {
      const look = () => document.querySelector(selector) && resolve(performance.now());
      new MutationObserver(look).observe(document, { childList: true, subtree: true });
    });
  }, selector);
  await page.goto(address);
  await page.waitForSelector(selector);
  const milliseconds = await page.evaluate(() => window.shown);
  await page.close();
  return Math.round(milliseconds);
}

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [50, 5000];
const projects = sizes.map(generate);
const browser = await launch();
try {
  const urls = await Promise.all(projects.map((project) => project.view()));
  console.log(`| median of ${RUNS}, in ms | ${sizes.map((size) => `${size} sessions`).join(" | ")} |`);
  for (const [name, address, selector] of PAGES) {
    const times = urls.map(() => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [index, url] of urls.entries())
        times[index].push(await time(browser, `${url}#/${address}`, selector));
    }
    console.log(`| ${name} | ${times.map((all) => all.sort((a, b) => a - b)[RUNS >> 1]).join(" | ")} |`);
  }
} finally {
  await browser.close();
  await Promise.all(projects.map((project) => project.remove()));
}
