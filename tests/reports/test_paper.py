import csv
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from reports.paper import markup

NASTY = '=1+1 | a_b & 50% $x #{y} \\input{z} <b>"é字"</b> [--] ~^`*'
CONTROL, BETTER = [0.3, 0.45, 0.2, 0.5], [0.62, 0.7, 0.55, 0.78]


def test_out_writes_figures_and_tables_in_which_a_label_stays_text(daybook, written, tmp_path):
    written.arm("none", CONTROL)
    written.arm(NASTY, BETTER)
    daybook("report", written.save(), "--out", "new/paper")
    paper = tmp_path / "new" / "paper"

    with (paper / "tables" / "comparisons.csv").open(newline="", encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["arm"], float(row["difference"])) == (f"'{NASTY}", pytest.approx(0.3))
    head, _, best, _ = (paper / "tables" / "results.md").read_text().splitlines()[2:]
    assert best.replace("\\|", "").count("|") == head.count("|") and "<b>" not in best
    tex = (paper / "tables" / "results.tex").read_text()
    assert r"a\_b \& 50\% \$x \#\{y\} \textbackslash{}input\{z\}" in tex
    words = "".join(ElementTree.parse(paper / "figures" / "shop-score-by-arm.svg").getroot().itertext())
    assert "Score by arm" in words and "<b>" in words
    assert (paper / "figures" / "shop-score-by-arm.pdf").read_bytes().startswith(b"%PDF")
    assert "8 of 8 trials" in (paper / "methods.md").read_text() and (paper / "report.html").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_long_table_of_every_character_compiles(tmp_path):
    cells = [["".join(map(chr, range(n, n + 8))), "-0.5"] for n in range(0, 400, 8)]
    table = markup.Table("all", NASTY, [NASTY, "x"], [*cells, ["[1]", "-$2"], ["*", ""]], 1, [])
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{start}\n{markup.as_latex(table)}\\end{{document}}", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "a.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-500:]


def test_a_report_is_confined_to_seeds_and_arms_and_leaves_the_whole_one_alone(daybook, written):
    written.arm("none", CONTROL)
    written.arm("playbook", BETTER)
    for trial in written.arm("journal", BETTER):
        written.call(trial)
        written.trial("journal", 0, kind="fork", parent_trial_id=trial, trial_id=f"{trial}-fork")
    folder = written.save()
    found = daybook("report", folder, "--seeds", "1-2", "--arm", "None", "--arm", "journal", "--json").json()

    (pair,) = found["comparisons"]
    assert (pair["a"], pair["difference"]["mean"]) == ("journal", pytest.approx(0.3))
    assert (found["trials"], len(found["forks"]), found["usage"][0]["calls"]) == (4, 2, 2)
    assert "part" in [warning["code"] for warning in found["warnings"]] and "8 trials" in found["methods"]
    assert [page.name for page in folder.glob("*.html")] == ["report-part.html"]


def test_bad_choices_are_refused_by_name(daybook, written, monkeypatch):
    written.arm("journal", BETTER)
    folder = written.save()

    def refusal(*options):
        return daybook("report", folder, *options, code=2).err

    assert "Did you mean 'journal'" in refusal("--arm", "jornal")
    assert "no trial on any of those seeds" in refusal("--seeds", "50-60")
    assert "not a seed" in refusal("--seeds", "x")
    assert "needs a folder" in refusal("--out", folder / "ledger.duckdb" / "paper")
    monkeypatch.setattr("trials.errors.find_spec", lambda name: None)
    assert "-m pip install 'vl-convert-python>=" in refusal("--out", "paper")
