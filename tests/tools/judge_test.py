"""The detection matrix must not take a miss, a crash or the wrong GPU for a catch."""

import subprocess
import unittest
from dataclasses import replace
from itertools import islice
from pathlib import Path

from detection import page as pages
from detection.build import Build
from detection.cases import Case, Harm, read_table
from detection.judge import Event, Judgement, judge
from detection.trials import SEQUENCE, Trial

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


class SeveralFaults(unittest.TestCase):
    def test_each_faulty_gpu_needs_its_finding(self) -> None:
        both = replace(CASE, also_on=[0])
        self.assertEqual(both.node_arguments()[2::2], ["bad-alu:cu=7,gpu=1", "bad-alu:cu=7,gpu=0"])
        self.assertIn("on GPU 0", judged(finding(), case=both).miss)
        judgement = judged(finding(), finding(pci="first"), result("fail", 0), case=both)
        self.assertEqual((judgement.miss, judgement.false_blame), ("", []))

    def test_a_gpu_may_not_have_the_finding_of_another(self) -> None:
        pair = replace(CASE, together=[Harm("slow-hbm", 0, "slow-memory")])
        right = [finding(), finding(kind="slow-memory", pci="first")]
        self.assertEqual(judged(*right, case=pair).false_blame, [])
        self.assertTrue(judged(*right, finding(kind="slow-memory"), case=pair).false_blame)

    def test_the_worst_verdict_gives_the_status(self) -> None:
        blocked = replace(CASE, verdict="blocked")
        self.assertEqual(judged(finding(severity="warn"), status=3, case=blocked).miss, "")
        pair = replace(blocked, together=[Harm("slow-hbm", 0, "slow-memory")])
        events = [finding(severity="warn"), finding(kind="slow-memory", pci="first")]
        self.assertIn("status 3, not 1", judged(*events, status=3, case=pair).miss)

    def test_a_sibling_may_be_blocked_only_where_the_case_says_so_and_never_fail(self) -> None:
        case = replace(CASE, siblings_blocked=True)
        self.assertFalse(judged(finding(), result("blocked", 0), case=case).false_blame)
        self.assertTrue(judged(finding(), result("fail", 0), case=case).false_blame)

    def test_a_check_that_must_notice_and_passes_is_a_miss(self) -> None:
        events = [finding(), result("fail"), result("pass") | {"check": "A.C"}]
        self.assertEqual(judged(*events).miss, "")
        case = replace(CASE, all_notice=True)
        self.assertEqual(judged(*events, case=case).miss, "not noticed by A.C")

    def test_a_sequence_ends_at_a_step_that_fails(self) -> None:
        def status(*steps: str) -> int:
            command = ["bash", str(SEQUENCE), *steps, "--", "sh", "-c", "exit $code"]
            return subprocess.run(command, capture_output=True).returncode

        self.assertEqual(status("export code=3", "! false"), 3)
        case = replace(CASE, before=["false"])
        self.assertIn("a step", judged(status=status("export code=1", "false"), case=case).miss)


class Updates(unittest.TestCase):
    BUILD = Build(Path(), [], {"A.B": "quick", "Memory.C": "quick"}, [])
    EMPTY = "".join(f"<!-- {n} -->\n<!-- end of {n} -->\n" for n in ("faults", "checks"))
    STORE = Case("quick", "wrong-result", fault="bad-store", subjects="Memory.*")

    def updated(self, page: str, case: Case, *tripped: str) -> str:
        judgement = Judgement("" if tripped else "nothing", [], 1, list(tripped), [], [], [])
        cases, trials = [CASE, self.STORE], [Trial(case, Path(), judgement, "", "", 0)]
        checks = pages.check_table(page, self.BUILD, cases, trials)
        return pages.fill(
            page, {"faults": pages.fault_tables(page, cases, trials), "checks": checks}
        )

    def test_a_fault_shows_only_the_checks_of_its_subject(self) -> None:
        page = self.updated(self.EMPTY, self.STORE, "A.B", "Memory.C")
        self.assertEqual(pages.not_shown(page), ["A.B"])
        self.assertIsNone(pages.kept_fault_row(page, CASE))

    def test_a_partial_run_renews_its_own_rows_and_keeps_the_others(self) -> None:
        page = self.updated(self.updated(self.EMPTY, self.STORE, "Memory.C"), CASE, "A.B")
        self.assertEqual(pages.not_shown(page), [])
        page = self.updated(page, CASE)
        self.assertEqual(pages.not_shown(page), ["A.B"])
        self.assertFalse(pages.is_settled(pages.kept_fault_row(page, CASE)))
        self.assertTrue(pages.is_settled(pages.kept_fault_row(page, self.STORE)))
        self.assertIsNone(pages.kept_fault_row(page, replace(self.STORE, finding="bad-memory")))

    def test_no_two_cases_share_a_row(self) -> None:
        cases, sweeps = read_table()
        names = [(case.level, pages.cause_of(case), pages.run_of(case)) for case in cases]
        self.assertEqual(len(set(names)), len(cases))
        self.assertEqual(len({tuple(pages.sweep_name(sweep)) for sweep in sweeps}), len(sweeps))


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
        self.assertEqual(pages.omissions(page, build), ["A.B", "bad"])

    def test_prose_is_kept(self) -> None:
        page = "a\n<!-- t -->\n{}\n<!-- end of t -->\nb\n"
        self.assertEqual(pages.fill(page.format("old"), {"t": "new"}), page.format("new"))
        self.assertRaises(ValueError, pages.fill, "a\n", {"t": "new"})


if __name__ == "__main__":
    unittest.main()
