adapter:
  customImages: []
  deviceStorage:
    className: ''
    size: 1Gi
  egressCidrs: []
  imageTag: ''
  resources:
    limits:
      memory: 256Mi
    requests:
      cpu: 10m
      memory: 80Mi
  rollout:
    maxUnavailable: 3
    minReadySeconds: 15
  sidecarImages:
    signal-cli: ghcr.io/asamk/signal-cli:0.14.6
  sidecarResources:
    limits:
      memory: 1Gi
    requests:
      cpu: 50m
      memory: 256Mi
api:
  users: []
crds:
  enabled: true
database:
  caSecret:
    key: ca.crt
    name: ''
  existingSecret:
    key: url
    name: ''
  image: docker.io/library/postgres:17-bookworm
  resources:
    limits:
      memory: 1Gi
    requests:
      cpu: 100m
      memory: 256Mi
  storage:
    className: ''
    size: 8Gi
dispatcher:
  agentPrivateCidrs: []
  agentProxyHosts: []
  drainSeconds: 20
  replicas: 1
  resources:
    limits:
      memory: 768Mi
    requests:
      cpu: 100m
      memory: 288Mi
image:
  mirror: ''
  pullPolicy: IfNotPresent
  pullSecrets: []
  registry: registry.example.com/team
  tag: ''
logFormat: text
logLevel: INFO
monitoring:
  alertLabels: {}
  alerts: {}
  dashboard:
    annotations: {}
    enabled: true
    labels:
      grafana_dashboard: '1'
  enabled: false
  interval: ''
  labels: {}
  runbookUrl: docs/runbooks.md
namespaces: []
operator:
  resources:
    limits:
      memory: 384Mi
    requests:
      cpu: 50m
      memory: 160Mi
  setupGraceSeconds: 60
outbound:
  caBundle: ''
  proxy:
    credentialsSecret: ''
    noProxy: []
    peers: []
    url: ''
publicUrl: ''
rbac:
  aggregate: true
retry:
  backoffMultiplier: 2
  initialBackoffMs: 1000
  maxBackoffMs: 60000
routing:
  httpRoute:
    parentRefs: []
  ingress:
    annotations: {}
    className: ''
    tlsSecretName: ''
  kind: None
