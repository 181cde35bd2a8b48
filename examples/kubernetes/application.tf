resource "kubernetes_manifest" "definition" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "greetings.example.com" }
    spec = {
      group = "example.com"
      scope = "Namespaced"
      names = { kind = "Greeting", plural = "greetings" }
      versions = [{
        name    = "v1"
        served  = true
        storage = true
        schema = {
          openAPIV3Schema = {
            type       = "object"
            properties = { spec = { type = "object", properties = { message = { type = "string" } } } }
          }
        }
      }]
    }
  }

  wait {
    condition {
      type   = "Established"
      status = "True"
    }
  }
}

# The provider cannot plan a Greeting until the API knows that kind. With depends_on, it waits for a later round.
resource "kubernetes_manifest" "greeting" {
  depends_on = [kubernetes_manifest.definition]

  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Greeting"
    metadata   = { name = "hello", namespace = "default" }
    spec       = { message = var.message }
  }
}

output "message" {
  description = "As the API server has it."
  value       = kubernetes_manifest.greeting.object.spec.message
}
