terraform {
  required_providers {
    restapi = { source = "mastercard/restapi" }
  }
}

variable "name" {
  type = string
}

variable "image" {
  type = string
}

variable "ssh" {
  type = object({ user = string, key_file = string, bastion_host = string, bastion_port = number })
}

# The cloud picks the address, and a replacement gets another. An aws_instance or the like would stand here.
resource "restapi_object" "this" {
  path                    = "/machines"
  data                    = jsonencode({ name = var.name, image = var.image })
  ignore_server_additions = true

  connection {
    host         = self.api_data.address
    port         = 22
    user         = var.ssh.user
    private_key  = file(pathexpand(var.ssh.key_file))
    bastion_host = var.ssh.bastion_host
    bastion_port = var.ssh.bastion_port
  }

  lifecycle {
    replace_triggered_by = [var.image]
  }
}

output "host" {
  description = "Whoever runs something for this object gets the connection above with it."
  value       = { id = restapi_object.this.id, address = restapi_object.this.api_data.address }
}
