"""The page as a browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

import sourcepick as sp

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")

FLAGS = """
--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
--disable-sync --enable-logging=stderr --window-size=1200,900 --dump-dom
"""
NAMES = [
    "</script><script>hacked=1</script>",
    "<img src=x onerror=hacked=1>",
    "001",
    "{{ 7*7 }} $a$",
    "迷路 & \"é'",
]

PROBE = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const pick = (selector, text) => {
  const menu = document.querySelector(selector);
  menu.selectedIndex = [...menu.options].findIndex((option) => option.textContent === text);
  menu.dispatchEvent(new Event("change"));
};
const point = (type, across, down) => {
  const grid = document.querySelector("canvas"), box = grid.getBoundingClientRect();
  grid.dispatchEvent(new MouseEvent(type, { clientX: box.x + across * box.width, clientY: box.y + down * box.height }));
  return texts("#tip div");
};
const image = document.querySelector("canvas").getContext("2d").getImageData(0, 0, 5, 5).data;
const pixel = (x, y) => [...image.slice(4 * (5 * y + x)).slice(0, 3)];
"""


@pytest.fixture
def browse(tmp_path):
    def browse(page, expression):
        """The value of a JavaScript expression once the page has loaded, without errors or requests."""
        script = (
            f"<script>{{ {PROBE} const value = {expression}; document.title = JSON.stringify("
            "{ value, hacked: 'hacked' in window, requests: performance.getEntriesByType('resource') }); }</script>"
        )
        (probed := tmp_path / "probed.html").write_text(page.read_text("utf-8") + script, "utf-8")
        flags = FLAGS.split()
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")
        command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path / 'profile'}", probed.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
        assert ":CONSOLE" not in done.stderr
        seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))
        assert not seen["hacked"]
        assert not seen["requests"]
        return seen["value"]

    return browse


def write(folder, tasks, rows):
    pd.DataFrame(tasks).to_csv(folder / "tasks.csv", index=False)
    pd.DataFrame(rows, columns=["source", "target", "benefit"]).to_csv(folder / "transfers.csv", index=False)
    (folder / "table.toml").write_text("gains = true")
    return sp.write_report(folder)


def test_the_reader_can_hover_order_and_choose_a_target_and_names_stay_text(tmp_path, browse):
    rows = [(NAMES[s], NAMES[t], 10 * s - t - 15) for s in range(5) for t in range(5) if s != t]
    page = write(tmp_path, {"task": NAMES, "<b>size": [5, 4, 3, 2, 1]}, rows)
    seen = browse(
        page,
        """{
        order: texts("#source-labels span"),
        hover: point("mousemove", 0.9, 0.1), diagonal: point("mousemove", 0.5, 0.5),
        helps: pixel(4, 0), hurts: pixel(0, 4),
        chosen: (pick("#choice", "001"), texts("#ranking tbody td:nth-child(-n+3)")),
        bins: texts("#histogram rect title"),
        clicked: (point("click", 0.1, 0.9), texts("#choice option:checked")),
        reordered: (pick("#order", "the table's own order"), texts("#source-labels span")),
        markup: texts("img, td b"), attributes: texts("#attributes .name"),
        }""",
    )
    assert (seen["order"], seen["reordered"]) == (NAMES[::-1], NAMES)
    assert seen["hover"] == ["25", f"from {NAMES[4]}", f"to {NAMES[0]}"]
    assert seen["diagonal"][0] == "Not measured"
    assert seen["helps"][2] > seen["helps"][0]
    assert seen["hurts"][0] > seen["hurts"][2]
    assert seen["chosen"] == [
        "1",
        NAMES[4],
        "23",
        "2",
        NAMES[3],
        "13",
        "3",
        NAMES[1],
        "−7",
        "4",
        NAMES[0],
        "−17",
    ]
    assert sum(int(title.split()[0]) for title in seen["bins"]) == 4
    assert seen["clicked"] == [NAMES[4]]
    assert (seen["markup"], seen["attributes"]) == ([], ["<b>size"])


def test_a_cell_of_a_large_matrix_is_the_mean_of_its_pairs(tmp_path, browse):
    names = [f"t{n}" for n in range(300)]
    rows = [(source, "t299", n) for n, source in enumerate(names[:-2])]
    page = write(tmp_path, {"task": names}, rows)
    assert browse(page, "point('mousemove', 0.5, 0)")[:3] == [
        "+0.5, the mean of 2 pairs",
        "The best is 1",
        "from t1",
    ]


def test_a_studys_page_draws_its_curves(undisturbed, tmp_path, browse):
    study = sp.Study(undisturbed.folder)
    benefits = study.table().matrix().iloc[:, 0]
    page = sp.write_report(undisturbed.folder, tmp_path / "page.html", target=benefits.name)
    legend, lines = browse(
        page,
        "[texts('#legend li'), [...document.querySelectorAll('#curves polyline')].map((l) => l.points.length)]",
    )
    assert legend[:3] == [
        "from scratch",
        f"best source: {benefits.idxmax()}",
        f"worst source: {benefits.idxmin()}",
    ]
    assert lines == [len(study.curve(benefits.name).trained)] * 4
