"""Pages in a real browser: the Chromium on the PATH, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

# The width of each medium in CSS pixels. A4 is 210 mm wide, and the pages keep margins of 14 mm.
WIDTHS = {"phone": 390, "A4": round((210 - 28) * 96 / 25.4), "desktop": 1280}
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# What a reader cannot see without scrolling sideways, and text that spills out of its cell.
_CLIPPED = """() => {
  const faults = [];
  for (const element of document.querySelectorAll("h1, h2, p, li, dt, dd, th, td, caption, img")) {
    const box = element.getBoundingClientRect();
    if (!box.width && !box.height) continue;
    let left = 0, right = document.documentElement.clientWidth;
    for (let outer = element.parentElement; outer !== document.body; outer = outer.parentElement) {
      if (getComputedStyle(outer).overflowX === "visible") continue;
      left = Math.max(left, outer.getBoundingClientRect().left);
      right = Math.min(right, outer.getBoundingClientRect().right);
    }
    const spills = element.scrollWidth > element.clientWidth + 1;
    if (box.left < left - 1 || box.right > right + 1 || spills) {
      faults.push(`<${element.localName}> ${(element.alt ?? element.textContent).slice(0, 60)}`);
    }
  }
  return faults;
}"""
# The boxes are shrunk a little, since a font leaves space above and below its letters.
_ILLEGIBLE = """() => {
  const frame = document.documentElement.getBoundingClientRect(), faults = [];
  const texts = [...document.querySelectorAll("text")].map(text => {
    const box = text.getBoundingClientRect(), margin = Math.min(box.width, box.height) / 6;
    return {
      words: text.textContent.trim(), left: box.left + margin, right: box.right - margin,
      top: box.top + margin, bottom: box.bottom - margin,
    };
  }).filter(text => text.words);
  for (const [at, a] of texts.entries()) {
    const isInside = a.left >= frame.left && a.right <= frame.right;
    if (!isInside || a.top < frame.top || a.bottom > frame.bottom)
      faults.push(`${a.words} is cut off`);
    for (const b of texts.slice(at + 1)) {
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        faults.push(`${a.words} overlaps ${b.words}`);
    }
  }
  return faults;
}"""


class Browser:
    """One tab, which opens local files only."""

    def __init__(self, tab):
        self.tab = tab

    def open(self, path, medium="desktop"):
        """Lay a file out for one of `WIDTHS`, and return Playwright's page."""
        self.tab.set_viewport_size({"width": WIDTHS[medium], "height": 900})
        self.tab.emulate_media(media="print" if medium == "A4" else "screen")
        self.tab.goto(Path(path).resolve().as_uri())
        return self.tab

    def clipped(self, path):
        """The cells, texts and pictures that are cut off at 390 px or on A4."""
        return [
            f"{medium}: {fault}"
            for medium in ("phone", "A4")
            for fault in self.open(path, medium).evaluate(_CLIPPED)
        ]

    def illegible(self, path):
        """The texts of an SVG file that its edge cuts off, or that overlap."""
        return self.open(path).evaluate(_ILLEGIBLE)

    def screenshot(self, path, picture, medium="phone"):
        """Save the whole page as a PNG."""
        self.open(path, medium).screenshot(path=picture, full_page=True)

    def pdf(self, path, document):
        """Print the page on A4."""
        self.open(path, "A4").pdf(path=document, format="A4", print_background=True)


@contextmanager
def chromium(profile):
    """A `Browser` whose profile is in a new folder."""
    playwright = pytest.importorskip("playwright.sync_api")
    if (program := shutil.which("chromium")) is None:
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch_persistent_context(
            profile,
            executable_path=program,
            args=_FLAGS,
            chromium_sandbox=os.geteuid() != 0,
            offline=True,
        )
        with context:
            context.set_default_timeout(120_000)
            yield Browser(context.pages[0])
