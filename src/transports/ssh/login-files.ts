import type { Shell } from "../shell/shell.ts";

/** sshd and PAM read these when a connection is made. sshd writes its pid file anew whenever it reloads. */
const READ_AT_LOGIN = [
  "/etc/passwd /etc/group /etc/environment /etc/default/locale /etc/login.defs /etc/login.conf",
  "/etc/security/limits.conf /etc/security/limits.d /etc/security/limits.d/* /etc/security/pam_env.conf",
  "/etc/security/group.conf /etc/pam.d /etc/pam.d/sshd /etc/pam.d/common-session",
  "/etc/ssh/sshd_config /etc/ssh/sshd_config.d /etc/ssh/sshd_config.d/* /var/run/sshd.pid",
  '"$sf_home/.pam_environment"',
].join(" ");

/** These are read for each session, so a new shell on the same connection sees a change. */
const READ_BY_SHELLS = [
  ...[".bashrc", ".zshenv", ".cshrc", ".config/fish/config.fish", ".ssh/environment", ".ssh/rc"],
  ...["/etc/bash.bashrc", "/etc/bashrc", "/etc/zshenv", "/etc/zsh/zshenv", "/etc/sudoers", "/etc/sudoers.d"],
];

/** It runs before every step, so it starts one process, and writes twice: each write is a packet. */
const SCRIPT = `sf_list() { LC_ALL=C TZ=UTC0 ls -dinL "$@"; }
sf_login_files() {
sf_absent=
for sf_file do
shift
if [ -e "$sf_file" ]; then set -- "$@" "$sf_file"; else sf_absent="\${sf_absent}absent $sf_file
"; fi
done
printf %s "$sf_absent"
[ $# = 0 ] || sf_list --full-time "$@" || sf_list -T "$@" || sf_list "$@"
} 2>/dev/null
sf_login_files ${READ_AT_LOGIN} ${READ_BY_SHELLS.map((path) => (path.startsWith("/") ? path : `"$sf_home/${path}"`)).join(" ")}`;

/**
 * Connections and shells are kept from step to step, where Terraform would log in for each. This notices when that
 * would show: when a file that a login reads has changed on the host, whoever changed it.
 */
export class LoginFiles {
  /** The listing of each path. Users differ in which paths they can see, so only those seen twice are compared. */
  readonly #seen = new Map<string, string>();
  #hasUnseenLogin = false;

  /** A login that has only forwarded connections has run no shell, so there is no telling what it started from. */
  noteForwarding(): void {
    this.#hasUnseenLogin ||= this.#seen.size === 0;
  }

  /** What has to be started anew since the last call. A shell that does not answer tells its next user why. */
  async outdated(shell: Shell): Promise<"login" | "shells" | undefined> {
    const chunks: Buffer[] = [];
    await shell.request(SCRIPT, { data: (stream, chunk) => void (stream === "stdout" && chunks.push(chunk)) });
    const changed: string[] = [];
    for (const [line, path = ""] of Buffer.concat(chunks)
      .toString()
      .matchAll(/^.*? (\/.*)$/gm)) {
      // The widths of the columns depend on the other files listed.
      const listing = line.trim().replace(/ +/g, " ");
      if ((this.#seen.get(path) ?? listing) !== listing) changed.push(path);
      this.#seen.set(path, listing);
    }
    const unseen = this.#hasUnseenLogin;
    this.#hasUnseenLogin = false;
    if (unseen || changed.some((path) => !READ_BY_SHELLS.some((name) => path.endsWith(name)))) return "login";
    return changed.length > 0 ? "shells" : undefined;
  }
}
