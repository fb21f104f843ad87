"""Writes the folder of `daybook report --out`."""

from pathlib import Path

import vl_convert

from reports.pages.figures import study_figures
from reports.paper import markup
from reports.paper.tables import tables
from reports.reading.study import Study
from reports.summary.build import Summary


def write_paper(study: Study, summary: Summary, folder: Path) -> None:
    def write(name: str, content: str | bytes) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    paragraphs = [summary.methods, *(warning.text for warning in summary.warnings)]
    write("methods.md", "\n\n".join(map(markup.markdown, paragraphs)) + "\n")
    write("methods.tex", "\n\n".join(map(markup.latex, paragraphs)) + "\n")
    for table in tables(summary):
        write(f"tables/{table.name}.csv", markup.as_csv(table.data))
        write(f"tables/{table.name}.md", markup.as_markdown(table))
        write(f"tables/{table.name}.tex", markup.as_latex(table))
    for figure in study_figures(study, summary):
        drawing = vl_convert.vegalite_to_svg(figure.vega_lite())
        write(f"figures/{figure.name}.svg", drawing)
        write(f"figures/{figure.name}.pdf", vl_convert.svg_to_pdf(drawing))
        write(f"figures/{figure.name}.csv", markup.as_csv(figure.data))
