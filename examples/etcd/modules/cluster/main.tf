provisioner "remote-exec" "install" {
  resource = var.nodes
  sudo     = true

  dynamic "file" {
    for_each = {
      "address"  = self.address
      "ca.pem"   = tls_self_signed_cert.authority.cert_pem
      "cert.pem" = tls_locally_signed_cert.this[each.key].cert_pem
      "key.pem"  = tls_private_key.this[each.key].private_key_pem
    }
    content {
      destination = "/etc/etcd/${file.key}"
      content     = file.value
      mode        = "0600"
    }
  }

  file {
    destination = "/usr/local/bin/etcd-node"
    source      = "${path.module}/etcd-node.sh"
    mode        = "0755"
  }
}

# Adding and removing a member happens on another one. The first has no other, and founds the cluster.
provisioner "remote-exec" "member" {
  resource   = var.nodes
  on         = var.nodes
  when       = once
  depends_on = [provisioner.install[each.key]]
  sudo       = true

  inline = <<-EOT
    #!/bin/bash
    set -euo pipefail
    if [ -n "$STEMFORM_DELEGATED" ]; then action=add; else action=found; fi
    etcd-node $action ${each.key} ${self.address} > "$STEMFORM_OUTPUT/cluster"
  EOT

  # etcd refuses a change until the members have been in touch for five seconds.
  retries     = 30
  retry_delay = "1s"

  destroy {
    inline      = ["etcd-node remove ${self.address}"]
    retries     = 30
    retry_delay = "1s"
    teardown    = false
  }
}

provisioner "remote-exec" "server" {
  resource = var.nodes
  triggers = provisioner.install[each.key].id
  sudo     = true

  file {
    destination = "/etc/etcd/cluster.env"
    content     = provisioner.member[each.key].output.cluster
  }

  inline = ["etcd-node stop", "etcd-node start ${var.release}"]

  destroy {
    inline = ["etcd-node stop"]
  }

  # This paces the machines and their certificates too.
  rollout {
    batch = 1
    gate  = verify.healthy

    last {
      sudo   = true
      inline = ["etcd-node is-leader"]
    }

    # Spares the clients an election.
    before {
      sudo    = true
      inline  = ["etcd-node step-down"]
      retries = 3
    }
  }
}

verify "healthy" {
  resource = var.nodes
  on       = self # the port is behind the bastion
  timeout  = var.patience
  interval = "500ms"

  http {
    url             = "https://${self.address}:2379/health"
    ca_cert_pem     = local.client.ca
    client_cert_pem = local.client.cert
    client_key_pem  = local.client.key
  }

  diagnose {
    sudo   = true
    inline = ["tail -n 20 /var/log/etcd.log"]
  }
}

# stemform run module.cluster.provisioner.backup
provisioner "remote-exec" "backup" {
  when = manual
  on   = var.nodes # the first that answers
  sudo = true

  inline = [
    "snapshot=/var/backups/etcd-$(date -u +%Y%m%dT%H%M%S).db",
    "mkdir -p /var/backups",
    "etcd-node backup $snapshot",
    "echo $snapshot > $STEMFORM_OUTPUT/snapshot",
  ]
}

output "endpoints" {
  value = { for name, node in var.nodes : name => "https://${node.address}:2379" }
}

output "client" {
  value     = local.client
  sensitive = true
}

output "runs" {
  description = "An id changes whenever that step runs again."
  value       = { for name in keys(var.nodes) : name => { member = provisioner.member[name].id, server = provisioner.server[name].id } }
}
