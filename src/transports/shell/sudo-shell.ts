import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Sudo } from "../../engine/ports/transport.ts";
import { atMost } from "../deadline.ts";
import type { Channel } from "./channel.ts";
import type { Machine, ShellNeeds } from "./machine.ts";
import { printNote, readNotes } from "./notes.ts";
import { randomName, Shell } from "./shell.ts";
import { NotStarted, type Start, type SudoSettings, startAs } from "./sudo.ts";

export type SudoAccess = Pick<Machine, "sudoSettings" | "terminal">;

/** Another user may not be allowed into the login's home folder, and has one of its own. */
const OWN_HOME = "cd 2>/dev/null || cd /; sf_base=$PWD sf_home=$PWD";
const LONGEST_SET_UP_MS = 60_000;

class NoTerminal extends Error {}

/** Equal for kept shells that can stand in for one another. */
export function shellKind(sudo: Sudo, { sudoPassword, agent }: SudoSettings): string {
  return sudo === false ? "login" : JSON.stringify([sudo, sudoPassword, agent]);
}

/** Opens kept shells through sudo on one host, and remembers whether its sudo insists on a terminal. */
export class SudoShells {
  readonly #start: Start;
  readonly #before: string;
  readonly #rootSetUp: string;
  #needsTerminal = false;

  /** The login runs `before` ahead of sudo. `rootSetUp` is the set-up of the `Shell` for `sudo = true`. */
  constructor(start: Start, before: string, rootSetUp: string) {
    this.#start = start;
    this.#before = before;
    this.#rootSetUp = rootSetUp;
  }

  async open({ sudo, signal }: ShellNeeds, access: SudoAccess): Promise<Shell> {
    const command = { sudo, settings: access.sudoSettings, argv: ["/bin/sh"], before: this.#before, signal };
    const open = async (start: Start): Promise<Shell> =>
      new Shell((await startAs(command, start)).channel, sudo === true ? this.#rootSetUp : OWN_HOME);
    const besideTerminal: Start = (argv) =>
      startBesideTerminal(argv, this.#start, (command) => access.terminal(command, signal));
    if (this.#needsTerminal) return open(besideTerminal);
    try {
      return await open(this.#start);
    } catch (first) {
      // sudo's refusal under `Defaults requiretty` is translated, so it is not told from others by its words.
      if (!(first instanceof NotStarted) || first.final) throw first;
      const shell = await open(besideTerminal).catch((second) => {
        throw second instanceof NoTerminal ? first : second;
      });
      this.#needsTerminal = true;
      return shell;
    }
  }
}

/**
 * Starts a command that has a controlling terminal, but whose three streams are pipes: a terminal would merge two of
 * them and alter the bytes. The command runs in a terminal's session, and a plain session carries its named pipes.
 */
async function startBesideTerminal(argv: readonly string[], plain: Start, terminal: Start): Promise<Channel> {
  const tag = randomName();
  const carry = [
    'for in in "${TMPDIR:-/tmp}" /var/tmp "$HOME"; do',
    `pipes=$in/.stemform-${tag}; mkdir -m 700 "$pipes" 2>/dev/null && break; done;`,
    `trap 'rm -rf "$pipes"' EXIT; trap exit HUP PIPE TERM;`,
    'mkfifo "$pipes/0" "$pipes/1" "$pipes/2" || exit;',
    // While a pipe is open both ways, neither side waits for the other, so neither can be left waiting.
    'exec 3<&0 4<>"$pipes/0" 5<>"$pipes/1" 6<>"$pipes/2" 7>"$pipes/0" 8<"$pipes/1" 9<"$pipes/2";',
    `${printNote(tag, '"pipes $pipes"')}; read -r line || exit; exec 4>&- 5>&- 6>&-; rm -rf "$pipes";`,
    "cat <&3 >&7 2>/dev/null 8<&- 9<&- & exec 7>&-; cat <&9 >&2 & cat <&8; wait $!",
  ].join(" ");
  const carrier = await plain(["/bin/sh", "-c", carry]);
  try {
    const pipes = await firstNote(carrier, tag);
    const join = `pipes=$1; shift; { ${printNote(tag, "joined")} >&3; "$@" 3>&-; } 3>&1 <"$pipes/0" >"$pipes/1" 2>"$pipes/2"`;
    // The terminal is never closed from here. It ends with the command, which ends with its input.
    await firstNote(await terminal(["/bin/sh", "-c", join, "sh", pipes, ...argv]), tag);
    carrier.stdin.write("\n");
    return carrier;
  } catch (error) {
    carrier.close();
    throw new NoTerminal(`could not give sudo a terminal: ${messageOf(error)}`);
  }
}

async function firstNote(channel: Channel, tag: string): Promise<string> {
  let stopReading = (): void => {};
  const noted = new Promise<string | undefined>((resolve) => {
    stopReading = readNotes(channel.stdout, tag, { data: () => undefined, note: (_, text) => resolve(text) });
    void channel.ended.then(() => resolve(undefined));
  });
  channel.stderr.resume();
  const text = await atMost(LONGEST_SET_UP_MS, undefined, noted);
  stopReading();
  if (text !== undefined) return text;
  channel.close();
  throw new Error("its pipes could not be set up");
}
