apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    name: openai:qwen3
    baseUrl: http://ollama:11434/v1
    # Ollama cuts a longer request without an error. Use the value of its OLLAMA_CONTEXT_LENGTH.
    contextTokens: 8192
    instructions: You are a personal assistant. Be brief.
