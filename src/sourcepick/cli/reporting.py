"""``report``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sourcepick.cli.common import Folder, Json, print_json
from sourcepick.cli.tables import Benefit

app = typer.Typer()

FIGURES = ("matrix", "histogram", "curves", "models", "attributes")


@app.command()
def report(
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the page.  [default: DIR/report.html]")
    ] = None,
    benefit: Benefit = None,
    target: Annotated[str | None, typer.Option(metavar="TASK", help="The target to show first.")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help="A further model to compare, such as m5p. Repeatable."),
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save the figures there, for a paper.")
    ] = None,
    format: Annotated[Literal["pdf", "svg", "png"], typer.Option(help="The format of the figures.")] = "pdf",
    json: Json = False,
) -> None:
    """Write what was found as one web page, which works offline."""
    from sourcepick.files.outputs import check_output
    from sourcepick.report.findings import SPARSE, findings
    from sourcepick.workflows.report import gather, page_path, write_page
    from sourcepick.workflows.tables import inputs_of, study_of

    given, saved = study_of(folder) or folder, []
    path = page_path(given, out)
    paths = {name: figures / f"{name}.{format}" for name in FIGURES} if figures else {}
    for figure_path in paths.values():
        check_output(figure_path, "figure", inputs_of(given))
    contents = gather(given, benefit=benefit, target=target, models=model or ())
    write_page(contents, path)
    if figures:
        from sourcepick.report.figures import page_figures
        from sourcepick.report.style import save

        saved = [save(figure, paths[name]) for name, figure in page_figures(contents).items()]
    found = findings(contents)
    if json:
        answers = [finding._asdict() for finding in found]
        print_json({"report": path, "figures": saved, "findings": answers, "caveats": contents.caveats})
        return
    for finding in found:
        print(finding.question, finding.answer)
    for caveat in (*contents.caveats, *([SPARSE] if contents.table.sparse else [])):
        print(caveat)
    for written in (path, *saved):
        print(f"Wrote {written}")
