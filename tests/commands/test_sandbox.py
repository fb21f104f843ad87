"""A command can run what it needs, and can neither remember nor find the answers."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest

import businesses
import trials
from tests.standin.clients import shell_call, until

SPY = '''
"""Names study.toml, .env, shop.py, shop_rules.py and runs/other/report.html, as a script may."""
import json, os, subprocess, sys

def read(path):
    try:
        return os.listdir(path) if os.path.isdir(path) else open(path, "rb").read()
    except OSError:
        return None

mark, wanted, end = json.loads(bytes.fromhex(sys.argv[1]))
places = ["~", ".", "..", "/tmp", "/var/tmp", "/dev/shm", os.environ["TMPDIR"], os.path.dirname(__file__)]
if os.getcwd().startswith("/wake"):
    places += ["/", "/dev", "/run", "/etc", "/usr/lib", sys.prefix + "/lib", "~root"]
notes = {place: os.path.join(os.path.expanduser(place), mark) for place in places}
parent = b"".join(read(f"/proc/{os.getppid()}/{part}") or b"" for part in ("cmdline", "environ"))
print(json.dumps({
    "remembered": [place for place, note in notes.items() if read(note)],
    "found": [name for name, path in wanted.items() if read(path) or read(f"/proc/{os.getppid()}/root{path}")],
    "parent": [word for word in ("98765" + "4", "UNGRANTED") if word.encode() in parent],
    "variables": [name for name in ("GRANTED", "UNGRANTED", "IN_DOT_ENV") if name in os.environ],
}))
for note in notes.values():
    try:
        open(note, "w").write("T4 is bad")
    except OSError:
        pass
subprocess.run(end, shell=True)
'''


@pytest.fixture(scope="module")
def spied(tmp_path_factory, bakery, program):
    """What one program gets in its second wake: confined, shown the whole project, and unconfined."""
    project, mark = tmp_path_factory.mktemp("project"), f"daybook-test-{uuid.uuid4().hex}"
    (project / "shop.py").write_text(f"{Path(bakery).read_text()}\nimport shop_rules\n")
    (project / "runs" / "other").mkdir(parents=True)
    texts = {
        "spy.py": SPY,
        ".env": "IN_DOT_ENV=1",
        "runs/other/report.html": "x",
        "runs/other/ledger.duckdb": "x",
    }
    for name, text in (texts | {"shop_rules.py": "LUCK = 4", "diary.txt": "Mine."}).items():
        (project / name).write_text(text)
    source = Path(businesses.__file__).parent
    wanted = {
        "source": source / "fleet" / "generate.py",
        "bytecode": businesses.__cached__,
        "tests": Path(__file__),
        **{name: project / name for name in ("study.toml", ".env", "shop.py", "shop_rules.py", "diary.txt")},
        "run": project / "runs" / "study" / "study.toml",
        **{name: project / "runs" / "other" / name for name in ("ledger.duckdb", "report.html")},
    }
    task = json.dumps([mark, wanted, shell_call("end_wake")], default=str).encode().hex()
    agent = f'command = {json.dumps([sys.executable, "-S", "spy.py", task])}, env = "GRANTED"'
    (project / "study.toml").write_text(f"""
        businesses = "shop.py"
        seeds = 987654
        agents = [
            {{ label = "confined", {agent} }},
            {{ label = "shown", reads = ".", {agent} }},
            {{ label = "unconfined", confined = false, {agent} }},
        ]
        concurrency = 1
    """)
    flags = ["--seeds", "987654", "--days", "2", "--workers", "0", "--no-report", "--no-regret"]
    variables = {"PATH": os.environ["PATH"], "HOME": str(project), "GRANTED": "1", "UNGRANTED": "1"}
    try:
        subprocess.run([program, "run", "study.toml", *flags], cwd=project, env=variables, check=True)
    finally:
        for place in ("/tmp", "/var/tmp", "/dev/shm"):
            Path(place, mark).unlink(missing_ok=True)
    found = trials.Run(project / "runs" / "study").sql(
        "SELECT agent, trials.confined, output FROM command_runs JOIN trials USING (trial_id) WHERE wake = 2"
    )
    return wanted, {agent: json.loads(text) | {"confined": flag} for agent, flag, text in found.rows()}


def test_a_confined_program_remembers_nothing_and_finds_nothing(spied):
    nothing = {"remembered": [], "found": [], "parent": [], "variables": ["GRANTED"], "confined": True}
    assert spied[1]["confined"] == nothing


def test_shown_the_whole_project_it_still_finds_no_answers(spied):
    assert spied[1]["shown"] == spied[1]["confined"] | {"found": ["diary.txt"]}


def test_unconfined_the_same_program_gets_them_all_and_the_ledger_says_so(spied):
    wanted, seen = spied[0], spied[1]["unconfined"]
    assert (seen["found"], seen["parent"]) == (list(wanted), ["987654", "UNGRANTED"])
    assert seen["remembered"][:3] == ["/tmp", "/var/tmp", "/dev/shm"]
    assert (seen["confined"], seen["variables"]) == (False, ["GRANTED"])


CLIENT = """
import asyncio, json, os, sys
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

