variable "primary" {}
variable "replica" {}
variable "work_mem" {}
variable "migrations" {}

variable "password" {
  sensitive = true
}

locals {
  hosts = { primary = var.primary, replica = var.replica }

  # Every script starts with this.
  shell = <<-EOT
    #!/bin/bash
    set -euo pipefail
    PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -1):$PATH
    export PGDATA=/srv/postgres/data PGHOST=/tmp
    cd /
  EOT
}

provisioner "remote-exec" "disk" {
  resource = local.hosts
  sudo     = true
  inline   = ["install -d -o postgres /srv/postgres"]
}

provisioner "remote-exec" "initdb" {
  resource    = var.primary
  depends_on  = [provisioner.disk["primary"]]
  when        = once
  run_as      = "postgres"
  environment = { PASSWORD = var.password }
  inline      = <<-EOT
    ${local.shell}
    initdb --auth-local=peer --auth-host=scram-sha-256 --encoding=UTF8 --no-instructions
    echo 'host all,replication all samenet scram-sha-256' >> $PGDATA/pg_hba.conf
    echo "include '/srv/postgres/settings.conf'" >> $PGDATA/postgresql.conf
    echo "listen_addresses = ''" > /srv/postgres/settings.conf
    pg_ctl start --log /srv/postgres/log --options '-k /tmp'
    psql -v ON_ERROR_STOP=1 <<'SQL'
    \getenv password PASSWORD
    create role shop login password :'password';
    create role replicator login replication password :'password';
    grant create on schema public to shop;
    SQL
  EOT
}

provisioner "remote-exec" "server" {
  resource    = local.hosts
  depends_on  = [provisioner.disk[each.key], provisioner.initdb]
  run_as      = "postgres"
  environment = { PGPASSWORD = var.password }

  file {
    destination = "/srv/postgres/settings.conf"
    content     = <<-EOT
      listen_addresses = '${self.address}'
      unix_socket_directories = '/tmp'
      work_mem = ${var.work_mem}
    EOT
  }

  inline = <<-EOT
    ${local.shell}
    [ -d $PGDATA ] || pg_basebackup -h ${var.primary.address} -U replicator -D $PGDATA --checkpoint=fast --write-recovery-conf
    if pg_ctl status >/dev/null; then pg_ctl stop; fi
    pg_ctl start --log /srv/postgres/log
  EOT

  expect { inline = ["pg_isready -h /tmp"] }
  diagnose { inline = ["tail -20 /srv/postgres/log"] }

  destroy {
    inline = "${local.shell} pg_ctl stop || true; rm -rf $PGDATA"
  }

  rollout {
    batch = 1
    gate  = verify.ready

    last {
      run_as = "postgres"
      inline = ["psql -h /tmp -Atc 'select pg_is_in_recovery()' | grep -qx f"]
    }
  }
}

verify "ready" {
  resource = local.hosts
  interval = "250ms"
  inline   = ["pg_isready -h ${self.address}"]
}

# Each file is applied once, in the order of the names. Editing one later does not repeat it.
provisioner "remote-exec" "migration" {
  for_each    = fileset(var.migrations, "*.sql")
  depends_on  = [provisioner.server]
  on          = var.primary
  when        = once
  run_as      = "postgres"
  environment = { SQL = file("${var.migrations}/${each.key}") }
  inline      = ["cd /", "psql -h /tmp --single-transaction -v ON_ERROR_STOP=1 -c 'set role shop' -c \"$SQL\""]

  rollout { batch = 1 }
}

provisioner "remote-exec" "backup" {
  resource = var.replica
  when     = manual
  run_as   = "postgres"
  inline   = <<-EOT
    ${local.shell}
    dump=/srv/postgres/$(date +%Y%m%dT%H%M%S).sql
    pg_dump postgres > $dump
    echo $dump > $STEMFORM_OUTPUT/path
  EOT
}

output "environment" {
  description = "How to reach the database. Whatever uses this waits for the migrations."
  value       = { PGHOST = var.primary.address, PGUSER = "shop", PGDATABASE = "postgres", PGPASSWORD = var.password }
  depends_on  = [provisioner.migration]
}
