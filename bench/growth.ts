import assert from "node:assert/strict";
import { SHAPES } from "../test/scale/shapes.ts";
import { type Files, Project } from "./project.ts";
import type { Trial, Workload } from "./workload.ts";

async function applying(files: Files, size: number): Promise<Trial> {
  const project = await new Project(files).init("stemform");
  return async () => {
    project.forgetState();
    project.remove("ran");
    const run = await project.run("stemform", "apply", "-auto-approve");
    assert.equal(project.distinctIds(), size);
    if (files["main.tf"]?.includes("local-exec")) assert.equal(new Set(project.read("ran").split(/\s/)).size, size + 1);
    return run;
  };
}

async function destroying(files: Files, size: number): Promise<Trial> {
  const origin = new Project(files);
  await origin.run("stemform", "apply", "-auto-approve");
  return async () => {
    const project = new Project({ ...files, "terraform.tfstate": origin.read("terraform.tfstate") });
    const run = await project.run("stemform", "destroy", "-auto-approve");
    assert.match(run.output, new RegExp(`\\b${size} destroyed`));
    assert.equal(project.instances().length, 0);
    return run;
  };
}

function growing(title: string, shape: (size: number) => Files, prepare: typeof applying): Workload {
  return {
    name: `growth-${/^[a-z]+/.exec(title)}`,
    title,
    contenders: async () =>
      [1000, 10_000].map((size) => ({
        tool: "stemform",
        variant: size.toLocaleString("en"),
        prepare: () => prepare(shape(size), size),
      })),
  };
}

const joined = SHAPES["for_each join"];
assert(joined);

export const GROWTH_WORKLOADS: Workload[] = [
  ...Object.entries(SHAPES).map(([title, shape]) => growing(title, shape, applying)),
  growing("destroy of the join", joined, destroying),
];
