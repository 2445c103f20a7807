"""The reports, read by the real programs that they are for. ci/test-reports runs this."""

import csv
import functools
import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jsonschema
from PIL import Image

SOURCE = Path(__file__).resolve().parents[2]
SCRATCH = Path(tempfile.mkdtemp(prefix="gpuqual reports-"))
JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"
HOSTILE = '=1+1 "a\\b"\n</td><script>document.write("ran"+"ran")</script><img src=/fetched>'

RUNS = {
    "pass": (0, "2xmi210 --filter Runtime.Answers:Peer.Kernel --xnack off"),
    "fail": (1, "2xmi210 --filter Bandwidth.Dot --xnack on --inject slow-hbm:gpu=1,factor=0.5"),
    "hang": (1, "mi210 --filter *.Dot --xnack off --inject kernel-hang:after=0 --timeout 3s"),
    "no GPU": (1, "mi210 --level health --inject missing-gpu"),
}
JOURNALS = {"unfinished": 3, "schema 1": 1, "hostile": 1, "64 GPUs": 1}


def events_of(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def journal(name: str) -> list[dict[str, Any]]:
    if name == "unfinished":
        events = events_of(run("pass"))
        return events[: max(i for i, event in enumerate(events) if event["type"] == "result")]
    events = events_of(SOURCE / "tests/system/release-1/hang")
    if name == "hostile":
        events[0].update(host=HOSTILE, version=HOSTILE, level="soak", virtual_node=None)
        for event in events:
            event.update({key: HOSTILE for key in ("check", "message", "kind") if key in event})
    if name == "64 GPUs":
        gpu = events[1]["gpus"][0]
        events[1]["gpus"] = [gpu | {"index": i, "pci": f"0000:{i:02x}:00.0"} for i in range(64)]
        return [
            event | ({"gpu": event["gpu"] + first} if "gpu" in event else {})
            for event in events
            if event["type"] != "plan"
            for first in (range(0, 64, 4) if "gpu" in event else [0])
        ]
    return events


@functools.cache
def run(name: str) -> Path:
    folder = SCRATCH / name
    if name in RUNS:
        code, arguments = RUNS[name]
        command = ["gpuqual", "run", "--out", str(folder), "--virtual", *arguments.split()]
    else:
        folder.mkdir()
        (folder / "events.jsonl").write_text("".join(json.dumps(e) + "\n" for e in journal(name)))
        code, command = JOURNALS[name], ["gpuqual", "report", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return folder


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text()))


def tearDownModule() -> None:
    shutil.rmtree(SCRATCH)


class Command(unittest.TestCase):
    def test_report_prints_what_run_wrote(self) -> None:
        files = {"html": "report.html", "csv": "telemetry.csv", "prometheus": "gpuqual.prom"}
        for name, file in (files | {"ocp": "ocp.jsonl", "json": "report.json"}).items():
            command = ["gpuqual", "report", str(run("fail")), "--format", name]
            printed = subprocess.run(command, capture_output=True)
            self.assertEqual(printed.returncode, 1)
            self.assertEqual(printed.stdout, (run("fail") / file).read_bytes(), name)
            self.assertIn(b"REHEARSAL", printed.stdout)

    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "w") as full:
            command = ["gpuqual", "report", str(run("pass")), "--format", "html"]
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write", done.stderr)

    def test_csv_has_each_sample(self) -> None:
        with open(run("hostile") / "telemetry.csv", newline="") as file:
            rows = list(csv.DictReader(file, strict=True))
        samples = [event for event in events_of(run("hostile")) if event["type"] == "sample"]
        self.assertEqual(
            [float(row["power_w"]) for row in rows], [s["sensors"]["power_w"] for s in samples]
        )
        self.assertEqual({row["check"] for row in rows}, {"", "'" + HOSTILE})


class Schema(unittest.TestCase):
    def setUp(self) -> None:
        self.schema = read_json(run("pass") / "report.schema.json")
        jsonschema.Draft202012Validator.check_schema(self.schema)

    def test_describes_every_field_of_real_reports(self) -> None:
        def closed(node: dict[str, Any]) -> dict[str, Any]:
            is_record = "type" in node and "properties" in node
            return node | {"additionalProperties": False} if is_record else node

        strict = json.loads(json.dumps(self.schema), object_hook=closed)
        for name in [*RUNS, *JOURNALS]:
            with self.subTest(name):
                jsonschema.validate(read_json(run(name) / "report.json"), strict)

    def test_rejects_wrong_reports(self) -> None:
        absent = object()
        wrongs: list[tuple[str, str, object]] = [
            ("pass", "schema", 2),
            ("pass", "verdict", "fine"),
            ("pass", "verdict", "fail"),
            ("pass", "virtual", False),
            ("pass", "notice", None),
            ("pass", "seed", -1),
            ("pass", "started", "yesterday"),
            ("pass", "cut_short", "killed"),
            ("pass", "results", []),
            ("pass", "gpus", absent),
            ("pass", "gpus/0/pci", "3:00"),
            ("pass", "results/0/status", absent),
            ("pass", "results/0/status", "skip"),  # with no reason
            ("pass", "results/0/xnack", True),
            ("fail", "verdict", "pass"),
            ("fail", "verdict", "inconclusive"),
            ("fail", "findings/0/severity", "bad"),
            ("fail", "results/0/measurements/0/value", "402"),
            ("fail", "results/0/measurements/0/ceiling", "low"),
            ("hang", "results/0/evidence/threads", None),
            ("no GPU", "verdict", "pass"),
            ("unfinished", "verdict", "pass"),
        ]
        validator = jsonschema.Draft202012Validator(self.schema)
        for name, path, value in wrongs:
            with self.subTest(name=name, path=path, value=value):
                report = read_json(run(name) / "report.json")
                *parents, last = path.split("/")
                holder: Any = report
                for key in parents:
                    holder = holder[int(key) if key.isdigit() else key]
                del holder[last]
                if value is not absent:
                    holder[last] = value
                self.assertFalse(validator.is_valid(report))


