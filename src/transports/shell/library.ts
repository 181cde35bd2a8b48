import { FILE_FUNCTIONS } from "../files/library.ts";
import { GUARD_FUNCTIONS, withoutComments } from "./guard.ts";
import { REBOOT_FUNCTIONS } from "./reboot-library.ts";

/**
 * The functions that every kept shell is given. They need only POSIX sh and the commands that BusyBox has, and start
 * as few processes as they can. Descriptor 3 is the lifeline: a line on it asks the running command to stop, and
 * its end means that Stemform has gone.
 */
export function shellLibrary(tag: string): string {
  return withoutComments([basics(tag), GUARD_FUNCTIONS, RUNNING, REBOOT_FUNCTIONS, WRITING, FILE_FUNCTIONS].join(""));
}

const basics = (tag: string): string => `
exec 3<&0
sf_tag=${tag} sf_start=$PWD sf_umask=$(umask) sf_dir= sf_tmp= sf_stages= sf_relays=
sf_say() { printf '\\001%s %s\\n' $sf_tag "$*"; }
sf_both() { sf_say "$@"; sf_say "$@" >&2; }
sf_tidy() {
  sf_unstage_all 2>/dev/null
  [ -z "$sf_dir$sf_tmp" ] || rm -rf \${sf_dir:+"$sf_dir"} \${sf_tmp:+"$sf_tmp"} 2>/dev/null ||
    { chmod -R u+rwx "$sf_dir" && rm -rf "$sf_dir"; } 2>/dev/null
  sf_dir= sf_tmp=
}
trap 'trap "" HUP PIPE TERM; sf_tidy' EXIT
trap exit HUP PIPE TERM
trap : INT
`;

const RUNNING = `
sf_setsid=$(command -v setsid)
# The name is hidden from the \`rm -rf /tmp/*\` with which scripts tidy up.
sf_enter() {
  for sf_in in "\${TMPDIR:-/tmp}" /var/tmp "$sf_home"; do
    case $sf_in in /*) ;; *) continue ;; esac
    sf_dir=\${sf_in%/}/.stemform-$1
    mkdir -m 700 "$sf_dir" "$sf_dir/output" 2>/dev/null && return
  done
  sf_dir=
  echo "there is no temporary folder to write in" >&2
  return 1
}
# Output goes through pipes of the run's own, so that a daemon which keeps them holds up nothing.
sf_relay() {
  mkfifo -m 600 "$sf_dir/1" "$sf_dir/2" || return
  sf_both start
  cat <"$sf_dir/1" 2>/dev/null 3<&- &
  sf_relays=$!
  cat <"$sf_dir/2" >&2 2>/dev/null 3<&- &
  sf_relays="$sf_relays $!"
  exec 6>"$sf_dir/1" 7>"$sf_dir/2"
}
# Behind the output in both pipes, so that none of it is still on its way when the request is done.
sf_ran() {
  sf_say status $1 >&6
  sf_unwatch
  sf_both done >&6 2>&7
  exec 6>&- 7>&-
}
# A daemon that still has a pipe gets a reader for life: without one, its next write would kill it.
sf_unrelay() {
  # After \`exec > >(tee log)\`, the last of the output comes just after the script has ended.
  for sf_n in 0.001 0.01 0.05 0.2; do
    { kill -0 \${sf_relays% *} || kill -0 \${sf_relays#* }; } 2>/dev/null && sleep $sf_n 2>/dev/null || break
  done
  sf_n=0
  for sf_pid in $sf_relays; do
    sf_n=$((sf_n + 1))
    if kill -0 $sf_pid; then
      if [ -p "$sf_dir/$sf_n" ]; then
        # Opening it for both ways first keeps the opening for reading from waiting for a writer.
        (trap '' HUP; exec 8<>"$sf_dir/$sf_n" 9<"$sf_dir/$sf_n" 8>&-; cd /; cat <&9 >/dev/null 2>&1 3<&- 9<&- &)
      fi
      kill $sf_pid
    fi
    wait $sf_pid
  done 2>/dev/null
  sf_relays=
}
sf_position() {
  sf_at=
  [ -r "$sf_dir/at" ] && while read -r sf_line; do sf_at=$sf_line; done <"$sf_dir/at"
  [ -z "$sf_at" ] || sf_say at $sf_at
}
sf_outputs() {
  for sf_file in "$sf_dir"/output/* "$sf_dir"/output/.*; do
    [ -f "$sf_file" ] || continue
    sf_say name; printf %s "\${sf_file##*/}"
    sf_say value; head -c $1 "$sf_file" || sf_say unreadable
  done
  sf_say end
}
`;

const WRITING = `
sf_create() {
  set -C; true >"$1"; set -- $?; set +C
  umask $sf_umask
  return $1
}
# After a transfer has failed, the rest of it would be read as commands, so the shell ends.
sf_broken() { sf_say broken; exit 1; }
# Appends the next $2 bytes of input to $1, or fewer if they are cut off. BusyBox's head would not name a full disk.
sf_take() { sf_say send; head -c $2 <&3 | cat >>"$1" || sf_broken; }
# The same, but only a whole transfer passes: after a cut, nobody is there to confirm it.
sf_receive() {
  sf_take "$@"
  sf_say received
  read -r sf_line <&3 && [ "$sf_line" = $sf_tag ] || exit 1
}
`;