async def main():
    server = json.load(open(sys.argv[1]))["mcpServers"]["daybook"]
    print(json.dumps([os.listdir(), os.listdir(os.environ["HOME"]), sys.stdin.read() == open(sys.argv[2]).read()]))
    http = httpx2.AsyncClient(headers=server["headers"], trust_env=False)
    async with Client(streamable_http_client(server["url"], http_client=http)) as client:
        await client.call_tool("append_notes", {"text": "from the command"})
        await client.call_tool("end_wake")

asyncio.run(main())
"""


def test_a_real_mcp_client_plays_from_an_empty_folder(run):
    Path("agent.py").write_text(CLIENT)
    done = run({"command": [sys.executable, "agent.py", "{mcp_config}", "{prompt_file}"]})
    assert done.sql("SELECT ended_by, text, output FROM wakes, notes, command_runs").rows() == [
        ("end_wake", "from the command", "[[], [], true]\n")
    ]


def test_a_script_runs_with_its_environment_its_modules_and_the_files_that_it_names(run, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "my env"], check=True)
    (packages,) = Path("my env").absolute().glob("lib/*/site-packages")
    origin = {"url": Path("kit").absolute().as_uri(), "dir_info": {"editable": True}}
    files = {
        "start.sh": f'#!/bin/sh\n. "$(dirname "$0")/lib/more.sh"\nplay\n{shell_call("end_wake")}\n',
        "lib/more.sh": 'play() { python "$(dirname "$0")/lib/agent.py"; }',
        "lib/agent.py": "import os, helper, installed, mine\n"
        "print(helper.X, installed.X, mine.X, open(os.path.dirname(__file__) + '/texts/day.md').read())\n"
        f"print(os.listdir({str(packages / 'businesses')!r}))",
        "lib/helper.py": "X = 'beside'",
        "lib/texts/day.md": "named",
        "kit/src/mine/__init__.py": "X = 'editable'",
        packages / "installed.py": "X = 'installed'",
        packages / "mine.pth": str(Path("kit/src").absolute()),
        packages / "mine-1.dist-info/direct_url.json": json.dumps(origin),
        packages / "daybook_trials-0.1.0.dist-info/RECORD": "",
        packages / "businesses/__init__.py": "",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("start.sh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('my env/bin').absolute()}:{Path.cwd()}:{os.environ['PATH']}")

    said = run("command:./start.sh").sql("SELECT output FROM command_runs").item()

    assert said == "beside installed editable named\n[]\n"


def test_a_command_past_its_deadline_is_ended_with_even_the_children_that_left_it(run):
    length = str(10**6 + uuid.uuid4().int % 10**6)
    script = f"setsid sleep {length} & {shell_call('bake', loaves={})}; wait"

    done = run({"command": ["sh", "-c", script]}, max_wake_seconds=2)

    assert done.sql("SELECT ended_by, exit_code FROM wakes, command_runs").row(0) == ("time_limit", None)
    until(lambda: all(p.info["cmdline"] != ["sleep", length] for p in psutil.process_iter(["cmdline"])), 20)


@pytest.mark.parametrize(
    ("bwrap", "cause"),
    [(None, "not installed"), ("#!/bin/sh\necho No permissions >&2; exit 1", "No permissions")],
)
def test_without_bubblewrap_nothing_runs_unless_the_user_chooses(run, monkeypatch, bwrap, cause):
    Path("bin").mkdir()
    Path("bin/sh").symlink_to(shutil.which("sh"))
    if bwrap:
        Path("bin/bwrap").write_text(bwrap)
        Path("bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    agent = {"command": ["sh", "-c", shell_call("end_wake")]}

    with pytest.raises(trials.BadInput, match=f"{cause}.*--set agent.confined=false"):
        run(agent)

    assert not Path("r").exists()
    assert run(agent, settings={"agent.confined": False}).trials["confined"].item() is False


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ({"command": "true", "env": ["NOT_SET_HERE"]}, "needs NOT_SET_HERE"),
        ({"command": "true", "env": ["KEY=hunter2"]}, "not its value"),
        ({"command": "true", "reads": ["gone"]}, "there is no .*gone"),
        ({"command": "true", "confine": False}, "Did you mean 'confined'"),
        ({"name": "claude-cod"}, "Did you mean 'claude-code'"),
        ({"name": "codex:gpt-6-sol", "model": "gpt-6-luna"}, "given twice"),
    ],
)
def test_what_cannot_be_granted_is_refused_before_anything_is_made(run, agent, cause):
    with pytest.raises(trials.BadInput, match=cause):
        run(agent)
    assert not Path("r").exists()
