import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { type Files, Project, variableFlags } from "../rig/project.ts";
import { type HostOptions, type Hosts, startHosts } from "../rig/sshd.ts";

const VERDICTS = /^ {2}# (\S*provisioner\.\S+)(?: \(deposed object \w+\))? (.+?)(?: on \S+)?(?: \(moved from .*)?$/gm;

/** A project whose commands tell what they did by appending to the file `$LOG`, which is also `local.log`. */
export class Site extends Project {
  constructor(main: string, files: Files = {}) {
    super();
    // The developer's own agent and SSH settings must not stand in for credentials that a test has taken away.
    Object.assign(this.env, { LOG: this.path("log"), HOME: this.dir, SSH_AUTH_SOCK: undefined });
    this.write({ "main.tf": main, "log.tf": `locals { log = "${this.path("log")}" }`, ...files });
  }

  /** The lines logged since the last call. */
  logged() {
    const lines = this.exists("log") ? this.read("log").split("\n").slice(0, -1) : [];
    this.write({ log: null });
    return lines;
  }

  edit(from: string | RegExp, to: string, file = "main.tf") {
    const text = this.read(file);
    const edited = text.replace(from, () => to);
    if (edited === text) throw new Error(`${file} has no ${from}`);
    this.write({ [file]: edited });
  }

  /** `runs` is what the plan says of each run, such as "will run again". */
  async plan(variables: Record<string, unknown> = {}, ...flags: string[]) {
    const { code, stdout, stderr } = await this.run([
      "plan",
      "-detailed-exitcode",
      ...variableFlags(variables),
      ...flags,
    ]);
    if (code !== 0 && code !== 2) throw new Error(`stemform plan exited with ${code}:\n${stdout}${stderr}`);
    const runs = Object.fromEntries([...stdout.matchAll(VERDICTS)].map((match) => [match[1], match[2]]));
    return { empty: code === 0, text: stdout + stderr, runs };
  }

  async addresses() {
    return (await this.ok("state list")).stdout.split("\n").slice(0, -1);
  }

  /** The stored instances of the resources with this name. */
  stored(name: string) {
    return this.state().resources.find((resource) => resource.name === name)?.instances ?? [];
  }
}

/** A site after its first apply, with nothing in its log. */
export async function applied(main: string, variables = {}, files: Files = {}) {
  const site = new Site(main, files);
  await site.apply(variables);
  site.logged();
  return site;
}

/** A shell command that returns once the file exists, and fails if that takes over a minute. */
export function awaitFile(path: string) {
  return `n=0; until [ -e ${path} ]; do n=$((n+1)); [ $n -lt 600 ] || exit 9; sleep 0.1; done`;
}

export function login(hosts: Hosts, port = hosts.hosts[0].port) {
  return `port = ${port}\nuser = "${hosts.user}"\nprivate_key = file("${hosts.privateKeyPath}")\nagent = false`;
}

/** A resource whose instances are these hosts. Each one's `output` is its address. */
export function machines(hosts: Hosts, name: string, more = "count = 2", index = "count.index") {
  return `
    resource "terraform_data" "${name}" {
      input = ${JSON.stringify(hosts.hosts.map(({ address }) => address))}[${index}]
      ${more}
      connection {
        host = self.output
        ${login(hosts)}
      }
    }`;
}

/** Hosts for all the tests of the enclosing suite, which must keep to file names of their own. */
export function sharedHosts(count: number, options?: HostOptions) {
  const hosts = {} as Hosts;
  beforeAll(async () => void Object.assign(hosts, await startHosts(count, options)));
  afterAll(() => hosts.stop?.());
  return hosts;
}

export function pathOn(hosts: Hosts, index: number, name: string) {
  return join(hosts.hosts[index].home, name);
}

export function readOn(hosts: Hosts, index: number, name: string) {
  const path = pathOn(hosts, index, name);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}
