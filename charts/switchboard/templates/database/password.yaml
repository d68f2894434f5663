{{- define "switchboard.passwordPod" -}}
{{- $secret := include "switchboard.name" (list . "database") -}}
metadata:
  labels:
    {{- include "switchboard.selector" (list . "password") | nindent 4 }}
spec:
  serviceAccountName: {{ $secret }}
  {{- include "switchboard.podBasics" . | nindent 2 }}
  restartPolicy: OnFailure
  containers:
    - name: generate-password
      image: {{ include "switchboard.operatorImage" . }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [generate-password, --namespace, {{ .Release.Namespace | quote }}, --secret, {{ $secret }}]
      resources:
        {{- toYaml .Values.operator.resources | nindent 8 }}
      securityContext:
        {{- include "switchboard.containerSecurity" . | nindent 8 }}
{{- end }}

{{- if not .Values.database.existingSecret.name }}
{{- $pod := include "switchboard.passwordPod" . }}
# It is no hook, since Helm runs those before the Secret exists or after the database is ready.
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's pod cannot be edited, so another pod makes another Job.
  name: {{ include "switchboard.name" (list . "init") }}-{{ sha256sum $pod | trunc 6 }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "switchboard.labels" (list . "password") | nindent 4 }}
spec:
  template:
    {{- $pod | nindent 4 }}
{{- end }}
