import { expect, test } from "vitest";
import { Project } from "../../rig/project.ts";
import { needs, tool } from "../../rig/tools.ts";
import { differential, main } from "../harness.ts";

const moved = (from, to) => `\nmoved {\n  from = ${from}\n  to = ${to}\n}`;
const read = (extra = "") => `data "local_file" "note" {\n  filename = "note.txt"\n  ${extra}\n}`;
const managed = (extra = "") =>
  `resource "local_file" "note" {\n  filename = "note.txt"\n  content = "hello"\n  ${extra}\n}`;
const template = (kind, extra = "") => `\n${kind} "template_file" "text" {\n  template = "hello"\n  ${extra}\n}`;
const TAKE_OVER = moved("data.template_file.text", "template_file.text");
const ADOPT = moved("data.local_file.note", "local_file.note");
const RELEASE = moved("local_file.note", "data.local_file.note");
const READING = { files: { ...main(read()), "note.txt": "hello" } };
const MANAGING = { files: main(managed()) };
const KEPT = '\noutput "kept" { value = file("note.txt") }';

differential("moves between a data source and a resource", {
  "a resource takes over what a data source read": [
    { files: main(template("data")) },
    { files: main(template("resource") + TAKE_OVER), says: ["data.template_file.text has moved", "0 to add"] },
    { swap: true, empty: true },
  ],
  "it is replaced if its arguments do not fit": [
    { files: main(template("data")) },
    { files: main(template("resource").replace("hello", "other") + TAKE_OVER), says: ["1 to add"] },
  ],
  "a resource that becomes a data source is not destroyed": [
    MANAGING,
    { files: main(read() + RELEASE), mode: "direct" },
    { files: main(read() + RELEASE + KEPT), swap: true },
  ],
  "a saved plan does the same": [MANAGING, { files: main(read() + RELEASE + KEPT) }],
  "nor is it destroyed by a destroy": [
    MANAGING,
    { files: main(read() + RELEASE), flags: ["-destroy"], mode: "direct", says: ["0 destroyed"] },
    { files: main(KEPT) },
  ],
  "a refresh makes the move too": [
    MANAGING,
    { files: main(read() + RELEASE), flags: ["-refresh-only"], mode: "direct" },
  ],
  "a plan that leaves the move out is refused": [
    MANAGING,
    {
      files: main(`${read()}${RELEASE}\nresource "terraform_data" "other" {}`),
      flags: ["-target=terraform_data.other"],
      fails: "plan",
    },
  ],
  "the data source need not be declared": [MANAGING, { files: main(RELEASE + KEPT) }],
  "a read that has to wait": [
    MANAGING,
    { files: main(`${read("depends_on = [terraform_data.first]")}${RELEASE}\nresource "terraform_data" "first" {}`) },
  ],
  "one instance moves": [
    { files: main(template("data", "count = 2")) },
    {
      files: main(
        template("data", "count = 1") +
          template("resource") +
          moved("data.template_file.text[1]", "template_file.text"),
      ),
      says: ["data.template_file.text[1] has moved"],
    },
  ],
  "with nothing stored, nothing moves": [{ files: main(managed() + ADOPT) }],
  "the origin may not stay declared": [READING, { files: main(`${read()}\n${managed()}${ADOPT}`), fails: "plan" }],
  "another type needs its provider's consent": [
    READING,
    {
      files: main(`resource "null_resource" "note" {}${moved("data.local_file.note", "null_resource.note")}`),
      fails: "plan",
    },
  ],
});

needs("plugins")("a resource that becomes a data source", () => {
  const managing = async (extra = "") => {
    const project = new Project();
    project.write(main(managed() + extra));
    await project.ok(["init", `-plugin-dir=${tool("plugins")}`]);
    await project.apply();
    return project;
  };

  test("gets a warning, since the plan shows no action", async () => {
    const project = await managing();
    project.write(main(read() + RELEASE));
    const { stdout, stderr } = await project.ok("plan");
    expect(stdout + stderr).toContain("local_file.note becomes data.local_file.note");
  });

  const run = (object) => `
    provisioner "local-exec" "step" {
      resource = ${object}
      command  = "echo do >> log"
      destroy { command = "echo undo >> log" }
    }`;

  test("has its runs forgotten, not undone", async () => {
    const project = await managing(run("local_file.note"));
    project.write(main(read() + RELEASE));
    await project.apply();
    expect(project.read("log")).toBe("do\n");
    expect((await project.ok("state list")).stdout).toBe("data.local_file.note\n");
  });

  test("keeps a run that follows it", async () => {
    const project = await managing(run("local_file.note"));
    project.write(main(read() + RELEASE + run("data.local_file.note")));
    await project.apply();
    expect(project.read("log")).toBe("do\n");
    expect((await project.ok("state list")).stdout).toContain("provisioner.step");
  });

  test("cannot take a deposed object with it", async () => {
    const project = await managing();
    const state = JSON.parse(project.read("terraform.tfstate"));
    const { instances } = state.resources[0];
    instances.push({ ...instances[0], deposed: "0000abcd" });
    const text = JSON.stringify(state);
    project.write({ ...main(read() + RELEASE), "terraform.tfstate": text });
    const { stdout, stderr } = await project.tryApply();
    expect(stdout + stderr).toContain("Deposed object cannot move");
    expect(project.read("terraform.tfstate")).toBe(text);
  });
});
