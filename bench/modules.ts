// A whole project on a CI runner: the AWS stack, or the folder that --project names.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { basename } from "node:path";
import { startMoto } from "../test/rig/moto.ts";
import { STACK, STACK_SIZE } from "./aws-stack.ts";
import type { Measurement } from "./measure.ts";
import { Project } from "./project.ts";
import { everyEngine } from "./stock.ts";
import type { Workload } from "./workload.ts";

/** What an earlier use of the folder has left is no part of the project. */
const isSource = (path: string): boolean => !/^\.terraform|\.tfstate/.test(basename(path));

function both(first: Measurement, second: Measurement): Measurement {
  return {
    seconds: first.seconds + second.seconds,
    cpuSeconds: first.cpuSeconds && second.cpuSeconds && first.cpuSeconds + second.cpuSeconds,
    megabytes: first.megabytes && second.megabytes && Math.max(first.megabytes, second.megabytes),
    output: second.output,
  };
}

function planning(folder: string | undefined, cache: "empty" | "kept"): Workload["contenders"] {
  return async (atEnd) => {
    const moto = await startMoto();
    atEnd(moto.stop);
    // For a given folder, the first plan says what all the others must find.
    let wanted = folder === undefined ? `Plan: ${STACK_SIZE} to add` : undefined;
    return everyEngine(async (engine) => {
      const project = new Project(folder === undefined ? STACK : {}, moto.env);
      if (folder !== undefined) cpSync(folder, project.dir, { recursive: true, filter: isSource });
      await project.init(engine);
      let build = 0;
      const plan = async (): Promise<Measurement> => {
        build++;
        project.setEnvironment({ BUILD_NUMBER: `${build}`, TF_VAR_build: `${build}` });
        const run = await project.run(engine, "plan");
        const [found] = /Plan: \d+ to add/.exec(run.output) ?? assert.fail("The plan adds nothing.");
        wanted ??= found;
        assert.equal(found, wanted);
        return run;
      };
      // The peers keep nothing between plans.
      if (cache === "kept" && engine === "stemform") await plan();
      return async () => {
        if (cache === "kept") return plan();
        project.remove(".cache", ".terraform");
        return both(await project.runInit(engine), await plan());
      };
    });
  };
}

export function moduleWorkloads(folder: string | undefined): Workload[] {
  const what = folder === undefined ? `${STACK_SIZE} AWS resources in modules` : basename(folder);
  const needs = ["plugins", "moto_server"];
  return [
    {
      name: "modules-first",
      title: `${what}: \`init\` and plan, with no cache`,
      needs,
      target: 2.5,
      contenders: planning(folder, "empty"),
    },
    {
      name: "modules-again",
      title: `${what}: plan, with a kept cache and a new build number`,
      needs,
      target: 6,
      contenders: planning(folder, "kept"),
    },
  ];
}
