import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Hosts, startHosts } from "../test/rig/sshd.ts";
import { tool } from "../test/rig/tools.ts";
import { type Engine, type Files, Project } from "./project.ts";
import { ansibleFiles, bareFiles, namedFiles, RESULT, stockFiles } from "./ssh-work.ts";
import { everyEngine } from "./stock.ts";
import type { Contender, Trial, Workload } from "./workload.ts";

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
    variant: "named provisioners",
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

export const SSH_WORKLOADS: Workload[] = [
  {
    name: "ssh",
    title: "48 SSH hosts, 2 uploads and 3 commands each",
    needs: ["sshd"],
    target: 3,
    async contenders(atEnd) {
      const hosts = await startHosts(48);
      atEnd(hosts.stop);
      return [
        ...everyEngine((engine) => applying(engine, hosts, stockFiles(hosts))),
        named(hosts),
        { tool: "ssh", prepare: () => bare(hosts) },
        { tool: "ansible", prepare: () => ansible(hosts) },
      ];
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
];
