"""Find things on the page, or in its frame."""

from playwright.sync_api import expect


def drawn(page):
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")
    return page


def filter_by(page, tags):
    drawn(page).get_by_label("Filter by tag").fill(tags)
    page.get_by_label("Filter by tag").press("Enter")
    return drawn(page)


def names(page):
    return page.locator(".row:not([hidden]) .name").all_text_contents()


def cells(page, model):
    return page.locator(f".row[data-model='{model}'] .cell")


def states(page, model):
    return cells(drawn(page), model).evaluate_all("cells => cells.map(cell => cell.classList[1])")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
