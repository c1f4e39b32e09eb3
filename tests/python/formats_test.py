"""What a later tpuvp has written is refused, and never half understood."""

import json
from pathlib import Path

from support import SUBTRACT, ScratchTest

LATER = "; it needs a later tpuvp"


class LaterFormatTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("m.mlir", SUBTRACT)
        self.tpuvp("run", "m.mlir")
        self.report = json.loads(Path("out/report.json").read_text())

    def complaint_about_chip(self, name: str, contents: str) -> str:
        return self.tpuvp("run", "m.mlir", "--chip", self.write(name, contents), status=2)

    def test_a_chip_file_and_a_scenario(self) -> None:
        self.assertIn(LATER, self.complaint_about_chip("chip.toml", "format = 2\nnew = 1\n"))
        self.assertIn(LATER, self.tpuvp("run", "chip.toml", status=2))
        self.assertNotIn(LATER, self.complaint_about_chip("chip.toml", "format = 0\n"))

    def test_a_report(self) -> None:
        self.assertIn(LATER, self.complaint_about_chip("later.json", '{"schema": 2}'))
        self.assertIn(LATER, self.tpuvp("diff", "out", "later.json", status=2))

    def test_a_report_whose_chip_has_a_key_more_or_less(self) -> None:
        self.report["chip"]["hbm"]["stacks_high"] = 12
        complaint = self.complaint_about_chip("more.json", json.dumps(self.report))
        self.assertIn("more.json: unknown key 'hbm.stacks_high'", complaint)
        del self.report["chip"]["hbm"]
        complaint = self.complaint_about_chip("less.json", json.dumps(self.report))
        self.assertRegex(complaint, r"hbm\.\w+ is missing")
