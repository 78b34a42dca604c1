// Makes docs/images/viewer.png from the sessions in examples/. It looks best with the font Inter.

import path from "node:path";

import { launch, Project, REPOSITORY } from "./support.js";

const project = Project.example();
const browser = await launch();
try {
  const rule = project.fact("branch is closed");
  project.run(["pin", rule.id]);
  const page = await browser.newPage({
    viewport: { width: 1080, height: 600 },
    deviceScaleFactor: 1.5,
    timezoneId: "UTC",
  });
  await page.goto(await project.view());
  await page.locator(".row").nth(1).hover();
  await page.screenshot({ path: path.join(REPOSITORY, "docs/images/viewer.png") });
} finally {
  await browser.close();
  await project.remove();
}
