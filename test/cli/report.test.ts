import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const MARKUP = "</pre><script>document.title='ran'</script><img src=x>";

needs("chromium")("the report", () => {
  let browser: Browser;
  let page: Page;
  const requests: string[] = [];
  const errors: string[] = [];

  beforeAll(async () => {
    const here = await project({
      "markup.txt": `${MARKUP}\n`,
      "main.tf": `
        variable "token" {
          default   = "s3cr3t-t0ken"
          sensitive = true
        }
        resource "terraform_data" "many" { count = 1000 }
        provisioner "local-exec" "install" {
          for_each   = { quick = "true", "<b>slow</b>" = "until stemform state list | grep -q quick; do sleep 0.1; done; sleep 0.4" }
          command    = each.value
          depends_on = [terraform_data.many]
        }
        provisioner "local-exec" "join" {
          count       = 3
          environment = { TOKEN = var.token }
          command     = "cat markup.txt; echo $TOKEN; exit \${count.index == 1 ? 7 : 0}"
          depends_on  = [provisioner.install]
          rollout { batch = 1 }
        }`,
    });
    expect((await here.tryApply({}, "-report=report.html")).code).toBe(1);
    expect((await here.ok("report -out=-")).stdout).toBe(here.read("report.html"));
    expect(here.read("report.html")).not.toContain("s3cr3t");
    const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
    browser = await chromium.launch({ executablePath: tool("chromium"), args });
    page = await browser.newPage();
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(pathToFileURL(here.path("report.html")).href);
  });

  afterAll(() => browser?.close());

  test("shows the critical path, the barrier and the batches", async () => {
    const path = await page.locator(".path a").allTextContents();
    expect(path.slice(1)).toEqual(['provisioner.install["<b>slow</b>"]', "provisioner.join[0]", "provisioner.join[1]"]);
    expect(await page.locator(".diagram .barrier").count()).toBe(2);
    expect(await page.locator(".diagram").textContent()).toMatch(/batch 1[\s\S]*1 failed\s*batch 2[\s\S]*batch 3/);
  });

  test("finds one failure among a thousand lanes, with its reason and its log as text", async () => {
    expect(await page.locator(".lane").count()).toBe(1004);
    await page.check("#only-failed");
    expect(await page.locator(".lane:not([hidden])").count()).toBe(1);
    await page.click(".lane:not([hidden]) a");
    expect(await page.textContent("#panel dl")).toMatch(/failed: .*status 7.*Why/);
    expect(await page.textContent("#panel pre")).toBe(`${MARKUP}\n(sensitive value)\n`);
    expect(await page.locator("img, script").count()).toBe(1);
    expect([requests.length, errors]).toEqual([1, []]);
  });

  test("follows the reader's light or dark setting", async () => {
    const brightness = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      return Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]);
    };
    expect(await brightness("light")).toBeGreaterThan(200);
    expect(await brightness("dark")).toBeLessThan(50);
  });
});
