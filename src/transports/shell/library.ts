import { FILE_FUNCTIONS } from "../files/library.ts";

/**
 * The functions that every kept shell is given. They need only POSIX sh and the commands that BusyBox has, and start
 * as few processes as they can. Descriptor 3 is the lifeline: a line on it asks the running command to stop, and
 * its end means that Stemform has gone.
 */
export function shellLibrary(tag: string): string {
  return [basics(tag), STOPPING, RUNNING, WRITING, FILE_FUNCTIONS].join("").replace(/^ *(#.*\n)?/gm, "");
}

const basics = (tag: string): string => `
exec 3<&0
sf_tag=${tag} sf_start=$PWD sf_umask=$(umask) sf_dir= sf_tmp= sf_relays= sf_terminal=
sf_say() { printf '\\001%s %s\\n' $sf_tag "$*"; }
sf_both() { sf_say "$@"; sf_say "$@" >&2; }
sf_tidy() {
  [ -z "$sf_dir$sf_tmp" ] || rm -rf \${sf_dir:+"$sf_dir"} \${sf_tmp:+"$sf_tmp"} 2>/dev/null ||
    { chmod -R u+rwx "$sf_dir" && rm -rf "$sf_dir"; } 2>/dev/null
  sf_dir= sf_tmp=
}
trap 'trap "" HUP PIPE TERM; [ -z "$sf_terminal" ] || sf_stop "" $sf_terminal; sf_tidy' EXIT
trap exit HUP PIPE TERM
trap : INT
`;

const STOPPING = `
# The live processes that are, descend from, or share the group or session of $2, or of $1's children but $3.
sf_family() {
  if [ -r /proc/$$/stat ]; then cat /proc/[0-9]*/stat | sed 's/ (.*) / /'
  else ps -A -o pid= -o state= -o ppid= -o pgid=; fi 2>/dev/null |
  awk -v parent="$1" -v roots=" $2 " -v spare=" $3 " '
    $2 !~ /^Z/ { up[$1] = $3; group[$1] = $4; session[$1] = $5 }
    END {
      n = split(roots, list, " "); for (i = 1; i <= n; i++) found[list[i]] = 1
      for (p in up) if (parent != "" && up[p] == parent && !index(spare, " " p " ")) found[p] = 1
      do {
        more = 0
        for (p in up) if (!(p in found) && (up[p] in found || group[p] in found || session[p] in found)) more = found[p] = 1
      } while (more)
      for (p in up) if (p in found) printf "%s ", p
    }'
}
sf_nap() { sleep 0.05 2>/dev/null || sleep 1; }
sf_stop() {
  sf_all=$(sf_family "$@") sf_n=0
  sf_left=$sf_all
  [ -z "$sf_left" ] || kill -s TERM $sf_left
  while [ -n "$sf_left" ] && [ $sf_n -lt 25 ]; do
    sf_nap; sf_left=$(sf_family "" "$sf_all"); sf_n=$((sf_n + 1))
  done
  [ -z "$sf_left" ] || kill -s KILL $sf_left
} 2>/dev/null
# Guards the next foreground command. With an argument, that command may outlive the connection.
sf_watch() {
  sf_stopping=
  {
    read -r sf_line || [ $# = 0 ] || exit
    trap '' HUP TERM
    kill -s USR1 $$
    sf_nap
    sf_me=$(exec /bin/sh -c 'echo $PPID')
    sf_stop $$ "" "$sf_relays $sf_me"
    kill -0 $$ || sf_tidy
  } <&3 >/dev/null 2>&1 6>&- 7>&- &
  sf_watcher=$!
}
trap sf_stopping=1 USR1
# A gentler signal is lost if it arrives before the watcher has shed this shell's traps.
sf_unwatch() { [ -n "$sf_stopping" ] || kill -s KILL $sf_watcher; wait $sf_watcher; } 2>/dev/null
`;

const RUNNING = `
sf_setsid=$(command -v setsid)
sf_enter() {
  for sf_in in "\${TMPDIR:-/tmp}" /var/tmp "$sf_home"; do
    case $sf_in in /*) ;; *) continue ;; esac
    sf_dir=\${sf_in%/}/stemform-$1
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
# Groups, limits and the like are read at login, so a change to them calls for a new one.
sf_logins() {
  [ -e "$1" ] || return 0
  for sf_file in /etc/group /etc/passwd /etc/environment /etc/security/limits.conf /etc/security/limits.d; do
    [ ! -e $sf_file ] || [ "$1" -nt $sf_file ] || sf_say login
  done
}
`;

const WRITING = `
sf_create() {
  set -C; true >"$1"; set -- $?; set +C
  umask $sf_umask
  return $1
}
# Appends the next $2 bytes of input to $1. After a failure the rest would be read as commands, so the shell ends.
sf_receive() {
  sf_say send
  head -c $2 <&3 >>"$1" || { sf_say broken; exit 1; }
  # A cut-off transfer also ends without an error, but nobody is there to confirm it.
  sf_say received
  read -r sf_line <&3 && [ "$sf_line" = $sf_tag ] || exit 1
}
`;
