variable "hosts" {}
variable "balancer" {}
variable "database" {}
variable "program" {}
variable "patience" {}

provisioner "remote-exec" "service" {
  resource    = var.hosts
  triggers    = var.balancer.id # a new balancer has no server in service until each has had its turn
  environment = merge(var.database, { NAME = each.key, ADDRESS = self.address, SIZE = self.size })

  file {
    source      = var.program
    destination = "shop/server.py"
  }

  # With systemd this would be `systemctl restart shop`.
  inline = <<-EOT
    #!/bin/bash
    set -euo pipefail
    /sbin/start-stop-daemon --stop --oknodo --retry 10 --pidfile ~/shop/pid
    /sbin/start-stop-daemon --start --background --make-pidfile --pidfile ~/shop/pid --output ~/shop/log \
      --startas /usr/bin/python3 -- ~/shop/server.py
  EOT

  expect { inline = ["/sbin/start-stop-daemon --status --pidfile ~/shop/pid"] }
  diagnose { inline = ["tail -20 ~/shop/log"] }
  destroy { inline = ["/sbin/start-stop-daemon --stop --oknodo --retry 10 --pidfile ~/shop/pid"] }

  rollout {
    batch = 1
    gate  = verify.healthy

    before {
      on      = var.balancer
      sudo    = true
      timeout = "1m"
      inline  = ["balancer drain ${each.key}"]
    }

    after {
      on      = var.balancer
      sudo    = true
      timeout = "1m"
      inline  = ["balancer enable ${each.key}"]
    }
  }
}

verify "healthy" {
  resource = var.hosts
  on       = var.balancer
  timeout  = var.patience
  interval = "250ms"

  http { url = "http://${self.address}:8080/health" }
  diagnose { inline = ["tail -20 ~/shop/log"] }
}
