import type { Connection, Sudo } from "../../engine/ports/transport.ts";
import { onAbort } from "../deadline.ts";
import type { Channel } from "./channel.ts";
import { complaint } from "./failures.ts";
import { printNote, readNotes } from "./notes.ts";
import { quote } from "./quote.ts";
import { randomName } from "./shell.ts";

export type SudoSettings = Pick<Connection, "sudoPassword" | "agent">;

/** Starts a command, on pipes or on a terminal. */
export type Start = (argv: readonly string[]) => Promise<Channel>;

export interface SudoCommand {
  readonly sudo: Sudo;
  readonly settings: SudoSettings;
  readonly argv: readonly string[];
  /** A shell command that the login runs first. */
  readonly before?: string;
  readonly signal: AbortSignal | undefined;
}

export interface Started {
  readonly channel: Channel;
  /** The process that the command, and sudo if there is one, descend from. */
  readonly pid: number;
}

/** The command ended before it could do anything. */
export class NotStarted extends Error {
  /** sudo refused the password. Each further try would count towards locking the account. */
  readonly final: boolean;

  constructor(message: string, final = false) {
    super(message);
    this.final = final;
  }
}

const KEPT_TEXT = 2000;

/** sshd's own socket is private to the login. Root needs no help to reach it. */
const SHARE_AGENT =
  'case $SSH_AUTH_SOCK in /tmp/ssh-*/agent.*) setfacl -m "u:$sf_user:x" "${SSH_AUTH_SOCK%/*}" && ' +
  'setfacl -m "u:$sf_user:rw" "$SSH_AUTH_SOCK" ;; esac 2>/dev/null';

/**
 * Starts `argv` as the user that `sudo` names, and resolves once it runs. The password is sent only when sudo asks for
 * it, since otherwise the command would read it. The command must print nothing until it has been given input.
 */
export async function startAs(command: SudoCommand, start: Start): Promise<Started> {
  const { settings, signal } = command;
  const tag = randomName();
  const channel = await start(sudoArguments(command, tag));
  const cleanUps: (() => void)[] = [];
  let printed = "";
  let asked = false;
  try {
    return await new Promise<Started>((resolve, reject) => {
      const note = (name: string, text: string): void => {
        if (name === "ready") resolve({ channel, pid: Number(text) });
        else if (asked) reject(new NotStarted(`sudo did not accept sudo_password: ${complaint(printed)}`, true));
        else {
          asked = true;
          printed = "";
          channel.stdin.write(`${settings.sudoPassword}\n`);
        }
      };
      const data = (chunk: Buffer): undefined => {
        printed = (printed + chunk.toString()).slice(-KEPT_TEXT);
      };
      for (const stream of [channel.stdout, channel.stderr]) cleanUps.push(readNotes(stream, tag, { data, note }));
      if (signal) cleanUps.push(onAbort(signal, () => reject(new Error("cancelled"))));
      void channel.ended.then(({ code, signal: killer }) => {
        if (code === undefined && !killer) reject(new Error("the connection dropped while a shell was starting"));
        else
          reject(new NotStarted(`could not start a shell: ${complaint(printed)}${advice(printed, settings)}`, asked));
      });
    });
  } catch (error) {
    channel.close();
    throw error;
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

/** A login that already is the user needs no `sudo`, and root often has none. One line, for the sake of csh. */
function sudoArguments({ sudo, settings, argv, before = ":" }: SudoCommand, tag: string): string[] {
  const { sudoPassword, agent } = settings;
  const other = typeof sudo === "string";
  const inner = `${printNote(tag, '"ready $1"')}; [ -z "$2" ] || export SSH_AUTH_SOCK="$2"; shift 2; exec "$@"`;
  const isUser = other ? '[ "$(id -un)" = "$sf_user" ]' : sudo ? '[ "$(id -u)" = 0 ]' : "true";
  const asking = sudoPassword === undefined ? "-n" : '-S -p "${sf_prompt%.}"';
  const steps = [
    before,
    "sf_user=$1",
    "shift",
    `set -- /bin/sh -c ${quote(inner)} sh $$ "${agent ? "$SSH_AUTH_SOCK" : ""}" "$@"`,
    `${isUser} && exec "$@"`,
    ...(agent && other ? [SHARE_AGENT] : []),
    ...(sudoPassword === undefined ? [] : [`sf_prompt=$(${printNote(tag, "password")}; echo .)`]),
    `exec sudo ${asking} -H ${other ? '-u "$sf_user" ' : ""}"$@"`,
  ];
  return ["/bin/sh", "-c", steps.join("; "), "sh", other ? sudo : "root", ...argv];
}

function advice(printed: string, { sudoPassword }: SudoSettings): string {
  if (sudoPassword !== undefined || !printed.includes("sudo")) return "";
  return ". sudo and run_as need sudo_password in the connection, or a user who may run sudo without a password";
}
