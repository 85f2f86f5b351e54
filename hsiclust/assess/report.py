"""An accuracy as one HTML page, with no script and no link to any other file."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from hsiclust.version import __version__

_LARGEST_MATRIX = 100
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 1100px; margin: 2em auto;
       padding: 0 1em; overflow-wrap: break-word; print-color-adjust: exact }
h1 { font-size: 1.5em; margin-bottom: .1em } h2 { font-size: 1.15em; margin: 1.8em 0 .3em }
p { margin: .3em 0 } img { max-width: 100% } .quiet, dt, footer { color: #57606a } footer { margin-top: 2.5em }
dl { display: flex; flex-wrap: wrap; gap: .6em 2.2em; margin: 1.2em 0 } dd { margin: 0; font-size: 1.5em }
dd small { font-size: .6em; color: #57606a }
.note { border-left: 4px solid #d4a72c; background: #fff8e1; padding: .4em .8em; margin: .5em 0 }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #e1e4e8 }
tr > :first-child { text-align: left } tbody th { font-weight: normal; min-width: 10em }
i { display: inline-block; width: .8em; height: .8em; margin-right: .5em; border: 1px solid #0003 }
.matrix { font-size: .85em } .matrix td, .matrix th { padding: .25em .45em } .matrix thead th { vertical-align: bottom }
.matrix thead span { writing-mode: vertical-rl; transform: rotate(180deg); font-weight: normal; max-height: 16em;
                     text-align: left }
"""


def report_page(
    scores: Mapping[str, Any],
    heading: str,
    title: str,
    basis: str,
    class_table: tuple[list[str], list[list[str]]],
    colours: Sequence[tuple[int, int, int]],
    png: bytes,
) -> str:
    """The page. `scores` is what `Accuracy.to_dict` gives, and `colours` are those of its classes."""
    names = [
        f'<i style="background:#{bytes(colour).hex()}"></i>{escape(entry["name"])}'
        for entry, colour in zip(scores["per_class"], colours, strict=True)
    ]
    picture = base64.b64encode(png).decode()
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{heading}: {escape(title)}</title><style>{_STYLE}</style></head><body>",
            f"<h1>{heading}</h1><p>{escape(title)}</p>",
            f'<p class="quiet">{escape(basis)}</p>',
            _scores(scores),
            *(f'<p class="note">{escape(note)}</p>' for note in scores["notes"]),
            f'<img alt="The reference, the map and its errors" src="data:image/png;base64,{picture}">',
            _classes(*class_table, names),
            _matrix(scores, names),
            "<footer>The 95% interval counts each region of the reference, not each pixel, as one independent sample. "
            "The figures hold for the whole map only as far as the labels are a fair sample of it. "
            f"Made by hsiclust {__version__}.</footer></body></html>\n",
        ]
    )


def _scores(scores: Mapping[str, Any]) -> str:
    low, high = scores["oa_interval"]
    shown = {
        "Overall accuracy (OA)": f"{scores['oa']:.3f} <small>{low:.3f} to {high:.3f}</small>",
        "Average accuracy (AA)": f"{scores['aa']:.3f}",
        "Kappa": f"{scores['kappa']:.3f}",
    }
    if scores["matching"] != "none":
        shown |= {name: f"{scores[name.lower()]:.3f}" for name in ("NMI", "ARI", "Purity", "Entropy")}
    return "<dl>" + "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in shown.items()) + "</dl>"


def _classes(titles: list[str], rows: list[list[str]], names: list[str]) -> str:
    return (
        '<h2>Classes</h2><p class="quiet">Producer\'s accuracy is the share of a class that the map finds; '
        "user's accuracy is the share of what it maps as that class that is right.</p>"
    ) + _table(map(escape, titles), names, ([f"<td>{escape(cell)}</td>" for cell in row[1:]] for row in rows))


def _matrix(scores: Mapping[str, Any], names: list[str]) -> str:
    if len(names) > _LARGEST_MATRIX:
        return f"<h2>Confusion matrix</h2><p>With over {_LARGEST_MATRIX} classes, only --json gives the matrix.</p>"

    def cell(count: int, total: int, is_right: bool) -> str:
        if not count:
            return "<td></td>"
        colour = "64,140,210" if is_right else "235,110,60"
        return f'<td style="background:rgba({colour},{0.08 + 0.7 * count / total:.2f})">{count:,}</td>'

    confusion = scores["confusion"]
    columns = [*(entry["name"] for entry in scores["per_class"]), "No class"][: len(confusion[0])]
    titles = ["", *(f"<span>{escape(name)}</span>" for name in columns)]
    rows = (
        [cell(count, sum(counts), row == column) for column, count in enumerate(counts)]
        for row, counts in enumerate(confusion)
    )
    return (
        '<h2>Confusion matrix</h2><p class="quiet">Pixels by reference class (rows) and mapped class (columns), '
        "shaded by their share of the row.</p>"
    ) + _table(titles, names, rows, "matrix")


def _table(titles: Iterable[str], names: list[str], rows: Iterable[list[str]], kind: str = "") -> str:
    """All arguments are HTML already."""
    head = "".join(f'<th scope="col">{title}</th>' for title in titles)
    body = "\n".join(
        f'<tr><th scope="row">{name}</th>{"".join(row)}</tr>' for name, row in zip(names, rows, strict=True)
    )
    return f'<div class="scroll {kind}"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'
