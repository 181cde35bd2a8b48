import assert from "node:assert/strict";
import { startMoto } from "../test/rig/moto.ts";
import { ENGINES, type Engine, Project } from "./project.ts";
import type { Contender, Trial, Workload } from "./workload.ts";

const PAIRS = `
resource "terraform_data" "a" {
  count = 500
  input = count.index
}
resource "terraform_data" "b" {
  count            = 500
  triggers_replace = terraform_data.a[count.index].id
}`;

const RANDOM = `
resource "random_id" "a" {
  count       = 1000
  byte_length = 8
}`;

const VPCS = `
provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}
resource "aws_vpc" "a" {
  count      = 20
  cidr_block = "10.\${count.index}.0.0/16"
}`;

export function everyEngine(prepare: (engine: Engine) => Promise<Trial>): Contender[] {
  return ENGINES.map((tool) => ({ tool, prepare: () => prepare(tool) }));
}

function applying(text: string, check: (project: Project) => void): Workload["contenders"] {
  return async () =>
    everyEngine(async (engine) => {
      const project = await new Project({ "main.tf": text }).init(engine);
      return async () => {
        project.forgetState();
        const run = await project.run(engine, "apply", "-auto-approve");
        check(project);
        return run;
      };
    });
}

function planningVpcs(cache: "empty" | "warm"): Workload["contenders"] {
  return async (atEnd) => {
    const moto = await startMoto();
    atEnd(moto.stop);
    return everyEngine(async (engine) => {
      const project = await new Project({ "main.tf": VPCS }, moto.env).init(engine);
      // The peers keep nothing between plans.
      if (cache === "warm" && engine === "stemform") await project.run(engine, "plan");
      return async () => {
        if (cache === "empty") project.remove(".cache");
        const run = await project.run(engine, "plan");
        assert.match(run.output, /Plan: 20 to add, 0 to change, 0 to destroy/);
        // The provider supplies this default.
        assert.equal(run.output.match(/instance_tenancy += "default"/g)?.length, 20);
        return run;
      };
    });
  };
}

export const STOCK_WORKLOADS: Workload[] = [
  {
    name: "apply",
    title: "Apply 500 `terraform_data` and 500 triggered by them",
    target: 40,
    contenders: applying(PAIRS, (project) => {
      assert.equal(project.distinctIds(), 1000);
      assert.deepEqual(
        project.instances("b").map((attributes) => attributes.triggers_replace),
        project.instances("a").map((attributes) => ({ value: attributes.id, type: "string" })),
      );
    }),
  },
  {
    name: "replan",
    title: "Plan that with no changes",
    target: 10,
    async contenders() {
      const origin = new Project({ "main.tf": PAIRS });
      await origin.run("stemform", "apply", "-auto-approve");
      const files = { "main.tf": PAIRS, "terraform.tfstate": origin.read("terraform.tfstate") };
      return everyEngine(async (engine) => {
        const project = await new Project(files).init(engine);
        return async () => {
          const run = await project.run(engine, "plan", "-detailed-exitcode");
          assert.match(run.output, /No changes/);
          return run;
        };
      });
    },
  },
  {
    name: "random",
    title: "Apply 1,000 `random_id` through the plugin",
    needs: ["plugins"],
    target: 3,
    contenders: applying(RANDOM, (project) => assert.equal(project.distinctIds(), 1000)),
  },
  {
    name: "aws-first",
    title: "Plan 20 `aws_vpc` with no cache",
    needs: ["plugins", "moto_server"],
    target: 2.5,
    contenders: planningVpcs("empty"),
  },
  {
    name: "aws-again",
    title: "The same plan again",
    needs: ["plugins", "moto_server"],
    target: 10,
    contenders: planningVpcs("warm"),
  },
  {
    name: "one",
    title: "Plan one resource",
    target: 1,
    runsPerRound: 7,
    contenders: async () =>
      everyEngine(async (engine) => {
        const project = await new Project({ "main.tf": 'resource "terraform_data" "a" { input = "a" }' }).init(engine);
        return async () => {
          const run = await project.run(engine, "plan");
          assert.match(run.output, /Plan: 1 to add/);
          return run;
        };
      }),
  },
];
