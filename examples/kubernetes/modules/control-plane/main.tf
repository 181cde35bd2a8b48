variable "host" {
  type = object({ id = string, address = string })
}

variable "port" {
  type    = number
  default = 6443
}

provisioner "remote-exec" "api" {
  resource  = var.host
  sensitive = true

  file {
    source      = "${path.module}/control.sh"
    destination = "kubernetes/control.sh"
    mode        = "0755"
  }

  file {
    content     = "address=${self.address}\nport=${var.port}\n"
    destination = "kubernetes/settings"
  }

  inline = ["kubernetes/control.sh restart"]

  # Every plan takes the credentials from the host again, so it notices a rotation.
  expect {
    inline = [
      "kubernetes/control.sh status",
      "cp kubernetes/private/token kubernetes/private/certificate \"$STEMFORM_OUTPUT\"",
    ]
  }

  diagnose {
    inline = ["tail -n 20 kubernetes/private/*.log"]
  }

  destroy {
    inline = ["kubernetes/control.sh stop", "rm -rf kubernetes/private"]
  }
}

output "port" {
  value = var.port
}

output "credentials" {
  description = "The administrator's token, and the API server's certificate, which is for the name \"kubernetes\"."
  value       = provisioner.api.output
  sensitive   = true
}
