/** One word for a POSIX shell. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command line that a login shell of any family (sh, csh, fish) reads alike. */
export function loginCommand(argv: readonly string[]): string {
  return `exec ${argv.map((word) => `'${word.replace(/['\\!]/g, "'\\$&'")}'`).join(" ")}`;
}

/** An absolute path as one word. `base` is the shell variable that a relative path starts from. */
export function pathWord(path: string, base: "sf_base" | "sf_start" = "sf_base"): string {
  if (path.startsWith("/")) return quote(path);
  if (path === "~" || path.startsWith("~/")) return `"$sf_home"${quote(path.slice(1))}`;
  return `"$${base}"/${quote(path)}`;
}

/** A command that prints exactly these bytes. `printf` is built in, so they are in no process's arguments. */
export function printBytes(bytes: Uint8Array): string {
  const format = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    .toString("latin1")
    .replace(/^-|[^\n -$&(-[\]-~]/g, (byte) =>
      byte === "%" ? "%%" : `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
    );
  return `printf '${format}'`;
}

export function isShellName(name: string): boolean {
  return /^[A-Za-z_][A-Za-z0-9_]*$/.test(name);
}

/** Replaces the shell with `command`. Only a name that no shell can hold has to travel as an argument of `env`. */
export function execWith(environment: ReadonlyMap<string, string>, command: string): string {
  let exports = "";
  let others = "";
  for (const [name, value] of environment) {
    if (isShellName(name)) exports += `export ${name}=${quote(value)}; `;
    else others += ` ${quote(`${name}=${value}`)}`;
  }
  return `set -- ${others === "" ? "" : `/usr/bin/env --${others} `}${command}; ${exports}exec "$@"`;
}
