variable "followers" {
  description = "How many followers to run."
  type        = number
  default     = 3
}

variable "hosts" {
  description = "SSH hosts that have Node 20 or later, the leader's first. With none, everything runs on this machine."
  type        = list(string)
  default     = []
}

variable "ssh" {
  description = "How to log in to the hosts. What is left out comes from your SSH agent and ~/.ssh/config."
  type = object({
    user     = optional(string)
    port     = optional(number)
    key_file = optional(string)
  })
  default = {}
}
