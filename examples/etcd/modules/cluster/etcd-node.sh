#!/bin/bash
# Runs the etcd member on this host, and changes the cluster's membership through it.
set -euo pipefail
cd /etc/etcd
address=$(cat address)

ctl() { etcdctl --endpoints="https://$address:2379" --cacert=ca.pem --cert=cert.pem --key=key.pem "$@"; }
daemon() { start-stop-daemon --pidfile /run/etcd.pid "$@"; }
status() { ctl endpoint status | awk -F ', ' -v field="$1" '{ print $field }'; }
is_leader() { daemon --status && [ "$(status 5)" = true ]; }

remove() {
  id=$(ctl member list | awk -F ', ' -v url="https://$1:2380" '$4 == url { print $1 }')
  if [ -n "$id" ]; then ctl member remove "$id"; fi
}

case $1 in
  found) # NAME ADDRESS. This and `add` print the settings with which that member starts.
    printf '%s\n' "ETCD_NAME=$2" "ETCD_INITIAL_CLUSTER=$2=https://$3:2380" ETCD_INITIAL_CLUSTER_STATE=new
    ;;
  add) # NAME ADDRESS. An earlier try may have got halfway.
    remove "$3" >&2
    ctl member add "$2" --peer-urls="https://$3:2380" | grep '^ETCD_' | grep -v ADVERTISE
    ;;
  remove) # ADDRESS
    remove "$2"
    ;;
  start) # RELEASE
    set -a && . ./cluster.env && set +a
    daemon --start --background --make-pidfile --no-close --chdir /etc/etcd --startas "/opt/etcd/$2/etcd" -- \
      --data-dir=/var/lib/etcd \
      --{listen,advertise}-client-urls="https://$address:2379" \
      --{listen,initial-advertise}-peer-urls="https://$address:2380" \
      --{,peer-}client-cert-auth --{,peer-}trusted-ca-file=ca.pem \
      --{,peer-}cert-file=cert.pem --{,peer-}key-file=key.pem \
      >> /var/log/etcd.log 2>&1 < /dev/null
    ;;
  stop)
    daemon --stop --oknodo --quiet --retry 30 --remove-pidfile
    ;;
  is-leader)
    is_leader
    ;;
  step-down)
    is_leader || exit 0
    for id in $(ctl member list | cut -d , -f 1 | grep -vx "$(status 2)"); do
      ctl move-leader "$id" && exit
    done
    exit 1
    ;;
  backup) # FILE
    ctl snapshot save "$2"
    ;;
esac
