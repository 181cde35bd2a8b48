import assert from "node:assert/strict";
import { type Hosts, startHosts } from "../test/rig/sshd.ts";
import { hostVariables, SCENARIOS, type Scenario } from "../test/scale/scenarios.ts";
import { SHAPES } from "../test/scale/shapes.ts";
import { type Files, Project } from "./project.ts";
import type { Contender, Trial, Workload } from "./workload.ts";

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

function atTwoSizes(small: number, prepare: (size: number) => Promise<Trial>): Contender[] {
  return [small, 10 * small].map((size) => ({
    tool: "stemform",
    variant: size.toLocaleString("en"),
    prepare: () => prepare(size),
  }));
}

function growing(title: string, shape: (size: number) => Files, prepare: typeof applying): Workload {
  return {
    name: `growth-${/^[a-z]+/.exec(title)}`,
    title,
    contenders: async () => atTwoSizes(1000, (size) => prepare(shape(size), size)),
  };
}

async function playing(scenario: Scenario, size: number, hosts: Hosts | undefined): Promise<Trial> {
  const files: Files = { ...scenario.files(size), ...(hosts && hostVariables(hosts, size)) };
  if (scenario.earlier) {
    const origin = await new Project({ ...files, ...scenario.earlier(size) }).init("stemform");
    await origin.run("stemform", "apply", "-auto-approve");
    files["terraform.tfstate"] = origin.read("terraform.tfstate");
  }
  return async () => {
    const project = await new Project(files).init("stemform");
    const run = await project.run("stemform", ...scenario.command.split(" "));
    const [text, times] = scenario.prints(size);
    assert.equal(run.output.split(text).length - 1, times, `"${text}" in:\n${run.output.slice(-2000)}`);
    const stateBytes = Math.max(files["terraform.tfstate"]?.length ?? 0, project.read("terraform.tfstate").length);
    project.forgetState();
    return scenario.isChain ? { ...run, stateBytes } : run;
  };
}

function growingScenario(name: keyof typeof SCENARIOS, small: number): Workload {
  const scenario: Scenario = SCENARIOS[name];
  return {
    name: `growth-${name}`,
    title: scenario.title,
    needs: scenario.overSsh ? ["sshd"] : [],
    async contenders(atEnd) {
      const hosts = scenario.overSsh ? await startHosts(10 * small) : undefined;
      if (hosts) atEnd(hosts.stop);
      return atTwoSizes(small, (size) => playing(scenario, size, hosts));
    },
  };
}

const joined = SHAPES["for_each join"];
assert(joined);

export const GROWTH_WORKLOADS: Workload[] = [
  ...Object.entries(SHAPES).map(([title, shape]) => growing(title, shape, applying)),
  growing("destroy of the join", joined, destroying),
  growingScenario("moved", 600),
  growingScenario("removed", 600),
  growingScenario("runs", 50),
  growingScenario("chain", 200),
  growingScenario("batch", 100),
  growingScenario("hooks", 100),
  growingScenario("expect", 50),
];
