#!/bin/bash
set -euo pipefail

ask() { echo "$*" | socat -t 30 stdio /run/haproxy.sock; }
# Prints a line for each server: its name, its state and its requests in flight.
status() { ask show stat -1 4 -1 | awk -F, '$1 == "shop" { print $2, $18, $5 }'; }
await() { until status | grep "$1" >/dev/null; do sleep 0.1; done; }
is_alive() { grep -qs '^State:.[^Z]' "/proc/$1/status"; }
# The next haproxy starts with the same servers in service.
save() { ask show servers state >/srv/haproxy.state; }

case $1 in
  reload)
    old=$(cat /run/haproxy.pid 2>/dev/null || true)
    if is_alive "${old:-none}"; then
      save
      haproxy -D -f /etc/haproxy/haproxy.cfg -p /run/haproxy.pid -x /run/haproxy.sock -sf "$old"
      # The old process still has requests that a drain would not see.
      while is_alive "$old"; do sleep 0.1; done
    else
      haproxy -D -f /etc/haproxy/haproxy.cfg -p /run/haproxy.pid
    fi
    ;;
  drain)
    servers=$(status)
    grep -q "^$2 " <<<"$servers" || exit 0
    ask set server "shop/$2" state maint
    save
    await "^$2 .* 0$"
    ;;
  enable)
    ask set server "shop/$2" state ready
    await "^$2 UP"
    save
    ;;
  stop) kill "$(cat /run/haproxy.pid)" || true ;;
  status) status ;;
esac
