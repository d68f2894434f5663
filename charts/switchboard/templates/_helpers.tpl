{{/* Prefixes every name. Short enough for the longest suffix, and for a StatefulSet's own. */}}
{{- define "switchboard.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-switchboard" .Release.Name) (contains "switchboard" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{/* These three take (list $ COMPONENT). */}}
{{- define "switchboard.name" -}}
{{ include "switchboard.fullname" (first .) }}-{{ last . }}
{{- end }}

{{- define "switchboard.selector" -}}
app.kubernetes.io/name: switchboard
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "switchboard.labels" -}}
{{- $root := first . -}}
{{ include "switchboard.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* The metadata of a component's namespaced objects. Takes (list $ COMPONENT). */}}
{{- define "switchboard.metadata" -}}
name: {{ include "switchboard.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "switchboard.labels" . | nindent 2 }}
{{- end }}

{{- define "switchboard.registry" -}}
{{- $help := "image.registry is not set. No images are published: run `make images push REGISTRY=registry.example.com/team`, then install with `--set image.registry=registry.example.com/team`." -}}
{{ required $help .Values.image.registry | trimSuffix "/" }}
{{- end }}

{{- define "switchboard.operatorImage" -}}
{{ include "switchboard.registry" . }}/switchboard-operator:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "switchboard.adapterImage" -}}
{{ include "switchboard.registry" . }}/switchboard-adapter:{{ coalesce .Values.adapter.imageTag .Values.image.tag .Chart.AppVersion }}
{{- end }}

{{/* Somebody else's image, from the mirror if there is one. Takes (list $ IMAGE). */}}
{{- define "switchboard.mirrored" -}}
{{- $mirror := (first .).Values.image.mirror | trimSuffix "/" -}}
{{- $image := last . -}}
{{- if and $mirror $image (not (hasPrefix (print $mirror "/") $image)) -}}
{{ $mirror }}/{{ regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $image "" }}
{{- else -}}
{{ $image }}
{{- end -}}
{{- end }}

{{- define "switchboard.sidecarImages" -}}
{{- $images := dict -}}
{{- range $name, $image := .Values.adapter.sidecarImages -}}
{{- $_ := set $images $name (include "switchboard.mirrored" (list $ $image)) -}}
{{- end -}}
{{ toJson $images }}
{{- end }}

{{/* For every pod. Service links would add variables that look like settings. */}}
{{- define "switchboard.podBasics" -}}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The settings that the operator and the dispatcher both have. */}}
{{- define "switchboard.sharedEnv" -}}
- name: SWITCHBOARD_NAMESPACES
  value: {{ toJson .Values.namespaces | quote }}
- name: SWITCHBOARD_LOG_LEVEL
  value: {{ .Values.logLevel }}
- name: SWITCHBOARD_LOG_FORMAT
  value: {{ .Values.logFormat }}
{{- with .Values.publicUrl }}
- name: SWITCHBOARD_PUBLIC_URL
  value: {{ quote . }}
{{- end }}
{{- end }}

{{- define "switchboard.retry" -}}
{{- if gt (int .Values.retry.initialBackoffMs) (int .Values.retry.maxBackoffMs) -}}
{{- fail "retry.initialBackoffMs must not be greater than retry.maxBackoffMs" -}}
{{- end -}}
{{ toJson .Values.retry }}
{{- end }}

{{/* The chosen kind's settings as JSON, under the key httpRoute or ingress; or {}. */}}
{{- define "switchboard.routing" -}}
{{- $routing := .Values.routing -}}
{{- if eq $routing.kind "HTTPRoute" -}}
  {{- $parents := list -}}
  {{- range $routing.httpRoute.parentRefs -}}
    {{- /* Left out, it would mean each Channel's own namespace. */ -}}
    {{- $parents = append $parents (merge (deepCopy .) (dict "namespace" $.Release.Namespace)) -}}
  {{- else -}}
    {{- fail "routing.kind is HTTPRoute, so routing.httpRoute.parentRefs must name a Gateway" -}}
  {{- end -}}
  {{- dict "httpRoute" (dict "parentRefs" $parents) | toJson -}}
{{- else if eq $routing.kind "Ingress" -}}
  {{- dict "ingress" $routing.ingress | toJson -}}
{{- else -}}
  {}
{{- end -}}
{{- end }}

{{- define "switchboard.publicHost" -}}
{{- $url := lower .Values.publicUrl -}}
{{- if not (regexMatch "^https?://([a-z0-9-]+[.])*[a-z][a-z0-9-]*(:[0-9]+)?/?$" $url) -}}
{{- fail "routing needs a publicUrl with a DNS name and no path, such as https://chat.example.com; for any other, set routing.kind to None and route it yourself" -}}
{{- end -}}
{{ (urlParse $url).hostname }}
{{- end }}

{{/* Pod Security "restricted", with a read-only root. */}}
{{- define "switchboard.containerSecurity" -}}
runAsNonRoot: true
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "switchboard.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: metrics}
  periodSeconds: 1
  failureThreshold: 120
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 5
{{- end }}
