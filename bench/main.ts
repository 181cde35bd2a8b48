import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join, normalize, resolve } from "node:path";
import { parseArgs } from "node:util";
import { enablingCommand } from "../scripts/tools.mjs";
import { tool } from "../test/rig/tools.ts";
import { GROWTH_WORKLOADS } from "./growth.ts";
import { type GivenProject, moduleWorkloads } from "./modules.ts";
import { ENGINES, programOf } from "./project.ts";
import { SSH_WORKLOADS } from "./ssh.ts";
import { STOCK_WORKLOADS } from "./stock.ts";
import { comparisonTable, describeRun, growthTable, type Result, referenceTable } from "./tables.ts";
import { UPLOAD_WORKLOADS } from "./uploads.ts";
import { type Limits, runWorkload, type Workload } from "./workload.ts";

const WORKLOADS = [
  ...moduleWorkloads(undefined),
  ...STOCK_WORKLOADS,
  ...SSH_WORKLOADS,
  ...UPLOAD_WORKLOADS,
  ...GROWTH_WORKLOADS,
];
/** Each contender, and its name in scripts/tools.mjs if it must be installed. */
const TOOLS: Record<string, string | undefined> = {
  stemform: undefined,
  terraform: "terraform",
  tofu: "tofu",
  ssh: undefined,
  ansible: "ansible-playbook",
};

const USAGE = `Usage: npm run bench -- [--only=A,B | --project=DIR] [--tools=A,B] [--rounds=3] [--budget=15]
  --only    Workloads; "modules", "aws", "upload" and "growth" choose their groups: ${WORKLOADS.map(({ name }) => name).join(", ")}
  --project Plan a copy of this folder instead, with no state, and with moto for AWS.
            DIR//SUBDIR copies DIR and plans SUBDIR, for a root module that calls modules above itself
  --tools   ${Object.keys(TOOLS).join(", ")}
  --rounds  Runs of each workload under each tool
  --budget  Seconds after which a tool gets no further run of a workload`;

function refuse(problem: string): never {
  console.error(`${problem}\n${USAGE}`);
  process.exit(2);
}

function available(what: string, program: string | undefined): boolean {
  if (program === undefined || tool(program)) return true;
  console.error(`Skipping ${what}, which needs ${program}: ${enablingCommand(program)}`);
  return false;
}

function workloadsNamed(word: string): Workload[] {
  const exact = WORKLOADS.filter(({ name }) => name === word);
  const found = exact.length > 0 ? exact : WORKLOADS.filter(({ name }) => name.startsWith(`${word}-`));
  return found.length > 0 ? found : refuse(`There is no workload "${word}".`);
}

function projectAt(text: string): GivenProject {
  const [path = "", root = ""] = text.split("//");
  // npm runs a script in the package's folder, and says where it was called.
  const folder = resolve(process.env.INIT_CWD ?? "", path);
  if (!existsSync(join(folder, root))) refuse(`There is no folder ${join(folder, root)}.`);
  if (normalize(root).startsWith("..")) refuse(`The root module must be inside ${folder}.`);
  return { folder, root };
}

function readOptions(): Limits & { workloads: Workload[] } {
  const text = { type: "string" } as const;
  let given: { only?: string; project?: string; tools?: string; rounds?: string; budget?: string };
  try {
    given = parseArgs({ options: { only: text, project: text, tools: text, rounds: text, budget: text } }).values;
  } catch (error) {
    refuse((error as Error).message);
  }
  const [rounds, budget] = [Number(given.rounds ?? 3), Number(given.budget ?? 15)];
  if (!(rounds >= 1 && budget > 0)) refuse("--rounds and --budget take positive numbers.");
  const tools = given.tools?.split(",") ?? Object.keys(TOOLS);
  for (const name of tools) if (!Object.hasOwn(TOOLS, name)) refuse(`There is no tool "${name}".`);
  const project = given.project ? projectAt(given.project) : undefined;
  if (project && given.only) refuse("Give --only or --project, not both.");
  const workloads = project ? moduleWorkloads(project) : (given.only?.split(",").flatMap(workloadsNamed) ?? WORKLOADS);
  return {
    rounds,
    budget,
    tools: tools.filter((name) => available(name, TOOLS[name])),
    workloads: workloads.filter(({ name, needs = [] }) => needs.every((program) => available(name, program))),
  };
}

function describeMachine(tools: string[]): string {
  const peers = ENGINES.filter((engine) => engine !== "stemform" && tools.includes(engine)).map((engine) => {
    const env = { CHECKPOINT_DISABLE: "1" };
    return execFileSync(programOf(engine)[0] ?? engine, ["version"], { encoding: "utf8", env }).split("\n")[0];
  });
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model}), ${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
  const software = [`${type()} ${arch()}`, `Node ${process.version}`, ...peers].join(", ");
  return `${hardware}, ${software}. Load at the start: ${loadavg()[0]?.toFixed(1)}.`;
}

const { workloads, ...limits } = readOptions();
const machine = describeMachine(limits.tools);
const results: Result[] = [];
let interrupted = false;
// The signal ends the running command too. That fails its workload, which stops its servers.
process.on("SIGINT", () => {
  interrupted = true;
});

for (const workload of workloads) {
  if (interrupted) break;
  try {
    const series = await runWorkload(workload, limits, ({ tool, variant }, run) => {
      console.error(`${workload.name}: ${tool}${variant ? ` (${variant})` : ""}: ${describeRun(run)}`);
      if (interrupted) throw new Error("interrupted");
    });
    if (series.length > 0) results.push({ workload, series });
  } catch (error) {
    console.error(`${workload.name} FAILED: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}

const growth = results.filter(({ workload }) => GROWTH_WORKLOADS.includes(workload));
const compared = results.filter((result) => !growth.includes(result));
console.log(`\n${machine}\nEach cell has the median time, the peak memory and the number of runs.\n`);
process.stdout.write(comparisonTable(compared) + referenceTable(compared) + growthTable(growth));
