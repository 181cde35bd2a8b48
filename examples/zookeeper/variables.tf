variable "addresses" {
  description = "The fixed addresses of three hosts that have Debian's zookeeper package, with its own service off."
  type        = list(string)

  validation {
    condition     = length(var.addresses) >= 3
    error_message = "An ensemble needs at least three hosts."
  }
}

variable "ssh" {
  description = "How to log in. What is left out comes from your SSH agent and ~/.ssh/config."
  type = object({
    user     = optional(string)
    port     = optional(number)
    key_file = optional(string)
  })
  default = {}
}

variable "ports" {
  type    = object({ client = number, peer = number, election = number })
  default = { client = 2181, peer = 2888, election = 3888 }
}

variable "settings" {
  description = "More lines for zoo.cfg. A change restarts the nodes one at a time."
  type        = map(string)
  default     = {}
}

variable "image" {
  description = "Stands for the machines' image. A change replaces the nodes one at a time."
  type        = string
  default     = "1"
}

variable "patience" {
  description = "How long a node has to join the quorum."
  type        = string
  default     = "2m"
}
