apiVersion: v1
kind: Secret
metadata: {name: azure}
stringData:
  token: replace-with-your-azure-key
---
apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    # Write the name of your deployment, and paste its target URI from Azure's portal.
    name: openai:my-deployment
    baseUrl: https://my-resource.openai.azure.com/openai/deployments/my-deployment/chat/completions?api-version=2025-01-01-preview
    secretRef: {name: azure}
    instructions: You are a personal assistant. Be brief.
