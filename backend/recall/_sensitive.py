"""The one rule on sensitive matters, for whatever a model writes down about a learner."""

from ..languages.language import known_codes, load_language, without_dots

FLAGS = """\
- sensitive: true if it touches health, disability, family, home life, religion, ethnicity, politics, sexuality, \
money, the law, or how to find or contact someone.
- learning_need: true only if the learner gave it as something that their teaching should allow for. Then note the \
need, and no more of the matter than that."""


def may_keep(text: str, *, sensitive: bool, learning_need: bool) -> bool:
    """The model's own flag is checked against the commonest cases, in every language."""
    if learning_need:
        return True
    return not sensitive and not any(load_language(code).has("sensitive", without_dots(text)) for code in known_codes())
