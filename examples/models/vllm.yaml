apiVersion: switchboard.chat/v1alpha1
kind: Agent
metadata: {name: assistant}
spec:
  model:
    # For tools, start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser.
    name: openai:Qwen/Qwen3-8B
    baseUrl: http://vllm:8000/v1
    settings:
      temperature: 0.7
      maxTokens: 2000
      extraBody:
        chat_template_kwargs: {enable_thinking: false}
    instructions: You are a personal assistant. Be brief.
