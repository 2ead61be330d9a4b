"""Commands on sets of single glyphs."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table
from wenyuan.cli.launch import run_flow
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer(help="Train, apply and measure recognizers on single glyphs.", no_args_is_help=True)
GlyphSet = Annotated[
    Path, typer.Argument(metavar="SET", help="Parquet (char, image), a folder for each character, or .gnt files.")
]


@app.command()
def train(
    glyph_set: GlyphSet,
    out: options.ModelOut,
    features: Annotated[
        Literal["fuzzy", "hard", "gradient"], typer.Option(help="Line elements in fuzzy or hard zones, or gradients.")
    ] = "gradient",
    normalize: Annotated[
        Literal["nonlinear", "nonlinear-1d", "linear"], typer.Option(help="How a glyph is stretched to a square.")
    ] = "nonlinear",
    workers: options.Workers = None,
) -> None:
    """Fit LDA and MQDF to labelled glyphs, as a Prefect flow."""
    from wenyuan.training.sets import labelled, read_set

    next(labelled(read_set(glyph_set)))  # A set that cannot be used is refused before any server starts.
    paths = {"glyph_set": str(glyph_set.resolve()), "out": str(out.resolve())}
    characters = run_flow("training:train_glyphs", **paths, features=features, normalize=normalize, workers=workers)
    print(f"Wrote {out}, which knows {counted(characters, 'character')}.")


@app.command()
def classify(glyph_set: GlyphSet, out: options.LinesOut, model: options.Model = "classical") -> None:
    """Write a JSON line with the id, label and confidence of each glyph."""
    from wenyuan.io.outputs import output_file
    from wenyuan.models.reading import load_model
    from wenyuan.training.classify import classify
    from wenyuan.training.sets import read_set

    failures = []
    with output_file(out, [glyph_set, model]) as partial, partial.open("w", encoding="utf-8") as lines:
        for sample, label, confidence, error in classify(read_set(glyph_set), load_model(model).recognizer):
            result = {"id": sample.id, "label": label, "confidence": confidence} | ({"error": error} if error else {})
            print(json.dumps(result, ensure_ascii=False, default=str), file=lines)
            if error:
                failures.append((str(glyph_set), error))
    fail_if_any(failures, "glyph")


@app.command()
def evaluate(glyph_set: GlyphSet, model: options.Model = "classical", as_json: options.Json = False) -> None:
    """Measure a model against labelled glyphs: accuracy and the commonest confusions."""
    from wenyuan.models.reading import load_model
    from wenyuan.training.classify import classify
    from wenyuan.training.sets import labelled, read_set

    results = classify(labelled(read_set(glyph_set)), load_model(model).recognizer)
    pairs = Counter((each.sample.char, each.label or "(unreadable)") for each in results)
    wrong = Counter({pair: count for pair, count in pairs.items() if pair[0] != pair[1]})
    totals = {"glyphs": pairs.total(), "accuracy": round(1 - wrong.total() / pairs.total(), 4)}
    confusions = [{"truth": truth, "read": read, "count": count} for (truth, read), count in wrong.most_common(20)]
    if as_json:
        print(json.dumps(totals | {"confusions": confusions}, ensure_ascii=False))
    else:
        print_table([totals])
        print_table(confusions, "Commonest errors")


@app.command()
def add(
    characters: Annotated[str, typer.Argument(help="The characters to add, or to learn afresh.")],
    out: options.ModelOut,
    font: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A font that draws them.")] = None,
    samples: Annotated[Path | None, typer.Option(metavar="SET", help="Labelled glyphs of them.")] = None,
    model: options.Model = "classical",
) -> None:
    """Add characters to a model from a font or a few samples, without retraining."""
    from wenyuan.models.reading import load_model
    from wenyuan.runtime.modelfile import check_model_output
    from wenyuan.training.extend import add_characters, from_font, from_samples

    check_model_output(out, [model])
    wanted = list(dict.fromkeys("".join(characters.split())))
    if font is None and samples is None:
        raise InputError("give --font, --samples or both")
    glyphs = [*(from_font(font, wanted) if font else ()), *(from_samples(samples, wanted) if samples else ())]
    if missing := set(wanted) - {character for character, _ in glyphs}:
        raise InputError(f"no glyph was found for {''.join(sorted(missing))}")
    add_characters(load_model(model), glyphs).save(out)
    print(f"Wrote {out}, with {counted(len(wanted), 'character')} added.")
