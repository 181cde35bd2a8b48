import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type DelayedLink, delayedLink } from "../test/rig/delayed-link.ts";
import { type Hosts, startHosts } from "../test/rig/sshd.ts";
import { tool } from "../test/rig/tools.ts";
import { type Engine, type Files, Project } from "./project.ts";
import { ansibleFiles, bareFiles, namedFiles, RESULT, stockFiles } from "./ssh-work.ts";
import { everyEngine } from "./stock.ts";
import type { Contender, Trial, Workload } from "./workload.ts";

const NAMED = "named provisioners";
const ROUND_TRIP_MS = 50;

function checkedOn({ hosts }: Hosts, trial: Trial): Trial {
  return async () => {
    const files = hosts.flatMap(({ home }) =>
      Object.entries(RESULT).map(([name, text]) => ({ path: join(home, name), text })),
    );
    for (const { path } of files) rmSync(path, { force: true });
    const run = await trial();
    for (const { path, text } of files) assert.equal(readFileSync(path, "utf8"), text, `${path} is wrong`);
    return run;
  };
}

async function applying(engine: Engine, hosts: Hosts, files: Files): Promise<Trial> {
  const project = await new Project(files).init(engine);
  return checkedOn(hosts, () => {
    project.forgetState();
    return project.run(engine, "apply", "-auto-approve", "-parallelism=48");
  });
}

function named(hosts: Hosts): Contender {
  return {
    tool: "stemform",
    variant: NAMED,
    prepare: () => applying("stemform", hosts, namedFiles(hosts)),
  };
}

async function ansible(hosts: Hosts): Promise<Trial> {
  const project = new Project(ansibleFiles(hosts));
  return checkedOn(hosts, async () => {
    const run = await project.exec(tool("ansible-playbook") ?? "ansible-playbook", "play.yml");
    // Its connections outlive it, and would spare the next run its logins.
    for (const host of hosts.hosts) host.drop();
    return run;
  });
}

async function bare(hosts: Hosts): Promise<Trial> {
  const project = new Project(bareFiles(hosts));
  return checkedOn(hosts, () => project.exec("sh", "all.sh"));
}

function allContenders(hosts: Hosts): Contender[] {
  return [
    ...everyEngine((engine) => applying(engine, hosts, stockFiles(hosts))),
    named(hosts),
    { tool: "ssh", prepare: () => bare(hosts) },
    { tool: "ansible", prepare: () => ansible(hosts) },
  ];
}

function countingRoundTrips(links: readonly DelayedLink[], contender: Contender): Contender {
  const take = (): number => Math.max(...links.map((link) => link.takeRoundTrips()));
  return {
    ...contender,
    async prepare() {
      const trial = await contender.prepare();
      return async () => {
        // The last messages of the run before this one are still under way.
        await sleep(4 * ROUND_TRIP_MS);
        take();
        return { ...(await trial()), roundTrips: take() };
      };
    },
  };
}

export const SSH_WORKLOADS: Workload[] = [
  {
    name: "ssh",
    title: "48 SSH hosts, 2 uploads and 3 commands each",
    needs: ["sshd"],
    target: 3,
    variantTargets: { [NAMED]: 2.5 },
    async contenders(atEnd) {
      const hosts = await startHosts(48);
      atEnd(hosts.stop);
      return allContenders(hosts);
    },
  },
  {
    name: "ssh-500",
    title: "The same on 500 hosts",
    needs: ["sshd"],
    async contenders(atEnd) {
      const hosts = await startHosts(500);
      atEnd(hosts.stop);
      return [{ tool: "stemform", prepare: () => applying("stemform", hosts, stockFiles(hosts)) }, named(hosts)];
    },
  },
  {
    name: "ssh-delay",
    title: `The same on 4 hosts, with a round trip of ${ROUND_TRIP_MS} ms`,
    needs: ["sshd"],
    async contenders(atEnd) {
      // So few that the processor does not decide.
      const near = await startHosts(4);
      atEnd(near.stop);
      const links: DelayedLink[] = [];
      for (const host of near.hosts) {
        const link = await delayedLink(host, ROUND_TRIP_MS, links[0]?.port);
        atEnd(link.stop);
        links.push(link);
      }
      const far = { ...near, hosts: near.hosts.map((host) => ({ ...host, port: links[0]?.port ?? 0 })) };
      return allContenders(far).map((contender) => countingRoundTrips(links, contender));
    },
  },
];
