"""What the `controls` commands share."""

from collections.abc import Sequence

from harness.config.manifest import check_language_code
from harness.errors import UserError
from harness.metrics.checks import fits_script


def language_of(lines: Sequence[str], code: str) -> str:
    """The language that the user named, if the text can be in it."""
    try:
        language = check_language_code(code)
    except ValueError as error:
        raise UserError(f"--lang: {error}") from None
    if not fits_script(lines, language):
        raise UserError(f"The text is not in the script of '{language}'. Correct --lang.")
    return language
