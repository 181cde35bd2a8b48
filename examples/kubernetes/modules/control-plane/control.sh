#!/bin/bash
# Runs etcd and kube-apiserver as an ordinary user. Their keys, data and logs are in the folder "private".
set -euo pipefail
cd "$(dirname "$0")"
. ./settings
umask 077
mkdir -p private
cd private

# After a reboot the number may be another process's.
running() { [ -f "$1.pid" ] && grep -qs "$1" "/proc/$(cat "$1.pid")/cmdline"; }

launch() {
  running "$1" && return
  nohup "$@" > "$1.log" 2>&1 < /dev/null &
  echo $! > "$1.pid"
}

halt() {
  if running "$1"; then kill "$(cat "$1.pid")"; fi
  while running "$1"; do sleep 0.1; done
}

ask() {
  echo "Authorization: Bearer $(cat token)" |
    curl -fsS --max-time 10 --noproxy '*' -H @- --cacert certificate --connect-to "::$address:$port" "https://kubernetes$1"
}

ready() { ask /readyz > /dev/null && ask /api/v1/namespaces/default > /dev/null; }

restart() {
  [ -f certificate ] || openssl req -x509 -newkey rsa:2048 -nodes -days 365 -keyout key -out certificate \
    -subj /CN=kubernetes -addext subjectAltName=DNS:kubernetes 2> /dev/null
  [ -f accounts.key ] || openssl genrsa -out accounts.key 2048
  [ -f token ] || openssl rand -hex 24 > token
  echo "$(cat token),admin,admin,system:masters" > tokens.csv
  halt kube-apiserver
  launch etcd --data-dir=etcd --listen-client-urls=http://127.0.0.1:2379 --advertise-client-urls=http://127.0.0.1:2379 \
    --listen-peer-urls=http://127.0.0.1:2380
  launch kube-apiserver --etcd-servers=http://127.0.0.1:2379 --endpoint-reconciler-type=none \
    --bind-address="$address" --advertise-address="$address" --secure-port="$port" \
    --tls-cert-file=certificate --tls-private-key-file=key --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer=kubernetes --service-account-key-file=accounts.key \
    --service-account-signing-key-file=accounts.key --service-cluster-ip-range=10.96.0.0/16
  until ready 2> /dev/null; do
    sleep 0.5
    running etcd && running kube-apiserver && ((SECONDS < 180)) || { echo "the API server did not start" >&2; exit 1; }
  done
}

case $1 in
  restart) restart ;;
  rotate) rm -f token; restart ;;
  stop) halt kube-apiserver; halt etcd ;;
  status) ready ;;
  get) ask "$2" ;;
esac
