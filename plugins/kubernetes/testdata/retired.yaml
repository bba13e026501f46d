apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: old}
spec:
  rollbackTo: {revision: 1}
  template:
    metadata:
      labels: {appName: old}
      annotations:
        pod.beta.kubernetes.io/init-containers: '[{"name": "first", "image": "busybox"}]'
    spec:
      containers: [{name: main, image: nginx}]
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: old}
spec:
  template:
    metadata: {labels: {app: daemon}}
    spec:
      containers: [{name: main, image: nginx}]
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: old}
spec:
  backend: {serviceName: old, servicePort: http}
  rules:
    - http:
        paths: [{path: /, backend: {serviceName: old, servicePort: 80}}]
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: old}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: old}
  maxReplicas: 3
  metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 60}}]
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: "widgets.{{ namespace }}.example.com"}
spec:
  group: "{{ namespace }}.example.com"
  version: v1
  names: {kind: Widget, plural: widgets}
  additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.widgetSize}]
  validation:
    openAPIV3Schema:
      properties:
        spec:
          properties: {widgetSize: {type: integer}}
---
apiVersion: "{{ namespace }}.example.com/v1"
kind: Widget
metadata: {generateName: widget-}
spec: {widgetSize: 3, notInTheSchema: kept}
