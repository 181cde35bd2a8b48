variable "address" {
  description = "The machine's address, which a replacement keeps."
  type        = string
}

variable "image" {
  description = "A change replaces the machine."
  type        = string
}

variable "ssh" {
  description = "How to log in."
  type        = object({ user = string, port = number, key_file = string })
}

# This stands for a machine with a fixed address. With a cloud it would be an aws_instance or the like.
resource "terraform_data" "this" {
  input            = var.address
  triggers_replace = [var.image, var.address]

  # For `stemform ssh` and `stemform inventory`.
  connection {
    host        = self.input
    user        = var.ssh.user
    port        = var.ssh.port
    private_key = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
  }
}

output "host" {
  description = "The machine's address, and an id that is new with each replacement."
  value       = { id = terraform_data.this.id, address = terraform_data.this.input }
}
