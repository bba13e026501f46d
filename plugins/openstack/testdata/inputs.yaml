inputs:
  name: {description: Leads the name of everything that the test creates.}
  image: {}
  flavor: {}
  external: {description: The name of the external network.}
  cidr: {}
  folder: {description: Where key files go.}
