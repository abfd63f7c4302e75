"""How long a run takes, for each group of devices and each kind of run."""

from etscope.fleet._selection import KIND, Answer, Selection, in_order, notes_on_programs


def latency(selection: Selection) -> Answer:
    """A run that is in several saves of its recorder counts once."""
    group = [*selection.labels, *KIND]
    # Percentiles are of buckets, so Spark keeps a count for each bucket and not a value for each run.
    found = selection.query(f"""
        , copies AS (
            SELECT *, row_number() OVER (PARTITION BY recording, run_key ORDER BY trace, track) AS nth
            FROM runs JOIN chosen USING (trace, track)
            WHERE phase = 'execute' AND state = 'complete' AND bucket IS NOT NULL
        )
        SELECT {", ".join(group)}, min(inputs) AS inputs, max(inputs) AS last_inputs,
            count(DISTINCT recording) AS recordings, count(*) AS runs,
            min(program) <> max(program) AS is_mixed,
            percentile(bucket, 0.5) AS p50, percentile(bucket, 0.9) AS p90, percentile(bucket, 0.99) AS p99
        FROM copies WHERE nth = 1 GROUP BY {", ".join(group)}
    """)
    found.sort(key=lambda row: in_order(*(row[column] for column in (*KIND, *selection.labels))))
    rows = [
        {
            "labels": selection.labels_of(row),
            **{column: row[column] for column in KIND},
            "inputs": row["inputs"] if row["inputs"] == row["last_inputs"] else None,
            **{column: row[column] for column in ("recordings", "runs", "p50", "p90")},
            "p99": row["p99"] if row["runs"] >= 100 else None,
        }
        for row in found
    ]
    notes = notes_on_programs(found)
    return Answer(rows, notes if rows else ["No trace has a complete execution."])
