variable "ami" { type = string }
variable "ports" {
  type    = list(number)
  default = [22, 443]
}

data "aws_availability_zones" "all" {}

locals {
  subnets = { for index, zone in slice(data.aws_availability_zones.all.names, 0, 2) : zone => index }
}

resource "aws_vpc" "main" {
  cidr_block = "10.9.0.0/16"
  tags       = { Name = "estate" }
}

resource "aws_subnet" "zone" {
  for_each          = local.subnets
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value)
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.main.id

  dynamic "ingress" {
    for_each = var.ports
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = [aws_vpc.main.cidr_block]
    }
  }

  # No blocks at all leave the rules to the resource below. An empty list would remove them.
  dynamic "egress" {
    for_each = []
    content {
      protocol  = "-1"
      from_port = 0
      to_port   = 0
    }
  }
}

resource "aws_vpc_security_group_egress_rule" "inside" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = aws_vpc.main.cidr_block
}

resource "aws_s3_bucket" "assets" {
  bucket = "estate-assets"
}

resource "aws_s3_object" "page" {
  bucket  = aws_s3_bucket.assets.id
  key     = "café/index.html"
  content = "<p>${aws_eip.web.public_ip}</p>"
}

data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}

data "aws_iam_policy_document" "read" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${aws_s3_bucket.assets.arn}/*"]
  }
}

resource "aws_iam_role" "web" {
  name               = "web"
  assume_role_policy = data.aws_iam_policy_document.trust.json
}

resource "aws_iam_role_policy" "read" {
  name   = "read"
  role   = aws_iam_role.web.id
  policy = data.aws_iam_policy_document.read.json
}

resource "aws_instance" "web" {
  for_each               = aws_subnet.zone
  ami                    = var.ami
  instance_type          = "t3.micro"
  subnet_id              = each.value.id
  vpc_security_group_ids = [aws_security_group.web.id]
}

resource "aws_eip" "web" {
  domain   = "vpc"
  instance = values(aws_instance.web)[0].id
}

output "vpc" { value = aws_vpc.main.id }
output "instances" { value = [for instance in aws_instance.web : instance.id] }
