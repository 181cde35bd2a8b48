variable "address" {
  type = string
}

variable "bastion" {
  description = "The address of the host to connect through."
  type        = string
  default     = null
}

variable "image" {
  description = "A change replaces the machine."
  type        = string
  default     = "1"
}

variable "ssh" {
  description = "How to log in."
  type        = object({ user = string, port = number, key_file = string })
}

# This stands for a machine whose address is known only once it exists. With a cloud it would be an aws_instance.
resource "terraform_data" "this" {
  input            = var.address
  triggers_replace = [var.image, var.address]

  connection {
    host         = self.output
    user         = var.ssh.user
    port         = var.ssh.port
    private_key  = var.ssh.key_file == null ? null : file(pathexpand(var.ssh.key_file))
    bastion_host = var.bastion
  }
}

output "host" {
  description = "Whatever acts on this host takes the machine's connection along with its id."
  value       = { id = terraform_data.this.id, address = terraform_data.this.output }
}
