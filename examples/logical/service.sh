#!/bin/sh
# Stands for a cluster's daemon: it needs the cluster's token to start, and then does nothing but stay up.
set -eu
cd "$(dirname "$0")"

is_running() {
  [ -s data/pid ] && ps -o args= -p "$(cat data/pid)" | grep -q 'service.sh serve'
}

stop() {
  if is_running; then kill "$(cat data/pid)"; fi
  rm -f data/pid
}

case $1 in
  init) [ -s data/token ] || od -An -N16 -tx1 /dev/urandom | tr -d ' ' >data/token ;;
  join) printf '%s\n' "$TOKEN" >data/token ;;
  start)
    [ -s data/token ] || { echo "$(cat name) has no token" >&2; exit 1; }
    stop
    nohup sh service.sh serve </dev/null >/dev/null 2>&1 &
    echo $! >data/pid
    ;;
  serve) while [ -e "$PWD/data/token" ]; do sleep 2; done ;;
  stop) stop ;;
  status) is_running || { echo "the service of $(cat name) is not running" >&2; exit 3; } ;;
esac
