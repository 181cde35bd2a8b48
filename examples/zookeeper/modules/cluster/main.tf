locals {
  addresses   = { for number, host in var.hosts : number => host.address }
  private_key = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
}

provisioner "remote-exec" "server" {
  resource = var.hosts

  connection {
    host        = self.address
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }

  file {
    destination = "zookeeper/zoo.cfg"
    content = templatefile("${path.module}/zoo.cfg.tftpl", {
      address  = self.address
      peers    = local.addresses
      ports    = var.ports
      settings = var.settings
    })
  }

  file {
    destination = "zookeeper/data/myid"
    content     = "${each.key}\n"
  }

  file {
    destination = "zookeeper/control"
    source      = "${path.module}/control.sh"
    mode        = "0755"
  }

  inline = ["zookeeper/control stop", "zookeeper/control start"]

  destroy {
    inline = ["zookeeper/control stop", "rm -r zookeeper"]
  }

  # A quorum cannot form one node at a time, so the first start is all at once. Every later change is paced, and that
  # includes replacing the machines that var.hosts comes from.
  rollout {
    batch    = 1
    gate     = verify.in_quorum
    pace_new = false
  }
}

verify "in_quorum" {
  resource = var.hosts
  inline   = ["zookeeper/control status | grep -E 'Mode: (leader|follower)'"]
  timeout  = var.patience
  interval = "500ms"

  connection {
    host        = self.address
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }
}

provisioner "remote-exec" "write" {
  resource   = values(var.hosts)[0]
  depends_on = [verify.in_quorum]
  inline     = ["zookeeper/control client set /greeting hello 2> /dev/null || zookeeper/control client create /greeting hello"]

  connection {
    host        = self.address
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }
}

provisioner "remote-exec" "read" {
  resource = values(var.hosts)[1]
  triggers = provisioner.write.id
  retries  = 3
  inline = [
    "zookeeper/control client get /greeting > zookeeper/answer",
    "tail -n 1 zookeeper/answer > $STEMFORM_OUTPUT/greeting",
  ]

  connection {
    host        = self.address
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = local.private_key
  }
}

output "greeting" {
  description = "Written on the first node, and read from the second."
  value       = provisioner.read.output.greeting
}

output "connect_string" {
  value = join(",", [for address in local.addresses : "${address}:${var.ports.client}"])
}
