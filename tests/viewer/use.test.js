// The keyboard, the themes, a phone, and text that tries to be markup.

import assert from "node:assert/strict";
import fs from "node:fs";

import { settles, viewerTest } from "./fixture.js";

const HOSTILE = `<img src=x onerror="window.hit=1"><script>window.hit=1</script> [go](javascript:hit=1) &amp;`;
const LONG = "w".repeat(300);

/** Puts `text` wherever memory holds text, and gives the addresses that show it. */
function plant(project, text) {
  const { id } = project.run(["remember", `Marker fact ${text}`]);
  project.run(["learn", "backend", `Marker learning ${text}`]);
  fs.writeFileSync(project.file("MEMORY.md"), `# ${text}\n\n- Marker note ${text}\n`);
  project.record("planted", [
    { kind: "user", text: `Marker prompt ${text}`, branch: text.slice(0, 60), person: text.slice(0, 60) },
    { kind: "title", text },
    { kind: "file", text, detail: text },
    { kind: "decision", text: `Marker decision ${text}`, detail: text },
    {
      kind: "assistant",
      text: `# ${text}\n**b ${text}** \`${text}\`\n\`\`\`html\n${text}\n\`\`\`\n|${text}|\n|-|\n`,
    },
  ]);
  project.run(["flush", "--session", "planted"]);
  project.hook("SessionStart", "planted", { source: "compact" });
  return [
    ...["briefing", "briefing?tab=text", "facts", `facts/${id.slice(1)}`],
    ...["sessions", "sessions/planted", "sessions/planted?tab=told", "sessions/planted?tab=snapshots"],
    ...[
      "search?q=marker",
      "search/MEMORY.md",
      "search/MEMORY.md?tab=text",
      `facts?tag=${encodeURIComponent(text)}`,
    ],
  ];
}

viewerTest("stored text is never markup", async (t) => {
  const isInert = async () => {
    const found = await t.page.evaluate(() => ({
      hit: window.hit ?? null,
      elements: document.querySelectorAll(":is(main, dialog) :is(img, script, iframe, [onerror])").length,
      links: [...document.links]
        .map((link) => link.getAttribute("href"))
        .filter((href) => !href.startsWith("#/")),
    }));
    assert.deepEqual(found, { hit: null, elements: 0, links: [] });
  };
  for (const address of plant(t.project, HOSTILE)) {
    await t.open(address);
    if (address.endsWith("snapshots")) await t.page.getByText(/^flush_/).click();
    await t.sees(HOSTILE, address.endsWith("snapshots") ? t.page.locator(".sheet") : undefined);
    await isInert();
  }
  await t.open("facts?q=marker+fact");
  await t.button("Edit").click();
  assert.equal(await t.dialog.getByLabel("Fact").inputValue(), `Marker fact ${HOSTILE}`);
  await t.page.keyboard.press("Escape");
  await t.link("Marker fact").click();
  await t.button("Purge…").click();
  await t.sees("<img src=x", t.dialog);
  await isInert();

  await t.open("sessions/planted");
  const [stored] = fs
    .readFileSync(t.project.file("sessions/planted.jsonl"), "utf8")
    .split("\n")
    .map((line) => line && JSON.parse(line))
    .filter((event) => event.kind === "assistant");
  assert.equal(await t.page.locator(".assistant .prose").textContent(), stored.text);
});

viewerTest(
  "every page fits a phone, whatever its text",
  async (t) => {
    for (const address of [...plant(t.project, LONG), "search", "health"]) {
      await t.open(address);
      assert.equal(await t.page.evaluate(() => document.documentElement.scrollWidth), 360, address);
    }
    await t.link("Facts", t.page.getByLabel("Pages")).tap();
    await t.button("Pin", t.row("whole cents")).tap();
    await t.toast("Pinned 1 fact");
  },
  { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
);

viewerTest("facts are looked after with the keyboard alone", async (t) => {
  const press = async (...keys) => {
    for (const key of keys) await t.page.keyboard.press(key);
  };
  const [first, second, third] = t.project.facts();
  await t.open("briefing");
  await press("2");
  await t.page.getByLabel("Filter the facts").waitFor();
  await press("j", "j", "j", "k", "p");
  await t.sees("Pinned", t.row(second.text));
  await press("f");
  await t.row(second.text).waitFor({ state: "detached" });
  await press("x", "k", "x");
  await t.sees("2 selected");
  await press("f");
  await t.toast("Forgot 2 facts");
  assert.deepEqual(
    [first, second, third].map(({ text }) => t.project.fact(text)),
    [undefined, undefined, undefined],
  );
  await press("u");
  await t.row(first.text).waitFor();
  await press("u");
  await t.row(second.text).waitFor();

  await press("/");
  await t.page.keyboard.type("cents");
  await settles(async () => (await t.texts()).length, 1);
  await press("ArrowDown", "Enter");
  await t.sees("Where it came from");
  await press("?");
  await t.sees("Pin or unpin", t.dialog);
});

viewerTest(
  "the theme follows the system until it is changed",
  async (t) => {
    const isDark = () =>
      t.page.evaluate(
        () => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)) < 128,
      );
    await t.open("briefing");
    assert.equal(await isDark(), true);
    await t.button("Light or dark").click();
    await t.open("facts");
    assert.equal(await isDark(), false);
  },
  { colorScheme: "dark", isEmpty: true },
);
