/**
 * With `reboot = true` the commands outlive the connection, and nobody hears how they end. So a failure is also written
 * beside the run's folder, with the boot in which it happened. The signals that a shutdown sends are no failure.
 * A container shares its boot ID with the machine, so the start of its first process counts too.
 */
export const LEAVING_STATUS = `
sf_boot() {
  cat /proc/sys/kernel/random/boot_id || sysctl -n kern.boottime
  sed 's/.*) //' /proc/1/stat | cut -d' ' -f20
} 2>/dev/null
sf_leave_status() {
  case $1 in 0 | 129 | 137 | 143) ;; *) (set -C; umask 077; echo $1 $(sf_boot) >"$sf_dir.status") ;; esac
} 2>/dev/null
`;

/** For the library of a kept shell. */
export const REBOOT_FUNCTIONS = `${LEAVING_STATUS}
# Tells whether a process matches $1, and else whether the status file $2 has a failure from this boot.
sf_after_drop() {
  if [ -n "$(sf_matching "$1")" ]; then sf_say running; return; fi
  sf_line=$(sf_boot)
  if [ -O "$2" ] && read -r sf_n sf_was <"$2" && [ -n "$sf_was" ] && [ "$sf_was" = "$(echo $sf_line)" ]
  then sf_say failed $sf_n; else sf_say ended; fi
} 2>/dev/null
`;
