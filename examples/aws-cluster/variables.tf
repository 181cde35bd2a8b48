variable "ami" {
  description = "A Linux image in the region."
  type        = string
}

variable "region" {
  type    = string
  default = "us-east-1"
}

variable "workers" {
  description = "How many workers join the leader."
  type        = number
  default     = 2
}

variable "network" {
  description = "The VPC's range. The nodes go in its first /24."
  type        = string
  default     = "10.21.0.0/16"
}

variable "ssh" {
  description = "How to reach the nodes' private addresses. The public key is read from key_file with .pub added."
  type = object({
    key_file     = optional(string, "~/.ssh/id_ed25519")
    user         = optional(string, "admin")
    port         = optional(number, 22)
    from         = optional(string, "10.0.0.0/8")
    bastion_host = optional(string)
  })
  default = {}
}
