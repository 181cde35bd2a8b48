import { beforeAll, describe, expect, test } from "vitest";
import { type Project, project, type Result } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { eventsByFile, suiteFiles } from "./suites.ts";

interface Side {
  folder: Project;
  result: Result;
  events: ReturnType<typeof eventsByFile>;
}

async function runBoth(name: string, flags: string[] = [], env = {}): Promise<Side[]> {
  const directory = flags.filter((flag) => flag.startsWith("-test-directory"));
  return Promise.all(
    ["stemform", "terraform"].map(async (tool) => {
      const folder = await project(suiteFiles(name));
      const run = (args: string[]) =>
        tool === "stemform" ? folder.run(args, { env }) : folder.stock("terraform", args, { env });
      expect(await run(["init", ...directory])).toMatchObject({ code: 0 });
      const result = await run(["test", "-json", ...flags]);
      return { folder, result, events: eventsByFile(result) };
    }),
  );
}

const sorted = (events: unknown[]) =>
  events.map((event) => JSON.stringify(event, Object.keys(keysIn(event)).sort())).sort();
const keysIn = (value) =>
  typeof value === "object" && value ? Object.assign({}, value, ...Object.values(value).map(keysIn)) : {};

needs("terraform", "plugins")("test files get the same events as from Terraform", () => {
  describe.for(["language", "mocks", "imports"])("%s", (name) => {
    let ours: Side;
    let theirs: Side;
    beforeAll(async () => {
      [ours, theirs] = await runBoth(name);
    });

    test.for(Object.keys(suiteFiles(name)).filter((path) => /\.tftest\./.test(path)))("%s", (path) => {
      expect(theirs.events[path].length).toBeGreaterThan(1);
      // Blocks that run side by side report in any order.
      if (path.includes("parallel")) expect(sorted(ours.events[path])).toEqual(sorted(theirs.events[path]));
      else expect(ours.events[path]).toEqual(theirs.events[path]);
    });

    test("the list of files, the counts and the exit code", () => {
      expect(theirs.events[""].map(({ type }) => type)).toEqual(["test_abstract", "test_summary"]);
      expect(ours.events[""]).toEqual(theirs.events[""]);
      expect(ours.result.code).toBe(theirs.result.code);
    });
  });

  test("with variables from outside, -test-directory, -filter, -verbose and -junit-xml", async () => {
    const flags = [
      ...["from_flag=[1]", "contested=flag", 'declared=["a","b","a"]', "undeclared=7"].map((text) => `-var=${text}`),
      ...["top", "checks/near", "checks/own_variables"].map((name) => `-filter=${name}.tftest.hcl`),
      ...["-test-directory=checks", "-verbose", "-junit-xml=report.xml"],
    ];
    const [ours, theirs] = await runBoth("options", flags, { TF_VAR_from_environment: "environment" });
    expect(Object.keys(theirs.events)).toHaveLength(4);
    expect(ours.events).toEqual(theirs.events);
    const outline = ({ folder }: Side) =>
      folder
        .read("report.xml")
        .match(/<(testsuite|testcase|failure|error|skipped|system-err)\b[^>]*/g)
        .map((tag) => tag.replace(/ time(stamp)?="[^"]*"|(?<=<skipped).*/g, ""));
    expect(outline(ours)).toEqual(outline(theirs));
  });

  test("a mock also serves a provider that only a called module names, which Terraform leaves real", async () => {
    const folder = await project({
      "main.tf": 'module "inner" { source = "./inner" }',
      "inner/main.tf": 'resource "local_file" "a" {\n filename = "made"\n content = "a"\n}',
      "main.tftest.hcl": `mock_provider "local" {}
        run "a" {
          assert {
            condition     = !fileexists("\${path.root}/made")
            error_message = "The real provider was used."
          }
        }`,
    });
    await folder.stock("terraform", "init");
    expect((await folder.stock("terraform", "test")).stderr).toContain("The real provider was used.");
    await folder.ok("test");
  });
});
