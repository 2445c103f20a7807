# Qualifies one node. Set the node, the image, what the node should be and its number of GPUs, then
# `kubectl create -f` it.
# The container's exit code is gpuqual's: 0 pass, 1 fail, 2 bad arguments, 3 inconclusive.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: gpuqual-
  labels:
    app.kubernetes.io/name: gpuqual
spec:
  # A second try could hide a fault that comes and goes.
  backoffLimit: 0
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpuqual
    spec:
      restartPolicy: Never
      nodeSelector:
        kubernetes.io/hostname: NODE
      tolerations:
        # A node is usually cordoned while it is qualified.
        - key: node.kubernetes.io/unschedulable
          operator: Exists
        - key: amd.com/gpu
          operator: Exists
      automountServiceAccountToken: false
      containers:
        - name: gpuqual
          image: IMAGE  # one in which the gpuqual package is installed
          # EXPECTED is such as 8xmi300x. With it, a GPU that the node lacks is a failure.
          command: [gpuqual, run, --level, standard, --expect, EXPECTED, --out, /reports/$(POD)]
          env:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          resources:
            limits:
              amd.com/gpu: 8  # all of them: a GPU that is withheld keeps the node from passing
          # The verdict is the last line, and so shows in `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: reports
              mountPath: /reports
            - name: memory
              mountPath: /var/lib/gpuqual
      volumes:
        # On the node, so that the report outlives the pod and a reboot.
        - name: reports
          hostPath:
            path: /var/log/gpuqual/jobs
            type: DirectoryOrCreate
        # What earlier runs saw of the node, so that this one notices what has changed.
        - name: memory
          hostPath:
            path: /var/lib/gpuqual
            type: DirectoryOrCreate
