"""The detection matrix must not take a miss, a crash or the wrong GPU for a catch."""

import unittest
from itertools import islice
from pathlib import Path

from detection.build import Build
from detection.cases import Case, read_table
from detection.judge import Event, Judgement, judge
from detection.page import fill, omissions

CASE = Case("quick", "wrong-result", fault="bad-alu:cu=7", says="CU {cu} (")
NODE = {"type": "node", "gpus": [{"index": 0, "pci": "first"}, {"index": 1, "pci": "second"}]}


def finding(**changes: str | None) -> Event:
    usual = {"kind": "wrong-result", "severity": "fail", "pci": "second", "time": 2.5}
    said = {"message": "A.B (GPU 1): CU 7 (XCD 0)", "source": {"check": "A.B", "gpu": 1}}
    return usual | {"type": "finding"} | said | changes


def result(status: str, gpu: int = 1) -> Event:
    return {"type": "result", "check": "A.B", "gpu": gpu, "status": status, "message": ""}


def judged(*events: Event, status: int = 1, case: Case = CASE) -> Judgement:
    return judge(case, [NODE, *events], status)


class Runs(unittest.TestCase):
    def test_a_catch(self) -> None:
        self.assertEqual(
            judged(finding(), result("fail"), result("pass", 0)),
            Judgement("", [], 2.5, ["A.B"], [], ["wrong-result"], []),
        )

    def test_misses(self) -> None:
        for wrong in [
            finding(kind="hang"),
            finding(severity="warn"),
            finding(pci=None),
            finding(pci="first"),
            finding(message="A.B (GPU 1): CU 70 (XCD 0)"),
        ]:
            self.assertIn("no 'wrong-result", judged(wrong).miss)
        self.assertIn("exit status 0", judged(finding(), status=0).miss)
        self.assertTrue(judge(CASE, [], 2).miss)

    def test_a_crash_counts_only_where_the_case_allows_it(self) -> None:
        lenient = Case("quick", "wrong-result", or_finding="crash", fault="bad-load")
        self.assertEqual(judged(finding(kind="crash"), case=lenient).miss, "")
        self.assertTrue(judged(finding(kind="crash", pci="first"), case=lenient).miss)
        self.assertTrue(judged(finding(kind="hang"), case=lenient).miss)
        self.assertTrue(judged(finding(kind="crash")).miss)

    def test_a_blocked_check_is_named_but_not_tripped(self) -> None:
        judgement = judged(finding(severity="warn"), result("blocked"))
        self.assertEqual((judgement.tripped, judgement.blocked), ([], ["A.B"]))

    def test_a_healthy_gpu_may_have_no_finding_and_no_bad_result(self) -> None:
        self.assertTrue(judged(finding(), finding(pci="first", severity="warn")).false_blame)
        self.assertTrue(judged(finding(), result("blocked", 0)).false_blame)
        healthy = Case("health", cause="no fault", verdict="pass")
        self.assertTrue(judged(finding(pci=None), case=healthy).false_blame)

    def test_accidents_trip_no_check(self) -> None:
        for events in [
            (finding(kind="hang"), result("hang")),
            (finding(kind="runtime-error"), result("fail")),
            (finding(message="the umc count rose during A.B (GPU 1)", source=None), result("warn")),
        ]:
            self.assertEqual((judged(*events).tripped, judged(*events).stopped), ([], ["A.B"]))


class Tables(unittest.TestCase):
    def test_a_seed_repeats_its_places(self) -> None:
        sweep = next(sweep for sweep in read_table()[1] if "cu" in sweep.vary)
        first, again, other = (list(islice(sweep.moved(1, seed), 4)) for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertEqual(len({case.fault for case in first}), 4)

    def test_only_a_row_of_its_own_names_a_check_or_fault(self) -> None:
        build = Build(Path(), [], {"A.B": "quick", "A.Bc": "quick"}, ["bad", "bad-alu"])
        page = "`bad`\n| `bad-alu:cu=1` | `A.B` |\n| `A.Bc` | `bad` |\n"
        self.assertEqual(omissions(page, build), ["A.B", "bad"])

    def test_prose_is_kept(self) -> None:
        page = "a\n<!-- t -->\n{}\n<!-- end of t -->\nb\n"
        self.assertEqual(fill(page.format("old"), {"t": "new"}), page.format("new"))
        self.assertRaises(ValueError, fill, "a\n", {"t": "new"})


if __name__ == "__main__":
    unittest.main()
