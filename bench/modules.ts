// A whole project on a CI runner: the AWS stack, or the folder that --project names.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { startMoto } from "../test/rig/moto.ts";
import { STACK, STACK_SIZE } from "./aws-stack.ts";
import type { Environment, Measurement } from "./measure.ts";
import { Project } from "./project.ts";
import { everyEngine } from "./stock.ts";
import type { Workload } from "./workload.ts";

/** A folder to copy, and the path from there to the root module, which may call modules beside or above itself. */
export interface GivenProject {
  readonly folder: string;
  readonly root: string;
}

/** What an earlier use of the folder has left is no part of the project. */
const isSource = (path: string): boolean => !/^\.git$|^\.terraform|\.tfstate/.test(basename(path));

/** Keeps the benchmark away from the project's real state. */
const LOCAL_BACKEND = 'terraform {\n  backend "local" {}\n}\n';

function copyOf({ folder, root }: GivenProject, environment: Environment): Project {
  const project = new Project({}, environment, root);
  cpSync(folder, project.dir, { recursive: true, verbatimSymlinks: true, filter: isSource });
  writeFileSync(join(project.dir, root, "zz_bench_override.tf"), LOCAL_BACKEND);
  return project;
}

function both(first: Measurement, second: Measurement): Measurement {
  return {
    seconds: first.seconds + second.seconds,
    cpuSeconds: first.cpuSeconds && second.cpuSeconds && first.cpuSeconds + second.cpuSeconds,
    megabytes: first.megabytes && second.megabytes && Math.max(first.megabytes, second.megabytes),
    output: second.output,
  };
}

function planning(given: GivenProject | undefined, cache: "empty" | "kept"): Workload["contenders"] {
  return async (atEnd) => {
    const moto = await startMoto();
    atEnd(moto.stop);
    // For a given folder, the first plan says what all the others must find.
    let wanted = given ? undefined : `${STACK_SIZE} to add`;
    return everyEngine(async (engine) => {
      const project = given ? copyOf(given, moto.env) : new Project(STACK, moto.env);
      await project.init(engine);
      let build = 0;
      const plan = async (): Promise<Measurement> => {
        build++;
        project.setEnvironment({ BUILD_NUMBER: `${build}`, TF_VAR_build: `${build}` });
        const run = await project.run(engine, "plan");
        const [found] = /\d+ to add(?=, \d+ to change)/.exec(run.output) ?? assert.fail("The plan adds nothing.");
        wanted ??= found;
        assert.equal(found, wanted);
        return run;
      };
      // The peers keep nothing between plans.
      if (cache === "kept" && engine === "stemform") await plan();
      return async () => {
        if (cache === "kept") return plan();
        project.remove(".cache", join(given?.root ?? "", ".terraform"));
        return both(await project.runInit(engine), await plan());
      };
    });
  };
}

export function moduleWorkloads(given: GivenProject | undefined): Workload[] {
  const what = given ? join(basename(given.folder), given.root) : `${STACK_SIZE} AWS resources in modules`;
  const needs = ["plugins", "moto_server"];
  return [
    {
      name: "modules-first",
      title: `${what}: \`init\` and plan, with no cache`,
      needs,
      target: 2.5,
      contenders: planning(given, "empty"),
    },
    {
      name: "modules-again",
      title: `${what}: plan, with a kept cache and a new build number`,
      needs,
      target: 6,
      contenders: planning(given, "kept"),
    },
  ];
}
