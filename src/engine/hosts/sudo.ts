import type { Sudo } from "../ports/transport.ts";
import type { Arguments } from "./arguments.ts";

/** `run_as` implies sudo, whatever `sudo` says. */
export function sudoOf(given: Arguments): Sudo {
  return given.text("run_as") ?? given.flag("sudo") ?? false;
}

/** `onHost` is false for a `command`, which runs on this machine with no connection. */
export function checkRunAs(given: Arguments, onHost: boolean): void {
  const user = given.text("run_as");
  if (user === undefined) return;
  if (!onHost) {
    given.refuse("run_as", 'To act as another user on this machine, use "inline" with connection { type = "local" }.');
  } else if (!/^\P{Cc}+$/u.test(user)) {
    given.refuse("run_as", 'It must be the name of a user, such as "postgres". To act as the login itself, use null.');
  }
}

/** Without the line end that a file leaves on it. */
export function sudoPasswordOf(connection: Arguments | undefined): string | undefined {
  return connection?.text("sudo_password")?.replace(/\r?\n$/, "") || undefined;
}

/** sudo would read the first line, and the shell behind it would run the rest. */
export function checkSudoPassword(connection: Arguments): void {
  if (/[\r\n\0]/.test(sudoPasswordOf(connection) ?? "")) connection.refuse("sudo_password", "It must be one line.");
}
