import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCREENS = {"laptop": (1366, 768), "phone": (390, 844)}

# Frames give exact screen sizes, which a headless window does not.
MEASURE = """<script>onload = () => {
  const found = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument;
    const box = selector => page.querySelector(selector).getBoundingClientRect();
    const answer = Math.max(box("h1").bottom, box(".board tbody tr").bottom);
    for (const folded of page.querySelectorAll("details")) folded.open = true;
    const texts = [...page.querySelectorAll("svg text")].map(text => [text, text.getBoundingClientRect()]);
    const spills = ([text, inner]) => {
      const outer = text.ownerSVGElement.getBoundingClientRect();
      return Math.max(outer.left - inner.left, inner.right - outer.right, outer.top - inner.top) > 2;
    };
    const pixels = ([text]) => parseFloat(text.style.fontSize) * text.ownerSVGElement.getScreenCTM().a;
    found[frame.name] = {
      answer, width: page.documentElement.scrollWidth, scripts: page.scripts.length,
      smallest: Math.min(...texts.map(pixels)),
      clipped: texts.filter(spills).map(([text]) => text.textContent),
    };
  }
  document.body.textContent = JSON.stringify(found);
}</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_page_fits_a_laptop_and_a_phone(folder, tmp_path):
    shutil.copy(folder / "report.html", tmp_path)
    frames = "".join(
        f'<iframe src="report.html" name="{name}" width="{width}" height="{height}"></iframe>'
        for name, (width, height) in SCREENS.items()
    )
    (tmp_path / "frames.html").write_text(f'<meta charset="utf-8"><body>{frames}{MEASURE}')
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update hide-scrollbars allow-file-access-from-files dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run([*command, (tmp_path / "frames.html").as_uri()], capture_output=True, timeout=300)
    found = json.loads(re.search(rb"<body>(.*)</body>", done.stdout)[1])
    for name, (width, height) in SCREENS.items():
        assert found[name]["width"] <= width
        assert found[name]["answer"] <= height
        assert found[name]["smallest"] >= 7.4
        assert (found[name]["clipped"], found[name]["scripts"]) == ([], 0)
