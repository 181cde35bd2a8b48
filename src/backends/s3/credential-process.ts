import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { Settings } from "../settings.ts";
import type { Keys } from "./roles.ts";

const PATIENCE_MS = 60_000;

/** Runs a profile's `credential_process` on the user's own input and error output, so that it can ask for a code. */
export async function keysFromProcess(command: string, profile: string, settings: Settings): Promise<Keys> {
  const failure = (problem: string): Error => new Error(`the credential_process of profile "${profile}" ${problem}`);
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const child = spawn(command, {
    shell: true,
    cwd: settings.localPath("."),
    env: settings.environment,
    stdio: ["inherit", "pipe", "inherit"],
    signal,
  });
  const [output, [code, killer]] = await Promise.all([text(child.stdout), once(child, "close")]).catch((cause) => {
    child.stdout.destroy();
    throw signal.aborted ? failure(`gave no answer in ${PATIENCE_MS / 1000} seconds`) : cause;
  });
  if (code !== 0) throw failure(killer ? `was ended by ${killer}` : `failed with status ${code}`);
  // The output holds secrets, so no message quotes it.
  const { Version, AccessKeyId, SecretAccessKey, SessionToken, Expiration } = fieldsOf(output);
  if (Version !== 1 || typeof AccessKeyId !== "string" || typeof SecretAccessKey !== "string") {
    throw failure('must print JSON with "Version": 1, "AccessKeyId" and "SecretAccessKey"');
  }
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: typeof SessionToken === "string" ? SessionToken : undefined,
    expiration: typeof Expiration === "string" ? new Date(Expiration) : undefined,
  };
}

function fieldsOf(output: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(output) };
  } catch {
    return {};
  }
}
