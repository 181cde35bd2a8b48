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
  // On gcs and azurerm, OpenTofu does not wait for the lock of a state that has never been written.
  await expect
    .poll(async () => (await folder.stock("tofu", "state list")).stdout, PATIENTLY)
    .toContain("terraform_data.a");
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

/** Local workspaces move in, both tools and terraform_remote_state read them there, and they move out again. */
export async function moveInAndOut(type: string, settings: string, env: Environment = {}) {
  const main =
    'resource "terraform_data" "a" { input = terraform.workspace }\noutput "place" { value = "${terraform_data.a.input}, café" }';
  const folder = await folderFor("", env, main);
  await folder.apply();
  await folder.ok("workspace new staging");
  await folder.apply();
  folder.write({ "backend.tf": backendBlock(type, settings) });
  await folder.ok("init -force-copy");
  expect(folder.exists("terraform.tfstate")).toBe(false);
  await stockOk(folder, "plan -detailed-exitcode");

  const reader = await folderFor(
    "",
    env,
    `data "terraform_remote_state" "other" {
       for_each  = toset(["default", "staging"])
       backend   = "${type}"
       workspace = each.key
       config    = {\n${settings}\n}
     }
     output "places" { value = values(data.terraform_remote_state.other)[*].outputs.place }`,
  );
  await reader.apply();
  expect(await reader.outputs()).toEqual({ places: ["default, café", "staging, café"] });

  folder.write({ "backend.tf": null });
  await folder.ok("init -migrate-state -force-copy");
  expect(folder.state().outputs.place.value).toBe("default, café");
  expect(await folder.outputs()).toEqual({ place: "staging, café" });
}

/** Each tool shows the same ID for a dead process's lock, and removes the one that the other left. */
export async function unlockEachOther(backend: string, env: Environment = {}) {
  const folder = await folderFor(backend, env, ["a", "b"].map(heldResource).join("\n"));
  await stockOk(folder, "init");
  const lockId = async () => /force-unlock\s+([\w-]+)/.exec((await folder.run("plan")).stderr)?.[1];

  await (await hold(folder, "stemform", "a")).kill();
  const ours = await lockId();
  expect((await folder.stock("tofu", "plan -no-color")).stderr).toMatch(new RegExp(`ID: +${ours}`));
  await stockOk(folder, `force-unlock -force ${ours}`);
  await folder.ok("plan");

  await (await hold(folder, "tofu", "b")).kill();
  expect((await folder.run(`force-unlock -force ${ours}`)).stderr).toContain("does not have the ID");
  await folder.ok(`force-unlock -force ${await lockId()}`);
  await stockOk(folder, "plan");
}
