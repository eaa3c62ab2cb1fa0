"""Reading the body of an OpenAI-compatible server's reply."""

from typing import Any

from harness.language_models.protocol import Answer

# The incident of each way in which an answer may end. Any other end is a failure of the server.
_INCIDENTS_BY_FINISH_REASON = {
    **dict.fromkeys(["stop", "stop_sequence", "eos", "eos_token", "end_turn"]),
    **dict.fromkeys(["length", "model_length"], "cut_short"),
    "content_filter": "refused",
}


def read_completion(completion: Any) -> Answer | None:
    """Gives None if the server broke off, which some report under the status 200."""
    if completion.get("error"):
        return None
    choice = completion["choices"][0]
    if choice.get("error") or choice.get("finish_reason") not in _INCIDENTS_BY_FINISH_REASON:
        return None
    message, tokens = choice["message"], (choice.get("logprobs") or {}).get("content") or []
    if refusal := message.get("refusal"):
        return Answer(str(refusal), incident="refused")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    text = content.encode(errors="replace").decode()
    scores = [token.get("logprob") for token in tokens]
    total = sum(scores) if scores and None not in scores else None
    return Answer(text, total, len(scores), _INCIDENTS_BY_FINISH_REASON[choice["finish_reason"]])
