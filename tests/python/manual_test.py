"""The manual's links work, and its commands do what it shows (docs/internals/testing.md)."""

import json
import os
import re
import shutil
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from support import SOURCE, TPUVP, ScratchTest

INDEX = SOURCE / "docs/README.md"
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ELLIPSIS = re.compile(r"(?<![.#])\.{3}(?!\.)")


def name_of(page: Path) -> str:
    return str(page.relative_to(SOURCE).with_suffix(""))


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))


def commands_of(page: Path) -> Iterator[tuple[str, list[str]]]:
    """Each with the lines shown under it."""
    for language, block in FENCED.findall(page.read_text()):
        if language != "console":
            continue
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


def first_missing(shown: list[str], printed: str) -> str | None:
    """Lines may be left out, and '...' stands for any text."""
    lines = (line.strip() for line in printed.splitlines())
    for line in shown:
        if line.strip() in ("", "..."):
            continue
        pattern = re.compile(".*".join(map(re.escape, ELLIPSIS.split(line.strip()))))
        if not any(pattern.fullmatch(candidate) for candidate in lines):
            return line
    return None


def fields_of(value: object) -> set[str]:
    if isinstance(value, dict):
        return set(value).union(*map(fields_of, value.values()))
    return set().union(*map(fields_of, value)) if isinstance(value, list) else set()


class LinksTest(unittest.TestCase):
    def test_every_link_leads_somewhere(self) -> None:
        for page in PAGES:
            for link in links_of(page):
                if "://" in link:
                    continue
                with self.subTest(page=name_of(page), link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_index_lists_every_page(self) -> None:
        listed = {INDEX, *(INDEX.parent / link for link in links_of(INDEX))}
        self.assertEqual([name_of(page) for page in PAGES[1:] if page not in listed], [])


class CommandsTest(ScratchTest):
    def test_shown_lines_must_come_in_order(self) -> None:
        self.assertIsNone(first_missing(["a ... c", "...", "  e"], "a b c\nd\ne\n"))
        self.assertEqual(first_missing(["e", "d"], "d\ne\n"), "d")
        self.assertEqual(first_missing(["#...."], "#ab.\n"), "#....")

    def test_every_command_prints_what_is_shown(self) -> None:
        for page in PAGES:
            steps = list(commands_of(page))
            if steps:
                with self.subTest(page=name_of(page)):
                    self.run_steps(steps, self.copy_of_tree(name_of(page)))

    def test_every_field_of_a_report_is_defined(self) -> None:
        manual = " ".join(re.findall(r"`[^`\n]*`", "\n".join(map(prose_of, PAGES))))
        defined = set(re.findall(r"\w+", manual))
        for scenario in ("network/data_parallel", "network/mismatched_barrier", "layers/small_cnn",
                         "executor/resident"):
            self.tpuvp("run", SOURCE / f"scenarios/{scenario}.toml", "--critical-path")
            report = json.loads(Path("out/report.json").read_text())
            del report["chip"]
            fields = {re.sub(r"^(dma|mxu)\d+$", r"\1", field) for field in fields_of(report)}
            self.assertEqual(fields - defined, set(), scenario)

    def copy_of_tree(self, name: str) -> Path:
        top = self.folder / name
        for folder in "scenarios", "firmware/examples":
            shutil.copytree(SOURCE / folder, top / folder)
        (top / "scripts").symlink_to(SOURCE / "scripts")
        (top / "build").symlink_to(Path(TPUVP).parent)
        return top

    def run_steps(self, steps: list[tuple[str, list[str]]], folder: Path) -> None:
        environment = os.environ | {"PATH": f"{Path(TPUVP).parent}:{os.environ['PATH']}"}
        for command, shown in steps:
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                continue
            done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", command], cwd=folder,
                                  env=environment, stdin=subprocess.DEVNULL, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=900)
            status = re.search(r"# exit status (\d+)$", command)
            story = f"\n$ {command}\n{done.stdout[-4000:]}"
            self.assertEqual(done.returncode, int(status[1]) if status else 0, story)
            self.assertIsNone(first_missing(shown, done.stdout), story)
