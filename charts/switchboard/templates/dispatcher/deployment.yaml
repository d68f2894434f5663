{{- $component := list . "dispatcher" -}}
{{- $database := include "switchboard.name" (list . "database") -}}
{{- $databaseCa := .Values.database.caSecret -}}
{{- if and $databaseCa.name (not .Values.database.existingSecret.name) -}}
{{- fail "database.caSecret is for your own PostgreSQL, since the bundled one serves no TLS; set database.existingSecret too" -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "switchboard.metadata" $component | nindent 2 }}
spec:
  replicas: {{ .Values.dispatcher.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "switchboard.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "switchboard.labels" $component | nindent 8 }}
      {{- if .Values.outbound.caBundle }}
      annotations:
        switchboard.chat/ca-bundle: {{ include "switchboard.caBundle" . | quote }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "switchboard.name" $component }}
      {{- include "switchboard.podBasics" . | nindent 6 }}
      # The drain, with time for the pause before it and for handing back the rest.
      terminationGracePeriodSeconds: {{ add .Values.dispatcher.drainSeconds 15 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "switchboard.selector" $component | nindent 14 }}
      # As a second constraint, zones would turn off both where nodes have no zone.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    {{- include "switchboard.selector" $component | nindent 20 }}
      containers:
        - name: dispatcher
          image: {{ include "switchboard.operatorImage" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [dispatcher]
          lifecycle:
            # It serves on until every node has taken it out of the Service.
            preStop:
              sleep: {seconds: 2}
          env:
            {{- if .Values.database.existingSecret.name }}
            - name: SWITCHBOARD_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  {{- toYaml .Values.database.existingSecret | nindent 18 }}
            {{- else }}
            - name: SWITCHBOARD_DATABASE_URL
              value: postgresql://switchboard@{{ $database }}.{{ .Release.Namespace }}.svc:5432/switchboard
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: {{ $database }}, key: password}
            {{- end }}
            - name: SWITCHBOARD_REPLICA
              valueFrom:
                fieldRef: {fieldPath: metadata.uid}
            - name: SWITCHBOARD_DRAIN_SECONDS
              value: {{ .Values.dispatcher.drainSeconds | quote }}
            - name: SWITCHBOARD_RETRY
              value: {{ include "switchboard.retry" . | quote }}
            - name: SWITCHBOARD_AGENT_PRIVATE_CIDRS
              value: {{ toJson .Values.dispatcher.agentPrivateCidrs | quote }}
            {{- include "switchboard.sharedEnv" . | nindent 12 }}
            {{- if .Values.outbound.proxy.url }}
            - name: SWITCHBOARD_PROXY
              value: {{ include "switchboard.proxy" . | quote }}
            - name: SWITCHBOARD_AGENT_PROXY_HOSTS
              value: {{ toJson .Values.dispatcher.agentProxyHosts | quote }}
            {{- with $secret := .Values.outbound.proxy.credentialsSecret }}
            {{- range list "username" "password" }}
            - name: SWITCHBOARD_PROXY_{{ upper . }}
              valueFrom:
                secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- if .Values.outbound.caBundle }}
            - name: SSL_CERT_FILE
              value: /var/run/switchboard/trust/ca.crt
            {{- end }}
            {{- if $databaseCa.name }}
            - name: SWITCHBOARD_DATABASE_CA_FILE
              value: /var/run/switchboard/trust/database.crt
            {{- end }}
          ports:
            - {name: api, containerPort: 8080}
            - {name: link, containerPort: 8081}
            - {name: pages, containerPort: 8082}
            - {name: metrics, containerPort: 9090}
          {{- include "switchboard.probes" . | nindent 10 }}
          resources:
            {{- toYaml .Values.dispatcher.resources | nindent 12 }}
          securityContext:
            {{- include "switchboard.containerSecurity" . | nindent 12 }}
      {{- if or .Values.outbound.caBundle $databaseCa.name }}
          volumeMounts:
            - {name: trust, mountPath: /var/run/switchboard/trust, readOnly: true}
      volumes:
        - name: trust
          projected:
            sources:
              {{- if .Values.outbound.caBundle }}
              - downwardAPI:
                  items:
                    - path: ca.crt
                      fieldRef:
                        apiVersion: v1
                        fieldPath: metadata.annotations['switchboard.chat/ca-bundle']
              {{- end }}
              {{- if $databaseCa.name }}
              # Only this key: the Secret may hold the CA's private one too.
              - secret:
                  name: {{ quote $databaseCa.name }}
                  items: [{key: {{ quote $databaseCa.key }}, path: database.crt}]
              {{- end }}
      {{- end }}
