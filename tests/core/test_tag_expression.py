import pytest

from airflow_bollhav.core.tag_expression import parse_tags
from airflow_bollhav.errors import TagExpressionError

MODELS = ["a", "b", "ab", "ac", "bc", "c"]


@pytest.mark.parametrize(
    ("expression", "matched"),
    [
        ("[a]", "a ab ac"),
        ("[a][b]", "a b ab ac bc"),
        (" [a] | [b] ", "a b ab ac bc"),
        ("[a & b]", "ab"),
        ("[a|b & c]", "ac bc"),
        ("[a|(b & c)]", "a ab ac bc"),
        ("[a & not:b]", "a ac"),
        ("[a & NOT: b]", "a ac"),
        ("[not:(a|b)]", "c"),
        ("not:[a & b]", "a b ac bc c"),
        ("[r:a & b]", "ab"),
    ],
)
def test_what_an_expression_matches(expression, matched):
    assert [tags for tags in MODELS if parse_tags(expression).matches(set(tags))] == matched.split()


@pytest.mark.parametrize("expression", ["[r:a][b]", "reload:[a][b]", "r:[a]|[b]"])
def test_reload_applies_to_the_matches_of_its_own_group(expression):
    assert [tags for tags in MODELS if parse_tags(expression).reloads(set(tags))] == [
        "a",
        "ab",
        "ac",
    ]


@pytest.mark.parametrize(
    ("expression", "character"),
    [
        ("[a] & [b]", 5),
        ("not [a]", 1),
        ("[a][b", 6),
        ("a", 1),
        ("[]", 2),
        ("[a b]", 4),
        ("[a,b]", 3),
    ],
)
def test_a_malformed_expression_is_pointed_at(expression, character):
    with pytest.raises(TagExpressionError, match=f"at character {character}:"):
        parse_tags(expression)


@pytest.mark.parametrize(
    "expression", ["[" + "(" * 99 + "a" + ")" * 99 + "]", "not:" * 2000 + "[a]"]
)
def test_deep_nesting_is_refused(expression):
    with pytest.raises(TagExpressionError, match="32 levels deep"):
        parse_tags(expression)
