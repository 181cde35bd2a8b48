import { expect } from "vitest";
import { type Environment, type Project, project } from "../rig/project.ts";
import { tool } from "../rig/tools.ts";

export const PATIENTLY = { timeout: 120_000, interval: 25 };

export const backendBlock = (type: string, settings = "") => `terraform {\n backend "${type}" {\n${settings}\n}\n}\n`;

/** Its creation does not end while a file "hold-NAME" exists. */
export const heldResource = (name: string) => `
  resource "terraform_data" "${name}" {
    provisioner "local-exec" {
      command = "touch started-${name}; while [ -e hold-${name} ]; do sleep 0.05; done"
    }
  }`;

export async function folderFor(backend: string, env: Environment = {}, resources = heldResource("a")) {
  const folder = await project({ "backend.tf": backend, "main.tf": resources });
  Object.assign(folder.env, env);
  return folder;
}

export async function listed(folder: Project) {
  return (await folder.ok("state list")).stdout.split("\n").filter(Boolean);
}

export async function stockOk(folder: Project, line: string, name: "tofu" | "terraform" = "tofu") {
  const result = await folder.stock(name, line);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

function startApply(folder: Project, who: "stemform" | "tofu", name: string) {
  const args = ["apply", "-auto-approve", "-no-color", "-lock-timeout=120s", `-target=terraform_data.${name}`];
  return who === "stemform" ? folder.spawn(args) : folder.start(tool("tofu") ?? "tofu", args);
}

/** Starts an apply, and resolves once it is inside the provisioner of `name`, holding the lock. */
export async function hold(folder: Project, who: "stemform" | "tofu", name: string) {
  folder.write({ [`hold-${name}`]: "" });
  const running = startApply(folder, who, name);
  const ended = running.result.then(({ stderr }) => stderr);
  const started = expect.poll(() => folder.exists(`started-${name}`), PATIENTLY).toBe(true);
  expect(await Promise.race([ended, started.then(() => undefined)])).toBeUndefined();
  const release = () => {
    folder.write({ [`hold-${name}`]: null });
    return running.result;
  };
  return {
    release,
    kill() {
      running.kill("SIGKILL");
      return release();
    },
  };
}

/**
 * In a folder that only Stemform has initialised, each tool in turn holds the lock while the other is refused and
 * then waits. Resolves to the result of OpenTofu's waiting apply.
 */
export async function takeTurns(backend: string, env: Environment = {}) {
  const folder = await folderFor(backend, env, ["a", "b", "c", "d"].map(heldResource).join("\n"));
  await folder.ok("init");

  const ours = await hold(folder, "stemform", "a");
  expect((await folder.stock("tofu", "plan -no-color")).stderr).toContain("Error acquiring the state lock");
  expect(await listed(folder)).toEqual(["terraform_data.a"]);
  const theirWait = startApply(folder, "tofu", "b");
  await theirWait.waitFor("Acquiring state lock");
  expect((await ours.release()).code).toBe(0);
  const waited = await theirWait.result;
  // A waiter that gives up must have done nothing.
  expect(folder.exists("started-b")).toBe(waited.code === 0);

  const theirs = await hold(folder, "tofu", "c");
  expect((await folder.run("plan")).stderr).toContain("Error acquiring the state lock");
  const ourWait = startApply(folder, "stemform", "d");
  await ourWait.waitFor(/lock/);
  expect((await theirs.release()).code).toBe(0);
  expect((await ourWait.result).code).toBe(0);

  const names = (waited.code === 0 ? ["a", "b", "c", "d"] : ["a", "c", "d"]).map((name) => `terraform_data.${name}`);
  expect(await listed(folder)).toEqual(names);
  await stockOk(folder, `plan -detailed-exitcode ${names.map((name) => `-target=${name}`).join(" ")}`);
  return waited;
}

/** Each tool sees the workspaces that the other makes. */
export async function shareWorkspaces(backend: string, env: Environment = {}) {
  const folder = await folderFor(backend, env);
  await stockOk(folder, "init");
  await stockOk(folder, "workspace new theirs");
  await folder.apply();
  await stockOk(folder, "plan -detailed-exitcode");
  await folder.ok("workspace new ours");
  expect((await folder.ok("workspace list")).stdout).toBe(await stockOk(folder, "workspace list"));
  await folder.ok("workspace delete -force theirs");
  expect(await stockOk(folder, "workspace list")).toBe("  default\n* ours\n\n");
}
