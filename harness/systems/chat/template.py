"""A chat template that adds our instruction and control lines to a bare input."""

import json
from collections.abc import Mapping
from string import Formatter

from harness.systems.chat.conversation import REVISION_LINE, Conversation

# It rewrites `messages`, and the model's own template follows. A server may send a turn in parts.
_PREAMBLE = """\
{%%- set rewriting = namespace(messages=[] if messages[0]['role'] == 'system' else %(system)s) -%%}
{%%- for turn in messages -%%}
{%%- set source = turn['content'] if turn['content'] is string
    else turn['content'] | map(attribute='text') | join -%%}
{%%- set content = (%(prompt)s) if turn['role'] == 'user' else source -%%}
{%%- set rewriting.messages = rewriting.messages + [{'role': turn['role'], 'content': content}] -%%}
{%%- endfor -%%}
{%%- set messages = rewriting.messages -%%}
{%%- set enable_thinking = false -%%}
{{- '' }}"""


def template_variables(
    conversation: Conversation, values: Mapping[str, float]
) -> dict[str, object]:
    """Gives the variables that a caller of the template may set, with their defaults."""
    defaults = {**values, "level": conversation.level(values)}
    names = (name for _, name, _, _ in Formatter().parse(conversation.prompt))
    return {name: defaults[name] for name in names if name in defaults}


def with_conversation(
    template: str, conversation: Conversation, values: Mapping[str, float]
) -> str:
    defaults = template_variables(conversation, values)
    system = f"[{{'role': 'system', 'content': {_expression(conversation.system, defaults)}}}]"
    parts = {
        "system": system if conversation.system else "[]",
        "prompt": _expression(conversation.prompt, defaults),
    }
    return _PREAMBLE % parts + template


def _expression(text: str, defaults: Mapping[str, object]) -> str:
    """Turns a format string into an expression of Jinja, in which its own text is only quoted."""
    parts = []
    for literal, name, spec, _ in Formatter().parse(text.replace(REVISION_LINE, "")):
        parts.append(json.dumps(literal, ensure_ascii=False))
        if name and name in defaults:
            parts.append(f"'%{spec or 's'}' | format({name} | default({defaults[name]!r}))")
        elif name:
            parts.append(name)
    return " ~ ".join(parts)
