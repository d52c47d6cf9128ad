"""CSV, LaTeX and Markdown. Names come from users, and stay plain text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from benchmark.grid.results import SCORE_NAMES, Combination, Result
from benchmark.report.tables import Table
from reid.spreadsheets import not_a_formula

CSV_FIELDS = (
    *Combination.__struct_fields__,
    *SCORE_NAMES,
    *("probes", "unmatched_probes", "describe_seconds", "fit_seconds", "match_seconds"),
    *("seed", "splits", "splits_id", "error"),
)
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "–": "--", "\n": " "}
)


def as_csv(results: Iterable[Result]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*CSV_FIELDS, "rank1_interval"])
    for result in results:
        cells = [not_a_formula(getattr(result, name)) for name in CSV_FIELDS]
        writer.writerow([*cells, result.intervals.get("rank1")])
    return text.getvalue()


def as_latex(tables: Iterable[Table]) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(LATEX_ESCAPES) for cell in cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        alignment = "".join("lr"[table.is_numeric(n)] for n in range(len(table.columns)))
        lines += [
            r"\begin{table*}\centering\small",
            rf"\caption{{{table.title.translate(LATEX_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", line(table.columns), r"\midrule", *map(line, table.rows)),
            *(r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""),
        ]
    return "\n".join(lines)


def as_markdown(tables: Iterable[Table]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(plain, cells))} |"

    lines = []
    for table in tables:
        rule = line("--:" if table.is_numeric(n) else "---" for n in range(len(table.columns)))
        lines += [f"### {plain(table.title)}", "", line(table.columns), rule]
        lines += [*map(line, table.rows), ""]
    return "\n".join(lines)
