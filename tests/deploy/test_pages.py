"""The pages in a real browser."""

import pytest

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("pages")]


@pytest.mark.parametrize("overflow", ["auto", "hidden", "visible"])
def test_the_check_sees_a_clipped_column(browser, tmp_path, overflow):
    (page := tmp_path / "page.html").write_text(
        f'<!doctype html><div style="overflow-x: {overflow}"><table><tr>'
        '<td style="min-width: 300px">first<td style="min-width: 300px">second'
        '<td style="min-width: 300px">third</table></div>'
    )
    assert browser.clipped(page) == ["phone: <td> second", "phone: <td> third", "A4: <td> third"]
