# Two workers that keep their state in Kafka. Set `image` and `bootstrap.servers`, then:
#   kubectl create secret generic graft --from-literal=GRAFT_TOKEN=$(openssl rand -hex 24)
#   kubectl apply -f kubernetes.yaml
# Every key of that secret is a variable, to which configs refer as ${env:NAME}.
apiVersion: v1
kind: ConfigMap
metadata:
  name: graft
data:
  worker.properties: |
    bootstrap.servers=kafka:9092
    group.id=graft
    config.storage.topic=graft-configs
    offset.storage.topic=graft-offsets
    status.storage.topic=graft-statuses
    listeners=http://0.0.0.0:8083
    rest.advertised.host.name=${env:POD_IP}
    rest.auth.token=${env:GRAFT_TOKEN}
    log.format=json
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: graft
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: graft}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graft}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: graft}
      containers:
        - name: graft
          image: graft:0.1.0
          args: [run, /etc/graft/worker.properties]
          envFrom:
            - secretRef: {name: graft}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: rest, containerPort: 8083}
          livenessProbe:
            httpGet: {path: /health/live, port: rest}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health/ready, port: rest}
            timeoutSeconds: 5
          # Each task may use its memory.budget.bytes, 96 MiB unless set.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/graft, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: graft}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: graft
spec:
  selector: {app.kubernetes.io/name: graft}
  ports:
    - {name: rest, port: 8083, targetPort: rest}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: graft
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: graft}
---
# Only pods of this namespace with the label graft-client=true reach the API.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: graft
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: graft}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {graft-client: "true"}
      ports:
        - port: rest
