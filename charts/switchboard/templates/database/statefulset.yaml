{{- if not .Values.database.existingSecret.name }}
{{- $component := list . "database" }}
{{- $name := include "switchboard.name" $component }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "switchboard.metadata" $component | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  # Under the default policy, an upgrade cannot replace a pod that never got ready.
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels:
      {{- include "switchboard.selector" $component | nindent 6 }}
  # Nothing in here may depend on the release's version, or every upgrade would restart the pod.
  template:
    metadata:
      labels:
        {{- include "switchboard.selector" $component | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "switchboard.podBasics" . | nindent 6 }}
      securityContext: {fsGroup: 999, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: postgres
          image: {{ include "switchboard.mirrored" (list . .Values.database.image) | quote }}
          command:
            - bash
            - -c
            - |
              {{- .Files.Get "files/start-postgres.sh" | trim | nindent 14 }}
          env:
            - name: PGDATA
              value: /var/lib/postgresql/data/pgdata
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ $name }}, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec: {command: [pg_isready, --quiet]}
            periodSeconds: 3
            timeoutSeconds: 5
          lifecycle:
            # On SIGTERM, PostgreSQL would wait for the dispatcher's connections to end.
            preStop:
              exec: {command: [pg_ctl, stop, --mode=fast, --no-wait]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: socket, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
          resources:
            {{- toYaml .Values.database.resources | nindent 12 }}
          securityContext:
            runAsUser: 999
            runAsGroup: 999
            {{- include "switchboard.containerSecurity" . | nindent 12 }}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.database.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.database.storage.size | quote }}
{{- end }}
