"""Lets an agent on ADK answer "draw" with a picture, as a model that makes images does."""

from google.adk.models import LlmResponse
from google.genai.types import Content, Part


def draw(callback_context, llm_request):
    if llm_request.contents[-1].parts[0].text != "draw":
        return None
    parts = [Part(text="Here."), Part.from_bytes(data=b"GIF89a", mime_type="image/gif")]
    return LlmResponse(content=Content(role="model", parts=parts))
