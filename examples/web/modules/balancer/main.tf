variable "host" {}

variable "servers" {
  description = "Address and port by name. A server gets no requests until `balancer enable NAME`."
  type        = map(string)
}

provisioner "remote-exec" "haproxy" {
  resource = var.host
  sudo     = true

  file {
    source      = "${path.module}/balancer.sh"
    destination = "/usr/local/bin/balancer"
    mode        = "0755"
  }

  file {
    destination = "/etc/haproxy/haproxy.cfg"
    content     = <<-EOT
      global
        maxconn 200
        stats socket /run/haproxy.sock level admin expose-fd listeners
        server-state-file /srv/haproxy.state

      defaults
        mode http
        option httpclose
        retries 0
        timeout connect 5s
        timeout client 30s
        timeout server 30s
        load-server-state-from-file global

      listen shop
        bind ${var.host.address}:80
        option httpchk GET /health
        default-server check inter 5s fastinter 200ms downinter 200ms
      %{for name, address in var.servers~}
        server ${name} ${address} disabled
      %{endfor~}
    EOT
  }

  inline = ["balancer reload"]

  expect { inline = ["balancer status"] }
  destroy { inline = ["balancer stop"] }
}

output "host" {
  description = "Whatever uses this waits until haproxy is up."
  value       = var.host
  depends_on  = [provisioner.haproxy]
}