def scrape(folder: Path) -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = ["prometheus-node-exporter", f"--web.listen-address={address}", "--log.level=error"]
    command += ["--collector.disable-defaults", "--collector.textfile"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([*command, f"--collector.textfile.directory={folder}"]) as exporter:
        try:
            while exporter.poll() is None:
                try:
                    return str(direct.open(f"http://{address}/metrics", timeout=30).read().decode())
                except urllib.error.URLError as error:
                    if not isinstance(error.reason, ConnectionRefusedError):
                        raise
                    time.sleep(0.05)
        finally:
            exporter.terminate()
    raise RuntimeError("the node exporter did not start")


class NodeExporter(unittest.TestCase):
    def expect_all_served(self, folder: Path) -> str:
        served = scrape(folder)
        self.assertIn("\nnode_textfile_scrape_error 0\n", served)
        # It drops a repeated series without counting that as an error.
        written = sum(file.read_text().count("\ngpuqual_") for file in folder.glob("*.prom"))
        self.assertEqual(served.count("\ngpuqual_"), written)
        return served

    def test_serves_every_series_from_a_runs_folder(self) -> None:
        for name in [*RUNS, *JOURNALS]:
            with self.subTest(name):
                self.assertRegex(self.expect_all_served(run(name)), r"\ngpuqual_verdict\{.*\} 1\n")

    def test_serves_the_files_of_several_levels_together(self) -> None:
        folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        for name in ("no GPU", "fail", "hostile"):
            shutil.copy(run(name) / "gpuqual.prom", folder / f"{name}.prom")
        self.assertIn('version="=1+1 \\"a\\\\b\\"\\n</td>', self.expect_all_served(folder))

    def test_would_notice_a_timestamp(self) -> None:
        folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        text = (run("pass") / "gpuqual.prom").read_text()
        (folder / "gpuqual.prom").write_text(text.rstrip() + " 1700000000000\n")
        self.assertIn("\nnode_textfile_scrape_error 1\n", scrape(folder))


@contextmanager
def served_as_jenkins_would(page: Path) -> Iterator[str]:
    asked: set[str] = set()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.add(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Security-Policy", JENKINS_POLICY)
            self.end_headers()
            self.wfile.write(page.read_bytes())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/report.html"
        finally:
            server.shutdown()
    assert asked - {"/favicon.ico"} == {"/report.html"}, f"the page is not self-contained: {asked}"


def chromium(url: str, *action: str) -> str:
    """Returns its log."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --no-proxy-server --enable-logging=stderr"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tempfile.mkdtemp(dir=SCRATCH)}"]
    command.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return subprocess.run(
        [*command, *action, url], check=True, capture_output=True, text=True, timeout=120
    ).stderr


def printed(url: str) -> str:
    chromium(url, f"--print-to-pdf={SCRATCH}/page.pdf", "--no-pdf-header-footer")
    text = subprocess.check_output(["pdftotext", "-layout", SCRATCH / "page.pdf", "-"], text=True)
    return " ".join(text.split())


class Browser(unittest.TestCase):
    def test_shows_colours_and_charts_under_jenkins_policy(self) -> None:
        with served_as_jenkins_would(run("schema 1") / "report.html") as url:
            log = chromium(url, f"--screenshot={SCRATCH}/page.png", "--window-size=1024,3000")
        self.assertEqual(log.count("Content Security Policy"), 1, "only the style sheet is refused")
        picture = Image.open(SCRATCH / "page.png").convert("RGB")
        pixels = {bytes(rgb).hex(): count for count, rgb in picture.getcolors(1 << 24)}
        grounds = {"fail": "fde0dd", "pass": "e2f4e8", "hang": "fbd5e8", "a chart": "bfe3cb"}
        for what, colour in grounds.items():
            self.assertGreater(pixels.get(colour, 0), 500, what)

    def test_prints_every_part_under_jenkins_policy(self) -> None:
        with served_as_jenkins_would(run("schema 1") / "report.html") as url:
            text = printed(url)
        for part in ("REHEARSAL", "✗ FAIL", "engine 800–1700 MHz", "Peer links", "Unique id"):
            self.assertIn(part, text)
        for result in read_json(run("schema 1") / "report.json")["results"]:
            if result["status"] != "pass":
                self.assertIn(result["repeat"], text)
        self.assertRegex(text, "Bandwidth Dot H ✓ ✗ ✓")

    def test_prints_all_of_64_gpus(self) -> None:
        text = printed((run("64 GPUs") / "report.html").as_uri())
        self.assertEqual(len(re.findall("Bandwidth Dot( H ✓ ✗ ✓){4}", text)), 4)

    def test_shows_hostile_text_as_text_with_no_policy_to_help(self) -> None:
        text = printed((run("hostile") / "report.html").as_uri())
        self.assertIn("</td><script>", text)
        self.assertNotIn("ranran", text)


if __name__ == "__main__":
    unittest.main()
