import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../place.ts";

/** Set inside a git hook, where they would point our commands at the user's own repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;

function git(args: readonly string[], cwd: string, env: Environment): Promise<void> {
  return new Promise((resolve, reject) => {
    execFile("git", ["-c", "advice.detachedHead=false", ...args], { cwd, env }, (failure, _, stderr) => {
      if (!failure) resolve();
      else if (failure.code === "ENOENT") reject(new Error("git is not on PATH; install it to use this source"));
      else reject(new Error(`git ${args[0]} failed: ${stderr.trim().replace(/\.$/, "")}`));
    });
  });
}

let latestClone: Promise<unknown> = Promise.resolve();

/**
 * Clones into `directory`, one repository at a time as the stock tools do. Any clone may ask on the terminal for a
 * passphrase or a password, and an sshd drops connections when more than ten are logging in.
 */
export function cloneRepository(
  address: string,
  directory: string,
  staging: string,
  environment: Environment,
): Promise<void> {
  const cloning = latestClone.then(() => clone(address, directory, staging, environment));
  latestClone = cloning.catch(() => {});
  return cloning;
}

/** The address's query may have `ref`, `depth` and `sshkey`. */
async function clone(address: string, directory: string, staging: string, environment: Environment): Promise<void> {
  const [url = "", query = ""] = address.split("?");
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  const ref = parameters.get("ref");
  const depth = parameters.get("depth");
  const key = parameters.get("sshkey");
  const unknown = [...parameters.keys()].find((name) => !["ref", "depth", "sshkey"].includes(name));
  if (unknown !== undefined) throw new Error(`a git source takes ref, depth and sshkey, but not "${unknown}"`);
  if (ref?.startsWith("-")) throw new Error(`"${ref}" is not a valid ref`);
  if (depth !== null && !/^\d+$/.test(depth)) throw new Error("depth must be a whole number");
  const env = Object.fromEntries(Object.entries(environment).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  if (key) {
    env.STEMFORM_GIT_KEY = join(staging, "key");
    env.GIT_SSH_COMMAND = `${env.GIT_SSH_COMMAND ?? "ssh"} -i "$STEMFORM_GIT_KEY"`;
    writeFileSync(env.STEMFORM_GIT_KEY, Buffer.from(key, "base64"), { mode: 0o600 });
  }
  const shallow = Number(depth) > 0 ? [`--depth=${depth}`] : [];
  const branch = shallow.length > 0 && ref ? [`--branch=${ref}`] : [];
  await git(["clone", "--quiet", ...shallow, ...branch, "--", url, directory], staging, env);
  if (ref && branch.length === 0) {
    await git(["checkout", "--quiet", ref, "--"], directory, env).catch(async () => {
      // A clone has only branches and tags, and not such refs as a pull request's.
      await git(["fetch", "--quiet", "origin", "--", ref], directory, env);
      await git(["checkout", "--quiet", "FETCH_HEAD", "--"], directory, env);
    });
  }
  await git(["submodule", "--quiet", "update", "--init", "--recursive", ...shallow], directory, env);
}
