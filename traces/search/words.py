"""Splits content and queries into the words of the search index.

Content is never parsed: JSON is cut at its quotes, and since a trace repeats its history in every span, the distinct
pieces are few.
"""

import re
import unicodedata
from collections.abc import Iterable

from traces.repeats import without_repeats
from traces.values import unescape

# ASCII letters become small, and all other ASCII but digits becomes a space.
_FOLD = bytes(b if b > 127 else ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(256))
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a word can't be told by its spaces.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f]+)"
)
# Ids that frameworks make up. Nobody types them, and each would be an entry of its own in the index.
_MADE_UP = re.compile(
    rb'"(?:(?:lc_|call_|chatcmpl-|msg_|toolu_|resp_|run-)[\w-]{16,}|[^":\s]{1,100}+:[0-9a-f]{8}-[0-9a-f-]{27}(?:\|[^"]*)?)\\*(?=")'
)
_ENCODED = re.compile(rb"[\w+/=\\:;,.-]+")
_ESCAPE = re.compile(rb"\\[nrtu]")
_BREAK = re.compile(rb"\\[nrt]")
_AFTER_BACKSLASH = re.compile(rb"\\\\([nrt]\w+)")
# The keys and constants of the frameworks' own JSON, which would make every trace a hit.
_PLUMBING = frozenset(
    b"""lc type id kwargs constructor langchain schema messages message content data name role parts text args
    additional_kwargs response_metadata usage_metadata tool_calls invalid_tool_calls tool_call tool_call_id artifact
    refusal generations generation_info llm_output finish_reason logprobs token_usage completion_tokens prompt_tokens
    total_tokens input_tokens output_tokens completion_tokens_details prompt_tokens_details input_token_details
    output_token_details accepted_prediction_tokens rejected_prediction_tokens audio_tokens reasoning_tokens text_tokens
    cached_tokens image_tokens cache_write_tokens cache_read cache_creation audio reasoning model_provider model_name
    system_fingerprint service_tier normalized_finish_reason ls_integration ls_provider ls_model_name ls_model_type
    ls_temperature langgraph_step langgraph_node langgraph_triggers langgraph_path langgraph_checkpoint_ns checkpoint_ns
    __pregel_pull __pregel_push metadata status human ai HumanMessage AIMessage SystemMessage ToolMessage""".split()
)


def pieces_of(values: Iterable[bytes]) -> set[bytes]:
    # First by object, which leaves half of the text to cut finer.
    objects = set(b"{".join(without_repeats(values)).split(b"{"))
    return set(b'"'.join(objects).split(b'"'))


def content_words(pieces: set[bytes]) -> bytes:
    kept = [p for p in pieces - _PLUMBING if len(p) < 1000 or not _ENCODED.fullmatch(p)]  # not images
    text = _MADE_UP.sub(b"", b'"%b"' % b'"'.join(kept))
    if _ESCAPE.search(text):
        if b"\\u" in text:
            text = unescape(text.decode(errors="replace").replace("\\\\u", "\\u")).encode(errors="replace")
        # After two backslashes an "n" is a line break in nested JSON, or a letter in a Windows path.
        text = b" ".join([_BREAK.sub(b" ", text), *_AFTER_BACKSLASH.findall(text)])
    return _words(text, letters=True)


def query_words(query: str) -> list[bytes]:
    return _words(query.encode(errors="replace"), letters=False).split()


def _words(text: bytes, *, letters: bool) -> bytes:
    """Between spaces. With `letters`, each letter of an unspaced script is a word too."""
    folded = text.translate(_FOLD)
    if folded.isascii():
        return folded
    words = set(folded.split())
    foreign = (
        part for word in words if not word.isascii() for part in _unicode_words(word.decode(errors="replace"), letters)
    )
    return b" ".join([*filter(bytes.isascii, words), *map(str.encode, set(foreign))])


def _unicode_words(text: str, letters: bool) -> Iterable[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    if not text.isalnum():
        # Marks stay, since in many scripts they are the vowels.
        text = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text)
    for index, part in enumerate(_UNSPACED.split(text)):
        if index % 2 == 0:
            yield from part.split()
            continue
        yield from (part[start : start + 2] for start in range(len(part) - 1))
        if letters or len(part) == 1:
            yield from part
