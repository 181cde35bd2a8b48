import type { TestContext } from "vitest";
import { type Files, project, variableFlags } from "../rig/project.ts";
import { type HostOptions, startHosts } from "../rig/sshd.ts";

/** A folder whose commands note what they do in the file "log". */
export async function logged(files: Files) {
  const folder = await project(files);
  /** The lines logged since the last call. */
  const drain = () => {
    const lines = folder.exists("log") ? folder.read("log").split("\n").filter(Boolean) : [];
    folder.write({ log: null });
    return lines;
  };
  /** Saves a plan, and gives it as text and as JSON. `apply` carries out that very plan. */
  const plan = async (variables: Record<string, unknown> = {}, ...flags: string[]) => {
    const { stdout, stderr } = await folder.ok(["plan", "-out=saved.plan", ...variableFlags(variables), ...flags]);
    const json = JSON.parse((await folder.ok("show -json saved.plan")).stdout);
    return {
      text: stdout + stderr,
      json,
      /** The entries of `run_changes` that do something. */
      runs: (json.run_changes ?? []).filter(({ action }) => action !== "no-op"),
      apply: () => folder.apply({}, "saved.plan"),
    };
  };
  /** A first apply, whose lines are dropped. */
  const settle = async (variables: Record<string, unknown> = {}) => {
    await folder.apply(variables);
    drain();
  };
  return Object.assign(folder, { drain, plan, settle });
}

/** The inside of a connection block, for the host that the expression names. */
export const login = (name: string) => `
  host        = var.address[${name}]
  port        = var.ssh.port
  user        = var.ssh.user
  private_key = file(var.ssh.key)
  timeout     = var.ssh.timeout`;

/**
 * Like `logged`, with an SSH server for each name. There, `note WORD` logs the word and the name of the host on which
 * it really executed.
 */
export async function overSsh({ onTestFinished }: TestContext, names: string[], files: Files, options?: HostOptions) {
  const folder = await logged({ ...files, "ssh.tf": 'variable "address" {}\nvariable "ssh" { type = any }\n' });
  const servers = await startHosts(names.length, {
    ...options,
    environment: { PATH: `${folder.path("bin")}:/usr/bin:/bin` },
  });
  onTestFinished(() => servers.stop());
  const hosts = Object.fromEntries(names.map((name, index) => [name, servers.hosts[index]]));
  const ssh = { port: servers.hosts[0].port, user: servers.user, key: servers.privateKeyPath, timeout: "60s" };
  const cases = names.map((name) => `${hosts[name].home}) name=${name} ;;`);
  folder.write({
    "bin/note": `#!/bin/sh\ncase $HOME in ${cases.join(" ")} esac\necho "$1 $name" >> ${folder.path("log")}\n`,
    "ssh.auto.tfvars.json": JSON.stringify({
      address: Object.fromEntries(names.map((name) => [name, hosts[name].address])),
      ssh,
    }),
  });
  /** A value for the variable "ssh" that soon gives up on a host. */
  const impatient = { ...ssh, timeout: "1s" };
  return Object.assign(folder, { hosts, impatient });
}

/** Follows a log of "start NAME" and "stop NAME": who is up at its end, and how many that stay were down at once. */
export function replay(log: string[], before: string[], after: string[]) {
  const up = new Set(before);
  const staying = before.filter((name) => after.includes(name));
  let mostDown = 0;
  for (const [word, name] of log.map((line) => line.split(" "))) {
    if (word === "start") up.add(name);
    if (word === "stop") up.delete(name);
    mostDown = Math.max(mostDown, staying.filter((each) => !up.has(each)).length);
  }
  return { up: [...up].sort(), mostDown };
}
