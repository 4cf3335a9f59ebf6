"""Names as code and tables spell them."""

import re
import unicodedata


def snake_case(name: str, *, digits: bool = False) -> str:
    """`adID` is `ad_id` and `Cost (USD)` is `cost_usd`. Letters of any alphabet are kept."""
    spelled = []
    name = unicodedata.normalize("NFC", name)
    for before, letter, after in zip(f" {name}", name, f"{name[1:]} ", strict=False):
        ends_acronym = before.isupper() and after.islower()
        starts_word = letter.isupper() and (before.islower() or before.isdigit() or ends_acronym)
        if starts_word or (digits and letter.isdigit() != before.isdigit()):
            spelled.append("_")
        spelled.append(letter.lower() if unicodedata.category(letter)[0] in "LMN" else "_")
    return re.sub("_+", "_", "".join(spelled)).strip("_") or name
