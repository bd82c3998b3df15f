"""Bins for a column of many categories, in which rare ones would differ by chance alone."""

import polars as pl

MOST_CODES = 20  # so many values each get a bin, however few the rows
CHANCE = 0.05  # the psi that chance alone reaches in about one run in a hundred
MOST_BINS = 1000
FEWEST_ROWS = 20  # that a pooled bin is expected to hold
MOST_NOVELTY = 0.5  # the largest share of new values that is ever put down to chance


def pooled(rows: pl.DataFrame) -> pl.DataFrame:
    """From the rows of each slice and value, in that order, to those of each named bin.

    Rare values are pooled with their neighbours in the order of their text. To pool them by their
    counts would sort the reference's noise into the bins, and that would look like drift.
    """
    value, current, reference = pl.col("bin"), pl.col("current"), pl.col("reference")

    def total(of: pl.Expr) -> pl.Expr:
        return of.sum().over("slice")

    sized = rows.with_columns(
        current_rows=total(current),
        reference_rows=total(reference),
        values=total(value.is_not_null()),
        known=total(value.is_not_null() & (reference > 0)),
    )
    n, m = pl.col("current_rows"), pl.col("reference_rows")
    # By chance, psi / (1/n + 1/m) is chi-squared, whose 99th percentile is about (√df + 1.65)².
    freedom = ((CHANCE / (1 / n + 1 / m)).sqrt() - 1.65).clip(0) ** 2
    bins = pl.min_horizontal(freedom, n / FEWEST_ROWS, m / FEWEST_ROWS).floor().clip(2, MOST_BINS)
    marked = sized.with_columns(
        bins=bins,
        is_new=value.is_not_null() & (reference == 0) & (pl.col("values") > MOST_CODES),
        is_rare=value.is_not_null()
        & (pl.col("known") > bins.clip(MOST_CODES))
        & (reference > 0)
        & (reference * bins < m),
    )
    is_new, is_rare = pl.col("is_new"), pl.col("is_rare")
    # The values that the reference has just once tell how many new ones to expect (Good-Turing).
    # So much of their share, but no more than is seen, counts as the reference's share of new ones.
    is_single = is_rare & (reference == 1)
    expected = pl.min_horizontal(
        total(is_single), total(current * is_new) * m / n, MOST_NOVELTY * m
    )
    share_out = (is_new / total(is_new)).fill_nan(0) - (is_single / total(is_single)).fill_nan(0)
    middle = (reference * is_rare).cum_sum().over("slice") - reference / 2
    pool = pl.when(is_new).then(-1).when(is_rare).then((middle * pl.col("bins") / m).floor())
    grouped = (
        marked.with_columns(pool=pool, reference=reference + expected * share_out)
        .group_by("slice", "pool", own=pl.when(pl.col("pool").is_null()).then(value))
        .agg(current.sum(), reference.sum().clip(0), first=value.min(), last=value.max())
        .sort("slice", "first")
    )
    first, last = (pl.format("'{}'", pl.col(end).str.head(60)) for end in ("first", "last"))
    name = (
        pl.when(pl.col("first").eq_missing(pl.col("last")))
        .then(first.fill_null("no value"))
        .when(pl.col("pool") < 0)
        .then(pl.lit("values that the reference lacks"))
        .otherwise(pl.format("rare values from {} to {}", first, last))
    )
    return grouped.select("slice", name.alias("bin"), "current", "reference")
