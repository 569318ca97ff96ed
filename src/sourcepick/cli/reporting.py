"""``report``."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sourcepick.cli.common import Folder, Json, print_json
from sourcepick.cli.tables import Benefit

app = typer.Typer()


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
    """Write one web page that tells what was found, and works offline."""
    from sourcepick.report.findings import SPARSE, findings
    from sourcepick.workflows.report import gather, page_path, write_page

    path, saved = page_path(folder, out), []
    contents = gather(folder, benefit=benefit, target=target, models=model or ())
    write_page(contents, path)
    if figures:
        from sourcepick.report.figures import page_figures
        from sourcepick.report.style import save

        saved = [
            save(figure, figures / f"{name}.{format}") for name, figure in page_figures(contents).items()
        ]
    found = findings(contents)
    if json:
        print_json({"report": path, "figures": saved, "findings": [finding._asdict() for finding in found]})
        return
    for finding in found:
        print(finding.question, finding.answer)
    if contents.table.sparse:
        print(SPARSE)
    for written in (path, *saved):
        print(f"Wrote {written}")
